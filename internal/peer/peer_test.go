package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// A fleet is replicas on loopback, with one server behind them.
type fleet struct {
	*testing.T
	replicas []*Peers
	servers  []*httptest.Server
	requests atomic.Int32
	// refusing makes the replicas fail to read for others.
	refusing atomic.Bool

	mu    sync.Mutex // guards cards
	cards map[string]string

	// Each replica serves the shard at its index, which has one resource.
	shards []reconcile.ShardStatus
}

func (f *fleet) Status() reconcile.Status { return reconcile.Status{Shards: f.shards} }

func (f *fleet) servedBy(replica int) Served {
	own := f.shards[replica].Shard
	return func(shard ring.Shard) ([]*v1alpha1.ForgejoRepository, bool) {
		return []*v1alpha1.ForgejoRepository{{ObjectMeta: metav1.ObjectMeta{Name: own.String()}}}, shard == own
	}
}

type member struct {
	*fleet
	name string
}

func (m member) Member() string { return m.name }

func (m member) Announce(_, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cards[m.name] = value
}

func (m member) Announced(string) map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.cards)
}

func newFleet(t *testing.T, replicas int) *fleet {
	f := &fleet{T: t, cards: map[string]string{}}
	shards, _ := ring.Split(replicas) // The tests' numbers are in range.
	for i := range replicas {
		f.shards = append(f.shards, reconcile.ShardStatus{Shard: shards[i], Holder: fmt.Sprint("replica-", i)})
		p, err := New(member{f, fmt.Sprint("replica-", i)}, prometheus.NewRegistry())
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewUnstartedServer(p.Handler(func(_ context.Context, page listcache.PageRequest) (forgejo.Reply, error) {
			if f.refusing.Load() {
				return forgejo.Reply{}, errors.New("this replica is cut off")
			}
			return f.answer(page), nil
		}, f.servedBy(i)))
		server.TLS, server.Config.ErrorLog = p.TLS(), log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		p.Announce(server.Listener.Addr().String())
		f.replicas, f.servers = append(f.replicas, p), append(f.servers, server)
	}
	return f
}

func (f *fleet) answer(page listcache.PageRequest) forgejo.Reply {
	f.requests.Add(1)
	return forgejo.Reply{Body: []byte(page.Instance + page.Path), Total: "7"}
}

const pages = 24

// sweep has the replicas get every page, and returns how many requests the server got.
func (f *fleet) sweep(instance string, maxAge time.Duration, replicas ...*Peers) int32 {
	f.Helper()
	for _, p := range replicas {
		for number := range pages {
			page := listcache.PageRequest{Instance: instance, Path: fmt.Sprint("/page/", number), MaxAge: maxAge}
			reading, err := p.Read(f.Context(), page, func(context.Context) (forgejo.Reply, error) { return f.answer(page), nil })
			if err != nil || string(reading.Body) != instance+page.Path || reading.Total != "7" {
				f.Fatalf("asked for %s, and got %q and %v", page.Path, reading.Body, err)
			}
		}
	}
	return f.requests.Swap(0)
}

func TestTheFleetReadsEachPageOnce(t *testing.T) {
	f := newFleet(t, 12)
	if sent := f.sweep("default", time.Hour, f.replicas...); sent != pages {
		t.Errorf("%d pages took %d requests", pages, sent)
	}
	if sent := f.sweep("another", time.Hour, f.replicas...); sent != pages {
		t.Errorf("another instance, whose token may see other things, got %d requests", sent)
	}
	if sent := f.sweep("default", 0, f.replicas[0]); sent != pages {
		t.Errorf("one that takes no old page caused %d requests", sent)
	}
}

func TestEachShardIsVisitedOnceOrItFails(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fleet)
		works  bool
	}{
		"at rest": {func(*fleet) {}, true},
		"in a resharding": {func(f *fleet) {
			f.shards = slices.Insert(f.shards, 0, reconcile.ShardStatus{Shard: ring.Shard{Last: 7}})
		}, true},
		"one is unheld":    {func(f *fleet) { f.shards[3].Holder = "" }, false},
		"one has moved":    {func(f *fleet) { f.shards[1].Holder = "replica-2" }, false},
		"a holder is gone": {func(f *fleet) { f.servers[2].Close() }, false},
		"a holder is old":  {func(f *fleet) { delete(f.cards, "replica-2") }, false},
	} {
		f, names := newFleet(t, 4), ""
		own := f.servedBy(0)
		c.change(f)
		err := f.replicas[0].EachShard(t.Context(), own, func(repos []*v1alpha1.ForgejoRepository) error {
			names += repos[0].Name + " "
			return nil
		})
		if (err == nil) != c.works || c.works && names != "000-063 064-127 128-191 192-255 " {
			t.Errorf("%s: got %q and %v", name, names, err)
		}
	}
}

func TestNothingDependsOnAPeer(t *testing.T) {
	f := newFleet(t, 2)
	f.refusing.Store(true)
	if sent := f.sweep("default", time.Hour, f.replicas[0]); sent != pages || f.replicas[0].Count() != 2 {
		t.Errorf("beside a peer that cannot read, %d requests were sent and %d take part", sent, f.replicas[0].Count())
	}
	f.servers[1].Close()
	if sent := f.sweep("another", time.Hour, f.replicas[0]); sent != pages || f.replicas[0].Count() != 1 {
		t.Errorf("beside a peer that is gone, %d requests were sent and %d take part", sent, f.replicas[0].Count())
	}
}

func TestOnlyTheFleetsMembersAreTrusted(t *testing.T) {
	f, other := newFleet(t, 2), newFleet(t, 1)
	ask := func(from *Peers, to *httptest.Server) error {
		_, err := from.ask(t.Context(), "somebody", to.Listener.Addr().String(), listcache.PageRequest{})
		return err
	}
	// The stranger would talk to the fleet, and the fleet does not know it.
	stranger := other.replicas[0]
	member{other, "known"}.Announce(note, f.cards["replica-0"])
	if ask(stranger, f.servers[0]) == nil || ask(f.replicas[0], other.servers[0]) == nil {
		t.Error("a stranger got a page, or gave one")
	}
	if err := ask(f.replicas[1], f.servers[0]); err != nil {
		t.Fatal(err)
	}
	member{f, "replica-1"}.Announce(note, "")
	if ask(f.replicas[1], f.servers[0]) == nil || f.requests.Load() != 1 || other.requests.Load() != 0 {
		t.Error("a former member got a page on its open connection, or a refusal reached the server")
	}
}
