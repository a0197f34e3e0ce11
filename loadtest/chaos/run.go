package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/fault"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/workload"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// A run is one world with a workload on it.
type run struct {
	*world.World
	load *workload.Workload
	seed uint64
	rand *rand.Rand
}

// programs are what the pods run. release is empty unless the fleet is a mixed one.
type programs struct{ current, release string }

// errBroken ends a run whose history already says why.
var errBroken = errors.New("the fleet did not recover")

// conduct starts a fleet in dir, plays the script, and returns the history even if that fails.
func conduct(ctx context.Context, dir string, program programs, seed uint64, script func(context.Context, *run) error) (*history.History, error) {
	r := &run{seed: seed, rand: rand.New(rand.NewPCG(seed, 0))}
	err := r.start(ctx, dir, program)
	if err == nil {
		err = cmp.Or(script(ctx, r), r.noteEvents(ctx))
	}
	h := r.Close()
	if r.load != nil {
		r.load.Close()
	}
	h.Limits = append(h.Limits, history.Limit{Span: history.Span{From: h.Began, To: time.Now()}, QPS: workload.QPS, Burst: workload.Burst})
	if errors.Is(err, errBroken) {
		err = nil
	}
	return h, cmp.Or(ctx.Err(), err)
}

func (r *run) start(ctx context.Context, dir string, program programs) (err error) {
	if r.World, err = world.Start(ctx, dir, program.current); err != nil {
		return err
	}
	r.Release = program.release
	for _, p := range r.Pods[:world.Replicas] {
		if err := p.Start(fault.RandomFlags(r.rand)); err != nil {
			return err
		}
	}
	r.load, err = workload.New(ctx, r.World, r.seed)
	return err
}

func (r *run) inject(ctx context.Context, faults int, only ...string) error {
	return (&fault.Injector{World: r.World, Workload: r.load, Only: only}).Run(ctx, r.seed, faults)
}

// recover waits until all shards are served and the server is as the resources say, with nobody's help.
func (r *run) recover(ctx context.Context, patience time.Duration) error {
	broken := false
	r.With(func(h *history.History) { broken = len(h.Differences) > 0 })
	if broken {
		return errBroken
	}
	if _, err := r.Level(ctx); err != nil {
		r.With(func(h *history.History) {
			h.Unserved = append(h.Unserved, "the shards were not shared out in the end: "+err.Error())
		})
		return errBroken
	}
	if !r.load.Settle(ctx, patience) {
		return errBroken
	}
	return nil
}

// examine follows the faults. It sets up what the promises about calm times need, one after another.
func (r *run) examine(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{r.rest, r.backlog, r.moves} {
		if err := r.recover(ctx, world.Patience); err != nil {
			return err
		}
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return r.recover(ctx, world.Patience)
}

// requestsSince leaves out the instance's checks.
func (r *run) requestsSince(since time.Time) (requests []history.Request) {
	r.With(func(h *history.History) {
		requests = slices.DeleteFunc(slices.Clone(h.Requests), func(r history.Request) bool { return r.From.Before(since) || r.IsProbe() })
	})
	return requests
}

// awaitRequests waits until the requests since a moment are enough.
func (r *run) awaitRequests(ctx context.Context, since time.Time, enough func([]history.Request) bool) error {
	return world.Persist(ctx, func() error {
		if requests := r.requestsSince(since); !enough(requests) {
			return fmt.Errorf("the fleet has sent only %d requests in %s", len(requests), time.Since(since).Round(time.Second))
		}
		return nil
	})
}

// awaitRound waits for more requests than it takes to resync everything once.
func (r *run) awaitRound(ctx context.Context) error {
	n := 3 * r.load.Size()
	return r.awaitRequests(ctx, time.Now(), func(requests []history.Request) bool { return len(requests) >= n })
}

// rest lets everything be resynced twice. The first time may still bring a status up to date, such as with a parent's new name.
func (r *run) rest(ctx context.Context) error {
	if err := r.awaitRound(ctx); err != nil {
		return err
	}
	// The parts are stretched unevenly, so a round of requests can pass by a webhook whose Secret has changed.
	if err := r.AwaitVerified(ctx); err != nil {
		return err
	}
	from := time.Now()
	err := r.awaitRound(ctx)
	r.With(func(h *history.History) { h.Rests = append(h.Rests, history.Span{From: from, To: time.Now()}) })
	// An Event that repeats keeps only its last time.
	return cmp.Or(err, r.noteEvents(ctx))
}

// throttled lowers the limit to a fraction of what is asked for, and does the work once that must bind.
func (r *run) throttled(ctx context.Context, work func() error) error {
	const qps = workload.QPS / 4
	setLimit := func(qps float64) error {
		return r.load.Configure(ctx, func(spec *v1alpha1.ForgejoInstanceSpec) { spec.RateLimit.QPS = qps })
	}
	if err := setLimit(qps); err != nil {
		return err
	}
	var longest time.Duration
	for _, p := range r.Pods[:world.Replicas] {
		longest = max(longest, p.Flags().Timings.LeaseDuration)
	}
	world.Sleep(ctx, longest)
	binds := time.Now()
	err := work()
	r.With(func(h *history.History) {
		h.Limits = append(h.Limits, history.Limit{Span: history.Span{From: binds, To: time.Now()}, QPS: qps, Burst: workload.Burst})
	})
	return cmp.Or(err, setLimit(workload.QPS))
}

// backlog makes an edit behind another namespace's, which have to wait for the budget.
func (r *run) backlog(ctx context.Context) error {
	return r.throttled(ctx, func() error {
		jump, err := r.load.Jump(ctx)
		if err != nil {
			return err
		}
		// The checker objects if it never comes.
		_ = r.awaitRequests(ctx, jump.At.Add(-time.Second), func(requests []history.Request) bool {
			return slices.ContainsFunc(requests, func(r history.Request) bool { return r.Description == jump.Description })
		})
		jump.Left, err = r.load.ClearBacklog(ctx)
		r.With(func(h *history.History) { h.Jumps = append(h.Jumps, jump) })
		return err
	})
}

// stopResyncs returns once those under way have ended.
func (r *run) stopResyncs(ctx context.Context) error {
	err := r.load.Configure(ctx, func(spec *v1alpha1.ForgejoInstanceSpec) {
		spec.ResyncPeriod = &metav1.Duration{Duration: 100000 * time.Hour}
	})
	return cmp.Or(err, world.Persist(ctx, func() error {
		since := time.Now()
		if world.Sleep(ctx, 2*time.Second); len(r.requestsSince(since)) > 0 {
			return errors.New("the fleet goes on sending requests although nothing is to be resynced")
		}
		return nil
	}))
}

// moves replaces one replica in good order and one by a crash, and reshards.
func (r *run) moves(ctx context.Context) error {
	if err := r.stopResyncs(ctx); err != nil {
		return err
	}
	from := time.Now()
	for _, move := range []func() error{
		func() error { r.Pods[0].Terminate(); return r.Pods[0].Start(fault.RandomFlags(r.rand)) },
		func() error { r.Pods[1].Kill(); return r.Pods[1].Restart() },
		func() error { return r.Reshard(ctx, 9) },
	} {
		if err := move(); err != nil {
			return err
		}
		if _, err := r.Level(ctx); err != nil {
			return err
		}
	}
	r.With(func(h *history.History) { h.Moves = append(h.Moves, history.Span{From: from, To: time.Now()}) })
	return nil
}

func (r *run) noteEvents(ctx context.Context) error {
	var events corev1.EventList
	err := world.Persist(ctx, func() error { return r.Client.List(ctx, &events) })
	r.With(func(h *history.History) {
		for _, event := range events.Items {
			if event.Source.Component == "forgefleet" {
				h.Events = append(h.Events, event.LastTimestamp.Time)
			}
		}
	})
	return err
}
