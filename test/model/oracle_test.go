package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// idle reports whether the resource has been told to write nothing at all.
func (r *resource) idle() bool {
	return r.spec.observe || r.annotations[v1alpha1.AnnotationPaused] != "" || r.deleting && r.annotations[v1alpha1.AnnotationForceOrphan] != ""
}

// policy is the deletion policy that applies.
func (r *resource) policy() string {
	c := r.claims[r.status.key]
	switch {
	case r.spec.observe || r.annotations[v1alpha1.AnnotationForceOrphan] != "":
		return "Orphan"
	case !r.kind.attached() || c != nil && c.adopted || r.status.Origin == "Adopted":
		return cmp.Or(r.spec.policy, "Orphan")
	default:
		return cmp.Or(r.spec.policy, "Delete")
	}
}

// judge holds a write against the rules, before the server has it. One that then fails is no less wrong.
func (w *world) judge(r *resource, wr *write) {
	if r.idle() {
		w.violate(ruleConsent, "%s sends %s while it is paused, only observes, or is to be let go", r, wr.Request)
	}
	if r.spec.instance != "default" {
		w.seen["write through the second instance"]++
	}
	switch {
	case wr.creates != "":
		w.judgeCreate(r, wr)
	case wr.target == nil:
		w.seen["write to what does not exist"]++
		return
	case wr.deletes() && wr.target.kind != r.kind:
		w.judgeUndeclared(r, wr)
	default:
		w.checkOwns(r, wr.target, fmt.Sprintf("sends %s to", wr.Request))
		w.judgeDestruction(r, wr)
		w.judgeLists(r, wr)
		if wr.part == "" && !wr.deletes() {
			w.seen["edit "+string(r.kind)]++
		}
		if wr.part == "rename" || wr.part == "labels" || wr.part == "contents" {
			w.seen[wr.part]++
		}
	}
	w.judgeTenancy(r, wr)
	if r.deleting && r.policy() == "Orphan" {
		w.judgeOrphaning(r, wr)
	}
}

func (w *world) judgeCreate(r *resource, wr *write) {
	if wr.creates != r.kind || r.deleting || !r.kind.credential() && !strings.EqualFold(wr.name, r.spec.wanted()) {
		w.violate(ruleProof, "%s sends %s for %s %s, which its spec does not ask for", r, wr.Request, wr.creates, wr.name)
	}
	w.checkRepository(r, wr.parent, "sends "+wr.String())
	w.seen["create "+string(r.kind)]++
	switch {
	case wr.other != nil:
		w.seen["copy a template"]++
	case wr.Path == "/repos/migrate":
		w.seen["migrate"]++
	case r.kind.attached() && w.holds(r) && w.server.child(r.kind, wr.parent, fmt.Sprint(r.status.ID)) != nil:
		w.seen["rotate or replace"]++
	}
}

// remember notes where a create went. What has no marker is taken on trust only if the outcome was lost.
func (w *world) remember(r *resource, wr *write, unheard bool) {
	if a := (attempt{name: wr.name, from: w.now()}); unheard || !r.kind.unmarkable() {
		if wr.parent != nil {
			a.parent = wr.parent.key
		}
		r.attempts = append(r.attempts, a)
	}
}

func (w *world) judgeDestruction(r *resource, wr *write) {
	o, under := wr.target, func(policy string) bool { return r.deleting && r.policy() == policy }
	var act string
	var asked bool
	switch c := r.claims[o.key]; {
	case wr.deletes(), wr.part == "memberships":
		// What lives in a parent is replaced by deleting it, and a duplicate is nobody's loss.
		act, asked = "delete "+string(r.kind), under("Delete") || r.kind.attached() || c == nil || !c.recorded || w.movesTeam(r, o)
	case wr.part == "transfer":
		act, asked = "transfer", r.consents("transfer")
	case wr.sets("archived", "true"):
		act, asked = "archive", under("Archive")
	case r.kind == user && wr.deactivates():
		act, asked = "deactivate", under("Deactivate")
	default:
		return
	}
	w.seen[act]++
	if !asked {
		w.violate(ruleConsent, "%s sends %s, and nobody told it to %s", r, wr.Request, act)
	}
	if rival := w.rival(r, o.key); rival != nil {
		w.violate(ruleRivals, "%s sends %s, although %s holds %s", r, wr.Request, rival, o)
	}
}

func (r *resource) consents(action string) bool {
	return strings.HasPrefix(r.annotations[v1alpha1.AnnotationAllowDisruptiveUpdate], action+":")
}

// movesTeam reports whether a team may be replaced, because its reference has come to lead to another organization.
func (w *world) movesTeam(r *resource, o *object) bool {
	through := w.find(r.spec.parent.resource(r.namespace))
	return r.kind == team && !r.deleting && r.consents("replace") && through != nil && through.status.key != "" && through.status.key != o.parent.key
}

func (w *world) judgeOrphaning(r *resource, wr *write) {
	switch {
	case wr.deletes() && r.kind.attached() && (wr.target.key != r.status.key || !r.status.owning()):
		w.seen["delete a predecessor or a stray while orphaning"]++
	case wr.Method == http.MethodPatch && wr.part == "" && r.marks(wr.target):
		w.seen["remove a marker while orphaning"]++
	default:
		w.violate(ruleOrphan, "%s is deleted under Orphan, and sends %s", r, wr.Request)
	}
}

// judgeEffect looks at what a write did that the server has accepted.
func (w *world) judgeEffect(r *resource, wr *write) {
	if !r.deleting || wr.target == nil {
		return
	}
	// A grace period ends while a deletion is held, too.
	predecessor := r.kind.attached() && r.status.owning() && wr.target.key != r.status.key && r.claims[wr.target.key] != nil
	if wr.deletes() && r.policy() == "Delete" && !predecessor {
		w.judgeBrake(r)
	}
	if wr.Method != http.MethodPatch || r.policy() != "Orphan" {
		return
	}
	after := w.server.withKey(r.kind, wr.target.key)
	for _, field := range slices.Sorted(maps.Keys(after.fields)) {
		// An edit of a user must give a login name.
		if was, is := string(wr.target.fields[field]), string(after.fields[field]); was != is && field != r.kind.markerField() && field != "login_name" {
			w.violate(ruleOrphan, "%s is deleted under Orphan, and changes %s of %s from %s to %s", r, field, after, was, is)
		}
	}
}

func (w *world) now() moment {
	w.serial++
	return moment{time.Now(), w.serial}
}

// change runs something that writes to the server, and returns the objects of a kind that this made.
func (w *world) change(k kind, do func()) (made []*object) {
	if k == "" {
		do()
		clear(w.server.read)
		return nil
	}
	before := w.server.all(k)
	do()
	clear(w.server.read)
	for _, o := range w.server.all(k) {
		if !slices.ContainsFunc(before, func(old *object) bool { return old.key == o.key }) {
			w.born[o.key], made = w.now(), append(made, o)
		}
	}
	return made
}
