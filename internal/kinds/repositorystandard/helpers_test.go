package repositorystandard_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const (
	ready    = v1alpha1.ReasonReady
	violated = v1alpha1.ReasonStandardViolated

	// baseline is the standard that most tests have.
	baseline = `match: {repositories: ["acme/*"]}, defaults: {hasWiki: false},
		required: {private: true, allowMergeCommits: false, branchProtections: [{ruleName: "~default", requiredApprovals: 1}], labels: [{name: security, color: d73a4a}]}`
	adopting = ", mode: Enforce, undeclared: {policy: Adopt, namespace: platform}"
)

// A world is a bench with the organization acme, which namespace a manages, and the namespace platform.
type world struct{ *bench.Bench }

func run(t *testing.T, test func(w world)) {
	t.Helper()
	bench.Run(t, func(b *bench.Bench) {
		b.Apply("", "apiVersion: v1\nkind: Namespace\nmetadata: {name: platform}")
		b.AddReady("Organization", "a/acme", "")
		test(world{b})
	})
}

// declare applies a repository of acme with a first commit. It must become ready.
func (w world) declare(name, spec string) client.Object {
	w.Helper()
	return w.AddReady("Repository", "a/"+name, "organizationRef: {name: acme}, init: {}, "+spec)
}

// byHand makes a public repository on the server.
func (w world) byHand(name string) {
	w.Helper()
	w.ByHand(http.MethodPost, "/orgs/acme/repos", "name: "+name+", auto_init: true")
}

// standard applies one, and lets its rollout run.
func (w world) standard(name, spec string) client.Object {
	w.Helper()
	obj := w.Add("RepositoryStandard", name, spec)
	w.roll()
	return obj
}

// roll lets half a minute pass, in which a rollout is counted but no resync falls due.
func (w world) roll() {
	w.Helper()
	for range 10 {
		w.Settle()
		time.Sleep(3 * time.Second)
	}
}

// period lets a resync period pass, and then whatever that has started.
func (w world) period() {
	w.Helper()
	w.Period()
	w.roll()
}

// expectCounts takes them such as "3 compliant, 1 violating", without those that are 0.
func (w world) expectCounts(obj client.Object, want string) {
	w.Helper()
	w.Reload(obj)
	status := obj.(*v1alpha1.ForgejoRepositoryStandard).Status
	var counts []string
	for i, n := range []int32{status.Compliant, status.Violating, status.Pending, status.Excepted} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", []string{"compliant", "violating", "pending", "excepted"}[i]))
		}
	}
	if got := strings.Join(counts, ", "); got != want || status.Matched != status.Compliant+status.Violating+status.Pending {
		w.Errorf("the standard counts %q of %d, want %q; its examples are %q, and it says %q", got, status.Matched, want, status.Examples, w.Ready(obj).Message)
	}
}

func (w world) repository(name string) forgejo.Repository {
	w.Helper()
	return bench.Read[forgejo.Repository](w.Bench, "/repos/acme/"+name)
}

func (w world) rules(name string) []forgejo.BranchProtection {
	w.Helper()
	return bench.Read[[]forgejo.BranchProtection](w.Bench, "/repos/acme/"+name+"/branch_protections")
}

// governor returns the server's rule for a branch. It has no name if there is none.
func (w world) governor(name, branch string) forgejo.BranchProtection {
	w.Helper()
	for _, rule := range w.rules(name) {
		if matches, _ := path.Match(strings.ToLower(rule.RuleName), branch); matches || rule.RuleName == "**" {
			return rule
		}
	}
	return forgejo.BranchProtection{}
}

// expectGuarded checks that the branch takes no push, and needs this many approvals.
func (w world) expectGuarded(name, branch string, approvals int64) {
	w.Helper()
	rule := w.governor(name, branch)
	if rule.RuleName == "" || ptr.Deref(rule.EnablePush, false) || ptr.Deref(rule.UnprotectedFilePatterns, "") != "" || ptr.Deref(rule.RequiredApprovals, 0) != approvals {
		w.Errorf("the branch %s of %s is governed by %s, want no pushes and %d approvals", branch, name, diff.JSON(rule), approvals)
	}
}

func (w world) labels(name string) (names []string) {
	w.Helper()
	for _, label := range bench.Read[[]forgejo.Label](w.Bench, "/repos/acme/"+name+"/labels") {
		names = append(names, label.Name)
	}
	slices.Sort(names)
	return names
}

// expectInLine checks the repositories against what [baseline] requires.
func (w world) expectInLine(names ...string) {
	w.Helper()
	for _, name := range names {
		has := w.repository(name)
		if !has.Private || has.AllowMergeCommits || !slices.Contains(w.labels(name), "security") {
			w.Errorf("%s has private: %t, allowMergeCommits: %t and the labels %q", name, has.Private, has.AllowMergeCommits, w.labels(name))
		}
		w.expectGuarded(name, has.DefaultBranch, 1)
	}
}

func (w world) generated() []v1alpha1.ForgejoRepository {
	w.Helper()
	var list v1alpha1.ForgejoRepositoryList
	w.Check(w.Kube.List(w.Context(), &list, client.HasLabels{v1alpha1.LabelUndeclared}))
	return list.Items
}

func (w world) expectGenerated(want ...string) {
	w.Helper()
	var got []string
	for _, repo := range w.generated() {
		got = append(got, repo.Status.RemoteName+" "+string(repo.Status.Origin))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		w.Errorf("the generated resources have %q, want %q", got, want)
	}
}

// versions returns those of all repositories' resources, which change with any write.
func (w world) versions() (all []string) {
	w.Helper()
	var list v1alpha1.ForgejoRepositoryList
	w.Check(w.Kube.List(w.Context(), &list))
	for _, repo := range list.Items {
		all = append(all, repo.Name+" "+repo.ResourceVersion)
	}
	return all
}

// expectQuiet checks that a resync period writes neither to the server nor to a repository's resource.
func (w world) expectQuiet() {
	w.Helper()
	before := w.versions()
	w.Writes()
	w.period()
	w.ExpectWrites()
	if after := w.versions(); !slices.Equal(before, after) {
		w.Errorf("a resync has changed the resources from %q to %q", before, after)
	}
}

// onBothServers runs a test on Gitea, whose rules have priorities, and on Forgejo, whose rules have none.
func onBothServers(t *testing.T, test func(w world)) {
	t.Helper()
	t.Run("Gitea", func(t *testing.T) { run(t, test) })
	t.Run("Forgejo", func(t *testing.T) {
		run(t, func(w world) {
			w.RunVersion(bench.Forgejo16)
			test(w)
		})
	})
}

// link returns the path at which a team is given a repository.
func (w world) link(team client.Object, repo string) string {
	return fmt.Sprintf("/teams/%d/repos/acme/%s", team.(*v1alpha1.ForgejoTeam).Status.ID, repo)
}
