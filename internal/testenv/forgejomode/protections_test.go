//go:build scenario

package forgejomode_test

import (
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func TestProtections(t *testing.T) {
	server, err := testenv.StartGitea(t.Context(), t.TempDir())
	check(t, err)
	defer server.Kill()
	gitea := client{url: server.URL}.withToken(server.Token)
	forgejo := client{url: startProxy(t, server.URL, forgejomode.Options{})}.withToken(server.Token)
	const rules = "/repos/acme/site/branch_protections"
	forgejo.want(t, 201, `POST /orgs {"username":"acme"}`)
	forgejo.want(t, 201, `POST /orgs/acme/repos {"name":"site"}`)

	forgejo.want(t, 201, `POST `+rules+` {"rule_name":"**","priority":-5,"enable_push":true,"enable_force_push":true,"block_admin_merge_override":true}`)
	forgejo.want(t, 201, `POST `+rules+` {"rule_name":"main","apply_to_admins":true}`)
	forgejo.want(t, 200, `PATCH `+rules+`/main {"priority":9}`)
	forgejo.want(t, 405, `POST `+rules+`/priority {"ids":[1,2]}`)

	type protection struct {
		Name   string `json:"rule_name"`
		Admins bool   `json:"apply_to_admins"`
		Block  bool   `json:"block_admin_merge_override"`
		Force  bool   `json:"enable_force_push"`
	}
	shown := forgejo.want(t, 200, "GET "+rules)
	equal(t, "through the proxy", parse[[2]protection](t, shown), [2]protection{{Name: "main", Admins: true}, {Name: "**"}})
	equal(t, "on Gitea", parse[[2]protection](t, gitea.want(t, 200, "GET "+rules)), [2]protection{{Name: "main", Block: true}, {Name: "**"}})
	equal(t, "Gitea's fields show", strings.Contains(shown.body, "priority") || strings.Contains(shown.body, "force_push"), false)
}
