package forgejo

import (
	"context"
	"net/http"
)

// A GPGKey is a user's OpenPGP key. It cannot be edited, and the API does not return it whole.
type GPGKey struct {
	ID int64 `json:"id"`
	// KeyID is 16 hexadecimal digits.
	KeyID   string      `json:"key_id"`
	Subkeys []GPGSubkey `json:"subkeys"`
	// Emails are those of its addresses that the user has.
	Emails []GPGEmail `json:"emails"`
}

// A GPGSubkey belongs to a key.
type GPGSubkey struct {
	KeyID string `json:"key_id"`
}

// A GPGEmail is an address that a key names.
type GPGEmail struct {
	Email    string `json:"email"`
	Verified bool   `json:"verified"`
}

func (k GPGKey) identified() bool { return k.ID != 0 }

type newGPGKey struct {
	Armored string `json:"armored_public_key"`
}

var (
	listGPGKeys  = define[none, []GPGKey](http.MethodGet, "/users/{username}/gpg_keys?"+paging)
	createGPGKey = define[newGPGKey, GPGKey](http.MethodPost, "/user/gpg_keys")
	deleteGPGKey = define[none, none](http.MethodDelete, "/user/gpg_keys/{id}")
)

// GPGKeys returns all of a user's.
func (c *Client) GPGKeys(ctx context.Context, user string) ([]GPGKey, error) {
	return list(ctx, c, listGPGKeys, user)
}

// CreateGPGKey adds a key that nobody on the server has yet. The answer is 404 unless it names an activated address of the user.
func CreateGPGKey(user, armored string) Write[GPGKey] {
	return createGPGKey.write(Creates, within(user), newGPGKey{armored}).as(user)
}

// DeleteGPGKey deletes a user's key.
func DeleteGPGKey(user string, id int64) PlainWrite {
	return deleteGPGKey.write(Deletes, numbered(user, id), none{}, decimal(id)).as(user)
}
