package simulated

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

type key struct {
	forgejo.Key
	Text string `json:"key"`
}

// A keyUse says who has a key: one user, or any number of repositories.
type keyUse struct {
	holders int
	deploys bool
}

func listKeys(r *request) *reply { return page(r, r.attachments().keys, itself) }

func (s *Server) createKey(r *request, in forgejo.NewKey) *reply {
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(in.Key))
	if err != nil || in.Title == "" {
		return invalid("a key needs a title and an SSH public key")
	}
	a, deploys, fingerprint := r.attachments(), r.repo != nil, ssh.FingerprintSHA256(public)
	use := s.keyUses[fingerprint]
	if use.holders > 0 && (!use.deploys || !deploys) ||
		slices.ContainsFunc(a.keys, func(k key) bool { return k.Title == in.Title || k.Fingerprint == fingerprint }) {
		return invalid("the key or its title is in use")
	}
	k := key{
		Key:  forgejo.Key{ID: s.nextID(), Title: in.Title, Fingerprint: fingerprint, CreatedAt: now(), ReadOnly: deploys && in.ReadOnly},
		Text: strings.TrimSpace(in.Key),
	}
	a.keys, s.keyUses[fingerprint] = append(a.keys, k), keyUse{use.holders + 1, deploys}
	return created(k)
}

func (s *Server) deleteKey(r *request) *reply {
	a := r.attachments()
	i := slices.IndexFunc(a.keys, func(k key) bool { return k.ID == r.number("id") })
	if i >= 0 {
		s.releaseKeys(a.keys[i])
	} else if r.repo != nil {
		// Gitea misses a user's key, but not a deploy key.
		return done()
	}
	return deleteAt(&a.keys, i)
}

func (s *Server) releaseKeys(keys ...key) {
	for _, k := range keys {
		if use := s.keyUses[k.Fingerprint]; use.holders > 1 {
			s.keyUses[k.Fingerprint] = keyUse{use.holders - 1, use.deploys}
		} else {
			delete(s.keyUses, k.Fingerprint)
		}
	}
}
