package managed

import (
	"context"
	"fmt"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// A guard stands between a kind and the server. A kind's client only reads. The kind describes
// each write, and the guard gives it a permit if all of this holds:
//
//  1. Proof: the target is this resource's, or this is the create that makes it so (proof.go).
//  2. Rivals: before anything destructive, no other resource claims it (rivals.go). An adoption asks the same.
//  3. Tenancy allows this act, on the target's present owner and name (rights.go).
//  4. The brake lets through what destroys an object (brake.go).
//
// The transport refuses a write that has no permit, and logs every write that it sends (record.go).
type guard struct {
	*attempt
	// onlyListed means that the kind has no [Getter]. Its objects need not have names of their
	// own, and every reconcile sees their duplicates in the parent's list.
	onlyListed bool
	// foundOwn means that this reconcile has found the resource's own object.
	foundOwn bool
	// unrivalled is the id of the last object on which no other resource was found to have a claim.
	unrivalled int64
	// bare means that the writes are those of standards alone. Their authority is no tenant's, so tenancy has no say in them.
	bare   bool
	motive motive
}

// Observing reports whether the reconcile may only look.
func (g *guard) Observing() bool { return g.Managed.Observing() && !g.bare }

// A Change is what a kind tells the guard about a write.
type Change struct {
	// Object is what the write goes to. It is nil for a create.
	Object Object
	// Into is the parent that a create or a transfer goes to. It is nil for a new account.
	Into *remote.Place
	// Fields are what the write is to change.
	Fields diff.Diff
	// Because, if set, has the differences that call for the write, where those are not its Fields.
	Because diff.Diff

	// afterID is for the create of an object that has no creation time; see [v1alpha1.SentCreate].
	afterID int64
	// demotes means that the write does nothing but take the admin flag off a user.
	demotes bool
	// undeclared is set if the write deletes that from the Object, under spec.exclusive.
	undeclared *undeclared
}

// A clearance is the guard's consent to one write.
type clearance struct {
	*connection.Permit
	// create is set if the write has put a new create on record.
	create *v1alpha1.SentCreate
}

// clear returns the clearance for a write. A create is on record in the stored status by then.
func (g *guard) clear(ctx context.Context, c Change, effect forgejo.Effect, target forgejo.Target) (cleared clearance, err error) {
	if g.Observing() || !g.addresses(c, effect, target) {
		return cleared, fmt.Errorf("a write to %+v is not for the %s that was checked; this is a bug", target, g.kind.Noun)
	}
	if err := g.check(ctx, c, effect); err != nil {
		return cleared, err
	}
	cleared.Permit = g.newPermit(c, effect, target)
	if !g.bare && (c.Object == nil || !g.takesAccessAway(c, effect)) {
		cleared.Recheck = g.recheckTenancy(g.Object)
	}
	if effect == forgejo.Creates {
		cleared.create, err = g.recordCreate(ctx, c, target)
	}
	return cleared, err
}

// addresses reports whether the write goes to what the change is about.
func (g *guard) addresses(c Change, effect forgejo.Effect, target forgejo.Target) bool {
	switch {
	case effect == forgejo.Creates && c.Into == nil:
		return c.Object == nil && target.FullName() == g.wantedName()
	case effect == forgejo.Creates:
		return c.Object == nil && target.Parent == c.Into.RemoteName
	case c.Object == nil, effect == forgejo.Transfers && c.Into == nil:
		return false
	}
	id := c.Object.Identity()
	if c.undeclared != nil {
		return target.Parent == id.Name && target == c.undeclared.Delete.Target
	}
	if target.ID == 0 {
		return target.FullName() == id.Name
	}
	return target.ID == id.ID && id.Place != nil && (target.Parent == "" || target.Parent == id.Place.RemoteName)
}

// MayChange returns nil if the guard would let a change of the object through. An act that
// stores something before its write asks first.
func (g *guard) MayChange(ctx context.Context, object Object) error {
	return g.check(ctx, Change{Object: object}, forgejo.Changes)
}

// Borrow takes the place of the create of a [Borrowed] object, and returns nil if the guard would let that through.
func (g *guard) Borrow(ctx context.Context, from *remote.Place) error {
	if err := g.check(ctx, Change{Into: from}, forgejo.Creates); err != nil || !g.dryRun {
		return err
	}
	return forgejo.ErrReadOnly
}

// check takes the guard's four steps.
func (g *guard) check(ctx context.Context, c Change, effect forgejo.Effect) error {
	if effect == forgejo.Creates {
		return g.checkTenancy(ctx, c, effect)
	}
	if err := g.checkProof(c.Object); err != nil {
		return err
	}
	if effect != forgejo.Changes || g.appliesDeletionPolicy() {
		if err := g.checkRivalsOnce(ctx, c.Object.Identity()); err != nil {
			return err
		}
	}
	if err := g.checkTenancy(ctx, c, effect); err != nil {
		return err
	}
	if u := c.undeclared; u != nil {
		if err := g.checkStillUndeclared(ctx, u); err != nil {
			return err
		}
		return g.checkBrake(ctx, "the undeclared "+u.String())
	}
	if destroys, err := g.destroys(ctx, c.Object, effect); err != nil || !destroys || c.demotes {
		return err
	}
	return g.checkBrake(ctx, g.objectName())
}

// checkRivalsOnce spares an act of several writes all but the first list.
func (g *guard) checkRivalsOnce(ctx context.Context, id remote.Identity) error {
	if g.unrivalled == id.ID {
		return nil
	}
	err := g.checkRivals(ctx, id)
	if err == nil {
		g.unrivalled = id.ID
	}
	return err
}

// appliesDeletionPolicy reports whether the resource is being deleted under a policy other than Orphan.
func (g *guard) appliesDeletionPolicy() bool {
	return g.terminating() && g.deletionPolicy() != v1alpha1.DeletionOrphan && !g.bare
}

// destroys reports whether the brake counts the act. It does not count what is replaced, or a duplicate that holds nothing.
func (g *guard) destroys(ctx context.Context, object Object, effect forgejo.Effect) (bool, error) {
	if g.terminatingUnder(v1alpha1.DeletionDelete) && !g.bare {
		expired := slices.ContainsFunc(g.Status.Superseded, func(old v1alpha1.Superseded) bool { return old.ID == object.Identity().ID && graceIsOver(old) })
		return g.isOwn(object) || !expired, nil
	}
	if effect != forgejo.Deletes {
		return false, nil
	}
	return g.inUse(ctx, object)
}

// inUse reports whether the object may hold what users have put there.
func (g *guard) inUse(ctx context.Context, object Object) (bool, error) {
	if standalone, ok := object.(Standalone); ok {
		return standalone.InUse(ctx)
	}
	return !g.kind.disposable, nil
}
