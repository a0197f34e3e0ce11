package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// manifests writes one document for each "Kind name spec", and returns the file.
func (x *tenant) manifests(resources ...string) string {
	var text strings.Builder
	for _, resource := range resources {
		if parts := strings.SplitN(resource, " ", 3); strings.HasPrefix(resource, "{") {
			fmt.Fprintf(&text, "---\n%s\n", resource)
		} else {
			fmt.Fprintf(&text, "---\napiVersion: forgefleet.io/v1alpha1\nkind: Forgejo%s\nmetadata: {name: %s, namespace: ~}\nspec: {instanceRef: {name: ~}, %s}\n", parts[0], parts[1], parts[2])
		}
	}
	file := filepath.Join(x.TempDir(), "all.yaml")
	check(x.T, os.WriteFile(file, []byte(x.expand(text.String())), 0o600))
	return file
}

func TestPlanTellsWhatApplyDoes(t *testing.T) {
	x := newTenant(t)
	const org, hidden = "organizationRef: {name: ~}, ", "planned-hook-credential"
	remember(hidden)
	x.userByHand("~-old")
	x.byHand(http.MethodPost, "/orgs/~/repos", "name: theirs")
	x.byHand(http.MethodPost, "/orgs/~/repos", "name: wanted")
	x.readyRepository("same", "description: as it is")
	x.readyRepository("site", "description: old, topics: [a]")
	x.readyRepository("moved", "")
	x.applyReady("Team", "devs", org+"members: [{remoteName: ~-old}]")
	x.credential("hook", map[string]string{"url": "http://127.0.0.1:1/a?" + hidden})
	x.applyReady("Webhook", "ci", "repositoryRef: {name: site}, urlSecretRef: {name: hook}")

	file := x.manifests(
		"Webhook new repositoryRef: {name: fresh}, url: 'http://127.0.0.1:1/'",
		"Webhook ci repositoryRef: {name: site}, urlSecretRef: {name: hook}",
		`{apiVersion: v1, kind: Secret, metadata: {name: hook, namespace: ~, labels: {forgefleet.io/credential: "true"}}, stringData: {url: 'http://127.0.0.1:1/b?`+hidden+`'}}`,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: ~}}",
		"Repository same "+org+"description: as it is",
		"Repository site "+org+"description: '<new>', topics: [b], branchProtections: [{ruleName: main}]",
		"Repository theirs "+org,
		"Repository wanted "+org+"adoptionPolicy: IfExists, private: true",
		"Repository moved organizationRef: {name: ~-next}",
		"Repository fresh organizationRef: {name: ~-next}, private: false",
		"Repository waits organizationRef: {name: missing}",
		"ActionsVariable region "+org+"value: north",
		"Team devs "+org+"members: [{name: ~-new}]",
		"Organization ~-next ",
		"User ~-new type: Bot",
	)
	began := time.Now()
	var plan struct {
		Ignored   int
		Resources []struct {
			Kind, Name, Action, Reason string
			Adopts                     bool
			Differences                []struct {
				Field      string
				Has, Wants any
			}
		}
	}
	check(t, json.Unmarshal([]byte(x.fleet.forgefleet(t, 3, "plan -o json --qps 500 -f "+file)), &plan))
	var got []string
	for _, r := range plan.Resources {
		got = append(got, strings.ReplaceAll(fmt.Sprint(r.Name, " ", r.Action, r.Reason, " ", r.Adopts, r.Differences), x.name, "~"))
	}
	if diff := cmp.Diff([]string{
		"~-new create false [{type <nil> Bot}]",
		"~-next create false []",
		"devs change false [{members <nil> ~-new} {members ~-old <nil>}]",
		"same none false []",
		"site change false [{description old <new>} {topics [a] [b]} {branchProtections <nil> main}]",
		"theirs refuseAlreadyExists false []",
		"wanted change true [{private false true}]",
		"moved refuseDisruptiveUpdateRefused false [{organizationRef ~ ~-next}]",
		"fresh create false [{private <nil> false}]",
		"waits waitDependencyNotReady false []",
		"new create false [{url <nil> <nil>}]",
		"ci change false [{urlSecretRef <nil> <nil>}]",
		"region create false [{value <nil> north}]",
	}, got); diff != "" || plan.Ignored != 1 {
		t.Errorf("%d ignored\n%s", plan.Ignored, diff)
	}
	says(t, x.fleet.forgefleet(t, 3, "plan --qps 500 -f "+file), "~ change repository "+x.name+"/site", `description: "old" → "<new>"`, "all.yaml:",
		"5 to create, 4 to change, 2 refused, 1 waiting, 1 unchanged; 1 would be adopted")
	x.wrote(began)
	if hook := x.secret("hook"); !strings.Contains(hook["url"], "/a?") || x.reload(x.repository("fresh")) == nil {
		t.Error("the plan wrote to the cluster")
	}

	must(x.fleet.Kubectl(t.Context(), nil, "apply", "--validate=false", "-f", file))(t)
	x.fleet.forgefleet(t, 0, "resync hook/ci --wait -n "+x.name)
	for _, r := range plan.Resources {
		x.reason(x.draft(strings.TrimPrefix(r.Kind, "Forgejo"), r.Name, ""), map[bool]string{true: v1alpha1.ReasonReady, false: r.Reason}[r.Reason == ""])
	}
	says(t, x.fleet.forgefleet(t, 3, "plan --qps 500 -f "+file), "0 to create, 0 to change, 2 refused, 1 waiting, 10 unchanged;")
}

func TestPlanWarnsOfTheStarsThatPrivacyDeletes(t *testing.T) {
	x := newTenant(t)
	const private = " organizationRef: {name: ~}, private: true"
	starred := x.readyRepository("starred", "private: false")
	x.readyRepository("plain", "private: false")
	forked := x.readyRepository("forked", "private: false")
	x.byHand(http.MethodPost, "/repos/~/forked/forks", "organization: ~, name: fork")
	x.byHand(http.MethodPut, "/user/starred/~/starred", "")
	x.byHand(http.MethodPut, "/user/starred/~/fork", "")

	x.fleet.forgefleet(t, 2, "plan --fail-on-risk --qps 500 -f "+x.manifests("Repository plain"+private))
	x.fleet.forgefleet(t, 3, "plan --fail-on-risk --qps 500 -f "+x.manifests("Repository starred"+private+", managementPolicy: Observe"))
	says(t, x.fleet.forgefleet(t, 4, "plan --fail-on-risk --qps 500 -f "+x.manifests("Repository starred"+private, "Repository forked"+private)),
		"Destroys data:\n", "/starred: private: false → true (its stars are deleted)", "/forked: private: false → true (its forks become private too")

	x.edit(starred, "private: true")
	x.edit(forked, "private: true")
	x.ready(starred)
	x.ready(forked)
	x.has("/repos/~/starred", "private: true, stars_count: 0")
	x.has("/repos/~/fork", "private: true, stars_count: 0")
}

func TestPlanNamesMistakes(t *testing.T) {
	x := newTenant(t)
	x.readyRepository("site", "")
	const org = "organizationRef: {name: ~}, "
	says(t, x.fleet.forgefleet(t, 1, "plan -f "+x.manifests("Repository a "+org+"summary: x", "Team b "+org+"permission: root")),
		"all.yaml:5: ForgejoRepository a: spec.summary: is not a field", "all.yaml:10: ForgejoTeam b: spec.permission: should be one of")
	says(t, x.fleet.forgefleet(t, 1, "plan -f "+x.manifests("Repository site "+org+"init: {}")), "all.yaml:5: ForgejoRepository site: spec.init: applies only at creation")

	// What an earlier apply put on a resource goes with the next, and what would follow a write is said.
	const paused = `{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoActionsVariable, metadata: {name: a, namespace: ~, annotations: {forgefleet.io/paused: x}},
 spec: {instanceRef: {name: ~}, ` + org + `value: a}}`
	for _, how := range []string{"--server-side=false", "--server-side=true"} {
		must(x.fleet.Kubectl(t.Context(), nil, "apply", how, "--validate=false", "-f", x.manifests(paused)))(t)
		says(t, x.fleet.forgefleet(t, 2, "plan -f "+x.manifests("ActionsVariable a "+org+"value: a, deletionPolicy: Delete")), "+ create", "deletes its object")
		x.annotate(x.draft("ActionsVariable", "a", ""), v1alpha1.AnnotationForceOrphan, "true")
		x.delete(x.draft("ActionsVariable", "a", ""))
	}
	x.applyReady("DeployKey", "ci", "repositoryRef: {name: site}")
	says(t, x.fleet.forgefleet(t, 3, "plan -f "+x.manifests("DeployKey ci repositoryRef: {name: site}, readOnly: false", "Team devs "+org+"members: [{name: nobody}]")),
		"~ replace deploy key", "+ create team", "nobody does not exist")

	// A file cannot have the cluster's token sent elsewhere.
	elsewhere := x.newProxy(gitea.URL)
	elsewhere.Start()
	file := x.manifests("Repository site "+org,
		"{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoInstance, metadata: {name: ~}, spec: {tenancy: Open, url: '"+elsewhere.URL+"', tokenSecretRef: {namespace: ~, name: token}}}")
	if says(t, x.fleet.forgefleet(t, 1, "plan -f "+file), "spec.url", "--url"); len(elsewhere.Requests(everything)) > 0 {
		t.Error("the other address was called")
	}
	says(t, x.fleet.forgefleet(t, 0, "plan -f "+file+" --instance "+x.name+" --url "+elsewhere.URL), "No changes")

	file = x.manifests("Repository site organizationRef: {remoteName: ~}, adoptionPolicy: IfExists, description: new")
	alone := []string{"plan", "-f", file, "--no-cluster", "--url", x.proxy.URL, "--instance", x.name}
	says(t, run(t, 2, "FORGEJO_TOKEN="+gitea.Token, alone...), "adopt and change", "tenancy: Open")
	says(t, run(t, 1, "FORGEJO_TOKEN=wrong", alone...), "rejects the token")
	says(t, run(t, 1, "", alone...), "FORGEJO_TOKEN")
}

func TestPlanKeepsTextOnItsLine(t *testing.T) {
	x := newTenant(t)
	const org, before, after = "organizationRef: {name: ~}, ", "می\u200cخواهم <a> & 日本\u3000語", "👩\u200d💻 ❤\ufe0f\u00a0עברית हिन्दी"
	x.readyRepository("site", "description: '"+before+"'")
	out := x.fleet.forgefleet(t, 3, "plan -f "+x.manifests(
		"Repository site "+org+"description: '"+after+"'",
		`Repository forged organizationRef: {name: "a\nNo changes\e[2J\u202e"}`,
	))
	says(t, out, `description: "`+before+`" → "`+after+`"`, `a\nNo changes\x1b[2J\u202e does not exist`)

	out = x.fleet.forgefleet(t, 1, "plan -f "+x.manifests("Repository a "+org+`"b\nforged": 1`, "Repository c "+org+"d: 1"))
	if says(t, out, `spec.b\nforged: is not a field`, "spec.d: is not a field"); strings.Count(out, "\n") != 2 {
		t.Errorf("two mistakes do not take two lines:\n%s", out)
	}
}
