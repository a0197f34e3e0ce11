package namespacereport_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestReportHasWhatBindsTheNamespaceAndNothingOfOthers(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.Restrict()
		policy := b.Add("NamespacePolicy", "teams", `rules: [
			{effect: Allow, namespaces: {names: [rival]}, instances: ["*"], kinds: ["*"], organizations: [rival-lab]},
			{effect: Allow, namespaces: {names: [web, rival]}, instances: ["*"], kinds: ["*"], organizations: ["$(namespace)"]}]`)
		b.Add("RepositoryStandard", "baseline", `match: {repositories: ["web/*", "rival/*"], namespaces: {names: [web, rival]}}, required: {private: true},
			except: [{repositories: [web/site, rival/site], reason: Public}, {repositories: [rival/leak], reason: rival asked}]`)
		b.Add("RepositoryStandard", "lab", `match: {repositories: ["rival-lab/*"]}`)
		report := b.AddReady("NamespaceReport", "web/forgefleet", "")
		expect := func(words ...string) {
			b.Helper()
			b.Expect(report, v1alpha1.ReasonReady)
			status := string(diff.JSON(report.(*v1alpha1.ForgejoNamespaceReport).Status))
			if strings.Contains(status, "rival") || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(status, word) }) {
				b.Errorf("the report is %s; want %q in it, and nothing of another namespace", status, words)
			}
		}
		expect(`"index":1`, `"organizations":["web"]`, `"web/site"`, `"private":true`, "1 rules and 1 standards")

		b.Remove(policy)
		expect("0 rules and 0 standards")
	})
}
