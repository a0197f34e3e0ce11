package managed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// To rename or move a resource in Git is to create one and to delete another, in any order. The new
// resource, the heir, finds the object in its way and waits for it. The old one then gives the heir its
// status and its Secrets, in place of carrying out its deletion policy. The server gets no write.

// awaitsHeir is a status.waitingFor, and so cannot change.
const awaitsHeir = "an heir"

// A destination is where a resource looks for its heir.
type destination struct {
	namespace, name string
	// asked means that the move-to annotation names it. The deletion then waits for an heir there.
	asked bool
}

func (v *view) destination() destination {
	to := strings.TrimSpace(v.Object.GetAnnotations()[v1alpha1.AnnotationMoveTo])
	namespace, name, _ := strings.Cut(to, "/")
	return destination{cmp.Or(namespace, v.namespace()), name, to != ""}
}

// inLeavingNamespace reports whether the resource's namespace is being deleted, so that its own deletion is only a matter of time.
func (v *view) inLeavingNamespace() bool {
	namespace, known := v.engine.opts.Namespaces.Get(client.ObjectKey{Name: v.namespace()})
	return known && namespace.DeletionTimestamp != nil
}

// handOver gives the object to an heir if there is one, and reports whether this resource is done with it.
// It returns a problem while an heir may yet come.
func (f *flow) handOver(ctx context.Context) (done bool, _ error) {
	to := f.destination()
	if !f.Owns() || f.generated && !to.asked {
		return false, nil
	}
	candidates, err := f.candidatesIn(ctx, to)
	if err != nil {
		return false, err
	}
	if f.inLeavingNamespace() && to.namespace == f.namespace() {
		return f.abandonRename(ctx, candidates), nil
	}
	candidates = slices.DeleteFunc(candidates, func(other *view) bool { return other.terminating() || other.inLeavingNamespace() })
	if i := slices.IndexFunc(candidates, f.isHeir); i >= 0 {
		// A likelier one may only not have got as far as looking.
		likelier := slices.IndexFunc(candidates[:i], func(other *view) bool {
			return (other.Conditions().Edited() || other.resolved.missing != nil) && f.mayBecomeHeir(other)
		})
		if likelier >= 0 {
			return false, f.awaitingHeir("%s may stand for the same %s, and its status says why it cannot take it over yet; to have %s take it over, delete that resource",
				f.kind.nameOf(candidates[likelier].Object), f.kind.Noun, f.kind.nameOf(candidates[i].Object))
		}
		return true, f.bequeath(ctx, candidates[i])
	}
	if f.generated {
		return false, nil
	}
	if to.asked {
		return f.awaitMove(ctx, to)
	}
	if i := slices.IndexFunc(candidates, f.mayBecomeHeir); i >= 0 && resource.IsMalformed(candidates[i].Object) {
		return false, f.awaitingHeir("%s may stand for the same %s, but cannot be decoded; correct that resource, or, to have deletionPolicy %s carried out, delete it",
			f.kind.nameOf(candidates[i].Object), f.kind.Noun, f.deletionPolicy())
	} else if i >= 0 {
		return false, f.awaitingHeir("%s may stand for the same %s, and would take it over; its status says why it cannot yet, or what it must set; to have deletionPolicy %s carried out, delete that resource",
			f.kind.nameOf(candidates[i].Object), f.kind.Noun, f.deletionPolicy())
	}
	return false, nil
}

// abandonRename is for a namespace that is being deleted, where nothing can take over any more. If a rename was
// under way, whoever began it meant to keep the object, so its data stays. It reports whether that is so.
func (f *flow) abandonRename(ctx context.Context, candidates []*view) bool {
	keeps := func(other *view) bool { return other.wantedDeletionPolicy() != v1alpha1.DeletionDelete }
	underWay := f.destination().asked || f.Status.WaitingFor == awaitsHeir || slices.ContainsFunc(candidates, keeps)
	if !underWay || f.kind.disposable || f.deletionPolicy() != v1alpha1.DeletionDelete {
		return false
	}
	f.reportSetAside(ctx, problem.Stalled(reasonOrphaned, "another resource was to take it over, and the namespace is being deleted"))
	return true
}

// handOverWhileHeld lets a deletion that the brake holds end in a handover, which destroys nothing. It reports whether it has.
func (f *flow) handOverWhileHeld(ctx context.Context) bool {
	if f.mustOrphan() != nil {
		return false
	}
	// After a failure, the hold is still what the status should show.
	done, err := f.handOver(ctx)
	return done && err == nil
}

// candidatesIn returns the resources of the kind that want an object on this server and have none, the likeliest heir first.
func (f *flow) candidatesIn(ctx context.Context, to destination) (candidates []*view, _ error) {
	all, err := f.engine.list(ctx, f.kind, client.InNamespace(to.namespace), client.MatchingFields{crds.FieldID: ""})
	if err != nil {
		return nil, fmt.Errorf("looking for a resource that takes over: %w", err)
	}
	for _, obj := range all {
		other := f.kind.fields(obj)
		named := to.name == "" || to.name == obj.GetName()
		// An instance that does not exist may be a slip for this one.
		here := f.engine.serverOf(other.Spec) == f.engine.serverOf(f.Spec) || f.engine.instanceOf(other.Spec) == nil
		if named && here && !other.Observing() {
			candidates = append(candidates, f.engine.view(f.kind, other))
		}
	}
	return f.likeliestFirst(candidates), nil
}

// awaitMove is for a destination that has no heir. It may have had one, if an earlier reconcile was cut short.
func (f *flow) awaitMove(ctx context.Context, to destination) (done bool, _ error) {
	claims, err := f.claimsOn(ctx, f.kind, f.recordedIdentity())
	if err != nil {
		return false, err
	}
	for _, other := range claims {
		if other.Object.GetUID() != f.Object.GetUID() && other.Owns() && other.FirstUID() == f.FirstUID() {
			return true, f.leaveTo(ctx, other)
		}
	}
	if uninstalling, err := f.definitionIsTerminating(ctx); uninstalling || err != nil {
		return false, err
	}
	return false, f.awaitingHeir("the annotation %s is %q, and no %s there is waiting for %s %s; apply one with adoptionPolicy: IfExists and see its status, "+
		"or, to have deletionPolicy %s carried out, remove the annotation", v1alpha1.AnnotationMoveTo, digest.Shorten(strings.TrimSuffix(to.namespace+"/"+to.name, "/")),
		f.kind.Name, f.kind.Noun, f.Status.RemoteName, f.deletionPolicy())
}

// awaitingHeir polls, because the heir can be in any shard. It does so less often the longer it has waited.
func (f *flow) awaitingHeir(format string, args ...any) error {
	waited := time.Since(f.Object.GetDeletionTimestamp().Time)
	return problem.Waiting(v1alpha1.ReasonDeletionBlocked, format+orLetGo, args...).On(awaitsHeir).Polling(min(max(waited/4, time.Second), time.Minute))
}

// bequeath writes this resource's status into the heir's. The Secrets go first, or the heir would take its credential
// for lost. After a crash both resources own the object, and the guard lets neither destroy it.
func (f *flow) bequeath(ctx context.Context, heir *view) error {
	if full := heir.checkQuota(ctx, f.Status.ID); problem.Of(full) != nil {
		return f.awaitingHeir("%s cannot take it over: %s", f.kind.nameOf(heir.Object), problem.Of(full).Message)
	} else if full != nil {
		return full
	}
	store := heir.secretStore()
	f.heir = heir.Object
	if f.Credential != nil && heir.Credential != nil {
		if err := f.secrets.PassTo(ctx, &store); err != nil {
			return err
		}
	}
	own := heir.Status.ReconcileStatus
	statusOf(heir.Object).Set(statusOf(f.Object.DeepCopyObject().(client.Object)))
	// As after a restore, the markers and the keyed hashes go on with the UID that they were made with.
	heir.Status.Resource = heir.statusOwner()
	heir.Status.Resource.FirstUID = f.FirstUID()
	heir.Status.ReconcileStatus, heir.Status.Brake = own, nil
	if f.kind.disposable && f.deletionPolicy() == v1alpha1.DeletionOrphan && heir.DeletionPolicy == "" {
		// The heir's default policy would otherwise delete what was to be kept.
		heir.Status.Origin = v1alpha1.OriginAdopted
	}
	if heir.Credential != nil && heir.namespace() != f.namespace() {
		heir.Credential.Secrets = nil
	}
	heir.Conditions().Set(problem.Waiting(v1alpha1.ReasonProgressing, "%s %s is being taken over from %s", f.kind.Noun, f.Status.RemoteName, f.kind.nameOf(f.Object)))
	if err := f.engine.kube.Status().Update(ctx, heir.Object); err != nil {
		return fmt.Errorf("handing the %s to %s: %w", f.kind.Noun, f.kind.nameOf(heir.Object), err)
	}
	f.engine.opts.Reporter.Recorder.Eventf(heir.Object, corev1.EventTypeNormal, "TakenOver", "%s %s was taken over from %s", f.kind.Noun, f.Status.RemoteName, f.kind.nameOf(f.Object))
	return f.leaveTo(ctx, heir.Managed)
}

// leaveTo ends a handover that the heir's status has on record.
func (f *flow) leaveTo(ctx context.Context, heir resource.Managed) error {
	if f.Credential != nil && heir.Credential != nil {
		// Those that the heir has taken over in place are no longer this resource's, and stay.
		if err := f.secrets.Remove(ctx); err != nil {
			return err
		}
	}
	name := f.kind.nameOf(heir.Object)
	f.Event(corev1.EventTypeNormal, "HandedOver", "%s %s was handed to %s, and deletionPolicy %s was not carried out", f.kind.Noun, f.Status.RemoteName, name, f.deletionPolicy())
	logr.FromContextOrDiscard(ctx).Info("Handed the object to another resource", "remoteName", f.Status.RemoteName, "to", name)
	return nil
}
