package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CachedClient returns the client for reconcilers that are added with [For]. For those kinds and their children:
//
//   - Get reads from the shards' caches, and asks the API server for an object that is not in them.
//   - In a reconcile, a List of children reads from the shard's cache. It may leave out the children of other objects.
//   - The slot's label is hidden, so that a reconciler cannot copy it into a selector. A new child gets it as it is created.
//
// All other calls go to the manager's client, or to [Fleet.Client] if the fleet is not from [NewManagedBy].
// A write with a reconciler's context is sent only while this replica holds the shard of the object that is being reconciled.
func (f *Fleet) CachedClient() client.Client { return f.cachedClient }

// IndexField lets a reconciler list its children by a field, as [client.FieldIndexer] does. Call it before the fleet runs.
func (f *Fleet) IndexField(_ context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	c := f.cachedClient
	gvk, err := c.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	if c.extractors == nil {
		c.extractors = map[indexedField]client.IndexerFunc{}
	}
	c.extractors[indexedField{gvk, field}] = extract
	return nil
}

type cachedClient struct {
	// Client sends the writes, and the reads that the fleet has no cache for.
	client.Client
	fleet      *Fleet
	extractors map[indexedField]client.IndexerFunc
}

type indexedField struct {
	kind schema.GroupVersionKind
	name string
}

// kindOf returns the plain kind of an object or a list, or nil.
func (c *cachedClient) kindOf(obj runtime.Object) *kind {
	gvk, err := c.GroupVersionKindFor(obj)
	if meta.IsListType(obj) {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	if k := c.fleet.kindOf(gvk); err == nil && k != nil && k.plain != nil {
		return k
	}
	return nil
}

// hideLabel takes an object that the caller owns.
func (k *kind) hideLabel(obj client.Object) {
	all := obj.GetLabels()
	if _, has := all[k.slotLabel]; !has {
		return
	}
	delete(all, k.slotLabel)
	if len(all) == 0 {
		all = nil
	}
	obj.SetLabels(all)
}

// copyOf returns a cached object as a manager's client would.
func (k *kind) copyOf(cached client.Object) client.Object {
	obj := cached.DeepCopyObject().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(k.mapping.GroupVersionKind)
	return obj
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	k := c.kindOf(obj)
	if k == nil {
		return c.Client.Get(ctx, key, obj, opts...)
	}
	if cached := c.fleet.cached(k, key); cached != nil && malformed(cached) == nil && hasGoType(obj) {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(k.copyOf(cached)).Elem())
	} else if err := c.fleet.client.Get(ctx, key, obj, opts...); err != nil {
		return err
	}
	k.hideLabel(obj)
	return nil
}

func (c *cachedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	k := c.kindOf(list)
	if k == nil {
		return c.Client.List(ctx, list, opts...)
	}
	var err error
	options := (&client.ListOptions{}).ApplyOptions(opts)
	if a := attemptOf(ctx); a != nil && slices.Contains(k.plain.owners, a.entry.kind) && hasGoType(list) && c.hasIndexes(k, options.FieldSelector) {
		err = c.listChildren(ctx, a.entry, k, list, options)
	} else {
		err = c.Client.List(ctx, list, opts...)
	}
	if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		k.hideLabel(item.(client.Object))
		return nil
	})
}

// hasIndexes reports whether each of the selector's fields was given to IndexField. The selector may be nil.
func (c *cachedClient) hasIndexes(k *kind, selector fields.Selector) bool {
	return selector == nil || !slices.ContainsFunc(selector.Requirements(), func(r fields.Requirement) bool {
		return r.Operator == selection.NotEquals || c.extractors[indexedField{k.mapping.GroupVersionKind, r.Field}] == nil
	})
}

// listChildren goes to the API server if the caches may lack a match.
func (c *cachedClient) listChildren(ctx context.Context, owner *entry, k *kind, list client.ObjectList, options *client.ListOptions) error {
	matches := func(obj client.Object) bool {
		return (options.Namespace == "" || obj.GetNamespace() == options.Namespace) &&
			(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels())))
	}
	var items []runtime.Object
	if cached, complete := owner.children(k, options, matches); complete {
		for _, obj := range cached {
			items = append(items, k.copyOf(obj))
		}
	} else {
		err := c.fleet.client.List(ctx, list, &client.ListOptions{Namespace: options.Namespace, LabelSelector: options.LabelSelector})
		if err != nil {
			return err
		}
		if items, err = meta.ExtractListWithAlloc(list); err != nil {
			return fmt.Errorf("reading a list of %s: %w", k.name, err)
		}
	}
	if options.FieldSelector != nil {
		for _, r := range options.FieldSelector.Requirements() {
			extract := c.extractors[indexedField{k.mapping.GroupVersionKind, r.Field}]
			items = slices.DeleteFunc(items, func(item runtime.Object) bool { return !slices.Contains(extract(item.(client.Object)), r.Value) })
		}
	}
	if options.Limit > 0 {
		items = items[:min(int64(len(items)), options.Limit)]
	}
	return meta.SetList(list, items)
}

// children returns the cached objects of the kind that match, in order, less those of other
// owners. They are incomplete if a child is on its way into the shard, or if an object without a slot may match.
func (e *entry) children(k *kind, options *client.ListOptions, matches func(client.Object) bool) (found []client.Object, complete bool) {
	if k.isChild() {
		if e.mayLackChildren(k, options, matches) {
			return nil, false
		}
		found = e.term.caches[k].indexed(indexOwner, e.indexKey())
	} else {
		found = k.shared.list()
	}
	found = slices.DeleteFunc(found, func(obj client.Object) bool { return !matches(obj) })
	slices.SortFunc(found, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found, !slices.ContainsFunc(found, func(obj client.Object) bool { return malformed(obj) != nil })
}

func (e *entry) mayLackChildren(k *kind, options *client.ListOptions, matches func(client.Object) bool) bool {
	var unlabelled []client.Object
	if options.Namespace == "" {
		unlabelled = k.fleetWide.list()
	} else {
		unlabelled = k.fleetWide.indexed(indexNamespace, options.Namespace)
	}
	// An index is taken to find only children, or any other object in the namespace would keep the list from the cache.
	mayMatch := func(obj client.Object) bool {
		owner, _ := k.ownerOf(obj)
		return matches(obj) && (options.FieldSelector == nil || owner == e.objectID)
	}
	if slices.ContainsFunc(unlabelled, mayMatch) {
		return true
	}
	// A child that is being labelled leaves one cache before it is in the other, and has an entry all that time.
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	return e.term.entriesOf[k] > 0
}
