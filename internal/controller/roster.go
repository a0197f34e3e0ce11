package controller

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// A roster is a complete list of users or teams in a spec. It is nil while the list is unmanaged.
type roster struct {
	pass    *pass
	field   string
	entries []*reference
}

// users declares a list of users, whose names must be on the policies' list if one is given.
func (p *pass) users(field string, list policy.List, to *[]v1alpha1.Reference) *roster {
	if to == nil {
		return nil
	}
	r := &roster{pass: p, field: field}
	for _, user := range *to {
		r.entries = append(r.entries, p.refer(reference{kind: userKind, field: field, to: user, list: list, optional: true}))
	}
	return r
}

// teams declares a list of an organization's teams.
func (p *pass) teams(field string, within *reference, to *[]v1alpha1.TeamReference) *roster {
	if to == nil {
		return nil
	}
	r := &roster{pass: p, field: field}
	for _, team := range *to {
		named := v1alpha1.Reference{Name: team.Name, Namespace: team.Namespace, RemoteName: v1alpha1.AccountName(team.RemoteName)}
		r.entries = append(r.entries, p.refer(reference{kind: teamKind, field: field, to: named, within: within, optional: true}))
	}
	return r
}

// names returns those of the entries that can be used, and never nil.
func (r *roster) names() []string {
	names := []string{}
	for _, entry := range r.entries {
		if entry.pending == nil {
			names = append(names, entry.name())
		}
	}
	return names
}

// entryFor returns the entry that means the account, or nil. One whose resource is still
// adopting the account counts, so that the account is not thrown out meanwhile.
func (r *roster) entryFor(account forgejo.Account) *reference {
	if i := slices.IndexFunc(r.entries, func(entry *reference) bool { return entry.is(account) }); i >= 0 {
		return r.entries[i]
	}
	return nil
}

// plan adds the steps that turn has into the roster. Additions come first, so that a last owner has a successor.
func (r *roster) plan(steps *plan, has []forgejo.Account, add func(context.Context, *reference) error, remove func(context.Context, forgejo.Account) error) {
	for _, entry := range r.entries {
		if entry.pending != nil || slices.ContainsFunc(has, entry.is) {
			continue
		}
		steps.add(gains(r.field, entry.name()), func(ctx context.Context) error {
			err := add(ctx, entry)
			if hasReason(err, v1alpha1.ReasonDependencyNotReady) {
				entry.pending, err = problemOf(err), nil
			}
			return err
		})
	}
	for _, account := range has {
		if r.entryFor(account) == nil {
			steps.add(loses(r.field, account.Login), func(ctx context.Context) error {
				if held, err := r.dismantling(ctx); held || err != nil {
					return err
				}
				return remove(ctx, account)
			})
		}
	}
}

// dismantling reports whether an entry's resource is missing only because this namespace
// or the CRD is being deleted. What is about to be orphaned must not be emptied first.
func (r *roster) dismantling(ctx context.Context) (bool, error) {
	i := slices.IndexFunc(r.entries, func(entry *reference) bool { return entry.pending != nil && entry.RemoteName == "" })
	if i < 0 {
		return false, nil
	}
	if namespace, ok := r.pass.namespaces.Get(types.NamespacedName{Name: r.pass.namespace()}); ok && namespace.DeletionTimestamp != nil {
		return true, nil
	}
	return r.pass.definitionIsGoing(ctx, r.entries[i].kind)
}

// planMembers adds the steps for a team's members. Those for whom stays holds are never removed.
func (r *roster) planMembers(ctx context.Context, steps *plan, team int64, stays func(forgejo.Account) bool) error {
	api := r.pass.api
	has, err := api.TeamMembers(ctx, team)
	if err != nil {
		return err
	}
	has = slices.DeleteFunc(has, func(account forgejo.Account) bool { return r.entryFor(account) == nil && stays(account) })
	r.plan(steps, has,
		func(ctx context.Context, entry *reference) error {
			account, err := entry.confirm(ctx)
			if err != nil {
				return err
			}
			return api.AddTeamMember(ctx, team, account.Login)
		},
		func(ctx context.Context, account forgejo.Account) error {
			// The additions may have shown since that an entry leads to nobody.
			if stays(account) {
				return nil
			}
			return api.RemoveTeamMember(ctx, team, account.Login)
		})
	return nil
}
