package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// sweepWindow is for how long an unanswered create is expected to be able to land.
const sweepWindow = time.Hour

func (p *pass) marker() string { return markerPrefix + string(p.subject.obj.GetUID()) }

func (p *pass) marks(object remote) bool { return strings.Contains(object.identity().text, p.marker()) }

func (p *pass) owns() bool { return owning(p.status.Origin) }

func owning(origin v1alpha1.Origin) bool {
	return origin == v1alpha1.OriginCreated || origin == v1alpha1.OriginAdopted
}

func (p *pass) identifies(object remote) bool {
	id := object.identity()
	return same(p.status.RemoteIdentity, id.id, id.createdAt)
}

// same compares the creation time too, because a restored or different server reuses ids.
func same(known v1alpha1.RemoteIdentity, id int64, createdAt time.Time) bool {
	return known.ID == id && known.CreatedAt != nil && known.CreatedAt.Unix() == createdAt.Unix()
}

func (p *pass) record(object remote, origin v1alpha1.Origin) {
	id := object.identity()
	p.status.RemoteIdentity = v1alpha1.RemoteIdentity{
		ID: id.id, CreatedAt: new(metav1.Unix(id.createdAt.Unix(), 0)), RemoteName: id.name, URL: id.url, Server: p.api.URL, Origin: origin,
	}
	object.describe()
}

// checkpoint stores the object's identity before the work goes on. Until a later write
// replaces its reason, whoever holds the shard treats the resource as an edit.
func (p *pass) checkpoint(ctx context.Context, object remote, origin v1alpha1.Origin) error {
	p.record(object, origin)
	p.status.UsedConsent = cmp.Or(p.usingConsent, p.status.UsedConsent)
	p.subject.set(waiting(v1alpha1.ReasonProgressing, "%s %s is being set up", p.kind.noun, p.status.RemoteName), "")
	return p.reporter.store(ctx)
}

// findOwn returns the object that the resource owns.
func (p *pass) findOwn(ctx context.Context) (remote, error) {
	object, err := p.external.findByID(ctx)
	if err == nil && !p.identifies(object) {
		return nil, p.mismatch("its id now belongs to " + object.identity().name + ", which was created at another time")
	}
	return object, err
}

func (p *pass) mismatch(evidence string) *problem {
	return stalled(v1alpha1.ReasonIdentityMismatch, "this resource's %s %s is not on the server: %s; if the instance names the right server, %s",
		p.kind.noun, p.status.RemoteName, evidence, askConsent("recreate"))
}

func isMismatch(err error) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && p.reason == v1alpha1.ReasonIdentityMismatch
}

// locate returns the object that the resource owns, creating or adopting one if need be.
func (p *pass) locate(ctx context.Context) (remote, error) {
	if !p.owns() {
		return p.establish(ctx)
	}
	object, err := p.findOwn(ctx)
	if err == nil {
		p.record(object, p.status.Origin)
	}
	if !absent(err) && !isMismatch(err) {
		return object, err
	}

	consent, consented := p.consent("recreate")
	switch {
	case consented:
		p.usingConsent = consent
	case isMismatch(err):
		return nil, err
	default:
		if err := p.mayRemake(ctx); err != nil {
			return nil, err
		}
	}
	// The status keeps the old identity until there is a new one: the object may only be out of the token's sight.
	p.busy = true
	if object, err = p.establish(ctx); err == nil {
		p.event(corev1.EventTypeWarning, "Recreated", "%s %s was gone from the server, and this resource has a new one", p.kind.noun, p.status.RemoteName)
	}
	return object, err
}

// seesEverything reports whether a 404 proves that an object is gone. To anyone but a
// site admin, the server says the same of what is private.
func (p *pass) seesEverything() bool { return ptr.Deref(p.instance.Status.Admin, false) }

// mayRemake returns nil if an object that is gone is to be made again without consent.
func (p *pass) mayRemake(ctx context.Context) error {
	if p.status.Server != p.api.URL {
		return p.mismatch("it was last seen at " + p.status.Server)
	}
	switch namesake, err := p.external.findByName(ctx); {
	case err == nil && !p.marks(namesake):
		return p.mismatch("another one has its name")
	case err != nil && !nameIsFree(err):
		return err
	case !p.seesEverything():
		return passing(v1alpha1.ReasonRemoteDeleted, "%s %s was deleted on the server, or is hidden from the instance's token, which is not a site admin's; "+
			"give that token access, or, to make a new one, %s", p.kind.noun, p.status.RemoteName, askConsent("recreate"))
	case !p.kind.remade:
		return stalled(v1alpha1.ReasonRemoteDeleted, "%s %s was deleted on the server; delete this resource too, or, to make a new one, %s",
			p.kind.noun, p.status.RemoteName, askConsent("recreate"))
	default:
		return nil
	}
}

// establish gets the resource an object: one that it created before a crash, one that
// it may adopt, or a new one.
func (p *pass) establish(ctx context.Context) (remote, error) {
	if !p.owns() {
		p.status.RemoteIdentity = v1alpha1.RemoteIdentity{}
	}
	object, err := p.external.findByName(ctx)
	if err != nil && !nameIsFree(err) {
		return nil, err
	}
	if err == nil && p.marks(object) {
		return object, p.checkpoint(ctx, object, v1alpha1.OriginCreated)
	}

	// An earlier create may be found under another name, if either side has renamed it.
	respecified := p.subject.obj.GetGeneration() > 1
	if respecified || forgejo.IsRedirect(err) || p.status.SweepUntil != nil {
		marked, err := p.external.findMarked(ctx, p.marker())
		if err != nil {
			return nil, err
		}
		if len(marked) > 0 {
			return marked[0], p.checkpoint(ctx, marked[0], v1alpha1.OriginCreated)
		}
	}
	if err == nil {
		return object, p.adopt(ctx, object)
	}
	if respecified {
		// A replica that died may have a create for the former name under way.
		p.expectDuplicates()
	}
	return p.create(ctx)
}

func (p *pass) create(ctx context.Context) (remote, error) {
	p.busy = true
	object, err := p.external.create(ctx, p.marker())
	if failure, sent := errors.AsType[*forgejo.Error](err); sent {
		if failure.Status/100 != 4 {
			p.expectDuplicates()
		}
		// Status codes do not tell a duplicate from bad input, and a lost reply tells nothing.
		if found, findErr := p.external.findByName(ctx); findErr == nil && !p.marks(found) {
			return found, p.adopt(ctx, found)
		} else if findErr == nil {
			object, err = found, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return object, p.checkpoint(ctx, object, v1alpha1.OriginCreated)
}

// expectDuplicates extends the sweep in steps, so that not every retry changes the status.
func (p *pass) expectDuplicates() {
	if until := p.status.SweepUntil; until == nil || time.Until(until.Time) < sweepWindow/2 {
		p.status.SweepUntil = new(metav1.NewTime(time.Now().Add(sweepWindow)).Rfc3339Copy())
	}
}

// duplicates returns what the resource created besides the object that its status identifies.
func (p *pass) duplicates(ctx context.Context) ([]remote, error) {
	marked, err := p.external.findMarked(ctx, p.marker())
	return slices.DeleteFunc(marked, func(object remote) bool { return p.owns() && p.identifies(object) }), err
}

// sweep removes what an unanswered create made under a name that the resource has since left.
func (p *pass) sweep(ctx context.Context) error {
	if p.status.SweepUntil == nil || p.busy {
		return nil
	}
	last := time.Now().After(p.status.SweepUntil.Time)
	duplicates, err := p.duplicates(ctx)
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
