package organization

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/issuelabel"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// profile returns what the server has, overlaid with what the spec sets.
func (c *client) profile(has forgejo.OrganizationProfile) (forgejo.OrganizationProfile, diff.Diff) {
	var d diff.Diff
	spec := &c.obj.Spec
	want := forgejo.OrganizationProfile{
		FullName:                  diff.Overlay(&d, "fullName", spec.FullName, has.FullName),
		Description:               diff.Overlay(&d, "description", marker.WantedText(spec.Description, has.Description, c.req.Marker()), has.Description),
		Website:                   diff.Overlay(&d, "website", spec.Website, has.Website),
		Location:                  diff.Overlay(&d, "location", spec.Location, has.Location),
		Email:                     diff.Overlay(&d, "email", diff.IgnoringCase(spec.Email, has.Email), has.Email),
		Visibility:                diff.Overlay(&d, "visibility", (*string)(spec.Visibility), has.Visibility),
		RepoAdminChangeTeamAccess: diff.Overlay(&d, "repoAdminChangeTeamAccess", spec.RepoAdminChangeTeamAccess, has.RepoAdminChangeTeamAccess),
	}
	d.WidensIf(forgejo.MoreVisible(want.Visibility, has.Visibility), "visibility")
	d.WidensIf(want.RepoAdminChangeTeamAccess, "repoAdminChangeTeamAccess")
	return want, d
}

type changes struct {
	*object
	wanted        forgejo.OrganizationProfile
	edits, rename diff.Diff
	ownersTeam    int64
	ownerChanges  reference.Changes
	// hasWantedOwner means that somebody in spec.owners has been seen in the team.
	hasWantedOwner bool
	labels         issuelabel.Changes
	exclusive      managed.ExclusiveChanges
	// unread is why one of those two could not be compared.
	unread error
}

var _ interface {
	managed.Describer
	managed.Incomplete
} = (*changes)(nil)

func (c *changes) Items() diff.Diff {
	return slices.Concat(c.edits, c.rename, c.ownerChanges.Items(), c.labels.Diff, c.exclusive.Diff)
}

func (c *changes) Describe() { c.exclusive.Describe() }

func (c *changes) Unmet() error { return cmp.Or(c.exclusive.Unmet(), c.labels.Unmet()) }

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{object: o}
	if o.req.Compares(settingsPiece) {
		c.wanted, c.edits = o.profile(o.has.OrganizationProfile)
		diff.Field(&c.rename, diff.Name, new(o.name(o.has.Name)), o.has.Name)
		if err := c.compareOwners(ctx); err != nil {
			return nil, err
		}
	}
	if o.req.Compares(attachedPiece) {
		c.unread = problem.Regardless(func() error { return c.compareLabels(ctx) }, func() error { return c.compareExclusive(ctx) })
	}
	// A list that cannot be read keeps nobody an owner.
	if c.unread != nil && (o.req.Observing() || o.req.Previewing() || !c.Items().Differs()) {
		return nil, c.unread
	}
	return c, nil
}

func (c *changes) compareOwners(ctx context.Context) error {
	if c.owners == nil {
		return nil
	}
	teams, err := c.req.API().Teams(ctx, c.has.Name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(teams, forgejo.Team.IsOwners)
	if i < 0 {
		return problem.Stalled(v1alpha1.ReasonNotApplied, "organization %s has no team Owners; restore that team, or leave spec.owners out", c.has.Name)
	}
	c.ownersTeam = teams[i].ID
	has, err := c.req.API().TeamMembers(ctx, c.ownersTeam)
	if err != nil {
		return err
	}
	// The list need not name the operator's own account, which owns what it creates.
	has = slices.DeleteFunc(has, func(account forgejo.Account) bool {
		return c.owners.EntryFor(account) == nil && strings.EqualFold(account.Login, c.req.Instance().Status.Account)
	})
	c.hasWantedOwner = slices.ContainsFunc(has, c.isWantedOwner)
	keepAll := c.mustKeepOwners()
	c.ownerChanges, err = c.req.Comparer().Compare(ctx, c.owners, has)
	c.ownerChanges.Hint = reference.InvitationHint
	if keepAll {
		c.ownerChanges.PostponeRemovals()
	}
	return err
}

// mustKeepOwners reports whether no wanted owner is known, so that the present ones are all that the organization has.
func (c *changes) mustKeepOwners() bool { return len(c.owners.Usable()) == 0 }

func (c *changes) isWantedOwner(account forgejo.Account) bool {
	return c.owners.EntryFor(account) != nil
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	name := c.has.Name
	err := problem.Regardless(
		func() error { return c.applyProfile(ctx) },
		// These go by the name, and so come before a rename. They hold up nothing.
		func() error {
			c.unread = cmp.Or(c.labels.Apply(ctx), c.exclusive.Apply(ctx), c.unread)
			return nil
		},
		func() (err error) {
			name, err = c.applyRename(ctx)
			return err
		},
		func() error { return c.applyOwners(ctx) },
	)
	if err := cmp.Or(err, c.unread); err != nil {
		return nil, err
	}
	return c.find(ctx, name)
}

// applyProfile sends the visibility once more by itself, in case the rest of a refused edit was at fault.
func (c *changes) applyProfile(ctx context.Context) error {
	if !c.edits.Differs() {
		return nil
	}
	refusal := c.req.Write(ctx, c.object, c.edits, forgejo.EditOrganization(c.has.Name, c.wanted))
	var d diff.Diff
	profile := c.has.OrganizationProfile
	profile.Visibility = diff.Overlay(&d, "visibility", &c.wanted.Visibility, profile.Visibility)
	if !problem.IsAboutOneWrite(refusal) || !d.Differs() || !c.edits.Without(d.Fields()...).Differs() {
		return refusal
	}
	return cmp.Or(c.req.Write(ctx, c.object, d, forgejo.EditOrganization(c.has.Name, profile)), refusal)
}

// applyRename returns the name that the organization has afterwards.
func (c *changes) applyRename(ctx context.Context) (string, error) {
	if !c.rename.Differs() {
		return c.has.Name, nil
	}
	name := c.name(c.has.Name)
	err := c.req.Write(ctx, c.object, c.rename, forgejo.RenameOrganization(c.has.Name, name))
	if forgejo.IsUnknownRoute(err) {
		// This server cannot rename organizations, which reading back reports.
		return c.has.Name, nil
	}
	return name, remote.ExplainClash(ctx, c.req.API(), resource.Organization, c.obj.Status.ID, name, err)
}

func (c *changes) applyOwners(ctx context.Context) error {
	add := func(entry *reference.Reference, d diff.Diff) error {
		user, err := c.req.Confirm(ctx, entry)
		if err != nil {
			return err
		}
		return c.req.Write(ctx, c.object, d, forgejo.AddOwner(c.has.Name, c.ownersTeam, user.Login))
	}
	remove := func(user forgejo.Account, d diff.Diff) error {
		// The additions may have shown that an entry leads to nobody.
		if c.mustKeepOwners() {
			return nil
		}
		if !c.hasWantedOwner {
			// The server may only have invited them.
			owners, err := c.req.API().TeamMembers(ctx, c.ownersTeam)
			if err != nil || !slices.ContainsFunc(owners, c.isWantedOwner) {
				return err
			}
			c.hasWantedOwner = true
		}
		return c.req.Write(ctx, c.object, d, forgejo.RemoveOwner(c.has.Name, c.ownersTeam, user.Login))
	}
	additions, removals := c.ownerChanges, c.ownerChanges
	additions.Remove, removals.Add = nil, nil
	return problem.Regardless(func() error { return additions.Apply(add, remove) }, func() error { return removals.Apply(add, remove) })
}
