package gpgkey

import (
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// A key is the one in a spec.
type key struct {
	armored string
	id      string
	// subkeys has their ids, and emails the key's addresses in lower case. Both are sorted.
	subkeys, emails []string
	// digest does not depend on white space.
	digest string
}

func parse(text string) (key, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) + "\n"
	entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(text))
	switch {
	case err != nil:
		return key{}, problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.key is not an OpenPGP public key (%.200v); copy all that gpg --armor --export prints", err.Error())
	case len(entities) != 1 || strings.Count(text, "-----BEGIN ") > 1:
		return key{}, problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.key must hold exactly one key; export it by its id, and give any other a resource of its own")
	case entities[0].PrivateKey != nil:
		return key{}, problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.key holds a private key; revoke that, and give the public half of a new one")
	}
	k := key{armored: text, id: entities[0].PrimaryKey.KeyIdString(), digest: digest.Of(strings.Fields(text))}
	for _, subkey := range entities[0].Subkeys {
		k.subkeys = append(k.subkeys, subkey.PublicKey.KeyIdString())
	}
	for _, identity := range entities[0].Identities {
		k.emails = append(k.emails, strings.ToLower(identity.UserId.Email))
	}
	slices.Sort(k.subkeys)
	slices.Sort(k.emails)
	return k, nil
}

// idOf is for messages, and so takes a text that is no key.
func idOf(text string) string {
	k, err := parse(text)
	if err != nil {
		return "(unreadable)"
	}
	return k.id
}
