package managed

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// An object is declared if the status of any resource has it. The server's list is read first, and a create is on record
// before it is sent. So an object that a resource has just made is either in its status, or that resource counts as a claimant.

// livingIn is the name that a resource provides whose object lives in the parent with this id.
func (k *kind) livingIn(parent int64) string { return fmt.Sprint(k.Noun, " in #", parent) }

func (k *kind) attachedNames(m resource.Managed) []string {
	if m.Status.Parent == nil {
		return nil
	}
	return []string{k.livingIn(m.Status.Parent.ID)}
}

// withoutResources returns the objects in a place that are not declared. If there are any, it also
// returns a resource that may yet turn out to declare one. Only then does it ask the API server.
func (a *attempt) withoutResources(ctx context.Context, k *kind, at *remote.Place, objects []attached.Object) (_ []attached.Object, claimant *view, _ error) {
	dropDeclared := func(resources []client.Object) {
		for _, obj := range resources {
			if m := k.trusted(obj); remote.SameParent(m.Status.Parent, &at.Parent) && !m.Conditions().Finalized() {
				objects = slices.DeleteFunc(objects, func(object attached.Object) bool { return object.ID == m.Status.ID || m.Supersedes(object.ID) })
			}
		}
	}
	if dropDeclared(k.cache.Find(k.livingIn(at.ID))); len(objects) == 0 {
		return nil, nil, nil
	}
	// Those without an object come first, so that one which gets its object meanwhile is in either list.
	namespace := client.InNamespace("")
	if at.Scope.IsRepository() {
		namespace = client.InNamespace(a.namespace())
	}
	unsettled, err := a.engine.list(ctx, k, namespace, client.MatchingFields{crds.FieldID: ""})
	if err != nil {
		return nil, nil, fmt.Errorf("listing the resources that have no %s yet: %w", k.Noun, err)
	}
	here, err := a.engine.list(ctx, k, client.MatchingFields{crds.FieldParentID: strconv.FormatInt(at.ID, 10)})
	if err != nil {
		return nil, nil, fmt.Errorf("listing the resources in %s: %w", at.RemoteName, err)
	}
	if dropDeclared(here); len(objects) == 0 {
		return nil, nil, nil
	}
	for _, obj := range slices.Concat(unsettled, here) {
		if other := a.engine.view(k, k.trusted(obj)); a.mayClaimIn(other, at) {
			return objects, other, nil
		}
	}
	return objects, nil, nil
}

// mayClaimIn reports whether a resource may have, or come to have, an object in this resource's that its status does not show.
func (a *attempt) mayClaimIn(other *view, at *remote.Place) bool {
	if other.Conditions().Finalized() || !a.isParentOf(other, at) {
		return false
	}
	switch {
	case resource.IsMalformed(other.Object), slices.ContainsFunc(other.Status.Creates, isRecorded):
		return true
	default:
		return other.Status.ID == 0 && !other.terminating()
	}
}

// isParentOf goes by the other's spec too, since this resource's own status may not be stored yet.
func (a *attempt) isParentOf(other *view, at *remote.Place) bool {
	if remote.SameParent(other.Status.Parent, &at.Parent) {
		return true
	}
	if ref := other.kind.repository(other.Object); ref != nil {
		return at.Scope.IsRepository() && other.namespace() == a.namespace() && ref.Name == a.Object.GetName()
	}
	owner := other.declared.Owner
	if owner == nil || at.Scope.IsRepository() || !a.onSameServer(other.Managed) && a.engine.serverOf(other.Spec) != a.engine.serverOf(a.Spec) {
		return false
	}
	// A namespace that may not use the organization must not be able to hold up a removal.
	names := owner.Resource == client.ObjectKeyFromObject(a.Object) || strings.EqualFold(owner.RemoteName, at.RemoteName)
	return names && (other.namespace() == a.namespace() || !problem.IsRefusal(other.refusal().OrNil()))
}

func isStalled(m resource.Managed) bool {
	return !m.Conditions().Edited() && meta.IsStatusConditionTrue(m.Status.Conditions, v1alpha1.ConditionStalled)
}

// checkStillUndeclared is the guard's search for rivals, before an undeclared object is deleted.
func (g *guard) checkStillUndeclared(ctx context.Context, u *undeclared) error {
	left, claimant, err := g.withoutResources(ctx, u.kind, u.at, []attached.Object{u.Object})
	if err == nil && (len(left) == 0 || claimant != nil) {
		return problem.Transient(v1alpha1.ReasonConflict, "a resource may have just taken over %s, which was left alone; this is retried", u)
	}
	return err
}
