// Package actions reconciles ForgejoActionsSecrets and ForgejoActionsVariables. Both have neither
// an id nor a field for a marker, and are known by their names.
package actions

import (
	"cmp"
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A store is what differs between secrets and variables.
type store interface {
	list(context.Context, *forgejo.Client, forgejo.Scope) ([]stored, error)
	// wanted returns the value that the spec gives.
	wanted(context.Context, *managed.Request) (value, error)
	// compare adds the comparison of the value to the diff.
	compare(context.Context, *managed.Request, *diff.Diff, forgejo.Scope, stored) error
	// checkName returns a problem if this server is known to refuse the name.
	checkName(server forgejo.Version, name string) error
	create(parent forgejo.Scope, name, value string) forgejo.PlainWrite
	edit(parent forgejo.Scope, name, value string) forgejo.PlainWrite
	delete(parent forgejo.Scope, name string) forgejo.PlainWrite
}

// A stored is a secret or a variable as the server lists it. A secret has no value, and a variable no time.
type stored struct {
	name, value string
	createdAt   time.Time
}

// A value is what a secret or a variable should hold.
type value struct {
	text string
	// hash stands for a secret's text in status.appliedHash. It is empty for a variable.
	hash string
}

// secretField is the field that a secret's value comes from.
const secretField = "valueSecretRef"

// fields describes the value to the guard, for a create.
func (v value) fields() diff.Diff {
	if v.hash != "" {
		return diff.Writes(secretField)
	}
	return diff.Sets("value", v.text, "")
}

func fields(spec *v1alpha1.ActionsSpec, status *v1alpha1.ActionsStatus) resource.Managed {
	return resource.Managed{Spec: &spec.ManagedSpec, Status: &status.ManagedStatus, DeletionPolicy: spec.DeletionPolicy, Intent: &status.IntentStatus}
}

var toUnderscores = strings.NewReplacer("-", "_", ".", "_")

func declare(obj metav1.Object, spec *v1alpha1.ActionsSpec, open func() store) managed.Declaration {
	name := strings.ToUpper(cmp.Or(string(spec.Name), toUnderscores.Replace(obj.GetName())))
	d := managed.Declaration{Name: name, Lister: func(req *managed.Request) managed.Lister { return &client{req, open(), name} }}
	if spec.RepositoryRef == nil {
		d.Owner = reference.ToOwner(obj, spec.OrganizationRef, nil)
	}
	return d
}

type client struct {
	req   *managed.Request
	store store
	name  string
}

func (c *client) List(ctx context.Context, at *remote.Place) (all []managed.Object, _ error) {
	listed, err := c.store.list(ctx, c.req.API(), at.Scope)
	if problem.IsAbsent(err) && at.ActionsOff {
		return nil, remote.ActionsOff(at)
	}
	for _, has := range listed {
		all = append(all, &object{client: c, at: at, has: has})
	}
	return all, err
}

// checkPrefix returns a problem if the name has a prefix that only other servers take.
func checkPrefix(server forgejo.Version, name, prefix string, c forgejo.Capability) error {
	if !strings.HasPrefix(name, prefix) || server.Has(c) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonUnsupported, "a name that starts with %s needs %s, and the server is %s; choose another in spec.name", prefix, c, server)
}

// toWrite returns the wanted value, if the server takes one under the wanted name.
func (c *client) toWrite(ctx context.Context) (value, error) {
	if err := c.store.checkName(remote.VersionOf(c.req.Instance()), c.name); err != nil {
		return value{}, err
	}
	return c.store.wanted(ctx, c.req)
}

func (c *client) Create(ctx context.Context, at *remote.Place) (managed.Object, error) {
	return c.create(ctx, at)
}

func (c *client) create(ctx context.Context, at *remote.Place) (made *object, _ error) {
	want, err := c.toWrite(ctx)
	if err != nil {
		return nil, err
	}
	send := func() error {
		_, err := managed.Send(ctx, c.req, managed.Change{Into: at, Fields: want.fields()}, c.store.create(at.Scope, c.name, want.text))
		return err
	}
	err = c.req.CreateAt(ctx, at, c.name, send, func() (err error) {
		if made, err = managed.FindSibling(ctx, c.req, at, (*object).hasWantedName); err != nil {
			return problem.ChangedMeanwhile(err)
		}
		made.written = want.hash
		return nil
	})
	return made, err
}

type object struct {
	*client
	at  *remote.Place
	has stored
	// written is the hash of the value that this reconcile has given it.
	written string
}

var _ interface {
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	position := strings.ToUpper(o.has.name)
	return o.at.Identify(remote.Identity{ID: o.at.IDOf(position), CreatedAt: o.has.createdAt, Name: o.has.name, Position: position})
}

func (o *object) hasWantedName() bool { return strings.EqualFold(o.has.name, o.name) }

func (o *object) Describe() {
	if o.written != "" {
		o.req.Status.AppliedHash, o.req.Status.Unverified = o.written, nil
	}
}

func (o *object) OnAdoption(ctx context.Context) error {
	want, err := o.store.wanted(ctx, o.req)
	if want.hash != "" {
		o.req.Status.AppliedHash, o.req.Status.Unverified = want.hash, []string{secretField}
	}
	return err
}

// OnUpToDate keeps no intent: a create that lands late cannot add a second object of this name.
func (o *object) OnUpToDate(context.Context) error {
	o.req.Intent.Intent = nil
	if o.at.ActionsOff {
		// Gitea stores it all the same, but no workflow gets it.
		return remote.ActionsOff(o.at)
	}
	return nil
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, o.store.delete(o.at.Scope, o.has.name))
}

type changes struct {
	diff.Diff
	old *object
}

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{old: o}
	diff.Value(&c.Diff, !o.hasWantedName(), diff.Name, o.name, o.has.name)
	return c, o.store.compare(ctx, o.req, &c.Diff, o.at.Scope, o.has)
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	o := c.old
	if !o.hasWantedName() {
		return o.rename(ctx)
	}
	want, err := o.toWrite(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.req.Write(ctx, o, c.Diff, o.store.edit(o.at.Scope, o.has.name, want.text)); err != nil {
		return nil, err
	}
	after, err := managed.FindSibling(ctx, o.req, o.at, (*object).hasWantedName)
	if err == nil {
		after.written = want.hash
	}
	return after, err
}

// rename makes a new object, because the server cannot rename a secret.
func (o *object) rename(ctx context.Context) (managed.Object, error) {
	if o.req.Unverified(secretField) {
		if err := o.req.MayReplace("has a value that only the server knows, and another name"); err != nil {
			return nil, err
		}
	}
	successor, err := managed.Replace(ctx, o.req, o, true, func(at *remote.Place) (*object, error) { return o.create(ctx, at) })
	if err != nil {
		return nil, err
	}
	return successor, o.req.DeletePredecessors(ctx)
}
