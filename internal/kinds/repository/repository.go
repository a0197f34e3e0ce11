// Package repository reconciles ForgejoRepositories, with their access lists, protections, labels and files.
package repository

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoRepository]{
	Kind: resource.Repository, Declare: declare, Part: resource.Settings, Pieces: pieces,
	SecretFields: []string{crds.FieldMigrationSecret},
	Fields: func(obj *v1alpha1.ForgejoRepository) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			SharedWith: obj.Spec.SharedWith, Migration: &obj.Status.Migration,
		}
	},
}

// references are all that a spec has.
type references struct {
	owner                *reference.Reference
	teams, collaborators *reference.List
	branchRules          []branchRule
	tagRules             []tagRule
}

func referencesOf(obj *v1alpha1.ForgejoRepository) references {
	spec := &obj.Spec
	owner := reference.ToOwner(obj, spec.OrganizationRef, spec.UserRef)
	refs := references{owner: owner, teams: reference.Teams(obj, "teams", owner, spec.Teams), branchRules: branchRulesOf(obj, owner, spec.BranchProtections), tagRules: tagRulesOf(obj, owner, spec.TagProtections)}
	if spec.Collaborators != nil {
		var users []v1alpha1.Reference
		for _, collaborator := range *spec.Collaborators {
			users = append(users, collaborator.UserRef)
		}
		refs.collaborators = reference.Users(obj, "collaborators", policy.Users, &users)
	}
	return refs
}

// lists returns them in the order that goes into status.observedReferences.
func (r references) lists() []*reference.List {
	lists := []*reference.List{r.teams, r.collaborators}
	for _, rule := range r.branchRules {
		lists = append(lists, rule.push.users, rule.push.teams, rule.merge.users, rule.merge.teams, rule.approve.users, rule.approve.teams, rule.force.users, rule.force.teams)
	}
	for _, rule := range r.tagRules {
		lists = append(lists, rule.users, rule.teams)
	}
	return lists
}

func declare(obj *v1alpha1.ForgejoRepository) managed.Declaration {
	spec, refs := &obj.Spec, referencesOf(obj)
	d := managed.Declaration{
		Name: resource.WantedName(spec.Name, obj, ""), Owner: refs.owner, Lists: refs.lists(), Permissions: managed.ExclusivePermissions(&spec.ManagedSpec, &spec.ExclusiveSpec),
		Finder: func(req *managed.Request) managed.Finder { return newClient(req, obj, refs) },
	}
	if !ptr.Deref(spec.Private, true) {
		d.Grants = "it is public"
	}
	// A copy needs its source only to be made, and a mirror needs it for ever.
	switch {
	case spec.Migrate != nil:
		d.ImportsFrom = spec.Migrate.CloneAddr
		d.CreatePermissions = []policy.Item{{List: policy.Hosts, Name: address.Host(spec.Migrate.CloneAddr)}}
		if endpoint := spec.Migrate.LFSEndpoint; endpoint != "" {
			d.CreatePermissions = append(d.CreatePermissions, policy.Item{List: policy.Hosts, Name: address.Host(endpoint)})
		}
		if spec.Migrate.Mirror {
			d.Permissions = append(d.Permissions, d.CreatePermissions...)
		}
	case spec.FromTemplate != nil:
		d.CreatePermissions = []policy.Item{{List: policy.Templates, Name: templateName(spec.FromTemplate)}}
	}
	return d
}

type client struct {
	req *managed.Request
	obj *v1alpha1.ForgejoRepository
	// own are the references of the resource's own spec.
	own references

	// effective is that spec under its standards, and spec and references are from it. Each comparison works them out anew.
	effective *standard.Effective
	spec      *v1alpha1.ForgejoRepositorySpec
	references
	// given are the lists that name whom a standard does.
	given []*reference.List
}

func newClient(req *managed.Request, obj *v1alpha1.ForgejoRepository, own references) *client {
	effective := req.Effective(standard.Facts{})
	return &client{req: req, obj: obj, own: own, references: own, effective: effective, spec: &effective.Spec}
}

func (c *client) name(has string) string { return resource.WantedName(c.spec.Name, c.obj, has) }

func (c *client) wrap(has forgejo.Repository, err error) (managed.Object, error) {
	if err != nil {
		return nil, err
	}
	return &object{client: c, has: has}, nil
}

// wrapInOwner is wrap for a repository that was asked for under the spec's owner.
func (c *client) wrapInOwner(has forgejo.Repository, err error) (managed.Object, error) {
	if err != nil {
		return nil, err
	}
	return &object{client: c, has: has, ownerKind: c.owner.Kind.Name}, nil
}

func (c *client) FindByID(ctx context.Context) (managed.Object, error) {
	return c.wrap(c.req.API().RepositoryByID(ctx, c.obj.Status.ID))
}

func (c *client) FindOnPage(ctx context.Context, lists listcache.Lists) (managed.Object, error) {
	if c.req.Piece() == teamsPiece {
		return c.findInLinks(ctx, lists)
	}
	has, err := lists.Repository(ctx, c.obj.Status.ID)
	if status := &c.obj.Status; err == nil && (has.CloneURL != status.CloneURL || has.SSHURL != status.SSHURL) {
		// The page may be older than the status, so a fresh read has to tell.
		return nil, problem.ErrAbsent
	}
	return c.wrap(has, err)
}

func (c *client) FindByName(ctx context.Context) (managed.Object, error) {
	return c.wrapInOwner(c.req.API().Repository(ctx, c.owner.RemoteName, c.name("")))
}

func (c *client) FindMarked(ctx context.Context) (marked []managed.Object, _ error) {
	repos, err := c.req.API().SearchRepositories(ctx, c.req.Marker())
	for _, has := range repos {
		// A fork copies the description.
		if o := (&object{client: c, has: has}); o.isMarked() && !has.Fork {
			marked = append(marked, o)
		}
	}
	return marked, err
}

func (c *client) Create(ctx context.Context) (managed.Object, error) {
	c.obj.Status.Files = nil
	if c.spec.Migrate != nil {
		return nil, c.migrate(ctx)
	}
	// An import that failed under an earlier spec says nothing about this create.
	c.obj.Status.Migration = nil
	change, err := c.creation(ctx)
	if err != nil {
		return nil, err
	}
	if c.spec.FromTemplate != nil {
		return c.wrapInOwner(c.generate(ctx, change))
	}
	has, err := c.initialize(ctx, change)
	if err != nil {
		return nil, err
	}
	return &object{client: c, has: has, ownerKind: c.owner.Kind.Name, untouched: true}, nil
}

// creation describes a create to the guard.
func (c *client) creation(ctx context.Context) (managed.Change, error) {
	owner, err := c.confirmOwner(ctx)
	return managed.Change{Into: owner, Fields: diff.Sets("private", c.createsPrivate(), false)}, err
}

func (c *client) createsPrivate() bool { return ptr.Deref(c.spec.Private, true) }

func (c *client) confirmOwner(ctx context.Context) (*remote.Place, error) {
	account, err := c.req.Confirm(ctx, c.owner)
	return remote.AccountPlace(c.owner.Kind.Name, account), err
}
