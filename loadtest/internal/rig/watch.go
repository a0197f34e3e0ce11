package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// An event is as much of one as the tracker needs. Whole objects would take CPU from what is measured.
type event struct {
	Type   watch.EventType
	Object struct {
		Metadata struct{ Namespace, Name, ResourceVersion string }
		// Status is a word in an error.
		Status json.RawMessage
	}
}

// watch feeds the tracker what changes from now on, until the function that it returns is called.
func (w *world) watch(ctx context.Context) (stop func(), _ error) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	stop = func() { cancel(); watching.Wait() }
	for _, resource := range w.resources() {
		list, err := w.metadata.Resource(resource).Namespace(w.namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			stop()
			return nil, fmt.Errorf("listing %s: %w", resource.Resource, err)
		}
		watching.Go(func() {
			for version := list.ResourceVersion; ctx.Err() == nil; sleepUntil(ctx, time.Now().Add(50*time.Millisecond)) {
				version = w.follow(ctx, resource, version)
			}
		})
	}
	return stop, nil
}

// follow reads one watch to its end, and returns where the next should start.
func (w *world) follow(ctx context.Context, resource schema.GroupVersionResource, version string) string {
	stream, err := w.core.RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version).NamespaceIfScoped(w.namespace, w.namespace != "").Resource(resource.Resource).
		SetHeader("Accept", "application/json").Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		return version
	}
	defer func() { _ = stream.Close() }()
	for events := json.NewDecoder(stream); ; {
		var e event
		var status v1alpha1.ReconcileStatus
		if events.Decode(&e) != nil {
			return version
		} else if e.Type == watch.Error {
			// The version is too old. A watch without one starts with every object as it is.
			return ""
		}
		_ = json.Unmarshal(e.Object.Status, &status) // A bookmark has none.
		version = e.Object.Metadata.ResourceVersion
		key := types.NamespacedName{Namespace: e.Object.Metadata.Namespace, Name: e.Object.Metadata.Name}
		if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionTrue {
			w.tracker.seen(key, ready.ObservedGeneration, "")
		} else if ready != nil {
			w.tracker.seen(key, 0, ready.Reason+": "+ready.Message)
		}
	}
}
