// Command reference prints a Markdown reference of the fields of every kind.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/forgefleet/forgefleet/internal/crds"
)

type schema = apiextensionsv1.JSONSchemaProps

type kind struct {
	name, description string
	scope             apiextensionsv1.ResourceScope
	spec, status      schema
}

func main() {
	kinds, err := parse(crds.YAML())
	if err == nil {
		_, err = os.Stdout.WriteString(render(kinds))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// parse returns the stored version of each kind, sorted by name.
func parse(stream []byte) ([]kind, error) {
	var kinds []kind
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream))
	for {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := decoder.Decode(&crd); errors.Is(err, io.EOF) {
			slices.SortFunc(kinds, func(a, b kind) int { return cmp.Compare(a.name, b.name) })
			return kinds, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the CRDs: %w", err)
		}
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				root := version.Schema.OpenAPIV3Schema
				kinds = append(kinds, kind{crd.Spec.Names.Kind, root.Description, crd.Spec.Scope, root.Properties["spec"], root.Properties["status"]})
			}
		}
	}
}
