package simulated

import (
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

type newGPGKey struct {
	Armored string `json:"armored_public_key"`
}

func (s *Server) createGPGKey(r *request, in newGPGKey) *reply {
	entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(in.Armored))
	if err != nil {
		return invalid("that is no key")
	}
	key := forgejo.GPGKey{KeyID: entities[0].PrimaryKey.KeyIdString(), Subkeys: []forgejo.GPGSubkey{}}
	for _, subkey := range entities[0].Subkeys {
		key.Subkeys = append(key.Subkeys, forgejo.GPGSubkey{KeyID: subkey.PublicKey.KeyIdString()})
	}
	for _, identity := range entities[0].Identities {
		if strings.EqualFold(identity.UserId.Email, r.caller.Email) {
			key.Emails = []forgejo.GPGEmail{{Email: r.caller.Email, Verified: true}}
		}
	}
	hasIt := func(user *account) bool {
		return slices.ContainsFunc(user.gpgKeys, func(other forgejo.GPGKey) bool { return other.KeyID == key.KeyID })
	}
	switch {
	case slices.ContainsFunc(s.users, hasIt):
		return invalid("a key with the same id already exists")
	case key.Emails == nil:
		return notFound()
	}
	key.ID = s.nextID()
	r.caller.gpgKeys = append(r.caller.gpgKeys, key)
	return created(key)
}

func deleteGPGKey(r *request) *reply {
	deleteAt(&r.caller.gpgKeys, slices.IndexFunc(r.caller.gpgKeys, func(key forgejo.GPGKey) bool { return key.ID == r.number("id") }))
	return done()
}
