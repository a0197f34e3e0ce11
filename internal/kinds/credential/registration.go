package credential

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// A registration is a ForgejoRunner's client on a server whose API registers no runner. The Secrets get the parent's
// registration token. That is the server's own, so the resource's object is only its share in it, which the status alone records.
type registration struct {
	req  *managed.Request
	obj  *v1alpha1.ForgejoRunner
	name string
}

func (r *registration) shareIn(at *remote.Place) *share { return &share{registration: r, at: at} }

func (r *registration) List(_ context.Context, at *remote.Place) ([]managed.Object, error) {
	if s := r.shareIn(at); r.req.Owns() && s.Identity().ID == r.req.Status.ID {
		return []managed.Object{s}, nil
	}
	return nil, nil
}

func (r *registration) Create(ctx context.Context, at *remote.Place) (managed.Object, error) {
	if err := r.req.Secrets().Try(ctx); err != nil {
		return nil, err
	}
	return r.shareIn(at), r.req.Borrow(ctx, at)
}

type share struct {
	*registration
	at *remote.Place
	// token is empty until it is known.
	token string
}

var _ interface {
	managed.Describer
	managed.UpToDateHandler
	managed.Borrowed
} = (*share)(nil)

func (s *share) Identity() remote.Identity {
	return s.at.Identify(remote.Identity{ID: s.at.IDOf("registration token for " + string(s.req.FirstUID())), Name: s.name, Text: s.req.Marker()})
}

func (s *share) Describe() { s.obj.Status.Credential = v1alpha1.CredentialOfRegistration }

func (*share) Delete(context.Context) error { return nil }

func (s *share) Remains() string {
	return "the registration token of " + s.at.RemoteName + " stays valid, and so do the runners that used it; reset and delete those in the server's settings"
}

// isReadable reports whether a GET gives the token. Elsewhere it takes a write, which no resync may send.
func (s *share) isReadable() bool {
	return remote.VersionOf(s.req.Instance()).Has(forgejo.ReadableRegistrationToken)
}

// content has an empty uuid, so that one template serves either kind of server.
func (s *share) content(token string) secrets.Content {
	return secrets.Content{
		Data:  map[string]string{secrets.KeyURL: s.req.API().URL, secrets.KeyName: s.name, secrets.KeyUUID: "", secrets.KeyToken: token},
		Issue: digest.Of(s.Identity().ID, token),
	}
}

type shareChanges struct {
	diff.Diff
	share *share
}

func (s *share) Compare(ctx context.Context) (managed.Changes, error) {
	c, store := &shareChanges{share: s}, s.req.Secrets()
	if s.req.Observing() {
		return c, nil
	}
	err := store.Open(ctx)
	switch {
	case err != nil || s.token != "":
	case s.isReadable() && !s.req.Previewing():
		s.token, err = s.req.API().RegistrationToken(ctx, s.at.Scope)
	case !s.req.RotationAsked():
		s.token = store.Find(func(in secrets.Content) bool { return in.Issue == s.content(in.Data[secrets.KeyToken]).Issue }).Data[secrets.KeyToken]
	}
	if err != nil {
		return nil, explainActionsOff(s.at, err)
	}
	diff.Unreadable(&c.Diff, s.token == "" || !store.Holds(s.content(s.token)), "secretTargets")
	return c, nil
}

func (c *shareChanges) Apply(ctx context.Context) (managed.Object, error) {
	s := c.share
	if s.token == "" {
		reply, err := managed.Send(ctx, s.req, managed.Change{Object: s, Fields: c.Diff}, forgejo.RequestRegistrationToken(s.at.Scope, s.name))
		if err != nil {
			return nil, err
		}
		s.token = reply.Token
	} else if err := s.req.MayChange(ctx, s); err != nil {
		return nil, err
	}
	return s, s.req.Secrets().Write(ctx, s.content(s.token))
}

func (s *share) OnUpToDate(context.Context) error {
	s.req.SetUnverified(secrets.KeyToken, !s.isReadable())
	if s.req.RotationAsked() {
		s.obj.Status.UsedRotation = s.req.Rotation()
		s.req.Event(corev1.EventTypeWarning, "NotRotated", "the Secrets have the present registration token of %s, which only the server's settings can reset", s.at.RemoteName)
	}
	switch {
	case s.at.ActionsOff:
		return remote.ActionsOff(s.at)
	case s.obj.Spec.RotationPeriod != nil:
		return problem.Stalled(v1alpha1.ReasonUnsupported, "the Secrets have a registration token, which the API cannot rotate; leave out spec.rotationPeriod, "+
			"or, on %s, delete this resource and apply it again", forgejo.RunnerRegistration)
	default:
		return nil
	}
}
