package managed

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// PreviewDeletion marks the resource as deleted, and tells what that does on the server. If another resource
// would take the object over, a copy of that is returned with the status that it would get.
func (p *Previewer) PreviewDeletion(ctx context.Context, kindName string, obj client.Object) (_ preview.Preview, heir client.Object) {
	obj.SetDeletionTimestamp(new(resource.Now()))
	f := p.Engine.begin(p.Engine.kindNamed(kindName), obj)
	f.dryRun = true
	result := preview.Preview{Action: preview.ActionDelete, Object: f.previewedObject(), DeletionPolicy: v1alpha1.DeletionOrphan}
	err := f.checkRestored(ctx)
	if err == nil {
		err = f.unmetPrecondition().OrNil()
	}
	name, unidentified := p.unidentified[obj]
	if unidentified {
		result.Object, err = name, forgejo.ErrReadOnly
	} else if err == nil {
		err = f.finalize(ctx)
	}
	switch cause := problem.Of(err); {
	case f.heir != nil:
		result.HandedTo = f.kind.nameOf(f.heir)
		return result, f.heir
	case f.setAside != nil && p.Doubts(f.setAside.Reason):
		result.Notef("", "this could not be confirmed with your rights")
	case f.setAside != nil:
		result.Notef("", "deletionPolicy %s is not carried out: %s", f.wantedDeletionPolicy(), f.setAside.Message)
		return result, nil
	case f.remains != "":
		result.Notef("", "its Secrets are deleted, but %s", f.remains)
		return result, nil
	case unidentified:
	case err == nil || !f.mayHaveObject():
		return result, nil
	case errors.Is(err, forgejo.ErrReadOnly):
	case cause != nil:
		// What is in the way may be gone by then, and the deletion is carried out as soon as it is.
		result.Notef("", "as things are, the deletion would wait: %s", cause.Message)
	default:
		result.Notef("", "the server was not asked: %v", err)
	}
	if result.DeletionPolicy = f.deletionPolicy(); result.DeletionPolicy == v1alpha1.DeletionDelete {
		result.Notef(diff.DestroysData, "%s is deleted on the server", result.Object)
	}
	return result, nil
}

// AssumeApplied gives a resource the object that it would have if it had been applied before, where there is no cluster to tell.
func (p *Previewer) AssumeApplied(ctx context.Context, kindName string, obj client.Object) {
	m := p.Engine.kindNamed(kindName).fields(obj)
	given := m.Spec.AdoptionPolicy
	m.Spec.AdoptionPolicy = v1alpha1.AdoptIfExists
	found := p.Preview(ctx, kindName, obj)
	if m.Spec.AdoptionPolicy = given; found.Adopts && given != v1alpha1.AdoptIfExists {
		m.Status.Origin = v1alpha1.OriginCreated
	}
	// Only its status could tell a generated credential from others.
	generated := m.Credential != nil && p.Engine.kindNamed(kindName).immutable
	if !found.Adopts && (generated || p.Doubts(v1alpha1.ReasonNotFound) || p.Doubts(found.Reason)) {
		if p.unidentified == nil {
			p.unidentified = map[client.Object]string{}
		}
		p.unidentified[obj] = found.Object
	}
}
