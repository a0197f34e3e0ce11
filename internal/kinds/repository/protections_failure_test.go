package repository_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestNoOtherFailureKeepsProtectionsAway(t *testing.T) {
	for _, failing := range []string{
		`"website"`, "/topics", "GET " + guardedPath + "/teams", "PUT /teams/", "GET " + guardedPath + "/collaborators", "PUT " + guardedPath + "/collaborators",
		"GET /users/eve", `"rule_name":"first"`, `"name_pattern":"first"`,
	} {
		for status, reason := range map[int]string{http.StatusUnprocessableEntity: v1alpha1.ReasonInvalidSpec, http.StatusForbidden: v1alpha1.ReasonForbidden} {
			t.Run(failing+" "+reason, func(t *testing.T) {
				runGuarded(t, asGitea, "archived: true", func(g guarded) {
					g.UserByHand("eve")
					g.AddReady("Team", "a/devs", "organizationRef: {name: acme}, permission: write")
					g.refuse(status, failing)
					g.change(`website: 'https://example.com', topics: [go], teams: [{name: devs}], collaborators: [{userRef: {remoteName: eve}, permission: write}],
						branchProtections: [{ruleName: first}, {ruleName: main, requiredApprovals: 2, mergeWhitelistUsers: [{remoteName: eve}]}],
						tagProtections: [{namePattern: first, whitelistUsers: [{remoteName: eve}]}, {namePattern: 'v*', whitelistUsers: [{remoteName: eve}]}]`, reason, "not today")
					g.expectApprovals("main", 2)
					g.expectText(tagsPath, `"v*"`)
					g.expectText(guardedPath, `"archived":true`)
					g.Intercept = nil
					g.resync(v1alpha1.ReasonReady)
				})
			})
		}
	}
}

func TestRefusedGrantKeepsNobodysAccess(t *testing.T) {
	runGuarded(t, asGitea, "", func(g guarded) {
		g.refuse(http.StatusForbidden, "PUT")
		g.change("collaborators: [{userRef: {remoteName: ada}, permission: admin}]", v1alpha1.ReasonForbidden)
		g.ExpectAccounts(guardedPath+"/collaborators", "ada")
	})
}

func TestNoOtherFailureKeepsSomebodysAccess(t *testing.T) {
	for _, failing := range []string{`"website"`, "GET " + rulesPath} {
		runGuarded(t, asGitea, "branchProtections: []", func(g guarded) {
			g.refuse(http.StatusForbidden, failing)
			g.change("website: 'https://example.com', collaborators: []", v1alpha1.ReasonForbidden)
			g.ExpectAccounts(guardedPath + "/collaborators")
		})
	}
}

func TestProtectionStaysWhileItsSuccessorFails(t *testing.T) {
	const ada = ", whitelistUsers: [{remoteName: ada}]}]"
	onBothFlavours(t, "branchProtections: [{ruleName: 'r/*'}], tagProtections: [{namePattern: 'v*'"+ada, func(g guarded) {
		g.refuse(http.StatusForbidden, "POST")
		g.change("branchProtections: [{ruleName: 'release/*'}], tagProtections: [{namePattern: 'release-*'"+ada, v1alpha1.ReasonForbidden)
		g.expectRules("r/*")
		g.expectText(tagsPath, `"v*"`)
		g.Intercept = nil
		g.change("branchProtections: [{ruleName: 'release/'}]", v1alpha1.ReasonInvalidSpec, "URL")
		g.expectRules("r/*")
	})
}

func TestRepairsGoOnWhileARuleFails(t *testing.T) {
	runGuarded(t, asGitea, "branchProtections: [{ruleName: 'r/*', requiredApprovals: 2}, {ruleName: '**', requiredApprovals: 1}]", func(g guarded) {
		g.ByHand(http.MethodDelete, rulesPath+"/r%2F*", "")
		g.ByHand(http.MethodPatch, rulesPath+"/**", "required_approvals: 0")
		g.ByHand(http.MethodPost, rulesPath, "rule_name: main, priority: -1")
		g.refuse(http.StatusForbidden, "POST")
		g.resync(v1alpha1.ReasonForbidden)
		g.expectApprovals("main", 1)
	})
}

func TestUnknownNameProtectsAgainstEverybody(t *testing.T) {
	runGuarded(t, asGitea, "", func(g guarded) {
		g.refuse(http.StatusForbidden, "PATCH "+tagsPath)
		g.change("branchProtections: [{ruleName: main, pushWhitelistUsers: [{remoteName: ghost}]}], tagProtections: [{namePattern: 'v*', whitelistTeams: [{remoteName: ghosts}]}]", v1alpha1.ReasonForbidden)
		g.Intercept = nil
		g.resync(v1alpha1.ReasonDependencyNotReady, "ghost")
		g.expectText(rulesPath, `"enable_push_whitelist":true`, `"push_whitelist_usernames":[]`)
		g.ExpectLength(tagsPath, 1)
		g.expectText(tagsPath, `"v*"`, `"whitelist_usernames":[]`)
		g.staysQuiet(v1alpha1.ReasonDependencyNotReady)
	})
}

func TestBranchNeverPassesToARuleThatIsDueToGo(t *testing.T) {
	runGuarded(t, asGitea, "branchProtections: [{ruleName: main, requiredApprovals: 2}, {ruleName: '**'}]", func(g guarded) {
		g.refuse(http.StatusForbidden, `"r/*"`)
		g.change("branchProtections: [{ruleName: '*', requiredApprovals: 3}, {ruleName: 'r/*'}]", v1alpha1.ReasonForbidden)
		g.expectApprovals("main", 2)
	})
}

func TestFirstCommitThatKeepsFailingHoldsUpNoProtection(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.AddReady("Organization", "a/acme", "")
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if r.Method == http.MethodPut && strings.Contains(r.Path, "/contents/") {
				return &http.Response{StatusCode: http.StatusInternalServerError, Body: io.NopCloser(strings.NewReader(`{"message": "broken", "url": "docs"}`))}, nil
			}
			return serve(), nil
		}
		repo := b.Add("Repository", "a/site", "organizationRef: {name: acme}, init: {}, branchProtections: [{ruleName: main}]")
		b.Expect(repo, v1alpha1.ReasonServerError)
		b.ExpectLength("/repos/acme/site/branch_protections", 1)
		b.Intercept = nil
		b.Expect(repo, v1alpha1.ReasonReady)
	})
}

func TestArchiveIsNotOpenedAgainForWhatTheServerIgnores(t *testing.T) {
	runGuarded(t, asGitea, "archived: true", func(g guarded) {
		g.UserByHand("carl")
		g.change("branchProtections: [{ruleName: main, pushWhitelistUsers: [{remoteName: carl}]}]", v1alpha1.ReasonNotApplied)
		g.staysQuiet(v1alpha1.ReasonNotApplied)

		g.ByHand(http.MethodPatch, guardedPath, "archived: false")
		g.ByHand(http.MethodDelete, rulesPath+"/main", "")
		g.ByHand(http.MethodPatch, guardedPath, "archived: true")
		g.resync(v1alpha1.ReasonNotApplied)
		g.expectRules("main")
	})
}

func TestWhatSomebodyAddsToANewRepositoryIsRemovedAtOnce(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.AddReady("Organization", "a/acme", "")
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			resp := serve()
			if r.String() == "POST /orgs/acme/repos" {
				b.ByHand(http.MethodPost, "/repos/acme/site/branch_protections", "rule_name: '**', enable_push: true")
			}
			return resp, nil
		}
		repo := b.Add("Repository", "a/site", "organizationRef: {name: acme}, branchProtections: [{ruleName: main}]")
		b.Settle()
		time.Sleep(5 * time.Second)
		b.Settle()
		b.Expect(repo, v1alpha1.ReasonReady)
		b.ExpectLength("/repos/acme/site/branch_protections", 1)
	})
}
