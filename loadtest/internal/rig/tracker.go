package rig

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// An edit is one change of an object's spec, or its creation. The tracker's lock guards it.
type edit struct {
	object               *object
	generation           int64
	due, written, landed time.Time
	refusal              error
}

// A tracker knows which edits have landed. One that a later edit overtook lands with that.
type tracker struct {
	objects map[types.NamespacedName]*object

	mu      sync.Mutex // guards everything below, and what the objects and edits say of landing
	waiting int
	landed  []*edit // in order
}

func newTracker(objects []*object) *tracker {
	t := &tracker{objects: make(map[types.NamespacedName]*object, len(objects))}
	for _, o := range objects {
		t.objects[o.NamespacedName] = o
	}
	return t
}

func (t *tracker) begin(o *object, due time.Time) *edit {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting++
	return &edit{object: o, due: due}
}

// written takes the API server's answer, which can come after the watch has shown the outcome.
func (t *tracker) written(e *edit, generation int64, refusal error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.generation, e.written, e.refusal = generation, time.Now(), refusal; refusal != nil {
		t.waiting--
		return
	}
	e.object.pending = append(e.object.pending, e)
	t.land(e.object)
}

// seen takes what a watch shows: the generation that is Ready, or else the problem.
func (t *tracker) seen(key types.NamespacedName, ready int64, problem string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if o := t.objects[key]; o != nil {
		if o.problem = problem; ready > o.ready {
			o.ready, o.readyAt = ready, time.Now()
			t.land(o)
		}
	}
}

func (t *tracker) land(o *object) {
	o.pending = slices.DeleteFunc(o.pending, func(e *edit) bool {
		if e.generation <= o.ready {
			e.landed, t.landed, t.waiting = o.readyAt, append(t.landed, e), t.waiting-1
		}
		return e.generation <= o.ready
	})
}

// take returns the edits that have landed since the last call, and how many have yet to.
func (t *tracker) take() (landed []*edit, waiting int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	landed, t.landed = t.landed, nil
	return landed, t.waiting
}

func (t *tracker) outstanding() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.waiting
}

// copies returns the edits as they are now.
func (t *tracker) copies(edits []*edit) []edit {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make([]edit, len(edits))
	for i, e := range edits {
		all[i] = *e
	}
	return all
}

// straggler describes one of the objects that are waited for.
func (t *tracker) straggler() (text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range t.objects {
		if len(o.pending) > 0 && (text == "" || o.problem != "") {
			text = fmt.Sprintf("%s %s: %s", o.kind, o.NamespacedName, cmp.Or(o.problem, "no replica has got to it"))
		}
	}
	return text
}
