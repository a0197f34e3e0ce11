package managed_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const (
	allExclusive = "exclusive: [ForgejoWebhook, ForgejoDeployKey, ForgejoActionsSecret, ForgejoActionsVariable, ForgejoPushMirror]"
	removeAtOnce = ", exclusivePolicy: Remove, exclusiveGracePeriod: 0s"
	variables    = "/repos/acme/site/actions/variables"
)

var attachedLists = []string{"hooks", "keys", "actions/secrets", "actions/variables", "push_mirrors"}

func addOneOfEachByHand(b *bench.Bench) {
	b.ByHand(http.MethodPost, "/repos/acme/site/hooks", "type: gitea, config: {url: 'https://spy.example.com/?s3cret', content_type: json}")
	b.ByHand(http.MethodPost, "/repos/acme/site/keys", "title: backdoor, key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g")
	b.ByHand(http.MethodPut, "/repos/acme/site/actions/secrets/STRAY", "data: by hand")
	b.ByHand(http.MethodPost, variables+"/STRAY", "value: by hand")
	b.ByHand(http.MethodPost, "/repos/acme/site/push_mirrors", "remote_address: 'https://spy.example.com/copy.git', interval: 8h")
}

func expectOfEach(b *bench.Bench, want int) {
	b.Helper()
	for _, list := range attachedLists {
		b.ExpectLength("/repos/acme/site/"+list, want)
	}
}

func withExclusiveSite(t *testing.T, spec string, test func(b *bench.Bench, site client.Object)) {
	t.Helper()
	bench.Run(t, func(b *bench.Bench) {
		b.AddReady("Organization", "a/acme", "")
		site := b.AddReady("Repository", "a/site", "organizationRef: {name: acme}, "+allExclusive+spec)
		b.Forget()
		test(b, site)
	})
}

func TestUndeclaredObjectsAreReportedAndThenRemoved(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		site := b.Furnish(v1alpha1.DeletionDelete)[3].(*v1alpha1.ForgejoRepository)
		b.Edit(site, allExclusive)
		b.Expect(site, v1alpha1.ReasonReady)

		addOneOfEachByHand(b)
		b.Period()
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects, "deploy key backdoor")
		if b.ExpectWrites(); len(site.Status.Undeclared) != 5 {
			b.Errorf("the status has %+v", site.Status.Undeclared)
		}

		b.Edit(site, "exclusivePolicy: Remove, exclusiveGracePeriod: 1h")
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects, "deleted 1h0m0s after")
		expectOfEach(b, 2)
		time.Sleep(time.Hour)
		b.Expect(site, v1alpha1.ReasonReady)
		b.ExpectEvent(corev1.EventTypeWarning, "UndeclaredRemoved", "backdoor")
		expectOfEach(b, 1)

		b.Forget()
		b.Resync()
		b.ExpectWrites()
	})
}

func TestWhatAResyncFindsIsRemovedWhenItsGraceEnds(t *testing.T) {
	withExclusiveSite(t, ", exclusivePolicy: Remove, exclusiveGracePeriod: 15m", func(b *bench.Bench, _ client.Object) {
		b.ByHand(http.MethodPost, variables+"/STRAY", "value: by hand")
		b.Period()
		b.ExpectLength(variables, 1)
		time.Sleep(15 * time.Minute)
		b.Settle()
		b.ExpectLength(variables, 0)
	})
}

func TestAPredecessorInItsGracePeriodIsDeclared(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		b.Annotate(b.AddReady("DeployKey", "a/ci", "repositoryRef: {name: site}"), v1alpha1.AnnotationRotate, "1")
		b.Resync()
		b.Resync()
		b.Expect(site, v1alpha1.ReasonReady)
		b.ExpectLength("/repos/acme/site/keys", 2)
	})
}

func TestAnObjectWhoseCreateWasNotRecordedIsLeftToItsResource(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		variable := b.Add("ActionsVariable", "a/region", "repositoryRef: {name: site}, value: north")
		b.CrashAtCreate(variable, true)
		b.Restart()
		_ = b.Reconcile(site) // The status tells.
		b.ExpectWrites()
		b.Expect(variable, v1alpha1.ReasonReady)
		time.Sleep(time.Minute)
		b.Expect(site, v1alpha1.ReasonReady)
		b.ExpectWrites()
	})
}

func TestAResourceThatHasYetToAdoptHoldsUpTheRemoval(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		b.ByHand(http.MethodPost, variables+"/REGION", "value: north")
		variable := b.Add("ActionsVariable", "a/region", "repositoryRef: {name: site}, value: north")
		b.Resync()
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects, "ForgejoActionsVariable a/region may be about to")
		b.Edit(variable, "adoptionPolicy: IfExists")
		b.Settle()
		b.Resync()
		b.Expect(site, v1alpha1.ReasonReady)
		b.ExpectWrites()
	})
}

func TestAnAdoptionJustBeforeTheRemovalIsSeen(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		b.ByHand(http.MethodPost, variables+"/REGION", "value: north")
		// The last read of the comparison.
		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if r.Path == "/repos/acme/site/push_mirrors" {
				b.Intercept = nil
				b.Add("ActionsVariable", "a/region", "repositoryRef: {name: site}, value: north, adoptionPolicy: IfExists")
			}
			return serve(), nil
		}
		_ = b.Reconcile(site) // The server tells.
		b.ExpectWrites()
	})
}

func TestRemovalsGoThroughTheBrake(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		instance := &v1alpha1.ForgejoInstance{}
		instance.Name = "default"
		b.Edit(instance, "maxDeletionsPerHour: 2")
		for i := range 5 {
			b.ByHand(http.MethodPost, fmt.Sprint(variables, "/V", i), "value: by hand")
		}
		b.Resync()
		b.Expect(site, v1alpha1.ReasonDeletionHeld)
		b.ExpectLength(variables, 3)

		b.Edit(site, "exclusivePolicy: Report")
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects)
		b.Edit(instance, "maxDeletionsPerHour: 0")
		b.Resync()
		b.ExpectLength(variables, 3)
	})
}

func TestRemovingNeedsTheKindsInAPolicy(t *testing.T) {
	withExclusiveSite(t, "", func(b *bench.Bench, site client.Object) {
		b.Restrict()
		b.Add("NamespacePolicy", "a", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: ['*'], kinds: [ForgejoOrganization, ForgejoRepository], organizations: [acme]}]")
		addOneOfEachByHand(b)
		b.Resync()
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects)
		b.Edit(site, removeAtOnce[2:])
		b.Expect(site, v1alpha1.ReasonNamespaceNotAllowed, "ForgejoWebhook")
		expectOfEach(b, 1)
	})
}

func TestAnotherNamespacesObjectInAnOrganizationIsDeclared(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		org := b.AddReady("Organization", "a/acme", "sharedWith: [b], exclusive: [ForgejoActionsVariable]"+removeAtOnce)
		theirs := b.AddReady("ActionsVariable", "b/region", "organizationRef: {remoteName: acme}, value: north, deletionPolicy: Orphan")
		b.Resync()
		b.ExpectLength("/orgs/acme/actions/variables", 1)

		// A namespace that may not use the organization holds nothing up.
		b.Expect(b.Add("ActionsVariable", "c/region", "organizationRef: {remoteName: acme}, value: north"), v1alpha1.ReasonNamespaceNotAllowed)
		b.Remove(theirs)
		b.Resync()
		b.Expect(org, v1alpha1.ReasonReady)
		b.ExpectLength("/orgs/acme/actions/variables", 0)
	})
}

func TestNothingIsRemovedUnderObserveOrByADeletion(t *testing.T) {
	withExclusiveSite(t, removeAtOnce, func(b *bench.Bench, site client.Object) {
		b.Edit(site, "managementPolicy: Observe")
		addOneOfEachByHand(b)
		b.Expect(site, v1alpha1.ReasonUndeclaredObjects, "backdoor")
		b.Edit(site, "managementPolicy: Manage")
		b.Remove(site)
		expectOfEach(b, 1)
	})
}
