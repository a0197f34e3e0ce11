// Package organization reconciles ForgejoOrganizations.
package organization

import (
	"cmp"
	"context"
	"net/http"
	"strings"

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
var Kind = managed.Kind[*v1alpha1.ForgejoOrganization]{
	Kind: resource.Organization, Part: resource.Settings, Remade: true, Declare: declare, Pieces: pieces,
	Summary: func(obj *v1alpha1.ForgejoOrganization) *v1alpha1.ForgejoOrganization {
		sharedWith := managed.SummarizeSharing(obj.Spec.SharedWith, &obj.Status.ManagedStatus)
		return &v1alpha1.ForgejoOrganization{Spec: v1alpha1.ForgejoOrganizationSpec{Name: obj.Spec.Name, SharedWith: sharedWith}}
	},
	Fields: func(obj *v1alpha1.ForgejoOrganization) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			SpecName: string(obj.Spec.Name), SharedWith: obj.Spec.SharedWith,
		}
	},
}

func declare(obj *v1alpha1.ForgejoOrganization) managed.Declaration {
	name, owners := resource.WantedName(obj.Spec.Name, obj, ""), reference.Users(obj, "owners", policy.Users, obj.Spec.Owners)
	return managed.Declaration{
		Name: name, Lists: []*reference.List{owners},
		Permissions: append([]policy.Item{{List: policy.Organizations, Name: name}}, managed.ExclusivePermissions(&obj.Spec.ManagedSpec, &obj.Spec.ExclusiveSpec)...),
		Finder:      func(req *managed.Request) managed.Finder { return &client{req, obj, owners} },
	}
}

type client struct {
	req    *managed.Request
	obj    *v1alpha1.ForgejoOrganization
	owners *reference.List
}

func (c *client) name(has string) string { return resource.WantedName(c.obj.Spec.Name, c.obj, has) }

func (c *client) FindByName(ctx context.Context) (managed.Object, error) {
	return c.find(ctx, c.name(""))
}

func (c *client) find(ctx context.Context, name string) (managed.Object, error) {
	org, err := c.req.API().Organization(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.complete(ctx, org)
}

// complete adds the creation time, which only the organization's account has.
func (c *client) complete(ctx context.Context, org forgejo.Organization) (managed.Object, error) {
	account, err := c.req.API().Account(ctx, org.Name)
	if problem.NameIsFree(err) || err == nil && account.ID != org.ID {
		return nil, changedWhileRead(org.Name)
	} else if err != nil {
		return nil, err
	}
	return &object{c, org, account}, nil
}

// FindByID tries the last known name first, because the only way to an id is the list of all.
func (c *client) FindByID(ctx context.Context) (managed.Object, error) {
	status := &c.obj.Status
	org, byName := c.req.API().Organization(ctx, status.RemoteName)
	if byName == nil && org.ID == status.ID {
		return c.complete(ctx, org)
	} else if byName != nil && !problem.NameIsFree(byName) {
		return nil, byName
	}
	name, err := c.req.Directory().FindOrganization(ctx, status.RemoteIdentity, byName)
	if err != nil {
		return nil, err
	}
	org, err = c.req.API().Organization(ctx, name)
	if problem.NameIsFree(err) || err == nil && org.ID != status.ID {
		return nil, changedWhileRead(name)
	} else if err != nil {
		return nil, err
	}
	return c.complete(ctx, org)
}

func changedWhileRead(name string) error {
	return problem.Transient(v1alpha1.ReasonConflict, "organization %s was renamed or deleted while it was being read; this is retried", name)
}

// FindOnPage takes the creation time on trust, since the list lacks it. Every write checks it first.
func (c *client) FindOnPage(ctx context.Context, lists listcache.Lists) (managed.Object, error) {
	status := &c.obj.Status
	org, err := lists.Organization(ctx, status.ID)
	if err != nil || status.CreatedAt == nil {
		return nil, cmp.Or(err, problem.ErrAbsent)
	}
	return &object{c, org, forgejo.Account{Created: status.CreatedAt.Time, HTMLURL: status.URL}}, nil
}

func (c *client) FindMarked(ctx context.Context) (found []managed.Object, _ error) {
	marked, err := c.req.API().OrganizationsWhere(ctx, func(org forgejo.Organization) bool { return strings.Contains(org.Description, c.req.Marker()) })
	if err != nil {
		return nil, err
	}
	for _, org := range marked {
		o, err := c.complete(ctx, org)
		if err != nil {
			return nil, err
		}
		found = append(found, o)
	}
	return found, nil
}

func (c *client) Create(ctx context.Context) (managed.Object, error) {
	api, name := c.req.API(), c.name("")
	profile, d := c.profile(forgejo.OrganizationProfile{})
	profile.Description = c.req.Marker()
	org, err := managed.Send(ctx, c.req, managed.Change{Fields: d.Without("description")}, forgejo.CreateOrganization(name, profile))
	if err == nil {
		return c.complete(ctx, org)
	}
	// If an organization has the name, the engine finds out whose it is.
	if forgejo.StatusOf(err) == http.StatusUnprocessableEntity {
		if _, findErr := api.Organization(ctx, name); problem.IsAbsent(findErr) {
			err = remote.ExplainClash(ctx, api, resource.Organization, c.obj.Status.ID, name, err)
		}
	}
	return nil, err
}

type object struct {
	*client
	has     forgejo.Organization
	account forgejo.Account
}

var _ managed.Standalone = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return remote.Identity{ID: o.has.ID, CreatedAt: o.account.Created, Name: o.has.Name, URL: o.account.HTMLURL, Text: o.has.Description}
}

func (o *object) Authorize(context.Context) error {
	return o.req.Permit(policy.Item{List: policy.Organizations, Name: o.has.Name})
}

func (o *object) InUse(ctx context.Context) (bool, error) {
	repositories, err := o.req.API().CountRepositories(ctx, o.has.Name)
	return repositories > 0, err
}

func (o *object) CheckExists(ctx context.Context) error {
	return remote.CheckAccountExists(ctx, o.req.API(), o.has.Name, o.has.ID)
}

func (o *object) Keep(ctx context.Context, _ v1alpha1.DeletionPolicy) error {
	profile := o.has.OrganizationProfile
	unmarked := marker.WantedText(nil, profile.Description, o.req.Marker())
	if unmarked == nil {
		return nil
	}
	profile.Description = ptr.Deref(o.obj.Spec.Description, *unmarked)
	return o.req.Write(ctx, o, diff.Sets("description", profile.Description, o.has.Description), forgejo.EditOrganization(o.has.Name, profile))
}

func (o *object) Delete(ctx context.Context) error {
	// The server would answer 500, which says nothing.
	if inUse, err := o.InUse(ctx); err != nil {
		return err
	} else if inUse {
		return problem.Transient(v1alpha1.ReasonDeletionBlocked, "organization %s still has repositories; delete or transfer them", o.has.Name)
	}
	err := o.req.Write(ctx, o, nil, forgejo.DeleteOrganization(o.has.Name))
	if forgejo.StatusOf(err) == http.StatusInternalServerError {
		// Counting packages takes a scope that nothing else here needs. Without it, the server's own words have to do.
		if packages, _ := o.req.API().CountPackages(ctx, o.has.Name); packages > 0 {
			return problem.Transient(v1alpha1.ReasonDeletionBlocked, "organization %s still owns packages; delete them", o.has.Name)
		}
	}
	return err
}
