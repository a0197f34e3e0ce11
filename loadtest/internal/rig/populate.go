package rig

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// unhindered are the settings under which objects are made, and backlogs are cleared.
func unhindered(s scenario.Settings) scenario.Settings {
	s.QPS, s.Burst, s.Latency.Duration = 5000, 500, 0
	return s
}

// populate has the operator make the objects. On a cluster of the harness's own, plain
// repositories are copies of one that the operator made.
func (w *world) populate(ctx context.Context) error {
	s := unhindered(scenario.Default().Settings)
	s.Replicas, s.Shards, s.KubeQPS, s.ResyncPeriod.Duration = 1, 1, 5000, 100_000*time.Hour
	s.MemoryMiB = 1 << 20

	var copies, rest []*object
	originals := map[*tenant]*object{}
	first := slices.Clone(w.scaffold)
	for _, o := range w.objects {
		switch {
		case o.kind != scenario.Repository || w.cluster == nil:
			rest = append(rest, o)
		case originals[o.tenant] == nil:
			originals[o.tenant], first = o, append(first, o)
		default:
			copies = append(copies, o)
		}
	}
	if err := w.create(ctx, s, first); err != nil {
		return err
	}
	if len(copies) > 0 {
		if err := w.fleet.stop(ctx); err != nil {
			return err
		}
		if err := w.copyRepositories(ctx, originals, copies); err != nil {
			return err
		}
	}
	return w.create(ctx, s, rest)
}

// create makes one kind after another, so that no resource has to wait for its parent.
func (w *world) create(ctx context.Context, s scenario.Settings, objects []*object) error {
	if len(objects) == 0 {
		return nil
	}
	stop, err := w.watch(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := w.bringUp(ctx, s); err != nil {
		return err
	}
	// What is on somebody's own server must go again. The harness's backend goes as a whole.
	deletion := v1alpha1.DeletionDelete
	if w.backend != nil {
		deletion = v1alpha1.DeletionOrphan
	}
	for _, kind := range scenario.Kinds() {
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(4)
		for i, o := range objects {
			if o.kind != kind || groupCtx.Err() != nil {
				continue
			}
			w.progress.show("creating resources: %d of %d", i, len(objects))
			// A long backlog would only hide a failure.
			if err := w.awaitLanded(ctx, 200); err != nil {
				_ = group.Wait()
				return err
			}
			e := w.tracker.begin(o, time.Now())
			group.Go(func() error {
				err := w.kube.Create(groupCtx, o.manifest(w.instance, deletion))
				if w.tracker.written(e, 1, err); err != nil {
					return fmt.Errorf("creating %s %s: %w", o.kind, o.NamespacedName, err)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := w.awaitLanded(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}
