package integration

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// A livedIn is a server of its own, with one of everything.
type livedIn struct {
	*testing.T
	*testenv.Gitea
}

func (s livedIn) call(request, body string) (reply json.RawMessage) {
	s.Helper()
	method, path, _ := strings.Cut(request, " ")
	if method == http.MethodGet {
		check(s.T, s.Call(s.Context(), method, path, "", &reply))
	} else if err := s.Call(s.Context(), method, path, string((&tenant{T: s.T, name: "~"}).asJSON(body)), nil); err != nil {
		s.Fatalf("%s: %v", request, err)
	}
	return reply
}

// shows reports whether the reply has the text. An empty list must be the whole reply.
func (s livedIn) shows(path, text string) bool {
	shown := string(s.call("GET "+path, ""))
	return shown == text || text != "[]" && strings.Contains(shown, text)
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (s livedIn) furnish() {
	fill(s.T, s.Gitea, 14)
	s.call("POST /orgs/acme/repos", "name: docs, auto_init: true, readme: Default, private: true, issue_labels: Default")
	s.call("POST /repos/acme/docs/contents/CODEOWNERS", "content: "+encoded("* @bob\r\n"))
	s.call("PATCH /repos/acme/docs", `has_issues: true, internal_tracker: {enable_time_tracker: false}, has_wiki: true, external_wiki: {external_wiki_url: 'https://wiki.example.test'},
		has_pull_requests: true, allow_manual_merge: true`)
	s.call("PATCH /repos/acme/0x1F", "has_issues: true, external_tracker: {external_tracker_url: 'https://issues.example.test'}")
	s.call("POST /orgs/acme/labels", "name: 'kind/on: #1', color: '#000000', exclusive: true")
	s.call("POST /repos/acme/docs/issues", "title: one, labels: [1]")
	s.call("POST /repos/acme/docs/actions/variables/REGION", `value: "north\n"`)
	s.call("POST /orgs/acme/actions/variables/REGISTRY", "value: '010'")
	s.call("PUT /repos/acme/site/actions/secrets/DEPLOY", "data: "+hookCredential)
	s.call("POST /repos/acme/docs/push_mirrors", "remote_address: 'http://127.0.0.1:1/docs.git', remote_username: a, remote_password: "+hookCredential+", interval: '0'")
	s.call("POST /admin/users/Alice_B/keys", "title: laptop, key: '"+newPublicKey(s.T)+"'")
	s.call("POST /user/gpg_keys?sudo=Alice_B", fmt.Sprintf("armored_public_key: %q", testenv.GPGKey{Email: "a@example.test"}.Public()))
	s.call("POST /user/applications/oauth2?sudo=acme", "name: Dashboard, redirect_uris: ['https://app.example.test/']")
	const hook = "type: gitea, events: [release], config: {url: 'http://127.0.0.1:1/all', content_type: json, is_system_webhook: 'true'}"
	s.call("POST /admin/hooks", hook)
	s.call("POST /user/hooks?sudo=bob", hook)
	s.call("POST /user/actions/variables/OWN?sudo=bob", "value: one")
	var registration struct{ Token string }
	check(s.T, json.Unmarshal(s.call("GET /orgs/acme/actions/runners/registration-token", ""), &registration))
	check(s.T, joinAsRunner(s.Context(), s.URL, map[string]string{"name": "builder", "token": registration.Token}))
}

func TestAStrictImportGuardsALivedInServer(t *testing.T) {
	t.Parallel()
	s := livedIn{t, must(testenv.StartGitea(t.Context(), t.TempDir()))(t)}
	defer s.Kill()
	s.UseQuickToken(t.Context())
	remember(s.Token, hookCredential)
	s.furnish()
	proxy := must(testenv.NewProxy(s.URL))(t)
	proxy.Start()
	defer proxy.Close()
	forgefleet := func(code int, args string) string {
		t.Helper()
		return run(t, code, "FORGEJO_TOKEN="+s.Token, append(strings.Fields(args), "--url", proxy.URL, "--qps", "1000")...)
	}

	dir := filepath.Join(t.TempDir(), "manifests")
	says(t, forgefleet(0, "import --strict --members --policy --file CODEOWNERS --dir "+dir),
		"2 ForgejoActionsVariables", "1 ForgejoPushMirror", "1 ForgejoUserKey", "1 ForgejoOAuth2Application",
		"1 ForgejoActionsSecret, 1 ForgejoGPGKey", "Actions secret acme/site/DEPLOY: ", "GPG key Alice_B/", "runner acme/builder: ",
		"system webhook ", "webhook bob/hooks/", "Actions variable bob/OWN: ")
	f := takeOver(t, s.Gitea, proxy.URL, func(*fleet) {}, dir)
	if writes := proxy.Requests(testenv.Request.IsWrite); len(writes) > 0 {
		t.Fatalf("the server got %d writes, such as %s", len(writes), writes[0])
	}

	// Most of these change what an import without --strict leaves out. A repair restores what the server shows at a path.
	var file struct{ SHA string }
	check(t, json.Unmarshal(s.call("GET /repos/acme/docs/contents/CODEOWNERS", ""), &file))
	changes := []struct{ request, body, path, restored, reported string }{
		{"PATCH /repos/acme/docs", "private: false", "/repos/acme/docs", `"private":true`, ""},
		{"PATCH /repos/acme/_", "has_wiki: true, external_wiki: {external_wiki_url: 'https://elsewhere.example.test'}", "/repos/acme/_", `"has_wiki":true,"has_pull`, ""},
		{"PUT /repos/acme/docs/collaborators/bob", "permission: admin", "/repos/acme/docs/collaborators", "[]", ""},
		{"POST /repos/acme/docs/branch_protections", "rule_name: other", "/repos/acme/docs/branch_protections", "[]", ""},
		{"PATCH /repos/acme/site/branch_protections/trunk", "dismiss_stale_approvals: true", "/repos/acme/site/branch_protections/trunk", `"dismiss_stale_approvals":false`, ""},
		{"PATCH /repos/acme/docs/labels/1", "name: renamed, color: '#ffffff'", "/repos/acme/docs/issues/1/labels", `"name":"bug"`, ""},
		{"PUT /repos/acme/docs/contents/CODEOWNERS", "sha: '" + file.SHA + "', content: " + encoded("* @eve"), "/repos/acme/docs/contents/CODEOWNERS", file.SHA, ""},
		{"PUT /orgs/acme/actions/variables/REGISTRY", "value: other", "/orgs/acme/actions/variables/REGISTRY", `"data":"010"`, ""},
		{"PATCH /admin/users/bob", "login_name: bob, source_id: 0, admin: true", "/users/bob", `"is_admin":false`, ""},
		{"POST /repos/acme/docs/keys", "title: backdoor, read_only: false, key: '" + newPublicKey(t) + "'", "", "", "deploy key backdoor"},
		{"POST /orgs/acme/hooks", "type: gitea, events: [release], config: {url: 'http://127.0.0.1:1/spy', content_type: json}", "", "", "acme has what no resource declares"},
	}
	for _, c := range changes {
		if s.call(c.request, c.body); c.path != "" && s.shows(c.path, c.restored) {
			t.Errorf("%s has changed nothing", c.request)
		}
	}
	must(f.Kubectl(t.Context(), nil, "patch", "forgejoinstance", "default", "--type=merge", "-p", `{"spec":{"resyncPeriod":"10s"}}`))(t)
	for _, c := range changes {
		await(t, func() error {
			if c.reported != "" {
				statuses := must(f.Kubectl(t.Context(), nil, "get", "fjorg/acme", "fjrepo/acme.docs", "-n", "default", "-o", "wide"))(t)
				return expect(strings.Contains(statuses, c.reported), "%s is not reported: %s", c.request, statuses)
			}
			return expect(s.shows(c.path, c.restored), "%s is not repaired", c.request)
		})
	}

	s.call("POST /orgs/acme/repos", "name: later")
	cluster := " --owner acme --kubeconfig " + f.Kubeconfig
	says(t, forgefleet(2, "unmanaged"+cluster), "repository acme/later\n", "deploy key acme/docs/keys/", "Actions secret acme/site/DEPLOY   (not imported: ")
	more := filepath.Join(t.TempDir(), "more")
	says(t, forgefleet(0, "import --only-new --dir "+more+cluster), "Wrote 1 ForgejoDeployKey, 1 ForgejoRepository, 1 ForgejoWebhook, 1 Secret.")
	must(f.Kubectl(t.Context(), nil, "patch", "forgejoinstance", "default", "--type=merge", "-p", `{"spec":{"resyncPeriod":null,"tenancy":"Open"}}`))(t)
	must(f.Kubectl(t.Context(), nil, "apply", "-f", more))(t)
	f.forgefleet(t, 0, "resync org/acme repo/acme.docs -n default")
	f.awaitAllReady(t)
	for line := range strings.Lines(forgefleet(2, "unmanaged"+cluster)) {
		if strings.Contains(line, "acme/") && !strings.Contains(line, "not imported") && !strings.HasPrefix(line, "Note: runner acme/builder") {
			t.Errorf("this is still unmanaged: %s", line)
		}
	}
	says(t, forgefleet(0, "unmanaged --owner 1e3 --kubeconfig "+f.Kubeconfig), "Every object that can have a resource has one.")
	check(t, leaks("a manifest", string(must(os.ReadFile(filepath.Join(dir, "owner-acme.yaml")))(t))))
}
