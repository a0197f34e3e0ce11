// Package gpgkey reconciles ForgejoGPGKeys. A key has no field for a marker, and is known by its
// key ID. It cannot be edited, so every change replaces it.
package gpgkey

import (
	"context"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoGPGKey]{
	Kind: resource.Kind{Name: "ForgejoGPGKey", Plural: "forgejogpgkeys", Noun: "GPG key"}, Disposable: true, RevokedBy: v1alpha1.DeletionDelete,
	Fields: func(obj *v1alpha1.ForgejoGPGKey) resource.Managed {
		return resource.Managed{Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy, Intent: &obj.Status.IntentStatus}
	},
	Declare: func(obj *v1alpha1.ForgejoGPGKey) managed.Declaration {
		return managed.Declaration{
			Owner: reference.ToOwner(obj, nil, &obj.Spec.UserRef), Grants: "commits that it signs count as the user's",
			Label:  func(user string) string { return user + "/" + idOf(obj.Spec.Key) },
			Lister: func(req *managed.Request) managed.Lister { return &client{req: req, obj: obj} },
		}
	},
}

const keyField = "key"

type client struct {
	req *managed.Request
	obj *v1alpha1.ForgejoGPGKey
}

var _ managed.Matcher = (*client)(nil)

func (c *client) List(ctx context.Context, user *remote.Place) (all []managed.Object, _ error) {
	keys, err := c.req.API().GPGKeys(ctx, user.RemoteName)
	for _, has := range keys {
		all = append(all, &object{client: c, user: user, has: has})
	}
	return all, err
}

func (c *client) Wanted(context.Context) (func(managed.Object) bool, error) {
	want, err := parse(c.obj.Spec.Key)
	return func(other managed.Object) bool { return other.Identity().Position == want.id }, err
}

func (c *client) Create(ctx context.Context, user *remote.Place) (managed.Object, error) {
	return c.create(ctx, user)
}

func (c *client) create(ctx context.Context, user *remote.Place) (*object, error) {
	want, err := parse(c.obj.Spec.Key)
	if err != nil {
		return nil, err
	}
	made := &object{client: c, user: user, written: want.digest}
	err = c.req.CreateAt(ctx, user, want.id, func() (err error) {
		made.has, err = managed.Send(ctx, c.req, managed.Change{Into: user, Fields: diff.Sets(keyField, want.id, "")}, forgejo.CreateGPGKey(user.RemoteName, want.armored))
		return err
	}, nil)
	if forgejo.IsNotFound(err) {
		// An address can be added without an edit of this resource, so this is retried.
		err = problem.Transient(v1alpha1.ReasonRefused, "the server refuses key %s (%v); it must name an activated e-mail address of %s, and names: %s",
			want.id, err, user.RemoteName, diff.Abridge(want.emails))
	}
	return made, err
}

type object struct {
	*client
	user *remote.Place
	has  forgejo.GPGKey
	// written is the digest of the key that this reconcile has sent.
	written string
}

var _ interface {
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

// Identity has no time, because the server shows when the key was generated and not when it was added.
func (o *object) Identity() remote.Identity {
	return o.user.Identify(remote.Identity{ID: o.has.ID, Name: o.has.KeyID, Position: strings.ToUpper(o.has.KeyID)})
}

func (o *object) Describe() {
	if o.written != "" {
		o.obj.Status.AppliedHash = o.written
	}
}

func (o *object) OnAdoption(context.Context) error {
	o.req.SetUnverified(keyField, true)
	return nil
}

// OnUpToDate keeps no intent: the server takes a key only once, so a create that lands late adds nothing.
func (o *object) OnUpToDate(context.Context) error {
	want, err := parse(o.obj.Spec.Key)
	o.obj.Status.AppliedHash, o.obj.Status.Intent = want.digest, nil
	return err
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, forgejo.DeleteGPGKey(o.user.RemoteName, o.has.ID))
}

type changes struct {
	diff.Diff
	old  *object
	want key
}

func (o *object) Compare(context.Context) (managed.Changes, error) {
	want, err := parse(o.obj.Spec.Key)
	if err != nil {
		return nil, err
	}
	c, has := &changes{old: o, want: want}, []string{o.Identity().Position}
	for _, subkey := range o.has.Subkeys {
		has = append(has, strings.ToUpper(subkey.KeyID))
	}
	slices.Sort(has[1:])
	if ids := append([]string{want.id}, want.subkeys...); !diff.Value(&c.Diff, !slices.Equal(ids, has), keyField, ids, has) {
		// The server does not show all of a key, such as a new signature that extends its life.
		applied := o.obj.Status.AppliedHash
		diff.Unreadable(&c.Diff, applied != "" && applied != want.digest && !o.req.Observing(), keyField)
	}
	return c, nil
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	old, req := c.old, c.old.req
	if old.written != "" || req.RepeatsNotApplied() {
		return old, nil
	}
	if req.Status.AppliedHash == "" && req.Unverified(keyField) {
		if err := req.MayReplace("has other subkeys than spec.key"); err != nil {
			return nil, err
		}
	}
	if old.Identity().Position == c.want.id {
		if err := c.makeWay(ctx); err != nil {
			return nil, err
		}
	}
	successor, err := managed.Replace(ctx, req, old, true, func(user *remote.Place) (*object, error) { return old.create(ctx, user) })
	if err != nil {
		return nil, err
	}
	return successor, req.DeletePredecessors(ctx)
}

// makeWay deletes the key, which the server takes only once. That cannot be undone, so the new version must be one that it will take.
func (c *changes) makeWay(ctx context.Context) error {
	old := c.old
	activated := func(email forgejo.GPGEmail) bool {
		return email.Verified && slices.Contains(c.want.emails, strings.ToLower(email.Email))
	}
	if !slices.ContainsFunc(old.has.Emails, activated) {
		if err := old.req.MayReplace("was added with no activated address that spec.key names, so the server may refuse the new version, and differs"); err != nil {
			return err
		}
	}
	return old.req.MakeWay(ctx, old)
}
