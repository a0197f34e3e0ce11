package reconcile

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
)

// A compactor reduces the memory of one cache. It remembers the last object of each slot, and makes
// the next object share the fields that are equal in both. That is safe because nobody may modify a cached object.
type compactor map[string]client.Object

// compact drops an object's managed fields and shares its equal fields.
func (c compactor) compact(obj client.Object) {
	obj.SetManagedFields(nil)
	slot := obj.GetLabels()[SlotLabel]
	if last := c[slot]; last != nil && last != obj {
		shareFields(reflect.ValueOf(obj).Elem(), reflect.ValueOf(last).Elem())
	} else if len(c) > ring.Slots {
		clear(c) // Users can put any value in the label, so the map could grow without limit.
	}
	c[slot] = obj
}

// trimMetadata keeps only what labelling needs of an object that is only metadata, and of a child what a list selects by.
func (k *kind) trimMetadata(obj client.Object) client.Object {
	obj.SetAnnotations(nil)
	if !k.isChild() {
		obj.SetLabels(nil)
		obj.SetOwnerReferences(nil)
	}
	return obj
}

// shareFields points the fields of one struct at the equal fields of another. It follows no
// pointer, because the value behind a pointer may already be shared with an object that is in use.
func shareFields(fields, other reflect.Value) {
	for i := range fields.NumField() {
		mine, theirs, same := fields.Field(i), other.Field(i), false
		switch kind := mine.Kind(); {
		case !mine.CanSet():
		case kind == reflect.Struct:
			shareFields(mine, theirs)
		case kind == reflect.String:
			same = mine.String() == theirs.String()
		case kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice:
			same = !mine.IsNil() && reflect.DeepEqual(mine.Addr().Interface(), theirs.Addr().Interface())
		}
		if same {
			mine.Set(theirs)
		}
	}
}
