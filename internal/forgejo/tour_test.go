package forgejo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"testing"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

const (
	userKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK52SigR+xkKLpz6KDgWEdlDqafEMtUVNBErpSxYvyw8"
	deployKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKJ/p5QbQ9/U0rcAuWXJAk72x7cmA7DJ5r2XWzQBHoFD"
)

// arbitrary matches what two servers may choose differently, unless it is empty.
var arbitrary = regexp.MustCompile(`"(id|created|created_at|\w+_url|sha|sha1|token_last_eight|client_id|client_secret)":([1-9]\d*|"[^"]+")`)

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
	tourHooks(s, c, "guild/atlas")
	tourHooks(s, c, "guild")
	tourCredentials(s, c)

	s.refused(c.DeleteOrganization(ctx, "guild"))
	s.did(c.TransferRepository(ctx, "guild", "atlas", "ada"))
	s.got(c.Repository(ctx, "ada", "atlas"))
	s.refused(c.DeleteUser(ctx, "ada"))
	s.did(c.DeleteRepository(ctx, "ada", "atlas"))
	s.refused(errorOf(c.Repository(ctx, "ada", "atlas")))
	s.did(c.DeleteTeam(ctx, team))
	s.refused(errorOf(c.Team(ctx, team)))
	s.did(c.DeleteOrganization(ctx, "guild"))
	s.did(c.DeleteUser(ctx, "ada"))
	s.refused(errorOf(c.Account(ctx, "ada")))
	return s.lines
}

func tourAccounts(s *transcript, c *forgejo.Client) {
	ctx, user := s.Context(), forgejo.NewUser{Name: "lovelace", Email: "ada@example.test", FullName: "Ada", Password: "a long password"}
	made, err := c.CreateUser(ctx, user)
	s.got(made, err)
	s.refused(errorOf(c.CreateUser(ctx, user)))
	s.did(c.EditUser(ctx, "lovelace", forgejo.UserEdit{LoginName: "lovelace", Description: new("text"), Location: new("London"), Visibility: new("limited")}))
	s.did(c.RenameUser(ctx, "lovelace", "ada"))
	s.refused(errorOf(c.User(ctx, "lovelace")))
	s.got(c.User(ctx, "ADA"))
	s.got(c.UsersWithID(ctx, made.ID))
	s.got(c.SearchUsers(ctx, "ada"))
	s.got(c.CountUsers(ctx))

	s.got(c.CreateOrganization(ctx, "club", forgejo.OrganizationProfile{FullName: "Club", Visibility: "private"}))
	s.refused(errorOf(c.CreateOrganization(ctx, "Ada", forgejo.OrganizationProfile{})))
	s.did(c.EditOrganization(ctx, "club", forgejo.OrganizationProfile{Description: "text", Visibility: "limited"}))
	s.did(c.RenameOrganization(ctx, "club", "guild"))
	s.got(c.Organizations(ctx))
	s.got(c.Account(ctx, "guild"))
	s.refused(errorOf(c.Organization(ctx, "ada")))
}

func tourTeams(s *transcript, c *forgejo.Client) (id int64) {
	ctx, settings := s.Context(), forgejo.TeamSettings{Name: "writers", Permission: "write", Units: map[string]string{"repo.code": "write", "repo.issues": "read"}}
	team, err := c.CreateTeam(ctx, "guild", settings)
	s.got(team, err)
	s.refused(errorOf(c.CreateTeam(ctx, "guild", settings)))
	settings.Description = new("text")
	s.did(c.EditTeam(ctx, team.ID, settings))
	s.got(c.Team(ctx, team.ID))
	s.got(c.CountTeams(ctx, "guild"))
	s.did(c.AddTeamMember(ctx, team.ID, "ada"))
	s.refused(c.AddTeamMember(ctx, team.ID, "nobody"))
	s.got(c.TeamMembers(ctx, team.ID))
	s.got(c.Memberships(ctx, "ada"))
	s.did(c.RemoveTeamMember(ctx, team.ID, "ada"))
	s.got(c.Memberships(ctx, "ada"))
	return team.ID
}

func tourRepositories(s *transcript, c *forgejo.Client) {
	ctx, repo := s.Context(), forgejo.NewRepository{Name: "atlas", Description: "maps", Private: true}
	made, err := c.CreateRepository(ctx, "guild", repo)
	s.got(made, err)
	s.refused(errorOf(c.CreateRepository(ctx, "guild", repo)))
	s.refused(errorOf(c.CreateRepository(ctx, "guild", forgejo.NewRepository{Name: "no spaces"})))
	s.got(c.EditRepository(ctx, "guild", "atlas", forgejo.RepositoryEdit{Description: new("old maps"), HasWiki: new(false)}))
	s.did(c.SetTopics(ctx, "guild", "atlas", []string{"maps", "go"}))
	s.got(c.RepositoryByID(ctx, made.ID))

	s.got(c.CreateUserRepository(ctx, "ada", forgejo.NewRepository{Name: "notes", AutoInit: true, Readme: "Default"}))
	s.got(c.HasOneCommit(ctx, "ada", "notes"))
	s.got(c.SearchRepositories(ctx, "old maps"))
	s.got(c.CountRepositories(ctx, "guild"))
	s.got(c.CountUserRepositories(ctx, "ada"))
	s.did(c.DeleteRepository(ctx, "ada", "notes"))
	for number := 1; number <= 2; number++ {
		page, total, err := c.RepositoryPage(ctx, number)
		s.got(append([]forgejo.Repository{}, page...), err)
		s.got(total, err)
	}
}

func tourAccess(s *transcript, c *forgejo.Client, team int64) {
	ctx := s.Context()
	s.did(c.LinkTeam(ctx, "guild", "atlas", team))
	s.got(c.RepositoryTeams(ctx, "guild", "atlas"))
	s.did(c.SetCollaborator(ctx, "guild", "atlas", "ada", "write"))
	s.got(c.Collaborators(ctx, "guild", "atlas"))
	s.got(c.EffectivePermission(ctx, "guild", "atlas", "ada"))

	rule := forgejo.BranchProtection{RuleName: "release/*", BranchRules: forgejo.BranchRules{RequiredApprovals: new(int64(2))}}
	s.did(c.CreateBranchProtection(ctx, "guild", "atlas", rule))
	s.refused(c.CreateBranchProtection(ctx, "guild", "atlas", rule))
	rule.EnablePush, rule.EnablePushWhitelist, rule.PushWhitelistTeams = new(true), new(true), []string{"writers"}
	s.did(c.EditBranchProtection(ctx, "guild", "atlas", rule))
	s.got(c.BranchProtections(ctx, "guild", "atlas"))
	s.did(c.DeleteBranchProtection(ctx, "guild", "atlas", rule.RuleName))
	s.got(c.BranchProtections(ctx, "guild", "atlas"))

	s.did(c.CreateTagProtection(ctx, "guild", "atlas", forgejo.TagRules{NamePattern: "v*", WhitelistUsernames: []string{"ada"}}))
	tags, err := c.TagProtections(ctx, "guild", "atlas")
	s.got(tags, err)
	s.did(c.DeleteTagProtection(ctx, "guild", "atlas", tags[0].ID))
	s.did(c.RemoveCollaborator(ctx, "guild", "atlas", "ada"))
	s.did(c.UnlinkTeam(ctx, "guild", "atlas", team))
	s.got(c.RepositoryTeams(ctx, "guild", "atlas"))
}

func tourHooks(s *transcript, c *forgejo.Client, parent string) {
	ctx, settings := s.Context(), forgejo.HookSettings{Config: map[string]string{"url": "https://hooks.example.test/", "content_type": "json", "secret": "s"}, Events: []string{"push"}}
	hook, err := c.CreateHook(ctx, parent, "gitea", settings)
	s.got(hook, err)
	settings.Active, settings.BranchFilter, settings.Events = true, "main", []string{"push", "release"}
	s.did(c.EditHook(ctx, parent, hook.ID, settings))
	s.got(c.Hooks(ctx, parent))
	s.did(c.DeleteHook(ctx, parent, hook.ID))
	s.got(c.Hooks(ctx, parent))
}

func tourCredentials(s *transcript, c *forgejo.Client) {
	ctx := s.Context()
	key, err := c.CreateUserKey(ctx, "ada", forgejo.NewKey{Title: "laptop", Key: userKey})
	s.got(key, err)
	s.refused(errorOf(c.CreateDeployKey(ctx, "guild", "atlas", forgejo.NewKey{Title: "taken", Key: userKey})))
	s.got(c.UserKeys(ctx, "ada"))
	s.did(c.DeleteUserKey(ctx, "ada", key.ID))
	key, err = c.CreateDeployKey(ctx, "guild", "atlas", forgejo.NewKey{Title: "deploy", Key: deployKey, ReadOnly: true})
	s.got(key, err)
	s.got(c.DeployKeys(ctx, "guild", "atlas"))
	s.did(c.DeleteDeployKey(ctx, "guild", "atlas", key.ID))

	request := forgejo.NewToken{Name: "ci", Scopes: []string{"read:issue"}}
	token, err := c.CreateToken(ctx, "ada", request)
	s.got(token.Name, err)
	s.refused(errorOf(c.CreateToken(ctx, "ada", request)))
	s.got(c.Tokens(ctx, "ada"))
	s.did(c.DeleteToken(ctx, "ada", token.ID))

	settings := forgejo.ApplicationSettings{Name: "app", RedirectURIs: []string{"https://app.example.test/"}, ConfidentialClient: true}
	application, err := c.CreateApplication(ctx, "ada", settings)
	s.got(application, err)
	settings.Name = "renamed"
	s.got(c.EditApplication(ctx, "ada", application.ID, settings))
	s.got(c.Applications(ctx, "ada"))
	s.did(c.DeleteApplication(ctx, "ada", application.ID))
}
