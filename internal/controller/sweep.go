package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// sweepWindow is for how long an unanswered create is expected to be able to land.
const sweepWindow = time.Hour

// expectDuplicates extends the sweep in steps, so that not every retry changes the status.
func (p *pass) expectDuplicates() {
	if until := p.status.SweepUntil; !p.kind.attached && (until == nil || time.Until(until.Time) < sweepWindow/2) {
		p.status.SweepUntil = new(metav1.NewTime(time.Now().Add(sweepWindow)).Rfc3339Copy())
	}
}

// duplicates returns what the resource created besides the objects that its status lists.
func (p *pass) duplicates(ctx context.Context) ([]remote, error) {
	marked, err := p.external.findMarked(ctx)
	return slices.DeleteFunc(marked, func(object remote) bool {
		return p.owns() && p.identifies(object) || p.superseded(object.identity().id)
	}), err
}

// fenceLateWrites changes the stored status. What looks like a duplicate may be a former holder's
// new object, with the write that records it still on its way. Either that write fails now, or this one.
func (p *pass) fenceLateWrites(ctx context.Context) error {
	until := ptr.Deref(p.status.SweepUntil, wholeSecond(0))
	p.status.SweepUntil = new(metav1.NewTime(until.Add(time.Second)))
	return p.reporter.store(ctx)
}

// tidy removes the resource's former objects, and what its unanswered creates made.
func (p *pass) tidy(ctx context.Context) error {
	if err := p.discardSuperseded(ctx, graceIsOver); err != nil {
		return err
	}
	if !p.kind.attached && (p.status.SweepUntil == nil || p.busy) {
		return nil
	}
	last := p.kind.attached || time.Now().After(p.status.SweepUntil.Time)
	duplicates, err := p.duplicates(ctx)
	if err == nil && len(duplicates) > 0 {
		err = p.fenceLateWrites(ctx)
	}
	if err != nil {
		return err
	}
	for _, duplicate := range duplicates {
		untouched, err := duplicate.untouched(ctx)
		if err != nil {
			return err
		}
		policy, outcome := v1alpha1.DeletionDelete, "was deleted"
		if !untouched {
			policy, outcome = v1alpha1.DeletionOrphan, "is in use, so it was left to you"
		}
		if err := duplicate.retire(ctx, policy); err != nil {
			return err
		}
		p.event(corev1.EventTypeWarning, "Duplicate", "%s %s came from an unanswered create and %s", p.kind.noun, duplicate.identity().name, outcome)
	}
	if last {
		p.status.SweepUntil = nil
	}
	return nil
}
