package managed

import (
	"cmp"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/brake"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/metrics"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/ring"
)

// Options are what the engine shares with the kinds that are not managed ones.
type Options struct {
	Host        host.Host
	Reporter    conditions.Reporter
	Connections *connection.Pool
	Metrics     metrics.Counters
	Instances   host.TypedCache[*v1alpha1.ForgejoInstance]
	Namespaces  host.TypedCache[*corev1.Namespace]
	// Policies returns the current ones.
	Policies func() *policy.Set
	// Standards returns the current ones.
	Standards func() standard.Set
	// Peers may be nil.
	Peers listcache.Peers
	// Namespace is the operator's own.
	Namespace string
}

// An Engine reconciles the managed kinds on one replica.
type Engine struct {
	opts   Options
	kube   client.Client
	hasher *secrets.Hasher
	brake  *brake.Brake
	kinds  []*kind
	// readings are of the Secrets that resyncs read.
	readings secrets.Readings

	// claimingMigration keeps this replica's workers from all claiming one free place.
	claimingMigration sync.Mutex
	// unsentMigrations has the start of each migration that may be on record although its request was never sent.
	unsentMigrations perResource[metav1.Time]
	// unstored has the fingerprints that a reconcile could not store, until the resource's next reconcile.
	unstored perResource[unstoredFingerprints]
}

// New adds the kinds to the host. They must include those that others can refer to.
func New(opts Options, kinds []AnyKind) (_ *Engine, err error) {
	e := &Engine{opts: opts, kube: opts.Host.Client()}
	e.hasher = &secrets.Hasher{Kube: e.kube, Namespace: opts.Namespace}
	e.brake = &brake.Brake{Kube: e.kube, Namespace: opts.Namespace, ReleaseOf: releaseOf, AnyHeld: e.anyHeld}
	for _, k := range kinds {
		err = errors.Join(err, k.register(e))
	}
	return e, err
}

// Refusal returns why tenancy refuses a resource of the named kind, as far as this replica's caches
// tell, or where it contradicts a standard, or what is wrong with its templates, or nil. What is still missing is no reason to refuse.
func (e *Engine) Refusal(kindName string, obj client.Object) error {
	k := e.kindNamed(kindName)
	if k == nil {
		return nil
	}
	v := e.view(k, k.trusted(obj))
	if refusal := v.refusal(); problem.IsRefusal(refusal.OrNil()) {
		return errors.New(refusal.Message)
	}
	return cmp.Or(v.checkStandards(), k.layout.Check(v.SecretTargets))
}

// SlotOf returns the slot of a resource of the named kind, if that is a managed one.
func (e *Engine) SlotOf(kindName string, obj client.Object) (slot int, ok bool) {
	k := e.kindNamed(kindName)
	if k == nil {
		return 0, false
	}
	key := placement.Key(obj, k.repository(obj))
	return ring.Slot(key.Namespace, key.Name), true
}

// kindNamed returns nil for a kind that is not a managed one.
func (e *Engine) kindNamed(name string) *kind {
	for _, k := range e.kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// instanceOf returns nil if there is no such instance.
func (e *Engine) instanceOf(spec *v1alpha1.ManagedSpec) *v1alpha1.ForgejoInstance {
	instance, _ := e.opts.Instances.Get(types.NamespacedName{Name: spec.InstanceRef.Name})
	return instance
}

// serverOf returns the normalized URL of the resource's instance, or "".
func (e *Engine) serverOf(spec *v1alpha1.ManagedSpec) string {
	return e.opts.Connections.Server(spec.InstanceRef.Name)
}

func conditionsOf(instance *v1alpha1.ForgejoInstance) conditions.Conditions {
	return conditions.Of(instance, &instance.Status.ReconcileStatus)
}

// perResource is what a replica remembers of some resources between their reconciles.
type perResource[V any] struct{ values sync.Map }

func (p *perResource[V]) put(uid types.UID, value V) { p.values.Store(uid, value) }
func (p *perResource[V]) forget(uid types.UID)       { p.values.Delete(uid) }

func (p *perResource[V]) get(uid types.UID) (V, bool) {
	stored, _ := p.values.Load(uid)
	value, ok := stored.(V)
	return value, ok
}
