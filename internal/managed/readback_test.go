package managed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// beforeFirstWrite has somebody act after the operator's comparison, and before its write.
func beforeFirstWrite(b *bench.Bench, act func()) {
	b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
		if r.IsWrite() {
			b.Intercept = nil
			act()
		}
		return serve(), nil
	}
}

func TestChangeByHandDuringAnEditIsDrift(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		repo := b.Furnish(v1alpha1.DeletionOrphan)[3]
		b.Edit(repo, "description: new")
		beforeFirstWrite(b, func() { b.ByHand(http.MethodPatch, "/repos/acme/site", "private: false") })
		if err := b.Reconcile(repo); err == nil || b.Ready(repo).Reason != v1alpha1.ReasonConflict || !strings.HasPrefix(b.Ready(repo).Message, "private changed") {
			b.Fatalf("it ended with %v, and shows %+v", err, b.Ready(repo))
		}
		b.Expect(repo, ready)
		if has := bench.Read[forgejo.Repository](b, "/repos/acme/site"); !has.Private || has.Description != "new" {
			b.Errorf("the server has %+v", has)
		}
		b.ExpectEvent(corev1.EventTypeWarning, "DriftCorrected", "private (was false)")
		if b.Counted(corrections) != 1 || b.Counted("forgefleet_repositories_found_public_total") != 1 {
			b.Errorf("the Events are %q, with %v corrections", b.Events, b.Counted(corrections))
		}
	})
}

func TestMemberWhoIsRemovedDuringAnEditIsDrift(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		team, _ := teamOf(b, "ada", "bob")
		b.Edit(team, "description: new")
		beforeFirstWrite(b, func() { b.ByHand(http.MethodDelete, members(team)+"/bob", "") })
		b.Expect(team, ready)
		b.ExpectAccounts(members(team), "ada", "bob")
		b.ExpectEvent(corev1.EventTypeWarning, "DriftCorrected", `members (lacked "bob")`)
	})
}

func TestWritesThatUndoEachOtherAreRetriedOnce(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		repo := b.Furnish(v1alpha1.DeletionOrphan)[3]
		b.Edit(repo, "description: new")
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if strings.Contains(r.Body, "description") {
				b.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
			} else if r.IsWrite() {
				b.ByHand(http.MethodPatch, "/repos/acme/site", "description: ''")
			}
			return serve(), nil
		}
		b.Expect(repo, v1alpha1.ReasonNotApplied, "description")
		b.ExpectWrites("PATCH /repos/acme/site", "PATCH /repos/acme/site")
		b.Resync()
		b.ExpectWrites("PATCH /repos/acme/site")
	})
}

func TestAllowListThatAnEditEmptiesIsNoDrift(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		repo := b.Furnish(v1alpha1.DeletionOrphan)[3]
		b.UserByHand("carl")
		b.Edit(repo, "collaborators: [{userRef: {remoteName: carl}, permission: write}], branchProtections: [{ruleName: main, pushWhitelistUsers: [{remoteName: carl}]}]")
		b.Expect(repo, ready)
		b.Edit(repo, "collaborators: []")
		b.Expect(repo, v1alpha1.ReasonNotApplied, "pushWhitelistUsers", "can write")
		b.Resync()
		if strings.Contains(fmt.Sprint(b.Events), "Drift") {
			b.Errorf("the Events are %q", b.Events)
		}
	})
}
