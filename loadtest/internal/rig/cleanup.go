package rig

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// cleanUp removes what the harness put into a running cluster. The policy goes after the
// resources, because without it they may not delete what they made.
func (w *world) cleanUp(ctx context.Context) error {
	err := w.removeAll(ctx)
	if err != nil {
		err = fmt.Errorf("cleaning up: %w; finish with: %s", err, w.cleanUpCommand())
	}
	return err
}

func (w *world) cleanUpCommand() string {
	return fmt.Sprintf("kubectl delete namespace %[1]s && kubectl delete --ignore-not-found forgejonamespacepolicy,forgejoinstance %[1]s", w.namespace)
}

func (w *world) removeAll(ctx context.Context) error {
	for _, resource := range slices.Backward(w.resources()) {
		if err := w.removeKind(ctx, resource); err != nil {
			return err
		}
	}
	named := metav1.ObjectMeta{Name: w.namespace}
	for _, obj := range []client.Object{&v1alpha1.ForgejoNamespacePolicy{ObjectMeta: named}, &v1alpha1.ForgejoInstance{ObjectMeta: named}} {
		if err := testenv.Await(ctx, time.Minute, func() error {
			if err := w.kube.Delete(ctx, obj); err != nil {
				return client.IgnoreNotFound(err)
			}
			return errors.New("the instance or the policy is still there")
		}); err != nil {
			return err
		}
	}
	return w.kube.Delete(ctx, &corev1.Namespace{ObjectMeta: named})
}

func (w *world) removeKind(ctx context.Context, resource schema.GroupVersionResource) error {
	objects := w.metadata.Resource(resource).Namespace(w.namespace)
	for least, giveUp := math.MaxInt, time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err == nil {
			if len(list.Items) == 0 {
				return nil
			} else if len(list.Items) < least {
				least, giveUp = len(list.Items), time.Now().Add(patience)
			}
			w.progress.show("cleaning up: %d %s left", len(list.Items), resource.Resource)
			if slices.ContainsFunc(list.Items, func(item metav1.PartialObjectMetadata) bool { return item.DeletionTimestamp == nil }) {
				// A long one times out, and the next carries on.
				err = objects.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
			}
		}
		if time.Now().After(giveUp) {
			return errors.Join(fmt.Errorf("some %s are not going; their status says why", resource.Resource), err)
		}
	}
}
