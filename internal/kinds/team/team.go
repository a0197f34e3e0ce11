// Package team reconciles ForgejoTeams.
package team

import (
	"cmp"
	"context"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoTeam]{
	Kind: resource.Team, Part: resource.Access, Remade: true, Declare: declare,
	Summary: func(obj *v1alpha1.ForgejoTeam) *v1alpha1.ForgejoTeam {
		sharedWith := managed.SummarizeSharing(obj.Spec.SharedWith, &obj.Status.ManagedStatus)
		return &v1alpha1.ForgejoTeam{Spec: v1alpha1.ForgejoTeamSpec{Name: obj.Spec.Name, SharedWith: sharedWith}}
	},
	Fields: func(obj *v1alpha1.ForgejoTeam) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			SpecName: string(obj.Spec.Name), SharedWith: obj.Spec.SharedWith,
		}
	},
}

func declare(obj *v1alpha1.ForgejoTeam) managed.Declaration {
	members := reference.Users(obj, "members", policy.Users, obj.Spec.Members)
	d := managed.Declaration{
		Name: resource.WantedName(obj.Spec.Name, obj, ""), Owner: reference.ToOwner(obj, &obj.Spec.OrganizationRef, nil), Lists: []*reference.List{members},
		Lister: func(req *managed.Request) managed.Lister { return &client{req, obj, members} },
	}
	if ptr.Deref(obj.Spec.IncludesAllRepositories, false) {
		d.Grants = "its members get every repository"
	}
	return d
}

type client struct {
	req     *managed.Request
	obj     *v1alpha1.ForgejoTeam
	members *reference.List
}

var _ managed.Getter = (*client)(nil)

func (c *client) name(has string) string { return resource.WantedName(c.obj.Spec.Name, c.obj, has) }

func (c *client) List(ctx context.Context, org *remote.Place) (all []managed.Object, _ error) {
	teams, err := c.req.API().Teams(ctx, org.RemoteName)
	for _, has := range teams {
		all = append(all, &object{c, org, has})
	}
	return all, err
}

func (c *client) FindByID(ctx context.Context) (managed.Object, error) {
	org, err := c.req.Parent(ctx)
	if err != nil {
		return nil, err
	}
	return c.get(ctx, org, c.obj.Status.ID)
}

func (c *client) get(ctx context.Context, org *remote.Place, id int64) (managed.Object, error) {
	has, err := c.req.API().Team(ctx, id)
	if err != nil {
		return nil, err
	}
	if has.Organization == nil || has.Organization.ID != org.ID {
		return nil, problem.Mismatch(resource.Team.Noun, c.obj.Status.RemoteName, "its id now belongs to a team of another organization")
	}
	return &object{c, org, has}, nil
}

// FindOnPage takes the organization on trust. Every write checks it first.
func (c *client) FindOnPage(ctx context.Context, lists listcache.Lists) (managed.Object, error) {
	status := &c.obj.Status
	if status.Parent == nil {
		return nil, problem.ErrAbsent
	}
	has, err := lists.Team(ctx, status.Parent, status.ID)
	return &object{c, &remote.Place{Parent: *status.Parent, URL: status.URL}, has}, err
}

func (c *client) Create(ctx context.Context, org *remote.Place) (managed.Object, error) {
	spec := &c.obj.Spec
	c.obj.Status.Unlinking = false
	permission, units := c.wantedAccess()
	change := managed.Change{Into: org, Fields: diff.Sets("units", units, nil)}
	diff.Field(&change.Fields, fieldAllRepositories, spec.IncludesAllRepositories, false)
	diff.Field(&change.Fields, "canCreateOrgRepo", spec.CanCreateOrgRepo, false)
	has, err := managed.Send(ctx, c.req, change, forgejo.CreateTeam(org.RemoteName, forgejo.TeamSettings{
		Name: c.name(""), Description: new(c.req.Marker()), Permission: permission, Units: units,
		IncludesAllRepositories: spec.IncludesAllRepositories, CanCreateOrgRepo: spec.CanCreateOrgRepo,
	}))
	return &object{c, org, has}, err
}

// wantedAccess returns the permission, and the level of every unit.
func (c *client) wantedAccess() (string, map[string]string) {
	permission := ptr.Deref(c.obj.Spec.Permission, forgejo.LevelRead)
	if units := c.obj.Spec.Units; units != nil {
		return string(permission), remote.UnitLevels(units)
	}
	return string(permission), remote.UniformUnitLevels(permission)
}

type object struct {
	*client
	org *remote.Place
	has forgejo.Team
}

var _ interface {
	managed.Standalone
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

// OnAdoption forgets what was left to do for a former team.
func (o *object) OnAdoption(context.Context) error {
	o.obj.Status.Unlinking = false
	return nil
}

// OnUpToDate calls off the unlinking of a team that includes all repositories again.
func (o *object) OnUpToDate(context.Context) error {
	o.obj.Status.Unlinking = false
	return nil
}

func (o *object) Identity() remote.Identity {
	return o.org.Identify(remote.Identity{ID: o.has.ID, Name: o.has.Name, Text: o.has.Description})
}

// Authorize keeps out the team Owners under another name.
func (o *object) Authorize(context.Context) error {
	if o.has.Permission == forgejo.LevelOwner {
		return problem.Stalled(v1alpha1.ReasonInvalidSpec, "team %s owns its organization; choose another spec.name, and use the organization's spec.owners", o.Identity().Name)
	}
	return nil
}

func (o *object) InUse(ctx context.Context) (bool, error) {
	members, err := o.req.API().CountTeamMembers(ctx, o.has.ID)
	return members > 0, err
}

func (o *object) CheckExists(ctx context.Context) error {
	_, err := o.req.API().Team(ctx, o.has.ID)
	return err
}

func (o *object) Keep(ctx context.Context, _ v1alpha1.DeletionPolicy) error {
	unmarked := marker.WantedText(nil, o.has.Description, o.req.Marker())
	if unmarked == nil {
		return nil
	}
	edit := forgejo.TeamSettings{Name: o.has.Name, Description: cmp.Or(o.obj.Spec.Description, unmarked)}
	return o.req.Write(ctx, o, diff.Sets("description", *edit.Description, o.has.Description), forgejo.EditTeam(o.has.ID, edit))
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, forgejo.DeleteTeam(o.has.ID))
}
