// Package repositorystandard reconciles ForgejoRepositoryStandards. A standard is in force as soon as a replica sees it, and
// each repository's own reconcile applies it. What is left for here is to count, and to give undeclared repositories resources.
package repositorystandard

import (
	"context"
	"maps"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

type object = v1alpha1.ForgejoRepositoryStandard

// A Reconciler reconciles the standards, and collects their metric.
type Reconciler struct {
	Reporter    conditions.Reporter
	Connections *connection.Pool
	// Peers may be nil, and so may EachShard, which is [peer.Peers.EachShard].
	Peers      listcache.Peers
	EachShard  func(context.Context, func([]*v1alpha1.ForgejoRepository) error) error
	Instances  host.TypedCache[*v1alpha1.ForgejoInstance]
	Namespaces host.TypedCache[*corev1.Namespace]
	// ResyncPeriod is the fleet's.
	ResyncPeriod time.Duration

	host  host.Host
	cache host.TypedCache[*object]

	mu       sync.Mutex // guards everything below
	compiled standard.Set
	revision uint64
	surveys  map[string]*survey // by instance
	// counts are those in the statuses, by standard.
	counts map[string]v1alpha1.ForgejoRepositoryStandardStatus
}

// AddTo registers the kind.
func (r *Reconciler) AddTo(h host.Host) (err error) {
	r.host, r.surveys, r.counts = h, map[string]*survey{}, map[string]v1alpha1.ForgejoRepositoryStandardStatus{}
	r.cache, err = host.Add(h, &object{}, reconcile.Kind[*object]{
		Reconciler: r,
		Due:        r.due,
		WakeAt:     wakeAt,
		Checks:     r.checks,
		Key:        func(*object) types.NamespacedName { return placement.Standards },
		Lane:       func(obj *object) string { return r.Connections.Server(obj.Spec.InstanceRef.Name) },
		Ready:      func(obj *object) bool { return conditionsOf(obj).IsReady() },
		Needs:      func(obj *object) []string { return []string{resource.Instance(obj.Spec.InstanceRef.Name)} },
		Shared:     true,
		Provides:   func(*object) []string { return []string{resource.StandardKind} },
		// Every repository needs the policies, so that name reaches them without an index of its own.
		Affects:  func(_, _ *object) []string { return []string{resource.PolicyKind} },
		Trim:     func(obj *object) { resource.Trim(obj) },
		Summary:  summarize,
		OnChange: r.forgetGone,
	})
	return err
}

func summarize(obj *object) *object {
	summary := &object{ObjectMeta: metav1.ObjectMeta{Generation: obj.Generation}, Spec: obj.Spec}
	if standard.IsPaused(obj) {
		summary.Annotations = map[string]string{v1alpha1.AnnotationPaused: ""}
	}
	return summary
}

// Current returns the standards as the cache has them now.
func (r *Reconciler) Current() standard.Set {
	r.mu.Lock()
	defer r.mu.Unlock()
	if revision, known := r.cache.Revision(); !known || revision != r.revision {
		r.compiled, r.revision = r.compiled.With(r.cache.List()), revision
	}
	return r.compiled
}

func (r *Reconciler) forgetGone() {
	current := r.Current()
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.counts, func(name string, _ v1alpha1.ForgejoRepositoryStandardStatus) bool { return current.Named(name) == nil })
	maps.DeleteFunc(r.surveys, func(instance string, _ *survey) bool { return len(current.Where(isFor(instance))) == 0 })
}

func isFor(instance string) func(*standard.Standard) bool {
	return func(s *standard.Standard) bool { return s.Spec.InstanceRef.Name == instance }
}

func conditionsOf(obj *object) conditions.Conditions {
	return conditions.Of(obj, &obj.Status.ReconcileStatus)
}

// instanceOf returns nil if there is no such instance.
func (r *Reconciler) instanceOf(obj *object) *v1alpha1.ForgejoInstance {
	instance, _ := r.Instances.Get(client.ObjectKey{Name: obj.Spec.InstanceRef.Name})
	return instance
}

func (r *Reconciler) due(obj *object) queue.Class {
	switch c := conditionsOf(obj); {
	case c.Edited():
		return queue.Edit
	case c.Ready().Reason == v1alpha1.ReasonInstanceNotFound && r.instanceOf(obj) != nil:
		return queue.Retry
	default:
		return queue.None
	}
}

// wakeAt has each new holder carry on with a rollout.
func wakeAt(obj *object) time.Time {
	if conditionsOf(obj).Ready().Reason == v1alpha1.ReasonRollingOut {
		return obj.CreationTimestamp.Time
	}
	return time.Time{}
}

// checks are all alike. They are the survey's clock, and are stretched together with the resyncs whose pages it shares.
func (r *Reconciler) checks(obj *object) (checks []reconcile.Check) {
	for i := range steps {
		checks = append(checks, reconcile.Check{
			Name: strconv.Itoa(i), Part: resource.Settings, Period: resource.ResyncPeriod(r.instanceOf(obj), resource.Settings),
			Phase: listcache.BlockPhase(obj.Spec.InstanceRef.Name, 1) + float64(i)/steps,
		})
	}
	return checks
}

// Reconcile implements [ctrl.ObjectReconciler].
func (r *Reconciler) Reconcile(ctx context.Context, obj *object) (ctrl.Result, error) {
	w := r.Reporter.Writer(resource.StandardKind, conditionsOf(obj))
	defer r.noteCounts(w)
	instance, name := r.instanceOf(obj), resource.Instance(obj.Spec.InstanceRef.Name)
	if instance == nil {
		setCounts(&obj.Status, standard.Tally{})
		return ctrl.Result{}, w.Conclude(ctx, problem.Waiting(v1alpha1.ReasonInstanceNotFound, "%s does not exist; create it", name).On(name), "")
	}
	result, err := r.advance(ctx, obj, instance)
	if err != nil {
		return ctrl.Result{}, err
	}
	if result.tally != nil {
		setCounts(&obj.Status, *result.tally)
	} else if !w.Edited() {
		// What the status says is the best that is known.
		return r.again(ctx, obj, result.againIn), nil
	}
	return r.again(ctx, obj, result.againIn), w.Conclude(ctx, verdict(obj, result), describe(obj))
}

// again asks for another attempt. A check cannot, since it would only be repeated itself.
func (r *Reconciler) again(ctx context.Context, obj *object, after time.Duration) ctrl.Result {
	if r.host.Check(ctx) == "" {
		return ctrl.Result{RequeueAfter: after}
	}
	if after > 0 {
		r.cache.Wake(client.ObjectKeyFromObject(obj))
	}
	return ctrl.Result{}
}
