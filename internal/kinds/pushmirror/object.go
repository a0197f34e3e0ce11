package pushmirror

import (
	"context"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

type object struct {
	*client
	repo     *remote.Place
	has      forgejo.PushMirror
	justMade bool
}

var _ interface {
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return o.repo.Identify(remote.Identity{
		ID: o.repo.IDOf(o.has.RemoteName), CreatedAt: o.has.Created, Name: o.has.RemoteName, Position: address.Plain(o.has.RemoteAddress),
	})
}

func (o *object) Describe() {
	status := &o.obj.Status
	status.LastPushFailed, status.PublicKey = o.has.LastError != "", strings.TrimSpace(o.has.PublicKey)
	status.LastSeen = &v1alpha1.PushMirrorSettings{Interval: o.has.Interval, SyncOnCommit: o.has.SyncOnCommit, BranchFilter: o.has.BranchFilter}
	o.req.SetUnverified("remoteAddress", o.awaitsFirstPush())
	if o.justMade {
		status.AppliedHash = o.appliedHash()
	}
}

func (o *object) OnAdoption(ctx context.Context) error {
	o.req.SetUnverified(credentialsField, o.has.PublicKey == "")
	if err := o.readCredentials(ctx); err != nil {
		return err
	}
	o.obj.Status.AppliedHash = o.appliedHash()
	return nil
}

func (o *object) OnUpToDate(context.Context) error {
	o.Describe()
	if o.req.Observing() {
		return nil
	}
	if o.credentials.hash == "" && o.appliedCredentials() != "" {
		// The spec has let go of the credentials, and the mirror still has them.
		o.req.SetUnverified(credentialsField, true)
	}
	status := &o.obj.Status
	status.AppliedHash = o.appliedHash()
	// Until then, an unanswered create could still add another mirror.
	if intent := status.Intent; intent != nil && intent.SentAt != nil && time.Since(intent.SentAt.Time) > resource.SweepWindow {
		status.Intent = nil
	}
	return o.checkPushes().OrNil()
}

func (o *object) Delete(ctx context.Context) error {
	err := o.req.Write(ctx, o, nil, forgejo.DeletePushMirror(o.repo.Scope.Owner, o.repo.Scope.Repository, o.has.RemoteName))
	if forgejo.StatusOf(err) == http.StatusLocked && o.obj.DeletionTimestamp != nil {
		// The resource goes all the same, so this is the last word about the mirror.
		o.req.Event(corev1.EventTypeWarning, "MirrorLeft", "the mirror to %s cannot be deleted while %s is archived, and pushes again once that is unarchived; "+
			"delete it in the repository's settings then", address.Plain(o.has.RemoteAddress), o.repo.RemoteName)
	}
	return err
}

type changes struct {
	diff.Diff
	old *object
}

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	if err := o.checkSpec(); err != nil {
		return nil, err
	}
	c, spec := &changes{old: o}, &o.obj.Spec
	diff.Field(&c.Diff, "remoteAddress", &o.address, address.Plain(o.has.RemoteAddress))
	c.Flag(diff.WidensAccess, "remoteAddress")
	diff.Field(&c.Diff, "syncOnCommit", spec.SyncOnCommit, o.has.SyncOnCommit)
	if spec.Interval != nil {
		has, _ := time.ParseDuration(o.has.Interval) // What cannot be read differs from any interval but 0.
		diff.Field(&c.Diff, "interval", new(spec.Interval.Duration.String()), has.String())
	}
	if filter := spec.BranchFilter; filter != nil {
		diff.Value(&c.Diff, plainFilter(*filter) != plainFilter(o.has.BranchFilter), "branchFilter", *filter, o.has.BranchFilter)
	}
	diff.Field(&c.Diff, "useSSH", spec.UseSSH, o.has.PublicKey != "")
	if o.req.Observing() {
		diff.Unreadable(&c.Diff, o.checkPushes() != nil, "whether it pushes")
		return c, nil
	}
	if err := o.readCredentials(ctx); err != nil {
		return nil, err
	}
	field := credentialsField
	if isSSH(o.address) {
		field = "remoteAddress"
	}
	diff.Unreadable(&c.Diff, o.credentials.hash != "" && o.credentials.hash != o.appliedCredentials(), field)
	return c, nil
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	old := c.old
	if old.justMade {
		return old, nil
	}
	if err := c.checkConsent(); err != nil {
		return nil, err
	}
	base := forgejo.NewPushMirror{PushMirrorSettings: old.has.PushMirrorSettings, UseSSH: old.has.PublicKey != "" && !isSSH(old.has.RemoteAddress)}
	successor, err := managed.Replace(ctx, old.req, old, true, func(repo *remote.Place) (*object, error) {
		return old.create(ctx, repo, base)
	})
	if err != nil {
		return nil, err
	}
	return successor, old.req.DeletePredecessors(ctx)
}

// checkConsent returns a problem if a successor would lose the mirror's access to the copy.
func (c *changes) checkConsent() error {
	old := c.old
	switch {
	case old.has.PublicKey != "" && isSSH(old.address):
		return old.req.MayReplace("has an SSH key that its successor would not have, and differs in " + c.String())
	case old.req.Unverified(credentialsField) && (old.appliedHash() == old.obj.Status.AppliedHash || old.obj.Spec.CredentialsSecretRef == nil):
		// Such a mirror is replaced unasked only for a change of a spec that has credentials of its own.
		return old.req.MayReplace("may have credentials that only the server knows, and differs in " + c.String())
	default:
		return nil
	}
}
