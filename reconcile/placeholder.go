package reconcile

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"
)

// MalformedAnnotation marks the placeholder of an object that does not fit its Go type. Its value has a line, such as
// "spec.replicas: cause", for each field that does not fit. A placeholder lacks those fields, and has all
// the others. It is not a valid annotation key, so no stored object can carry it. If the type has a
// method Salvage(field string, data []byte), that is given the JSON of each such field of the spec or the status.
const MalformedAnnotation = "forgefleet malformed"

// malformed returns why an object is only a placeholder, or nil.
func malformed(obj metav1.Object) error {
	if misfits, ok := obj.GetAnnotations()[MalformedAnnotation]; ok {
		return fmt.Errorf("the object cannot be decoded, and is skipped until it is corrected: %s", strings.ReplaceAll(misfits, "\n", "; "))
	}
	return nil
}

// A salvager takes what it can from a field, such as spec.rules, that its placeholder would lack.
type salvager interface {
	Salvage(field string, data []byte)
}

// unmarked returns a copy of a placeholder that passes for a whole object.
func unmarked(placeholder client.Object) client.Object {
	obj := placeholder.DeepCopyObject().(client.Object)
	delete(obj.GetAnnotations(), MalformedAnnotation)
	return obj
}

// emptied returns a placeholder with only the metadata that the fleet itself reads.
func (k *kind) emptied(placeholder client.Object) client.Object {
	obj := k.emptyWithKey(client.ObjectKeyFromObject(placeholder))
	obj.SetUID(placeholder.GetUID())
	obj.SetResourceVersion(placeholder.GetResourceVersion())
	obj.SetDeletionTimestamp(placeholder.GetDeletionTimestamp())
	obj.SetFinalizers(placeholder.GetFinalizers())
	obj.SetLabels(placeholder.GetLabels())
	if k.plain != nil {
		obj.SetOwnerReferences(placeholder.GetOwnerReferences())
	}
	obj.SetAnnotations(map[string]string{MalformedAnnotation: placeholder.GetAnnotations()[MalformedAnnotation]})
	return obj
}

// decodeLeniently decodes an object or a list, with a placeholder for each malformed object.
func decodeLeniently(data []byte, into runtime.Object) error {
	err := decodeStrictly(data, into)
	if err != nil && meta.IsListType(into) {
		err = decodeItemByItem(data, into)
	} else if err != nil {
		err = decodePlaceholder(data, into)
	}
	// A typed client leaves the kind empty too.
	into.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return err
}

func decodeStrictly(data []byte, into runtime.Object) error {
	reflect.ValueOf(into).Elem().SetZero()
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}

func decodeItemByItem(data []byte, list runtime.Object) error {
	var parts struct {
		Metadata json.RawMessage   `json:"metadata"`
		Items    []json.RawMessage `json:"items,omitempty"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	items := parts.Items
	parts.Items = nil
	if err := decodeValue(parts, list); err != nil {
		return err
	}
	slice, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}
	decoded := make([]runtime.Object, len(items))
	for i, item := range items {
		decoded[i] = reflect.New(reflect.TypeOf(slice).Elem().Elem()).Interface().(runtime.Object)
		if err := decodeLeniently(item, decoded[i]); err != nil {
			return err
		}
	}
	return meta.SetList(list, decoded)
}

// decodePlaceholder leaves out the fields that do not fit. It looks only two levels deep, as far
// as spec.replicas, so that a list or a reference is either whole or missing.
func decodePlaceholder(data []byte, into runtime.Object) error {
	type fields = map[string]json.RawMessage
	var parts fields
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	if err := decodeValue(fields{"metadata": parts["metadata"]}, into); err != nil {
		return err
	}

	var misfits []string
	fitting, dropped := map[string]any{}, fields{}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		cause := decodeValue(fields{part: parts[part]}, into)
		if cause == nil {
			fitting[part] = parts[part]
			continue
		}
		var inner fields
		if json.Unmarshal(parts[part], &inner) != nil || decodeValue(map[string]fields{part: {}}, into) != nil {
			misfits = append(misfits, misfit(part, cause))
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(inner)) {
			if cause := decodeValue(map[string]fields{part: {name: inner[name]}}, into); cause != nil {
				misfits = append(misfits, misfit(part+"."+name, cause))
				dropped[part+"."+name] = inner[name]
				delete(inner, name)
			}
		}
		fitting[part] = inner
	}

	if err := decodeValue(fitting, into); err != nil {
		return err
	}
	if s, ok := into.(salvager); ok {
		for field, data := range dropped {
			s.Salvage(field, data)
		}
	}
	obj, err := meta.Accessor(into)
	if err != nil {
		return err
	}
	annotations := map[string]string{MalformedAnnotation: strings.Join(misfits, "\n")}
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
	return nil
}

func decodeValue(value any, into runtime.Object) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return decodeStrictly(data, into)
}

// misfit returns one short line. The cause may quote a value of any length.
func misfit(field string, cause error) string {
	return fmt.Sprintf("%s: %.200s", field, strings.Join(strings.Fields(cause.Error()), " "))
}
