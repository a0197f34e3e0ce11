package reconcile

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fenced sends a write. If the context is a reconciler's, it does so only while this replica holds the shard.
func fenced(ctx context.Context, send func() error) error {
	if a := attemptOf(ctx); a != nil {
		if err := a.fence(ctx, true); err != nil {
			return err
		}
		defer a.endWrite()
	}
	return send()
}

// write sends one whose reply is decoded into the object.
func (c *cachedClient) write(ctx context.Context, obj client.Object, send func() error) error {
	err := fenced(ctx, send)
	k := c.kindOf(obj)
	if k == nil {
		return err
	}
	k.hideLabel(obj)
	if a := attemptOf(ctx); a != nil && err == nil && a.entry.objectID == (objectID{k, client.ObjectKeyFromObject(obj)}) {
		a.noteWritten(obj.GetResourceVersion())
	}
	return err
}

// showLabel gives the label to an object that is sent whole. The fleet labels an object itself
// if its name is yet to be generated, or if its Key cannot read it.
func (c *cachedClient) showLabel(obj client.Object) {
	k := c.kindOf(obj)
	if k == nil || !k.isChild() && (obj.GetName() == "" || !k.selects(obj)) || k.key != nil && !hasGoType(obj) {
		return
	}
	hidden := labels.Set{}
	if cached := c.fleet.cached(k, client.ObjectKeyFromObject(obj)); cached != nil {
		maps.Copy(hidden, cached.GetLabels())
		maps.DeleteFunc(hidden, func(key, _ string) bool { return !k.isSlotLabel(key) || key == k.slotLabel })
	}
	if slot := k.labelFor(obj); slot != "" {
		hidden[k.slotLabel] = slot
	}
	if len(hidden) > 0 {
		// The reconciler may use the same map for a selector.
		obj.SetLabels(labels.Merge(obj.GetLabels(), hidden))
	}
}

func (c *cachedClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	c.showLabel(obj)
	return c.write(ctx, obj, func() error { return c.Client.Create(ctx, obj, opts...) })
}

func (c *cachedClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	c.showLabel(obj)
	return c.write(ctx, obj, func() error { return c.Client.Update(ctx, obj, opts...) })
}

func (c *cachedClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Patch(ctx, obj, patch, opts...) })
}

func (c *cachedClient) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return fenced(ctx, func() error { return c.Client.Apply(ctx, obj, opts...) })
}

func (c *cachedClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return fenced(ctx, func() error { return c.Client.Delete(ctx, obj, opts...) })
}

func (c *cachedClient) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	return fenced(ctx, func() error { return c.Client.DeleteAllOf(ctx, obj, opts...) })
}

func (c *cachedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *cachedClient) SubResource(name string) client.SubResourceClient {
	return fencedSubResource{c.Client.SubResource(name), c}
}

type fencedSubResource struct {
	client.SubResourceClient
	client *cachedClient
}

func (s fencedSubResource) Create(ctx context.Context, obj, subResource client.Object, opts ...client.SubResourceCreateOption) error {
	return fenced(ctx, func() error { return s.SubResourceClient.Create(ctx, obj, subResource, opts...) })
}

func (s fencedSubResource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	// Built-in kinds take the labels from an update of the status too.
	s.client.showLabel(obj)
	return s.client.write(ctx, obj, func() error { return s.SubResourceClient.Update(ctx, obj, opts...) })
}

func (s fencedSubResource) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	return s.client.write(ctx, obj, func() error { return s.SubResourceClient.Patch(ctx, obj, patch, opts...) })
}

func (s fencedSubResource) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	return fenced(ctx, func() error { return s.SubResourceClient.Apply(ctx, obj, opts...) })
}
