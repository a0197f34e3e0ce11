package testenv

import (
	"crypto/sha256"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// A GPGKey describes an OpenPGP key. The same seed always gives the same primary key.
type GPGKey struct {
	Seed, Email  string
	OtherEmails  []string
	ExtraSubkeys int
}

// Public returns the key as gpg --armor --export would.
func (k GPGKey) Public() string {
	var text strings.Builder
	out, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	utilruntime.Must(err)
	// Entity.Serialize takes the addresses in any order.
	entity := k.entity()
	err = entity.PrimaryKey.Serialize(out)
	for _, name := range slices.Sorted(maps.Keys(entity.Identities)) {
		err = errors.Join(err, entity.Identities[name].UserId.Serialize(out), entity.Identities[name].SelfSignature.Serialize(out))
	}
	for _, subkey := range entity.Subkeys {
		err = errors.Join(err, subkey.PublicKey.Serialize(out), subkey.Sig.Serialize(out))
	}
	utilruntime.Must(errors.Join(err, out.Close()))
	return text.String() + "\n"
}

// ID returns the 16 digits by which a server knows it.
func (k GPGKey) ID() string { return k.entity().PrimaryKey.KeyIdString() }

func (k GPGKey) entity() *openpgp.Entity {
	config := &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, Rand: rand.NewChaCha8(sha256.Sum256([]byte(k.Seed))),
		// This is before the start of a virtual clock.
		Time: func() time.Time { return time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC) },
	}
	entity, err := openpgp.NewEntity("", "", k.Email, config)
	utilruntime.Must(err)
	for _, email := range k.OtherEmails {
		utilruntime.Must(entity.AddUserId("", "", email, config))
	}
	for range k.ExtraSubkeys {
		utilruntime.Must(entity.AddEncryptionSubkey(config))
	}
	return entity
}
