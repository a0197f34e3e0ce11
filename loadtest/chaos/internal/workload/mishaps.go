package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// These are what people and their tools do to resources. Each also edits the resource, so that something depends on its being noticed.

// RemoveLabels takes the slot label off some resources.
func (l *Workload) RemoveLabels(ctx context.Context) error {
	return l.several(ctx, "unlabel", func(obj client.Object, serial int) bool {
		edit(obj, serial)
		obj.SetLabels(nil)
		return true
	})
}

// SpoilLabels gives some resources another slot, or a label that is none.
func (l *Workload) SpoilLabels(ctx context.Context) error {
	return l.several(ctx, "mislabel", func(obj client.Object, serial int) bool {
		edit(obj, serial)
		another := strconv.Itoa(serial * 97 % ring.Slots)
		obj.SetLabels(map[string]string{reconcile.SlotLabel: []string{another, another, another, "256", "007", ""}[serial%6]})
		return true
	})
}

func (l *Workload) several(ctx context.Context, verb string, alter change) error {
	return l.alone(ctx, func(ctx context.Context) (err error) {
		for range 5 {
			err = cmp.Or(err, l.changeOne(ctx, verb, alter))
		}
		return err
	})
}

// manifest returns the resource as its author would have it in a file.
func (l *Workload) manifest(obj client.Object) client.Object {
	bare := obj.DeepCopyObject().(client.Object)
	bare.SetUID("")
	bare.SetResourceVersion("")
	bare.SetLabels(nil)
	bare.SetFinalizers(nil)
	bare.SetManagedFields(nil)
	edit(bare, l.next())
	return bare
}

// Replace runs kubectl replace, which drops the label and the finalizer.
func (l *Workload) Replace(ctx context.Context) error {
	return l.alone(ctx, func(ctx context.Context) error {
		obj, _ := l.pick(mayChange)
		if err := l.read(ctx, obj); err != nil {
			return err
		}
		bare := l.manifest(obj)
		kind, err := apiutil.GVKForObject(bare, l.world.Client.Scheme())
		if err != nil {
			return err
		}
		bare.GetObjectKind().SetGroupVersionKind(kind)
		text, err := json.Marshal(bare)
		if err != nil {
			return err
		}
		l.note("replace", obj.GetName())
		return world.Persist(ctx, func() error {
			_, err := l.world.Kubectl(ctx, text, "replace", "--validate=false", "-f", "-")
			return err
		})
	})
}

// Remake deletes a resource that nothing lives in, with its object, and applies it again as soon as it has gone.
func (l *Workload) Remake(ctx context.Context) (done bool, _ error) {
	return l.remake(ctx, func(obj client.Object) bool {
		return !is[*v1alpha1.ForgejoRepository](obj) && !is[*v1alpha1.ForgejoOrganization](obj) && !is[*v1alpha1.ForgejoUser](obj)
	}, func(client.Object) error { return nil })
}

// Readopt does that to a repository, which is orphaned and adopted again.
func (l *Workload) Readopt(ctx context.Context) (done bool, _ error) {
	return l.remake(ctx, func(obj client.Object) bool {
		return mayChange(obj) && is[*v1alpha1.ForgejoRepository](obj) && l.refresh(ctx, obj) == nil && reasonOf(obj) == v1alpha1.ReasonReady
	}, func(obj client.Object) error {
		err := l.update(ctx, "orphan", obj, orphan)
		spec := &obj.(*v1alpha1.ForgejoRepository).Spec
		spec.DeletionPolicy, spec.AdoptionPolicy = v1alpha1.DeletionDelete, v1alpha1.AdoptIfExists
		return err
	})
}

func (l *Workload) remake(ctx context.Context, match func(client.Object) bool, prepare func(client.Object) error) (done bool, err error) {
	var (
		again client.Object
		f     *family
	)
	err = l.alone(ctx, func(ctx context.Context) error {
		var obj client.Object
		if obj, f = l.pick(match); obj == nil {
			return nil
		}
		if ok, err := l.guarded(ctx, obj); !ok {
			return err
		}
		if err := prepare(obj); err != nil {
			return err
		}
		again, f.reserved = l.manifest(obj), true
		return l.remove(ctx, obj)
	})
	if again == nil || err != nil {
		return false, err
	}
	if err := cmp.Or(l.awaitGone(ctx, again), l.apply(ctx, again)); err != nil {
		return false, err
	}
	l.note("create", again.GetName())
	return true, l.alone(ctx, func(context.Context) error {
		f.reserved = false
		return nil
	})
}

func (l *Workload) awaitGone(ctx context.Context, obj client.Object) error {
	return world.Persist(ctx, func() error {
		left := obj.DeepCopyObject().(client.Object)
		if err := l.world.Client.Get(ctx, client.ObjectKeyFromObject(obj), left); !apierrors.IsNotFound(err) {
			return cmp.Or(err, fmt.Errorf("%s is not deleted: %s", obj.GetName(), describe(left)))
		}
		return nil
	})
}
