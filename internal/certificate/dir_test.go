package certificate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDirIsFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		mount := func(m material, key string) {
			if err := os.WriteFile(filepath.Join(dir, key), m.data[key], 0o600); err != nil {
				t.Fatal(err)
			}
		}
		// With no client, any use of the cluster would panic.
		if _, err := New(t.Context(), nil, Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "mount a matching tls.crt") {
			t.Fatalf("an empty folder gave: %v", err)
		}
		first := applied(t, material{}, plan{newCA: true, newLeaf: true}, 0)
		second := applied(t, first, plan{newLeaf: true}, 0)
		mount(first, "tls.crt")
		mount(first, "tls.key")
		k, err := New(t.Context(), nil, Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		done := make(chan error, 1)
		go func() { done <- k.Run(ctx) }()
		comesToServe := func(m material) bool {
			time.Sleep(2 * pollInterval)
			synctest.Wait()
			cert, _ := k.GetCertificate(nil)
			return cert.Leaf.Equal(m.leaf.Leaf)
		}

		mount(second, "tls.crt")
		if !comesToServe(first) {
			t.Error("a half-written pair displaced the good one")
		}
		mount(second, "tls.key")
		if !comesToServe(second) {
			t.Error("the new pair is not served")
		}
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
