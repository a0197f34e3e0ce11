// Package pushmirror reconciles ForgejoPushMirrors. A push mirror is known by its address, and
// cannot be edited, so every change replaces it.
package pushmirror

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// Kind describes them to the engine.
var Kind = managed.Kind[*v1alpha1.ForgejoPushMirror]{
	Kind: resource.Kind{Name: "ForgejoPushMirror", Plural: "forgejopushmirrors", Noun: "push mirror"}, Remade: true, Disposable: true, Declare: declare,
	Repository:   func(obj *v1alpha1.ForgejoPushMirror) *v1alpha1.RepositoryReference { return &obj.Spec.RepositoryRef },
	SecretFields: []string{crds.FieldCredentialsSecret},
	Fields: func(obj *v1alpha1.ForgejoPushMirror) resource.Managed {
		return resource.Managed{Spec: &obj.Spec.ManagedSpec, Status: &obj.Status.ManagedStatus, DeletionPolicy: obj.Spec.DeletionPolicy, Intent: &obj.Status.IntentStatus}
	},
}

func declare(obj *v1alpha1.ForgejoPushMirror) managed.Declaration {
	to := obj.Spec.RemoteAddress
	return managed.Declaration{
		Label:       func(repository string) string { return "from " + repository + " to " + address.Plain(to) },
		Grants:      "it copies the repository there",
		Permissions: []policy.Item{{List: policy.Hosts, Name: address.Host(to)}},
		Lister: func(req *managed.Request) managed.Lister {
			return &client{req: req, obj: obj, address: address.Plain(to)}
		},
	}
}

// credentialsField is the field that the credentials come from.
const credentialsField = "credentialsSecretRef"

type client struct {
	req     *managed.Request
	obj     *v1alpha1.ForgejoPushMirror
	address string
	// credentials is nil until readCredentials.
	credentials *credentials
}

// credentials are empty if the spec names no Secret.
type credentials struct{ username, password, hash string }

var _ managed.Matcher = (*client)(nil)

func (c *client) readCredentials(ctx context.Context) error {
	ref := c.obj.Spec.CredentialsSecretRef
	switch {
	case c.credentials != nil:
		return nil
	case isSSH(c.address):
		// The server does not show the user that the address names.
		c.credentials = &credentials{hash: digest.Of(userIn(c.obj.Spec.RemoteAddress))}
		return nil
	case ref == nil:
		c.credentials = &credentials{}
		return nil
	}
	source, err := c.req.ReadSecret(ctx, *ref)
	if err != nil {
		return err
	}
	username, err := source.Word(secrets.KeyUsername)
	password, errPassword := source.Value(secrets.KeyPassword)
	if source.Has(secrets.KeyToken) {
		password, errPassword = source.Word(secrets.KeyToken)
	}
	if err := cmp.Or(err, errPassword); err != nil {
		return err
	}
	hash, err := c.req.Hash(ctx, username, password, c.req.Rotation())
	if err == nil {
		c.credentials = &credentials{username, password, hash}
	}
	return err
}

// appliedHash is what the status has once the mirror is as specified: a digest of the spec, a dot, and the credentials' hash.
func (c *client) appliedHash() string {
	spec := &c.obj.Spec
	inputs := []any{c.address, spec.Interval, spec.SyncOnCommit}
	if spec.BranchFilter != nil || spec.UseSSH != nil {
		// Without these, the digest stays the one that the first release stored.
		inputs = append(inputs, spec.BranchFilter, spec.UseSSH)
	}
	return digest.Of(inputs...) + "." + c.credentials.hash
}

// appliedCredentials returns the hash of those that the mirror was given.
func (c *client) appliedCredentials() string {
	_, hash, _ := strings.Cut(c.obj.Status.AppliedHash, ".")
	return hash
}

func (c *client) List(ctx context.Context, repo *remote.Place) (all []managed.Object, _ error) {
	mirrors, err := c.req.API().PushMirrors(ctx, repo.Scope.Owner, repo.Scope.Repository)
	for _, has := range mirrors {
		all = append(all, &object{client: c, repo: repo, has: has})
	}
	return all, err
}

func (c *client) Wanted(context.Context) (func(managed.Object) bool, error) {
	return func(other managed.Object) bool { return other.Identity().Position == c.address }, nil
}

func (c *client) Create(ctx context.Context, repo *remote.Place) (managed.Object, error) {
	base := forgejo.NewPushMirror{PushMirrorSettings: forgejo.PushMirrorSettings{Interval: "8h0m0s"}}
	if seen := c.obj.Status.LastSeen; seen != nil && c.req.Owns() {
		base.Interval, base.SyncOnCommit, base.BranchFilter = cmp.Or(seen.Interval, base.Interval), seen.SyncOnCommit, seen.BranchFilter
	}
	return c.create(ctx, repo, base)
}

// create takes what the spec leaves open from the base.
func (c *client) create(ctx context.Context, repo *remote.Place, base forgejo.NewPushMirror) (*object, error) {
	if err := c.checkSpec(); err != nil {
		return nil, err
	}
	if repo.Archived {
		return nil, problem.Stalled(v1alpha1.ReasonRepositoryArchived, "%s is archived, and its push mirrors can neither be made nor changed; unarchive it", repo.RemoteName)
	}
	if err := c.readCredentials(ctx); err != nil {
		return nil, err
	}
	mirror := c.overlay(base)
	made := &object{client: c, repo: repo, justMade: true}
	return made, c.req.CreateAt(ctx, repo, c.address, func() (err error) {
		change := managed.Change{Into: repo, Fields: diff.Sets("remoteAddress", c.address, "")}
		made.has, err = managed.Send(ctx, c.req, change, forgejo.CreatePushMirror(repo.Scope.Owner, repo.Scope.Repository, mirror))
		return err
	}, func() error { return made.deleteUnlessAsSent(ctx, mirror) })
}

func (c *client) overlay(mirror forgejo.NewPushMirror) forgejo.NewPushMirror {
	spec := &c.obj.Spec
	mirror.RemoteAddress, mirror.Username, mirror.Password = spec.RemoteAddress, c.credentials.username, c.credentials.password
	mirror.SyncOnCommit, mirror.BranchFilter = ptr.Deref(spec.SyncOnCommit, mirror.SyncOnCommit), ptr.Deref(spec.BranchFilter, mirror.BranchFilter)
	mirror.UseSSH = ptr.Deref(spec.UseSSH, mirror.UseSSH && spec.CredentialsSecretRef == nil)
	if spec.Interval != nil {
		mirror.Interval = spec.Interval.Duration.String()
	}
	return mirror
}
