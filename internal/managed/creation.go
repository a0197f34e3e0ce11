package managed

import (
	"context"
	"errors"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// acquire gets the resource an object: one that it created before a crash, one that it may adopt, or a new one.
func (f *flow) acquire(ctx context.Context) (Object, error) {
	if !f.Owns() {
		f.Status.RemoteIdentity = v1alpha1.RemoteIdentity{}
		// Consent that came with the manifest is about an earlier object. This uses it up, so that it cannot cover the loss of the new one.
		f.Consents(problem.Recreate)
	}
	namesake, err := f.findByName(ctx)
	if err != nil && !problem.NameIsFree(err) {
		return nil, err
	}
	nameTaken := err == nil
	if nameTaken && f.made(namesake) {
		return f.resumeCreation(ctx, namesake)
	}

	// An earlier create may have gone to another name or parent.
	if !f.onlyListed && len(f.Status.Creates) > 0 && (f.Status.SweepUntil != nil || f.Object.GetGeneration() > 1) {
		made, err := f.duplicates(ctx)
		if err != nil {
			return nil, err
		}
		if len(made) > 0 {
			return f.resumeCreation(ctx, made[0])
		}
	}
	f.Status.Creates = slices.DeleteFunc(f.Status.Creates, isAssumed)
	if nameTaken {
		return namesake, f.adopt(ctx, namesake)
	}
	return f.create(ctx)
}

func (f *flow) create(ctx context.Context) (Object, error) {
	if f.generated {
		return nil, errRepositoryGone
	}
	if err := f.checkQuota(ctx, 0); err != nil {
		return nil, err
	}
	f.task, f.motive.isNew = taskCreate, true
	object, err := f.finder.Create(ctx)
	if failure, sent := errors.AsType[*forgejo.Error](err); sent {
		// Status codes do not tell a duplicate from bad input, and a lost reply tells nothing.
		namesake, findErr := f.findByName(ctx)
		if findErr != nil {
			return nil, err
		}
		if !f.made(namesake) {
			return namesake, f.adopt(ctx, namesake)
		}
		object, err = namesake, f.verifyCreation(ctx, namesake)
		if problem.IsAbsent(err) {
			err = failure
		}
	}
	if err != nil {
		return nil, err
	}
	return object, f.checkpointNew(ctx, object)
}

// resumeCreation takes up an object that the resource made without hearing back.
func (f *flow) resumeCreation(ctx context.Context, object Object) (Object, error) {
	if err := f.authorize(ctx, object); err != nil {
		return nil, err
	}
	// The create may be on record in a restored status, and its object long since adopted.
	if err := f.checkRivalsOnce(ctx, object.Identity()); err != nil {
		return nil, err
	}
	f.motive.isNew = true
	if err := f.verifyCreation(ctx, object); problem.IsAbsent(err) {
		return f.create(ctx)
	} else if err != nil {
		return nil, err
	}
	return object, f.checkpointNew(ctx, object)
}
