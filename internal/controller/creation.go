package controller

import (
	"context"
	"errors"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// establish gets the resource an object: one that it created before a crash, one that
// it may adopt, or a new one.
func (p *pass) establish(ctx context.Context) (remote, error) {
	if !p.owns() {
		p.status.RemoteIdentity = v1alpha1.RemoteIdentity{}
		// One that came with the manifest is about an earlier object, and must not cover the loss of this one.
		p.useConsent("recreate")
	}
	object, err := p.external.findByName(ctx)
	if err != nil && !nameIsFree(err) {
		return nil, err
	}
	if err == nil && p.marks(object) {
		return p.recover(ctx, object)
	}

	// An earlier create may be found under another name, if either side has renamed it.
	respecified := p.subject.obj.GetGeneration() > 1
	if !p.kind.attached && (respecified || forgejo.IsRedirect(err) || p.status.SweepUntil != nil) {
		marked, err := p.external.findMarked(ctx)
		if err != nil {
			return nil, err
		}
		if len(marked) > 0 {
			return p.recover(ctx, marked[0])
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
	if p.busy, p.creating = true, true; p.parent != nil {
		if err := p.parent.announce(ctx); err != nil {
			return nil, err
		}
	}
	object, err := p.external.create(ctx)
	if failure, sent := errors.AsType[*forgejo.Error](err); sent {
		if failure.Status/100 != 4 {
			p.expectDuplicates()
		}
		// Status codes do not tell a duplicate from bad input, and a lost reply tells nothing.
		if found, findErr := p.external.findByName(ctx); findErr == nil && !p.marks(found) {
			return found, p.adopt(ctx, found)
		} else if findErr == nil {
			if object, err = found, found.finished(ctx); absent(err) {
				err = failure
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return object, p.checkpointNew(ctx, object)
}

// recover takes up an object that has the resource's marker.
func (p *pass) recover(ctx context.Context, object remote) (remote, error) {
	if err := object.authorize(ctx); err != nil {
		return nil, err
	}
	if err := object.finished(ctx); absent(err) {
		return p.create(ctx)
	} else if err != nil {
		return nil, err
	}
	return object, p.checkpointNew(ctx, object)
}
