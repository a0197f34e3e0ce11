package repository

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// Topics implements [managed.Standardized].
func (o *object) Topics() (topics []string, known bool) {
	return o.has.Topics, o.req.Piece() != teamsPiece
}

func (o *object) facts() standard.Facts {
	own := &o.obj.Spec
	return standard.Facts{
		Archived: o.has.Archived && ptr.Deref(own.Archived, true), Mirror: o.has.Mirror, PullRequestsOff: !o.has.HasPullRequests, OwnedByUser: o.owner.Kind == resource.User,
		// A standard's file would stand in the way of the first push, unless the resource's own do so already.
		Empty: o.has.Empty && len(ptr.Deref(own.Files, nil)) == 0,
	}
}

// standardize works out the effective spec for the repository as it is now.
func (o *object) standardize() { o.use(o.req.Effective(o.facts())) }

func (o *object) use(effective *standard.Effective) {
	o.effective, o.spec, o.references, o.given = effective, new(effective.Spec), o.own, nil
	if o.bare {
		o.spec.Name = v1alpha1.RepositoryName(o.has.Name)
	}
	added := ptr.Deref(o.spec.Teams, nil)[len(ptr.Deref(o.obj.Spec.Teams, nil)):]
	if len(added) == 0 {
		return
	}
	own := ptr.Deref(o.own.teams, reference.List{})
	given := reference.Teams(o.obj, standard.Teams, o.owner, &added)
	// The resource may name the same team by that team's resource.
	given.Entries = slices.DeleteFunc(given.Entries, func(entry *reference.Reference) bool {
		return own.EntryFor(forgejo.Account{Login: entry.Name()}) != nil
	})
	o.teams, o.given = &reference.List{Field: standard.Teams, Entries: slices.Concat(own.Entries, given.Entries)}, []*reference.List{given}
}

// Bare implements [managed.Standardized]. The owner's kind must be known.
func (o *object) Bare() managed.Standardized {
	if o.isMarked() {
		return nil
	}
	return o.stripped()
}

// stripped returns the repository under a resource that asks for nothing, and whose status is a copy.
func (o *object) stripped() *object {
	obj := &v1alpha1.ForgejoRepository{ObjectMeta: o.obj.ObjectMeta, Status: *o.obj.Status.DeepCopy()}
	obj.Status.Files = ptr.Deref(obj.Status.Standards, v1alpha1.StandardsStatus{}).Files
	owner := &v1alpha1.Reference{RemoteName: v1alpha1.AccountName(o.has.Owner.Login)}
	if o.ownerKind == resource.User.Name {
		obj.Spec.UserRef = owner
	} else {
		obj.Spec.OrganizationRef = owner
	}
	refs := referencesOf(obj)
	bare := &object{client: &client{req: o.req, obj: obj, own: refs, references: refs}, has: o.has, ownerKind: o.ownerKind, linked: o.linked, bare: true, read: o.read}
	bare.use(standard.Binding{}.Bare(standard.Facts{}))
	return bare
}

// give notes lists whose names are a standard's.
func (o *object) give(list allowList) allowList {
	o.given = append(o.given, list.users, list.teams)
	return list
}

func (o *object) isGiven(entry *reference.Reference) bool {
	return slices.ContainsFunc(o.given, func(list *reference.List) bool { return list != nil && slices.Contains(list.Entries, entry) })
}

// checkGivenTeams makes a standard's team pending if the organization lacks it.
func (o *object) checkGivenTeams(ctx context.Context, linked []forgejo.Account) error {
	for _, entry := range o.teams.Entries {
		if !o.isGiven(entry) || slices.ContainsFunc(linked, entry.Is) || o.req.Previewing() {
			continue
		}
		all, err := o.teamsOfOwner(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(all, func(team forgejo.Team) bool { return entry.Is(asAccount(team)) }) {
			entry.Pending = entry.Missing()
		}
	}
	return nil
}

// checkGiven returns a problem if a standard names somebody whom the server lacks. It is left to the resync, since thousands of repositories may have it.
func (o *object) checkGiven() error {
	for _, list := range o.given {
		for _, entry := range ptr.Deref(list, reference.List{}).Entries {
			if entry.Pending != nil {
				return problem.Stalled(v1alpha1.ReasonDependencyNotReady, "a standard has the %s %s in %s, and %s has no active one of that name; all else is applied; create or activate it, or have the standard changed",
					entry.Kind.Noun, entry.Name(), list.Field, map[resource.Kind]string{resource.Team: o.has.Owner.Login, resource.User: "the server"}[entry.Kind])
			}
		}
	}
	return nil
}

func (o *object) checkContradictions() error {
	if contradictions := o.effective.Contradictions(); len(contradictions) > 0 {
		return problem.Stalled(v1alpha1.ReasonStandardViolated, "%s; meanwhile the standard's values are applied", standard.Explain(contradictions))
	}
	return nil
}
