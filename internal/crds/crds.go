// Package crds holds the CustomResourceDefinitions, which `make generate` writes from the API types.
package crds

import (
	"embed"
	"io/fs"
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
