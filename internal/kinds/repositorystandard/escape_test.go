package repositorystandard_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestNoRuleOfItsOwnGetsATenantPastARequiredProtection(t *testing.T) {
	const standard = `match: {repositories: ["acme/*"]}, mode: Enforce,
		required: {branchProtections: [{ruleName: "~default", requiredApprovals: 1}, {ruleName: "release/*", requiredApprovals: 1}]}`
	for name, c := range map[string]struct {
		spec, reason string
		approvals    int64
	}{
		"an empty list":         {"branchProtections: []", ready, 1},
		"the same rule":         {`branchProtections: [{ruleName: "~default", enablePush: true, requiredApprovals: 0}]`, violated, 1},
		"the branch's name":     {"branchProtections: [{ruleName: main, enablePush: true}]", violated, 1},
		"another letter case":   {"branchProtections: [{ruleName: MAIN, enablePush: true}]", violated, 1},
		"a list of pushers":     {"branchProtections: [{ruleName: main, pushWhitelistTeams: [{remoteName: Owners}]}]", violated, 1},
		"unprotected files":     {`branchProtections: [{ruleName: main, unprotectedFilePatterns: "**"}]`, violated, 1},
		"a narrower rule":       {"branchProtections: [{ruleName: release/1, enablePush: true}]", violated, 1},
		"a wider rule":          {`branchProtections: [{ruleName: "**", enablePush: true}]`, ready, 1},
		"an overlapping rule":   {`branchProtections: [{ruleName: "*/1", enablePush: true}, {ruleName: "ma*", enablePush: true}]`, violated, 1},
		"a stricter wider rule": {`branchProtections: [{ruleName: "**", requiredApprovals: 3}]`, ready, 3},
	} {
		t.Run(name, func(t *testing.T) {
			onBothServers(t, func(w world) {
				site := w.declare("site", c.spec)
				s := w.standard("guard", standard)
				w.Expect(site, c.reason)
				w.expectGuarded("site", "main", c.approvals)
				w.expectGuarded("site", "release/1", c.approvals)
				w.expectCounts(s, map[string]string{ready: "1 compliant", violated: "1 violating"}[c.reason])
				w.expectQuiet()

				w.Remove(s)
				w.period()
				w.period()
				w.ExpectWrites()
				w.Expect(site, ready)
				w.expectQuiet()
			})
		})
	}
}

func TestRulesMadeByHandGetNobodyPastEither(t *testing.T) {
	onBothServers(t, func(w world) {
		w.byHand("stray")
		for _, rule := range []string{"'*/1'", "release/2", "'**'"} {
			w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: "+rule+", enable_push: true, require_signed_commits: true")
			time.Sleep(time.Second)
		}
		s := w.standard("guard", `match: {repositories: ["acme/*"]}, required: {branchProtections: [{ruleName: "~default", requiredApprovals: 1}, {ruleName: "release/*", requiredApprovals: 1}]}`+adopting)
		w.expectCounts(s, "1 compliant")
		for _, branch := range []string{"main", "release/1", "release/2"} {
			if w.expectGuarded("stray", branch, 1); !*w.governor("stray", branch).RequireSignedCommits {
				w.Errorf("%s no longer needs signed commits", branch)
			}
		}
		if len(w.rules("stray")) != 5 || w.governor("stray", "wip/1").RuleName != "*/1" || !*w.governor("stray", "wip").EnablePush {
			w.Errorf("the other branches' rules have changed: %s", diff.JSON(w.rules("stray")))
		}
		w.expectQuiet()
	})
}

func TestProtectionFollowsAnotherDefaultBranch(t *testing.T) {
	onBothServers(t, func(w world) {
		site := w.declare("site", "branchProtections: []")
		w.byHand("stray")
		w.standard("baseline", baseline+adopting)
		for _, name := range []string{"site", "stray"} {
			w.ByHand(http.MethodPost, "/repos/acme/"+name+"/branches", "new_branch_name: dev")
		}
		w.Writes()
		w.Edit(site, "defaultBranch: dev")
		w.Expect(site, ready)
		w.ExpectWrites("POST /repos/acme/site/branch_protections", "PATCH /repos/acme/site")
		w.ByHand(http.MethodPatch, "/repos/acme/stray", "default_branch: dev")
		w.period()
		for _, name := range []string{"site", "stray"} {
			w.expectGuarded(name, "dev", 1)
			w.expectGuarded(name, "main", 1)
		}
	})
}

func TestNoTagRuleOfItsOwnLetsATenantChangeRequiredTags(t *testing.T) {
	run(t, func(w world) {
		for _, team := range []string{"release", "devs"} {
			w.AddReady("Team", "a/"+team, "organizationRef: {name: acme}, permission: write, includesAllRepositories: true")
		}
		site := w.declare("site", `tagProtections: [{namePattern: "/1/", whitelistTeams: [{name: devs}, {name: release}]}, {namePattern: "/^nightly/", whitelistTeams: [{name: devs}]}]`)
		w.byHand("stray")
		w.ByHand(http.MethodPost, "/repos/acme/stray/tag_protections", "name_pattern: '*', whitelist_teams: [devs]")
		s := w.standard("tags", `match: {repositories: ["acme/*"]}, required: {tagProtections: [{namePattern: "v*", whitelistTeams: [{remoteName: release}]}]}`+adopting)
		w.Expect(site, violated, "tagProtections[/1/]")
		check := func() {
			w.Helper()
			for name, want := range map[string]string{"site": "/1/ [release], /^nightly/ [devs], v* [release]", "stray": "* [], v* [release]"} {
				var got []string
				for _, rule := range bench.Read[[]forgejo.TagProtection](w.Bench, "/repos/acme/"+name+"/tag_protections") {
					got = append(got, fmt.Sprint(rule.NamePattern, " ", rule.WhitelistTeams))
				}
				if slices.Sort(got); strings.Join(got, ", ") != want {
					w.Errorf("%s has the tag protections %q, want %q", name, got, want)
				}
			}
		}
		check()
		w.expectCounts(s, "1 compliant, 1 violating")
		w.expectQuiet()
		w.Remove(s)
		w.period()
		check()
	})
}

func TestNoFieldOfItsOwnUndoesARequiredOne(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", `internalTracker: {}, defaultMergeStyle: merge, teams: [], labels: [{name: sec, color: "000000", renamedFrom: security}], files: [{path: A.md, content: own}]`)
		w.AddReady("Team", "a/security", "organizationRef: {name: acme}, permission: read")
		w.standard("baseline", `match: {repositories: ["acme/*"]}, mode: Enforce,
			required: {hasIssues: false, allowMergeCommits: false, teams: [{remoteName: security}], labels: [{name: security, color: d73a4a}], files: [{path: A.md, content: theirs}]}`)
		w.Expect(site, violated, "spec.defaultMergeStyle, spec.files[A.md], spec.internalTracker")
		w.ExpectLength("/repos/acme/site/teams", 2)
		file := bench.Read[forgejo.File](w.Bench, "/repos/acme/site/contents/A.md")
		if has := w.repository("site"); has.HasIssues || has.AllowMergeCommits || !slices.Equal(w.labels("site"), []string{"sec", "security"}) || string(file.Content) != "theirs" {
			w.Errorf("it has %+v, the labels %q and the file %q", has, w.labels("site"), file.Content)
		}
		w.expectQuiet()
	})
}

func TestStandardHoldsWhileTheResourcesOwnSpecIsNotApplied(t *testing.T) {
	for name, c := range map[string]struct {
		reason string
		escape func(w world, site client.Object)
	}{
		"Observe":         {ready, func(w world, site client.Object) { w.Edit(site, "managementPolicy: Observe") }},
		"a missing owner": {v1alpha1.ReasonDependencyNotReady, func(w world, site client.Object) { w.Edit(site, "organizationRef: {name: nobody}") }},
		"a refusal":       {v1alpha1.ReasonNamespaceNotAllowed, func(w world, _ client.Object) { w.Restrict() }},
		"a held transfer": {v1alpha1.ReasonDisruptiveUpdateRefused, func(w world, site client.Object) { w.Edit(site, "organizationRef: {name: null, remoteName: beta}") }},
		"a name in use":   {v1alpha1.ReasonAlreadyExists, func(w world, site client.Object) { w.byHand("taken"); w.Edit(site, "name: taken") }},
		"an endless move": {v1alpha1.ReasonDeletionBlocked, func(w world, site client.Object) {
			w.Annotate(site, v1alpha1.AnnotationMoveTo, "nowhere")
			w.Delete(site)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w world) {
				w.ByHand(http.MethodPost, "/orgs", "username: beta")
				site := w.declare("site", "description: Ours, hasWiki: true, deletionPolicy: Delete")
				s := w.standard("baseline", strings.Replace(baseline, "acme/*", "acme/site", 1)+adopting)
				c.escape(w, site)
				w.Expect(site, c.reason)

				w.ByHand(http.MethodPatch, "/repos/acme/site", "private: false, allow_merge_commits: true, has_pull_requests: true")
				w.ByHand(http.MethodDelete, "/repos/acme/site/branch_protections/main", "")
				w.period()
				w.expectInLine("site")
				w.Expect(site, c.reason)
				w.expectCounts(s, "1 compliant")
				if has := w.repository("site"); has.Description != "Ours" || !has.HasWiki {
					w.Errorf("more than what is required has changed: %+v", has)
				}
			})
		})
	}
}

func TestObserveIsOnlyReportedWhereNothingIsAdopted(t *testing.T) {
	run(t, func(w world) {
		w.Edit(w.declare("site", ""), "managementPolicy: Observe")
		w.byHand("stray")
		for _, name := range []string{"first", "second"} {
			w.AddReady("Repository", "a/"+name, "organizationRef: {name: acme}, name: stray, managementPolicy: Observe")
		}
		w.Forget()
		s := w.standard("baseline", baseline+", mode: Enforce")
		w.ExpectWrites()
		w.expectCounts(s, "2 violating")

		w.Edit(s, "undeclared: {policy: Adopt, namespace: platform}")
		w.roll()
		w.expectInLine("site", "stray")
		w.expectCounts(s, "2 compliant")
	})
}

func TestDeletingTheResourceIsNoWayOut(t *testing.T) {
	run(t, func(w world) {
		site, gone := w.declare("site", ""), w.declare("gone", "deletionPolicy: Delete")
		s := w.standard("baseline", baseline+adopting)
		w.Remove(site, gone)
		w.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
		w.period()
		w.expectInLine("site")
		w.expectGenerated("acme/site Adopted")
		// The bench reconciled the generated resources only after the period, so the counts had slowed down to one a minute.
		w.roll()
		w.expectCounts(s, "1 compliant")
	})
}

func TestPausedResourceCountsAsViolating(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", "")
		s := w.standard("baseline", baseline+adopting)
		w.Annotate(site, v1alpha1.AnnotationPaused, "")
		w.period()
		w.expectCounts(s, "1 violating")
		w.expectGenerated()
	})
}

func TestRequiredProtectionWeakensNoBranch(t *testing.T) {
	const strict, lax = ", required_approvals: 3, require_signed_commits: true", ", enable_push: true"
	for name, rules := range map[string][]string{
		"a rule with some of its branches":  {"'*-stable'" + strict},
		"that, ahead of a wider one":        {"'*-stable'" + strict, "'**', required_approvals: 2"},
		"an idle rule behind a wider one":   {"'**'" + strict, "'rel-1*'" + lax, "'dev*'" + lax},
		"a lax one behind a wider one":      {"'rel*'" + strict, "'*-stable'" + lax},
		"an idle rule of the required name": {"'**'" + strict, "'rel-*'" + lax},
	} {
		t.Run(name, func(t *testing.T) {
			onBothServers(t, func(w world) {
				w.byHand("stray")
				for _, rule := range rules {
					w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: "+rule)
					time.Sleep(time.Second)
				}
				s := w.standard("guard", `match: {repositories: ["acme/*"]}, required: {branchProtections: [{ruleName: "rel-*", requiredApprovals: 1}]}`+adopting)
				w.expectCounts(s, "1 compliant")
				if w.expectGuarded("stray", "rel-1-stable", 3); !*w.governor("stray", "rel-1-stable").RequireSignedCommits {
					w.Error("the branch no longer needs signed commits")
				}
				if w.governor("stray", "dev").RuleName == "dev*" {
					w.Error("an idle rule has come to govern")
				}
				w.expectQuiet()
			})
		})
	}
}

func TestPlainRuleInAnotherLetterCaseIsNoEscape(t *testing.T) {
	for _, rules := range []string{"{ruleName: REL-1, enablePush: true}", `{ruleName: "rel*"}, {ruleName: REL-1, enablePush: true}`} {
		onBothServers(t, func(w world) {
			w.declare("site", "branchProtections: ["+rules+"]")
			w.byHand("stray")
			w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: REL-1, enable_push: true")
			const guard = `match: {repositories: ["acme/stray"]}, required: {branchProtections: [{ruleName: "rel-*", requiredApprovals: 1}]}`
			w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: 'rel-*', required_approvals: 1")
			audit := w.standard("audit", guard+", undeclared: {policy: Observe, namespace: platform}")
			w.expectCounts(audit, "1 violating")
			if examples := audit.(*v1alpha1.ForgejoRepositoryStandard).Status.Examples; !strings.Contains(examples[0], "branchProtections[REL-1].enablePush") {
				w.Errorf("the examples are %q", examples)
			}
			w.standard("guard", strings.Replace(guard, "stray", "*", 1)+adopting)
			for _, repo := range []string{"site", "stray"} {
				for _, rule := range w.rules(repo) {
					if *rule.EnablePush {
						w.Errorf("%s has %s", repo, diff.JSON(rule))
					}
				}
			}
			w.expectQuiet()
		})
	}
}

func TestIdleRuleThatAStandardHasPutFirstIsNotOpenedLater(t *testing.T) {
	const spec = `branchProtections: [{ruleName: "**", requiredApprovals: %d}, {ruleName: main, enablePush: true}]`
	onBothServers(t, func(w world) {
		site := w.Add("Repository", "a/site", "organizationRef: {name: acme}, init: {}, "+fmt.Sprintf(spec, 2))
		w.Settle()
		w.Remove(w.standard("guard", `match: {repositories: ["acme/*"]}, mode: Enforce, required: {branchProtections: [{ruleName: "~default", requiredApprovals: 1}]}`))
		w.Edit(site, fmt.Sprintf(spec, 3))
		w.Expect(site, v1alpha1.ReasonInvalidSpec, "put it ahead of **")
		w.expectGuarded("site", "main", 2)
		w.expectGuarded("site", "dev", 3)
	})
}

func TestRuleThatGovernsNoRequiredBranchIsLeftAlone(t *testing.T) {
	for _, first := range []string{"'rel*'", "'rel-*'"} {
		onBothServers(t, func(w world) {
			w.byHand("stray")
			for _, rule := range []string{first, "'*-stable', enable_push: true"} {
				w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: "+rule)
				time.Sleep(time.Second)
			}
			s := w.standard("guard", `match: {repositories: ["acme/*"]}, required: {branchProtections: [{ruleName: "rel-*", requiredApprovals: 1}]}`+adopting)
			w.expectCounts(s, "1 compliant")
			w.expectGuarded("stray", "rel-1-stable", 1)
			if rule := w.governor("stray", "x-stable"); !*rule.EnablePush || *rule.RequiredApprovals != 0 {
				w.Errorf("the rule has become %s", diff.JSON(rule))
			}
			w.expectQuiet()
		})
	}
}

func TestIdleRuleOfAResourceWeakensNoBranch(t *testing.T) {
	for _, idle := range []string{"rel-*", "rel-1*", "main", "~default"} {
		t.Run(idle, func(t *testing.T) {
			run(t, func(w world) {
				site := w.Add("Repository", "a/site", `organizationRef: {name: acme}, init: {},
					branchProtections: [{ruleName: "**", requiredApprovals: 3}, {ruleName: "`+idle+`", requiredApprovals: 1}]`)
				w.Settle()
				s := w.standard("guard", `match: {repositories: ["acme/*"]}, mode: Enforce,
					required: {branchProtections: [{ruleName: "~default", requiredApprovals: 1}, {ruleName: "rel-*", requiredApprovals: 1}]}`)
				for range 2 {
					w.Expect(site, v1alpha1.ReasonInvalidSpec, "cannot govern")
					w.expectGuarded("site", "main", 3)
					w.expectGuarded("site", "rel-1", 3)
					if w.Writes(); !w.Gone(s) {
						w.Remove(s)
					}
					w.period()
					w.ExpectWrites()
				}
			})
		})
	}
}

func TestRequiredProtectionOpensNoOtherBranch(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		w.ByHand(http.MethodPost, "/repos/acme/stray/branch_protections", "rule_name: '*-stable', require_signed_commits: true")
		s := w.standard("guard", `match: {repositories: ["acme/*"]},
			required: {branchProtections: [{ruleName: "rel-*", requiredApprovals: 1, enablePush: true, requireSignedCommits: false, unprotectedFilePatterns: a}]}`+adopting)
		if w.expectGuarded("stray", "x-stable", 1); !*w.governor("stray", "x-stable").RequireSignedCommits || !*w.governor("stray", "rel-1").EnablePush {
			w.Errorf("the rules are %s", diff.JSON(w.rules("stray")))
		}
		w.expectCounts(s, "1 violating")
		w.expectQuiet()
	})
}

func TestATopicSwitchesNoRequirementOff(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", "")
		base := w.standard("baseline", baseline+adopting)
		open := w.standard("open", `match: {repositories: ["*/*"], topics: [oss]}, mode: Enforce,
			required: {private: false, hasProjects: false, branchProtections: [{ruleName: "~default", enablePush: true}]}`)
		w.Edit(site, "topics: [oss], labels: [{name: security, color: d73a4a, archived: true}]")
		w.roll()
		w.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
		w.period()
		w.expectInLine("site")
		w.Expect(site, violated, "labels[security]")
		w.Expect(base, ready)
		w.Expect(open, v1alpha1.ReasonStandardsConflict, "baseline")
		if w.repository("site").HasProjects {
			w.Error("what only the topic's standard asks for must hold")
		}
		w.expectQuiet()
	})
}

func TestPauseDecidesNoConflict(t *testing.T) {
	const others = `private: false, labels: [{name: security, color: "222222"}], branchProtections: [{ruleName: main, enablePush: true}]`
	for _, level := range []string{"required", "defaults"} {
		run(t, func(w world) {
			w.declare("site", "")
			w.byHand("stray")
			base := w.standard("baseline", baseline+adopting)
			w.standard("open", `match: {repositories: ["acme/*"]}, `+level+": {"+others+"}"+adopting)
			w.Writes()
			w.Annotate(base, v1alpha1.AnnotationPaused, "true")
			w.period()
			w.ExpectWrites()
			w.expectInLine("site", "stray")
			w.expectQuiet()
		})
	}
}
