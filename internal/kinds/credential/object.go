package credential

import (
	"context"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

type object struct {
	*client
	at  *remote.Place
	has issued
	// value is empty unless it was found in a Secret or has just been issued.
	value      string
	justIssued bool
}

var _ interface {
	managed.Describer
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	return o.at.Identify(remote.Identity{ID: o.has.id, CreatedAt: o.has.createdAt, Name: o.has.plainTitle(), Text: o.has.title})
}

func (o *object) Describe() {
	o.describe(o.has)
	if o.justIssued {
		o.req.Status.AppliedHash = o.appliedHash()
	}
}

func (o *object) OnAdoption(ctx context.Context) error {
	if err := o.findValue(ctx); err != nil {
		return err
	}
	o.req.Status.AppliedHash = o.appliedHash()
	if o.generated() {
		o.status.StoredAt = new(resource.Now())
		if o.value == "" {
			o.req.Status.Unverified = []string{o.secretKey()}
		}
	}
	return nil
}

func (o *object) OnUpToDate(ctx context.Context) error {
	o.req.Status.AppliedHash = o.appliedHash()
	if _, isToken := o.issuer.(tokens); !isToken || o.value == "" {
		return nil
	}
	return remote.CheckSignIn(o.req.Instance(), o.req.Conditions().Ready(), o.at.RemoteName, secrets.KeyToken, func() error { return o.req.API().TryToken(ctx, o.value) })
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, o.revoke(o.at, o.has.id))
}

// findValue looks for a generated credential in the Secrets.
func (o *object) findValue(ctx context.Context) error {
	if !o.generated() {
		return nil
	}
	if err := o.req.Secrets().Open(ctx); err != nil || o.value != "" {
		return err
	}
	key := o.secretKey()
	o.value = o.req.Secrets().Find(func(in secrets.Content) bool {
		content := o.contentWith(in.Data[key])
		return content.Data != nil && (content.Issue == "" || content.Issue == in.Issue)
	}).Data[key]
	return nil
}

func (o *object) contentWith(value string) secrets.Content {
	return o.contentOf(o.req, o.at, o.has, value)
}

func (o *object) storeValue(ctx context.Context) error {
	if o.value == "" {
		return nil
	}
	return o.req.Secrets().Write(ctx, o.contentWith(o.value))
}

// rotationIsDue reports whether the credential needs a successor whatever the spec says. It needs findValue.
func (o *object) rotationIsDue() bool {
	if !o.generated() || o.justIssued {
		return false
	}
	lost, expiry := o.value == "" && !o.req.Unverified(o.secretKey()), o.expiry()
	return lost || o.req.RotationAsked() || !expiry.IsZero() && !time.Now().Before(expiry)
}

type changes struct {
	old *object
	// settings are what only a successor can change, and stored is about the Secrets.
	settings, stored diff.Diff
	rotate           bool
}

func (c *changes) Items() diff.Diff { return slices.Concat(c.settings, c.stored) }

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{old: o}
	diff.Value(&c.settings, o.title != "" && o.title != o.has.plainTitle(), o.titleField, o.title, o.has.plainTitle())
	o.compare(&c.settings, o.has)
	if o.observes {
		return c, nil
	}
	if err := o.findValue(ctx); err != nil {
		return nil, err
	}
	c.rotate = o.rotationIsDue()
	if diff.Unreadable(&c.stored, c.rotate || o.value != "" && !o.req.Secrets().Holds(o.contentWith(o.value)), "secretTargets") {
		c.stored[0].Rotates = c.rotate && !c.settings.Differs()
	}
	return c, nil
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	old, req := c.old, c.old.req
	if err := old.storeValue(ctx); err != nil {
		return nil, err
	}
	if old.justIssued || !c.settings.Differs() && !c.rotate {
		return old, nil
	}
	applied := req.Status.AppliedHash
	if !c.rotate && applied == old.appliedHash() && !req.Supersedes(req.Status.ID) {
		// The credential differed like this when it was adopted, and somebody else may depend on it.
		if err := req.MayReplace("differs in " + c.settings.String()); err != nil {
			return nil, err
		}
	}
	// A credential may be in use if it was given, or stored, or in line with another spec.
	inUse := !old.generated() || old.status.StoredAt != nil || applied != "" && applied != old.appliedHash()
	if old.isGiven(old.has) {
		// The server takes a key only once.
		if err := req.MakeWay(ctx, old); err != nil {
			return nil, err
		}
	}
	successor, err := managed.Replace(ctx, req, old, inUse, func(at *remote.Place) (*object, error) { return old.create(ctx, at, &old.has) })
	if err != nil {
		return nil, err
	}
	return successor, successor.storeValue(ctx)
}
