// Package webhook reconciles ForgejoWebhooks.
//
// A webhook is created inactive, with the marker for its branch filter, and is switched on once
// its id is stored. One that an unanswered create made can thus be told from one that somebody
// else made just like it, and never delivers anything.
package webhook

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

var names = resource.Kind{Name: "ForgejoWebhook", Plural: "forgejowebhooks", Noun: "webhook"}

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoWebhook]{
	Kind: names, Remade: true, Disposable: true, Declare: declare,
	Repository:   func(obj *v1alpha1.ForgejoWebhook) *v1alpha1.RepositoryReference { return obj.Spec.RepositoryRef },
	SecretFields: []string{crds.FieldURLSecret, crds.FieldSigningSecret, crds.FieldHeaderSecret},
	Fields: func(obj *v1alpha1.ForgejoWebhook) resource.Managed {
		return resource.Managed{Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy}
	},
}

func declare(obj *v1alpha1.ForgejoWebhook) managed.Declaration {
	d := managed.Declaration{
		Label:  func(parent string) string { return "for this address in " + parent },
		Grants: "its address gets what happens there",
		Lister: func(req *managed.Request) managed.Lister { return &client{req: req, obj: obj} },
	}
	if obj.Spec.RepositoryRef == nil {
		d.Owner = reference.ToOwner(obj, obj.Spec.OrganizationRef, nil)
	}
	if obj.Spec.URL != "" {
		d.Permissions = []policy.Item{{List: policy.Hosts, Name: address.Host(obj.Spec.URL)}}
	}
	return d
}

type client struct {
	req *managed.Request
	obj *v1alpha1.ForgejoWebhook
	// values is nil until readValues.
	values *values
}

var _ managed.Matcher = (*client)(nil)

func (c *client) List(ctx context.Context, at *remote.Place) (all []managed.Object, _ error) {
	hooks, err := c.req.API().Hooks(ctx, at.Scope)
	for _, has := range hooks {
		all = append(all, &object{c, at, has})
	}
	return all, err
}

func (c *client) Wanted(ctx context.Context) (func(managed.Object) bool, error) {
	return func(other managed.Object) bool { return other.(*object).hasWantedURL() }, c.readValues(ctx)
}

func (c *client) server() forgejo.Version { return remote.VersionOf(c.req.Instance()) }

// defaults returns what a hook has where its spec says nothing.
func defaults() forgejo.Hook {
	return forgejo.Hook{Type: "gitea", HookSettings: forgejo.HookSettings{Config: map[string]string{"content_type": "json"}, Events: []string{"push"}, Active: true}}
}

func (c *client) Create(ctx context.Context, at *remote.Place) (managed.Object, error) {
	return c.create(ctx, at, defaults())
}

// create takes what the spec leaves open from the base.
func (c *client) create(ctx context.Context, at *remote.Place, base forgejo.Hook) (*object, error) {
	if err := c.readValues(ctx); err != nil {
		return nil, err
	}
	hookType := ptr.Deref(c.obj.Spec.Type, base.Type)
	if err := c.checkCanCreate(hookType); err != nil {
		return nil, err
	}
	settings, d := c.overlay(base.HookSettings, c.specEvents())
	// The marker also tells which signing secret the hook has, in case that changes before the hook is found.
	settings.Active, settings.BranchFilter, settings.Config["secret"] = false, c.req.Marker()+"-"+c.values.hash, c.values.secret
	change := managed.Change{Into: at, Fields: d.Without("active", "branchFilter")}
	has, err := managed.Send(ctx, c.req, change, forgejo.CreateHook(at.Scope, hookType, settings))
	return &object{c, at, has}, err
}

type object struct {
	*client
	at  *remote.Place
	has forgejo.Hook
}

var _ interface {
	managed.Keeper
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return o.at.Identify(remote.Identity{ID: o.has.ID, CreatedAt: o.has.CreatedAt, Name: fmt.Sprint("hooks/", o.has.ID), Text: o.has.BranchFilter})
}

func (o *object) isMarked() bool     { return strings.Contains(o.has.BranchFilter, o.req.Marker()) }
func (o *object) hasWantedURL() bool { return o.has.Config["url"] == o.values.url }

// isOwnWork reports whether the operator is known to have made the hook. The successor of an adopted one counts as adopted.
func (o *object) isOwnWork() bool { return o.obj.Status.Origin == v1alpha1.OriginCreated }

func (o *object) sibling(ctx context.Context, id int64) (*object, error) {
	return managed.FindSibling(ctx, o.req, o.at, func(other *object) bool { return other.has.ID == id })
}

func (o *object) Describe() {
	if hash, marked := strings.CutPrefix(o.has.BranchFilter, o.req.Marker()+"-"); marked && len(hash) <= 64 {
		o.obj.Status.AppliedHash = hash
	}
}

func (o *object) OnAdoption(context.Context) error {
	o.obj.Status.AppliedHash = o.values.hash
	if o.obj.Spec.SecretRef != nil {
		o.obj.Status.Unverified = []string{"secretRef"}
	}
	return nil
}

func (o *object) OnUpToDate(context.Context) error {
	// A hook keeps its signing secret when the spec stops giving one, and the hash is the only record of that.
	if o.obj.Spec.SecretRef != nil || !o.isOwnWork() || !o.wasSigned() {
		o.obj.Status.AppliedHash = o.values.hash
	}
	o.noteUnverifiedType()
	return cmp.Or(o.checkDelivers(), o.checkEvents())
}

// Keep leaves a hook that still has the marker switched off. It has never delivered anything.
func (o *object) Keep(ctx context.Context, _ v1alpha1.DeletionPolicy) error {
	if !o.isMarked() {
		return nil
	}
	settings := o.has.HookSettings
	settings.BranchFilter = ptr.Deref(o.obj.Spec.BranchFilter, "")
	return o.req.Write(ctx, o, diff.Sets("branchFilter", settings.BranchFilter, o.req.Marker()), forgejo.EditHook(o.at.Scope, o.has.ID, settings))
}

func (o *object) Delete(ctx context.Context) error {
	// The resource's own hook is deleted ahead of the resource only to be made again in another parent.
	if o.obj.DeletionTimestamp == nil && o.has.ID == o.obj.Status.ID {
		if err := o.checkCanCreate(o.wantedType()); err != nil {
			return err
		}
	}
	return o.req.Write(ctx, o, nil, forgejo.DeleteHook(o.at.Scope, o.has.ID))
}
