package repositorystandard_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestRepositoryMadeByHandIsFoundOnTheResyncsOwnPages(t *testing.T) {
	run(t, func(w world) {
		for i := range 110 {
			w.Add("Repository", fmt.Sprint("a/repo-", i), "organizationRef: {name: acme}")
		}
		w.Settle()
		pagesInAPeriod := func() (n int) {
			w.Forget()
			w.Period()
			for _, r := range w.Requests {
				if r.Path == "/repos/search" {
					n++
				}
			}
			return n
		}
		w.Period()
		without := pagesInAPeriod()
		s := w.standard("private", `match: {repositories: ["acme/*"]}, required: {private: true}`+adopting)
		w.Period()
		if with := pagesInAPeriod(); with > without || with == 0 {
			w.Errorf("a period reads %d pages with the standard, and %d without", with, without)
		}

		w.byHand("stray")
		w.Period()
		if !w.repository("stray").Private {
			w.Error("the new repository is not in line after one period")
		}
		w.roll()
		w.expectCounts(s, "111 compliant")
	})
}

func TestNewStandardAndResyncSeeTheLatestRepositories(t *testing.T) {
	run(t, func(w world) {
		const audit = `match: {repositories: ["acme/*"]}, required: {private: true}, undeclared: {policy: Observe, namespace: platform}`
		w.byHand("first")
		w.standard("older", strings.Replace(audit, "acme/*", "acme/first", 1))
		w.byHand("second")
		s := w.standard("newer", audit)
		w.expectCounts(s, "2 violating")
		w.byHand("third")
		w.Annotate(s, v1alpha1.AnnotationResync, "now")
		w.roll()
		w.expectCounts(s, "3 violating")
	})
}

func TestStatusShowsProgressWhileSlowPagesAreRead(t *testing.T) {
	run(t, func(w world) {
		w.declare("site", "")
		for i := range 160 {
			w.ByHand(http.MethodPost, "/orgs/acme/repos", fmt.Sprint("name: old-", i))
		}
		w.Answer(func(r bench.Request) bool {
			if r.Path == "/repos/search" {
				time.Sleep(3 * time.Second)
			}
			return false
		}, 0, "")
		s := w.Add("RepositoryStandard", "baseline", baseline+adopting+`, except: [{repositories: ["acme/old-*"], reason: Old}]`)
		w.Check(w.Reconcile(s))
		w.expectCounts(s, "1 pending, 49 excepted")
		w.roll()
		w.Expect(s, ready)
		w.expectCounts(s, "1 compliant, 160 excepted")
	})
}

func TestRestartSendsNothingAndMakesNoSecondResource(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		s := w.standard("baseline", baseline+adopting)
		w.Reload(s)
		version := s.GetResourceVersion()
		w.Restart()
		w.Forget()
		w.Check(w.ResyncOnSchedule(s))
		if len(w.Requests) > 0 {
			w.Errorf("the new holder sent %q", w.Requests)
		}
		w.byHand("late")
		if w.Reload(s); s.GetResourceVersion() != version {
			w.Error("the new holder wrote the standard's status")
		}
		w.period()
		w.expectGenerated("acme/late Adopted", "acme/stray Adopted")
	})
}

func TestDeclaredResourceTakesOverWithNoWriteAndNoGap(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		s := w.standard("baseline", baseline+adopting)
		w.Forget()
		site := w.Add("Repository", "a/stray", "organizationRef: {name: acme}")
		w.Expect(site, v1alpha1.ReasonAlreadyExists, "adoptionPolicy: IfExists")

		w.Edit(site, "adoptionPolicy: IfExists")
		for range 10 {
			due, failed := w.Due()
			for _, obj := range slices.Concat(due, failed) {
				if w.Gone(obj) {
					continue
				}
				_ = w.Reconcile(obj) // The status tells.
				var all v1alpha1.ForgejoRepositoryList
				w.Check(w.Kube.List(w.Context(), &all))
				if !slices.ContainsFunc(all.Items, func(repo v1alpha1.ForgejoRepository) bool { return resource.Owning(repo.Status.Origin) }) {
					w.Fatal("for a moment no resource owns the repository")
				}
			}
		}
		w.Expect(site, ready)
		w.period()
		w.ExpectWrites()
		w.expectGenerated()
		w.expectCounts(s, "1 compliant")
	})
}

func TestGeneratedResourceGivesWayWhileItOnlyObservesAndToARestoredOwner(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		site := w.declare("site", "")
		s := w.standard("baseline", baseline+", undeclared: {policy: Observe, namespace: platform}")
		w.AddReady("Repository", "a/stray", "organizationRef: {name: acme}, adoptionPolicy: IfExists")
		w.period()
		w.expectGenerated()

		w.Edit(s, "mode: Enforce, undeclared: {policy: Adopt}")
		w.roll()
		w.Reload(site)
		backup := site.DeepCopyObject().(client.Object)
		w.Remove(site)
		w.period()
		w.expectGenerated("acme/site Adopted")
		w.Expect(w.Restore(backup, "a"), ready)
		w.period()
		w.expectGenerated()
		w.expectCounts(s, "2 compliant")
	})
}

func TestGeneratedResourceFollowsItsRepository(t *testing.T) {
	run(t, func(w world) {
		w.ByHand(http.MethodPost, "/orgs", "username: beta")
		for _, name := range []string{"renamed", "moved", "deleted"} {
			w.byHand(name)
		}
		s := w.standard("baseline", baseline+adopting)
		w.ByHand(http.MethodPatch, "/repos/acme/renamed", "name: New")
		w.ByHand(http.MethodPost, "/repos/acme/moved/transfer", "new_owner: beta")
		w.ByHand(http.MethodDelete, "/repos/acme/deleted", "")
		w.Writes()
		w.period()
		w.period()
		w.ExpectWrites()
		w.expectGenerated("acme/New Adopted")
		w.expectCounts(s, "1 compliant")
	})
}

func TestGeneratedResourceNeverCreates(t *testing.T) {
	run(t, func(w world) {
		w.byHand("brief")
		w.Check(w.Reconcile(w.Add("RepositoryStandard", "baseline", baseline+adopting)))
		if len(w.generated()) != 1 {
			w.Fatal("no resource was generated")
		}
		w.ByHand(http.MethodDelete, "/repos/acme/brief", "")
		w.Writes()
		w.roll()
		w.ExpectWrites()
		w.expectGenerated()
	})
}

func TestGeneratedResourceNeedsNoRuleAndLendsNoRight(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		w.byHand("secret")
		w.Restrict()
		w.Allow("organizations: [acme], hosts: ['*']")
		w.standard("baseline", strings.Replace(baseline, "acme/*", "acme/stray", 1)+adopting)
		w.expectInLine("stray")
		generated := w.generated()[0]

		// A tenant copies it, and forges one for its own namespace.
		copied := &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: generated.Name, Labels: generated.Labels}, Spec: generated.Spec}
		own := &v1alpha1.ForgejoRepositoryStandard{Spec: v1alpha1.ForgejoRepositoryStandardSpec{
			InstanceRef: generated.Spec.InstanceRef, Mode: v1alpha1.StandardEnforce, Undeclared: v1alpha1.UndeclaredRepositories{Policy: v1alpha1.UndeclaredAdopt, Namespace: "a"},
		}}
		forged := standard.Compile(own)[0].Generate(standard.Repository{ID: w.repository("secret").ID, FullName: "acme/secret"})
		w.Check(errors.Join(w.Kube.Create(w.Context(), copied), w.Kube.Create(w.Context(), forged)))
		w.Forget()
		w.Expect(copied, v1alpha1.ReasonNamespaceNotAllowed, "adoption: true")
		if !w.Gone(forged) || len(w.Requests) > 0 {
			w.Errorf("the forged resource is still there, or has sent %q", w.Requests)
		}

		hook := w.Add("Webhook", "platform/ci", "repositoryRef: {name: "+generated.Name+"}, url: 'https://ci.example.com'")
		w.Expect(hook, v1alpha1.ReasonNamespaceNotAllowed)
	})
}

func TestMissingNamespaceAndInstanceAreReported(t *testing.T) {
	run(t, func(w world) {
		w.byHand("stray")
		s := w.standard("baseline", baseline+", mode: Enforce, undeclared: {policy: Adopt, namespace: later}")
		w.Expect(s, v1alpha1.ReasonDependencyNotReady, "namespace later", "create it")
		w.Apply("", "apiVersion: v1\nkind: Namespace\nmetadata: {name: later}")
		w.roll()
		w.Expect(s, ready)
		w.expectInLine("stray")

		w.Edit(s, "undeclared: {namespace: platform}")
		w.roll()
		w.period()
		if all := w.generated(); len(all) != 1 || all[0].Namespace != "platform" {
			w.Errorf("the generated resources are %v", all)
		}

		w.Expect(w.standard("lost", baseline+", instanceRef: {name: other}"), v1alpha1.ReasonInstanceNotFound)
	})
}
