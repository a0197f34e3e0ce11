// Package oauth2app reconciles ForgejoOAuth2Applications. Every edit of an application ends its
// client secret, so one is edited only for a change of the spec, or for a rotation.
package oauth2app

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resettable"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

var names = resource.Kind{Name: "ForgejoOAuth2Application", Plural: "forgejooauth2applications", Noun: "OAuth2 application"}

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoOAuth2Application]{
	Kind: names, Disposable: true, RevokedBy: v1alpha1.DeletionDelete, Declare: declare,
	Layout: secrets.Layout{Kept: []string{secrets.KeyClientID, secrets.KeyClientSecret}, Others: []string{secrets.KeyURL}},
	Fields: func(obj *v1alpha1.ForgejoOAuth2Application) resource.Managed {
		return resource.Managed{
			Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy,
			Credential: &obj.Status.CredentialStatus, SecretTargets: obj.Spec.SecretTargets,
		}
	},
}

func declare(obj *v1alpha1.ForgejoOAuth2Application) managed.Declaration {
	return managed.Declaration{
		Name: resource.WantedName(obj.Spec.Name, obj, ""), Owner: reference.ToOwner(obj, obj.Spec.OrganizationRef, obj.Spec.UserRef),
		Lister: func(req *managed.Request) managed.Lister {
			return &client{req, obj, resettable.Credential{Request: req, Noun: names.Noun, Key: secrets.KeyClientSecret, IDKey: secrets.KeyClientID}}
		},
	}
}

type client struct {
	req    *managed.Request
	obj    *v1alpha1.ForgejoOAuth2Application
	secret resettable.Credential
}

func (c *client) name(has string) string { return resource.WantedName(c.obj.Spec.Name, c.obj, has) }

// specDigest stands for what the spec wants of the server. It is stored as status.appliedHash.
func (c *client) specDigest() string {
	return digest.Of(c.name(""), slices.Sorted(slices.Values(c.obj.Spec.RedirectURIs)), c.obj.Spec.ConfidentialClient)
}

func (c *client) List(ctx context.Context, owner *remote.Place) (all []managed.Object, _ error) {
	applications, err := c.req.API().Applications(ctx, owner.RemoteName)
	for _, has := range applications {
		all = append(all, &object{c, owner, has})
	}
	return all, err
}

// Create ignores the client secret that it gets. The edit that removes the marker makes another.
func (c *client) Create(ctx context.Context, owner *remote.Place) (managed.Object, error) {
	if err := c.req.Secrets().Try(ctx); err != nil {
		return nil, err
	}
	spec := &c.obj.Spec
	settings := forgejo.ApplicationSettings{Name: c.req.Marker(), RedirectURIs: spec.RedirectURIs, ConfidentialClient: ptr.Deref(spec.ConfidentialClient, true)}
	change := managed.Change{Into: owner, Fields: diff.Sets("redirectURIs", spec.RedirectURIs, nil)}
	has, err := managed.Send(ctx, c.req, change, forgejo.CreateApplication(owner.RemoteName, settings))
	return &object{c, owner, has}, err
}

type object struct {
	*client
	owner *remote.Place
	has   forgejo.Application
}

var _ interface {
	managed.Keeper
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return o.owner.Identify(remote.Identity{ID: o.has.ID, CreatedAt: o.has.Created, Name: o.has.Name, Text: o.has.Name})
}

func (o *object) Describe() {
	o.obj.Status.ClientID = digest.Shorten(o.has.ClientID)
	o.secret.Announce()
}

func (o *object) OnAdoption(ctx context.Context) error {
	o.obj.Status.AppliedHash = o.specDigest()
	return o.secret.OnAdoption(ctx, o.has.ClientID)
}

func (o *object) OnUpToDate(context.Context) error {
	o.obj.Status.AppliedHash = o.specDigest()
	return o.secret.CheckKept()
}

func (o *object) compareSettings() (forgejo.ApplicationSettings, diff.Diff) {
	var d diff.Diff
	spec, has := &o.obj.Spec, &o.has
	wantedURIs, presentURIs := slices.Sorted(slices.Values(spec.RedirectURIs)), slices.Sorted(slices.Values(has.RedirectURIs))
	diff.Value(&d, !slices.Equal(wantedURIs, presentURIs), "redirectURIs", wantedURIs, presentURIs)
	d.WidensIf(!diff.Includes(presentURIs, wantedURIs), "redirectURIs")
	want := forgejo.ApplicationSettings{
		Name: diff.Overlay(&d, diff.Name, new(o.name(has.Name)), has.Name), RedirectURIs: spec.RedirectURIs,
		ConfidentialClient: diff.Overlay(&d, "confidentialClient", spec.ConfidentialClient, has.ConfidentialClient),
	}
	return want, d
}

type changes struct {
	app                  *object
	wanted               forgejo.ApplicationSettings
	settings, credential diff.Diff
}

func (c *changes) Items() diff.Diff { return slices.Concat(c.settings, c.credential) }

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{app: o}
	c.wanted, c.settings = o.compareSettings()
	return c, o.secret.Compare(ctx, &c.credential, o.has.ClientID)
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	o := c.app
	specChanged := c.settings.Differs() && o.specDigest() != o.obj.Status.AppliedHash
	if !o.secret.Owed() && !specChanged {
		if err := o.secret.Save(ctx, o.has.ClientID); err != nil || !c.settings.Differs() {
			return o, err
		}
		return nil, problem.Stalled(v1alpha1.ReasonDrifted, "%s %s differs in %s, and correcting that would end its client secret; make the spec agree, "+
			"or, to correct it and get a new secret, set the annotation %s to any new value", names.Noun, o.Identity().Name, c.settings, v1alpha1.AnnotationRotate)
	}
	err := o.secret.Reset(ctx, o, o.has.ClientID, func(secret diff.Diff) (string, error) {
		has, err := o.edit(ctx, slices.Concat(c.settings, secret), c.wanted)
		if err == nil {
			o.obj.Status.AppliedHash = o.specDigest()
		}
		return has.ClientSecret, err
	})
	if err != nil {
		return nil, err
	}
	return managed.FindSibling(ctx, o.req, o.owner, func(other *object) bool { return other.has.ID == o.has.ID })
}

func (o *object) edit(ctx context.Context, fields diff.Diff, settings forgejo.ApplicationSettings) (forgejo.Application, error) {
	return managed.Send(ctx, o.req, managed.Change{Object: o, Fields: fields}, forgejo.EditApplication(o.owner.RemoteName, o.has.ID, settings))
}

// Keep removes the marker only while the client secret has not been given to anybody.
func (o *object) Keep(ctx context.Context, _ v1alpha1.DeletionPolicy) error {
	if o.has.Name != o.req.Marker() || o.req.Credential.StoredAt != nil {
		return nil
	}
	settings, d := o.compareSettings()
	_, err := o.edit(ctx, d, settings)
	return err
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, forgejo.DeleteApplication(o.owner.RemoteName, o.has.ID))
}
