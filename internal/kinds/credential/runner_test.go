package credential_test

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const inAcme = "organizationRef: {name: acme}"

var acme = forgejo.Scope{Owner: "acme"}

func onVersion(t *testing.T, version string, test func(*bench.Bench)) {
	t.Run(version, func(t *testing.T) {
		bench.Run(t, func(b *bench.Bench) {
			b.RunVersion(version)
			b.AddReady("User", "a/ada", "")
			b.AddReady("Organization", "a/acme", "")
			b.AddReady("Repository", "a/site", inAcme)
			b.Forget()
			test(b)
		})
	})
}

// runnerIn returns a function that reports whether the server takes what the Secret had at first.
func runnerIn(b *bench.Bench, in forgejo.Scope) (works func() bool) {
	data := b.Secret("builder-forgejorunner").Data
	return func() bool { return b.Server.AcceptsRunner(in, string(data["uuid"]), string(data["token"])) }
}

func TestARunnersSecretIsAcceptedInEachScope(t *testing.T) {
	for version, registers := range map[string]bool{"1.25.5": false, "1.26.0": false, "11.0.0+gitea-1.22.0": false, bench.Forgejo16: true} {
		onVersion(t, version, func(b *bench.Bench) {
			b.Allow("globalRunners: true")
			for spec, scope := range map[string]forgejo.Scope{"repositoryRef: {name: site}": {Owner: "acme", Repository: "site"}, inAcme: acme, "global: true": forgejo.WholeServer} {
				runner := b.AddReady("Runner", "a/builder", spec)
				works := runnerIn(b, scope)
				if secret := b.Secret("builder-forgejorunner").Data; !works() || string(secret["url"]) != bench.URL || (len(secret["uuid"]) > 0) != registers {
					b.Errorf("with %s, the Secret is refused, or has the wrong keys", spec)
				}
				b.Forget()
				b.Restart()
				b.Resync()
				b.ExpectWrites()

				if b.Remove(runner); works() == registers || b.Secret("builder-forgejorunner").Data != nil {
					b.Errorf("with %s, after the deletion the credential works: %t", spec, works())
				}
				if !registers {
					b.ExpectEvent(corev1.EventTypeWarning, "NotRevoked", "stays valid")
				}
			}
		})
	}
}

func TestAGlobalRunnerNeedsItsOwnRight(t *testing.T) {
	for _, version := range []string{"1.25.5", bench.Forgejo16} {
		onVersion(t, version, func(b *bench.Bench) {
			b.Allow("organizations: ['*'], actAsUsers: ['*']")
			runner := b.Add("Runner", "a/builder", "global: true")
			b.Expect(runner, v1alpha1.ReasonNamespaceNotAllowed, "under any tenancy", "globalRunners: true")
			if b.ExpectWrites(); b.Secret("builder-forgejorunner").Data != nil {
				b.Error("there is a Secret")
			}
			b.Allow("globalRunners: true")
			b.Expect(runner, v1alpha1.ReasonReady)

			b.Add("NamespacePolicy", "deny", "rules: [{effect: Deny, namespaces: {names: [a]}, globalRunners: true}]")
			b.Expect(runner, v1alpha1.ReasonNamespaceNotAllowed)
			b.AddReady("Runner", "a/local", inAcme)
		})
	}
}

func TestARegisteredRunnerIsRotatedWithAGracePeriod(t *testing.T) {
	onVersion(t, bench.Forgejo16, func(b *bench.Bench) {
		runner := b.AddReady("Runner", "a/builder", inAcme)
		old := runnerIn(b, acme)
		b.Annotate(runner, v1alpha1.AnnotationRotate, "1")
		b.Settle()
		fresh, inGrace := runnerIn(b, acme), old()
		time.Sleep(11 * time.Minute)
		if b.Settle(); !inGrace || old() || !fresh() {
			b.Errorf("the former one works in its grace period: %t, and after it: %t; the new one works: %t", inGrace, old(), fresh())
		}
	})
}

func TestARunnersSecretThatIsSpoiltIsMended(t *testing.T) {
	for _, version := range []string{"1.25.5", "1.26.0", bench.Forgejo16} {
		onVersion(t, version, func(b *bench.Bench) {
			runner := b.AddReady("Runner", "a/builder", inAcme)
			b.Patch(b.Secret("builder-forgejorunner"), "data: {token: b3RoZXI=}")
			b.Resync()
			if b.Expect(runner, v1alpha1.ReasonReady); !runnerIn(b, acme)() {
				b.Error("the Secret is refused")
			}
		})
	}
}

func TestARegistrationTokenThatWasResetIsFollowed(t *testing.T) {
	// Where only a write gives the token, the annotation has to ask for that.
	for version, bySelf := range map[string]bool{"1.25.5": true, "1.26.0": false} {
		onVersion(t, version, func(b *bench.Bench) {
			runner := b.AddReady("Runner", "a/builder", inAcme)
			b.Server.ResetRegistrationToken("acme")
			if b.Resync(); runnerIn(b, acme)() != bySelf {
				b.Errorf("after a resync the Secret works: %t", !bySelf)
			}
			b.Annotate(runner, v1alpha1.AnnotationRotate, "1")
			if b.Expect(runner, v1alpha1.ReasonReady); !runnerIn(b, acme)() {
				b.Error("the Secret is refused")
			}
			b.Edit(runner, "rotationPeriod: 1h")
			b.Expect(runner, v1alpha1.ReasonUnsupported, "rotationPeriod")
		})
	}
}

func TestAnUpgradeOfTheServerLeavesARegistrationTokenInPlace(t *testing.T) {
	onVersion(t, "14.0.0+gitea-1.22.0", func(b *bench.Bench) {
		runner := b.AddReady("Runner", "a/builder", inAcme)
		before := b.Secret("builder-forgejorunner")
		b.RunVersion("15.0.0+gitea-1.22.0")
		b.Resync()
		b.Expect(runner, v1alpha1.ReasonReady)
		if b.ExpectWrites(); b.Secret("builder-forgejorunner").ResourceVersion != before.ResourceVersion {
			b.Error("the Secret was written")
		}
	})
}

func TestRunnersOfOneNameShareARegistrationTokenAcrossNamespacesOnlyIfAllowed(t *testing.T) {
	onVersion(t, "1.25.5", func(b *bench.Bench) {
		b.AddReady("Runner", "a/builder", inAcme)
		b.AddReady("Runner", "a/twin", inAcme+", name: builder")
		b.Expect(b.Add("Runner", "b/builder", "organizationRef: {remoteName: acme}"), v1alpha1.ReasonNamespaceNotAllowed, "sharedWith")
	})
}

func TestARunnerFollowsTheRenameOfItsOrganization(t *testing.T) {
	for _, version := range []string{"1.25.5", bench.Forgejo16} {
		onVersion(t, version, func(b *bench.Bench) {
			b.ByHand(http.MethodPost, "/orgs", "username: guild")
			org := b.AddReady("Organization", "a/guild", "adoptionPolicy: IfExists")
			runner := b.AddReady("Runner", "a/builder", "organizationRef: {name: guild}")
			works := runnerIn(b, forgejo.Scope{Owner: "club"})
			b.Edit(org, "name: club")
			b.Resync()
			if b.Expect(runner, v1alpha1.ReasonReady); !works() {
				b.Error("the Secret is refused")
			}
		})
	}
}
