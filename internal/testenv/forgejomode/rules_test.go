//go:build scenario

package forgejomode_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

// servers are one Gitea, reached directly, through the proxy, and through it with every option.
type servers struct {
	gitea, forgejo, optional client
	password, token          string
}

func TestRules(t *testing.T) {
	gitea, err := testenv.StartGitea(t.Context(), t.TempDir())
	check(t, err)
	defer gitea.Kill()
	admin := func(url string) client { return client{url: url}.withToken(gitea.Token) }
	s := servers{
		gitea:    admin(gitea.URL),
		forgejo:  admin(startProxy(t, gitea.URL, forgejomode.Options{})),
		optional: admin(startProxy(t, gitea.URL, forgejomode.Options{Version: 17, Invitations: true})),
		password: gitea.Password, token: gitea.Token,
	}
	s.forgejo.want(t, 201, `POST /orgs {"username":"acme"}`)
	s.forgejo.want(t, 201, `POST /orgs/acme/repos {"name":"site"}`)
	for _, name := range []string{"ann", "bob", "eve"} {
		s.forgejo.want(t, 201, newUser(name))
	}

	t.Run("old repository name", s.oldRepositoryName)
	t.Run("visibility to public", s.visibility)
	t.Run("list without page", s.paging)
	t.Run("token as password", s.tokenAsPassword)
	t.Run("login name alone", s.loginName)
	t.Run("the name admin", s.reservedName)
	t.Run("variable and secret names", s.actionsNames)
	t.Run("Actions off", s.actionsOff)
	t.Run("credentials in clone_addr", s.cloneCredentials)
	t.Run("empty wiki branch", s.wikiBranch)
	t.Run("variable create", s.variableCreate)
	t.Run("invitations", s.invitations)
	t.Run("hook events", s.hookEvents)
	t.Run("hook type and reviews", s.hookTypeAndReviews)
	t.Run("listed variables", s.listedVariables)
	t.Run("organization rename", s.organizationRename)
	t.Run("the name actor", s.actor)
	t.Run("scope to delete a repository", s.deleteScope)
	t.Run("admin token routes", s.adminTokens)
	t.Run("version", s.version)
	t.Run("team permission", s.teamPermission)
	t.Run("the rest is the same", s.same)
}

func newUser(name string) string {
	return fmt.Sprintf(`POST /admin/users {"username":%q,"email":"%s@example.test","password":%q,"must_change_password":false}`, name, name, rand.Text())
}

func newToken(path, scopes string) string {
	return fmt.Sprintf(`POST %s {"name":"t%s","scopes":["%s"]}`, path, rand.Text(), strings.ReplaceAll(scopes, ",", `","`))
}

func (s servers) issue(t *testing.T, user, scopes string) string {
	t.Helper()
	return s.gitea.withBasic(testenv.AdminUser, s.token).want(t, 201, newToken("/users/"+user+"/tokens", scopes)).field(t, "sha1")
}

func (s servers) oldRepositoryName(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs/acme/repos {"name":"old"}`)
	s.gitea.want(t, 200, `PATCH /repos/acme/old {"name":"new"}`)
	for _, request := range []string{
		"GET /repos/acme/old", `PATCH /repos/acme/old {"wiki_branch":""}`, "DELETE /repos/acme/old", "POST /repos/acme/old/keys {}",
	} {
		equal(t, request, s.forgejo.want(t, 307, request).header.Get("Location"), s.gitea.want(t, 301, request).header.Get("Location"))
	}
}

func (s servers) visibility(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs {"username":"hidden"}`)
	for _, patch := range []string{`PATCH /orgs/hidden {`, `PATCH /admin/users/eve {"login_name":"eve","source_id":0,`} {
		equal(t, "to private", s.forgejo.want(t, 200, patch+`"visibility":"private"}`).field(t, "visibility"), "private")
		got := s.forgejo.want(t, 200, patch+`"visibility":"public","description":"kept"}`)
		equal(t, "to public", got.field(t, "visibility"), "private")
		equal(t, "the other field", got.field(t, "description"), "kept")
		equal(t, "on Gitea", s.gitea.want(t, 200, patch+`"visibility":"public"}`).field(t, "visibility"), "public")
	}
}

func newHook(path, events string) string {
	// An inactive hook is never delivered.
	return `POST ` + path + ` {"type":"gitea","active":false,"config":{"url":"http://hook.example.test","content_type":"json"},"events":[` + events + `]}`
}

func (s servers) paging(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs/acme/repos {"name":"busy"}`)
	for range 31 {
		s.gitea.want(t, 201, newHook("/repos/acme/busy/hooks", ""))
	}
	const list = "GET /repos/acme/busy/hooks"
	equal(t, "on Gitea", len(parse[[]any](t, s.gitea.want(t, 200, list))), 31)
	for query, want := range map[string]int{"": 30, "?page=0": 30, "?limit=5": 5, "?page=2": 1, "?page=1&limit=50": 31} {
		got := s.forgejo.want(t, 200, list+query)
		equal(t, "items of "+query, len(parse[[]any](t, got)), want)
		equal(t, "total of "+query, got.header.Get("X-Total-Count"), "31")
	}
}

func (s servers) tokenAsPassword(t *testing.T) {
	create := newToken("/users/ann/tokens", "read:user")
	s.forgejo.withBasic(testenv.AdminUser, s.token).refused(t, 401, create)
	s.forgejo.withBasic(s.token, "").refused(t, 401, create)
	remove := "DELETE /users/ann/tokens/" + s.gitea.withBasic(testenv.AdminUser, s.token).want(t, 201, create).field(t, "id")
	s.forgejo.withBasic(testenv.AdminUser, s.token).refused(t, 401, remove)
	s.forgejo.withBasic(testenv.AdminUser, s.token).want(t, 200, "GET /users/ann/tokens")
	s.forgejo.withBasic(testenv.AdminUser, s.password).want(t, 204, remove)
	s.forgejo.withBasic(testenv.AdminUser, s.password).want(t, 201, create)
}

func (s servers) loginName(t *testing.T) {
	const patch = `PATCH /admin/users/ann {"login_name":"ann"}`
	s.gitea.want(t, 200, patch)
	s.forgejo.refused(t, 422, patch)
	s.forgejo.withToken("wrong").want(t, 401, patch)
	s.forgejo.want(t, 200, `PATCH /admin/users/ann {"login_name":"ann","source_id":0}`)
}

func (s servers) reservedName(t *testing.T) {
	for _, request := range []string{
		newUser("Admin"), `POST /orgs {"username":"admin"}`, `POST /admin/users/ann/orgs {"username":"admin"}`, `POST /admin/users/ann/rename {"new_username":"admin"}`,
	} {
		equal(t, request, s.forgejo.refused(t, 422, request), "name is reserved [name: admin]")
	}
	s.gitea.want(t, 201, newUser("Admin"))
}

func (s servers) actionsOff(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs/acme/repos {"name":"idle"}`)
	s.gitea.want(t, 200, `PATCH /repos/acme/idle {"has_actions":false}`)
	for request, status := range map[string]int{
		`PUT /repos/acme/idle/actions/secrets/key {"data":"x"}`: 201, "GET /repos/acme/idle/actions/variables": 200,
	} {
		s.forgejo.refused(t, 404, request)
		s.gitea.want(t, status, request)
	}
	s.gitea.want(t, 200, `PATCH /repos/acme/idle {"has_actions":true}`)
	s.forgejo.want(t, 200, "GET /repos/acme/idle/actions/variables")
}

func (s servers) cloneCredentials(t *testing.T) {
	migrate := func(name, credentials string) string {
		source := strings.Replace(s.gitea.url, "//", "//"+credentials, 1) + "/acme/site.git"
		return `POST /repos/migrate {"repo_owner":"acme","repo_name":"` + name + `","clone_addr":"` + source + `"}`
	}
	s.gitea.want(t, 201, migrate("first-copy", "ann:secret@"))
	s.forgejo.want(t, 201, migrate("second-copy", ""))
	equal(t, "with credentials", s.forgejo.refused(t, 422, migrate("third-copy", "ann:secret@")), "clone_addr must not contain credentials")
}

func (s servers) wikiBranch(t *testing.T) {
	s.gitea.want(t, 200, `PATCH /repos/acme/site {"wiki_branch":""}`)
	s.forgejo.refused(t, 500, `PATCH /repos/acme/site {"wiki_branch":""}`)
	s.forgejo.want(t, 200, `PATCH /repos/acme/site {"wiki_branch":"main"}`)
	s.forgejo.want(t, 404, `PATCH /repos/acme/absent {"wiki_branch":""}`)
}

func (s servers) variableCreate(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs/acme/actions/variables/one {"value":"x"}`)
	s.forgejo.want(t, 204, `POST /orgs/acme/actions/variables/two {"value":"x"}`)
	s.forgejo.want(t, 409, `POST /orgs/acme/actions/variables/two {"value":"x"}`)
}

func (s servers) invitations(t *testing.T) {
	members := func(name string) string {
		return "/teams/" + s.gitea.want(t, 201, `POST /orgs/acme/teams {"name":"`+name+`","units_map":{"repo.code":"read"}}`).field(t, "id") + "/members/"
	}
	red, blue := members("red"), members("blue")
	s.optional.want(t, 204, "PUT "+red+"bob")
	s.gitea.want(t, 404, "GET "+red+"bob")
	s.optional.refused(t, 409, "PUT "+red+"Bob")
	s.optional.want(t, 404, "PUT "+red+"nobody")

	s.forgejo.want(t, 204, "PUT "+red+"bob")
	s.gitea.want(t, 200, "GET "+red+"bob")
	// Now he is in the organization, but does not own it.
	s.optional.want(t, 204, "PUT "+blue+"bob")
	s.gitea.want(t, 200, "GET "+blue+"bob")
	s.gitea.as("bob").want(t, 404, "PUT "+red+"eve")
	s.optional.as("bob").want(t, 404, "PUT "+red+"eve")
}

func (s servers) deleteScope(t *testing.T) {
	forUsers := s.issue(t, testenv.AdminUser, "write:repository,write:user,read:organization")
	forOrganizations := s.issue(t, testenv.AdminUser, "write:repository,read:user,write:organization")
	for owner, token := range map[string]struct{ right, wrong string }{"ann": {forUsers, forOrganizations}, "acme": {forOrganizations, forUsers}} {
		create, remove := "POST /admin/users/"+owner+`/repos {"name":"doomed"}`, "DELETE /repos/"+owner+"/doomed"
		s.gitea.want(t, 201, create)
		s.forgejo.withToken(token.wrong).refused(t, 403, remove)
		s.gitea.withToken(token.wrong).want(t, 204, remove)
		s.forgejo.withToken(token.wrong).want(t, 404, remove)
		s.gitea.want(t, 201, create)
		s.forgejo.withToken(token.right).want(t, 204, remove)
	}
}

func (s servers) adminTokens(t *testing.T) {
	const path = "/admin/users/bob/tokens"
	create := newToken(path, "all")
	equal(t, "before 16", s.forgejo.want(t, 404, create).body, s.gitea.want(t, 404, create).body)

	token := s.optional.want(t, 201, create)
	bob := s.optional.withToken(token.field(t, "sha1"))
	equal(t, "the token's user", bob.want(t, 200, "GET /user").field(t, "login"), "bob")
	equal(t, "tokens", len(parse[[]any](t, s.optional.want(t, 200, "GET "+path))), 1)

	remove := "DELETE " + path + "/" + token.field(t, "id")
	for _, request := range []string{"GET " + path, create, remove} {
		bob.refused(t, 403, request)
		s.optional.withToken("wrong").refused(t, 401, request)
		client{url: s.optional.url}.refused(t, 401, request)
	}
	s.optional.withToken(s.issue(t, testenv.AdminUser, "read:admin,write:user")).refused(t, 403, remove)
	s.optional.want(t, 204, remove)
	bob.want(t, 401, "GET /user")
}

func (s servers) version(t *testing.T) {
	equal(t, "a suffix on Gitea", strings.Contains(s.gitea.want(t, 200, "GET /version").body, "+gitea-"), false)
	s.gitea.want(t, 404, "GET /api/forgejo/v1/version")
	equal(t, "version", s.forgejo.want(t, 200, "GET /version").field(t, "version"), "15.0.0+gitea-1.22.0")
	equal(t, "with admin token routes", s.optional.want(t, 200, "GET /api/forgejo/v1/version").field(t, "version"), "17.0.0+gitea-1.22.0")
	s.forgejo.withToken("wrong").want(t, 401, "GET /version")
}

func (s servers) teamPermission(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs {"username":"crew"}`)
	team := s.forgejo.want(t, 201, `POST /orgs/crew/teams {"name":"writers","units_map":{"repo.code":"write","repo.wiki":"none"}}`)
	path := "/teams/" + team.field(t, "id")
	equal(t, "created", team.field(t, "permission"), "write")
	equal(t, "on Gitea", s.gitea.want(t, 200, "GET "+path).field(t, "permission"), "none")
	equal(t, "read", s.forgejo.want(t, 200, "GET "+path).field(t, "permission"), "write")
	equal(t, "edited", s.forgejo.want(t, 200, "PATCH "+path+` {"units_map":{"repo.code":"write","repo.wiki":"read"}}`).field(t, "permission"), "read")

	type teams []struct{ Name, Permission string }
	s.gitea.want(t, 201, `POST /orgs/crew/teams {"name":"staff","permission":"admin"}`)
	equal(t, "listed", fmt.Sprint(parse[teams](t, s.forgejo.want(t, 200, "GET /orgs/crew/teams"))), "[{Owners owner} {staff admin} {writers read}]")
	equal(t, "found", fmt.Sprint(parse[struct{ Data teams }](t, s.forgejo.want(t, 200, "GET /orgs/crew/teams/search?q=writ")).Data), "[{writers read}]")
}

func (s servers) same(t *testing.T) {
	s.forgejo.want(t, 201, `POST /repos/acme/site/branch_protections {"rule_name":"release/*"}`)
	equal(t, "an escaped name", s.forgejo.want(t, 200, "GET /repos/acme/site/branch_protections/release%2F%2A").field(t, "rule_name"), "release/*")
	for request, status := range map[string]int{
		"GET /repos/acme/site":     200,
		"GET /repos/acme/absent":   404,
		"PATCH /orgs/acme {broken": 422,
	} {
		equal(t, request, s.forgejo.want(t, status, request).body, s.gitea.want(t, status, request).body)
	}
	equal(t, "with Sudo", s.forgejo.as("ann").want(t, 200, "GET /user").field(t, "login"), "ann")
}
