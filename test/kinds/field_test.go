package kinds

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
)

var scheme = operator.Scheme()

// A kind is one whose resources stand for objects on the server.
type kind struct {
	// name is such as "Team".
	name   string
	fields []*field
}

// A field is a leaf of a spec. A reference is one leaf, and so is a list of plain values.
type field struct {
	kind *kind
	// path has the JSON names below spec, and indexes has the struct members that they stand for.
	path                []string
	indexes             [][]int
	goType              reflect.Type
	schema              apiextensionsv1.JSONSchemaProps
	required, immutable bool
	// values are two that it can have, in YAML.
	values [2]string
	exception
}

// String is such as "Team.units.code".
func (f *field) String() string { return f.kind.name + "." + strings.Join(f.path, ".") }

func (f *field) name() string { return f.path[len(f.path)-1] }

// managedKinds returns the kinds whose specs embed [v1alpha1.ManagedSpec].
func managedKinds() (all []*kind) {
	for _, crd := range crds.Definitions() {
		// TestEveryKind names a kind that the scheme lacks.
		if isManaged(crd) && scheme.Recognizes(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind)) {
			all = append(all, kindOf(crd))
		}
	}
	return all
}

func kindOf(crd *apiextensionsv1.CustomResourceDefinition) *kind {
	k := &kind{name: shortName(crd)}
	spec := schemaOf(crd).Properties["spec"]
	// A rule about the spec stands at the root if it needs the status.
	for _, rule := range schemaOf(crd).XValidations {
		rule.Rule = strings.ReplaceAll(rule.Rule, ".spec.", ".")
		spec.XValidations = append(slices.Clip(spec.XValidations), rule)
	}
	k.addFields(&field{goType: specOf(k.newResource()).Type(), schema: spec})
	for _, f := range k.fields {
		f.follow(exceptions)
	}
	return k
}

func shortName(crd *apiextensionsv1.CustomResourceDefinition) string {
	return strings.TrimPrefix(crd.Spec.Names.Kind, "Forgejo")
}

func schemaOf(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.JSONSchemaProps {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

func isManaged(crd *apiextensionsv1.CustomResourceDefinition) bool {
	_, managed := schemaOf(crd).Properties["spec"].Properties["managementPolicy"]
	return managed
}

func (k *kind) addFields(parent *field) {
	schema := parent.elementSchema()
	for _, member := range reflect.VisibleFields(elementOf(parent.goType)) {
		if member.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := &field{
			kind: k, path: append(slices.Clip(parent.path), name), indexes: append(slices.Clip(parent.indexes), member.Index),
			goType: member.Type, schema: schema.Properties[name],
			required: slices.Contains(schema.Required, name), immutable: parent.immutable || isImmutable(schema, name),
		}
		if element := elementOf(f.goType); element.Kind() == reflect.Struct && valuesByType[element] == [2]string{} {
			k.addFields(f)
		} else {
			k.fields = append(k.fields, f)
		}
	}
}

// isImmutable reads the CEL rules, which the bench does not evaluate.
func isImmutable(parent apiextensionsv1.JSONSchemaProps, name string) bool {
	return slices.ContainsFunc(slices.Concat(parent.Properties[name].XValidations, parent.XValidations), func(rule apiextensionsv1.ValidationRule) bool {
		return rule.Rule == "self == oldSelf" || strings.Contains(rule.Rule, "self."+name+" == oldSelf."+name)
	})
}

// elementOf looks through pointers, lists and maps.
func elementOf(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

func (f *field) elementSchema() apiextensionsv1.JSONSchemaProps {
	if f.schema.Items != nil {
		return *f.schema.Items.Schema
	}
	return f.schema
}

func (k *kind) newResource() client.Object {
	gvk := v1alpha1.GroupVersion.WithKind("Forgejo" + k.name)
	empty, err := scheme.New(gvk)
	utilruntime.Must(err)
	obj := empty.(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	obj.SetNamespace(namespace)
	obj.SetName("subject")
	return obj
}

func memberOf(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func specOf(obj client.Object) reflect.Value { return memberOf(obj, "Spec") }

// in finds the field in a resource, going by the first entry of each list. If something above
// the field is missing, it makes that when told to, and otherwise returns the invalid Value.
func (f *field) in(obj client.Object, makeParents bool) reflect.Value {
	at := specOf(obj)
	for _, index := range f.indexes {
		if at = enter(at, makeParents); !at.IsValid() {
			return at
		}
		at = at.FieldByIndex(index)
	}
	return at
}

// enter follows pointers, and goes to the first entry of a list.
func enter(at reflect.Value, makeMissing bool) reflect.Value {
	switch at.Kind() {
	case reflect.Pointer:
		if at.IsNil() && makeMissing {
			at.Set(reflect.New(at.Type().Elem()))
		}
		return enter(at.Elem(), makeMissing)
	case reflect.Slice:
		if at.Len() == 0 && !makeMissing {
			return reflect.Value{}
		}
		if at.Len() == 0 {
			at.Set(reflect.MakeSlice(at.Type(), 1, 1))
		}
		return enter(at.Index(0), makeMissing)
	default:
		return at
	}
}

// set gives the field a value in YAML, or unsets it if that is empty.
func (f *field) set(obj client.Object, value string) {
	at := f.in(obj, true)
	at.SetZero()
	decodeInto(at, value)
}

func decodeInto(at reflect.Value, value string) {
	data, err := yaml.YAMLToJSON([]byte(value))
	utilruntime.Must(err)
	utilruntime.Must(json.Unmarshal(data, at.Addr().Interface()))
}

// resource returns the smallest resource in which the field has this value. Required fields have their first values.
func (f *field) resource(value string) client.Object {
	obj := f.kind.newResource()
	for _, more := range f.beside {
		decodeInto(specOf(obj), "{"+more+"}")
	}
	f.set(obj, value)
	for _, other := range f.kind.fields {
		isDefaultParent := other.path[0] == "organizationRef" && !f.namesParent() && (f.name() != "global" || value != "true")
		if !other.required && !isDefaultParent {
			continue
		}
		if at := other.in(obj, false); at.IsValid() && at.IsZero() {
			other.set(obj, other.values[0])
		}
	}
	return obj
}

// namesParent reports whether it is one of the references of which a resource must have exactly one.
func (f *field) namesParent() bool {
	return slices.Contains([]string{"organizationRef", "userRef", "repositoryRef"}, f.path[0])
}
