// Package user reconciles ForgejoUsers.
package user

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resettable"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoUser]{
	Kind: resource.User, Part: resource.Settings, RevokedBy: v1alpha1.DeletionDeactivate, Declare: declare, SecretFields: []string{crds.FieldPasswordSecret},
	Layout: secrets.Layout{Kept: []string{secrets.KeyUsername, secrets.KeyPassword}, Others: []string{secrets.KeyURL}},
	Summary: func(obj *v1alpha1.ForgejoUser) *v1alpha1.ForgejoUser {
		sharedWith := managed.SummarizeSharing(obj.Spec.SharedWith, &obj.Status.ManagedStatus)
		return &v1alpha1.ForgejoUser{Spec: v1alpha1.ForgejoUserSpec{
			Name: obj.Spec.Name, SharedWith: sharedWith, Admin: obj.Spec.Admin, AllowGitHook: obj.Spec.AllowGitHook, AllowImportLocal: obj.Spec.AllowImportLocal,
		}}
	},
	Fields: func(obj *v1alpha1.ForgejoUser) resource.Managed {
		m := resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			SpecName: string(obj.Spec.Name), SharedWith: obj.Spec.SharedWith,
		}
		if cmp.Or(obj.Spec.Type, v1alpha1.UserLocal) == v1alpha1.UserLocal {
			m.Credential, m.SecretTargets = &obj.Status.CredentialStatus, obj.Spec.SecretTargets
		}
		return m
	},
}

func declare(obj *v1alpha1.ForgejoUser) managed.Declaration {
	name := resource.WantedName(obj.Spec.Name, obj, "")
	d := managed.Declaration{
		Name: name, Permissions: []policy.Item{permission(obj, name)}, RulesOutAdmin: !ptr.Deref(obj.Spec.Admin, true),
		Finder: func(req *managed.Request) managed.Finder { return newClient(req, obj) },
	}
	if policy.ReachesServer(&obj.Spec) && obj.Spec.ManagementPolicy != v1alpha1.Observe {
		d.Permissions = append(d.Permissions, policy.Item{List: policy.ActAsAdmins, Name: name})
		d.Grants = "it is a site admin, or can run code on the server or read its disk"
	}
	return d
}

// permission returns what a policy must allow for the resource to have the user of this name.
func permission(obj *v1alpha1.ForgejoUser, name string) policy.Item {
	if obj.Spec.ManagementPolicy == v1alpha1.Observe {
		return policy.Item{List: policy.Users, Name: name}
	}
	return policy.Item{List: policy.ActAsUsers, Name: name}
}

type client struct {
	req *managed.Request
	obj *v1alpha1.ForgejoUser
	// password is nil unless the user is a local one with a generated password.
	password *resettable.Credential
	// given is empty until it is read.
	given givenPassword
	// created means that this reconcile has made the user.
	created bool
}

func newClient(req *managed.Request, obj *v1alpha1.ForgejoUser) *client {
	c := &client{req: req, obj: obj}
	if req.Credential != nil && !c.hasGivenPassword() {
		c.password = &resettable.Credential{Request: req, Noun: resource.User.Noun, Key: secrets.KeyPassword, IDKey: secrets.KeyUsername}
	}
	return c
}

func (c *client) name(has string) string { return resource.WantedName(c.obj.Spec.Name, c.obj, has) }

func (c *client) wrap(has forgejo.User, err error) (managed.Object, error) {
	if err != nil {
		return nil, err
	}
	return &object{c, has}, nil
}

func (c *client) FindByName(ctx context.Context) (managed.Object, error) {
	has, err := c.req.API().User(ctx, c.name(""))
	if err != nil {
		return nil, err
	}
	kind, err := remote.KindOfAccount(ctx, c.req.API(), has.Login)
	if err == nil && kind == resource.Organization.Name {
		err = problem.Stalled(v1alpha1.ReasonAlreadyExists, "an organization has the name %s; choose another spec.name", has.Login)
	}
	return c.wrap(has, err)
}

func (c *client) FindByID(ctx context.Context) (managed.Object, error) {
	return c.wrap(remote.UserByID(ctx, c.req.API(), c.obj.Status.ID, c.obj.Status.RemoteName))
}

func (c *client) FindOnPage(ctx context.Context, lists listcache.Lists) (managed.Object, error) {
	if !remote.SeesEverything(c.req.Instance()) {
		return nil, problem.ErrAbsent
	}
	return c.wrap(lists.User(ctx, c.obj.Status.ID))
}

func (c *client) FindMarked(ctx context.Context) (marked []managed.Object, _ error) {
	all, err := c.req.API().SearchUsers(ctx, c.req.Marker())
	for _, has := range all {
		if strings.Contains(has.FullName, c.req.Marker()) {
			marked = append(marked, &object{c, has})
		}
	}
	return marked, err
}

func (c *client) Create(ctx context.Context) (managed.Object, error) {
	spec, name := &c.obj.Spec, c.name("")
	user := forgejo.NewUser{
		Name: name, Email: ptr.Deref(spec.Email, name+"@noreply.invalid"), FullName: c.req.Marker(),
		Visibility: (*string)(spec.Visibility), Restricted: spec.Restricted, SourceID: spec.SourceID,
		MustChangePassword: c.mustChangePassword(), SendNotify: spec.SendNotify,
	}
	if spec.SendNotify && spec.FullName != nil {
		// The e-mail greets the user by the full name, which has room for only so much beside the marker.
		user.FullName = fmt.Sprintf("%.40s (%s)", *spec.FullName, user.FullName)
	}
	switch {
	case spec.Type == v1alpha1.UserExternal:
		user.LoginName = ptr.Deref(spec.LoginName, name)
	case c.hasGivenPassword():
		if err := c.readGivenPassword(ctx); err != nil {
			return nil, err
		}
		user.Password = c.given.value
	default:
		user.Password = secrets.NewPassword()
	}
	if c.password != nil {
		if err := c.req.Secrets().Try(ctx); err != nil {
			return nil, err
		}
	}
	has, err := managed.Send(ctx, c.req, managed.Change{Fields: diff.Sets("email", user.Email, "")}, forgejo.CreateUser(user))
	if c.created = err == nil; c.created && c.password != nil {
		c.password.Value = user.Password
	}
	return c.wrap(has, err)
}

type object struct {
	*client
	has forgejo.User
}

var _ interface {
	managed.Standalone
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
	managed.Demoter
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return remote.Identity{ID: o.has.ID, CreatedAt: o.has.Created, Name: o.has.Login, URL: o.has.HTMLURL, Text: o.has.FullName}
}

func (o *object) Describe() {
	if o.password != nil {
		o.password.Announce()
	}
	if o.created {
		o.obj.Status.SentMustChangePassword = o.obj.Spec.MustChangePassword
	}
	if o.created && o.hasGivenPassword() {
		o.recordGivenPassword()
	}
}

// Authorize checks an admin, or a user who is to be made one, under both names: whoever can edit
// the e-mail address can get in. Deactivating an admin gains nothing.
func (o *object) Authorize(context.Context) error {
	err := o.req.Permit(permission(o.obj, o.has.Login))
	if o.obj.DeletionTimestamp != nil && o.obj.Spec.DeletionPolicy == v1alpha1.DeletionDeactivate {
		return err
	}
	present := o.has.Account
	present.IsAdmin = present.IsAdmin || policy.ReachesServer(&o.obj.Spec)
	renamed := present
	renamed.Login = o.name("")
	return cmp.Or(err, o.req.PermitCredentials(present), o.req.PermitCredentials(renamed))
}

func (o *object) OnAdoption(ctx context.Context) error {
	o.obj.Status.Unverified, o.obj.Status.AppliedHash = o.writeOnly()
	o.obj.Status.SentMustChangePassword = o.obj.Spec.MustChangePassword
	o.req.SetUnverified(fieldMustChange, o.obj.Spec.MustChangePassword != nil)
	switch {
	case o.password != nil:
		return o.password.OnAdoption(ctx, o.has.Login)
	case o.hasGivenPassword():
		err := o.readGivenPassword(ctx)
		o.recordGivenPassword()
		o.req.SetUnverified(fieldGivenPassword, true)
		return err
	default:
		return nil
	}
}

// emptyEdit has the fields that the server needs in every edit.
func (o *object) emptyEdit() forgejo.UserEdit {
	return forgejo.UserEdit{SourceID: o.has.SourceID, LoginName: cmp.Or(o.has.LoginName, o.has.Login)}
}

func (o *object) Demotion() (forgejo.PlainWrite, bool) {
	edit := o.emptyEdit()
	edit.Admin = new(false)
	return forgejo.EditUser(o.has.Login, edit), o.has.IsAdmin
}

func (o *object) Refresh(ctx context.Context) error {
	now, err := o.req.API().User(ctx, o.has.Login)
	if err == nil {
		o.has.IsAdmin = now.IsAdmin
	}
	return err
}
