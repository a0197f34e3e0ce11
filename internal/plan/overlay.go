package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// An overlay is the client that the controllers get. It reads the world, and has no way to write to the cluster.
type overlay struct {
	// Client is nil. It stands for the methods that no reconcile calls before its first write.
	client.Client
	world *world
}

// Get looks for a Secret in the manifests first. Nothing else is read by name, but a CRD that is going away.
func (o overlay) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	secret, ok := obj.(*corev1.Secret)
	if !ok {
		return nil
	}
	if found, ok := o.world.of("Secret").Get(key); ok {
		found.(*corev1.Secret).DeepCopyInto(secret)
		return nil
	}
	if o.world.cluster == nil {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	err := o.world.cluster.Get(ctx, key, secret)
	if apierrors.IsForbidden(err) {
		// The controllers would take this for a fault in the operator's own permissions.
		return fmt.Errorf("you may not get Secret %s, which the comparison needs; ask for that, or put it among the manifests", key)
	}
	return err
}

func (o overlay) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind := o.world.of(strings.TrimSuffix(o.world.kindOf(list), "List"))
	if metadata, ok := list.(*metav1.PartialObjectMetadataList); ok {
		for _, obj := range kind.List() {
			metadata.Items = append(metadata.Items, *meta.AsPartialObjectMetadata(obj))
		}
		return nil
	}
	var items []runtime.Object
	for _, obj := range kind.Find((&client.ListOptions{}).ApplyOptions(opts).FieldSelector.String()) {
		items = append(items, obj.DeepCopyObject())
	}
	return meta.SetList(list, items)
}

func (o overlay) Create(_ context.Context, obj client.Object, opts ...client.CreateOption) error {
	if obj.GetName() == secrets.HashKeySecret {
		// Without a key no hash is on record, so any key will do.
		o.world.of("Secret").put(obj)
		return nil
	}
	return unlessDry((&client.CreateOptions{}).ApplyOptions(opts).DryRun)
}

func (overlay) Update(_ context.Context, _ client.Object, opts ...client.UpdateOption) error {
	return unlessDry((&client.UpdateOptions{}).ApplyOptions(opts).DryRun)
}

func (overlay) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	return forgejo.ErrReadOnly
}

func unlessDry(dryRun []string) error {
	if slices.Contains(dryRun, metav1.DryRunAll) {
		return nil
	}
	return forgejo.ErrReadOnly
}

func (overlay) Status() client.SubResourceWriter { return droppedStatus{} }

type droppedStatus struct{ client.SubResourceWriter }

func (droppedStatus) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
}
