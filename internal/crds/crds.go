// Package crds holds the CustomResourceDefinitions, which `make generate` writes from the API types.
package crds

import (
	"embed"
	"io/fs"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed *.yaml
var files embed.FS

// YAML returns all definitions as one stream of documents.
func YAML() []byte {
	// An embedded file system cannot fail to be read.
	names, _ := fs.Glob(files, "*.yaml")
	var all []byte
	for _, name := range names {
		document, _ := files.ReadFile(name)
		all = append(all, document...)
	}
	return all
}

// Definitions returns them by name. They must not be modified.
var Definitions = sync.OnceValue(func() (all []*apiextensionsv1.CustomResourceDefinition) {
	names, _ := fs.Glob(files, "*.yaml")
	for _, name := range names {
		document, _ := files.ReadFile(name)
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(document, crd); err != nil {
			panic(err) // They are generated.
		}
		all = append(all, crd)
	}
	return all
})
