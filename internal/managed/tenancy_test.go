package managed_test

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestConsentDoesNotStandInForTheRightToAdopt(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		victim(b)
		b.Restrict()
		b.Allow("organizations: [acme]")
		repo := b.AddReady("Repository", "a/site", "organizationRef: {remoteName: acme}")
		b.ByHand(http.MethodDelete, "/repos/acme/site", "")
		b.Forget()
		b.Edit(repo, "name: victim, description: taken, adoptionPolicy: IfExists")
		b.Annotate(repo, consent, "recreate:1")
		b.Expect(repo, notAllowed, "adoption: true")
		b.ExpectWrites()

		b.Allow("organizations: [acme], adoption: true")
		b.Expect(repo, ready)
	})
}

func TestAdoptedResourceOutlivesTheRightToAdopt(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		victim(b)
		b.Restrict()
		b.Allow("organizations: [acme], adoption: true")
		repo := b.AddReady("Repository", "a/victim", "organizationRef: {remoteName: acme}, adoptionPolicy: IfExists")
		b.Allow("organizations: [acme]")
		b.Edit(repo, "description: ours")
		b.Expect(repo, ready)
		b.ExpectWrites("PATCH /repos/acme/victim")
	})
}

func TestAnythingNewInASiteAdminsRepositoryNeedsTheRight(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		victim(b)
		b.UserByHand("root")
		b.ByHand(http.MethodPost, "/admin/users/root/repos", "name: theirs")
		owned := b.AddReady("Repository", "a/owned", "userRef: {remoteName: root}")
		key := b.AddReady("DeployKey", "a/old", "repositoryRef: {name: owned}")
		moving := b.AddReady("Repository", "a/moving", "organizationRef: {remoteName: acme}")
		b.Promote("root")
		b.Forget()

		b.Expect(b.Add("Repository", "a/theirs", "userRef: {remoteName: root}, adoptionPolicy: IfExists"), notAllowed, "actAsAdmins")
		b.Expect(b.Add("Repository", "a/fresh", "userRef: {remoteName: root}"), notAllowed, "actAsAdmins")
		b.Expect(b.Add("Webhook", "a/fresh", "repositoryRef: {name: owned}, url: 'https://ci.example.com'"), notAllowed, "actAsAdmins")
		fresh := b.Add("DeployKey", "a/fresh", "repositoryRef: {name: owned}, readOnly: false")
		b.Expect(fresh, notAllowed, "actAsAdmins")
		b.Edit(moving, "organizationRef: null, userRef: {remoteName: root}")
		b.Annotate(moving, consent, "transfer:1")
		b.Expect(moving, notAllowed, "actAsAdmins")
		b.Edit(key, "readOnly: false")
		b.Expect(key, notAllowed, "actAsAdmins")
		b.ExpectWrites()

		b.Edit(key, "readOnly: null")
		b.Annotate(key, v1alpha1.AnnotationRotate, "1")
		b.Edit(owned, "description: still ours")
		b.Expect(key, ready)
		b.ExpectWrites("PATCH /repos/root/owned", "POST /repos/root/owned/keys")

		b.Allow("actAsAdmins: [root]")
		b.Expect(fresh, ready)
	})
}

func TestDenyCoversWhatBelongsToAnAccount(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		victim(b)
		b.UserByHand("ada")
		b.ByHand(http.MethodPost, "/orgs", "username: own")
		b.Add("NamespacePolicy", "deny", "rules: [{effect: Deny, namespaces: {names: [a]}, organizations: [acme], users: [ada]}]")
		for _, r := range [][2]string{
			{"Repository", "organizationRef: {remoteName: own}, fromTemplate: {owner: ACME, name: victim}"},
			{"Repository", "organizationRef: {remoteName: own}, fromTemplate: {owner: ada, name: base}"},
			{"AccessToken", "userRef: {remoteName: ada}, scopes: [all]"},
			{"UserKey", "userRef: {remoteName: ada}"},
		} {
			obj := b.Add(r[0], "a/x", r[1])
			b.Expect(obj, notAllowed, "denies")
			b.Remove(obj)
		}
		b.ExpectWrites()
	})
}

func TestUserWhoIsPromotedByHandIsDemoted(t *testing.T) {
	for name, policyGone := range map[string]bool{"under a policy": false, "with no policy left": true} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				b.Restrict()
				policy := b.Allow("actAsUsers: [ada]")
				user := b.AddReady("User", "a/ada", "admin: false, description: ours")
				if policyGone {
					b.Remove(policy)
				}
				b.ByHand(http.MethodPatch, "/admin/users/ada", "login_name: ada, admin: true, description: theirs")
				b.Resync()
				has := bench.Read[forgejo.User](b, "/users/ada")
				if has.IsAdmin || (has.Description == "theirs") != policyGone || (b.Ready(user).Reason == ready) == policyGone {
					b.Errorf("the server has %+v, and the resource shows %s", has.Account, b.Ready(user).Reason)
				}
				b.ExpectEvent(corev1.EventTypeWarning, "DriftCorrected", "admin")
			})
		})
	}
}

func TestUserWhoIsPromotedByHandIsDeactivated(t *testing.T) {
	for _, spec := range []string{"admin: false", "type: Bot", "name: bob, adoptionPolicy: IfExists"} {
		t.Run(spec, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				b.UserByHand("bob")
				user := b.AddReady("User", "a/ada", spec+", deletionPolicy: Deactivate").(*v1alpha1.ForgejoUser)
				b.Promote(user.Status.RemoteName)
				b.Remove(user)
				if has := bench.Read[forgejo.User](b, "/users/"+user.Status.RemoteName); has.Active || !has.ProhibitLogin {
					b.Errorf("the server has %+v", has)
				}
			})
		})
	}
}

func TestCredentialsAreRevokedWithoutAPolicy(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.Restrict()
		policy := b.Allow("organizations: ['*'], users: ['*'], actAsUsers: ['*'], hosts: ['*']")
		all := b.Furnish(v1alpha1.DeletionDelete)
		b.Annotate(all[7], v1alpha1.AnnotationRotate, "1")
		b.Settle()
		b.Remove(policy)
		b.ExpectLength("/users/ada/tokens", 2)
		time.Sleep(time.Hour)
		b.Settle()
		b.ExpectLength("/users/ada/tokens", 1)

		b.Forget()
		b.Remove(all...)
		if writes := b.Writes(); len(writes) != 5 {
			b.Errorf("the server got %q, want only the five credentials revoked", writes)
		}
		for _, path := range []string{"/users/ada/tokens", "/users/ada/keys", "/repos/acme/site/keys"} {
			b.ExpectLength(path, 0)
		}
		if b.Secret("ci-forgejoaccesstoken").Data != nil {
			b.Error("the revoked token's Secret is still there")
		}
		for _, object := range []string{"user ada", "organization acme", "repository acme/site", "webhook acme/site/"} {
			b.ExpectEvent(corev1.EventTypeWarning, notAllowed, "was not carried out", object)
		}
	})
}

func TestUserIsMadeAnAdminOnlyUnderAnAllowedName(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.Allow("actAsAdmins: [ada]")
		user := b.AddReady("User", "a/ada", "admin: true")
		b.ByHand(http.MethodPatch, "/admin/users/ada", "login_name: ada, admin: false")
		b.ByHand(http.MethodPost, "/admin/users/ada/rename", "new_username: moved")
		b.Forget()
		b.Resync()
		b.Expect(user, notAllowed, "actAsAdmins: [moved]")
		b.ExpectWrites()
	})
}

func TestAdminFlagGoesWhateverElseIsWrong(t *testing.T) {
	for reason, edit := range map[string]string{
		v1alpha1.ReasonInvalidSpec: "email: taken@example.com, prohibitLogin: true", v1alpha1.ReasonInvalidSecret: "secretTargets: [{name: theirs}]",
	} {
		t.Run(reason, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				b.Allow("actAsAdmins: [ada]")
				b.UserByHand("taken")
				b.AddCredential("theirs", "key: value")
				user := b.AddReady("User", "a/ada", "admin: false")
				b.Promote("ada")
				b.Edit(user, edit)
				b.Expect(user, reason)
				if has := bench.Read[forgejo.User](b, "/users/ada"); has.IsAdmin || has.ProhibitLogin != (reason == v1alpha1.ReasonInvalidSpec) {
					b.Errorf("the server has %+v", has)
				}
			})
		})
	}
}

func TestGracePeriodEndsWhileAReferenceIsMissing(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		all := b.Furnish(v1alpha1.DeletionOrphan)
		b.Annotate(all[5], v1alpha1.AnnotationRotate, "1")
		b.Annotate(all[7], v1alpha1.AnnotationRotate, "1")
		b.Settle()
		b.Remove(all[0], all[3])
		time.Sleep(time.Hour)
		b.Expect(all[7], waiting)
		b.ExpectLength("/users/ada/tokens", 1)
		b.ExpectLength("/repos/acme/site/keys", 1)
	})
}
