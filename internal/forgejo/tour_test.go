package forgejo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

const (
	userKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK52SigR+xkKLpz6KDgWEdlDqafEMtUVNBErpSxYvyw8"
	deployKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKJ/p5QbQ9/U0rcAuWXJAk72x7cmA7DJ5r2XWzQBHoFD"
)

// arbitrary matches what two servers may choose differently, unless it is empty.
var arbitrary = regexp.MustCompile(`"(id|created|created_at|\w+_url|sha|sha1|merge_base|repo_id|token|token_last_eight|client_id|client_secret)":([1-9]\d*|"[^"]+")`)

// A transcript has a line for each of a server's answers.
type transcript struct {
	*testing.T
	lines []string
}

func (s *transcript) note(value any, err error) {
	text, errJSON := json.Marshal(value)
	check(s.T, errJSON)
	if err != nil {
		text = fmt.Append(nil, "status ", forgejo.StatusOf(err), ", not found: ", forgejo.IsNotFound(err))
	}
	_, _, line, _ := runtime.Caller(2)
	s.lines = append(s.lines, fmt.Sprintf("line %d: %s", line, arbitrary.ReplaceAll(text, []byte(`"$1":…`))))
}

// got and did are for calls that must succeed, and refused for one that must not.
func (s *transcript) got(value any, err error) { s.Helper(); check(s.T, err); s.note(value, nil) }
func (s *transcript) did(err error)            { s.Helper(); check(s.T, err); s.note(nil, nil) }

func (s *transcript) refused(err error) {
	s.Helper()
	if forgejo.StatusOf(err) < http.StatusMultipleChoices {
		s.Errorf("expected a refusal, got %v", err)
	}
	s.note(nil, err)
}

func errorOf[T any](_ T, err error) error { return err }

// tour makes, reads, changes and removes an object of each kind.
func tour(t *testing.T, url string, admin *testenv.Gitea) []string {
	s, c := &transcript{T: t}, clientFor(url, admin.Token)
	c.BasicAuth = func(context.Context) (string, string, error) { return admin.Admin, admin.Password, nil }
	ctx := t.Context()
	s.did(c.CheckTemplate(ctx, forgejo.Licenses, "MIT"))
	s.refused(c.CheckTemplate(ctx, forgejo.Gitignores, "Nonsense"))
	tourAccounts(s, c)
	team := tourTeams(s, c)
	tourRepositories(s, c)
	tourAccess(s, c, team)
	tourHooks(s, c, forgejo.Scope{Owner: "guild", Repository: "atlas"})
	tourHooks(s, c, forgejo.Scope{Owner: "guild"})
	tourCredentials(s, c)
	tourActions(s, c, forgejo.Scope{Owner: "guild", Repository: "atlas"})
	tourActions(s, c, forgejo.Scope{Owner: "guild"})
	tourLabels(s, c, forgejo.Scope{Owner: "guild", Repository: "atlas"})
	tourLabels(s, c, forgejo.Scope{Owner: "guild"})
	tourFiles(s, c, admin.Admin)
	tourGPGKeys(s, c)
	tourRunners(s, c)
	s.got(c.CountPackages(ctx, "ada"))
	address, err := c.OwnAddress(ctx)
	s.got(strings.HasSuffix(address, "/api/swagger"), err)

	s.refused(forgejo.DeleteOrganization("guild").Do(ctx, c))
	s.did(forgejo.TransferRepository("guild", "atlas", "ada").Do(ctx, c))
	s.got(c.Repository(ctx, "ada", "atlas"))
	s.refused(forgejo.DeleteUser("ada").Do(ctx, c))
	s.did(forgejo.DeleteRepository("ada", "atlas").Do(ctx, c))
	s.refused(errorOf(c.Repository(ctx, "ada", "atlas")))
	s.did(forgejo.DeleteTeam(team).Do(ctx, c))
	s.refused(errorOf(c.Team(ctx, team)))
	s.did(forgejo.DeleteOrganization("guild").Do(ctx, c))
	s.did(forgejo.DeleteUser("ada").Do(ctx, c))
	s.refused(errorOf(c.Account(ctx, "ada")))
	return s.lines
}

func tourAccounts(s *transcript, c *forgejo.Client) {
	ctx, user := s.Context(), forgejo.NewUser{Name: "lovelace", Email: "ada@example.test", FullName: "Ada", Password: "a long password"}
	made, err := forgejo.CreateUser(user).Send(ctx, c)
	s.got(made, err)
	s.refused(errorOf(forgejo.CreateUser(user).Send(ctx, c)))
	s.did(forgejo.EditUser("lovelace", forgejo.UserEdit{LoginName: "lovelace", Description: new("text"), Location: new("London"), Visibility: new("limited")}).Do(ctx, c))
	s.did(forgejo.RenameUser("lovelace", "ada").Do(ctx, c))
	s.refused(errorOf(c.User(ctx, "lovelace")))
	s.got(c.User(ctx, "ADA"))
	s.got(c.UsersWithID(ctx, made.ID))
	s.got(c.SearchUsers(ctx, "ada"))
	s.got(c.CountUsers(ctx))

	s.got(forgejo.CreateOrganization("club", forgejo.OrganizationProfile{FullName: "Club", Visibility: "private"}).Send(ctx, c))
	s.refused(errorOf(forgejo.CreateOrganization("Ada", forgejo.OrganizationProfile{}).Send(ctx, c)))
	s.did(forgejo.EditOrganization("club", forgejo.OrganizationProfile{Description: "text", Visibility: "limited"}).Do(ctx, c))
	s.did(forgejo.RenameOrganization("club", "guild").Do(ctx, c))
	s.got(c.Organizations(ctx))
	s.got(c.Account(ctx, "guild"))
	s.refused(errorOf(c.Organization(ctx, "ada")))
}

func tourTeams(s *transcript, c *forgejo.Client) (id int64) {
	ctx, settings := s.Context(), forgejo.TeamSettings{Name: "writers", Permission: "write", Units: map[string]string{"repo.code": "write", "repo.issues": "read"}}
	team, err := forgejo.CreateTeam("guild", settings).Send(ctx, c)
	s.got(team, err)
	s.refused(errorOf(forgejo.CreateTeam("guild", settings).Send(ctx, c)))
	settings.Description = new("text")
	s.did(forgejo.EditTeam(team.ID, settings).Do(ctx, c))
	s.got(c.Team(ctx, team.ID))
	s.got(c.CountTeams(ctx, "guild"))
	s.did(forgejo.AddTeamMember(team.ID, "ada").Do(ctx, c))
	s.refused(forgejo.AddTeamMember(team.ID, "nobody").Do(ctx, c))
	s.got(c.TeamMembers(ctx, team.ID))
	s.got(c.Memberships(ctx, "ada"))
	s.did(forgejo.RemoveTeamMember(team.ID, "ada").Do(ctx, c))
	s.got(c.Memberships(ctx, "ada"))
	return team.ID
}

func tourRepositories(s *transcript, c *forgejo.Client) {
	ctx, repo := s.Context(), forgejo.NewRepository{Name: "atlas", Description: "maps", Private: true}
	made, err := forgejo.CreateRepository("guild", repo).Send(ctx, c)
	s.got(made, err)
	s.refused(errorOf(forgejo.CreateRepository("guild", repo).Send(ctx, c)))
	s.refused(errorOf(forgejo.CreateRepository("guild", forgejo.NewRepository{Name: "no spaces"}).Send(ctx, c)))
	s.got(forgejo.EditRepository("guild", "atlas", forgejo.RepositoryEdit{Description: new("old maps"), HasWiki: new(false)}).Send(ctx, c))
	s.did(forgejo.SetTopics("guild", "atlas", []string{"maps", "go"}).Do(ctx, c))
	s.got(c.RepositoryByID(ctx, made.ID))

	s.got(forgejo.CreateUserRepository("ada", forgejo.NewRepository{Name: "notes", AutoInit: true, Readme: "Default"}).Send(ctx, c))
	s.got(c.HasOneCommit(ctx, "ada", "notes"))
	s.got(c.SearchRepositories(ctx, "old maps"))
	s.got(c.CountRepositories(ctx, "guild"))
	s.got(c.CountUserRepositories(ctx, "ada"))
	s.did(forgejo.DeleteRepository("ada", "notes").Do(ctx, c))
	for number := 1; number <= 2; number++ {
		page, total, err := c.RepositoryPage(ctx, number)
		s.got(append([]forgejo.Repository{}, page...), err)
		s.got(total, err)
	}
}

func tourAccess(s *transcript, c *forgejo.Client, team int64) {
	ctx := s.Context()
	s.did(forgejo.LinkTeam("guild", "atlas", team).Do(ctx, c))
	s.got(c.RepositoryTeams(ctx, "guild", "atlas"))
	s.did(forgejo.SetCollaborator("guild", "atlas", "ada", "write").Do(ctx, c))
	s.got(c.Collaborators(ctx, "guild", "atlas"))
	s.got(c.EffectivePermission(ctx, "guild", "atlas", "ada"))

	rule := forgejo.BranchProtection{RuleName: "release/*", BranchRules: forgejo.BranchRules{RequiredApprovals: new(int64(2))}}
	s.did(forgejo.CreateBranchProtection("guild", "atlas", rule).Do(ctx, c))
	s.refused(forgejo.CreateBranchProtection("guild", "atlas", rule).Do(ctx, c))
	rule.EnablePush, rule.EnablePushWhitelist, rule.PushWhitelistTeams = new(true), new(true), []string{"writers"}
	s.did(forgejo.EditBranchProtection("guild", "atlas", rule).Do(ctx, c))
	s.got(c.BranchProtections(ctx, "guild", "atlas"))
	s.did(forgejo.DeleteBranchProtection("guild", "atlas", rule.RuleName).Do(ctx, c))
	s.got(c.BranchProtections(ctx, "guild", "atlas"))

	s.did(forgejo.CreateTagProtection("guild", "atlas", forgejo.TagRules{NamePattern: "v*", WhitelistUsernames: []string{"ada"}}).Do(ctx, c))
	tags, err := c.TagProtections(ctx, "guild", "atlas")
	s.got(tags, err)
	s.did(forgejo.DeleteTagProtection("guild", "atlas", tags[0].ID).Do(ctx, c))
	s.did(forgejo.RemoveCollaborator("guild", "atlas", "ada").Do(ctx, c))
	s.did(forgejo.UnlinkTeam("guild", "atlas", team).Do(ctx, c))
	s.got(c.RepositoryTeams(ctx, "guild", "atlas"))
}

func tourHooks(s *transcript, c *forgejo.Client, parent forgejo.Scope) {
	ctx, settings := s.Context(), forgejo.HookSettings{Config: map[string]string{"url": "https://hooks.example.test/", "content_type": "json", "secret": "s"}, Events: []string{"push"}}
	hook, err := forgejo.CreateHook(parent, "gitea", settings).Send(ctx, c)
	s.got(hook, err)
	settings.Active, settings.BranchFilter, settings.Events = true, "main", []string{"push", "release"}
	s.did(forgejo.EditHook(parent, hook.ID, settings).Do(ctx, c))
	s.got(c.Hooks(ctx, parent))
	s.did(forgejo.DeleteHook(parent, hook.ID).Do(ctx, c))
	s.got(c.Hooks(ctx, parent))
}

func tourCredentials(s *transcript, c *forgejo.Client) {
	ctx := s.Context()
	key, err := forgejo.CreateUserKey("ada", forgejo.NewKey{Title: "laptop", Key: userKey}).Send(ctx, c)
	s.got(key, err)
	s.refused(errorOf(forgejo.CreateDeployKey("guild", "atlas", forgejo.NewKey{Title: "taken", Key: userKey}).Send(ctx, c)))
	s.got(c.UserKeys(ctx, "ada"))
	s.did(forgejo.DeleteUserKey("ada", key.ID).Do(ctx, c))
	key, err = forgejo.CreateDeployKey("guild", "atlas", forgejo.NewKey{Title: "deploy", Key: deployKey, ReadOnly: true}).Send(ctx, c)
	s.got(key, err)
	s.got(c.DeployKeys(ctx, "guild", "atlas"))
	s.did(forgejo.DeleteDeployKey("guild", "atlas", key.ID).Do(ctx, c))

	request := forgejo.NewToken{Name: "ci", Scopes: []string{"read:issue"}}
	token, err := forgejo.CreateToken("ada", request).Send(ctx, c)
	s.got(token.Name, err)
	s.refused(errorOf(forgejo.CreateToken("ada", request).Send(ctx, c)))
	s.got(c.Tokens(ctx, "ada"))
	s.did(forgejo.DeleteToken("ada", token.ID).Do(ctx, c))

	settings := forgejo.ApplicationSettings{Name: "app", RedirectURIs: []string{"https://app.example.test/"}, ConfidentialClient: true}
	application, err := forgejo.CreateApplication("ada", settings).Send(ctx, c)
	s.got(application, err)
	settings.Name = "renamed"
	s.got(forgejo.EditApplication("ada", application.ID, settings).Send(ctx, c))
	s.got(c.Applications(ctx, "ada"))
	s.did(forgejo.DeleteApplication("ada", application.ID).Do(ctx, c))
}

func tourActions(s *transcript, c *forgejo.Client, parent forgejo.Scope) {
	ctx := s.Context()
	s.did(forgejo.CreateActionsSecret(parent, "deploy", "first").Do(ctx, c))
	s.did(forgejo.PutActionsSecret(parent, "DEPLOY", "second").Do(ctx, c))
	s.got(c.ActionsSecrets(ctx, parent))
	s.did(forgejo.DeleteActionsSecret(parent, "DEPLOY").Do(ctx, c))
	s.refused(forgejo.DeleteActionsSecret(parent, "DEPLOY").Do(ctx, c))

	s.did(forgejo.CreateActionsVariable(parent, "region", "north").Do(ctx, c))
	s.refused(forgejo.CreateActionsVariable(parent, "REGION", "north").Do(ctx, c))
	s.did(forgejo.EditActionsVariable(parent, "REGION", "south").Do(ctx, c))
	s.got(c.ActionsVariables(ctx, parent))
	s.did(forgejo.DeleteActionsVariable(parent, "REGION").Do(ctx, c))
}
