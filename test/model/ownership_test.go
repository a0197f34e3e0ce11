package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A resource is the oracle's account of one, from its creation until it is gone.
type resource struct {
	kind            kind
	namespace, name string
	obj             client.Object
	spec            spec
	annotations     map[string]string
	created         time.Time
	deleting        bool
	// uids are its own, and those of the resources that it was restored from.
	uids []types.UID

	// claims has the objects that it made or rightly adopted, by key.
	claims   map[string]*claim
	attempts []attempt

	// status is the stored one. It is stamped once it names this very resource as its owner.
	status  status
	stamped bool
	// restored and legacy last until then. The second means that the last release wrote it.
	restored, legacy bool
	// borrowed is the object in a status that was copied, or restored too late.
	borrowed string
	// meant is the object that references to this name last led to.
	meant string
}

func (r *resource) String() string { return resourceName(r.kind, r.namespace, r.name) }

type claim struct {
	adopted bool
	// recorded means that a status has named the object, and unheard that the answer to its create was lost.
	recorded, unheard bool
	parent            string
}

// An attempt is a create that was sent, or may have been. The operator cannot tell what it made from
// what somebody else made there at that time and gave the marker, so the oracle allows both.
type attempt struct {
	// parent is empty if any will do, and until is zero if there is no end.
	parent, name string
	from         moment
	until        time.Time
}

// A moment also orders what happens while the clock stands still.
type moment struct {
	time.Time
	serial int
}

// A status is what the oracle reads of one.
type status struct {
	ID         int64
	CreatedAt  time.Time
	RemoteName string
	Origin     string
	Parent     struct {
		Kind string
		ID   int64
	}
	Resource   struct{ UID, FirstUID types.UID }
	Superseded []struct{ ID int64 }

	// key is that of the object which it names, and text is all of it.
	key, text string
}

func (s status) owning() bool { return s.Origin == "Created" || s.Origin == "Adopted" }

func statusOf(k kind, obj client.Object) status {
	data, _ := json.Marshal(obj) // It is plain data.
	text := decode[struct{ Status json.RawMessage }](data).Status
	s := decode[status](text)
	switch s.text = string(text); {
	case s.ID == 0:
	case k.unnumbered():
		parent := keyOf(kind(strings.TrimPrefix(s.Parent.Kind, "Forgejo")), s.Parent.ID)
		s.key = unnumberedKey(k, parent, s.RemoteName[strings.LastIndex(s.RemoteName, "/")+1:], s.CreatedAt)
	default:
		s.key = keyOf(k, s.ID)
	}
	return s
}

func (r *resource) marks(o *object) bool {
	return slices.ContainsFunc(r.uids, func(uid types.UID) bool { return strings.Contains(o.text, string(uid)) })
}

// livesIn reports whether it has had an object in this parent, so that another there is nothing new.
func (r *resource) livesIn(parent *object) bool {
	for _, c := range r.claims {
		if c.parent == parent.key {
			return true
		}
	}
	return false
}

func (r *resource) claim(o *object, c claim) {
	if o.parent != nil {
		c.parent = o.parent.key
	}
	r.claims[o.key] = &c
}

// holds reports whether the object in the resource's status is rightly there.
func (w *world) holds(r *resource) bool {
	return r.status.owning() && r.claims[r.status.key] != nil && !r.restored
}

// rival returns another resource that holds the object, or nil.
func (w *world) rival(r *resource, key string) *resource {
	return first(w.live, func(other *resource) bool { return other != r && other.status.key == key && w.holds(other) })
}

func (w *world) owns(r *resource, o *object) bool {
	if r.restored && r.status.owning() && r.status.key == o.key && w.rival(r, o.key) != nil {
		return false
	}
	return r.claims[o.key] != nil || slices.ContainsFunc(r.attempts, func(a attempt) bool { return w.couldHaveMade(r, a, o) })
}

func (w *world) couldHaveMade(r *resource, a attempt, o *object) bool {
	born := w.born[o.key]
	// The server tells the time in whole seconds. Of a team it tells none, but its ids rise.
	young := born.serial > a.from.serial || o.kind != team && !born.Before(a.from.Add(-time.Second))
	there := (a.parent == "" || a.parent == o.parent.key) && (o.kind.credential() || o.kind == hook || strings.EqualFold(a.name, o.name))
	return young && (a.until.IsZero() || !born.After(a.until.Add(time.Second))) && there && (o.kind.unmarkable() || r.marks(o))
}

// allowForLastRelease is for a resource that the last release may have half created, without a record.
func (w *world) allowForLastRelease(r *resource) {
	if !r.stamped && !r.kind.unmarkable() && time.Since(r.created) >= 2*time.Second {
		r.attempts = append(r.attempts, attempt{name: r.spec.wanted(), from: moment{r.created, w.born[r.String()].serial}, until: time.Now()})
	}
}

// checkOwns returns whether the resource owns the object that it is about to use.
func (w *world) checkOwns(r *resource, o *object, use string) bool {
	switch {
	case w.owns(r, o):
		if r.claims[o.key] == nil {
			w.seen["take up what somebody else made in the place of a create"]++
			r.claim(o, claim{})
		}
		return true
	case r.borrowed == o.key || r.restored && r.status.key == o.key:
		w.violate(ruleStatus, "%s %s %s on the strength of a status that was copied, or restored after another resource took over", r, use, o)
	default:
		w.violate(ruleProof, "%s %s %s, which it neither made nor adopted", r, use, o)
	}
	return false
}

// judgeStatus looks at a status that is about to be stored.
func (w *world) judgeStatus(r *resource, now status) {
	if giver := w.giver(r, now); giver != nil {
		w.judgeHandover(giver, r)
	}
	was, stamps := r.status, !r.stamped && now.Resource.UID == r.obj.GetUID()
	if stamps && r.restored && was.owning() {
		if w.rival(r, was.key) != nil {
			w.seen["restored status meets a new owner"]++
			r.borrowed = was.key
			delete(r.claims, was.key)
		} else if now.key == was.key {
			w.seen["restored status carries on"]++
		}
	}
	if stamps {
		r.stamped, r.restored, r.legacy = true, false, false
	}
	if now.owning() && (stamps || now.key != was.key || !was.owning()) {
		w.note("  %s records %s as %s", r, now.key, now.Origin)
		switch o := w.server.withKey(r.kind, now.key); {
		case o == nil:
		case was.Origin == "Claiming" && was.key == now.key && now.Origin == "Adopted":
			w.judgeAdoption(r, o)
		case w.checkOwns(r, o, "records as its own"):
			if c := r.claims[o.key]; c.unheard && !c.recorded {
				w.seen["take up a create whose answer was lost"]++
			}
			r.claims[o.key].recorded = true
		}
	}
	r.setStatus(now)
}

func (r *resource) setStatus(s status) {
	if r.status = s; s.key != "" && s.Origin != "Claiming" {
		r.meant = s.key
	}
}

func (w *world) judgeAdoption(r *resource, o *object) {
	w.seen["adopt"]++
	use := fmt.Sprint("adopts ", o)
	if !r.spec.adopt || r.idle() || !r.spec.names(o) {
		w.violate(ruleAdoption, "%s %s, which its spec does not ask for", r, use)
	}
	if rival := w.rival(r, o.key); rival != nil {
		w.violate(ruleAdoption, "%s %s, which %s holds", r, use, rival)
	}
	if refusal := w.refusal(r, needs{object: o, adoption: true, gains: true}); refusal != "" {
		w.violate(ruleTenancy, "%s %s, but %s", r, use, refusal)
	}
	w.checkRepository(r, o.parent, use)
	r.claim(o, claim{adopted: true, recorded: true})
}

// checkRepository lets a resource into a repository only through the resource that owns that.
func (w *world) checkRepository(r *resource, parent *object, use string) {
	if parent == nil || parent.kind != repo || r.livesIn(parent) {
		return
	}
	if through := w.find(r.spec.parent.resource(r.namespace)); through == nil {
		w.violate(ruleProof, "%s %s, although its repositoryRef leads nowhere", r, use)
	} else {
		w.checkOwns(through, parent, fmt.Sprintf("lets %s into", r))
	}
}
