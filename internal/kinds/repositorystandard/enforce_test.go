package repositorystandard_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestRepositoriesThatComeWithTheStandardAreCountedAtItsNextCheck(t *testing.T) {
	run(t, func(w world) {
		s := w.standard("baseline", baseline)
		declareAndCheck := func(name string) {
			w.declare(name, "")
			time.Sleep(time.Minute)
			w.Check(w.ResyncOnSchedule(s))
		}
		declareAndCheck("first")
		w.expectCounts(s, "1 violating")

		// Later, one count in a period has to do.
		time.Sleep(bench.ResyncPeriod)
		w.Check(w.ResyncOnSchedule(s))
		declareAndCheck("second")
		w.expectCounts(s, "1 violating")
		w.period()
		w.expectCounts(s, "2 violating")
	})
}

func TestAuditWritesNothingAndEnforceBringsAllInLine(t *testing.T) {
	onBothServers(t, func(w world) {
		loose := w.declare("loose", "private: true")
		w.declare("strict", `private: true, allowMergeCommits: false, hasWiki: true, branchProtections: [{ruleName: main, requiredApprovals: 1}], labels: [{name: security, color: D73A4A}]`)
		w.byHand("stray")
		w.Forget()

		s := w.standard("baseline", baseline+", undeclared: {policy: Adopt, namespace: platform}")
		w.ExpectWrites()
		w.Expect(s, ready, "1 of 3 repositories comply")
		w.Expect(loose, ready)
		w.expectCounts(s, "1 compliant, 2 violating")
		w.expectGenerated("acme/stray Observed")
		want := []string{"acme/loose: allowMergeCommits, branchProtections[~default], labels[security]", "acme/stray: allowMergeCommits, branchProtections[~default], labels[security], private"}
		if got := s.(*v1alpha1.ForgejoRepositoryStandard).Status.Examples; !slices.Equal(got, want) {
			w.Errorf("the examples are %q, want %q", got, want)
		}
		w.expectQuiet()

		w.Edit(s, "mode: Enforce")
		w.roll()
		w.expectCounts(s, "3 compliant")
		w.expectInLine("loose", "strict", "stray")
		w.expectGenerated("acme/stray Adopted")
		if w.repository("loose").HasWiki || w.repository("stray").HasWiki || !w.repository("strict").HasWiki {
			w.Error("the default must hold where the resource is silent, and only there")
		}
		if log := w.Log.String(); !strings.Contains(log, `"cause":"standard"`) || strings.Contains(log, `"cause":"edit"`) || strings.Contains(log, `"cause":"drift"`) {
			w.Errorf("the rollout's writes are on record as %s", log)
		}
		w.expectQuiet()
	})
}

func TestAuditFollowsTheServer(t *testing.T) {
	run(t, func(w world) {
		w.declare("site", "")
		s := w.standard("labels", `match: {repositories: ["acme/*"]}, required: {labels: [{name: security, color: d73a4a}], files: [{path: SECURITY.md, content: "Write to us.\n"}]}`)
		w.expectCounts(s, "1 violating")
		w.ByHand(http.MethodPost, "/repos/acme/site/labels", "name: security, color: '#d73a4a'")
		w.ByHand(http.MethodPost, "/repos/acme/site/contents", "files: [{operation: create, path: SECURITY.md, content: V3JpdGUgdG8gdXMuCg==}]")
		w.period()
		w.period()
		w.expectCounts(s, "1 compliant")
	})
}

func TestDriftIsRepairedAndWhatNothingMentionsStays(t *testing.T) {
	onBothServers(t, func(w world) {
		w.declare("site", "")
		security := w.AddReady("Team", "a/security", "organizationRef: {name: acme}, permission: read")
		devs := w.AddReady("Team", "a/devs", "organizationRef: {name: acme}, permission: write")
		w.ByHand(http.MethodPut, w.link(devs, "site"), "")
		w.ByHand(http.MethodPost, "/repos/acme/site/labels", "name: bug, color: '#000000'")
		w.ByHand(http.MethodPost, "/repos/acme/site/branch_protections", "rule_name: 'wip/*', enable_push: true")
		w.ByHand(http.MethodPost, "/repos/acme/site/branch_protections", "rule_name: main, enable_push: true, required_approvals: 3, enable_status_check: true, status_check_contexts: [own]")
		w.standard("baseline", baseline+", mode: Enforce")
		w.standard("more", `match: {repositories: ["*/*"]}, mode: Enforce, required: {teams: [{remoteName: Security}], branchProtections: [{ruleName: main, statusCheckContexts: [ci]}]}`)
		check := func() {
			w.Helper()
			w.expectGuarded("site", "main", 3)
			if checks := w.governor("site", "main").StatusCheckContexts; !slices.Equal(checks, []string{"own", "ci"}) {
				w.Errorf("the status checks are %q", checks)
			}
			if labels := w.labels("site"); !slices.Equal(labels, []string{"bug", "security"}) || !*w.governor("site", "wip/x").EnablePush || !w.repository("site").Private {
				w.Errorf("the labels are %q, and the rules %s", labels, diff.JSON(w.rules("site")))
			}
			w.ExpectLength("/repos/acme/site/teams", 3)
		}
		check()
		w.expectQuiet()

		w.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
		w.ByHand(http.MethodPatch, "/repos/acme/site/branch_protections/main", "enable_push: true")
		w.ByHand(http.MethodDelete, w.link(security, "site"), "")
		w.period()
		check()
		w.ExpectEvent(corev1.EventTypeWarning, "DriftCorrected", "private")
	})
}

func TestNewRepositoryIsInLineFromItsFirstReconcile(t *testing.T) {
	run(t, func(w world) {
		w.standard("baseline", baseline+", mode: Enforce")
		w.standard("files", `match: {repositories: ["acme/*"]}, mode: Enforce, required: {files: [{path: SECURITY.md, content: text}]}`)
		obj := w.Add("Repository", "a/site", "organizationRef: {name: acme}, init: {}")
		w.Check(w.Reconcile(obj))
		w.expectInLine("site")
		if w.Ready(obj).Reason != ready || !w.Exists("/repos/acme/site/contents/SECURITY.md") {
			w.Errorf("it lacks its file, and says %s", w.Ready(obj).Message)
		}
	})
}

func TestWhatMeansNothingForARepositoryIsLeftOut(t *testing.T) {
	run(t, func(w world) {
		w.AddReady("User", "a/ada", "email: ada@example.com")
		w.AddReady("Team", "a/security", "organizationRef: {name: acme}, permission: read")
		all := []client.Object{
			w.declare("archived", "archived: true"),
			w.declare("no-pulls", "hasPullRequests: false"),
			w.AddReady("Repository", "a/empty", "organizationRef: {name: acme}"),
			w.AddReady("Repository", "a/personal", "userRef: {name: ada}"),
			w.AddReady("Repository", "a/mirror", "organizationRef: {name: acme}, migrate: {cloneAddr: 'https://example.com/a.git', mirror: true}"),
		}
		s := w.standard("all", `match: {repositories: ["*/*"]}, mode: Enforce,
			required: {defaultMergeStyle: squash, teams: [{remoteName: security}], tagProtections: [{namePattern: "v*", whitelistTeams: [{remoteName: security}]}], files: [{path: A.md, content: a}]}`)
		w.Edit(s, "required: {tagProtections: null}")
		w.roll()
		for _, obj := range all {
			w.Expect(obj, ready)
		}
		w.expectCounts(s, "5 compliant")
		if !w.repository("empty").Empty || !w.repository("archived").Archived {
			w.Error("the empty repository has got a commit, or the archived one has been opened")
		}
	})
}

func TestMissingTeamHoldsUpNothingElse(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", "")
		s := w.standard("baseline", strings.Replace(baseline, "private: true", "private: true, teams: [{remoteName: security}]", 1)+", mode: Enforce")
		w.Expect(site, v1alpha1.ReasonDependencyNotReady, "a standard has the team security", "acme has no active one")
		w.expectInLine("site")
		w.expectCounts(s, "1 violating")
	})
}

func TestTeamResourceKeepsAStandardsLink(t *testing.T) {
	run(t, func(w world) {
		w.declare("site", "")
		team := w.AddReady("Team", "a/security", "organizationRef: {name: acme}, permission: read, includesAllRepositories: true")
		w.standard("teams", `match: {repositories: ["acme/*"]}, mode: Enforce, required: {teams: [{remoteName: security}]}`)
		w.Edit(team, "includesAllRepositories: false")
		w.Expect(team, ready)
		w.ExpectLength("/repos/acme/site/teams", 2)
	})
}

func TestEditThatChangesNoEffectiveSpecCostsNothing(t *testing.T) {
	run(t, func(w world) {
		w.declare("site", "private: true, hasIssues: true, hasWiki: true")
		w.byHand("stray")
		s := w.standard("baseline", baseline+adopting)
		other := w.Add("RepositoryStandard", "other", `match: {repositories: ["acme/site"]}, mode: Enforce, required: {private: true}`)
		w.period()
		w.Forget()
		before := w.versions()
		for _, edit := range []struct {
			of   client.Object
			spec string
		}{
			{s, "except: [{repositories: [acme/elsewhere], reason: It is public}]"},
			{s, `match: {repositories: ["acme/*", "beta/*"]}`},
			{s, "required: {labels: [{name: security, color: '#D73A4A'}], hasWiki: null}"},
			{other, "required: {hasIssues: true}, defaults: {hasWiki: false}"},
			{other, "required: {allowMergeCommits: false}"},
		} {
			w.Edit(edit.of, edit.spec)
			w.roll()
			w.Expect(edit.of, ready)
			// The period's one page may fall due meanwhile.
			if len(w.Requests) > 1 || len(w.Requests) == 1 && w.Requests[0].Path != "/repos/search" || !slices.Equal(before, w.versions()) {
				w.Fatalf("%s cost the requests %q, and changed the resources from %q to %q", edit.spec, w.Requests, before, w.versions())
			}
		}
		w.expectQuiet()
	})
}

func TestStandardsThatContradictLeaveTheFieldAsItIs(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", "hasWiki: false, labels: []")
		first := w.standard("first", `match: {repositories: ["acme/*"]}, mode: Enforce,
			required: {hasWiki: true, labels: [{name: x, color: "111111"}], branchProtections: [{ruleName: "~default", requireSignedCommits: true}]}`)
		w.Writes()
		second := w.standard("second", `match: {repositories: ["acme/*"]}, mode: Enforce,
			required: {hasWiki: false, hasProjects: false, labels: [{name: x, color: "222222"}], branchProtections: [{ruleName: main, requireSignedCommits: false}]}`)
		w.ExpectWrites("PATCH /repos/acme/site")
		w.Expect(first, v1alpha1.ReasonStandardsConflict, "second", "acme/site")
		w.Expect(second, v1alpha1.ReasonStandardsConflict, "first", "acme/site")
		w.Expect(site, ready, "hasWiki", "labels[x]")
		if has := w.repository("site"); !has.HasWiki || has.HasProjects || len(w.labels("site")) != 1 || !*w.governor("site", "main").RequireSignedCommits {
			w.Error("a contested field has changed, or one that is not contested has not")
		}
		w.expectQuiet()

		w.Remove(first)
		w.period()
		w.Expect(second, ready)
		if w.repository("site").HasWiki || *w.governor("site", "main").RequireSignedCommits {
			w.Error("the standard that is left must have its way")
		}
	})
}

func TestExceptionHoldsUntilItsLastDay(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("website", "private: false")
		s := w.standard("baseline", baseline+", mode: Enforce")
		w.Expect(site, violated, "baseline", "spec.private")
		w.expectInLine("website")

		w.Edit(s, `except: [{repositories: [acme/website], reason: The public site, until: "`+time.Now().UTC().Format(time.DateOnly)+`"}]`)
		w.roll()
		w.Expect(site, ready)
		w.expectCounts(s, "1 excepted")
		if w.repository("website").Private {
			w.Error("an exception must let the resource have its way")
		}

		time.Sleep(24 * time.Hour)
		w.Expect(site, violated)
		w.expectInLine("website")
	})
}

func TestMatchByNamespaceAndTopic(t *testing.T) {
	run(t, func(w world) {
		w.declare("listed", "topics: [Go]")
		w.declare("tagged", "")
		w.declare("plain", "")
		w.byHand("stray")
		w.byHand("other")
		for _, name := range []string{"tagged", "stray"} {
			w.ByHand(http.MethodPut, "/repos/acme/"+name+"/topics", "topics: [go, web]")
		}
		s := w.standard("go", `match: {repositories: ["acme/*"], topics: [go], namespaces: {names: [a]}}, required: {hasWiki: false}`+adopting)
		elsewhere := w.standard("b", `match: {repositories: ["acme/*"], namespaces: {names: [b]}}, mode: Enforce, required: {hasWiki: true}`)
		w.period()
		w.period()
		w.expectCounts(s, "3 compliant")
		w.expectCounts(elsewhere, "")
		for name, want := range map[string]bool{"listed": false, "tagged": false, "stray": false, "plain": true, "other": true} {
			if w.repository(name).HasWiki != want {
				w.Errorf("%s must have hasWiki: %t", name, want)
			}
		}

		w.ByHand(http.MethodPut, "/repos/acme/stray/topics", "topics: []")
		w.period()
		w.expectGenerated()
	})
}

func TestSecondInstanceOfTheServerIsNoWayOut(t *testing.T) {
	run(t, func(w world) {
		w.AddInstance("twin", bench.URL)
		w.standard("baseline", baseline+", mode: Enforce")
		w.AddReady("Repository", "a/site", "instanceRef: {name: twin}, organizationRef: {remoteName: acme}")
		w.expectInLine("site")
	})
}
