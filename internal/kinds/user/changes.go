package user

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

type changes struct {
	*object
	edit                         forgejo.UserEdit
	settings, rename, credential diff.Diff
	// secretsErr is why the Secrets could not be compared.
	secretsErr error
}

func (c *changes) Items() diff.Diff { return slices.Concat(c.settings, c.rename, c.credential) }

func (o *object) Compare(ctx context.Context) (managed.Changes, error) {
	c := &changes{object: o}
	c.edit, c.settings = o.compareSettings()
	diff.Field(&c.rename, diff.Name, new(o.name(o.has.Login)), o.has.Login)
	if o.hasGivenPassword() {
		c.secretsErr = c.compareGivenPassword(ctx)
	} else if o.password != nil {
		c.secretsErr = o.password.Compare(ctx, &c.credential, o.has.Login)
	}
	if _, restrictions := c.restrictions(); restrictions.Differs() && isAboutPassword(c.secretsErr) {
		return c, nil
	}
	if _, hidden := errors.AsType[preview.HiddenError](c.secretsErr); hidden && c.Items().Differs() {
		return c, nil // A plan shows what it can see.
	}
	return c, c.secretsErr
}

// isAboutPassword reports whether a failure with the password or its Secrets leaves the server within reach.
func isAboutPassword(err error) bool {
	return problem.HasReason(problem.Of(err).OrNil(), v1alpha1.ReasonInvalidSecret) && !problem.Of(err).Outage || problem.IsAboutOneWrite(err)
}

func (o *object) compareSettings() (forgejo.UserEdit, diff.Diff) {
	var d diff.Diff
	spec, has := &o.obj.Spec, &o.has
	edit := forgejo.UserEdit{
		SourceID:      diff.Overlay(&d, "sourceID", spec.SourceID, has.SourceID),
		LoginName:     cmp.Or(diff.Overlay(&d, "loginName", spec.LoginName, has.LoginName), has.Login),
		Email:         diff.Field(&d, "email", diff.IgnoringCase(spec.Email, has.Email), has.Email),
		FullName:      diff.Field(&d, "fullName", marker.WantedText(spec.FullName, has.FullName, o.req.Marker()), has.FullName),
		Description:   diff.Field(&d, "description", spec.Description, has.Description),
		Website:       diff.Field(&d, "website", spec.Website, has.Website),
		Location:      diff.Field(&d, "location", spec.Location, has.Location),
		Visibility:    diff.Field(&d, "visibility", (*string)(spec.Visibility), has.Visibility),
		Admin:         diff.Field(&d, "admin", spec.Admin, has.IsAdmin),
		Active:        diff.Field(&d, "active", spec.Active, has.Active),
		Restricted:    diff.Field(&d, "restricted", spec.Restricted, has.Restricted),
		ProhibitLogin: diff.Field(&d, "prohibitLogin", spec.ProhibitLogin, has.ProhibitLogin),
	}
	if fields, hash := o.writeOnly(); hash != o.obj.Status.AppliedHash && !o.req.Observing() {
		edit.MaxRepoCreation, edit.AllowCreateOrganization = spec.MaxRepoCreation, spec.AllowCreateOrganization
		edit.AllowGitHook, edit.AllowImportLocal = spec.AllowGitHook, spec.AllowImportLocal
		for _, field := range fields {
			d = append(d, diff.Writes(field)...)
		}
	}
	// The server clears this when the user has chosen a password, so no other change may send it again.
	if want := spec.MustChangePassword; diff.Unreadable(&d, want != nil && !ptr.Equal(want, o.obj.Status.SentMustChangePassword) && !o.req.Observing(), fieldMustChange) {
		edit.MustChangePassword = want
	}
	d.WidensIf(!has.IsAdmin, "admin")
	d.WidensIf(!has.Active, "active")
	d.WidensIf(has.Restricted, "restricted")
	d.WidensIf(has.ProhibitLogin, "prohibitLogin")
	d.WidensIf(forgejo.MoreVisible(ptr.Deref(edit.Visibility, ""), has.Visibility), "visibility")
	d.WidensIf(ptr.Deref(spec.AllowGitHook, false), fieldGitHook)
	d.WidensIf(ptr.Deref(spec.AllowImportLocal, false), fieldImportLocal)
	// Whoever has the new address, or the new login, can sign in.
	d.Flag(diff.WidensAccess, "email", "sourceID", "loginName")
	return edit, d
}

// writeOnly returns the fields that are set and cannot be read back, and a digest of their values.
func (c *client) writeOnly() (fields []string, hash string) {
	spec := &c.obj.Spec
	if spec.MaxRepoCreation != nil {
		fields = append(fields, fieldMaxRepos)
	}
	if spec.AllowCreateOrganization != nil {
		fields = append(fields, fieldCreateOrganization)
	}
	if spec.AllowGitHook == nil && spec.AllowImportLocal == nil {
		// Without these, the digest stays the one that the first release stored.
		return fields, digest.Of(spec.MaxRepoCreation, spec.AllowCreateOrganization)
	}
	if spec.AllowGitHook != nil {
		fields = append(fields, fieldGitHook)
	}
	if spec.AllowImportLocal != nil {
		fields = append(fields, fieldImportLocal)
	}
	return fields, digest.Of(spec.MaxRepoCreation, spec.AllowCreateOrganization, spec.AllowGitHook, spec.AllowImportLocal)
}

func (c *changes) Apply(ctx context.Context) (managed.Object, error) {
	// The password comes first, so that it is stored even if another change is refused.
	if err := c.applyPassword(ctx); isAboutPassword(err) {
		return nil, cmp.Or(c.applyRestrictions(ctx), err)
	} else if err != nil {
		return nil, err
	}
	if err := c.applySettings(ctx); err != nil {
		return nil, err
	}
	api, name := c.req.API(), c.name(c.has.Login)
	if c.rename.Differs() {
		if err := c.req.Write(ctx, c.object, c.rename, forgejo.RenameUser(c.has.Login, name)); err != nil {
			return nil, remote.ExplainClash(ctx, api, resource.User, c.obj.Status.ID, name, err)
		}
	}
	after, err := api.User(ctx, name)
	if err == nil && c.password != nil && after.ID == c.has.ID {
		// The Secrets have the name too.
		err = c.password.Save(ctx, after.Login)
	}
	return c.wrap(after, err)
}

func (c *changes) applyPassword(ctx context.Context) error {
	switch {
	case c.secretsErr != nil:
		return c.secretsErr
	case c.hasGivenPassword():
		return c.applyGivenPassword(ctx)
	case c.password == nil:
		return nil
	case !c.password.Owed():
		return c.password.Save(ctx, c.has.Login)
	}
	return c.password.Reset(ctx, c.object, c.has.Login, func(fields diff.Diff) (string, error) {
		password := secrets.NewPassword()
		return password, c.setPassword(ctx, password, fields)
	})
}

func (c *changes) applySettings(ctx context.Context) error {
	if !c.settings.Differs() {
		return nil
	}
	_, restrictions := c.restrictions()
	changesMore := c.settings.Without(restrictions.Fields()...).Differs()
	if err := c.req.Write(ctx, c.object, c.settings, forgejo.EditUser(c.has.Login, c.edit)); forgejo.IsSettled(err) && changesMore {
		return cmp.Or(c.applyRestrictions(ctx), err)
	} else if err != nil {
		return err
	}
	if fields, hash := c.writeOnly(); hash != c.obj.Status.AppliedHash {
		c.req.SetVerified(fields...)
		c.obj.Status.AppliedHash = hash
	}
	if sent := c.edit.MustChangePassword; sent != nil {
		c.req.SetVerified(fieldMustChange)
		c.obj.Status.SentMustChangePassword = sent
	}
	return nil
}

// applyRestrictions sends what takes access away, when something else has failed.
func (c *changes) applyRestrictions(ctx context.Context) error {
	edit, d := c.restrictions()
	if !d.Differs() {
		return nil
	}
	return c.req.Write(ctx, c.object, d, forgejo.EditUser(c.has.Login, edit))
}

func (c *changes) restrictions() (forgejo.UserEdit, diff.Diff) {
	var d diff.Diff
	restriction := func(field string, want *bool, restricts, has bool) *bool {
		if want == nil || *want != restricts {
			return nil
		}
		return diff.Field(&d, field, want, has)
	}
	spec, edit := &c.obj.Spec, c.emptyEdit()
	edit.Admin = restriction("admin", spec.Admin, false, c.has.IsAdmin)
	edit.Active = restriction("active", spec.Active, false, c.has.Active)
	edit.Restricted = restriction("restricted", spec.Restricted, true, c.has.Restricted)
	edit.ProhibitLogin = restriction("prohibitLogin", spec.ProhibitLogin, true, c.has.ProhibitLogin)
	// These cannot be read, and are in the edit only if they are due.
	edit.AllowGitHook = restriction(fieldGitHook, c.edit.AllowGitHook, false, true)
	edit.AllowImportLocal = restriction(fieldImportLocal, c.edit.AllowImportLocal, false, true)
	return edit, d
}
