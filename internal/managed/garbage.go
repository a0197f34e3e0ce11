package managed

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// collectGarbage removes the resource's predecessors, and the duplicates that its unanswered creates made.
func (f *flow) collectGarbage(ctx context.Context) error {
	if err := f.deleteSuperseded(ctx, graceIsOver); err != nil {
		return err
	}
	// A parent's list is at hand. Any other search takes requests, for which an edit must not wait.
	if !f.onlyListed && (f.Status.SweepUntil == nil || f.task != taskResync) {
		f.closeCreates(isAssumed)
		return nil
	}
	if f.motive.isNew && f.Status.SweepUntil == nil && len(f.Status.Creates) == 0 && f.siblings.read == nil {
		// With no create on record nothing can be a duplicate, so the list is not worth reading again.
		return nil
	}
	isLast := f.sweepIsOver()
	duplicates, err := f.duplicates(ctx)
	if err == nil && len(duplicates) > 0 {
		err = f.fenceLateWrites(ctx)
	}
	if err != nil {
		return err
	}
	for _, duplicate := range duplicates {
		if err := f.removeDuplicate(ctx, duplicate); err != nil && !f.yieldsToRival(err) {
			return err
		}
	}
	if isLast {
		f.Status.SweepUntil, f.Status.Creates = nil, nil
	}
	return nil
}

func (f *flow) removeDuplicate(ctx context.Context, duplicate Object) error {
	inUse, err := f.inUse(ctx, duplicate)
	if err != nil {
		return err
	}
	policy, outcome := v1alpha1.DeletionDelete, "was deleted"
	if inUse {
		policy, outcome = v1alpha1.DeletionOrphan, "is in use, so it was left to you"
	}
	if err := applyPolicy(ctx, duplicate, policy); err != nil {
		return err
	}
	f.Event(corev1.EventTypeWarning, "Duplicate", "%s %s came from an unanswered create and %s", f.kind.Noun, duplicate.Identity().Name, outcome)
	return nil
}

// duplicates returns what the resource created besides the objects that its status lists. Whatever else
// has its marker is reported, but by a resync only when that ends a sweep.
func (f *flow) duplicates(ctx context.Context) (made []Object, _ error) {
	marked, err := f.finder.FindMarked(ctx)
	report := f.task != taskResync || f.Status.SweepUntil != nil && f.sweepIsOver()
	for _, object := range marked {
		switch id := object.Identity(); {
		case f.isOwn(object) || f.Supersedes(id.ID):
		case f.made(object):
			made = append(made, object)
		case report && !slices.Contains(f.foreign, id.ID):
			f.foreign = append(f.foreign, id.ID)
			f.Event(corev1.EventTypeWarning, "ForeignMarker", "%s %s has this resource's marker, but no create of this resource is known to have made it, "+
				"so it was left alone; remove the marker, or delete it by hand", f.kind.Noun, id.Name)
		}
	}
	return made, err
}

// fenceLateWrites changes the stored status. What looks like a duplicate may be a former holder's new object,
// with the status write that records it still on its way. Either that write fails now, or this one does.
func (f *flow) fenceLateWrites(ctx context.Context) error {
	until := ptr.Deref(f.Status.SweepUntil, resource.Now())
	f.Status.SweepUntil = new(metav1.NewTime(until.Add(time.Second)))
	return f.writer.Store(ctx)
}
