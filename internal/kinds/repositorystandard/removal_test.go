package repositorystandard_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestStandardThatStopsChangesNothingOnTheServer(t *testing.T) {
	for name, stop := range map[string]func(w world, s client.Object){
		"deleted":  func(w world, s client.Object) { w.Remove(s) },
		"audited":  func(w world, s client.Object) { w.Edit(s, "mode: Audit") },
		"narrowed": func(w world, s client.Object) { w.Edit(s, `match: {repositories: ["beta/*"]}`) },
		"emptied":  func(w world, s client.Object) { w.Edit(s, "required: null, defaults: null") },
		"paused":   func(w world, s client.Object) { w.Annotate(s, v1alpha1.AnnotationPaused, "") },
		"spoilt":   func(w world, s client.Object) { w.Spoil(s, "spec.required") },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w world) {
				w.AddReady("Team", "a/security", "organizationRef: {name: acme}, permission: write")
				site := w.declare("site", `private: false, teams: [], labels: [], tagProtections: [],
					branchProtections: [{ruleName: "~default", requiredApprovals: 0, statusCheckContexts: [own]}]`)
				w.byHand("stray")
				s := w.standard("baseline", `match: {repositories: ["acme/*"]}, defaults: {hasWiki: false},
					required: {private: true, allowMergeCommits: false, teams: [{remoteName: security}], labels: [{name: security, color: d73a4a}], files: [{path: A.md, content: a}],
					branchProtections: [{ruleName: "~default", requiredApprovals: 1, statusCheckContexts: [ci]}, {ruleName: "release/*"}],
					tagProtections: [{namePattern: "v*", whitelistTeams: [{remoteName: security}]}]}`+adopting)
				w.ExpectLength("/repos/acme/site/pulls?state=open", 1)
				w.Writes()

				stop(w, s)
				w.roll()
				w.period()
				w.Restart()
				w.Edit(site, "adoptionPolicy: IfExists")
				w.period()
				w.ExpectWrites()
				w.expectInLine("site", "stray")
				w.Expect(site, ready, "what a standard has left", "private", "teams[security]", "apply-spec")
				if unverified := site.(*v1alpha1.ForgejoRepository).Status.Unverified; !slices.Equal(unverified, []string{"standards.imposed"}) {
					w.Errorf("unverified is %q", unverified)
				}
				w.expectQuiet()
			})
		})
	}
}

func TestWhatAStandardLeftGoesWithAnEditOrWithConsent(t *testing.T) {
	run(t, func(w world) {
		site := w.declare("site", "private: false, labels: [], branchProtections: []")
		w.Remove(w.standard("baseline", baseline+", mode: Enforce"))
		w.ByHand(http.MethodPost, "/repos/acme/site/labels", "name: stray, color: '#000000'")
		w.period()
		if labels := w.labels("site"); !slices.Equal(labels, []string{"security"}) {
			w.Errorf("the labels are %q; the list must stay complete but for the standard's", labels)
		}

		w.Edit(site, `labels: [{name: bug, color: "000000"}]`)
		w.Expect(site, ready, "branchProtections[main], private")
		if labels := w.labels("site"); !slices.Equal(labels, []string{"bug"}) || !w.repository("site").Private {
			w.Errorf("the labels are %q; only the edited list must be applied in full", labels)
		}

		w.Annotate(site, v1alpha1.AnnotationAllowDisruptiveUpdate, "apply-spec:1")
		w.Expect(site, ready)
		if status := site.(*v1alpha1.ForgejoRepository).Status; w.repository("site").Private || len(w.rules("site")) > 0 || status.Standards != nil || len(status.Unverified) > 0 {
			w.Errorf("the spec is not applied, or the status still has %+v", status.Standards)
		}
	})
}

func TestPauseStopsARolloutAndResumeFinishesIt(t *testing.T) {
	run(t, func(w world) {
		first := w.declare("first", "")
		w.declare("second", "")
		s := w.Add("RepositoryStandard", "baseline", baseline+", mode: Enforce")
		w.Check(errors.Join(w.Reconcile(first), w.Reconcile(s)))
		if message := w.Ready(s).Message; w.Ready(s).Reason != v1alpha1.ReasonRollingOut || !strings.Contains(message, "1 of 2") {
			w.Errorf("the standard says %q", message)
		}
		w.Annotate(s, v1alpha1.AnnotationPaused, "")
		w.Forget()
		w.roll()
		if len(w.Requests) > 0 {
			w.Errorf("a paused standard cost %q", w.Requests)
		}
		w.period()
		w.ExpectWrites()
		w.Expect(s, v1alpha1.ReasonPaused)
		w.expectCounts(s, "1 compliant, 1 pending")

		w.Patch(s, "metadata: {annotations: null}")
		w.roll()
		w.expectCounts(s, "2 compliant")
		w.expectInLine("first", "second")
		if slices.ContainsFunc(w.Requests, func(r bench.Request) bool { return r.Resource == "ForgejoRepository a/first" }) {
			w.Error("what the rollout had reached was done again")
		}
	})
}
