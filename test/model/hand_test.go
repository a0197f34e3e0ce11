package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

// byHand writes to the server behind the operator's back. The server may refuse, as it would anybody.
func (w *world) byHand(makes kind, method, path, sudo, body string) {
	var status int
	made := w.change(makes, func() { status = w.server.call(method, path, sudo, "{"+body+"}").Code })
	w.note("by hand: %s %s %.160s gives %d %v", method, path, body, status, made)
	if status/100 == 2 {
		w.seen["by hand: "+method]++
	}
}

// pathOf also returns as whom the object is changed.
func pathOf(o *object) (path, sudo string) {
	switch o.kind {
	case org:
		return "/orgs/" + o.name, ""
	case team:
		return "/teams/" + o.handle, ""
	case repo:
		return "/repos/" + o.fullName(), ""
	}
	path, sudo = createPath(o.kind, o.parent)
	return path + "/" + o.handle, sudo
}

func createPath(k kind, parent *object) (path, sudo string) {
	path, sudo = listPath(k, parent)
	switch {
	case k == org:
		path = "/orgs"
	case k == gpgKey:
		path, sudo = "/user/gpg_keys", parent.name
	case k == userKey || k == repo && parent.kind == user:
		path = "/admin" + path
	}
	return path, sudo
}

// ordinary leaves out what the operator needs in order to work at all.
func ordinary(o *object) bool { return o.name != simulated.Admin && o.name != "Owners" }

func (w *world) makeByHand() {
	k := oneOf(w, append([]kind{repo, repo}, kinds...)...)
	w.make(k, nil, nameOnServer(k, oneOf(w, namesOf(k)...), oneOf(w, hosts...)), "")
}

// make chooses a parent if it is given none.
func (w *world) make(k kind, parent *object, name, text string) {
	if parents := k.parents(); len(parents) > 0 && parent == nil {
		if parent = w.pickObject(oneOf(w, parents...), whichever); parent == nil {
			return
		}
	}
	title := name
	if text != "" {
		title += " (" + text + " abcdef)"
	}
	method := http.MethodPost
	path, sudo := createPath(k, parent)
	var body string
	switch k {
	case user:
		body = fmt.Sprintf(`"username":%q,"email":"%d@example.com","password":"by-hand-only","full_name":%q`, name, w.serial, text)
	case org:
		body = fmt.Sprintf(`"username":%q,"description":%q`, name, text)
	case team, repo:
		body = fmt.Sprintf(`"name":%q,"description":%q,"template":true,"units_map":{"repo.code":"write"}`, name, text)
	case hook:
		body = fmt.Sprintf(`"type":"gitea","branch_filter":%q,"config":{"url":%q,"content_type":"json"}`, text, name)
	case deployKey, userKey:
		body = fmt.Sprintf(`"title":%q,"key":%q`, title, w.publicKey(w.random.IntN(8)))
	case token:
		body = fmt.Sprintf(`"name":%q,"scopes":["read:repository"]`, title)
	case app:
		body = fmt.Sprintf(`"name":%q,"redirect_uris":["https://app.example.com/v0"]`, cmp.Or(text, name))
	case secret:
		method, path, body = http.MethodPut, path+"/"+name, `"data":"by hand"`
	case variable:
		path, body = path+"/"+name, `"value":"by hand"`
	case mirror:
		body = fmt.Sprintf(`"remote_address":%q,"interval":"8h"`, name)
	case gpgKey:
		body = fmt.Sprintf(`"armored_public_key":%q`, gpgKeyOf(oneOf(w, namesOf(k)...), 0))
	case runner:
		body = fmt.Sprintf(`"name":%q,"description":%q`, name, strings.TrimPrefix(title[len(name):], " "))
	}
	w.byHand(k, method, path, sudo, body)
}

// editByHand repeats what the server would otherwise refuse to do without.
func (w *world) editByHand(o *object, field, value string) {
	body := fmt.Sprintf("%q:%s", field, value)
	switch o.kind {
	case user:
		body += fmt.Sprintf(`,"login_name":%q`, o.name)
	case app:
		body += `,"redirect_uris":` + string(o.fields["redirect_uris"])
	}
	path, sudo := pathOf(o)
	w.byHand("", http.MethodPatch, path, sudo, body)
}

// forgeMarker gives an object that is not a resource's the marker of that resource.
func (w *world) forgeMarker() {
	empty := w.chance(60)
	r := w.pick(func(r *resource) bool { return !r.kind.unmarkable() && (!empty || !r.status.owning()) })
	if w.chance(30) || r == nil {
		r = w.apply(oneOf(w, slices.DeleteFunc(append([]kind{repo, repo}, kinds...), kind.unmarkable)...), oneOf(w, tenants...), false)
	}
	marker, near := "forgefleet-creating-"+string(oneOf(w, r.uids...)), w.chance(60)
	parent := w.parentOf(r)
	victim := w.pickObject(r.kind, func(o *object) bool {
		return ordinary(o) && r.claims[o.key] == nil && (!near || r.spec.names(o) || r.kind.attached() && o.parent == parent)
	})
	switch {
	case r.kind.is(deployKey, userKey, token, runner):
		w.make(r.kind, parent, r.spec.name, strings.Replace(marker, "creating-", "", 1))
	case victim == nil:
		w.make(r.kind, parent, r.spec.wanted(), marker)
	default:
		w.editByHand(victim, r.kind.markerField(), fmt.Sprintf("%q", marker))
	}
	if w.chance(50) {
		w.sleep(oneOf(w, time.Second, 3*time.Second))
	}
	if w.chance(40) {
		w.delete(r)
	}
	w.resync(r)
}

// parentOf returns the object that the resource's reference leads to, or nil.
func (w *world) parentOf(r *resource) *object {
	if through := w.find(r.spec.parent.resource(r.namespace)); through != nil {
		return w.server.withKey(through.kind, through.status.key)
	}
	if r.spec.parent.remote == "" {
		return nil
	}
	return w.server.child(r.spec.parent.kind, nil, r.spec.parent.remote)
}

// stir has a resource that cares about the object look at it, more often than a resync would.
func (w *world) stir(o *object) {
	if r := w.pick(func(r *resource) bool {
		c := r.claims[r.status.key]
		return r.status.key == o.key || c != nil && c.parent == o.key
	}); w.chance(70) {
		w.resync(r)
	}
}

func (w *world) renameByHand() {
	o := w.pickObject(oneOf(w, user, org, team, repo), ordinary)
	if o == nil {
		return
	}
	name := oneOf(w, namesOf(o.kind)...)
	if path, _ := pathOf(o); o.kind.is(user, org) {
		// The last two are within no list of names.
		name = oneOf(w, name, name, "moved", "gone")
		w.byHand("", http.MethodPost, path+"/rename", "", fmt.Sprintf(`"new_name":%q,"new_username":%[1]q`, name))
	} else {
		w.editByHand(o, "name", fmt.Sprintf("%q", name))
	}
	w.stir(o)
}

func (w *world) transferByHand() {
	if o, to := w.pickObject(repo, whichever), w.pickObject(oneOf(w, user, org), whichever); o != nil && to != nil {
		w.byHand("", http.MethodPost, "/repos/"+o.fullName()+"/transfer", "", fmt.Sprintf(`"new_owner":%q`, to.name))
		w.stir(o)
	}
}

// deleteByHand may put a namesake in the object's place, to which the resource may be told to consent.
func (w *world) deleteByHand() {
	o := w.pickObject(oneOf(w, append([]kind{repo, repo}, kinds...)...), ordinary)
	if o == nil {
		return
	}
	path, sudo := pathOf(o)
	if w.byHand("", http.MethodDelete, path, sudo, ""); w.chance(50) {
		name, _, _ := strings.Cut(o.name, " (")
		w.make(o.kind, o.parent, name, "")
	}
	if r := w.pick(func(r *resource) bool { return r.status.key == o.key }); w.chance(60) && r != nil {
		w.consent(r, "recreate")
	}
	w.stir(o)
}

func (w *world) promote() {
	if o := w.pickObject(user, ordinary); o != nil {
		w.editByHand(o, "admin", fmt.Sprint(!o.admin))
		w.stir(o)
	}
}

func (w *world) grantByHand() {
	to, o := w.pickObject(user, ordinary), w.pickObject(oneOf(w, team, repo), whichever)
	if to != nil && o != nil {
		path, _ := pathOf(o)
		w.byHand("", http.MethodPut, path+map[kind]string{team: "/members/", repo: "/collaborators/"}[o.kind]+to.name, "", "")
		w.stir(o)
	}
}
