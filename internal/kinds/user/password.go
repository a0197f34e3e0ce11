package user

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// A givenPassword comes from spec.passwordSecretRef. It is set when its hash changes, so the user may choose another meanwhile.
type givenPassword struct{ value, hash string }

const fieldGivenPassword = "passwordSecretRef"

func (c *client) hasGivenPassword() bool { return c.obj.Spec.PasswordSecretRef != nil }

// readGivenPassword lets a rotation change the hash. That is the way to set the same password again.
func (c *client) readGivenPassword(ctx context.Context) error {
	if c.given.hash != "" {
		return nil
	}
	ref := c.obj.Spec.PasswordSecretRef
	source, err := c.req.ReadSecret(ctx, ref.CredentialSecret)
	if err == nil {
		c.given.value, err = source.Value(cmp.Or(ref.Key, secrets.KeyPassword))
	}
	if err == nil {
		c.given.hash, err = c.req.Hash(ctx, c.given.value, c.req.Rotation())
	}
	return err
}

// recordGivenPassword also fills in what keeps a password from being generated unasked, should the spec stop giving one.
func (c *client) recordGivenPassword() {
	status := &c.obj.Status
	status.PasswordHash, status.UsedRotation = c.given.hash, c.req.Rotation()
	status.StoredAt = cmp.Or(status.StoredAt, new(resource.Now()))
}

// hasFormerSecrets reports whether Secrets still hold a generated password. One that the spec now reads is left alone.
func (c *client) hasFormerSecrets() bool {
	written := c.obj.Status.Secrets
	return len(written) > 0 && !slices.Contains(written, c.obj.Spec.PasswordSecretRef.Name)
}

func (c *changes) compareGivenPassword(ctx context.Context) error {
	if c.req.Observing() {
		return nil
	}
	if err := c.readGivenPassword(ctx); err != nil {
		return err
	}
	diff.Unreadable(&c.credential, c.given.hash != c.obj.Status.PasswordHash, fieldGivenPassword)
	c.credential.Flag(diff.WidensAccess, fieldGivenPassword)
	diff.Unreadable(&c.credential, c.hasFormerSecrets(), "secretTargets")
	return nil
}

func (c *changes) applyGivenPassword(ctx context.Context) error {
	if c.given.hash != c.obj.Status.PasswordHash {
		if err := c.setPassword(ctx, c.given.value, diff.Writes(fieldGivenPassword)); err != nil {
			return err
		}
		c.recordGivenPassword()
		c.req.SetVerified(fieldGivenPassword, secrets.KeyPassword)
	}
	if !c.hasFormerSecrets() {
		return nil
	}
	err := c.req.Secrets().Remove(ctx)
	if err == nil {
		c.obj.Status.Secrets, c.obj.Status.Issue = nil, ""
	}
	return err
}

func (c *changes) setPassword(ctx context.Context, password string, fields diff.Diff) error {
	edit := c.emptyEdit()
	edit.Password, edit.MustChangePassword = password, new(c.mustChangePassword())
	return c.req.Write(ctx, c.object, fields, forgejo.EditUser(c.has.Login, edit))
}

func (c *client) mustChangePassword() bool { return ptr.Deref(c.obj.Spec.MustChangePassword, false) }

// forgetGivenPassword is for a spec that no longer gives one. The user keeps it, as an adopted user would.
func (c *client) forgetGivenPassword() {
	if status := &c.obj.Status; !c.hasGivenPassword() && status.PasswordHash != "" {
		status.PasswordHash = ""
		c.req.SetVerified(fieldGivenPassword)
		c.req.SetUnverified(secrets.KeyPassword, c.password.Value == "")
	}
}
