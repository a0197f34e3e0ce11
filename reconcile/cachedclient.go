package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
//   - The slot's label is hidden in what is read, so that a reconciler cannot copy it into a selector. A new child gets it as it is created.
//
// All other calls go to the manager's client, or to [Fleet.Client] if the fleet is not from [NewManagedBy].
// A write with a reconciler's context is sent only while this replica holds the shard of the object that is being reconciled.
func (f *Fleet) CachedClient() client.Client { return f.cachedClient }

// IndexField lets a reconciler list its children by a field, as [client.FieldIndexer] does. Call it before the fleet runs.
// Such a list goes to the API server if its namespace and labels alone match an object that has no owner in the fleet.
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

// isSlotLabel counts other fleets' default labels too. Two reconcilers that each replace an object's labels would otherwise never rest.
func (k *kind) isSlotLabel(key string) bool {
	return key == k.slotLabel || strings.HasPrefix(key, slotLabelPrefix)
}

// hideLabel takes an object that the caller owns.
func (k *kind) hideLabel(obj client.Object) {
	all := obj.GetLabels()
	had := len(all)
	maps.DeleteFunc(all, func(key, _ string) bool { return k.isSlotLabel(key) })
	if len(all) == 0 && had > 0 {
		all = nil
	}
	obj.SetLabels(all)
}

func (c *cachedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	k := c.kindOf(obj)
	if k == nil {
		return c.Client.Get(ctx, key, obj, opts...)
	}
	if cached := c.fleet.cached(k, key); cached != nil && malformed(cached) == nil && hasGoType(obj) {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(cached.DeepCopyObject()).Elem())
	} else if err := c.fleet.client.Get(ctx, key, obj, opts...); err != nil {
		return err
	}
	obj.GetObjectKind().SetGroupVersionKind(k.mapping.GroupVersionKind)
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
		item.GetObjectKind().SetGroupVersionKind(k.mapping.GroupVersionKind)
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
			items = append(items, obj.DeepCopyObject())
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
	// Their fields are not known, so a field selector rules none out.
	if slices.ContainsFunc(unlabelled, matches) {
		return true
	}
	// A child that is being labelled leaves one cache before it is in the other, and has an entry all that time.
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	return e.term.entriesOf[k] > 0
}
