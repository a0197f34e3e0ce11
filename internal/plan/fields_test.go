package plan

import (
	"maps"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/forgefleet/forgefleet/internal/crds"
)

func TestListedFieldsAreInTheSchemas(t *testing.T) {
	known := sets.New[string]()
	var walk func(apiextensionsv1.JSONSchemaProps)
	walk = func(schema apiextensionsv1.JSONSchemaProps) {
		for name, property := range schema.Properties {
			known.Insert(name)
			walk(property)
		}
		if schema.Items != nil {
			walk(*schema.Items.Schema)
		}
	}
	for _, crd := range crds.Definitions() {
		walk(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	}
	if unknown := sets.New(slices.Concat(identifying, defaulted, entryKeys, harmless, slices.Collect(maps.Keys(narrowest)))...).Difference(known); unknown.Len() > 0 {
		t.Errorf("no spec has the fields %q", sets.List(unknown))
	}
}
