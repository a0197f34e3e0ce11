//go:build scenario || bench

package integration

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/reconcile"
)

func TestAStandardOnALivedInServer(t *testing.T) { rollOutStandard(t, 24, 4*time.Second) }

// A standardStory has two tenants who share an organization, in which half of the repositories are made by hand.
type standardStory struct {
	*tenant
	other    *tenant
	live     []*testenv.Replica
	standard *v1alpha1.ForgejoRepositoryStandard
	// names are those of all repositories. The even ones are declared.
	names []string
}

// The tilde is escaped, or it would stand for the tenant's name.
const baselineSpec = `match: {repositories: ["~/*"]}, defaults: {hasWiki: false}, undeclared: {policy: Adopt, namespace: ` + testenv.Namespace + `},
  required: {private: true, allowMergeCommits: false, branchProtections: [{ruleName: "\u007edefault", requiredApprovals: 1}], labels: [{name: security, color: d73a4a}]}`

// defaultBranches has a plain name, another one, one with a slash, and one that would be a glob.
var defaultBranches = []string{"main", "master", "release/next", "v{1}"}

// rollOutStandard takes the instance's period for settings, in which an undeclared repository is found.
func rollOutStandard(t *testing.T, repositories int, period time.Duration) {
	t.Parallel()
	f := newFleet(t)
	s := &standardStory{tenant: bareTenant(t, f), live: []*testenv.Replica{f.start(t), f.start(t), f.start(t)}}
	s.instance.Spec.ResyncPeriods = &v1alpha1.ResyncPeriods{Settings: &metav1.Duration{Duration: period}}
	s.other = s.withOrganization().neighbour()
	s.populate(repositories)
	for _, chapter := range []struct {
		name string
		run  func()
	}{
		{"a plan counts what would change", s.plan},
		{"an audit writes nothing, and counts right", s.audit},
		{"a rollout survives the death of its replicas", s.enforce},
		{"no default branch takes a push", s.push},
		{"a repository that is made by hand is brought in line", s.makeByHand},
		{"a declared resource takes over with no write", s.takeOver},
		{"a tenant sees what binds it", s.lookAsTenant},
		{"the standard goes, and the server stays as it is", s.withdraw},
		{"so it does when everything is uninstalled", s.uninstall},
	} {
		if !t.Run(chapter.name, func(t *testing.T) { s.T, s.other.T = t, t; chapter.run() }) {
			return
		}
	}
}

// populate leaves each repository public, and only the first in line otherwise too. Every third has a rule that allows pushes.
func (s *standardStory) populate(n int) {
	s.userByHand("~-ada")
	s.change(s.organization(s.name), "sharedWith: ["+s.other.name+"]")
	s.applyReady("Team", "devs", "organizationRef: {name: ~}, permission: write, includesAllRepositories: true, members: [{remoteName: ~-ada}]")
	var declared []*v1alpha1.ForgejoRepository
	for i := range n {
		name, branch := fmt.Sprint("repo-", i), defaultBranches[i/2%len(defaultBranches)]
		s.names = append(s.names, name)
		if i%2 == 1 {
			s.byHand(http.MethodPost, "/orgs/~/repos", fmt.Sprintf("name: %s, auto_init: true, readme: Default, default_branch: %q", name, branch))
			if i%3 == 0 {
				s.byHand(http.MethodPost, "/repos/~/"+name+"/branch_protections", `rule_name: "**", enable_push: true`)
			}
			continue
		}
		owner, spec := []*tenant{s.tenant, s.other}[i/2%2], fmt.Sprintf("init: {}, defaultBranch: %q, organizationRef: {name: %s, namespace: %[2]s}", branch, s.name)
		switch {
		case i == 0:
			spec += ", private: true, allowMergeCommits: false, branchProtections: [{ruleName: main, requiredApprovals: 1}], labels: [{name: security, color: d73a4a}]"
		case i%3 == 0:
			spec += `, branchProtections: [{ruleName: "**", enablePush: true}]`
		case i%3 == 1:
			spec += ", branchProtections: [], labels: []"
		}
		declared = append(declared, owner.createRepository(name, spec))
		if len(declared) >= 8 {
			s.ready(declared[len(declared)-8])
		}
	}
	for _, repo := range declared {
		s.ready(repo)
	}
}

func (s *standardStory) plan() {
	file, n, began := filepath.Join(s.TempDir(), "standard.yaml"), len(s.names), time.Now()
	manifest := "{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoRepositoryStandard, metadata: {name: baseline}, spec: {instanceRef: {name: ~}, mode: Enforce, " + baselineSpec + "}}"
	check(s.T, os.WriteFile(file, []byte(s.expand(manifest)), 0o600))
	says(s.T, s.fleet.forgefleet(s.T, 2, "plan --qps 500 -f "+file),
		fmt.Sprintf("enforce %d repositories, of which %d undeclared: %[1]d would change", n, n/2), fmt.Sprintf("private → true, in %d", n/2), fmt.Sprintf(`labels: add "security", in %d`, n-1))
	s.wrote(began)
}

// counts waits until the standard is ready with these.
func (s *standardStory) counts(compliant, violating int) {
	s.Helper()
	check(s.T, testenv.Await(s.Context(), patience+time.Duration(len(s.names))*time.Second, func() error {
		err := errors.Join(s.reload(s.standard), shows(s.standard, v1alpha1.ReasonReady))
		status := s.standard.Status
		return cmp.Or(err, expect(int(status.Compliant) == compliant && int(status.Violating) == violating, "the standard has %+v", status))
	}))
}

func (s *standardStory) audit() {
	began := time.Now()
	s.standard = &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: "baseline"}}
	add(s.tenant, s.standard, "instanceRef: {name: ~}, "+baselineSpec)
	s.counts(1, len(s.names)-1)
	s.wrote(began)
	rows := must(csv.NewReader(strings.NewReader(s.fleet.forgefleet(s.T, 2, "compliance -o csv"))).ReadAll())(s.T)
	if public := slices.DeleteFunc(rows, func(row []string) bool { return row[8] != "private" }); len(public) != len(s.names)/2 {
		s.Errorf("forgefleet compliance lists %d public repositories, want %d", len(public), len(s.names)/2)
	}
}

func (s *standardStory) generated() []v1alpha1.ForgejoRepository {
	var list v1alpha1.ForgejoRepositoryList
	check(s.T, s.fleet.Client.List(s.Context(), &list, client.HasLabels{v1alpha1.LabelUndeclared}))
	return list.Items
}

func (s *standardStory) inLine(name string) error {
	var labels []forgejo.Label
	var rules []forgejo.BranchProtection
	var has forgejo.Repository
	path := s.expand("/repos/~/" + name)
	err := errors.Join(gitea.Call(s.Context(), http.MethodGet, path, "", &has),
		gitea.Call(s.Context(), http.MethodGet, path+"/labels", "", &labels), gitea.Call(s.Context(), http.MethodGet, path+"/branch_protections", "", &rules))
	guarded := len(rules) > 0 && rules[0].RuleName == pattern.Quote(has.DefaultBranch) && !*rules[0].EnablePush && *rules[0].RequiredApprovals == 1
	return cmp.Or(err, expect(has.Private && !has.AllowMergeCommits && len(labels) == 1 && guarded, "%s has %+v, the labels %+v and the rules %s", name, has, labels, diff.JSON(rules)))
}

// enforce kills the replica that counts, and one more, each just after a write has landed.
func (s *standardStory) enforce() {
	began := time.Now()
	s.patch(s.instance, `{"spec":{"rateLimit":{"qps":`+strconv.Itoa(min(len(s.names)*2, 200))+`,"burst":5}}}`)
	s.edit(s.standard, "mode: Enforce")
	holder := s.fleet.level(s.T, reconcile.DefaultShards, s.live...).Of(placement.Standards.Namespace, placement.Standards.Name)
	slices.SortStableFunc(s.live, func(a, _ *testenv.Replica) int { return map[bool]int{true: -1}[a.Member() == holder] })
	for i, victim := range s.live[:2] {
		await(s.T, func() error {
			return expect(len(s.written(began)) > (i+1)*len(s.names)/2, "the rollout has hardly begun")
		})
		victim.Kill()
	}
	s.counts(len(s.names), 0)
	s.patch(s.instance, `{"spec":{"rateLimit":{"qps":500,"burst":100}}}`)
	for _, name := range s.names {
		check(s.T, s.inLine(name))
	}
	ids := sets.New[int64]()
	for _, repo := range s.generated() {
		ids.Insert(repo.Status.ID)
	}
	if want := len(s.names) / 2; len(s.generated()) != want || ids.Len() != want {
		s.Errorf("%d resources have been generated for %d repositories, want %d", len(s.generated()), ids.Len(), want)
	}
	s.fleet.forgefleet(s.T, 0, "compliance")
}

func (s *standardStory) push() {
	for i, name := range s.names[:2*len(defaultBranches)] {
		p, remote := pusher{tenant: s.tenant, dir: s.TempDir()}, must(url.Parse(s.expand(gitea.URL+"/~/"+name+".git")))(s.T)
		remote.User = url.UserPassword(s.name+"-ada", "Made-by-hand-1")
		p.mustGit("clone", remote.String(), ".")
		p.refused("heads/"+defaultBranches[i/2], pushRefused)
		if i < 2 {
			p.accepted("heads/topic")
		}
	}
}

func (s *standardStory) makeByHand() {
	s.byHand(http.MethodPost, "/orgs/~/repos", "name: late, auto_init: true, readme: Default")
	began := time.Now()
	await(s.T, func() error { return s.inLine("late") })
	s.Logf("it was in line after %s, with a period of %s", time.Since(began).Round(10*time.Millisecond), s.instance.Spec.ResyncPeriods.Settings.Duration)
	s.names = append(s.names, "late")
	s.counts(len(s.names), 0)
}

func (s *standardStory) takeOver() {
	began, before := time.Now(), len(s.generated())
	s.readyRepository("late", "adoptionPolicy: IfExists")
	await(s.T, func() error { return expect(len(s.generated()) == before-1, "the generated resource is still there") })
	s.counts(len(s.names), 0)
	s.wrote(began)
}

func (s *standardStory) lookAsTenant() {
	asTenant := func(code int, args string, kubeconfig string) string {
		return run(s.T, code, "", strings.Fields(args+" -n "+s.name+" --kubeconfig "+kubeconfig)...)
	}
	kubeconfig := s.ownKubeconfig()
	says(s.T, asTenant(0, "status repo/repo-4", kubeconfig), "run forgefleet rules")
	s.fleet.forgefleet(s.T, 0, "rules -n "+s.name)
	says(s.T, asTenant(0, "rules", kubeconfig), "ForgejoRepositoryStandard baseline", "private: true")
	says(s.T, asTenant(0, "status repo/repo-4", kubeconfig), "required by baseline", "default of baseline", "the resource", "compliant")
	says(s.T, asTenant(0, "compliance", kubeconfig), "baseline")
	says(s.T, asTenant(2, "whois "+s.name+"-ada", kubeconfig), "ForgejoTeam", "spec.members[0]")
	says(s.T, must(s.fleet.Kubectl(s.Context(), nil, "get", "fj", "-n", s.name, "--as", s.name))(s.T), "repo-4", "devs")
}

func (s *standardStory) withdraw() {
	began, strict := time.Now(), s.repository("repo-4")
	s.remove(s.standard)
	await(s.T, func() error {
		return expect(len(s.generated()) == 0, "%d generated resources are left", len(s.generated()))
	})
	s.resync(strict)
	s.reason(strict, v1alpha1.ReasonReady, "what a standard has left", "labels[security]")
	s.wrote(began)
	for _, name := range s.names {
		check(s.T, s.inLine(name))
	}
}

// uninstall follows docs/install.md, with the standard enforced again.
func (s *standardStory) uninstall() {
	began := time.Now()
	s.standard = &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: "baseline"}}
	add(s.tenant, s.standard, "instanceRef: {name: ~}, mode: Enforce, "+baselineSpec)
	s.counts(len(s.names), 0)
	definitions := slices.DeleteFunc(strings.Fields(must(s.fleet.Kubectl(s.Context(), nil, "get", "crd", "-o", "name"))(s.T)), func(name string) bool {
		return strings.Contains(name, "instances") || strings.Contains(name, "shardpools")
	})
	for _, names := range [][]string{definitions, {"crd/forgejoinstances.forgefleet.io"}} {
		must(s.fleet.Kubectl(s.Context(), nil, append([]string{"delete", "--timeout", patience.String()}, names...)...))(s.T)
	}
	s.wrote(began)
	for _, name := range s.names {
		check(s.T, s.inLine(name))
	}
}
