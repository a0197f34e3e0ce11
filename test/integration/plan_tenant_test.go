package integration

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// ownKubeconfig returns one whose user may read the resources of the tenant's namespace, and nothing else.
func (x *tenant) ownKubeconfig() string {
	must(x.fleet.Kubectl(x.Context(), []byte(x.expand(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: ~},
  rules: [{apiGroups: [forgefleet.io], resources: ["*"], verbs: [get, list]}]}`)), "apply", "-f", "-"))(x.T)
	must(x.fleet.Kubectl(x.Context(), nil, "create", "rolebinding", "reader", "-n", x.name, "--role", "reader", "--user", x.name))(x.T)
	config, file := must(clientcmd.LoadFromFile(x.fleet.Kubeconfig))(x.T), filepath.Join(x.TempDir(), "kubeconfig")
	for _, user := range config.AuthInfos {
		user.Impersonate = x.name
	}
	check(x.T, clientcmd.WriteToFile(*config, file))
	await(x.T, func() error {
		_, err := x.fleet.Kubectl(x.Context(), nil, "auth", "can-i", "list", "forgejorepositories", "-n", x.name, "--as", x.name)
		return err
	})
	return file
}

func TestATenantChecksAPullRequest(t *testing.T) {
	x := newTenant(t)
	const org = "organizationRef: {name: ~}, "
	x.userByHand("~-ci")
	x.change(x.organization(x.name), "owners: [{remoteName: ~-ci}]")
	token := must(gitea.IssueToken(t.Context(), x.expand("~-ci"), "read:user,read:organization,read:repository,read:issue"))(t)
	remember(token)
	x.byHand(http.MethodPost, "/orgs/~/repos", "name: theirs, description: classified")
	x.readyRepository("site", "private: true, branchProtections: [{ruleName: main}]")
	x.readyRepository("doomed", "deletionPolicy: Delete")
	x.applyReady("DeployKey", "ci", "repositoryRef: {name: site}")
	base := x.manifests("Repository site "+org+"private: true, branchProtections: [{ruleName: main}]", "Repository doomed "+org+"deletionPolicy: Delete", "DeployKey ci repositoryRef: {name: site}")
	changed := x.manifests("Repository site "+org+"private: false, branchProtections: []", "DeployKey ci repositoryRef: {name: site}, title: other",
		"Repository theirs "+org+"managementPolicy: Observe, description: guess")

	began, flags := time.Now(), "plan --qps 500 --url "+x.proxy.URL+" --instance ~ -n ~ --kubeconfig "+x.ownKubeconfig()
	plan := func(code int, more string) string {
		t.Helper()
		return run(t, code, "FORGEJO_TOKEN="+token, strings.Fields(x.expand(flags+more))...)
	}
	says(t, plan(0, " -f "+base), "2 unchanged; 1 could not be compared with your rights")
	comment := plan(4, " -o markdown --fail-on-risk -f "+changed+" --base "+base)
	says(t, comment, x.expand("- delete repository ~/doomed"), "private: true → false", `branchProtections: remove "main"`, "which you may not read", `description: (not shown) → "guess"`)
	if x.wrote(began); strings.Contains(comment, "classified") {
		t.Error("the comment has a value of an object that no resource of the tenant's has")
	}
}
