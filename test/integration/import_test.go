package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

const hookCredential = "s3cret-in-a-hook"

// fill gives a server what years of use by hand would, with at least 14 plain repositories.
func fill(t *testing.T, server *testenv.Gitea, repositories int) {
	x := &tenant{T: t, name: "~"}
	call := func(method, path, body string) {
		t.Helper()
		if err := server.Call(t.Context(), method, path, string(x.asJSON(body)), nil); err != nil {
			t.Fatalf("%s %s: %v", method, path, err)
		}
	}
	for i, name := range []string{"Alice_B", "alice-b", "bob", "no", "Second.Admin"} {
		call(http.MethodPost, "/admin/users", fmt.Sprintf(`username: %q, email: %q, full_name: "Zoë 🎉: <%d>", password: Made-by-hand-1, must_change_password: false`,
			name, []string{"a@example.test", "b@example.test", "o'brien@example.test", "c@example.test", "d@example.test"}[i], i))
	}
	call(http.MethodPatch, "/admin/users/Second.Admin", "login_name: x, source_id: 0, admin: true")
	call(http.MethodPatch, "/admin/users/no", "login_name: x, source_id: 0, prohibit_login: true, visibility: private")
	for _, org := range []string{"acme", "My_Org.io", "1e3"} {
		call(http.MethodPost, "/orgs", fmt.Sprintf(`username: %q, description: "two\nlines: # and more ", visibility: limited`, org))
	}

	names := []string{"My_Repo.js", "my-repo-js", "my.repo.js", "MY-REPO-JS_", ".github", "_", "null", "0x1F", "on", strings.Repeat("long", 25), strings.Repeat("long", 24) + "x"}
	for len(names) < repositories {
		names = append(names, fmt.Sprint("service-", len(names)))
	}
	var group errgroup.Group
	group.SetLimit(2)
	for i, name := range names {
		group.Go(func() error {
			org := map[bool]string{true: "acme", false: []string{"acme", "My_Org.io", "1e3"}[i%3]}[i < 12]
			return server.Call(t.Context(), http.MethodPost, "/orgs/"+org+"/repos", fmt.Sprintf(`{"name":%q,"private":%t,"description":"no. %d"}`, name, i%2 == 0, i), nil)
		})
	}
	check(t, group.Wait())
	call(http.MethodPost, "/orgs/acme/repos", "name: site, auto_init: true, readme: Default, default_branch: trunk")
	call(http.MethodPost, "/admin/users/Alice_B/repos", "name: Notes")
	call(http.MethodPost, "/admin/users/Second.Admin/repos", "name: scripts")
	call(http.MethodPost, "/user/repos", "name: private-to-the-admin")
	call(http.MethodPatch, "/repos/acme/site", "has_wiki: false, has_pull_requests: true, allow_rebase: false, default_merge_style: squash, website: 'not a url'")
	call(http.MethodPatch, "/repos/acme/null", "has_pull_requests: false, has_issues: false, template: true")
	call(http.MethodPut, "/repos/acme/site/topics", "topics: [go, k8s]")

	// Owners are the teams 1 to 3.
	call(http.MethodPost, "/orgs/acme/teams", "name: Core_Devs, units_map: {repo.code: write, repo.pulls: write, repo.issues: read}")
	call(http.MethodPost, "/orgs/acme/teams", "name: ops, permission: admin, units: [repo.code], can_create_org_repo: true")
	call(http.MethodPost, "/orgs/acme/teams", "name: everyone, includes_all_repositories: true, permission: read, units: [repo.code]")
	for _, path := range []string{"1/members/bob", "4/members/Alice_B", "4/members/Second.Admin", "5/members/alice-b", "4/repos/acme/site", "5/repos/acme/site", "4/repos/acme/My_Repo.js"} {
		call(http.MethodPut, "/teams/"+path, "")
	}
	for path, level := range map[string]string{
		"acme/.github/collaborators/Alice_B": "admin", "acme/.github/collaborators/alice-b": "read", "Alice_B/Notes/collaborators/bob": "write",
		"My_Org.io/service-13/collaborators/Alice_B": "write", "acme/site/collaborators/alice-b": "read",
	} {
		call(http.MethodPut, "/repos/"+path, "permission: "+level)
	}
	call(http.MethodPost, "/repos/acme/site/branch_protections", `rule_name: trunk, enable_push: true, enable_push_whitelist: true, push_whitelist_teams: [Core_Devs, Owners],
		push_whitelist_usernames: [Alice_B], push_whitelist_deploy_keys: true, required_approvals: 2, enable_status_check: true, status_check_contexts: ['b / c', a], protected_file_patterns: '*.lock;ci/**'`)
	call(http.MethodPost, "/repos/acme/site/branch_protections", "rule_name: 'release/*', require_signed_commits: true")
	call(http.MethodPost, "/repos/acme/site/tag_protections", "name_pattern: 'v*', whitelist_teams: [ops]")
	call(http.MethodPost, "/repos/acme/on/branch_protections", "rule_name: main")
	call(http.MethodPatch, "/repos/acme/on", "archived: true")

	hook := "type: gitea, active: true, config: {url: 'http://127.0.0.1:1/%s', content_type: json, secret: signed}, events: [%s], "
	call(http.MethodPost, "/repos/acme/site/hooks", fmt.Sprintf(hook, "?token="+hookCredential, "issues_only, pull_request")+"authorization_header: 'Bearer "+hookCredential+"', branch_filter: 'v*'")
	call(http.MethodPost, "/repos/acme/_/hooks", fmt.Sprintf(hook, "twice", "release"))
	call(http.MethodPost, "/repos/acme/_/hooks", fmt.Sprintf(hook, "twice", "release"))
	call(http.MethodPost, "/orgs/My_Org.io/hooks", "type: slack, events: [release], config: {url: 'http://user:"+hookCredential+"@127.0.0.1:1/', content_type: json, channel: '#ci', color: good}")
	call(http.MethodPost, "/repos/acme/site/keys", "title: 'CI: deploy', read_only: false, key: '"+newPublicKey(t)+" ci@example.test'")
	call(http.MethodPost, "/repos/Alice_B/Notes/keys", "title: "+strings.Repeat("t", 120)+", read_only: true, key: '"+newPublicKey(t)+"'")
	call(http.MethodPost, "/repos/Second.Admin/scripts/keys", "title: push, read_only: false, key: '"+newPublicKey(t)+"'")
	call(http.MethodPost, "/repos/acme/site/hooks", "type: gitea, active: false, events: [release], config: {url: 'http://*/x', content_type: json}")
}

// takeOver applies the manifests to a new cluster with a restricted instance, and waits until all is ready.
func takeOver(t *testing.T, server *testenv.Gitea, url string, before func(*fleet), apply ...string) *fleet {
	f := newFleet(t, "--shards", "4", "--log-level", "info")
	f.level(t, 4, f.start(t), f.start(t))
	check(t, f.StoreAdmin(t.Context(), server))
	check(t, f.Client.Create(t.Context(), &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1alpha1.ForgejoInstanceSpec{
		URL: url, TokenSecretRef: v1alpha1.SecretKeyReference{Namespace: testenv.Namespace, Name: "forgejo-admin"}, RateLimit: v1alpha1.RateLimit{QPS: 1000, Burst: 100},
	}}))
	before(f)
	for _, path := range apply {
		must(f.Kubectl(t.Context(), nil, "apply", "--server-side", "--validate=false", "-f", path))(t)
	}
	f.awaitAllReady(t)
	return f
}

func (f *fleet) awaitAllReady(t *testing.T) {
	t.Helper()
	check(t, testenv.Await(t.Context(), 3*patience, func() error {
		for _, kind := range operator.Kinds() {
			if err := operator.Each(t.Context(), f.Client, operator.NewList(kind), func(obj client.Object) error {
				r := operator.Common(kind, obj)
				return expect(r.Ready().Status == metav1.ConditionTrue && !r.Edited(), "%s shows %+v", r, r.Ready())
			}); err != nil {
				time.Sleep(time.Second) // Looking is costly.
				return err
			}
		}
		return nil
	}))
}

func TestImportedServerIsTakenOverWithoutAWrite(t *testing.T) {
	t.Parallel()
	server := must(testenv.StartGitea(t.Context(), t.TempDir()))(t)
	defer server.Kill()
	server.UseQuickToken(t.Context())
	remember(server.Token, hookCredential)
	fill(t, server, 297)
	proxy := must(testenv.NewProxy(server.URL))(t)
	proxy.Start()
	defer proxy.Close()
	dir, token := filepath.Join(t.TempDir(), "manifests"), "FORGEJO_TOKEN="+server.Token+"\n"

	var report struct {
		Resources          map[string]int
		Files, SecretFiles []string
		Omissions          []struct{ Object, Field string }
	}
	check(t, json.Unmarshal([]byte(run(t, 0, token, "import", "--url", proxy.URL+"/api/v1/", "--qps", "1000", "--dir", dir, "-o", "json",
		"-n", "people", "--namespace-per-organization", "--map-namespace", "ACME=team-a", "--create-namespaces", "--policy", "--members")), &report))
	if diff := cmp.Diff(map[string]int{
		"Namespace": 4, "ForgejoNamespacePolicy": 4, "ForgejoUser": 4, "ForgejoOrganization": 3, "ForgejoTeam": 3, "ForgejoRepository": 300,
		"ForgejoWebhook": 3, "Secret": 3, "ForgejoDeployKey": 3,
	}, report.Resources); diff != "" {
		t.Error(diff)
	}
	var omitted []string
	for _, o := range report.Omissions {
		omitted = append(omitted, strings.TrimSpace(o.Object+" "+o.Field))
	}
	if diff := cmp.Diff([]string{
		"deploy key Alice_B/Notes/keys/2 title", "repository acme/site collaborators", "repository " + server.Admin + "/private-to-the-admin",
		"user " + server.Admin, "user Second.Admin", "users tokens", "webhook acme/_/hooks/2", "webhook acme/site/hooks/5",
	}, omitted, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Error(diff)
	}
	var whole strings.Builder
	for _, file := range report.Files {
		whole.Write(must(os.ReadFile(file))(t))
	}
	check(t, leaks("a manifest", whole.String()))
	says(t, whole.String(), "actAsAdmins:\n    - second.admin\n", "Zoë 🎉: <0>", "namespace: imported-1e3-")
	for _, file := range report.SecretFiles {
		if mode := must(os.Stat(file))(t).Mode(); mode != 0o600 || string(must(os.ReadFile(filepath.Join(dir, ".gitignore")))(t)) != "*.secret.yaml\n" {
			t.Errorf("%s has the mode %s, or is not ignored", file, mode)
		}
	}
	says(t, run(t, 1, token, "import", "--url", proxy.URL, "--dir", dir), "is not empty")
	says(t, run(t, 1, token, "import", "--url", proxy.URL, "--owner", ""), "--owner is empty")

	// A part of the server gets the same names, and on standard output no Secret.
	part := run(t, 0, token, "import", "--url", proxy.URL, "--qps", "1000", "--owner", "alice_b", "--observe")
	says(t, part, "managementPolicy: Observe", "name: alice-b--", "remoteName: bob")
	for line := range strings.Lines(part) {
		if strings.HasPrefix(line, "  name: alice-b--") && !strings.Contains(whole.String(), line) {
			t.Errorf("the whole import lacks %q", line)
		}
	}

	planned := func(f *fleet, words ...string) {
		t.Helper()
		says(t, run(t, 0, "", "plan", "-f", dir, "--qps", "1000", "--kubeconfig", f.Kubeconfig), words...)
	}
	first := takeOver(t, server, proxy.URL, func(f *fleet) { planned(f, "No changes: the server matches 316 resources; 316 would be adopted.") }, dir)
	says(t, run(t, 0, "", "doctor", "--kubeconfig", first.Kubeconfig, "-v"), "resources  passed", "admins     passed")
	for _, r := range first.replicas {
		r.Stop()
	}

	// After the loss of that cluster. This time what is referred to comes last.
	files := slices.Concat(report.SecretFiles, report.Files[2:])
	slices.Reverse(files)
	takeOver(t, server, proxy.URL, func(*fleet) {}, slices.Concat(report.Files[:2], files)...)
	if writes := proxy.Requests(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the server got %d writes, such as %s", len(writes), writes[0])
	}
	t.Logf("the server got %d requests", len(proxy.Requests(everything)))
}

func TestAdoptionWaitsForTheResourcesInItsLists(t *testing.T) {
	x := newTenant(t)
	x.userByHand("~-ada")
	x.byHand(http.MethodPost, "/orgs/~/repos", "name: site")
	x.byHand(http.MethodPut, "/repos/~/site/collaborators/~-ada", "permission: write")
	began := time.Now()
	repo := x.createRepository("site", "adoptionPolicy: IfExists, collaborators: [{userRef: {name: ~-ada}, permission: write}]")
	x.reason(repo, v1alpha1.ReasonDependencyNotReady, "-ada does not exist")
	x.applyReady("User", "~-ada", "adoptionPolicy: IfExists")
	x.ready(repo)
	x.wrote(began)
}

func TestImportedResourcesOutliveAdoptionAndLeaveWithoutAWrite(t *testing.T) {
	t.Parallel()
	server := must(testenv.StartGitea(t.Context(), t.TempDir()))(t)
	defer server.Kill()
	server.UseQuickToken(t.Context())
	remember(server.Token, hookCredential)
	fill(t, server, 14)
	proxy := must(testenv.NewProxy(server.URL))(t)
	proxy.Start()
	defer proxy.Close()
	dir, token := filepath.Join(t.TempDir(), "manifests"), "FORGEJO_TOKEN="+server.Token
	source := []string{"import", "--url", proxy.URL, "--qps", "1000", "--members"}
	run(t, 0, token, append(source, "--dir", dir, "--policy")...)

	// Without the policy, the admin's repository is refused under Open too, as the report says.
	bare := filepath.Join(t.TempDir(), "bare")
	says(t, run(t, 0, token, append(source, "--dir", bare, "--owner", "Second.Admin")...), "actAsAdmins: [Second.Admin]")
	plan := command(t, "plan", "-f", bare, "--no-cluster", "--url", proxy.URL)
	plan.Env = []string{token}
	out, _ := plan.CombinedOutput()
	says(t, string(out), "! refuse repository", "act as the site admin Second.Admin")

	f := takeOver(t, server, proxy.URL, func(*fleet) {}, dir)
	setAdoption := func(allowed bool) {
		var policies v1alpha1.ForgejoNamespacePolicyList
		check(t, f.Client.List(t.Context(), &policies))
		for _, policy := range policies.Items {
			patch := client.MergeFrom(policy.DeepCopy())
			for i := range policy.Spec.Rules {
				policy.Spec.Rules[i].Adoption = allowed
			}
			check(t, f.Client.Patch(t.Context(), &policy, patch))
		}
	}
	setAdoption(false)
	check(t, server.Call(t.Context(), http.MethodPost, "/orgs/acme/repos", `{"name":"later"}`, nil))
	later := &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "later"}}
	later.Spec.OrganizationRef, later.Spec.AdoptionPolicy = &v1alpha1.Reference{Name: "acme"}, v1alpha1.AdoptIfExists
	check(t, f.Client.Create(t.Context(), later))
	says(t, f.forgefleet(t, 2, "resync --wait repo/later -n default"), "adoption: true")
	check(t, f.Client.Delete(t.Context(), later))
	must(f.Kubectl(t.Context(), nil, "wait", "fjrepo/later", "-n", "default", "--for=delete"))(t)
	resync := func(kinds ...string) string {
		cmd := command(t, slices.Concat([]string{"resync", "--all", "-A", "--wait", "--kubeconfig", f.Kubeconfig}, kinds)...)
		out, _ := cmd.CombinedOutput()
		says(t, string(out), "asked to resync")
		return string(out)
	}
	for line := range strings.Lines(resync("user", "org", "team", "repo", "hook", "deploykey")) {
		if strings.Contains(line, "asked to resync") && !strings.Contains(line, ": Ready: ") {
			t.Errorf("with adoption: false, %s", line)
			break
		}
	}

	// The users go first, and what refers to them is reconciled before it goes too.
	setAdoption(true)
	f.awaitAllReady(t)
	must(f.Kubectl(t.Context(), nil, "delete", "-f", filepath.Join(dir, "02-users.yaml")))(t)
	resync("org", "team", "repo")
	must(f.Kubectl(t.Context(), nil, "delete", "--ignore-not-found", "-f", dir))(t)
	if writes := proxy.Requests(testenv.Request.IsWrite); len(writes) > 0 {
		t.Errorf("the server got %d writes, such as %s", len(writes), writes[0])
	}
}
