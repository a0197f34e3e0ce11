package repository

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// The API can neither read nor change a pull mirror's credentials, and does not show whether a pull has worked.

const mirrorCredentialsField = "migrate.credentialsSecretRef" //nolint:gosec // It is a name.

func (c *client) wantsMirror() bool { return c.spec.Migrate != nil && c.spec.Migrate.Mirror }

func (c *client) wantsMirrorCredentials() bool {
	return c.wantsMirror() && c.spec.Migrate.CredentialsSecretRef != nil
}

// checkMirrorSource returns a problem unless the repository mirrors what the spec says.
func (o *object) checkMirrorSource() *problem.Problem {
	if !o.wantsMirror() {
		return nil
	}
	if !o.has.Mirror {
		return problem.Stalled(v1alpha1.ReasonNotMirroring, "%s is not a mirror, and the server cannot make it one; to keep it so, remove spec.migrate, "+
			"or else delete it on the server, and then %s", o.has.FullName, problem.AskConsent(problem.Recreate))
	}
	has, want := address.Plain(o.has.OriginalURL), address.Plain(o.spec.Migrate.CloneAddr)
	if has != "" && !strings.EqualFold(strings.TrimSuffix(has, ".git"), strings.TrimSuffix(want, ".git")) {
		return problem.Stalled(v1alpha1.ReasonNotMirroring, "%s pulls from %.200s, which the API cannot change; "+
			"make spec.migrate.cloneAddr agree, or correct the address in the repository's settings", o.has.FullName, has)
	}
	return nil
}

func (o *object) checkMirrorRuns() *problem.Problem {
	lastRun := o.has.MirrorUpdated
	if !o.wantsMirror() || lastRun.Unix() <= 0 || !remote.MirrorIsOverdue(o.has.MirrorInterval, lastRun) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonNotMirroring, "%s has not tried to pull since %s; synchronize it in the repository's settings, "+
		"and check the server's [mirror] and [cron.update_mirrors] settings", o.has.FullName, lastRun.UTC().Format(time.RFC3339))
}

// hashCredentials returns a hash of nothing, a dot, and a hash of a mirror's credentials. The first tells a new hash key from new credentials.
func (c *client) hashCredentials(ctx context.Context, m forgejo.Migration) (string, error) {
	if !c.wantsMirrorCredentials() {
		return "", nil
	}
	key, err := c.req.Hash(ctx)
	if err != nil {
		return "", err
	}
	hash, err := c.req.Hash(ctx, m.AuthUsername, m.AuthPassword, m.AuthToken)
	return key[:8] + "." + hash, err
}

// checkMirrorCredentials returns a problem if the Secret no longer has what the server was given.
// Where nothing is known of that, it takes the Secret's word.
func (o *object) checkMirrorCredentials(ctx context.Context) error {
	status := &o.obj.Status
	if !o.wantsMirrorCredentials() {
		status.MirrorCredentials = ""
		o.req.SetVerified(mirrorCredentialsField)
		return nil
	}
	var m forgejo.Migration
	err := o.addCredentials(ctx, &m)
	if _, unusable := errors.AsType[*secrets.Error](err); unusable {
		return nil // The server has its own copy, and pulls without the Secret.
	} else if err != nil {
		return err
	}
	current, err := o.hashCredentials(ctx, m)
	if err != nil || current == status.MirrorCredentials {
		return err
	}
	key, hash, _ := strings.Cut(current, ".")
	// The value stands for these very credentials, so that an annotation which stays in a manifest confirms no later ones.
	confirmation := "entered-" + hash[:8]
	if strings.HasPrefix(status.MirrorCredentials, key) && o.req.Rotation() != confirmation {
		return problem.Stalled(v1alpha1.ReasonNotMirroring, "Secret %s has changed, and %s still pulls with the former credentials, which the API cannot change; "+
			"enter the new ones in the repository's settings and set the annotation %s to %q, or delete the repository on the server, and then %s",
			o.spec.Migrate.CredentialsSecretRef.Name, o.has.FullName, v1alpha1.AnnotationRotate, confirmation, problem.AskConsent(problem.Recreate))
	}
	status.MirrorCredentials = current
	return nil
}

func (o *object) OnAdoption(context.Context) error {
	o.obj.Status.MirrorCredentials, o.obj.Status.Files = "", nil
	o.req.SetUnverified(mirrorCredentialsField, o.wantsMirrorCredentials())
	return nil
}
