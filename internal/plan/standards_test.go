package plan_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestPlanOfAStandardCountsWhatItsRolloutWillDo(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		const org = "organizationRef: {name: acme}"
		b.Apply("", "apiVersion: v1\nkind: Namespace\nmetadata: {name: platform}")
		install(b, manifests(resource{"Organization", "acme", ""}, resource{"Repository", "strict", org + ", private: true, hasWiki: false"}, resource{"Repository", "loose", org},
			resource{"Repository", "website", org + ", private: false"}))
		b.ByHand(http.MethodPost, "/orgs/acme/repos", "name: stray")
		audit := resource{"RepositoryStandard", "baseline", `match: {repositories: ["acme/*"]}, except: [{repositories: [acme/website], reason: Public}],
			required: {private: true}, defaults: {hasWiki: false}, undeclared: {policy: Adopt, namespace: platform}`}
		enforce := audit.with("mode: Enforce")
		expect := func(opts plan.Options, text, want string) *plan.Result {
			b.Helper()
			documents, err := manifest.Parse("a.yaml", []byte(text))
			b.Check(err)
			result, err := plan.Make(b.Context(), documents, opts)
			b.Check(err)
			var all []string
			for _, s := range result.Standards {
				all = append(all, fmt.Sprintf("%s: %d matched, %d undeclared, %d excepted, %d changing %v, %d violating %v", s.Mode, s.Matched, s.Undeclared, s.Excepted, s.Changing, s.Changes, s.Violating, s.Violations))
			}
			if got := strings.Join(all, "\n"); got != want {
				b.Errorf("the plan has\n%s, want\n%s", got, want)
			}
			return result
		}
		expect(options(b), manifests(audit), "Audit: 3 matched, 1 undeclared, 1 excepted, 0 changing [], 1 violating [{private 1 }]")
		const rollout = "Enforce: 3 matched, 1 undeclared, 1 excepted, 2 changing [{hasWiki → false 2 } {private → true 1 }], 1 violating [{private 1 }]"
		expect(options(b), manifests(enforce), rollout)
		expect(withoutCluster(b), manifests(enforce), strings.Replace(rollout, "1 undeclared", "3 undeclared", 1))

		apply := func(r resource) {
			b.Apply("", manifests(r))
			for range 5 {
				b.Settle()
				time.Sleep(3 * time.Second)
			}
		}
		apply(audit)
		expect(options(b), manifests(enforce), rollout)
		b.Writes()
		apply(enforce)
		if writes := b.Writes(); len(writes) != 2 {
			b.Errorf("the rollout sent %q", writes)
		}
		expect(options(b), manifests(enforce), "")

		if taken := expect(options(b), manifests(resource{"Repository", "stray", org + ", adoptionPolicy: IfExists"}), "").Resources[0]; taken.Action != preview.ActionNone || !taken.Adopts {
			b.Errorf("a takeover from a generated resource is planned as %+v", taken)
		}
		refused := expect(options(b), manifests(resource{"Repository", "loose", org + ", private: false"}), "").Resources[0]
		if refused.Action != preview.ActionRefuse || refused.Reason != v1alpha1.ReasonStandardViolated {
			b.Errorf("a contradiction is planned as %+v", refused)
		}
		opts := options(b)
		documents, err := manifest.Parse("base.yaml", []byte(manifests(enforce)))
		b.Check(err)
		opts.Base = &plan.Base{Documents: documents}
		if risks := expect(opts, "", ": 0 matched, 0 undeclared, 0 excepted, 0 changing [], 0 violating []").Risks; len(risks) != 1 {
			b.Errorf("the deletion of an enforced standard has the risks %+v", risks)
		}
		apply(resource{"RepositoryStandard", "open", `match: {repositories: [acme/loose]}, mode: Enforce, required: {private: false}`})
		opts.Cluster = options(b).Cluster
		expect(opts, "", ": 0 matched, 0 undeclared, 0 excepted, 1 changing [{private → false 1 widensAccess}], 0 violating []")
	})
}

func TestPlanSaysWhatAStandardWritesPastASpecThatIsNotApplied(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		site := resource{"Repository", "site", "organizationRef: {name: acme}"}
		install(b, manifests(resource{"Organization", "acme", ""}, site))
		b.Apply("", manifests(resource{"RepositoryStandard", "open", "match: {repositories: [acme/site]}, mode: Enforce, required: {private: false}, undeclared: {policy: Adopt, namespace: a}"}))
		b.Settle()
		risks := func(r resource) (all []string) {
			documents, err := manifest.Parse("a.yaml", []byte(manifests(r)))
			b.Check(err)
			result, err := plan.Make(b.Context(), documents, options(b))
			b.Check(err)
			for _, risk := range result.Risks {
				all = append(all, fmt.Sprintf("%s: %s", risk.Risk, risk.Text))
			}
			return all
		}
		for _, r := range []resource{site.with("managementPolicy: Observe"), site.with("managementPolicy: Observe, description: new"), {"Repository", "site", "organizationRef: {name: missing}"}} {
			b.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
			if got := risks(r); len(got) > 0 {
				b.Errorf("%v of a repository that is in line has the risks %q", r, got)
			}
			b.ByHand(http.MethodPatch, "/repos/acme/site", "private: true")
			if got := risks(r); !slices.Equal(got, []string{"widensAccess: an enforced standard changes private all the same"}) {
				b.Errorf("%v has the risks %q", r, got)
			}
			b.Apply("a", manifests(r))
			b.Settle()
			if bench.Read[forgejo.Repository](b, "/repos/acme/site").Private {
				b.Errorf("applying %v left the repository private", r)
			}
			b.Apply("a", manifests(site))
			b.Settle()
		}
	})
}
