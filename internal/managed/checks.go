package managed

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A Piece is what of an object at rest is compared by itself, in the period of its part.
type Piece struct {
	Name string
	// Part is one of [resource.Parts].
	Part string
	// Main is set for the one piece after which [UpToDateHandler] is called.
	Main bool
	// InLinks pieces are confirmed by [listcache.Lists.TeamsOf], and fall due with the others of their organization.
	InLinks bool
}

// sharedReads is the state of a resync while it goes by readings that others share.
type sharedReads struct {
	period time.Duration
	// piece is zero if the whole object is compared.
	piece Piece
	// sources are the Secrets that it has got. To ask for one again would count as the next period's resync.
	sources map[client.ObjectKey]*secrets.Source
}

// Piece returns the name of the only piece that Compare should look at, or "". Such a comparison is never applied.
func (r *Request) Piece() string {
	if r.shared == nil {
		return ""
	}
	return r.shared.piece.Name
}

// Compares reports whether the comparison at hand includes the piece.
func (r *Request) Compares(piece string) bool { return r.Piece() == "" || r.Piece() == piece }

func (v *view) pieceNamed(name string) (piece Piece) {
	pieces := v.kind.pieces(v.Object, v.standards)
	if i := slices.IndexFunc(pieces, func(p Piece) bool { return p.Name == name }); i >= 0 {
		piece = pieces[i]
	}
	return piece
}

// checks returns one for each piece, or one for the whole of a resource that could not be confirmed piece by piece.
func (e *Engine) checks(k *kind, m resource.Managed) (checks []reconcile.Check) {
	instance, phase, pieces := e.instanceOf(m.Spec), k.phase(m), k.pieces(m.Object, e.standardsOf(k, m))
	if len(pieces) < 2 || !mayBeConfirmed(m) || m.Status.Fingerprints == "" && !m.Observing() {
		pieces = []Piece{{Part: k.part}}
	}
	for _, piece := range pieces {
		check := reconcile.Check{Name: piece.Name, Part: piece.Part, Period: resource.ResyncPeriod(instance, piece.Part), Phase: phase}
		if piece.InLinks && m.Status.Parent != nil {
			check.Phase = queue.Phase(linksName(m))
		}
		checks = append(checks, check)
	}
	return checks
}

// phase makes all objects on one list fall due together, so that one reading serves them.
func (k *kind) phase(m resource.Managed) float64 {
	switch instance, parent := m.Spec.InstanceRef.Name, m.Status.Parent; {
	case k.summarized:
		return queue.Phase(k.listName(m))
	case k.Kind == resource.Repository && m.Status.ID != 0:
		return listcache.BlockPhase(instance, m.Status.ID)
	case k.Kind == resource.Repository || parent == nil:
		return 0
	case parent.Kind == resource.Repository.Name:
		return listcache.BlockPhase(instance, parent.ID)
	default:
		return queue.Phase(instance + " " + resource.User.WithID(parent.ID))
	}
}

// listName names the server's list, or the block of it, that has the resource's object.
func (k *kind) listName(m resource.Managed) string {
	if k.Kind == resource.Repository {
		return listcache.BlockName(m.Spec.InstanceRef.Name, m.Status.ID)
	}
	return listcache.DirectoryName(m.Spec.InstanceRef.Name, k.Kind, m.Status.Parent)
}

func linksName(m resource.Managed) string {
	return listcache.LinksName(m.Spec.InstanceRef.Name, m.Status.Parent.ID)
}
