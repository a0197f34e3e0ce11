//go:build chaos

package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/check"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"

	// The tests run the operator, and this makes go test's cache depend on its sources.
	_ "github.com/forgefleet/forgefleet/internal/cli"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// play runs a script on a fleet of its own.
func play(t *testing.T, without string, script func(context.Context, *run) error) outcome {
	t.Parallel()
	dir := t.TempDir()
	program, err := build(t.Context(), dir, without)
	must(t, err)
	return judge(t.Context(), filepath.Join(dir, "world"), programs{current: program}, 1, script)
}

func expectClean(t *testing.T, o outcome) {
	var total tally
	total.add(o)
	if t.Log(total); o.failed() {
		t.Error("\n" + o.account())
	}
	if o.Writes.Matched == 0 {
		t.Error("no write was matched with a record")
	}
}

func TestShortRun(t *testing.T) {
	expectClean(t, play(t, "", func(ctx context.Context, r *run) error {
		if err := r.inject(ctx, 12); err != nil {
			return err
		}
		return r.examine(ctx)
	}))
}

func TestCutAndRefusalsInAFleetWithTheLastRelease(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	program, err := buildAll(t.Context(), dir, "", true)
	must(t, err)
	o := judge(t.Context(), filepath.Join(dir, "world"), program, 1, func(ctx context.Context, r *run) error {
		if err := r.inject(ctx, 2, "forgejo-cut-for-long", "forgejo-some-503"); err != nil {
			return err
		}
		return r.examine(ctx)
	})
	if expectClean(t, o); o.CutOff == 0 || len(o.Moves) == 0 {
		t.Error("the run did not get as far as judging the cut and the moves")
	}
}

func TestCheckerObjectsWithout(t *testing.T) {
	t.Parallel()
	for safeguard, c := range map[string]struct {
		script  func(context.Context, *run) error
		promise check.Promise
		says    string
	}{
		"ownership-check": {func(ctx context.Context, r *run) (err error) {
			// The pod keeps the shards and the grant that it had at the cut, and at a bad moment those let it send nothing.
			for range 4 {
				if err = r.cutOffUntilTwoOwners(ctx); err == nil {
					break
				}
			}
			return err
		}, check.OneOwner, "which it did not hold"},
		"ledger": {func(ctx context.Context, r *run) error {
			return r.throttled(ctx, func() error { return cmp.Or(r.load.EditAll(ctx), r.load.EditAll(ctx), r.awaitRound(ctx)) })
		}, check.StrictCap, "requests more than 12 a second"},
		"creation-marker": {func(ctx context.Context, r *run) error {
			if err := r.killInCreation(ctx); err != nil {
				return err
			}
			return r.recover(ctx, time.Second)
		}, check.NothingLost, "AlreadyExists"},
		"standing-aside": {func(ctx context.Context, r *run) error {
			if _, err := r.Level(ctx); err != nil {
				return err
			}
			cut := history.Cut{Span: history.Span{From: time.Now(), To: time.Now().Add(time.Hour)}, Member: r.Pods[0].Replica().Member()}
			defer r.Intercept(func(x *world.Exchange) bool { return x.Pod == r.Pods[0] && x.Request != nil && x.Drop() })()
			r.With(func(h *history.History) { h.Cuts = append(h.Cuts, cut) })
			// The checker counts only the time in which the machine keeps up, so this asks it.
			return r.awaitVerdict(ctx, func(v check.Verdict) bool { return v.CutOff >= 25*time.Second })
		}, check.NoOrphan, "alone was cut off"},
		"record": {func(ctx context.Context, r *run) error {
			return r.recover(ctx, world.Patience)
		}, check.OnTheRecord, "has no record"},
	} {
		t.Run(safeguard, func(t *testing.T) {
			o := play(t, safeguard, c.script)
			must(t, o.err)
			i := slices.IndexFunc(o.Violations, func(v check.Violation) bool { return v.Promise == c.promise && strings.Contains(v.What, c.says) })
			if i < 0 || len(o.Broken()) != 1 {
				t.Fatalf("want only %q to be broken, with %q; got\n%s", c.promise, c.says, o.account())
			}
			t.Logf("%d violations, such as %s: %s", len(o.Violations), c.promise, o.Violations[i].What)
		})
	}
}

func (r *run) cutOffUntilTwoOwners(ctx context.Context) error {
	holders, err := r.Level(ctx)
	if err != nil {
		return err
	}
	defer r.cutOffFromLeases(r.Pods[0])()
	if _, err := r.AwaitLevel(ctx, len(holders), r.Pods[1].Replica(), r.Pods[2].Replica()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 40*time.Second)
	defer cancel()
	return r.awaitVerdict(ctx, func(v check.Verdict) bool { return slices.Contains(v.Broken(), check.OneOwner) })
}

// awaitVerdict waits until the checker says so of the history so far.
func (r *run) awaitVerdict(ctx context.Context, objects func(check.Verdict) bool) error {
	return world.Persist(ctx, func() (err error) {
		world.Sleep(ctx, 2*time.Second)
		r.With(func(h *history.History) {
			if !objects(check.Run(h)) {
				err = errors.New("the checker does not object yet")
			}
		})
		return err
	})
}

// cutOffFromLeases drops a pod's calls about Leases, and no others. A pod that cannot read the
// instance's token again stops sending for that reason, with or without an ownership check.
func (r *run) cutOffFromLeases(p *world.Pod) (mend func()) {
	return r.Intercept(func(x *world.Exchange) bool {
		return x.Pod == p && x.Call != nil && strings.Contains(x.Call.Path, "/leases") && x.Drop()
	})
}

// killInCreation kills the replica that next creates a repository, and waits until its successor has seen to everything.
func (r *run) killInCreation(ctx context.Context) error {
	killed := make(chan *world.Pod, 1)
	var once sync.Once
	lift := r.Intercept(func(x *world.Exchange) bool {
		if x.Request != nil && x.Request.Method == http.MethodPost && strings.HasSuffix(x.Request.Path, "/repos") {
			once.Do(func() {
				x.Pod.Kill()
				x.Forward()
				killed <- x.Pod
				x.Drop()
			})
		}
		return false
	})
	defer lift()
	for len(killed) == 0 && ctx.Err() == nil {
		if err := r.load.Create(ctx); err != nil {
			return err
		}
		world.Sleep(ctx, time.Second)
	}
	if err := (<-killed).Restart(); err != nil {
		return err
	}
	if _, err := r.Level(ctx); err != nil {
		return err
	}
	return r.awaitRound(ctx)
}

// moved counts the times that a shard's Lease has been given another holder.
func (r *run) moved(since time.Time) (n int) {
	r.With(func(h *history.History) {
		holders := map[string]string{}
		for _, call := range h.Calls {
			if lease := call.Written; lease != nil && call.Status/100 == 2 && strings.Contains(lease.Name, "-shard-") && lease.Holder != "" {
				if was := holders[lease.Name]; was != "" && was != lease.Holder && call.From.After(since) {
					n++
				}
				holders[lease.Name] = lease.Holder
			}
		}
	})
	return n
}
