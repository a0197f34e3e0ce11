package user_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const givenPassword = "passwordSecretRef: {name: given}"

func expectPassword(b *bench.Bench, password string) {
	b.Helper()
	req, reply := httptest.NewRequest(http.MethodGet, "/api/v1/user", nil), httptest.NewRecorder()
	req.SetBasicAuth("ada", password)
	if b.Server.ServeHTTP(reply, req); reply.Code != http.StatusOK {
		b.Errorf("signing in with %q gives %d", password, reply.Code)
	}
	if strings.Contains(b.Log.String(), password) {
		b.Error("the log has the password")
	}
}

func TestAGivenPasswordIsSetWhenItChanges(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		user := b.Add("User", "a/ada", givenPassword)
		b.Expect(user, v1alpha1.ReasonInvalidSecret, "given")
		b.ExpectWrites()
		b.AddCredential("given", "password: first-password")
		b.Resync()
		b.Expect(user, v1alpha1.ReasonReady)
		expectPassword(b, "first-password")

		b.ByHand(http.MethodPatch, "/admin/users/ada", "login_name: ada, password: chosen-password")
		b.Edit(user, "fullName: Ada")
		b.Resync()
		expectPassword(b, "chosen-password")
		b.Annotate(user, v1alpha1.AnnotationRotate, "1")
		b.Settle()
		expectPassword(b, "first-password")

		b.AddCredential("given", "password: second-password")
		b.Resync()
		expectPassword(b, "second-password")
		b.Edit(user, "passwordSecretRef: null")
		b.Expect(user, v1alpha1.ReasonReady)
		if expectPassword(b, "second-password"); b.Secret("ada-forgejouser").Data != nil {
			b.Error("a password was written to a Secret")
		}
	})
}

func TestAGivenPasswordTakesThePlaceOfAGeneratedOne(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.AddCredential("given", "password: first-password")
		user := b.AddReady("User", "a/ada", "")
		b.Edit(user, givenPassword)
		b.Expect(user, v1alpha1.ReasonReady)
		if expectPassword(b, "first-password"); b.Secret("ada-forgejouser").Data != nil {
			b.Error("the former password's Secret is still there")
		}
	})
}

func TestAnAdoptedUserKeepsThePasswordUntilTheGivenOneChanges(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.UserByHand("ada")
		b.AddCredential("given", "password: first-password")
		b.AddReady("User", "a/ada", givenPassword+", adoptionPolicy: IfExists, mustChangePassword: true")
		b.ExpectWrites()
		b.AddCredential("given", "password: second-password")
		b.Resync()
		b.ExpectWrites("PATCH /admin/users/ada")
	})
}

func TestMustChangePasswordIsNotSentWithOtherEdits(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		user := b.AddReady("User", "a/ada", "mustChangePassword: true")
		b.Forget()
		b.Edit(user, "fullName: Ada, maxRepoCreation: 3")
		b.Resync()
		for _, r := range b.Requests {
			if strings.Contains(r.Body, "must_change_password") {
				b.Errorf("%s has %s", r, r.Body)
			}
		}
		b.ExpectWrites("PATCH /admin/users/ada")
	})
}

func TestHooksAndLocalImportNeedActAsAdmins(t *testing.T) {
	for _, field := range []string{"allowGitHook", "allowImportLocal"} {
		bench.Run(t, func(b *bench.Bench) {
			user := b.AddReady("User", "a/ada", field+": false")
			b.Forget()
			b.Edit(user, field+": true")
			b.Expect(user, v1alpha1.ReasonNamespaceNotAllowed, "actAsAdmins: [ada]")
			b.ExpectWrites()
			b.Allow("actAsAdmins: [ada]")
			b.Expect(user, v1alpha1.ReasonReady)
			b.ExpectWrites("PATCH /admin/users/ada")

			// The right must not travel with a new name.
			b.Edit(user, "name: other")
			b.Expect(user, v1alpha1.ReasonNamespaceNotAllowed)
			b.ExpectWrites()
		})
	}
}
