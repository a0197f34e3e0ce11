package rig

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
	"github.com/forgefleet/forgefleet/ring"
)

// sleepUntil reports whether ctx is still live.
func sleepUntil(ctx context.Context, at time.Time) bool {
	select {
	case <-time.After(time.Until(at)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// offer makes edits at a fixed rate, whatever becomes of the earlier ones. It goes round the
// objects, so that no two edits of one are merged unless the backlog is the whole population.
// The writes that are still open when it returns are in the WaitGroup.
func (w *world) offer(ctx context.Context, writes *sync.WaitGroup, perSecond float64, from, until time.Time) (edits []*edit) {
	for i := range int(perSecond * until.Sub(from).Seconds()) {
		due := from.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))
		if !sleepUntil(ctx, due) {
			break
		}
		e := w.tracker.begin(w.editable[w.turn%len(w.editable)], due)
		edits, w.turn = append(edits, e), w.turn+1
		writes.Go(func() { _ = w.write(ctx, e) }) // The edit keeps its refusal.
	}
	return edits
}

func (w *world) write(ctx context.Context, e *edit) error {
	o := e.object
	o.writing.Lock()
	defer o.writing.Unlock()
	patched, err := w.metadata.Resource(resourceOf(o.kind)).Namespace(o.Namespace).Patch(ctx, o.Name, types.MergePatchType, o.patch(w.serial.Add(1)), metav1.PatchOptions{})
	if err != nil {
		patched, err = &metav1.PartialObjectMetadata{}, fmt.Errorf("editing %s %s: %w", o.kind, o.NamespacedName, err)
	}
	w.tracker.written(e, patched.Generation, err)
	return err
}

func (w *world) probe(ctx context.Context, s scenario.Settings) ([]*edit, error) {
	shards, err := ring.Split(s.Shards)
	if err != nil {
		return nil, err
	}
	return w.editIn(ctx, shards)
}

// editIn edits one object in each of the shards that has any.
func (w *world) editIn(ctx context.Context, shards []ring.Shard) (edits []*edit, _ error) {
	for _, shard := range shards {
		if i := slices.IndexFunc(w.editable, func(o *object) bool { return shard.Contains(o.slot()) }); i >= 0 {
			e := w.tracker.begin(w.editable[i], time.Now())
			if edits = append(edits, e); w.write(ctx, e) != nil {
				return nil, e.refusal
			}
		}
	}
	return edits, nil
}

// patience is how long the harness waits for anything that shows no progress.
const patience = 5 * time.Minute

// awaitLanded waits until no more than this many edits are outstanding.
func (w *world) awaitLanded(ctx context.Context, most int) error {
	least, giveUp := w.tracker.outstanding(), time.Now().Add(patience)
	for left := least; left > most; left = w.tracker.outstanding() {
		if left < least {
			least, giveUp = left, time.Now().Add(patience)
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("for %s, none of %d resources has become Ready; %s", patience, left, w.tracker.straggler())
		}
		if err := w.fleet.check(); err != nil {
			return err
		}
		if !sleepUntil(ctx, time.Now().Add(10*time.Millisecond)) {
			return context.Cause(ctx)
		}
	}
	return nil
}
