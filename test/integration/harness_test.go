package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"

	// The tests run the binary, and this makes go test's cache depend on its sources.
	_ "github.com/forgefleet/forgefleet/internal/cli"
)

// patience bounds every wait. It is no assertion about speed: it only ends a test that would hang.
const patience = 2 * time.Minute

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, condition func() error) {
	t.Helper()
	check(t, testenv.Await(t.Context(), patience, condition))
}

// expect returns nil if the condition holds.
func expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// A fleet is a cluster and its replicas.
type fleet struct {
	*testenv.Cluster
	flags    []string
	replicas []*testenv.Replica
	// webhooks are the addresses of those that serve one.
	webhooks []string
}

// Unless a test says otherwise nothing is resynced, so that each request has a known cause.
var quiet = []string{"--resync-period", "100000h", "--log-level", "debug"}

func startCluster(ctx context.Context, flags ...string) (*fleet, error) {
	dir, err := os.MkdirTemp(scratch, "cluster-")
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.StartCluster(ctx, dir)
	return &fleet{Cluster: cluster, flags: append(quiet[:len(quiet):len(quiet)], flags...)}, err
}

// newCluster returns a fleet of the test's own, with no CRDs and no replicas yet.
func newCluster(t *testing.T, flags ...string) *fleet {
	f := must(startCluster(t.Context(), flags...))(t)
	t.Cleanup(func() {
		if err := f.stop(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			f.dumpLogs(t, "")
		}
	})
	return f
}

func newFleet(t *testing.T, flags ...string) *fleet {
	f := newCluster(t, flags...)
	check(t, f.InstallCRDs(t.Context()))
	return f
}

func (f *fleet) start(t *testing.T, flags ...string) *testenv.Replica {
	t.Helper()
	r := must(f.StartReplica(t.Context(), program, append(f.flags[:len(f.flags):len(f.flags)], flags...)...))(t)
	f.replicas = append(f.replicas, r)
	return r
}

func (f *fleet) level(t *testing.T, shards int, replicas ...*testenv.Replica) testenv.Holders {
	t.Helper()
	return must(f.AwaitLevel(t.Context(), shards, replicas...))(t)
}

// stop ends everything, and checks what the replicas logged and wrote.
func (f *fleet) stop() error {
	visible, _ := f.Kubectl(context.Background(), nil, "get", "forgejo,events", "-A", "-o", "json")
	problems := []error{leaks("a resource or an Event", visible)}
	for _, r := range f.replicas {
		metrics, _ := testenv.Get(context.Background(), r.Metrics+"/metrics")
		r.Kill()
		problems = append(problems, leaks("a metric", string(metrics)), leaks("a log", r.Log()))
		for line := range strings.Lines(r.Log()) {
			// A report of the race detector is caught here too.
			if !json.Valid([]byte(line)) || strings.Contains(line, "panicked") {
				problems = append(problems, fmt.Errorf("a replica printed: %s", strings.TrimSpace(line)))
			}
		}
	}
	f.Stop()
	return errors.Join(problems...)
}

func (f *fleet) dumpLogs(t *testing.T, about string) {
	for _, r := range f.replicas {
		var lines []string
		for line := range strings.Lines(r.Log()) {
			if strings.Contains(line, about) {
				lines = append(lines, line)
			}
		}
		t.Logf("the end of %s's log:\n%s", r.Member(), strings.Join(lines[max(0, len(lines)-25):], ""))
	}
}

// writes counts the replicas' attempts to write to the API server since a moment, by
// "namespace/name". An Event counts as a write of the object that it is about.
func (f *fleet) writes(t *testing.T, since time.Time) map[string]int {
	counts := map[string]int{}
	for _, call := range must(f.Calls())(t) {
		if ref := call.ObjectRef; call.IsWrite() && call.At.After(since) && ref.Resource != "shardpools" {
			name, _, _ := strings.Cut(ref.Name, ".")
			counts[ref.Namespace+"/"+name]++
		}
	}
	return counts
}

// common is the fleet of the tests that leave the replicas alone. They run in parallel.
var (
	common     *fleet
	commonOnce sync.Once
)

func commonFleet(t *testing.T) *fleet {
	commonOnce.Do(func() {
		f := must(startCluster(t.Context(), "--shards", "4"))(t)
		common = f
		check(t, f.InstallCRDs(t.Context()))
		f.webhooks = []string{must(testenv.FreeAddress())(t), must(testenv.FreeAddress())(t)}
		f.configureWebhook(t)
		f.level(t, 4, f.start(t, "--webhook-bind-address", f.webhooks[0]), f.start(t, "--webhook-bind-address", f.webhooks[1]))
	})
	if common == nil || len(common.replicas) < 2 {
		t.Fatal("the common fleet did not start")
	}
	return common
}
