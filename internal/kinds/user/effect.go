package user

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// The fields that cannot be read back.
const (
	fieldMaxRepos           = "maxRepoCreation"
	fieldCreateOrganization = "allowCreateOrganization"
	fieldGitHook            = "allowGitHook"
	fieldImportLocal        = "allowImportLocal"
	fieldMustChange         = "mustChangePassword"
)

// OnUpToDate looks for what the server has stored, and yet does not go by.
func (o *object) OnUpToDate(ctx context.Context) error {
	fields, hash := o.writeOnly()
	o.obj.Status.AppliedHash = hash
	for _, field := range []string{fieldMaxRepos, fieldCreateOrganization, fieldGitHook, fieldImportLocal} {
		if !slices.Contains(fields, field) {
			o.req.SetVerified(field)
		}
	}
	if o.obj.Spec.MustChangePassword == nil {
		o.obj.Status.SentMustChangePassword = nil
		o.req.SetVerified(fieldMustChange)
	}
	if o.req.Observing() {
		return nil
	}
	o.forgetGivenPassword()
	return problem.InTurn(func() error { return o.checkPassword(ctx) }, o.checkLimitsApply)
}

func (o *object) checkLimitsApply() error {
	var field string
	switch spec := &o.obj.Spec; {
	case !o.has.IsAdmin:
		return nil
	case ptr.Deref(spec.MaxRepoCreation, -1) >= 0:
		field = fieldMaxRepos
	case !ptr.Deref(spec.AllowCreateOrganization, true):
		field = fieldCreateOrganization
	case !ptr.Deref(spec.AllowGitHook, true):
		field = fieldGitHook
	case !ptr.Deref(spec.AllowImportLocal, true):
		field = fieldImportLocal
	default:
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonNotApplied, "user %s is a site admin, whom spec.%s does not limit; leave it out, or set spec.admin: false", o.has.Login, field)
}

func (o *object) checkPassword(ctx context.Context) error {
	password := o.given.value
	if o.password != nil {
		if err := o.password.CheckKept(); err != nil {
			return err
		}
		password = o.password.Value
	}
	if password == "" || o.req.Unverified(fieldGivenPassword) {
		return nil
	}
	if o.has.SourceID != 0 {
		// Most login sources check the password themselves, and the server then accepts a new one without keeping it.
		if !o.req.Unverified(secrets.KeyPassword) {
			o.obj.Status.Unverified = append(o.obj.Status.Unverified, secrets.KeyPassword)
		}
		return nil
	}
	if !o.has.CanSignIn() || o.mustChangePassword() {
		return nil
	}
	return remote.CheckSignIn(o.req.Instance(), o.req.Conditions().Ready(), o.has.Login, secrets.KeyPassword, func() error {
		return o.req.API().TryPassword(ctx, o.has.Login, password)
	})
}
