package ring_test

import (
	"testing"

	"github.com/forgefleet/forgefleet/ring"
)

func FuzzShardName(f *testing.F) {
	for _, name := range []string{"008-015", "000-255", "8-15", "015-008", "-01-002", "+01-002"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if s, err := ring.ParseShard(name); err == nil && (s.String() != name || s.First < 0 || s.First > s.Last || s.Last >= ring.Slots) {
			t.Fatalf("%q is taken for %+v", name, s)
		}
	})
}
