package repository

import (
	"cmp"
	"context"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// migrate starts the import if it may, and in every case returns a problem.
func (c *client) migrate(ctx context.Context) error {
	prepare := func() (change managed.Change, write forgejo.Write[forgejo.Repository], err error) {
		if err := c.checkMayImport(ctx); err != nil {
			return change, write, err
		}
		if change, err = c.creation(ctx); err != nil {
			return change, write, err
		}
		migration, err := c.migration(ctx, change.Into)
		change.Fields = append(change.Fields, diff.Sets("migrate.cloneAddr", address.Plain(migration.CloneAddr), "")...)
		if err == nil {
			c.obj.Status.SentSource = c.source()
			c.obj.Status.MirrorCredentials, err = c.hashCredentials(ctx, migration)
		}
		return change, forgejo.Migrate(migration), err
	}
	return managed.Detach(ctx, c.req, prepare, func(req *managed.Request, has forgejo.Repository) managed.Object {
		return &object{client: newClient(req, req.Object.(*v1alpha1.ForgejoRepository), references{}), has: has}
	})
}

// checkMayImport refuses an import of which the server would leave out a part without saying so.
func (c *client) checkMayImport(ctx context.Context) error {
	from := c.spec.Migrate
	if needs, limited := forgejo.ServiceNeeds(from.Service); limited && needsService(from) {
		if err := remote.Require(c.req.Instance(), needs, "spec.migrate.service: "+from.Service); err != nil {
			return err
		}
	}
	if !from.LFS {
		return nil
	}
	hasLFS, err := c.req.API().HasLFS(ctx)
	if err == nil && !hasLFS {
		return problem.Stalled(v1alpha1.ReasonUnsupported, "spec.migrate.lfs needs large file storage, which is off on the server; turn on its LFS_START_SERVER, or leave the field out")
	}
	return err
}

// needsService reports whether the import is of anything that plain Git does not have.
func needsService(from *v1alpha1.RepositoryMigration) bool {
	return from.Issues || from.Labels || from.Milestones || from.PullRequests || from.Releases
}

func (c *client) migration(ctx context.Context, owner *remote.Place) (forgejo.Migration, error) {
	from := c.spec.Migrate
	m := forgejo.Migration{
		Owner: owner.RemoteName, Name: c.name(""), Description: c.req.Marker(), Private: c.createsPrivate(),
		CloneAddr: from.CloneAddr, Service: cmp.Or(from.Service, "git"), Mirror: from.Mirror, LFS: from.LFS, LFSEndpoint: from.LFSEndpoint, Wiki: from.Wiki,
		Issues: from.Issues, Labels: from.Labels, Milestones: from.Milestones, PullRequests: from.PullRequests, Releases: from.Releases,
	}
	return m, c.addCredentials(ctx, &m)
}

// The keys under which a Secret has the credentials for CodeCommit's API.
const keyAccessKeyID, keySecretAccessKey = "accessKeyID", "secretAccessKey"

func (c *client) addCredentials(ctx context.Context, m *forgejo.Migration) error {
	from := c.spec.Migrate
	if from.CredentialsSecretRef == nil {
		return nil
	}
	source, err := c.req.ReadSecret(ctx, *from.CredentialsSecretRef)
	switch {
	case err != nil:
	case source.Has(secrets.KeyToken):
		m.AuthToken, err = source.Word(secrets.KeyToken)
	case source.Has(secrets.KeyUsername):
		m.AuthUsername, _ = source.Word(secrets.KeyUsername)
		m.AuthPassword, err = source.Value(secrets.KeyPassword)
	default:
		err = source.Invalid(`has neither "token" nor "username" and "password"; add them`)
	}
	if err != nil || from.Service != "codecommit" {
		return err
	}
	if m.AccessKeyID, err = source.Word(keyAccessKeyID); err != nil {
		return err
	}
	m.SecretAccessKey, err = source.Word(keySecretAccessKey)
	return err
}

// wantedUnits returns what the wiki and the releases should be. Where an import of one turns
// off the other, that is undone by the edit which removes the marker, unless the spec has a say.
func (o *object) wantedUnits() (wiki, releases *bool) {
	spec, from := o.spec, o.spec.Migrate
	if from == nil || from.Wiki == from.Releases || !o.isMarked() || remote.VersionOf(o.req.Instance()).Has(forgejo.ImportKeepsUnits) {
		return spec.HasWiki, spec.HasReleases
	}
	return cmp.Or(spec.HasWiki, new(true)), cmp.Or(spec.HasReleases, new(true))
}

// Progress goes by what little the server shows. It calls a repository empty until it has all the Git
// data, and a mirror has no interval until then. Of anything that is imported after that there is no sign.
func (o *object) Progress() (finished, empty bool) {
	from := o.spec.Migrate
	if from == nil || o.FromFormerSource() {
		return false, o.has.Empty
	}
	moreThanGit := from.LFS || from.Wiki || needsService(from)
	return !moreThanGit && !o.has.Empty && (!o.has.Mirror || o.has.MirrorInterval != ""), o.has.Empty
}
