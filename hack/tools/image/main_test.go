package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, base string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), base)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// executable writes the headers of an ELF file with one segment, which spares a cross-compile.
func executable(t *testing.T, machine elf.Machine, segment elf.ProgType) string {
	t.Helper()
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	var buf bytes.Buffer
	check(t, binary.Write(&buf, binary.LittleEndian, header))
	check(t, binary.Write(&buf, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	return write(t, "forgefleet", buf.Bytes())
}

func static(t *testing.T, arch string) string {
	t.Helper()
	return "linux/" + arch + "=" + executable(t, machines[arch], elf.PT_LOAD)
}

func build(t *testing.T, args ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image.tar")
	check(t, run(append([]string{"-o", path}, args...), io.Discard))
	archive, err := os.ReadFile(path)
	check(t, err)
	return archive
}

func untar(t *testing.T, r io.Reader) map[string]file {
	t.Helper()
	files := map[string]file{}
	for entries := tar.NewReader(r); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		if header.ModTime.Unix() != 0 || header.Uid != 0 || header.Gid != 0 {
			t.Errorf("%s has the time %v and the owner %d:%d", header.Name, header.ModTime, header.Uid, header.Gid)
		}
		data, err := io.ReadAll(entries)
		check(t, err)
		clean := filepath.Clean(header.Name)
		files[clean] = file{clean, header.Mode, data}
	}
}

// load returns an archive's only entry and the index that it refers to.
func load(t *testing.T, archive []byte) (v1.Descriptor, v1.ImageIndex) {
	t.Helper()
	root := t.TempDir()
	for _, f := range untar(t, bytes.NewReader(archive)) {
		check(t, os.MkdirAll(filepath.Join(root, filepath.Dir(f.name)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, f.name), f.data, 0o600))
	}
	_, err := os.Stat(filepath.Join(root, "oci-layout"))
	check(t, err)
	top, err := layout.ImageIndexFromPath(root)
	check(t, err)
	manifest, err := top.IndexManifest()
	check(t, err)
	if len(manifest.Manifests) != 1 {
		t.Fatalf("the archive has %d entries, want 1", len(manifest.Manifests))
	}
	index, err := top.ImageIndex(manifest.Manifests[0].Digest)
	check(t, err)
	check(t, validate.Index(index))
	return manifest.Manifests[0], index
}

func TestImageContents(t *testing.T) {
	archs := []string{"amd64", "arm64"}
	args := []string{static(t, archs[0]), static(t, archs[1])}
	_, index := load(t, build(t, "-name", "forgefleet:dev", "-version", "v1.2.3", args[0], args[1]))
	manifest, err := index.IndexManifest()
	check(t, err)
	if len(manifest.Manifests) != len(archs) {
		t.Fatalf("the index has %d images, want %d", len(manifest.Manifests), len(archs))
	}
	for i, entry := range manifest.Manifests {
		image, err := index.Image(entry.Digest)
		check(t, err)
		config, err := image.ConfigFile()
		check(t, err)
		flat := mutate.Extract(image)
		files := untar(t, flat)
		check(t, flat.Close())
		_, path, _ := strings.Cut(args[i], "=")
		program, err := os.ReadFile(path)
		check(t, err)
		const certs = "etc/ssl/certs/ca-certificates.crt"
		for aspect, pair := range map[string][2]any{
			"media type":        {entry.MediaType, types.OCIManifestSchema1},
			"index's platform":  {entry.Platform, "linux/" + archs[i]},
			"config's platform": {config.Platform(), "linux/" + archs[i]},
			"user":              {config.Config.User, "65532:65532"},
			"entry point":       {config.Config.Entrypoint, "[/forgefleet]"},
			"version":           {config.Config.Labels["org.opencontainers.image.version"], "v1.2.3"},
			"source":            {config.Config.Labels["org.opencontainers.image.source"], "https://github.com/forgefleet/forgefleet"},
			"licence":           {config.Config.Labels["org.opencontainers.image.licenses"], "Apache-2.0"},
			"files":             {slices.Sorted(maps.Keys(files)), "[etc etc/ssl etc/ssl/certs " + certs + " forgefleet]"},
			"binary":            {files["forgefleet"], file{"forgefleet", 0o755, program}},
			"roots' mode":       {files[certs].mode, 0o644},
			"roots are usable":  {x509.NewCertPool().AppendCertsFromPEM(files[certs].data), true},
		} {
			if got, want := fmt.Sprint(pair[0]), fmt.Sprint(pair[1]); got != want {
				t.Errorf("%s: %s: got %s, want %s", archs[i], aspect, got, want)
			}
		}
	}
}

func TestRootsAreTheUnconstrainedOnes(t *testing.T) {
	included := map[string]bool{}
	for block, rest := pem.Decode(roots()); block != nil; block, rest = pem.Decode(rest) {
		included[string(block.Bytes)] = true
	}
	for root := range bundle.Roots() {
		if got, want := included[string(root.Certificate)], root.Constraint == nil; got != want {
			t.Errorf("a root is included: %t, unconstrained: %t", got, want)
		}
	}
}

func TestArchiveName(t *testing.T) {
	for given, want := range map[string]string{
		"forgefleet:dev":                  "docker.io/library/forgefleet:dev",
		"acme/forgefleet:dev":             "docker.io/acme/forgefleet:dev",
		"docker.io/forgefleet:dev":        "docker.io/library/forgefleet:dev",
		"localhost/forgefleet:dev":        "localhost/forgefleet:dev",
		"localhost:5000/forgefleet:dev":   "localhost:5000/forgefleet:dev",
		"example.com/a/forgefleet:v1.2.3": "example.com/a/forgefleet:v1.2.3",
	} {
		entry, _ := load(t, build(t, "-name", given, static(t, "amd64")))
		for _, key := range []string{"io.containerd.image.name", "org.opencontainers.image.ref.name"} {
			if got := entry.Annotations[key]; got != want {
				t.Errorf("%s: %s is %q, want %q", given, key, got, want)
			}
		}
	}
}

func TestArchiveIsReproducible(t *testing.T) {
	first := build(t, "-name", "forgefleet:dev", static(t, "amd64"), static(t, "arm64"))
	second := build(t, "-name", "forgefleet:dev", static(t, "arm64"), static(t, "amd64"))
	if !bytes.Equal(first, second) {
		t.Error("the same binaries, from other directories and in another order, gave another archive")
	}
}

func TestRefusals(t *testing.T) {
	good := static(t, "amd64")
	for reason, c := range map[string]struct {
		name     string
		binaries []string
		want     string
	}{
		"dynamic":            {"app:dev", []string{"linux/amd64=" + executable(t, elf.EM_X86_64, elf.PT_INTERP)}, "dynamically linked, and the image has no loader or libraries; build it with CGO_ENABLED=0"},
		"other architecture": {"app:dev", []string{"linux/arm64=" + executable(t, elf.EM_X86_64, elf.PT_LOAD)}, "EM_X86_64, not arm64; build it with CGO_ENABLED=0 GOOS=linux GOARCH=arm64"},
		"script":             {"app:dev", []string{"linux/amd64=" + write(t, "app", []byte("#!/bin/sh\n"))}, "not a Linux executable"},
		"missing file":       {"app:dev", []string{"linux/amd64=absent"}, "absolute path"},
		"unknown platform":   {"app:dev", []string{"darwin/arm64=app"}, `cannot use "darwin/arm64=app"`},
		"late flag":          {"app:dev", []string{good, "-version"}, "flags first"},
		"platform twice":     {"app:dev", []string{good, good}, "linux/amd64 is given twice"},
		"no binary":          {"app:dev", nil, "no binary"},
		"no name":            {"", []string{good}, "not REPO:TAG"},
		"no tag":             {"localhost:5000/app", []string{good}, "not REPO:TAG"},
		"invalid tag":        {"app:v1+build", []string{good}, "not REPO:TAG"},
	} {
		t.Run(reason, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "image.tar")
			err := run(append([]string{"-o", path, "-name", c.name}, c.binaries...), io.Discard)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if _, err := os.Stat(path); err == nil {
				t.Error("an archive was written")
			}
		})
	}
	if err := run([]string{"-name", "app:dev", good}, io.Discard); err == nil || !strings.Contains(err.Error(), "-o FILE.tar, -push") {
		t.Errorf("without a destination: got %v", err)
	}
}

func TestPushUsesDockerCredentials(t *testing.T) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "alice" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	defer guarded.Close()
	open := httptest.NewServer(store)
	defer open.Close()
	login := func(auths string) {
		t.Setenv("DOCKER_CONFIG", filepath.Dir(write(t, "config.json", []byte(`{"auths": {`+auths+`}}`))))
	}
	host := guarded.Listener.Addr().String()
	args := []string{"-push", "-name", host + "/forgefleet:dev", static(t, "amd64"), static(t, "arm64")}

	login("")
	if err := run(args, io.Discard); err == nil || !strings.Contains(err.Error(), "docker login") {
		t.Errorf("without credentials: got %v", err)
	}
	login(fmt.Sprintf(`%q: {"auth": %q}`, host, base64.StdEncoding.EncodeToString([]byte("alice:secret"))))
	archived, _ := load(t, build(t, args...))

	tag, err := name.NewTag(open.Listener.Addr().String() + "/forgefleet:dev")
	check(t, err)
	pushed, err := remote.Index(tag)
	check(t, err)
	check(t, validate.Index(pushed))
	if digest, err := pushed.Digest(); err != nil || digest != archived.Digest {
		t.Errorf("the registry has %s (%v), the archive %s", digest, err, archived.Digest)
	}
}
