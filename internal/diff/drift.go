package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/digest"
)

// A Tracker tells, for the length of one reconcile, which differences are drift: those where the server
// no longer has what it had at the last reconcile. The spec has no say in that, so drift is recognized
// beside an edit, and a changed Secret is never taken for it.
type Tracker struct {
	// WasUpToDate means that the resource was ready, and that nothing has been asked of it since.
	// It decides where there are no fingerprints, as in a status of the first release.
	WasUpToDate bool
	// ReadingBack means that the reconcile has written, so that a new difference is the server's answer and no drift.
	ReadingBack bool
	// BeforeWrites is the comparison that led to the writes. Where it is set, a value that was right then and is
	// wrong in the read-back keeps its fingerprint, so that the next reconcile finds it as drift.
	BeforeWrites Diff

	// stored is the status field that follows known.
	stored *string
	// known is nil while nothing is tracked.
	known   Fingerprints
	drifted []Drift
}

// A Drift is a difference that nobody asked for.
type Drift struct {
	Item
	// Corrected means that the server accepted a write for it, and that it has not been seen since.
	Corrected bool
}

// NewTracker returns a tracker that knows nothing yet, and that will keep its fingerprints in a status field.
func NewTracker(stored *string) *Tracker { return &Tracker{stored: stored} }

// Known returns the fingerprints. They must not be modified.
func (t *Tracker) Known() Fingerprints { return t.known }

// Remember replaces the fingerprints.
func (t *Tracker) Remember(known Fingerprints) { t.known, *t.stored = known, known.String() }

// Observe notes the drift in a comparison, and returns the fingerprints to remember. A drifted value leaves
// no mark on them, so that it stays drift until it is corrected. A secret value goes through keyedHash first.
func (t *Tracker) Observe(found Diff, keyedHash func(string) (string, error)) (Fingerprints, error) {
	known := Fingerprints{}
	for _, item := range found {
		if item.Unreadable() {
			continue
		}
		key, value := item.key(), string(item.Has)
		if item.Secret != nil {
			var err error
			if value, err = keyedHash(*item.Secret); err != nil {
				return nil, err
			}
		}
		drifted := (item.Differs || item.Withheld) && t.hasDrifted(item, value)
		if drifted {
			t.noteDrift(item)
		}
		if drifted || t.WentWrong(item) && !item.mayFollowFromWrites() {
			if was, ok := t.known[key]; ok {
				known[key] = was
			}
		} else if value != "" {
			known[key] = fingerprint(value)
		}
	}
	return known, nil
}

// WentWrong reports whether an item of the read-back differs, although it did not before the writes.
func (t *Tracker) WentWrong(item Item) bool {
	return item.Differs && slices.ContainsFunc(t.BeforeWrites, func(was Item) bool { return was.Is(item) && !was.Differs && !was.Withheld })
}

// mayFollowFromWrites reports whether the server is known to change the value by itself,
// as it takes somebody who loses access off an allow-list.
func (i Item) mayFollowFromWrites() bool { return i.Hint != "" && !i.Listed }

// hasDrifted is given the server's value, which is empty for an entry that a list lacks.
func (t *Tracker) hasDrifted(item Item, value string) bool {
	was, seen := t.known[item.key()]
	switch {
	case t.ReadingBack:
		return t.IsDrift(item)
	case len(t.known) == 0:
		return t.WasUpToDate
	case seen && item.Listed:
		return was != unknown && value == ""
	case seen:
		return was != unknown && was != fingerprint(value)
	default:
		_, listSeen := t.known[Complete(item.Field).key()]
		return item.Listed && value != "" && listSeen
	}
}

func (t *Tracker) noteDrift(item Item) {
	if !t.IsDrift(item) {
		t.drifted = append(t.drifted, Drift{Item: item})
	}
	t.NotCorrected(item)
}

// NotCorrected notes that an item's drift, if it has any, is still there.
func (t *Tracker) NotCorrected(item Item) {
	if drift := t.driftIn(item); drift != nil {
		drift.Corrected = false
	}
}

func (t *Tracker) driftIn(item Item) *Drift {
	if i := slices.IndexFunc(t.drifted, func(d Drift) bool { return d.Field == item.Field && d.Entry == item.Entry }); i >= 0 {
		return &t.drifted[i]
	}
	return nil
}

// IsDrift reports whether the item's field and entry have been found to have drifted.
func (t *Tracker) IsDrift(item Item) bool { return t.driftIn(item) != nil }

// Drifted returns all the drift that was found.
func (t *Tracker) Drifted() []Drift { return t.drifted }

// NoteWrite keeps the fingerprints true between a write and the next look at the object, which may never come.
// A write that was not accepted may have landed all the same.
func (t *Tracker) NoteWrite(fields Diff, accepted bool) {
	if t.known == nil {
		return
	}
	for _, item := range fields.Differing() {
		switch drift := t.driftIn(item); {
		case drift != nil:
			drift.Corrected = accepted
		case accepted && item.Listed && item.Wants == nil:
			delete(t.known, item.key())
		case accepted && item.Wants != nil:
			t.known[item.key()] = fingerprint(string(item.Wants))
		case !item.Unreadable():
			t.known[item.key()] = unknown
		}
	}
	t.Remember(t.known)
}

// String names the field with the server's value, in the past tense once that is corrected.
func (d Drift) String() string {
	is, has, lacks := "is", "has", "lacks"
	if d.Corrected {
		is, has, lacks = "was", "had", "lacked"
	}
	switch {
	case d.Secret != nil:
		return d.Field
	case !d.Listed:
		return fmt.Sprintf("%s (%s %s)", d.Field, is, digest.Shorten(string(d.Has)))
	case d.Has != nil:
		return fmt.Sprintf("%s (%s %s)", d.Field, has, digest.Shorten(string(d.Has)))
	default:
		return fmt.Sprintf("%s (%s %s)", d.Field, lacks, digest.Shorten(string(d.Wants)))
	}
}

// Abridge joins as many items as fit into a message.
func Abridge(items []string) string {
	const most = 16
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
