package standard

import (
	"reflect"
	"strings"
	"sync"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A standard's rules have the fields of a repository's spec, under the same names. They are merged by those names,
// so that a field which is added to the rules needs no code here.

// settings are the fields of the rules that are no lists, and protectionFields those of a protection besides its name.
var (
	settings         = optionalFields[v1alpha1.RepositoryRules]()
	protectionFields = optionalFields[v1alpha1.BranchProtection]()
)

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func optionalFields[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		if field.Type.Kind() == reflect.Pointer {
			names = append(names, jsonName(field))
		}
	}
	return names
}

// indexes has, for each struct type, the index of each field by its name in JSON.
var indexes sync.Map

// fieldOf returns a field that can be set, or the zero Value if the struct has none of that name.
func fieldOf[T any](of *T, name string) reflect.Value {
	t := reflect.TypeFor[T]()
	known, ok := indexes.Load(t)
	if !ok {
		byName := map[string]int{}
		for field := range t.Fields() {
			byName[jsonName(field)] = field.Index[0]
		}
		known, _ = indexes.LoadOrStore(t, byName)
	}
	index, ok := known.(map[string]int)[name]
	if !ok {
		return reflect.Value{}
	}
	return reflect.ValueOf(of).Elem().Field(index)
}

func same(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }

// isOn reports whether an optional field is set to something other than false or an empty list.
func isOn(field reflect.Value) bool {
	return !field.IsNil() && !field.Elem().IsZero() && (field.Elem().Kind() != reflect.Slice || field.Elem().Len() > 0)
}

func isFalse(flag reflect.Value) bool { return !flag.IsNil() && !flag.Elem().Bool() }

// Entry names an entry of a list, as statuses do.
func Entry(list, key string) string { return list + "[" + key + "]" }

// TopOf returns the field of a spec that a path starts with, such as labels for labels[security].
func TopOf(path string) string {
	if i := strings.IndexAny(path, "[."); i >= 0 {
		return path[:i]
	}
	return path
}
