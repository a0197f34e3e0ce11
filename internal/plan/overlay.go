package plan

import (
	"context"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// newOverlay returns the client that the controllers get. It reads the world, drops the writes of a status,
// lets dry runs succeed, and answers every other write with [forgejo.ErrReadOnly].
//
// The fake behind it stays empty. Its List copies every object of a kind before it selects any, and each
// adoption lists the claims on an id, so a plan from the fake's own store would take quadratic time.
func newOverlay(w *world) client.Client {
	// The default tracker parses the schemas of all built-in kinds, to manage fields.
	tracker := clienttesting.NewObjectTracker(w.scheme, serializer.NewCodecFactory(w.scheme).UniversalDecoder())
	return fake.NewClientBuilder().WithScheme(w.scheme).WithObjectTracker(tracker).WithInterceptorFuncs(interceptor.Funcs{
		Get: w.get, List: w.list, Create: w.create,

		Update: func(_ context.Context, _ client.WithWatch, _ client.Object, opts ...client.UpdateOption) error {
			return refuseUnlessDry((&client.UpdateOptions{}).ApplyOptions(opts).DryRun)
		},
		Patch: func(_ context.Context, _ client.WithWatch, _ client.Object, _ client.Patch, opts ...client.PatchOption) error {
			return refuseUnlessDry((&client.PatchOptions{}).ApplyOptions(opts).DryRun)
		},
		Apply: func(_ context.Context, _ client.WithWatch, _ runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
			return refuseUnlessDry((&client.ApplyOptions{}).ApplyOptions(opts).DryRun)
		},
		Delete: func(_ context.Context, _ client.WithWatch, _ client.Object, opts ...client.DeleteOption) error {
			return refuseUnlessDry((&client.DeleteOptions{}).ApplyOptions(opts).DryRun)
		},
		DeleteAllOf: func(_ context.Context, _ client.WithWatch, _ client.Object, opts ...client.DeleteAllOfOption) error {
			return refuseUnlessDry((&client.DeleteAllOfOptions{}).ApplyOptions(opts).DryRun)
		},

		SubResourceCreate: func(context.Context, client.Client, string, client.Object, client.Object, ...client.SubResourceCreateOption) error {
			return forgejo.ErrReadOnly
		},
		SubResourceUpdate: func(_ context.Context, _ client.Client, name string, _ client.Object, _ ...client.SubResourceUpdateOption) error {
			return refuseUnlessStatus(name)
		},
		SubResourcePatch: func(_ context.Context, _ client.Client, name string, _ client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
			return refuseUnlessStatus(name)
		},
		SubResourceApply: func(_ context.Context, _ client.Client, name string, _ runtime.ApplyConfiguration, _ ...client.SubResourceApplyOption) error {
			return refuseUnlessStatus(name)
		},
	}).Build()
}

func refuseUnlessDry(dryRun []string) error {
	if slices.Contains(dryRun, metav1.DryRunAll) {
		return nil
	}
	return forgejo.ErrReadOnly
}

func refuseUnlessStatus(subresource string) error {
	if subresource == "status" {
		return nil
	}
	return forgejo.ErrReadOnly
}

// get asks the cluster for a Secret that is not among the manifests, because Secrets are never listed.
func (w *world) get(ctx context.Context, empty client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if found, ok := w.of(w.kindOf(obj)).stored(key); ok {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(copyOf(found, isMetadata(obj))).Elem())
		return nil
	}
	if key.Namespace == ownNamespace {
		return preview.HiddenError{What: "the instance's password"}
	}
	if _, isSecret := obj.(*corev1.Secret); !isSecret || w.cluster == nil {
		return empty.Get(ctx, key, obj, opts...)
	}
	err := w.cluster.Get(ctx, key, obj)
	if apierrors.IsForbidden(err) {
		// The controllers would take this for a fault in the operator's own permissions.
		return preview.HiddenError{What: "Secret " + key.String()}
	}
	return err
}

// list returns everything that matches in one page, whatever the limit.
func (w *world) list(_ context.Context, _ client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	selected, err := w.of(strings.TrimSuffix(w.kindOf(list), "List")).selectBy(options.FieldSelector)
	if err != nil {
		return err
	}
	var items []runtime.Object
	for _, obj := range selected {
		inNamespace := options.Namespace == "" || options.Namespace == obj.GetNamespace()
		if inNamespace && (options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels()))) {
			items = append(items, copyOf(obj, isMetadata(list)))
		}
	}
	return meta.SetList(list, items)
}

func (w *world) create(_ context.Context, _ client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
	if _, isSecret := obj.(*corev1.Secret); isSecret && obj.GetName() == secrets.HashKeySecret {
		// Without a key no hash is on record, so any key will do.
		w.of("Secret").put(obj)
		return nil
	}
	return refuseUnlessDry((&client.CreateOptions{}).ApplyOptions(opts).DryRun)
}

func isMetadata(obj runtime.Object) bool {
	switch obj.(type) {
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return true
	default:
		return false
	}
}

func copyOf(obj client.Object, onlyMetadata bool) runtime.Object {
	if onlyMetadata {
		return meta.AsPartialObjectMetadata(obj).DeepCopy()
	}
	return obj.DeepCopyObject()
}
