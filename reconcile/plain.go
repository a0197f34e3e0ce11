package reconcile

import (
	"cmp"
	"context"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A plainKind is the rest of a kind that a [Builder] has added. Its objects do not tell whether they have work, so events request it.
type plainKind struct {
	hasDue bool
	// owners are the kinds that own it. isChild means that it has no controller of its own, and so lives in its owners' shards.
	owners  []*kind
	isChild bool
}

// A requestReconciler passes on only the object's key.
type requestReconciler[T client.Object] struct{ ctrl.Reconciler }

func (r requestReconciler[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) {
	result, err := r.Reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
	if err == nil && result.Requeue && result.RequeueAfter == 0 { //nolint:staticcheck // Existing reconcilers still set it.
		e := attemptOf(ctx).entry
		e.term.request(e.objectID, queue.Retry)
	}
	return result, err
}

func (s *loadedShard) request(id objectID, class queue.Class) {
	s.update(id, func(e *entry) { e.requested = max(e.requested, class) })
}

// wake requests a retry of an object that the shard has.
func (s *loadedShard) wake(id objectID) {
	if s.lookup(id) != nil {
		s.request(id, queue.Retry)
	}
}

// requestedFor returns the requested work, or None until the cache has what this term has written. The object may be nil.
func (e *entry) requestedFor(obj client.Object) queue.Class {
	if obj == nil && e.awaitingCache || obj != nil && e.outdated(obj) {
		return queue.None
	}
	if e.attempt != nil {
		return max(e.requested, e.attempt.requested)
	}
	return e.requested
}

// requestAfterChange takes an object before and after a change in the cache that has it once it is labelled. Either may be nil.
func (s *loadedShard) requestAfterChange(k *kind, was, is client.Object) {
	obj := cmp.Or(is, was)
	id := objectID{k, client.ObjectKeyFromObject(obj)}
	switch {
	case !s.slots.Contains(k.slotOf(obj)):
	case is == nil:
		// It may only have lost its label. The attempt finds out.
		s.request(id, queue.Edit)
	case k.isChild() || k.plain.hasDue:
	case isEdit(was, is):
		s.request(id, queue.Edit)
	default:
		s.request(id, queue.Retry)
	}
}

// requestFromOwnCache takes a change in the shard's cache of any kind.
func (s *loadedShard) requestFromOwnCache(k *kind, was, is client.Object) {
	if k.plain == nil {
		return
	}
	s.requestAfterChange(k, was, is)
	if is != nil && k.needsLabelling(is) {
		// A new owner could not list the child yet. It is woken when the child reaches its slot.
		is = nil
	}
	s.fleet.wakeOwners(k, was, is)
}

// isEdit reports whether more has changed than the status or the finalizers. A kind without generations cannot tell.
func isEdit(was, is client.Object) bool {
	return was == nil || is.GetGeneration() == 0 || was.GetGeneration() != is.GetGeneration() || !was.GetDeletionTimestamp().Equal(is.GetDeletionTimestamp()) ||
		!maps.Equal(was.GetLabels(), is.GetLabels()) || !maps.Equal(was.GetAnnotations(), is.GetAnnotations())
}

// sweep requests work for each object that cannot tell whether the previous holder has left it any.
func (s *loadedShard) sweep() {
	for _, k := range s.fleet.kinds {
		if k.plain == nil || k.plain.hasDue || k.isChild() {
			continue
		}
		s.each(k, (*store).list, func(key types.NamespacedName) {
			id, class := objectID{k, key}, queue.Resync
			if obj := s.lookup(id); obj != nil && isUnobserved(obj) {
				class = queue.Edit
			}
			s.request(id, class)
		})
	}
}

// isUnobserved reports whether the object is being deleted, or has a status that is about an
// earlier generation. It goes by the API conventions: an observedGeneration in the status or in its conditions.
func isUnobserved(obj client.Object) bool {
	if obj.GetDeletionTimestamp() != nil {
		return true
	}
	status := reflect.Indirect(reflect.ValueOf(obj).Elem().FieldByName("Status"))
	if status.Kind() != reflect.Struct {
		return false
	}
	if observed := status.FieldByName("ObservedGeneration"); observed.CanInt() {
		return observed.Int() < obj.GetGeneration()
	}
	field := status.FieldByName("Conditions")
	if !field.IsValid() {
		return false
	}
	conditions, conventional := reflect.TypeAssert[[]metav1.Condition](field)
	var observed int64
	for _, c := range conditions {
		observed = max(observed, c.ObservedGeneration)
	}
	// Conditions that name no generation tell nothing.
	return conventional && (len(conditions) == 0 || observed > 0 && observed < obj.GetGeneration())
}
