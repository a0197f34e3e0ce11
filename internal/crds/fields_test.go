package crds

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

func TestSelectableFieldsAreThoseOfTheDefinitions(t *testing.T) {
	defined := map[string]bool{}
	for _, crd := range Definitions() {
		for _, field := range crd.Spec.Versions[0].SelectableFields {
			defined[strings.TrimPrefix(field.JSONPath, ".")] = true
		}
	}
	got, want := slices.Sorted(maps.Keys(SelectableFields(&v1alpha1.ShardPool{}))), slices.Sorted(maps.Keys(defined))
	if !slices.Equal(got, want) {
		t.Errorf("SelectableFields reads %q, and the definitions have %q", got, want)
	}
}

func TestSelectableFieldsReadsEachFieldOfEachKind(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	samples := map[string]string{"integer": "9007199254740993", "boolean": "true", "string": `"text"`}
	for _, crd := range Definitions() {
		for _, field := range crd.Spec.Versions[0].SelectableFields {
			name, schema := strings.TrimPrefix(field.JSONPath, "."), *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
			document := "%s"
			for step := range strings.SplitSeq(name, ".") {
				schema, document = schema.Properties[step], fmt.Sprintf(document, `{"`+step+`": %s}`)
			}
			resource, err := scheme.New(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind))
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(fmt.Appendf(nil, document, samples[schema.Type]), resource); err != nil {
				t.Fatal(err)
			}

			got := SelectableFields(resource)
			// A parent always has an id.
			maps.DeleteFunc(got, func(field, value string) bool { return value == "" || field == FieldParentID && value == "0" })
			if want := map[string]string{name: strings.Trim(samples[schema.Type], `"`)}; !maps.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", crd.Spec.Names.Kind, got, want)
			}
		}
	}
}
