package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// checkTenancy returns nil if tenancy allows an act on the object, or in the parent, as the server has just shown it.
func (g *guard) checkTenancy(ctx context.Context, c Change, effect forgejo.Effect) error {
	if g.bare {
		return nil
	}
	if c.Object != nil && g.takesAccessAway(c, effect) {
		id := c.Object.Identity()
		if id.Place != nil {
			return g.refuseOwnAccount(id.Place.Owner.Login).OrNil()
		}
		return g.refuseOwnAccount(id.Name).OrNil()
	}
	// A policy may have changed since the reconcile began.
	if refusal := g.refusal(); refusal != nil && refusal.WaitingFor == resource.PolicyKind {
		return g.awaitPolicies(refusal)
	} else if refusal != nil {
		return refusal
	}
	if effect == forgejo.Creates {
		for _, item := range g.declared.CreatePermissions {
			if err := g.Permit(item); err != nil {
				return err
			}
		}
	} else if err := g.authorize(ctx, c.Object); err != nil {
		return err
	}
	if c.Into == nil {
		return nil
	}
	if err := g.authorizePlace(c.Into); err != nil || g.onlyRenews(c.Into) {
		return err
	}
	return g.authorizeNew(ctx, c.Into)
}

// takesAccessAway reports whether the act is one that tenancy does not stop: tenancy limits only what a resource may gain.
func (g *guard) takesAccessAway(c Change, effect forgejo.Effect) bool {
	issued := !g.isOwn(c.Object) || g.Status.Origin == v1alpha1.OriginCreated || g.kind.immutable && g.marks(c.Object)
	switch g.kind.revokedBy {
	case v1alpha1.DeletionDelete:
		return effect == forgejo.Deletes && issued && (g.isOwn(c.Object) || g.marks(c.Object))
	case v1alpha1.DeletionDeactivate:
		return c.demotes || issued && g.terminatingUnder(v1alpha1.DeletionDeactivate)
	default:
		return false
	}
}

// onlyRenews reports whether a create only renews what the resource has in that parent. A key with another spec is a new key.
func (g *guard) onlyRenews(into *remote.Place) bool {
	specChanged := slices.ContainsFunc(g.found.Differing(), func(item diff.Item) bool { return !item.Unreadable() })
	return g.declared.livesInParent() && g.Owns() && remote.SameParent(g.Status.Parent, &into.Parent) && (!g.kind.immutable || !specChanged)
}

// authorize asks tenancy about the object where it is now.
func (g *guard) authorize(ctx context.Context, object Object) error {
	if at := object.Identity().Place; at != nil {
		if err := g.authorizePlace(at); err != nil {
			return err
		}
	}
	return g.authorizeItself(ctx, object)
}

func (g *guard) authorizeItself(ctx context.Context, object Object) error {
	if standalone, ok := object.(Standalone); ok {
		return standalone.Authorize(ctx)
	}
	if id := object.Identity(); id.Place == nil {
		return fmt.Errorf("%s %s is neither standalone nor in a parent, so tenancy cannot judge it; this is a bug", g.kind.Noun, id.Name)
	}
	return nil
}

// authorizeAdoption asks for the right at the moment of adopting, whatever the resource owned before.
func (g *guard) authorizeAdoption(ctx context.Context, object Object) error {
	if err := g.authorize(ctx, object); err != nil {
		return err
	}
	request := g.policyRequest()
	request.Adoption = true
	if refusal := g.judge(request); refusal != nil {
		return g.awaitPolicies(refusal)
	}
	if at := object.Identity().Place; at != nil {
		return g.authorizeNew(ctx, at)
	}
	return nil
}

// isCredentialOf reports whether the object lives in a user, and so acts as that user.
func (g *guard) isCredentialOf(at *remote.Place) bool {
	return at.Kind == resource.User.Name && g.declared.livesInParent()
}

func (g *guard) authorizePlace(at *remote.Place) error {
	if at.IsServer() {
		return g.Permit(policy.Item{List: policy.GlobalRunners})
	}
	if err := g.PermitOwner(at); err != nil || !g.isCredentialOf(at) {
		return err
	}
	return g.PermitCredentials(at.Owner)
}

// authorizeNew checks a parent in which the resource is about to get an object. Whoever
// can push to a site admin's repository can have code run where that admin trusts it.
func (g *guard) authorizeNew(ctx context.Context, at *remote.Place) error {
	if at.OwnerKind != resource.User.Name || g.isCredentialOf(at) {
		return nil
	}
	// A repository never shows its owner as an admin.
	owner, err := g.api.Account(ctx, at.Owner.Login)
	if problem.NameIsFree(err) || err == nil && owner.ID != at.Owner.ID {
		return problem.ChangedMeanwhile(errors.New("the repository's owner was renamed"))
	} else if err != nil {
		return err
	}
	return g.permitIfAdmin(owner)
}

// Permit returns nil if the policies allow something that the server has revealed, together with all else that the resource needs.
func (g *guard) Permit(item policy.Item) error {
	if refusal := g.judge(g.policyRequest(item)); refusal != nil && len(g.revealed.standIns) > 0 {
		return g.awaitPolicies(refusal)
	} else if refusal != nil {
		return refusal.On(awaitsPermission + item.String())
	}
	if !slices.Contains(g.revealed.allowed, item) {
		g.revealed.allowed = append(g.revealed.allowed, item)
	}
	return nil
}

// PermitSecret is Permit for a name that comes from a Secret. Whoever reads the status may have no right to that, and gets the stand-in.
func (g *guard) PermitSecret(item policy.Item, standIn string) error {
	g.revealed.standIns = map[policy.Item]string{item: standIn}
	return g.Permit(item)
}

// PermitOwner checks the account that turns out to own a place.
func (g *guard) PermitOwner(at *remote.Place) error {
	if err := g.Permit(policy.Item{List: ownerList(at.OwnerKind), Name: at.Owner.Login}); err != nil {
		return err
	}
	return g.checkAccountShared(at.OwnerKind, at.Owner).OrNil()
}

// PermitCredentials checks a user whose credentials the resource would get, or could reset.
func (g *guard) PermitCredentials(user forgejo.Account) error {
	if g.Observing() {
		return nil
	}
	if !remote.SeesEverything(g.instance) {
		return problem.Transient(v1alpha1.ReasonForbidden, "the token of %s is not a site admin's, and so cannot tell whether %s is one; "+
			"users and their credentials need a site admin's token", g.instanceName(), user.Login)
	}
	return g.permitIfAdmin(user)
}

// permitIfAdmin also counts a user whom another resource is about to make a site admin, or gives an admin's hold on the server.
func (g *guard) permitIfAdmin(user forgejo.Account) error {
	toBeAdmin := slices.ContainsFunc(g.managersOf(g.engine.kindNamed(resource.User.Name), user), func(obj client.Object) bool {
		return obj.GetUID() != g.Object.GetUID() && policy.ReachesServer(&obj.(*v1alpha1.ForgejoUser).Spec)
	})
	if !user.IsAdmin && !toBeAdmin {
		return nil
	}
	return g.Permit(policy.Item{List: policy.ActAsAdmins, Name: user.Login})
}
