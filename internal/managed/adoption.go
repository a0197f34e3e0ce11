package managed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// adopt takes over an object that exists already, if that is allowed.
func (f *flow) adopt(ctx context.Context, object Object) error {
	f.inTheWay = object.Identity().ID
	if err := f.checkMayAdopt(ctx, object); err != nil {
		return err
	}
	id := object.Identity()
	checkRivals := func() error { return f.askGeneratedToGo(f.checkRivals(ctx, id)) }
	check := func() error { return cmp.Or(checkRivals(), f.checkQuota(ctx, id.ID)) }
	withdraw := func() { f.Status.RemoteIdentity = v1alpha1.RemoteIdentity{} }
	stake := func() {
		f.noteWork()
		f.recordProgress(object, v1alpha1.OriginClaiming)
	}
	if err := f.claim(ctx, claim{look: checkRivals, stake: stake, check: check, withdraw: withdraw}); err != nil {
		return err
	}
	f.Status.Origin = v1alpha1.OriginAdopted
	if handler, ok := object.(AdoptionHandler); ok {
		if err := handler.OnAdoption(ctx); err != nil {
			withdraw()
			return err
		}
	}
	// The win is stored before it is used, which proves that the claim still stands. The
	// withdrawal of an earlier, interrupted reconcile may have landed since the status was read.
	if err := f.writer.Store(ctx); err != nil {
		return err
	}
	f.Event(corev1.EventTypeNormal, "Adopted", "%s %s is now managed by this resource", f.kind.Noun, id.Name)
	return nil
}

func (f *flow) checkMayAdopt(ctx context.Context, object Object) error {
	id := object.Identity()
	if f.Spec.AdoptionPolicy != v1alpha1.AdoptIfExists {
		return problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s %s already exists and this resource did not create it; "+
			"set spec.adoptionPolicy: IfExists to manage it, or give this one another name; if this is only a resource's new name, with the same spec, delete the old resource",
			f.kind.Noun, id.Name).On(f.kind.WithID(id.ID))
	}
	if err := f.authorizeAdoption(ctx, object); err != nil {
		return err
	}
	if err := f.checkIssuer(ctx, id); err != nil {
		return err
	}
	if marker.IsCreating(f.textOf(id)) {
		return problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s %s is being created by another resource; "+
			"if that is gone, remove the text %s… from the %s to adopt it", f.kind.Noun, id.Name, marker.Prefix, f.kind.Noun).On(f.kind.WithID(id.ID))
	}
	// Until every resource in a list exists, nobody can tell whom the list means.
	for _, r := range f.declared.references() {
		if r.Pending != nil && r.RemoteName == "" {
			return r.Pending
		}
	}
	return f.checkQuota(ctx, id.ID)
}

// checkIssuer refuses an immutable object while the resource whose marker it has exists, because that resource
// may not have stored the id yet. A resource's own object with its own marker is thus always one that it issued.
func (f *flow) checkIssuer(ctx context.Context, id remote.Identity) error {
	issuers := marker.LastingIn(id.Text)
	if !f.kind.immutable || len(issuers) == 0 {
		return nil
	}
	if strings.Contains(id.Text, f.Marker()) {
		return problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s %s has this resource's marker, but no create of this resource is known to have made it; "+
			"delete it on the server, or delete this resource and apply it again", f.kind.Noun, id.Name)
	}
	// A create is sent only once the status has the resource's UID. The first release stored only the parent.
	selections := []client.MatchingFields{{crds.FieldOwnUID: "", crds.FieldParentKind: id.Place.Kind}}
	for _, uid := range issuers {
		selections = append(selections, client.MatchingFields{crds.FieldOwnUID: string(uid)})
	}
	for _, selection := range selections {
		found, err := f.engine.list(ctx, f.kind, selection)
		if err != nil {
			return fmt.Errorf("looking for the resource that made %s: %w", id.Name, err)
		}
		for _, other := range found {
			m := f.kind.trusted(other)
			if (slices.Contains(issuers, other.GetUID()) || slices.Contains(issuers, m.FirstUID())) && !m.Conditions().Finalized() {
				return f.ownedBy(other, id)
			}
		}
	}
	return nil
}
