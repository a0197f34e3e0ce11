package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// objects are all of one kind. They are that kind's cache, and are indexed by their selectable fields too.
type objects struct {
	provides func(client.Object) []string // may be nil
	// summarized means that the fleet's caches keep a summary of each, even of a malformed one.
	summarized bool
	byKey      map[types.NamespacedName]entry
	byName     map[string][]client.Object
	byField    map[fieldValue]sets.Set[types.NamespacedName]
}

// An entry remembers how an object is indexed, because a preview changes the object in place.
type entry struct {
	obj    client.Object
	names  []string
	fields fields.Set
}

type fieldValue struct{ field, value string }

func newObjects() *objects {
	return &objects{
		byKey: map[types.NamespacedName]entry{}, byName: map[string][]client.Object{}, byField: map[fieldValue]sets.Set[types.NamespacedName]{},
	}
}

// put adds an object, or takes note of a change in it.
func (o *objects) put(obj client.Object) {
	key := client.ObjectKeyFromObject(obj)
	o.remove(key)
	added := entry{obj: obj, fields: crds.SelectableFields(obj)}
	if planned := strings.HasPrefix(added.fields[crds.FieldID], "-"); planned {
		// Its create counts as done, so a second resource for that name is refused, and not told to wait.
		added.fields[crds.FieldIntentKey] = ""
	}
	if o.provides != nil && !o.hides(obj) {
		added.names = o.provides(obj)
	}
	o.byKey[key] = added
	for _, name := range added.names {
		o.byName[name] = append(o.byName[name], obj)
	}
	for field, value := range added.fields {
		index := fieldValue{field, value}
		if o.byField[index] == nil {
			o.byField[index] = sets.New[types.NamespacedName]()
		}
		o.byField[index].Insert(key)
	}
}

func (o *objects) remove(key types.NamespacedName) {
	for _, name := range o.byKey[key].names {
		o.byName[name] = slices.DeleteFunc(o.byName[name], func(other client.Object) bool { return client.ObjectKeyFromObject(other) == key })
	}
	for field, value := range o.byKey[key].fields {
		o.byField[fieldValue{field, value}].Delete(key)
	}
	delete(o.byKey, key)
}

// selectBy returns the objects that match, by namespace and name. A nil selector matches all.
func (o *objects) selectBy(selector fields.Selector) (selected []client.Object, _ error) {
	if selector == nil {
		selector = fields.Everything()
	}
	candidates, fewest := maps.Keys(o.byKey), len(o.byKey)
	for _, required := range selector.Requirements() {
		if !crds.IsSelectable(required.Field) {
			return nil, fmt.Errorf("%s is not a selectable field", required.Field)
		}
		if indexed := o.byField[fieldValue{required.Field, required.Value}]; required.Operator != selection.NotEquals && len(indexed) < fewest {
			candidates, fewest = maps.Keys(indexed), len(indexed)
		}
	}
	for key := range candidates {
		if selector.Matches(o.byKey[key].fields) {
			selected = append(selected, o.byKey[key].obj)
		}
	}
	slices.SortFunc(selected, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return selected, nil
}

// stored returns the object as the API server would, which may be a placeholder.
func (o *objects) stored(key types.NamespacedName) (client.Object, bool) {
	found, ok := o.byKey[key]
	return found.obj, ok
}

// hides reports whether Get, List and Find skip the resource, as the fleet's caches would.
func (o *objects) hides(obj client.Object) bool { return resource.IsMalformed(obj) && !o.summarized }

func (o *objects) Get(key types.NamespacedName) (client.Object, bool) {
	if obj, ok := o.stored(key); ok && !o.hides(obj) {
		return obj, true
	}
	return nil, false
}

func (o *objects) List() []client.Object {
	all := make([]client.Object, 0, len(o.byKey))
	for _, e := range o.byKey {
		if !o.hides(e.obj) {
			all = append(all, e.obj)
		}
	}
	return all
}

func (o *objects) Find(name string) []client.Object { return slices.Clone(o.byName[name]) }
func (*objects) Held(string) int                    { return 0 }
func (*objects) Wake(types.NamespacedName)          {}
