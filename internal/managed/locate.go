package managed

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// locate returns the object that the resource owns, and creates or adopts one if need be.
func (f *flow) locate(ctx context.Context) (Object, error) {
	if !f.Owns() {
		return f.acquire(ctx)
	}
	object, err := f.findOwn(ctx)
	if problem.IsLost(err) {
		return f.replaceLost(ctx, err)
	} else if err != nil {
		return nil, err
	}
	f.record(object, f.Status.Origin)
	if f.parents.moved() {
		return f.move(ctx, object)
	}
	return object, nil
}

// findByName also checks that the owner which answered to its name is the one that the spec means.
func (f *flow) findByName(ctx context.Context) (Object, error) {
	object, err := f.finder.FindByName(ctx)
	if err == nil && f.generated && object.Identity().ID != standard.GeneratedFor(f.repository()).ID {
		return nil, errRepositoryGone
	}
	if owner := f.declared.Owner; err == nil && owner != nil && !f.declared.livesInParent() {
		err = f.verify(ctx, owner, object.Identity().Place.Owner)
	}
	return object, err
}

// findOwn returns the object that the resource owns, if tenancy allows it where it is now.
func (f *flow) findOwn(ctx context.Context) (Object, error) {
	object, err := f.findRecorded(ctx)
	if err != nil {
		return nil, err
	}
	if f.generated && object.Identity().Name != f.wantedName() {
		return nil, movedError{object.Identity()}
	}
	return object, f.authorize(ctx, object)
}

// findRecorded returns the object that the resource owns, and leaves tenancy to the guard.
func (f *flow) findRecorded(ctx context.Context) (Object, error) {
	object, err := f.findByID(ctx)
	if err != nil {
		return nil, err
	}
	f.foundOwn = f.identifies(object)
	if !f.foundOwn {
		return nil, f.mismatch("its id now belongs to " + object.Identity().Name + ", which was created at another time")
	}
	return object, nil
}

// findByID checks the name of a token or a runner, which have no creation time to show that an id was reused.
func (f *flow) findByID(ctx context.Context) (Object, error) {
	object, err := f.finder.FindByID(ctx)
	if err != nil || !f.kind.immutable || !object.Identity().CreatedAt.IsZero() || f.marks(object) {
		return object, err
	}
	id, created := object.Identity(), f.Status.Origin == v1alpha1.OriginCreated
	// The parent's name, which comes first, may have changed.
	recordedTitle := strings.TrimPrefix(f.Status.RemoteName, f.Status.Parent.RemoteName+"/")
	sameTitle := marker.PlainTitle(id.Text) == recordedTitle
	if uid := marker.UIDInTitle(id.Text); created && sameTitle && uid != "" && f.lostFirstUID() {
		// The status did not say under which UID it was earned, but the token does.
		f.Status.Resource.FirstUID = uid
		return object, nil
	}
	if created || !sameTitle {
		return nil, f.mismatch("its id now belongs to " + id.Name)
	}
	return object, nil
}

// replaceLost gets the resource another object, if it may have one. loss says whether the former is absent or a mismatch.
// The status keeps the old identity until there is a new one: the object may only be out of the token's sight.
func (f *flow) replaceLost(ctx context.Context, loss error) (Object, error) {
	absent := problem.IsAbsent(loss)
	switch {
	case absent && f.Supersedes(f.Status.ID):
		f.noteWork()
		f.hasSuccessor, f.motive.former = true, deletedToReplace
		return f.acquire(ctx)
	case f.Consents(problem.Recreate), absent && f.declared.livesInParent() && f.Consents(problem.Replace):
	case !absent:
		return nil, loss
	default:
		if err := f.checkMayRemake(ctx); err != nil {
			return nil, err
		}
		f.motive.former = deletedByOthers
	}
	f.noteWork()
	if err := f.revokePredecessors(ctx, atOnce); err != nil {
		return nil, err
	}
	object, err := f.acquire(ctx)
	if err != nil {
		return nil, err
	}
	if f.motive.former == deletedByOthers {
		f.countCorrection()
	}
	f.Event(corev1.EventTypeWarning, "Recreated", "%s %s was gone from the server, and this resource has a new one", f.kind.Noun, f.Status.RemoteName)
	return object, nil
}

// checkMayRemake returns nil if an object that is gone is to be made again without consent.
func (f *flow) checkMayRemake(ctx context.Context) error {
	if f.Status.Server != f.api.URL {
		return f.mismatch("it was last seen at " + f.Status.Server)
	}
	switch namesake, err := f.findByName(ctx); {
	case err == nil && !f.made(namesake):
		return f.mismatch("another one has its name")
	case err != nil && !problem.NameIsFree(err):
		return err
	case !remote.SeesEverything(f.instance):
		return problem.Transient(v1alpha1.ReasonRemoteDeleted, "%s %s was deleted on the server, or is hidden from the instance's token, which is not a site admin's; "+
			"give that token access, or, to make a new one, %s", f.kind.Noun, f.Status.RemoteName, problem.AskConsent(problem.Recreate))
	case !f.kind.remade:
		return problem.Stalled(v1alpha1.ReasonRemoteDeleted, "%s %s was deleted on the server; delete this resource too, or, to make a new one, %s",
			f.kind.Noun, f.Status.RemoteName, problem.AskConsent(problem.Recreate))
	default:
		return nil
	}
}

// move replaces an object that is still in the parent which the spec's reference used to lead to.
func (f *flow) move(ctx context.Context, old Object) (Object, error) {
	if err := f.MayReplace("is not in " + f.wantedParent().RemoteName); err != nil {
		return nil, err
	}
	f.task, f.motive.former = taskReplace, deletedToMove
	if err := f.checkSuccessorAllowed(ctx); err != nil {
		return nil, err
	}
	if err := f.deleteSuperseded(ctx, atOnce); err != nil {
		return nil, err
	}
	if err := old.Delete(ctx); err != nil {
		return nil, err
	}
	return f.acquire(ctx)
}
