package repository_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

var someBranches = []string{"main", "dev", "r/1", "r/2", "r/1/x", "r/x", "h/1", "h/x", "a/b/c"}

// randomRules returns some in an order in which each governs a branch.
func randomRules(random *rand.Rand) (rules []forgejo.BranchProtection, spec string) {
	names := []string{"main", "r/1", "*", "r/*", "*/1", "*/x", "r/**", "**/x", "**"}
	var entries []string
	for _, i := range random.Perm(len(names))[:2+random.IntN(6)] {
		rule := forgejo.BranchProtection{RuleName: names[i], BranchRules: forgejo.BranchRules{RequiredApprovals: new(random.Int64N(20))}}
		more := append(slices.Clone(rules), rule)
		if slices.ContainsFunc(someBranches, func(branch string) bool { return approvalsUnder(rules, branch) != approvalsUnder(more, branch) }) {
			rules, entries = more, append(entries, fmt.Sprintf("{ruleName: '%s', requiredApprovals: %d}", rule.RuleName, *rule.RequiredApprovals))
		}
	}
	return rules, "branchProtections: [" + strings.Join(entries, ", ") + "]"
}

func TestNoBranchIsLessProtectedOnTheWayToAnotherOrder(t *testing.T) {
	onBothFlavours(t, "", func(g guarded) {
		g.addBranch("r/1")
		random := rand.New(rand.NewPCG(1, 2))
		for range 150 {
			before := g.rules()
			after, spec := randomRules(random)
			g.Edit(g.repo, spec)
			// Each attempt but the last is cut off after some writes, or has a single one refused.
			for attempt := range 4 {
				left, once := random.IntN(7), random.IntN(2) == 0
				g.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
					if !r.IsWrite() {
						return serve(), nil
					}
					if left--; attempt < 3 && left == -1 && once {
						return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
					} else if attempt < 3 && left < 0 && !once {
						return nil, errors.New("the replica is dead")
					}
					reply, now := serve(), g.rules()
					for _, branch := range someBranches {
						if has := approvalsUnder(now, branch); has < min(approvalsUnder(before, branch), approvalsUnder(after, branch)) {
							g.Errorf("on the way to %s, %s %s leaves %s with %d approvals", spec, r, r.Body, branch, has)
						}
					}
					return reply, nil
				}
				_ = g.Reconcile(g.repo) // The status tells.
			}
			if ready := g.Ready(g.repo); ready.Reason != v1alpha1.ReasonReady {
				g.Fatalf("%s: %s", spec, ready.Message)
			}
			g.ExpectLength(rulesPath, len(after))
			for _, branch := range someBranches {
				g.expectApprovals(branch, approvalsUnder(after, branch))
			}
			g.Forget()
		}
	})
}

func TestRuleThatIsMadeAgainGetsItsPlaceBack(t *testing.T) {
	onBothFlavours(t, "branchProtections: [{ruleName: 'r/*', requiredApprovals: 2}, {ruleName: '**'}]", func(g guarded) {
		g.ByHand(http.MethodPatch, rulesPath+"/**", "require_signed_commits: true, enable_merge_whitelist: true, merge_whitelist_usernames: [bob]")
		g.ByHand(http.MethodDelete, rulesPath+"/r%2F*", "")
		g.resync(v1alpha1.ReasonReady)
		g.expectRules("r/*", "**")
		g.expectApprovals("r/1", 2)
		g.expectText(rulesPath, `"require_signed_commits":true`, `"merge_whitelist_usernames":["bob"]`)
		if strings.Contains(g.Log.String(), `"cause":"edit"`) {
			g.Errorf("a repair is on record as an edit:\n%s", g.Log.String())
		}
		g.staysQuiet(v1alpha1.ReasonReady)
	})
}

func TestOrderChangedByHandIsDrift(t *testing.T) {
	runGuarded(t, asGitea, "branchProtections: [{ruleName: main, requiredApprovals: 2}, {ruleName: '**'}]", func(g guarded) {
		g.ByHand(http.MethodPatch, rulesPath+"/main", "priority: 9")
		g.resync(v1alpha1.ReasonReady)
		g.expectApprovals("main", 2)
		g.ExpectEvent("Warning", "DriftCorrected", `branchProtections.order (was ["**","main"])`)
	})
}

func TestOrderThatDecidesNothingIsLeftAlone(t *testing.T) {
	onBothFlavours(t, "branchProtections: [{ruleName: 'r/*'}, {ruleName: 'h/*'}, {ruleName: main}]", func(g guarded) {
		g.change("branchProtections: [{ruleName: main}, {ruleName: 'h/*'}, {ruleName: 'r/*'}]", v1alpha1.ReasonReady)
		g.ExpectWrites()
	})
}

func TestRuleThatCannotGovernIsReported(t *testing.T) {
	onBothFlavours(t, "branchProtections: [{ruleName: main, requiredApprovals: 2}, {ruleName: '**'}]", func(g guarded) {
		g.change("branchProtections: [{ruleName: '**'}, {ruleName: main, requiredApprovals: 2}]", v1alpha1.ReasonInvalidSpec, "main cannot govern", "yet does on the server", "ahead of **")
		g.ExpectWrites()
	})
}

func TestFailingReorderLeavesNoPileOfStandIns(t *testing.T) {
	runGuarded(t, asForgejo, "branchProtections: [{ruleName: '**'}]", func(g guarded) {
		g.refuse(http.StatusForbidden, "DELETE")
		g.change("branchProtections: [{ruleName: 'r/*'}, {ruleName: '**'}]", v1alpha1.ReasonForbidden)
		g.resync(v1alpha1.ReasonForbidden)
		g.expectRules("**", "r/*", "{**}")
	})
}

func TestRuleThatCannotGovernOpensNothing(t *testing.T) {
	onBothFlavours(t, "branchProtections: [{ruleName: '**', requiredApprovals: 2}]", func(g guarded) {
		g.change("branchProtections: [{ruleName: '**', requiredApprovals: 2}, {ruleName: main, enablePush: true}]", v1alpha1.ReasonInvalidSpec, "main cannot govern")
		g.expectApprovals("main", 2)
		g.staysQuiet(v1alpha1.ReasonInvalidSpec)
	})
}

func TestNewRuleGetsAheadOfALooserOneThatCannotGovern(t *testing.T) {
	const spec = "branchProtections: [{ruleName: '%s', requiredApprovals: 2}, {ruleName: 'm*', enablePush: true}]"
	onBothFlavours(t, "", func(g guarded) {
		g.change(fmt.Sprintf(spec, "**"), v1alpha1.ReasonInvalidSpec)
		g.change(fmt.Sprintf(spec, "*"), v1alpha1.ReasonInvalidSpec)
		g.expectApprovals("main", 2)
		g.ByHand(http.MethodDelete, "/repos/acme/site/branch_protections/*", "")
		g.resync(v1alpha1.ReasonInvalidSpec)
		g.expectApprovals("main", 2)
		g.staysQuiet(v1alpha1.ReasonInvalidSpec)
	})
}

func TestShadowedRuleThatForgejoPutsFirstIsNotOpenedUp(t *testing.T) {
	runGuarded(t, asForgejo, "", func(g guarded) {
		const rules = "branchProtections: [{ruleName: 'rel*', enablePush: false}, {ruleName: rel1, enablePush: "
		g.change(rules+"false}]", v1alpha1.ReasonInvalidSpec)
		g.Forget()
		g.change(rules+"true}]", v1alpha1.ReasonInvalidSpec)
		g.ExpectWrites()
	})
}
