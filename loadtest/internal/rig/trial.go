package rig

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// bringUp has a fleet with these settings at work.
func (w *world) bringUp(ctx context.Context, s scenario.Settings) error {
	_, err := w.restart(ctx, s, func(context.Context, scenario.Settings) ([]*edit, error) { return nil, nil })
	return err
}

// restart keeps a fleet that fits. Otherwise it times a new one, until the edits that were waiting for it have landed.
func (w *world) restart(ctx context.Context, s scenario.Settings, waiting func(context.Context, scenario.Settings) ([]*edit, error)) (coldStart time.Duration, err error) {
	fits := w.fleet.fits(s)
	if !fits {
		err = w.fleet.stop(ctx)
	}
	if err == nil {
		err = w.configure(ctx, s)
	}
	if err == nil && !fits {
		w.progress.show("starting the replicas")
		coldStart, err = w.startCold(ctx, s, waiting)
	}
	if err == nil {
		err = w.fleet.await(ctx)
	}
	if err == nil {
		_, err = w.awaitInstance(ctx)
	}
	return coldStart, err
}

func (w *world) startCold(ctx context.Context, s scenario.Settings, waiting func(context.Context, scenario.Settings) ([]*edit, error)) (took time.Duration, _ error) {
	edits, err := waiting(ctx, s)
	if err != nil {
		return 0, err
	}
	w.collectGarbage(ctx)
	began := time.Now()
	if err := w.fleet.start(s); err != nil {
		return 0, err
	}
	err = w.awaitLanded(ctx, 0)
	for _, e := range w.tracker.copies(edits) {
		took = max(took, e.landed.Sub(began))
	}
	return took, err
}

// measureIdle returns what the average replica uses with nothing to do.
func (w *world) measureIdle(ctx context.Context, s scenario.Settings) (*result.Replica, error) {
	if err := w.bringUp(ctx, s); err != nil {
		return nil, err
	}
	w.progress.show("measuring %d idle replicas", s.Replicas)
	var before, after reading
	sleepUntil(ctx, time.Now().Add(s.Warmup.Duration))
	w.readUsage(ctx, &before)
	sleepUntil(ctx, time.Now().Add(s.Duration.Duration))
	w.readUsage(ctx, &after)
	replicas, err := w.summarizeReplicas(ctx, fmt.Sprint("idle ", s.Operator, " ", s.Replicas), nil, before, after)
	return new(result.Mean(replicas)), err
}

func (w *world) runTrial(ctx context.Context, trial scenario.Trial, run int) (result.Trial, error) {
	t := w.describe(trial, run)
	scannedBefore, _ := w.apiServerLoad(ctx)
	coldStart, err := w.restart(ctx, t.Settings, w.probe)
	if t.ColdStart = coldStart.Seconds(); err != nil {
		return t, err
	}
	if scanned, _ := w.apiServerLoad(ctx); coldStart > 0 {
		t.Scanned = scanned - scannedBefore
	}
	standard, err := w.prepareStandard(ctx, t.Settings)
	if err != nil {
		return t, err
	}
	w.collectGarbage(ctx)

	var writes sync.WaitGroup
	defer writes.Wait()
	if err := w.measure(ctx, &t, &writes, standard); err != nil {
		return t, err
	}
	if err := standard.finish(ctx, &t); err != nil {
		return t, err
	}
	_, t.Watches = w.apiServerLoad(ctx)
	t.Bottleneck = result.Diagnose(t)
	return t, w.fleet.check()
}

// collectGarbage makes it less likely that the harness or its API server does so during a
// measurement. With many objects that takes seconds of CPU time, and would show as the operator's latency.
func (w *world) collectGarbage(ctx context.Context) {
	if runtime.GC(); w.cluster != nil {
		w.core.RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").Do(ctx)
	}
}

// settle lets the edits land that a trial left waiting, which would otherwise be the next one's.
func (w *world) settle(ctx context.Context, s scenario.Settings) error {
	if w.tracker.outstanding() == 0 {
		return nil
	}
	w.progress.show("clearing the backlog")
	// A baseline would get to them only after its resyncs.
	s.Operator, s.Replicas = scenario.Forgefleet, max(1, len(w.fleet.replicas()))
	if err := w.bringUp(ctx, unhindered(s)); err != nil {
		return err
	}
	return w.awaitLanded(ctx, 0)
}

func (w *world) measure(ctx context.Context, t *result.Trial, writes *sync.WaitGroup, standard *standardRun) error {
	s, start := t.Settings, time.Now()
	measured := window{start.Add(s.Warmup.Duration), start.Add(s.Warmup.Duration + s.Duration.Duration)}
	var offered []*edit
	var killed *killing
	var group errgroup.Group
	group.Go(func() error {
		offered = w.offer(ctx, writes, s.EditsPerSecond, start, measured.to)
		return nil
	})

	drifts := w.planDrifts(ctx, s.Drifts)
	defer drifts.stop()
	group.Go(func() error { return drifts.make(ctx, measured) })

	// The scrapes lie outside the CPU's measurement.
	var before, after reading
	w.progress.show("warming up")
	sleepUntil(ctx, measured.from)
	w.readMetrics(ctx, &before)
	w.readUsage(ctx, &before)
	group.Go(func() error { return standard.begin(ctx) })
	course := &sampler{world: w, settings: s, began: measured.from}
	sampleCtx, cancel := context.WithCancel(ctx)
	var sampling sync.WaitGroup
	sampling.Go(func() { course.run(sampleCtx) })
	stopSampling := func() { cancel(); sampling.Wait() }
	defer stopSampling()
	group.Go(func() (err error) {
		switch local, _ := w.fleet.(*localFleet); s.Fault {
		case scenario.Rollout:
			t.Handovers, err = local.rollOut(ctx, measured.to)
		case scenario.Kill:
			killed, err = local.kill(ctx)
		default:
			err = w.profileCPU(ctx, t.Name, s.Duration.Duration)
		}
		return err
	})
	sleepUntil(ctx, measured.to)
	w.readUsage(ctx, &after)
	w.readMetrics(ctx, &after)
	if err := group.Wait(); err != nil {
		return err
	}
	for w.tracker.outstanding()+drifts.outstanding() > 0 && time.Since(measured.to) < s.Timeout.Duration && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	end, edits := time.Now(), w.tracker.copies(offered)
	if stopSampling(); ctx.Err() != nil {
		return context.Cause(ctx)
	}

	var err error
	if t.Edits, err = summarizeEdits(edits, measured, end); err != nil {
		t.Notes = append(t.Notes, "Some edits were refused: "+err.Error())
	}
	if killed != nil {
		t.Failover = killed.failover(append(w.tracker.copies(killed.probes), edits...), end)
		t.Failover.At = killed.at.Sub(measured.from).Seconds()
	}
	t.Repairs = drifts.repairs(end)
	standard.noteShares(before, after)
	t.Samples, t.Host, t.Requests = course.samples, after.host.since(before.host), w.summarizeRequests(*t, edits, measured, before, after)
	t.Replicas, err = w.summarizeReplicas(ctx, t.Name, t.Samples, before, after)
	return err
}
