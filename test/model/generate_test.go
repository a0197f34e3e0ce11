package model

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

// There are few names, so that they are contested.
var (
	userNames = []string{"ada", "bob", "cy", "di"}
	orgNames  = []string{"acme", "beta", "core"}
	hosts     = []string{"ci.example.com", "far.example.com"}
)

func namesOf(k kind) []string {
	switch k {
	case user:
		return userNames
	case org:
		return orgNames
	case team:
		return []string{"devs", "ops"}
	case repo:
		return []string{"site", "docs", "lib"}
	default:
		return []string{"one", "two"}
	}
}

func (w *world) publicKey(n int) string {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(n)}, ed25519.SeedSize)).Public())
	w.Check(err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (w *world) deletionPolicy(k kind) string {
	all := []string{"", "Orphan", "Delete", "Delete"}
	if other := map[kind]string{user: "Deactivate", repo: "Archive"}[k]; other != "" {
		all = append(all, other, other)
	}
	return oneOf(w, all...)
}

// reference mostly leads to a resource, which it returns too. A tame one does if it can.
func (w *world) reference(k kind, namespace string, tame bool) (ref, *resource) {
	name, way := oneOf(w, namesOf(k)...), w.random.IntN(100)
	own := w.pick(func(r *resource) bool {
		return r.kind == k && r.namespace == namespace && (!tame || r.status.owning() && !r.deleting)
	})
	foreign := w.pick(func(r *resource) bool { return r.kind == k && r.namespace != namespace })
	switch {
	case own != nil && (tame || way < 55):
		return ref{kind: k, name: own.name}, own
	case k == repo || way < 65:
		return ref{kind: k, name: name}, nil
	case foreign != nil && way < 75:
		return ref{kind: k, namespace: foreign.namespace, name: foreign.name}, foreign
	case k == user && way > 97:
		return ref{kind: k, remote: simulated.Admin}, nil
	default:
		return ref{kind: k, remote: name}, nil
	}
}

func (w *world) references(k kind, namespace string, tame bool) []ref {
	all := []ref{}
	for range oneOf(w, 0, 1, 1, 2) {
		if entry, _ := w.reference(k, namespace, tame); !slices.Contains(all, entry) {
			all = append(all, entry)
		}
	}
	return all
}

// newSpec returns one that is likely to work if it is tame.
func (w *world) newSpec(k kind, namespace string, tame bool) spec {
	s := spec{
		kind: k, instance: "default", name: oneOf(w, namesOf(k)...), policy: w.deletionPolicy(k), host: oneOf(w, hosts...),
		adopt: w.chance(35), observe: !tame && w.chance(8), shared: w.chance(50), protected: w.chance(60), rotates: w.chance(30), version: w.random.IntN(2),
	}
	if w.chance(15) && !tame {
		s.instance = "second"
	}
	if parents := k.parents(); len(parents) > 0 {
		var parent *resource
		if s.parent, parent = w.reference(oneOf(w, parents...), namespace, tame); parent != nil {
			s.instance = parent.spec.instance
		}
	}
	if k.is(org, team, repo) && w.chance(65) {
		w.fillLists(&s, namespace, tame)
	}
	if k.is(org, repo) {
		s.furnished, s.exclusive = w.chance(30), w.chance(30)
	}
	switch {
	case k == user:
		s.admin = oneOf(w, "", "", "", "false", "false", "false", "false", "true")
	case k == hook:
		s.hidden = w.chance(30)
	case k.is(deployKey, userKey) && w.chance(30):
		s.publicKey = w.publicKey(w.random.IntN(3))
	case k == repo:
		s.source = oneOf(w, "", "", "", "init: {readme: Default}", fmt.Sprintf("migrate: {cloneAddr: 'https://%s/old.git'}", s.host))
		if template := w.pickObject(repo, whichever); w.chance(25) && template != nil {
			s.source = fmt.Sprintf("fromTemplate: {owner: %s, name: %s}", template.parent.name, template.name)
		}
	}
	return s
}

func (w *world) fillLists(s *spec, namespace string, tame bool) {
	if s.users, s.teams = w.references(user, namespace, tame), nil; s.kind == repo && s.parent.kind == org {
		s.teams = w.references(team, namespace, tame)
	}
}

// edited changes one thing that the schema lets change.
func (w *world) edited(r *resource) spec {
	s := r.spec
	switch n := w.random.IntN(100); {
	case n < 20:
		s.name = oneOf(w, namesOf(s.kind)...)
	case n < 30:
		s.policy = w.deletionPolicy(s.kind)
	case n < 40:
		s.adopt = !s.adopt
	case n < 45:
		s.observe = !s.observe
	case n < 52 && !s.kind.attached():
		s.shared = !s.shared
	case n < 55 && s.kind.is(hook, mirror):
		s.host = oneOf(w, hosts...)
	case n < 65 && s.kind == user:
		s.admin = oneOf(w, "", "false", "true")
	case n < 70 && s.kind == repo:
		if s.parent, _ = w.reference(oneOf(w, user, org), r.namespace, w.chance(70)); s.parent.kind == user {
			s.teams = nil
		}
	case n < 85 && s.kind.is(org, team, repo):
		w.fillLists(&s, r.namespace, w.chance(50))
	default:
		s.version++
	}
	return s
}
