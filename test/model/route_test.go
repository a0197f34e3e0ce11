package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A write is a request, with the objects that it would reach.
type write struct {
	bench.Request
	body map[string]json.RawMessage

	// A create has a kind and a name, and a parent unless it makes an account.
	creates kind
	name    string
	parent  *object

	// Any other has a target, unless that does not exist. Part is what of the target it changes, such as
	// "collaborators", and item is which of those.
	target     *object
	part, item string

	// other is the member, the team, the template or the new owner that it names.
	other *object
}

func (w *write) text(field string) string { return decode[string](w.body[field]) }
func (w *write) sets(field, value string) bool {
	return string(w.body[field]) == value
}

func (w *write) deletes() bool { return w.Method == http.MethodDelete && w.part == "" }

// address is where the write tells the server to connect to, if anywhere.
func (w *write) address() string {
	return cmp.Or(decode[map[string]string](w.body["config"])["url"], w.text("remote_address"), w.text("clone_addr"))
}

// route finds out what a request would reach. It ends the test at a path that it does not know.
func (s *server) route(r bench.Request) *write {
	w := &write{Request: r, body: decode[map[string]json.RawMessage]([]byte(r.Body))}
	path := strings.Split(strings.TrimPrefix(r.Path, "/"), "/")
	for i := range path {
		path[i], _ = url.PathUnescape(path[i])
	}
	switch {
	case r.Path == "/admin/users":
		w.creates, w.name = user, w.text("username")
	case r.Path == "/orgs":
		w.creates, w.name = org, w.text("username")
	case r.Path == "/repos/migrate":
		w.create(repo, s.account(w.text("repo_owner")), w.text("repo_name"))
	case strings.HasPrefix(r.Path, "/user/applications/oauth2"):
		s.within(w, s.account(r.Header.Get("Sudo")), path[2:])
	case strings.HasPrefix(r.Path, "/user/gpg_keys"):
		s.within(w, s.account(r.Header.Get("Sudo")), path[1:])
	case strings.HasPrefix(r.Path, "/admin/users/"):
		s.within(w, s.account(path[2]), path[3:])
	case path[0] == "users", path[0] == "orgs":
		s.within(w, s.account(path[1]), path[2:])
	case path[0] == "repos":
		s.within(w, s.child(repo, s.account(path[1]), path[2]), path[3:])
	case path[0] == "teams":
		s.inTeam(w, s.withKey(team, string(team)+"#"+path[1]), path[2:])
	default:
		s.Fatalf("the oracle does not know the route of %s; add it", r)
	}
	return w
}

func (w *write) create(k kind, parent *object, name string) {
	if parent != nil {
		w.creates, w.parent, w.name = k, parent, name
	}
}

func (s *server) within(w *write, o *object, path []string) {
	if w.target = o; o == nil || len(path) == 0 {
		return
	}
	if path[0] == "actions" {
		path = path[1:]
	}
	item := strings.Join(path[1:], "/")
	k := map[string]kind{
		"repos": repo, "teams": team, "hooks": hook, "keys": userKey, "tokens": token, "oauth2": app, "secrets": secret, "variables": variable, "push_mirrors": mirror,
		"gpg_keys": gpgKey, "runners": runner,
	}[path[0]]
	if k == userKey && o.kind == repo {
		k = deployKey
	}
	if k != "" {
		w.target = s.child(k, o, item)
		if w.Method == http.MethodPost || k == secret && w.Method == http.MethodPut && w.target == nil {
			w.target = nil
			w.create(k, o, cmp.Or(item, w.text("name"), w.address()))
		}
		return
	}
	switch w.part, w.item = path[0], item; w.part {
	case "generate":
		w.target, w.other = nil, o
		w.create(repo, s.account(w.text("owner")), w.text("name"))
	case "members":
		// Leaving an organization is a part of deleting the user.
		w.target, w.part = s.account(item), "memberships"
	case "collaborators":
		w.other = s.account(item)
	case "transfer":
		w.other = s.account(w.text("new_owner"))
	case "rename", "topics", "contents", "labels", "pulls", "branch_protections", "tag_protections":
	default:
		s.Fatalf("the oracle does not know the route of %s; add it", w.Request)
	}
}

func (s *server) inTeam(w *write, t *object, path []string) {
	if w.target = t; t == nil || len(path) == 0 {
		return
	}
	if path[0] == "repos" {
		w.target, w.part, w.other = s.child(repo, s.account(path[1]), path[2]), "teams", t
		return
	}
	if w.part, w.other = path[0], s.account(path[1]); t.name == "Owners" {
		w.target = t.parent
	}
}
