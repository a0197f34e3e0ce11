package gpgkey_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const ofAda, list = "userRef: {remoteName: ada}, ", "/users/ada/gpg_keys"

var adas = testenv.GPGKey{Email: "ada@example.com"}

func key(text string) string { return "key: " + strconv.Quote(text) }

func withAda(t *testing.T, test func(*bench.Bench)) {
	t.Helper()
	bench.Run(t, func(b *bench.Bench) {
		b.UserByHand("ada")
		test(b)
	})
}

func TestAKeyThatWillNotDoLeavesTheFormerOne(t *testing.T) {
	other := testenv.GPGKey{Seed: "other", Email: "other@example.com"}
	for name, c := range map[string]struct{ text, reason, words string }{
		"cut short":                      {adas.Public()[:200], v1alpha1.ReasonInvalidSpec, "not an OpenPGP public key"},
		"two keys":                       {adas.Public() + other.Public(), v1alpha1.ReasonInvalidSpec, "exactly one key"},
		"somebody else's":                {other.Public(), v1alpha1.ReasonRefused, "other@example.com"},
		"the same, with another address": {testenv.GPGKey{Email: other.Email}.Public(), v1alpha1.ReasonDisruptiveUpdateRefused, "no activated address"},
	} {
		t.Run(name, func(t *testing.T) {
			withAda(t, func(b *bench.Bench) {
				obj := b.AddReady("GPGKey", "a/signing", ofAda+key(adas.Public()))
				b.Edit(obj, key(c.text))
				b.Expect(obj, c.reason, c.words)
				b.ExpectLength(list, 1)

				b.Forget()
				b.Edit(obj, key("\n"+strings.ReplaceAll(adas.Public(), "\n", "\r\n")))
				b.Expect(obj, v1alpha1.ReasonReady)
				b.ExpectWrites()
			})
		})
	}
}

func TestAKeyWithANewSubkeyComesBackAfterACrashBetweenItsWrites(t *testing.T) {
	withAda(t, func(b *bench.Bench) {
		obj := b.AddReady("GPGKey", "a/signing", ofAda+key(adas.Public()))
		b.Edit(obj, key(testenv.GPGKey{Email: adas.Email, ExtraSubkeys: 1}.Public()))
		b.CrashAtCreate(obj, true) // Its first write is the deletion.
		b.ExpectLength(list, 0)
		b.Restart()
		b.Expect(obj, v1alpha1.ReasonReady)
		if keys := bench.Read[[]forgejo.GPGKey](b, list); len(keys) != 1 || len(keys[0].Subkeys) != 2 {
			b.Errorf("the keys are %+v", keys)
		}
	})
}

func TestAnAdoptedKeyLosesNoSubkeyWithoutConsent(t *testing.T) {
	withAda(t, func(b *bench.Bench) {
		b.ByHand(http.MethodPost, "/user/gpg_keys?sudo=ada", "armored_public_"+key(testenv.GPGKey{Email: adas.Email, ExtraSubkeys: 1}.Public()))
		obj := b.Add("GPGKey", "a/signing", ofAda+"adoptionPolicy: IfExists, "+key(adas.Public()))
		b.Expect(obj, v1alpha1.ReasonDisruptiveUpdateRefused, "other subkeys")
		b.ExpectWrites()
		b.Annotate(obj, v1alpha1.AnnotationAllowDisruptiveUpdate, "replace:1")
		b.Expect(obj, v1alpha1.ReasonReady)
	})
}

func TestASiteAdminsKeyNeedsItsRight(t *testing.T) {
	withAda(t, func(b *bench.Bench) {
		b.Promote("ada")
		b.Expect(b.Add("GPGKey", "a/signing", ofAda+key(adas.Public())), v1alpha1.ReasonNamespaceNotAllowed, "actAsAdmins")
		b.ExpectWrites()
	})
}
