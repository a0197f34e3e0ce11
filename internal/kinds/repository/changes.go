package repository

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/issuelabel"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
)

type changes struct {
	repo *object
	edit forgejo.RepositoryEdit
	// If owner differs, nothing after it is compared: the lists mean something only under the right owner.
	settings, owner diff.Diff

	topics        diff.Diff
	teams         reference.Changes
	collaborators collaboratorChanges
	branches      branchChanges
	tags          tagChanges
	labels        issuelabel.Changes
	files         fileChanges
	exclusive     managed.ExclusiveChanges
	// unread is why a list could not be compared.
	unread error
}

var _ interface {
	managed.Describer
	managed.Incomplete
} = (*changes)(nil)

func (o *object) Compare(ctx context.Context) (managed.Changes, error) { return o.compare(ctx) }

// Unmet returns the first part of the lists that cannot take effect as it is written.
func (c *changes) Unmet() error {
	return cmp.Or(c.repo.checkContradictions(), c.branches.unmet, c.tags.unmet, c.repo.checkLevelsAgree(), c.exclusive.Unmet(), c.labels.Unmet(), c.files.unmet, c.repo.checkGiven())
}

func (o *object) compare(ctx context.Context) (*changes, error) {
	o.standardize()
	c := &changes{repo: o}
	if o.req.Compares(settingsPiece) {
		c.edit, c.settings = o.compareSettings()
	}
	if diff.Value(&c.owner, !o.owner.Is(o.has.Owner), o.owner.Field, o.owner.RemoteName, o.has.Owner.Login) {
		c.owner.Flag(diff.WidensAccess, o.owner.Field)
		return c, nil
	}
	if topics := o.spec.Topics; topics != nil && o.req.Compares(settingsPiece) {
		diff.Value(&c.topics, !diff.SameNames(*topics, o.has.Topics), "topics", *topics, append([]string{}, diff.LowerSet(o.has.Topics)...))
	}
	var failed failures
	failed.try(
		func() error { return into(ctx, &c.teams, o.compareTeams) },
		func() error { return into(ctx, &c.collaborators, o.compareCollaborators) },
		func() error { return into(ctx, &c.branches, o.compareBranchRules) },
		func() error { return into(ctx, &c.tags, o.compareTagRules) },
		func() error { return into(ctx, &c.labels, o.compareLabels) },
		func() error { return into(ctx, &c.files, o.compareFiles) },
		func() error { return into(ctx, &c.exclusive, o.compareExclusive) },
	)
	// A comparison with a gap is worth acting on only if the rest has something to change.
	if failed.err != nil && (failed.ended || o.req.Observing() || o.req.Previewing() || !c.Items().Differs()) {
		return nil, failed.err
	}
	c.unread = failed.err
	return c, nil
}

// into keeps the result of a comparison only if that is complete. The zero value changes nothing.
func into[T any](ctx context.Context, result *T, compare func(context.Context) (T, error)) error {
	compared, err := compare(ctx)
	if err == nil {
		*result = compared
	}
	return err
}

func (c *changes) Items() diff.Diff { return slices.Concat(c.settings, c.owner, c.lists()) }

func (c *changes) lists() diff.Diff {
	return slices.Concat(c.topics, c.teams.Items(), c.collaborators.items(), c.labels.Diff, c.refusedByArchive())
}

func (c *changes) protections() diff.Diff { return slices.Concat(c.branches.items, c.tags.items) }

// refusedByArchive returns the part of the lists that an archived repository does not take.
func (c *changes) refusedByArchive() diff.Diff {
	return slices.Concat(c.protections(), c.files.items, c.exclusive.Diff)
}

// Describe records what the server does not show, such as the collaborators' grants.
func (c *changes) Describe() {
	c.files.describe()
	c.repo.req.NoteEffective(c.repo.effective, func(field string) bool { return c.repo.Checks(field) && !c.owner.Differs() && c.unread == nil })
	if c.repo.bare {
		c.repo.req.ChangeStandardsRecord(func(record *v1alpha1.StandardsStatus) { record.Files = c.repo.obj.Status.Files })
	}
	c.exclusive.Describe()
	if !c.owner.Differs() && c.repo.req.Compares(collaboratorsPiece) && (c.unread == nil || c.collaborators.grants != nil) {
		c.repo.obj.Status.Collaborators = c.collaborators.grants
	}
}

func (c *changes) Apply(ctx context.Context) (_ managed.Object, err error) {
	o := c.repo
	o.untouched = false
	var failed failures
	contentFinished := failed.note(o.finishContent(ctx))
	if failed.ended {
		return nil, failed.err
	}
	if c.owner.Differs() {
		if c, err = o.transfer(ctx); err != nil {
			return nil, err
		}
	}
	if !contentFinished {
		// The marker stays, as the sign that the commit is still to be made.
		c.edit.Description, c.settings = nil, c.settings.Without("description")
	}
	// A branch becomes the default one only when it is protected.
	switchLast := c.edit.DefaultBranch != nil && o.guardsBranches()
	if !c.lists().Differs() && !switchLast {
		return o, cmp.Or(o.patch(ctx, managed.Change{Fields: c.settings}, c.edit), failed.err, c.unread)
	}

	// An archived repository takes no protections, so it is archived last. One whose spec
	// does not say is never unarchived: after a crash nobody would know to put that back.
	archiveLast := ptr.Deref(o.spec.Archived, false) && (c.protections().Differs() || switchLast || !o.has.Archived && c.refusedByArchive().Differs())
	if archiveLast && o.has.Archived && o.req.RepeatsNotApplied() {
		// Opening the archive at each resync, for what the server has ignored before, would do only harm.
		return o, nil
	}
	// A repository that is being made, or has no commit, gets its files before its protections. In any other, these hold for the files too.
	filesFirst := o.isMarked() || o.has.Empty
	applyFilesIf := func(now bool) func() error {
		return func() error {
			if !now || !c.files.items.Differs() {
				return nil
			}
			return o.applyFiles(ctx)
		}
	}
	edit, change, because := c.edit, managed.Change{Fields: c.settings}, slices.Concat(c.settings, c.lists())
	if archiveLast {
		change = managed.Change{Fields: c.settings.Without("archived"), Because: because}
		edit.Archived = diff.Field(&change.Fields, "archived", new(false), o.has.Archived)
	}
	if switchLast {
		edit.DefaultBranch, change.Fields = nil, change.Fields.Without(defaultBranchField)
	}
	if !failed.note(o.patch(ctx, change, edit)) && (failed.ended || !failed.note(o.recoverFromPatch(ctx, change, edit))) {
		return nil, failed.err
	}
	// Access comes before the protections, because these list only those who have access.
	failed.try(
		applyFilesIf(filesFirst),
		func() error { return o.applyTopics(ctx, c.topics) },
		func() error { return o.applyTeams(ctx, c.teams) },
		func() error { return o.applyCollaborators(ctx, c.collaborators) },
	)
	protected := failed.try(func() error { return c.branches.apply(ctx) })
	failed.try(
		func() error { return c.tags.apply(ctx, o) },
		func() error { return c.applyExclusive(ctx) },
		func() error { return c.applyLabels(ctx) },
		applyFilesIf(!filesFirst && protected),
	)
	if switchLast {
		failed.try(func() error { return c.switchDefaultBranch(ctx) })
	}
	if archiveLast {
		archive := managed.Change{Fields: diff.Sets("archived", true, false), Because: because}
		failed.note(o.patch(ctx, archive, forgejo.RepositoryEdit{Archived: new(true)}))
	}
	failed.note(c.unread)
	if failed.err == nil && c.topics.Differs() {
		return o, o.reload(ctx)
	}
	return o, failed.err
}

// recoverFromPatch readies the repository for its lists after an edit that failed.
// That may have gone far enough to rename it, and not far enough to unarchive it.
func (o *object) recoverFromPatch(ctx context.Context, change managed.Change, edit forgejo.RepositoryEdit) error {
	if err := o.reload(ctx); err != nil {
		return err
	}
	if !o.has.Archived || ptr.Deref(edit.Archived, true) || !change.Fields.Without("archived").Differs() {
		return nil
	}
	return o.patch(ctx, managed.Change{Fields: diff.Sets("archived", false, true), Because: change.Because}, forgejo.RepositoryEdit{Archived: new(false)})
}

func (o *object) applyTopics(ctx context.Context, d diff.Diff) error {
	if !d.Differs() {
		return nil
	}
	return o.req.Write(ctx, o, d, forgejo.SetTopics(o.has.Owner.Login, o.has.Name, diff.LowerSet(*o.spec.Topics)))
}

func (o *object) reload(ctx context.Context) error {
	has, err := o.req.API().RepositoryByID(ctx, o.has.ID)
	if err == nil {
		o.has = has
	}
	return err
}

// transfer gives the repository to the spec's owner, and returns what is left to change there.
func (o *object) transfer(ctx context.Context) (*changes, error) {
	// The transfer may wait for consent, and the repository must not stay public meanwhile.
	if err := o.makePrivate(ctx); err != nil {
		return nil, err
	}
	from := o.has
	if !o.req.Consents(problem.Transfer) {
		return nil, problem.Stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "repository %s belongs to %s, not to %s; name that owner in the spec, or, to transfer it, %s",
			o.obj.Status.RemoteName, from.Owner.Login, o.owner.RemoteName, problem.AskConsent(problem.Transfer))
	}
	to, err := o.confirmOwner(ctx)
	if err != nil {
		return nil, err
	}
	change := managed.Change{Object: o, Into: to, Fields: diff.Sets(o.owner.Field, to.RemoteName, from.Owner.Login)}
	if _, err := managed.Send(ctx, o.req, change, forgejo.TransferRepository(from.Owner.Login, from.Name, to.RemoteName)); err != nil {
		return nil, err
	}
	if err := o.reload(ctx); err != nil {
		return nil, err
	}
	if o.owner.Is(o.has.Owner) {
		o.ownerKind = o.owner.Kind.Name
		o.req.Event(corev1.EventTypeNormal, "Transferred", "repository %s was transferred to %s", from.FullName, o.has.Owner.Login)
	}
	left, err := o.compare(ctx)
	if err != nil {
		return nil, err
	}
	left.Describe()
	return left, o.req.NoteDrift(ctx, left.Items())
}
