//go:build scenario

package forgejomode_test

import (
	"fmt"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func TestRepositoryRules(t *testing.T) {
	server, err := testenv.StartGitea(t.Context(), t.TempDir())
	check(t, err)
	defer server.Kill()
	playing := func(version int) client {
		return client{url: startProxy(t, server.URL, forgejomode.Options{Version: version})}.withToken(server.Token)
	}
	gitea, forgejo := client{url: server.URL}.withToken(server.Token), playing(16)
	gitea.want(t, 201, `POST /orgs {"username":"acme"}`)
	gitea.want(t, 201, `POST /orgs/acme/repos {"name":"site"}`)

	t.Run("external units", func(t *testing.T) {
		gitea.want(t, 200, `PATCH /repos/acme/site {"has_issues":true,"external_tracker":{"external_tracker_url":"https://tracker.example.test/"}}`)
		const off = `PATCH /repos/acme/site {"has_issues":false,"has_wiki":false}`
		edited := forgejo.want(t, 200, off)
		equal(t, "issues", edited.field(t, "has_issues"), "true")
		equal(t, "the built-in wiki", edited.field(t, "has_wiki"), "false")
		equal(t, "issues on Gitea", gitea.want(t, 200, off).field(t, "has_issues"), "false")
	})

	t.Run("imports", func(t *testing.T) {
		const request = `POST /repos/migrate {"repo_owner":"acme","repo_name":%q,"clone_addr":"%s/acme/site.git","wiki":true,"service":%q}`
		equal(t, "releases", forgejo.want(t, 201, fmt.Sprintf(request, "one", server.URL, "codebase")).field(t, "has_releases"), "false")
		equal(t, "releases on Gitea", gitea.want(t, 201, fmt.Sprintf(request, "two", server.URL, "git")).field(t, "has_releases"), "true")
	})

	t.Run("push mirrors", func(t *testing.T) {
		const create = `POST /repos/acme/site/push_mirrors {"remote_address":"ssh://git@127.0.0.1:1/copy.git","interval":"0","use_ssh":true,"branch_filter":"main"`
		gitea.refused(t, 400, create+"}")
		forgejo.refused(t, 400, create+`,"remote_username":"ada"}`)
		equal(t, "the filter on 11", playing(11).want(t, 200, create+"}").field(t, "branch_filter"), "")
		mirror := forgejo.want(t, 200, "GET /repos/acme/site/push_mirrors/"+forgejo.want(t, 200, create+"}").field(t, "remote_name"))
		equal(t, "the filter", mirror.field(t, "branch_filter"), "main")
		equal(t, "the address", mirror.field(t, "remote_address"), "ssh://127.0.0.1:1/copy.git")
		equal(t, "has a key", mirror.field(t, "public_key") != "", true)
	})
}
