package managed_test

import (
	"fmt"
	"net/http"
	"reflect"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const quotaReached = v1alpha1.ReasonQuotaExceeded

func withQuota(b *bench.Bench, quotas string) {
	b.AddReady("Organization", "a/acme", "sharedWith: ['*']")
	b.Add("NamespacePolicy", "quotas", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: ['*'], quotas: ["+quotas+"]}]")
}

func TestQuotaCapsCreatesAndAdoptions(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		withQuota(b, "{kind: ForgejoRepository, max: 2}, {kind: '*', max: 3}")
		b.ByHand(http.MethodPost, "/orgs/acme/repos", "name: stray")
		first := b.AddReady("Repository", "a/first", "organizationRef: {name: acme}")
		b.AddReady("Repository", "a/second", "organizationRef: {name: acme}")
		b.AddReady("Repository", "b/elsewhere", "organizationRef: {name: acme, namespace: a}")
		b.AddReady("Repository", "a/looks", "organizationRef: {name: acme}, name: stray, managementPolicy: Observe")
		b.Writes()

		third, adopter := b.Add("Repository", "a/third", "organizationRef: {name: acme}"), b.Add("Repository", "a/stray", "organizationRef: {name: acme}, adoptionPolicy: IfExists")
		b.Expect(third, quotaReached, "quota of 2", "rules[0] of ForgejoNamespacePolicy quotas")
		b.Expect(adopter, quotaReached)
		b.ExpectWrites()

		// An orphaned repository no longer counts.
		b.Remove(adopter, first)
		b.Expect(third, v1alpha1.ReasonReady)
	})
}

func TestQuotaHoldsForEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		all := b.Furnish(v1alpha1.DeletionDelete)
		b.Remove(all[4:]...)
		policy := b.Add("NamespacePolicy", "quotas", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: ['*'], quotas: [{kind: '*', max: 0}]}]")
		b.Writes()
		for _, obj := range all[4:] {
			obj.SetResourceVersion("")
			obj.SetUID("")
			obj.SetDeletionTimestamp(nil)
			reflect.ValueOf(obj).Elem().FieldByName("Status").SetZero()
			b.Check(b.Kube.Create(b.Context(), obj))
			b.Expect(obj, quotaReached)
		}
		b.ExpectWrites()
		b.Expect(all[3], v1alpha1.ReasonReady)

		b.Remove(policy)
		for _, obj := range all[4:] {
			b.Expect(obj, v1alpha1.ReasonReady)
		}
	})
}

func TestOfTwoThatRaceForTheLastPlaceOneAtMostCreates(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		withQuota(b, "{kind: ForgejoRepository, max: 1}")
		first, second := b.Add("Repository", "a/first", "organizationRef: {name: acme}"), b.Add("Repository", "a/second", "organizationRef: {name: acme}")
		// Another replica does all of its work just after this one has counted.
		b.Refuse = func(verb string, obj client.Object) error {
			if verb == "status" && obj.GetName() == "first" {
				b.Refuse = nil
				return b.Reconcile(second)
			}
			return nil
		}
		b.Expect(first, quotaReached)
		b.Expect(second, v1alpha1.ReasonReady)
		if b.Exists("/repos/acme/first") {
			b.Error("both have created")
		}
	})
}

func TestQuotaLetsAResourceBeRenamedButNotMovedIn(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		withQuota(b, "{kind: ForgejoRepository, max: 1}")
		const spec = "organizationRef: {name: acme, namespace: a}, adoptionPolicy: IfExists, deletionPolicy: Delete, name: "
		old, outside := b.AddReady("Repository", "a/old", spec+"site"), b.AddReady("Repository", "b/other", spec+"other")
		b.Writes()
		renamed := b.Add("Repository", "a/new", spec+"site")
		b.Remove(old)
		b.Expect(renamed, v1alpha1.ReasonReady)

		moved := b.Add("Repository", "a/other", spec+"other")
		b.Annotate(outside, v1alpha1.AnnotationMoveTo, "a")
		b.Delete(outside)
		b.Expect(moved, quotaReached)
		b.Expect(outside, v1alpha1.ReasonDeletionBlocked)
		b.ExpectWrites()
	})
}

func TestRuleLimitsDeletionPoliciesAndTokenScopes(t *testing.T) {
	const refused = v1alpha1.ReasonNamespaceNotAllowed
	bench.Run(t, func(b *bench.Bench) {
		b.AddReady("Organization", "a/acme", "")
		b.AddReady("User", "a/ada", "email: ada@example.com")
		b.Add("NamespacePolicy", "limits", `rules: [
			{effect: Deny, namespaces: {names: [a]}, kinds: [ForgejoRepository], deletionPolicies: [Delete]},
			{effect: Deny, namespaces: {names: [a]}, tokenScopes: ["read:admin"]}]`)
		b.Expect(b.Add("Repository", "a/doomed", "organizationRef: {name: acme}, deletionPolicy: Delete"), refused, "deletionPolicies: [Delete]")
		b.AddReady("Repository", "a/kept", "organizationRef: {name: acme}")
		for i, scope := range []string{"read:admin", "write:admin", "all"} {
			b.Expect(b.Add("AccessToken", fmt.Sprint("a/wide-", i), "userRef: {name: ada}, scopes: ['"+scope+"']"), refused, "tokenScopes: ["+scope+"]")
		}
		b.AddReady("AccessToken", "a/narrow", "userRef: {name: ada}, scopes: ['write:repository']")

		b.Restrict()
		b.Allow("organizations: [acme], actAsUsers: [ada], tokenScopes: ['write:issue'], deletionPolicies: [Delete, Archive]")
		b.AddReady("AccessToken", "a/issues", "userRef: {name: ada}, scopes: ['read:issue', public-only]")
		b.Expect(b.Add("AccessToken", "a/code", "userRef: {name: ada}, scopes: ['read:repository']"), refused, "add {tokenScopes: [read:repository]}")
		b.Expect(b.Add("Repository", "a/orphan", "organizationRef: {name: acme}"), refused, "add {deletionPolicies: [Orphan]}")
	})
}
