//go:build scenario

package forgejomode_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func TestAccountRules(t *testing.T) {
	gitea, err := testenv.StartGitea(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(gitea.Kill)
	playing := func(version int) client {
		return client{url: startProxy(t, gitea.URL, forgejomode.Options{Version: version, Invitations: true})}.withToken(gitea.Token)
	}
	direct, v11, v16 := client{url: gitea.URL}.withToken(gitea.Token), playing(11), playing(16)
	issue := func(user, scopes string) string {
		return direct.withBasic(gitea.Admin, gitea.Password).want(t, 201, newToken("/users/"+user+"/tokens", scopes)).field(t, "sha1")
	}
	direct.want(t, 201, newUser("ann"))
	direct.want(t, 201, `POST /orgs {"username":"acme"}`)
	anns := issue("ann", "read:user,read:organization")

	t.Run("a deleted organization's former name", func(t *testing.T) {
		direct.want(t, 201, `POST /orgs {"username":"old"}`)
		direct.want(t, 204, `POST /orgs/old/rename {"new_name":"new"}`)
		direct.want(t, 204, "DELETE /orgs/new")
		equal(t, "an admin is told why", strings.HasPrefix(v16.want(t, 500, "GET /users/old").field(t, "message"), "user does not exist [uid: "), true)
		equal(t, "message", v16.withToken(anns).want(t, 500, "GET /orgs/old").field(t, "message"), "")
		v16.want(t, 201, `POST /orgs {"username":"old"}`)
	})
	t.Run("a public-only token", func(t *testing.T) {
		limited := issue(gitea.Admin, "public-only,write:admin,read:user,read:repository")
		private := "GET /repositories/" + direct.want(t, 201, `POST /orgs/acme/repos {"name":"site","private":true}`).field(t, "id")
		v16.withToken(limited).as(gitea.Admin).want(t, 403, "GET /version")
		v16.withToken(limited).want(t, 403, "GET /admin/users")
		v16.withToken(limited).want(t, 404, private)
		v16.as(gitea.Admin).want(t, 200, private)
		v11.withToken(limited).want(t, 200, "GET /admin/users")
	})
	t.Run("inviting a member of the organization", func(t *testing.T) {
		ann := func(team string) string {
			return "/teams/" + direct.want(t, 201, `POST /orgs/acme/teams {"name":"`+team+`","units_map":{"repo.code":"read"}}`).field(t, "id") + "/members/ann"
		}
		red, blue := ann("red"), ann("blue")
		direct.want(t, 204, "PUT "+red)
		v16.want(t, 204, "PUT "+blue)
		direct.want(t, 404, "GET "+blue)
		v16.want(t, 409, "PUT "+blue)
		playing(17).want(t, 204, "PUT "+blue)
		direct.want(t, 200, "GET "+blue)
	})
	t.Run("a second factor", func(t *testing.T) {
		forgejo, err := forgejomode.New(gitea.URL, forgejomode.Options{})
		check(t, err)
		server := httptest.NewServer(forgejomode.RequireSecondFactor(forgejo, func(user string) bool { return user == gitea.Admin }))
		defer server.Close()
		client{url: server.URL}.withToken(gitea.Token).as("ann").want(t, 200, "GET /user")
		client{url: server.URL}.withToken(anns).want(t, 403, "GET /version")
	})
}
