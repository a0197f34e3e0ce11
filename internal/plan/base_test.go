package plan_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func against(t testing.TB, opts plan.Options, base string) plan.Options {
	t.Helper()
	documents, err := manifest.Parse("base.yaml", []byte(base))
	if err != nil {
		t.Fatal(err)
	}
	opts.Base = &plan.Base{Documents: documents}
	return opts
}

func TestDeleteEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		for _, policy := range []string{"Delete", "Orphan"} {
			base := credentials + manifests(eachWith(everyKind, "deletionPolicy: "+policy)...)
			install(b, base)
			s.plan("All go under "+policy, against(b.T, options(b), base), credentials)
			s.plan("All go under "+policy+", without a cluster", against(b.T, withoutCluster(b), base), credentials)
		}
	})
}

func TestDeletions(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n"
		repo := func(name, spec string) resource { return resource{"Repository", name, inAcme + ", " + spec} }
		doomed, old := repo("doomed", "deletionPolicy: Delete"), repo("old", "deletionPolicy: Archive")
		bob := resource{"User", "bob", "deletionPolicy: Deactivate"}
		base := manifests(bob, acme, doomed, old)
		installed := install(b, base)
		from := func(base string) plan.Options { return against(b.T, options(b), base) }

		s.plan("Nothing has changed", from(base), base)
		s.plan("Each policy", from(base), manifests(acme))
		s.plan("A resource gets another name", from(base), manifests(bob, acme, old, repo("saved", "name: doomed, deletionPolicy: Delete")))
		s.plan("The namespace goes", from(namespace+base), base)
		s.plan("The base has what was never applied", from(base+manifests(repo("never", "deletionPolicy: Delete"))), base)
		s.plan("The base has a mistake", from(manifests(bob, acme, old, doomed.with("privat: true"))), base)

		b.Patch(installed[2], "metadata: {labels: {team: a}}")
		b.Patch(installed[3], "metadata: {labels: {team: a}}")
		pruning := options(b)
		pruning.Prune = labels.SelectorFromSet(labels.Set{"team": "a"})
		s.plan("Pruning takes what matches and is missing", pruning, manifests(old))

		b.Edit(installed[2], "deletionPolicy: Orphan")
		s.plan("The cluster's policy counts, and not the base's", from(base), manifests(bob, acme, old))
		b.Edit(installed[2], "deletionPolicy: Delete")
		b.Annotate(installed[2], v1alpha1.AnnotationPaused, "true")
		s.plan("It is paused", from(base), manifests(bob, acme, old))
	})
}

func TestRisks(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		const rules = "branchProtections: [{ruleName: main, requiredApprovals: 2, requireSignedCommits: true}], tagProtections: [{namePattern: 'v*', whitelistUsers: [{name: ada}]}]"
		const ofAda = "collaborators: [{userRef: {name: ada}, permission: write}], "
		repo := func(spec string) string {
			return manifests(ada, acme, resource{"Repository", "site", inAcme + ", init: {}, " + ofAda + spec})
		}
		base := repo("private: true, labels: [{name: bug, color: aaaaaa}], files: [{path: a, content: one}], exclusive: [ForgejoActionsVariable], " + rules)
		region := manifests(resource{"ActionsVariable", "region", inSite + ", value: north, deletionPolicy: Orphan"})
		install(b, base+region)
		b.ByHand(http.MethodPost, "/repos/acme/site/issues", fmt.Sprintf("title: one, labels: [%d]", bench.Read[[]struct{ ID int64 }](b, "/repos/acme/site/labels")[0].ID))
		b.Allow("actAsAdmins: [ada]")
		for _, c := range [][3]string{
			{"It is made public", "private: true", "private: false"},
			{"The protections are removed", rules, "branchProtections: [], tagProtections: []"},
			{"A protection is weakened", "requiredApprovals: 2, requireSignedCommits: true", "requiredApprovals: 1, requireSignedCommits: false, enablePush: true"},
			{"A protection is strengthened", "requiredApprovals: 2", "requiredApprovals: 3"},
			{"Fields stop being managed", ", requireSignedCommits: true}], tagProtections: [{namePattern: 'v*', whitelistUsers: [{name: ada}]}]", "}]"},
			{"A list is null", rules, "branchProtections: null, tagProtections: ~"},
			{"The policy is turned to Delete", "private: true", "private: true, deletionPolicy: Delete"},
			{"A user becomes a site admin", "fullName: Ada", "fullName: Ada, admin: true"},
			{"An organization gets an owner, and is shared", "description: Tools", "description: Tools, owners: [{name: ada}], sharedWith: ['*']"},
			{"A label in use is removed", "{name: bug, color: aaaaaa}", ""},
			{"A file changes", "content: one", "content: two"},
			{"A file is dropped", "{path: a, content: one}", ""},
			{"What is undeclared is to be removed", "private: true", "private: true, exclusivePolicy: Remove"},
		} {
			s.plan(c[0], against(b.T, options(b), base), strings.Replace(base, c[1], c[2], 1))
		}

		removing := strings.Replace(base, "private: true", "private: true, exclusivePolicy: Remove", 1)
		install(b, removing)
		s.plan("Another kind is exclusive", against(b.T, options(b), removing), strings.Replace(removing, "exclusive: [", "exclusive: [ForgejoWebhook, ", 1))
		s.plan("An orphan is then undeclared", against(b.T, options(b), removing+region), removing)
		s.plan("A policy allows more", against(b.T, options(b), ""),
			manifests(resource{"NamespacePolicy", "more", "rules: [{effect: Allow, namespaces: {names: [b]}, instances: ['*'], kinds: ['*']}]"}))
	})
}

// counting returns the options, with a list of the requests that reach the server.
func counting(opts plan.Options) (plan.Options, *[]string) {
	var sent []string
	base := opts.Access.Transport
	opts.Access.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		sent = append(sent, req.URL.Path)
		return base.RoundTrip(req)
	})
	return opts, &sent
}

func TestRequestsGoByPagesOrByWhatHasChanged(t *testing.T) {
	const n = 200
	bench.Run(t, func(b *bench.Bench) {
		all := []resource{ada, acme, devs}
		for i := range n {
			all = append(all, resource{"Repository", fmt.Sprint("r", i), inAcme + ", description: Old"})
		}
		all[3] = all[3].with("teams: [{name: devs}], collaborators: [], branchProtections: [{ruleName: main}], tagProtections: [], labels: []")
		base := manifests(all...)
		b.Apply("a", base)
		b.Settle()
		changed := strings.Replace(base, "description: Old", "description: New", 1)
		for name, c := range map[string]struct {
			opts plan.Options
			most int
		}{
			"the whole":                   {options(b), n/50 + 20},
			"with a base":                 {against(b.T, options(b), base), 19},
			"with a base, and no cluster": {against(b.T, withoutCluster(b), base), 19},
		} {
			opts, sent := counting(c.opts)
			if got := planned(b.T, opts, changed); !strings.Contains(got, `description: "Old" -> "New"`) || len(*sent) > c.most {
				b.Errorf("%s takes %d requests, %q, and gives\n%.500s", name, len(*sent), slices.Compact(*sent), got)
			}
		}
	})
}
