package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// epoch stands in for every timestamp, so that builds are reproducible.
var epoch = time.Unix(0, 0).UTC()

// A file is an entry of a tar. It is a directory if its name ends in a slash.
type file struct {
	name string
	mode int64
	data []byte
}

func dir(name string) file { return file{name: name, mode: 0o755} }

func tarOf(files []file) ([]byte, error) {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: epoch}); err != nil {
			return nil, fmt.Errorf("adding %s: %w", f.name, err)
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, fmt.Errorf("adding %s: %w", f.name, err)
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}

// ociArchive returns the tar of an OCI layout that holds the index under a name.
func ociArchive(index v1.ImageIndex, imageName string) ([]byte, error) {
	tmp, err := os.MkdirTemp("", "image")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	path, err := layout.Write(tmp, empty.Index)
	if err != nil {
		return nil, err
	}
	names := map[string]string{"io.containerd.image.name": imageName, "org.opencontainers.image.ref.name": imageName}
	if err := path.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return nil, err
	}
	// Not tar.Writer.AddFS: that would record owners, times and the umask.
	var files []file
	root := os.DirFS(tmp)
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		files = append(files, file{name, 0o644, data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return tarOf(files)
}
