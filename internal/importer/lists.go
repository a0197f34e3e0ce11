package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// The names of an object's lists in the report.
const (
	teamsList         = "teams"
	collaboratorsList = "collaborators"
	branchRulesList   = "branchProtections"
	tagRulesList      = "tagProtections"
	labelsList        = "labels"
)

var attachedLists = map[v1alpha1.AttachedKind]string{
	attached.Webhook: "webhooks", attached.DeployKey: "deploy keys", attached.Secret: "Actions secrets", attached.Variable: "Actions variables", attached.PushMirror: "push mirrors",
}

// attachments are the lists that a repository has, and an organization in part.
type attachments struct {
	hooks       []forgejo.Hook
	keys        []forgejo.Key
	secrets     []forgejo.ActionsSecret
	variables   []forgejo.ActionsVariable
	mirrors     []forgejo.PushMirror
	runners     []forgejo.Runner
	issueLabels []forgejo.Label
	actionsOff  bool
	// known names all of the object's lists that have been read. Any other must not pass for an empty one.
	known []string
}

func (a *attachments) knows(list string) bool { return slices.Contains(a.known, list) }

// A reading fills in the lists of one object. One that the server withholds, or that is too large, is an omission, and any other failure ends it.
type reading struct {
	*server
	object string
	known  []string
	err    error
}

func into[T any](r *reading, list *[]T, field string, read func() ([]T, error)) bool {
	if r.err != nil {
		return false
	}
	items, err := read()
	size := forgejo.Size(items)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.size += size
	switch failure, ok := errors.AsType[*forgejo.Error](err); {
	case ok && (failure.Status == http.StatusForbidden || forgejo.IsNotFound(err) || forgejo.IsUnknownRoute(err)):
		r.omissions = append(r.omissions, Omission{Object: r.object, Field: field, Reason: "the server does not show it to this token: " + failure.Error()})
		return false
	case forgejo.IsTooLarge(err) && r.tooLarge < maxTooLarge:
		r.tooLarge++
		r.omissions = append(r.omissions, Omission{Object: r.object, Field: field, Reason: "it is too large: " + err.Error()})
		return false
	case r.size > totalMemory:
		err = fmt.Errorf("what the server has takes more than %d GiB of memory; import a part at a time with --owner", totalMemory>>30)
	}
	*list, r.known, r.err = items, append(r.known, field), err
	return err == nil
}

func (s *server) readOrganization(ctx context.Context, api *forgejo.Client, o *owner) error {
	r := &reading{server: s, object: "organization " + o.name}
	in := forgejo.Scope{Owner: o.name}
	into(r, &o.issueLabels, labelsList, func() ([]forgejo.Label, error) { return api.Labels(ctx, in) })
	into(r, &o.applications, "OAuth2 applications", func() ([]forgejo.Application, error) { return api.Applications(ctx, o.name) })
	r.readAttachments(ctx, api, in, &o.attachments, false)
	into(r, &o.teams, teamsList, func() ([]forgejo.Team, error) { return api.Teams(ctx, o.name) })
	o.members = map[int64][]forgejo.Account{}
	for _, team := range o.teams {
		var members []forgejo.Account
		if into(r, &members, "members of "+team.Name, func() ([]forgejo.Account, error) { return api.TeamMembers(ctx, team.ID) }) {
			o.members[team.ID] = members
		}
	}
	return r.err
}

func (s *server) readRepository(ctx context.Context, api *forgejo.Client, repo *repository, inOrganization bool, opts Options) error {
	r := &reading{server: s, object: repo.object().name}
	if opts.Existing.find(repo.object()) == nil {
		r.readFields(ctx, api, repo, inOrganization)
		r.readFiles(ctx, api, repo, opts.Files)
	}
	r.readAttachments(ctx, api, repo.Scope(), &repo.attachments, !repo.HasActions)
	if forgejo.IsRedirect(r.err) {
		return fmt.Errorf("%s was renamed while it was being read; run this again", repo.FullName)
	}
	return r.err
}

// readFields reads the lists that are fields of a repository's resource.
func (r *reading) readFields(ctx context.Context, api *forgejo.Client, repo *repository, inOrganization bool) {
	owner, name := repo.Owner.Login, repo.Name
	if inOrganization {
		into(r, &repo.teams, teamsList, func() ([]forgejo.Team, error) { return api.RepositoryTeams(ctx, owner, name) })
	}
	into(r, &repo.collaborators, collaboratorsList, func() (all []collaborator, _ error) {
		users, err := api.Collaborators(ctx, owner, name)
		for i := 0; i < len(users) && err == nil; i++ {
			all = append(all, collaborator{Account: users[i]})
			all[i].effective, err = api.EffectivePermission(ctx, owner, name, users[i].Login)
		}
		return all, err
	})
	into(r, &repo.branchRules, branchRulesList, func() ([]forgejo.BranchProtection, error) { return api.BranchProtections(ctx, owner, name) })
	into(r, &repo.tagRules, tagRulesList, func() ([]forgejo.TagProtection, error) { return api.TagProtections(ctx, owner, name) })
	into(r, &repo.issueLabels, labelsList, func() ([]forgejo.Label, error) { return api.Labels(ctx, repo.Scope()) })
}

func (r *reading) readAttachments(ctx context.Context, api *forgejo.Client, in forgejo.Scope, all *attachments, actionsOff bool) {
	into(r, &all.hooks, attachedLists[attached.Webhook], func() ([]forgejo.Hook, error) { return api.Hooks(ctx, in) })
	if in.IsRepository() {
		into(r, &all.keys, attachedLists[attached.DeployKey], func() ([]forgejo.Key, error) { return api.DeployKeys(ctx, in.Owner, in.Repository) })
		into(r, &all.mirrors, attachedLists[attached.PushMirror], func() ([]forgejo.PushMirror, error) { return api.PushMirrors(ctx, in.Owner, in.Repository) })
	}
	into(r, &all.secrets, attachedLists[attached.Secret], orNone(actionsOff, func() ([]forgejo.ActionsSecret, error) { return api.ActionsSecrets(ctx, in) }))
	into(r, &all.variables, attachedLists[attached.Variable], orNone(actionsOff, func() ([]forgejo.ActionsVariable, error) { return r.variables(ctx, api, in) }))
	into(r, &all.runners, "runners", orNone(actionsOff, func() ([]forgejo.Runner, error) { return r.listRunners(ctx, api, in) }))
	all.known, all.actionsOff = r.known, actionsOff
}

// orNone takes a 404 for an empty list if the unit is off, which makes Forgejo hide it.
func orNone[T any](off bool, read func() ([]T, error)) func() ([]T, error) {
	return func() ([]T, error) {
		items, err := read()
		if off && forgejo.IsNotFound(err) {
			return nil, nil
		}
		return items, err
	}
}

func (s *server) variables(ctx context.Context, api *forgejo.Client, in forgejo.Scope) ([]forgejo.ActionsVariable, error) {
	all, err := api.ActionsVariables(ctx, in)
	for i := 0; i < len(all) && err == nil && in.IsRepository() && !s.version.Has(forgejo.ListedVariableValues); i++ {
		all[i], err = api.ActionsVariable(ctx, in, all[i].Name)
	}
	return all, err
}

func (s *server) listRunners(ctx context.Context, api *forgejo.Client, in forgejo.Scope) ([]forgejo.Runner, error) {
	switch {
	case s.version.Has(forgejo.RunnerRegistration):
		return api.Runners(ctx, in)
	case s.version.Has(forgejo.GiteaRunnerList):
		return api.SelfRegisteredRunners(ctx, in)
	default:
		return nil, nil
	}
}

func (s *server) readGlobal(ctx context.Context, api *forgejo.Client) error {
	r := &reading{server: s, object: "the server"}
	into(r, &s.runners, "runners", func() ([]forgejo.Runner, error) { return s.listRunners(ctx, api, forgejo.WholeServer) })
	into(r, &s.hooks, "webhooks", func() ([]forgejo.Hook, error) { return api.SystemHooks(ctx) })
	return r.err
}

func (s *server) readUser(ctx context.Context, api *forgejo.Client, u *user) error {
	r := &reading{server: s, object: "user " + u.Login}
	into(r, &u.keys, "keys", func() ([]forgejo.Key, error) { return api.UserKeys(ctx, u.Login) })
	into(r, &u.gpgKeys, "GPG keys", func() ([]forgejo.GPGKey, error) { return api.GPGKeys(ctx, u.Login) })
	into(r, &u.applications, "OAuth2 applications", func() ([]forgejo.Application, error) { return api.Applications(ctx, u.Login) })
	into(r, &u.hooks, "webhooks", func() ([]forgejo.Hook, error) { return api.UserHooks(ctx, u.Login) })
	into(r, &u.variables, "Actions variables", func() ([]forgejo.ActionsVariable, error) { return api.UserVariables(ctx, u.Login) })
	if s.version.Has(forgejo.AdminTokenRoutes) {
		into(r, &u.tokens, "tokens", func() ([]forgejo.Token, error) { return api.TokensAsAdmin(ctx, u.Login) })
	}
	return r.err
}
