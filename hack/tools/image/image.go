package main

import (
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// buildIndex makes an image of each linux/ARCH=BINARY. Their order does not matter.
func buildIndex(args []string, version string) (v1.ImageIndex, error) {
	paths := map[string]string{}
	for _, arg := range args {
		platform, path, _ := strings.Cut(arg, "=")
		arch, linux := strings.CutPrefix(platform, "linux/")
		if _, known := machines[arch]; !linux || !known || path == "" {
			return nil, fmt.Errorf("cannot use %q; give the flags first, then linux/amd64=BINARY, linux/arm64=BINARY or both", arg)
		}
		if paths[arch] != "" {
			return nil, fmt.Errorf("%s is given twice; give one binary for each platform", platform)
		}
		paths[arch] = path
	}
	if len(paths) == 0 {
		return nil, errors.New("there is no binary to pack; give linux/amd64=BINARY, linux/arm64=BINARY or both")
	}
	var index v1.ImageIndex = empty.Index
	for _, arch := range slices.Sorted(maps.Keys(paths)) {
		image, err := buildImage(arch, paths[arch], version)
		if err != nil {
			return nil, fmt.Errorf("packing %s: %w", paths[arch], err)
		}
		platform := &v1.Platform{OS: "linux", Architecture: arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index, nil
}

func buildImage(arch, path, version string) (v1.Image, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; build it first, and give its absolute path", err)
	}
	if err := checkBinary(binary, arch); err != nil {
		return nil, fmt.Errorf("%w; build it with CGO_ENABLED=0 GOOS=linux GOARCH=%s and the default -buildmode", err, arch)
	}
	program := filepath.Base(path)
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: arch, Created: v1.Time{Time: epoch}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + program},
			// Numeric, or the kubelet could not verify runAsNonRoot.
			User: "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.title":    program,
				"org.opencontainers.image.source":   "https://github.com/forgefleet/forgefleet",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	// The roots have a layer of their own, which platforms and versions share.
	for _, files := range [][]file{
		{dir("etc/"), dir("etc/ssl/"), dir("etc/ssl/certs/"), {"etc/ssl/certs/ca-certificates.crt", 0o644, roots()}},
		{{program, 0o755, binary}},
	} {
		data, err := tarOf(files)
		if err != nil {
			return nil, err
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
		layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
		if err != nil {
			return nil, err
		}
		if image, err = mutate.Append(image, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}}}); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// checkBinary refuses what would otherwise fail only when a container starts.
func checkBinary(binary []byte, arch string) error {
	f, err := elf.NewFile(bytes.NewReader(binary))
	switch {
	case err != nil, f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN, f.OSABI != elf.ELFOSABI_NONE && f.OSABI != elf.ELFOSABI_LINUX:
		return errors.New("it is not a Linux executable")
	case f.Machine != machines[arch]:
		return fmt.Errorf("it is for the architecture %s, not %s", f.Machine, arch)
	case slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
		return errors.New("it is dynamically linked, and the image has no loader or libraries")
	}
	return nil
}

// roots leaves out those with constraints, which a PEM file cannot express.
func roots() []byte {
	var certs []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			certs = append(certs, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certs
}
