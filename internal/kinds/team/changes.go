package team

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

type changes struct {
	*object
	settings, links diff.Diff
	memberChanges   reference.Changes
}

func (c *changes) Items() diff.Diff {
	return slices.Concat(c.settings, c.links, c.memberChanges.Items())
}

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{object: o}
	_, c.settings = o.compareSettings(o.name(o.has.Name), o.compareAccess())
	diff.Unreadable(&c.links, o.hasLinksToRemove(), fieldLinks)
	if o.members == nil {
		return c, nil
	}
	has, err := o.req.API().TeamMembers(ctx, o.has.ID)
	if err != nil {
		return nil, err
	}
	c.memberChanges, err = o.req.Comparer().Compare(ctx, o.members, has)
	c.memberChanges.Hint = reference.InvitationHint
	return c, err
}

// compareSettings takes the name that the team is to have, and the comparison of its access, or nil to leave that as it is.
func (o *object) compareSettings(name string, access diff.Diff) (forgejo.TeamSettings, diff.Diff) {
	var d diff.Diff
	spec, has := &o.obj.Spec, &o.has
	edit := forgejo.TeamSettings{
		Name:                    diff.Overlay(&d, diff.Name, &name, has.Name),
		Description:             diff.Field(&d, "description", marker.WantedText(spec.Description, has.Description, o.req.Marker()), has.Description),
		IncludesAllRepositories: diff.Field(&d, fieldAllRepositories, spec.IncludesAllRepositories, has.IncludesAllRepositories),
		CanCreateOrgRepo:        diff.Field(&d, "canCreateOrgRepo", spec.CanCreateOrgRepo, has.CanCreateOrgRepo),
	}
	d.WidensIf(!has.IncludesAllRepositories, fieldAllRepositories)
	d.WidensIf(!has.CanCreateOrgRepo, "canCreateOrgRepo")
	if o.widensAccess() {
		access.Flag(diff.WidensAccess, access.Fields()...)
	}
	switch {
	case access.Differs():
		edit.Permission, edit.Units = o.wantedAccess()
	case edit.IncludesAllRepositories == nil:
		return edit, append(d, access...)
	// The server heeds includesAllRepositories only beside a permission, which must then change nothing.
	case has.IsAdmin():
		edit.Permission = forgejo.LevelAdmin
	default:
		edit.Permission, edit.Units = forgejo.LevelRead, has.Units
	}
	edit.IncludesAllRepositories = cmp.Or(edit.IncludesAllRepositories, &has.IncludesAllRepositories)
	return edit, append(d, access...)
}

// compareAccess compares spec.permission or spec.units. Of the server's permission only "admin"
// means anything: the rest is derived from the units, or is always "none".
func (o *object) compareAccess() (d diff.Diff) {
	spec := &o.obj.Spec
	if spec.Permission == nil && spec.Units == nil {
		return nil
	}
	field, hasPermission := "permission", "by unit"
	if spec.Units != nil {
		field = "units"
	}
	if o.has.IsAdmin() {
		hasPermission = forgejo.LevelAdmin
	}
	permission, units := o.wantedAccess()
	if diff.Value(&d, o.has.IsAdmin() != (permission == forgejo.LevelAdmin), field, permission, hasPermission) || o.has.IsAdmin() {
		return d
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		if has := cmp.Or(o.has.Units[unit], forgejo.LevelNone); spec.Units != nil || !remote.IsExternalUnit(unit) {
			diff.Entry(&d, units[unit] != has, field, unit, map[string]string{unit: units[unit]}, map[string]string{unit: has})
		}
	}
	return d
}

// widensAccess reports whether the spec grants more on some unit than the team has.
func (o *object) widensAccess() bool {
	if !o.compareAccess().Differs() || o.has.IsAdmin() {
		return false
	}
	permission, units := o.wantedAccess()
	for unit, level := range units {
		if level != forgejo.LevelNone && !forgejo.AtLeast(o.has.Units[unit], level) {
			return true
		}
	}
	return permission == forgejo.LevelAdmin
}

// Apply gives no new member and no higher level a moment with repositories that the team is about to lose.
func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	var clash error
	name := c.name(c.has.Name)
	if err := c.checkNameIsFree(ctx, name); problem.IsAboutOneWrite(err) {
		name, clash = c.has.Name, err
	} else if err != nil {
		return nil, err
	}
	err := problem.Regardless(
		func() error { return c.applySettings(ctx, name) },
		func() error { return c.applyMembers(ctx) },
	)
	if err = cmp.Or(err, clash); err != nil {
		return nil, err
	}
	return c.get(ctx, c.org, c.has.ID)
}

func (c *changes) applySettings(ctx context.Context, name string) error {
	if !c.links.Differs() {
		return c.edit(ctx, name, c.compareAccess())
	}
	if err := c.beginUnlinking(ctx); err != nil {
		return err
	}
	now, later := c.compareAccess(), diff.Diff(nil)
	if c.widensAccess() {
		now, later = nil, now
	}
	if err := c.edit(ctx, name, now); err != nil {
		return err
	}
	if err := c.unlink(ctx); err != nil || c.obj.Status.Unlinking || later == nil {
		return err
	}
	edit := forgejo.TeamSettings{Name: name, IncludesAllRepositories: new(false)}
	edit.Permission, edit.Units = c.wantedAccess()
	return c.req.Write(ctx, c.object, later, forgejo.EditTeam(c.has.ID, edit))
}

func (c *changes) edit(ctx context.Context, name string, access diff.Diff) error {
	edit, d := c.compareSettings(name, access)
	if !d.Differs() {
		return nil
	}
	return c.req.Write(ctx, c.object, d, forgejo.EditTeam(c.has.ID, edit))
}

func (c *changes) applyMembers(ctx context.Context) error {
	additions, removals := c.memberChanges, c.memberChanges
	additions.Remove, removals.Add = nil, nil
	if c.links.Differs() && c.obj.Status.Unlinking {
		additions.Add = nil
	}
	add := func(entry *reference.Reference, d diff.Diff) error {
		user, err := c.req.Confirm(ctx, entry)
		if err != nil {
			return err
		}
		return c.req.Write(ctx, c.object, d, forgejo.AddTeamMember(c.has.ID, user.Login))
	}
	remove := func(user forgejo.Account, d diff.Diff) error {
		return c.req.Write(ctx, c.object, d, forgejo.RemoveTeamMember(c.has.ID, user.Login))
	}
	return problem.Regardless(func() error { return additions.Apply(add, remove) }, func() error { return removals.Apply(add, remove) })
}

// checkNameIsFree comes before a rename, to which the server would answer only 500.
func (c *changes) checkNameIsFree(ctx context.Context, name string) error {
	if strings.EqualFold(name, c.has.Name) {
		return nil
	}
	other, err := managed.FindSibling(ctx, c.req, c.org, func(other *object) bool { return strings.EqualFold(other.has.Name, name) })
	if problem.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return problem.Stalled(v1alpha1.ReasonAlreadyExists, "team %s cannot be renamed, because %s exists; choose another spec.name",
		c.has.Name, other.Identity().Name).On(resource.Team.WithID(other.has.ID))
}
