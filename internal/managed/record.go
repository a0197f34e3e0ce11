package managed

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// A motive is what a reconcile knows of why it writes. It decides only what the records and Events say.
type motive struct {
	// isNew means that the object is still being set up.
	isNew bool
	// rotationAsked means that the rotate annotation had a new value when the reconcile began.
	rotationAsked bool
	// edited means that somebody had edited the resource when the reconcile began.
	edited bool
	// former is what became of the resource's former object.
	former fate
}

type fate int

const (
	_ fate = iota
	// deletedByOthers means that the object was gone from the server.
	deletedByOthers
	// deletedToMove means that this reconcile is deleting it, to make it again in another parent.
	deletedToMove
	// deletedToReplace means that an earlier reconcile has deleted it, and did not get to make its successor.
	deletedToReplace
)

// newPermit returns what the records of a write will say.
func (g *guard) newPermit(c Change, effect forgejo.Effect, target forgejo.Target) *connection.Permit {
	fields, changes := g.fieldsOf(c).Differing(), []connection.RecordedChange{}
	switch {
	case fields.Of(diff.Name) != nil, c.undeclared != nil:
	case effect == forgejo.Deletes:
		changes = append(changes, connection.RecordedChange{Field: diff.Name, Old: diff.JSON(c.Object.Identity().Name)})
	case effect == forgejo.Creates && target.Name != "":
		changes = append(changes, connection.RecordedChange{Field: diff.Name, New: diff.JSON(target.FullName())})
	}
	for _, item := range fields {
		change := connection.RecordedChange{Field: item.Field, Old: recordedValue(item.Has), New: recordedValue(item.Wants), Drift: g.drift.IsDrift(item)}
		if effect == forgejo.Creates && !slices.Contains(g.found.Fields(), item.Field) {
			change.Old = nil
		}
		changes = append(changes, change)
	}
	return &connection.Permit{Resource: g.kind.nameOf(g.Object), Cause: g.causeOf(c), Changes: changes}
}

// maxRecordedValue keeps a record within what log collectors take for one line.
const maxRecordedValue = 2 << 10

func recordedValue(value json.RawMessage) json.RawMessage {
	if len(value) > maxRecordedValue {
		return diff.JSON(digest.Shorten(string(value)))
	}
	return value
}

func (g *guard) createsSuccessor(c Change) bool {
	return c.Object == nil && (g.task == taskReplace || g.motive.former == deletedToMove)
}

// fieldsOf returns what a write changes. A successor changes all that its predecessor differs in.
func (g *guard) fieldsOf(c Change) diff.Diff {
	if g.createsSuccessor(c) {
		return append(g.found.Differing(), c.Fields.Without(g.found.Fields()...)...)
	}
	return c.Fields
}

func (g *guard) causeOf(c Change) connection.Cause {
	reasons := c.Fields.Differing()
	if c.Because != nil {
		reasons = c.Because.Differing()
	} else if g.createsSuccessor(c) {
		reasons = g.found.Differing()
	}
	isEdit := func(item diff.Item) bool { return !g.drift.IsDrift(item) }
	switch {
	case g.bare:
		return connection.CauseStandard
	case g.appliesDeletionPolicy() && g.held() == nil:
		return connection.CauseDeletion
	case g.terminating() && !c.demotes, c.Object != nil && !g.isOwn(c.Object):
		return connection.CauseCleanup
	case g.motive.former == deletedByOthers:
		return connection.CauseDrift
	case g.motive.isNew && g.motive.former != deletedToMove && g.motive.former != deletedToReplace:
		return connection.CauseCreate
	case slices.ContainsFunc(reasons, g.isRotation):
		return connection.CauseRotation
	case len(reasons) > 0 && !slices.ContainsFunc(reasons, isEdit):
		return connection.CauseDrift
	case !g.motive.edited && slices.ContainsFunc(reasons, func(item diff.Item) bool { return g.standards.HasSayIn(item.Field) }):
		return connection.CauseStandard
	default:
		return connection.CauseEdit
	}
}

// isRotation also counts a value from a Secret that the annotation has had written again.
func (g *guard) isRotation(item diff.Item) bool {
	return item.Rotates || g.motive.rotationAsked && item.Unreadable() && !g.kind.immutable
}

// noteOutcome takes note of how a write went.
func (g *guard) noteOutcome(c Change, effect forgejo.Effect, cleared clearance, err error) {
	if effect == forgejo.Creates {
		g.noteCreateOutcome(cleared.create, err)
	}
	if forgejo.WasRefused(err) {
		return
	}
	fields := g.fieldsOf(c).Differing()
	g.drift.NoteWrite(fields, err == nil)
	if err != nil || c.Object == nil {
		return
	}
	if effect != forgejo.Deletes {
		g.useUpConsent()
	}
	if name := fields.Of(diff.Name); name != nil && !g.motive.isNew {
		g.Event(corev1.EventTypeNormal, "Renamed", "%s %s was renamed to %s", g.kind.Noun, c.Object.Identity().Name, name.Wants)
	}
}
