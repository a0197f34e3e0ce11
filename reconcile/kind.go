package reconcile

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A Kind says how objects of one type are reconciled.
//
// Its functions, other than the Reconciler, are given cached objects. They must be
// quick, and must neither modify the object nor call the API server. An object that makes
// one of them panic is logged and retried with back-off, as if the Reconciler had failed.
// A panic in Trim or Affects is only logged.
type Kind[T client.Object] struct {
	// Reconciler gets a copy of the object, and should make its writes through that copy: the
	// copy's resourceVersion tells the fleet when the cache has caught up. An error is retried
	// with back-off, unless it is a TerminalError. The object counts as verified only if the
	// error is nil. Of the Result, only RequeueAfter is used.
	//
	// The context ends when the shard is lost. Until the reconciler has sent a write, it also
	// ends when the shard is handed over, and when the object is edited during a retry or a
	// resync. A handover gives the reconciler two seconds after each write before it cancels.
	Reconciler ctrl.ObjectReconciler[T]

	// Due says whether the object needs work now: [queue.Edit], [queue.Retry] or
	// [queue.None]. It is called when the object or something that it Needs changes, and
	// when this replica loads or begins to serve the object's shard. [Register] requires it.
	Due func(T) queue.Class

	// Bulk, if set, reports whether the retry that Due asks for is one of very many that nobody waits for, as in a
	// rollout. Such a retry goes after the others, and its requests stay behind edits even once it has written.
	Bulk func(T) bool

	// Selector, if set, limits the kind to the objects whose labels it matches. The fleet neither caches
	// nor labels other objects, and does not remove the Finalizer from an object that stops matching.
	Selector labels.Selector

	// WakeAt, if set, returns when the object next has work to do, or the zero time. At that time the
	// object is reconciled as a retry, once by each holder. Unlike RequeueAfter, this survives a handover.
	WakeAt func(T) time.Time

	// Key, if set, returns the key from which the object's slot is computed, instead of the object's
	// own key. This puts the object in the same shard as another object. The result must not change.
	Key func(T) types.NamespacedName

	// Period, if set, returns the object's resync period, or zero for the fleet's.
	Period func(T) time.Duration

	// Phase, if set, returns the point in the period, from 0 to 1, at which the object's resync falls due.
	// Give the same phase to objects that are cheaper to verify together. Zero means [queue.Phase] of its key.
	Phase func(T) float64

	// Checks, if it is set and returns any, takes the place of Period and Phase. Their names must differ.
	Checks func(T) []Check

	// Lane, if set, names the pool of workers that reconciles the object, so that a slow server does not
	// delay other servers. If it is a server's name, the object counts towards that server's [Demand].
	Lane func(T) string

	// Ready, if set, reports whether the object is ready. Only the metrics use it.
	Ready func(T) bool

	// Finalizer, if set, is added in the patch that labels the object. The Reconciler removes it.
	Finalizer string

	// FinalizesMalformed gives the Reconciler the placeholder of a malformed object that is being deleted, so that it
	// can remove the Finalizer; see [MalformedAnnotation]. Otherwise such an object stays until it is corrected.
	FinalizesMalformed bool

	// Needs, if set, returns the names of the object's dependencies, as their kinds' Provides gives them.
	// When one changes, Due is asked again. Only a kind from [For] is reconciled whatever Due says.
	Needs func(T) []string

	// Shared objects are cached on every replica, so that other objects can refer to them.
	// Each is still reconciled only by the holder of its slot. A shared kind with neither
	// a Reconciler nor Due is only cached, as by [Watch].
	Shared bool

	// Summary, for a shared kind, returns a new object with only what other objects read. The fleet adds the
	// name, the UID and the resourceVersion. Only the holder of its slot then caches the whole object, the [Cache]
	// returns summaries, and a change that leaves the summary as it is makes no dependant be rechecked.
	// Provides and Summary itself must give the same answers for the summary.
	// A malformed object is summarized from the fields that fit, so that it does not vanish for the others.
	// Its [MalformedAnnotation] tells Summary which are missing, and is not kept in the summary.
	Summary func(T) T

	// Trim, if set, drops from an object what nothing reads, before it is cached. It may set the object's fields, but not
	// change what they point to. It must keep the slot's label, the labels of the Selector, and the finalizers. The
	// Reconciler is given trimmed objects, and so must write with patches, or to the status.
	Trim func(T)

	// Provides returns the names under which Needs, [Cache.Held] and, for a shared kind, [Cache.Find]
	// know the object. An object that is not shared can be needed only by objects in the same slot.
	Provides func(T) []string

	// Affects, for a shared kind, returns the names whose dependants a change can concern, in place of all that
	// the object Provides. It is called outside the watch. was is nil for a new object, and is for a deleted one.
	Affects func(was, is T) []string

	// OnChange, for a shared kind, is called on every replica after its cache has changed.
	OnChange func()
}

// kind is a Kind without its type parameter, together with the clients that watch it.
type kind struct {
	name      string
	log       logr.Logger
	finalizer string
	selector  labels.Selector
	empty     client.Object
	reconcile func(context.Context, client.Object) (ctrl.Result, error) // nil for a kind that is only cached
	due       func(client.Object) queue.Class
	bulk      func(client.Object) bool
	wakeAt    func(client.Object) time.Time
	key       func(client.Object) types.NamespacedName // nil if the object's own key gives its slot
	period    func(client.Object) time.Duration
	phase     func(client.Object) float64
	checks    func(client.Object) []Check
	lane      func(client.Object) string
	ready     func(client.Object) bool // nil if Kind.Ready is not set
	needs     func(client.Object) []string
	provides  func(client.Object) []string
	affects   func(was, is client.Object) []string // nil if Kind.Affects is not set
	trim      func(client.Object) client.Object
	summarize func(client.Object) client.Object // nil if Kind.Summary is not set
	onChange  func()

	finalizesMalformed bool

	// plain is nil unless the kind is from a [Builder].
	plain *plainKind
	// ownLane is the lane of the objects that name none.
	ownLane string

	// callbacks call each of the functions above, and return its panic.
	callbacks   []func(client.Object) error
	hasPanicked atomic.Bool

	slotLabel string
	// namespaces are those that are watched one by one, or only [metav1.NamespaceAll].
	namespaces []string

	mapping *meta.RESTMapping
	rest    rest.Interface
	// fleetWide has the objects that are in no shard's cache: those without a valid slot, or all of
	// a kind that is shared whole. It is nil for a kind that is not reconciled.
	fleetWide *informer
	// shared has what other objects refer to. It is fleetWide, or holds summaries, or is nil if the kind is not shared.
	shared *informer
	// feeds fill the shards' caches, one for each of the namespaces. There are none unless the kind is sharded.
	feeds []*feed
}

// sharded reports whether shards have caches of the kind.
func (k *kind) sharded() bool { return k.fleetWide != k.shared }

func (k *kind) namespaced() bool { return k.mapping.Scope.Name() == meta.RESTScopeNameNamespace }

// Register adds a kind to a fleet that is not running yet. The object only gives the
// type. If the API server does not serve it, the error satisfies [meta.IsNoMatchError].
func Register[T client.Object](f *Fleet, object T, k Kind[T]) (*Cache[T], error) {
	onlyCached := k.Shared && k.Reconciler == nil && k.Due == nil
	switch {
	case !onlyCached && (k.Reconciler == nil || k.Due == nil):
		return nil, fmt.Errorf("kind %T needs a Reconciler and Due", object)
	case !k.Shared && (k.OnChange != nil || k.Summary != nil || k.Affects != nil):
		return nil, fmt.Errorf("kind %T must be Shared to have OnChange, Summary or Affects", object)
	}
	erased, err := eraseKind(f, object, k, nil)
	if err != nil {
		return nil, err
	}
	if onlyCached {
		f.watched = append(f.watched, erased)
	} else {
		f.kinds = append(f.kinds, erased)
	}
	return &Cache[T]{fleet: f, kind: erased}, nil
}

// Watch caches a kind on every replica, as if it were [Kind.Shared], but neither labels nor
// reconciles it. Other kinds can list the names that provides returns in their [Kind.Needs].
func Watch[T client.Object](f *Fleet, object T, provides func(T) []string) (*Cache[T], error) {
	return Register(f, object, Kind[T]{Shared: true, Provides: provides})
}

func eraseKind[T client.Object](f *Fleet, object T, k Kind[T], plain *plainKind) (*kind, error) {
	gvk, err := apiutil.GVKForObject(object, f.opts.Scheme)
	if err != nil {
		return nil, err
	}
	erased := &kind{name: gvk.Kind, log: f.opts.Logger, finalizer: k.Finalizer, finalizesMalformed: k.FinalizesMalformed, selector: k.Selector, empty: object, onChange: k.OnChange}
	erased.due, erased.wakeAt, erased.checks = erase(erased, "Due", k.Due), erase(erased, "WakeAt", k.WakeAt), erase(erased, "Checks", k.Checks)
	erased.period, erased.phase, erased.lane = erase(erased, "Period", k.Period), erase(erased, "Phase", k.Phase), erase(erased, "Lane", k.Lane)
	erased.needs, erased.provides, erased.trim = erase(erased, "Needs", k.Needs), erase(erased, "Provides", k.Provides), eraseTrim(erased, k.Trim)
	erased.bulk = erase(erased, "Bulk", k.Bulk)
	if k.Reconciler != nil {
		erased.reconcile = func(ctx context.Context, obj client.Object) (ctrl.Result, error) {
			return k.Reconciler.Reconcile(ctx, obj.(T))
		}
	}
	if k.Selector == nil {
		erased.selector = labels.Everything()
	} else if _, selects := k.Selector.Requirements(); !selects {
		return nil, fmt.Errorf("the Selector of kind %s matches nothing", gvk.Kind)
	}
	if k.Ready != nil {
		erased.ready = erase(erased, "Ready", k.Ready)
	}
	if k.Key != nil {
		erased.key = erase(erased, "Key", k.Key)
	}
	if k.Summary != nil {
		erased.summarize = eraseSummary(erased, k.Summary)
	}
	if k.Affects != nil {
		erased.affects = eraseAffects(erased, k.Affects)
	}
	erased.mapping, err = f.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, fmt.Errorf("looking up kind %s: %w", gvk.Kind, err)
	}
	if plain != nil {
		// As with a manager, each controller has its own workers.
		erased.plain, erased.ownLane = plain, erased.mapping.Resource.GroupResource().String()
	}
	erased.slotLabel, erased.namespaces = f.opts.SlotLabel, f.opts.Namespaces
	if len(erased.namespaces) == 0 || !erased.namespaced() {
		erased.namespaces = []string{metav1.NamespaceAll}
	}
	if err := f.connect(erased, k.Shared); err != nil {
		return nil, fmt.Errorf("making a client for kind %s: %w", gvk.Kind, err)
	}
	return erased, nil
}
