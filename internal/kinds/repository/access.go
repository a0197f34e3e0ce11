package repository

import (
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// asAccount lets a list of references compare a team, which has no creation time.
func asAccount(team forgejo.Team) forgejo.Account {
	return forgejo.Account{ID: team.ID, Login: team.Name}
}

func (o *object) compareTeams(ctx context.Context) (c reference.Changes, err error) {
	if o.teams == nil || !o.req.Compares(teamsPiece) {
		return c, nil
	}
	linked, err := o.linkedTeams(ctx)
	if err != nil {
		return c, err
	}
	var has []forgejo.Account
	for _, team := range linked {
		if spared := team.HasEveryRepository() || o.effective.Spares(standard.Teams, strings.ToLower(team.Name)); !spared || o.teams.EntryFor(asAccount(team)) != nil {
			has = append(has, asAccount(team))
		}
	}
	if err := o.checkGivenTeams(ctx, has); err != nil {
		return c, err
	}
	return o.req.Comparer().Compare(ctx, o.teams, has)
}

func (o *object) linkedTeams(ctx context.Context) ([]forgejo.Team, error) {
	switch {
	case o.linked != nil:
		return o.linked, nil
	case o.untouched && len(o.teams.Entries) > 0:
		// Linking needs this list anyway.
		all, err := o.teamsOfOwner(ctx)
		return slices.DeleteFunc(slices.Clone(all), func(team forgejo.Team) bool { return !team.HasEveryRepository() }), err
	default:
		return o.read.teams.get(ctx, o, o.req.API().RepositoryTeams)
	}
}

func (o *object) teamsOfOwner(ctx context.Context) (_ []forgejo.Team, err error) {
	if o.ownersTeams == nil {
		o.ownersTeams, err = o.req.API().Teams(ctx, o.has.Owner.Login)
	}
	return o.ownersTeams, err
}

func (o *object) applyTeams(ctx context.Context, c reference.Changes) error {
	org, repo := o.has.Owner.Login, o.has.Name
	link := func(entry *reference.Reference, d diff.Diff) error {
		all, err := o.teamsOfOwner(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(team forgejo.Team) bool { return entry.Is(asAccount(team)) })
		if i < 0 {
			return problem.Transient(v1alpha1.ReasonDependencyNotReady, "organization %s has no team %s; create it there, or correct spec.teams", org, entry.RemoteName).On(entry.Need())
		}
		if err := o.req.CheckTeamShared(all[i].ID, o.Identity().Parent()); err != nil && !o.isGiven(entry) {
			return err
		}
		return o.req.Write(ctx, o, d, forgejo.LinkTeam(org, repo, all[i].ID))
	}
	unlink := func(team forgejo.Account, d diff.Diff) error {
		return o.req.Write(ctx, o, d, forgejo.UnlinkTeam(org, repo, team.ID))
	}
	var failed failures
	applyEach(&failed, c, link, unlink)
	return failed.err
}

// applyEach is [reference.Changes.Apply] for a list in which no entry depends on another.
// A grant that is refused thus keeps nobody's access from being taken away.
func applyEach(failed *failures, c reference.Changes, add func(*reference.Reference, diff.Diff) error, remove func(forgejo.Account, diff.Diff) error) {
	tryAdd := func(entry *reference.Reference, d diff.Diff) (pending error) {
		failed.try(func() error {
			err := add(entry, d)
			if problem.HasReason(err, v1alpha1.ReasonDependencyNotReady) {
				pending, err = err, nil
			}
			return err
		})
		return pending
	}
	tryRemove := func(account forgejo.Account, d diff.Diff) error {
		failed.try(func() error { return remove(account, d) })
		return nil
	}
	failed.note(c.Apply(tryAdd, tryRemove))
}

// The server does not show a collaborator's grant, only the access from all sources together. The status
// remembers both, and the grant is sent again when either the spec or that access has changed.

type collaboratorChanges struct {
	// levels are those of the users who are on the list and should be.
	levels []levelChange
	list   reference.Changes
	// grants are what the status should remember.
	grants []v1alpha1.CollaboratorStatus
}

type levelChange struct {
	diff.Diff
	user  forgejo.Account
	level v1alpha1.Permission
}

func (c collaboratorChanges) items() (d diff.Diff) {
	for _, level := range c.levels {
		d = append(d, level.Diff...)
	}
	return append(d, c.list.Items()...)
}

func (o *object) compareCollaborators(ctx context.Context) (c collaboratorChanges, _ error) {
	if o.collaborators == nil || !o.req.Compares(collaboratorsPiece) {
		return c, nil
	}
	has, err := o.req.API().Collaborators(ctx, o.has.Owner.Login, o.has.Name)
	if err != nil {
		return c, err
	}
	for _, grant := range o.obj.Status.Collaborators {
		if slices.ContainsFunc(has, func(user forgejo.Account) bool { return user.ID == grant.ID && o.collaborators.EntryFor(user) != nil }) {
			c.grants = append(c.grants, grant)
		}
	}
	for _, user := range has {
		if entry := o.collaborators.EntryFor(user); entry != nil && entry.Pending == nil {
			if err := o.compareLevel(ctx, &c, user); err != nil {
				return c, err
			}
		}
	}
	c.list, err = o.req.Comparer().Compare(ctx, o.collaborators, has)
	return c, err
}

func (o *object) compareLevel(ctx context.Context, c *collaboratorChanges, user forgejo.Account) error {
	effective, err := o.req.API().EffectivePermission(ctx, o.has.Owner.Login, o.has.Name, user.Login)
	if err != nil {
		return err
	}
	change := levelChange{user: user, level: o.wantedLevel(user)}
	granted := forgejo.AtLeast(effective, string(change.level))
	if !o.req.Observing() {
		grant := v1alpha1.CollaboratorStatus{ID: user.ID, Permission: change.level, Effective: effective}
		// A grant that is not on record, as after an adoption, is taken to be right if the access is.
		if effective == string(change.level) && !slices.ContainsFunc(c.grants, isOf(user)) {
			c.grants = append(c.grants, grant)
		}
		granted = slices.Contains(c.grants, grant)
	}
	diff.Entry(&change.Diff, !granted, o.collaborators.Field, "level of "+user.Login, map[string]string{user.Login: string(change.level)}, map[string]string{user.Login: effective})
	change.WidensIf(!forgejo.AtLeast(effective, string(change.level)), o.collaborators.Field)
	c.levels = append(c.levels, change)
	return nil
}

func isOf(user forgejo.Account) func(v1alpha1.CollaboratorStatus) bool {
	return func(grant v1alpha1.CollaboratorStatus) bool { return grant.ID == user.ID }
}

// wantedLevel returns that of the first entry for the user.
func (o *object) wantedLevel(user forgejo.Account) v1alpha1.Permission {
	return (*o.spec.Collaborators)[slices.Index(o.collaborators.Entries, o.collaborators.EntryFor(user))].Permission
}

func (o *object) applyCollaborators(ctx context.Context, c collaboratorChanges) error {
	add := func(entry *reference.Reference, d diff.Diff) error {
		user, err := o.req.Confirm(ctx, entry)
		if err != nil {
			return err
		}
		return o.grant(ctx, levelChange{d, user, o.wantedLevel(user)})
	}
	remove := func(user forgejo.Account, d diff.Diff) error {
		return o.req.Write(ctx, o, d, forgejo.RemoveCollaborator(o.has.Owner.Login, o.has.Name, user.Login))
	}
	var failed failures
	for _, change := range c.levels {
		if change.Differs() {
			failed.try(func() error { return o.grant(ctx, change) })
		}
	}
	applyEach(&failed, c.list, add, remove)
	return failed.err
}

// checkLevelsAgree finds a user who is listed twice with different permissions, of which only the first is granted.
func (o *object) checkLevelsAgree() error {
	levels := map[string]v1alpha1.Permission{}
	for i, collaborator := range ptr.Deref(o.spec.Collaborators, nil) {
		name := strings.ToLower(o.collaborators.Entries[i].Name())
		if first, listed := levels[name]; listed && name != "" && first != collaborator.Permission {
			return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.collaborators gives %s both %s and %s; list the user once", name, first, collaborator.Permission)
		}
		levels[name] = collaborator.Permission
	}
	return nil
}

func (o *object) grant(ctx context.Context, c levelChange) error {
	if !c.user.Active && remote.SeesEverything(o.req.Instance()) {
		// The server would answer 500, which says nothing.
		return problem.Transient(v1alpha1.ReasonDependencyNotReady, "user %s is not active, and so cannot be given a collaborator's permission; activate the user, or take them out of spec.collaborators",
			c.user.Login).On(o.collaborators.EntryFor(c.user).Need())
	}
	if err := o.req.CheckUserShared(c.user); err != nil {
		return err
	}
	if err := o.req.Write(ctx, o, c.Diff, forgejo.SetCollaborator(o.has.Owner.Login, o.has.Name, c.user.Login, string(c.level))); err != nil {
		return err
	}
	effective, err := o.req.API().EffectivePermission(ctx, o.has.Owner.Login, o.has.Name, c.user.Login)
	if err != nil {
		return err
	}
	status := &o.obj.Status
	status.Collaborators = append(slices.DeleteFunc(status.Collaborators, isOf(c.user)), v1alpha1.CollaboratorStatus{ID: c.user.ID, Permission: c.level, Effective: effective})
	return nil
}
