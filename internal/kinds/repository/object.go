package repository

import (
	"cmp"
	"context"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
)

type object struct {
	*client
	has forgejo.Repository
	// ownerKind is empty until it is known whether a user or an organization owns the repository.
	ownerKind string
	// linked, if set, are its teams as a shared reading has them.
	linked []forgejo.Team
	// untouched means that it was made a moment ago, from no template, and has been sent nothing since. Its lists need no reading.
	untouched bool
	// ownersTeams is nil until they are read.
	ownersTeams []forgejo.Team
	// patterns pays for reading and comparing the globs of branch protections.
	patterns pattern.Budget
	// required are the branches of each required protection, by its name.
	required map[v1alpha1.RefPattern][]pattern.Branches
	// bare means that the object stands for what standards require, and not for its resource.
	bare bool
	read readings
}

var _ interface {
	managed.Standalone
	managed.Standardized
	managed.Describer
	managed.Sourced
	managed.AdoptionHandler
	managed.UpToDateHandler
} = (*object)(nil)

func (o *object) Identity() remote.Identity {
	id := remote.Identity{ID: o.has.ID, CreatedAt: o.has.CreatedAt, Name: o.has.FullName, URL: o.has.HTMLURL, Text: o.has.Description, ParentID: o.has.Owner.ID}
	if o.ownerKind != "" {
		id.Place = remote.AccountPlace(o.ownerKind, o.has.Owner)
	}
	return id
}

func (o *object) isMarked() bool { return strings.Contains(o.has.Description, o.req.Marker()) }

func (o *object) Describe() {
	status := &o.obj.Status
	status.CloneURL, status.SSHURL = o.has.CloneURL, o.has.SSHURL
	status.SentSource, status.MirrorDiffers = "", o.checkMirrorSource() != nil
}

func (o *object) Authorize(ctx context.Context) error {
	kind, err := remote.KindOfOwner(ctx, o.req.API(), o.has, cmp.Or(o.Identity().Parent(), o.obj.Status.Parent))
	if err != nil {
		return err
	}
	o.ownerKind = kind
	return o.req.PermitOwner(o.Identity().Place)
}

// InUse does not count the one commit that spec.init makes.
func (o *object) InUse(ctx context.Context) (bool, error) {
	if o.has.Empty || o.spec.Init == nil {
		return !o.has.Empty, nil
	}
	oneCommit, err := o.req.API().HasOneCommit(ctx, o.has.Owner.Login, o.has.Name)
	return !oneCommit, err
}

func (o *object) CheckExists(ctx context.Context) error {
	_, err := o.req.API().RepositoryByID(ctx, o.has.ID)
	return err
}

func (o *object) Keep(ctx context.Context, policy v1alpha1.DeletionPolicy) error {
	if err := o.finishBeforeKeeping(ctx, policy); err != nil {
		return err
	}
	var d diff.Diff
	var edit forgejo.RepositoryEdit
	if unmarked := marker.WantedText(nil, o.has.Description, o.req.Marker()); unmarked != nil {
		edit.Description = diff.Field(&d, "description", cmp.Or(o.spec.Description, unmarked), o.has.Description)
	}
	if policy == v1alpha1.DeletionArchive {
		if o.has.Mirror {
			return problem.Stalled(v1alpha1.ReasonInvalidSpec, "%s is a mirror, which cannot be archived; choose another spec.deletionPolicy", o.has.FullName)
		}
		edit.Archived = diff.Field(&d, "archived", new(true), o.has.Archived)
	}
	if !d.Differs() {
		return nil
	}
	after, err := managed.Send(ctx, o.req, managed.Change{Object: o, Fields: d}, forgejo.EditRepository(o.has.Owner.Login, o.has.Name, edit))
	if err == nil && edit.Archived != nil && !after.Archived {
		return problem.Stalled(v1alpha1.ReasonNotApplied, "the server did not archive %s; choose another spec.deletionPolicy", after.FullName)
	}
	return err
}

func (o *object) Delete(ctx context.Context) error {
	return o.req.Write(ctx, o, nil, forgejo.DeleteRepository(o.has.Owner.Login, o.has.Name))
}
