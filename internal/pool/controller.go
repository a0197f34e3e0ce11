package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A Controller connects the ShardPool to a fleet.
type Controller struct {
	pool  *Pool
	fleet *reconcile.Fleet
	cache *reconcile.Cache[*v1alpha1.ShardPool]
	// following keeps an older version of the pool from being handed over after a newer one.
	following sync.Mutex

	values     watched[*corev1.ConfigMap]
	deployment watched[*appsv1.Deployment]

	mu sync.Mutex // guards tooManySince
	// tooManySince is when the Deployment became larger than the pool wants, or zero.
	tooManySince time.Time
}

// Register adds the ShardPool kind to the fleet.
func (p *Pool) Register(fleet *reconcile.Fleet, config *rest.Config, registry prometheus.Registerer) (*Controller, error) {
	core, errCore := coreclient.NewForConfig(config)
	apps, errApps := appsclient.NewForConfig(config)
	if err := errors.Join(errCore, errApps); err != nil {
		return nil, fmt.Errorf("making a Kubernetes client: %w", err)
	}
	c := &Controller{
		pool: p, fleet: fleet,
		values:     watch(core.RESTClient(), "configmaps", p.opts.Namespace, p.opts.Values, &corev1.ConfigMap{}),
		deployment: watch(apps.RESTClient(), "deployments", p.opts.Namespace, p.opts.Deployment, &appsv1.Deployment{}),
	}
	p.registerMetrics(registry)

	var err error
	c.cache, err = reconcile.Register(fleet, &v1alpha1.ShardPool{}, reconcile.Kind[*v1alpha1.ShardPool]{
		Reconciler: c,
		Due: func(pool *v1alpha1.ShardPool) queue.Class {
			if c.outdated(pool) != nil || c.resize(pool) > 0 {
				return queue.Edit
			}
			return queue.None
		},
		Period:   func(*v1alpha1.ShardPool) time.Duration { return time.Minute },
		Lane:     func(*v1alpha1.ShardPool) string { return "pool" },
		Shared:   true,
		OnChange: func() { c.follow() },
	})
	return c, err
}

// follow hands the cached pool's settings to the fleet, and reports whether the pool is this fleet's.
func (c *Controller) follow() bool {
	c.following.Lock()
	defer c.following.Unlock()
	pool, ok := c.cache.Get(key)
	if !ok || pool.Status.Namespace != c.pool.opts.Namespace {
		return false
	}
	c.pool.seen(pool)
	c.fleet.SetTenantLimit(int(pool.Spec.MaxReconcilesPerTenant))
	c.fleet.SetResyncMultipliers(multipliers(pool.Status.Overloaded))
	c.fleet.SetPartMultipliers(partMultipliers(pool.Status.Overloaded))
	c.fleet.PauseResync(pool.Status.ResyncPaused)
	// The schema admits no count that would be refused.
	return c.fleet.SetShards(c.pool.Shards()) == nil
}

// Run makes the pool again if it is deleted, applies changed values, and has its status follow
// the Leases and the Deployment, every two seconds, as often as a heartbeat brings news. It ends with ctx, or with a [ForeignError].
func (c *Controller) Run(ctx context.Context) error {
	var watches sync.WaitGroup
	defer watches.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watches.Go(func() { c.values.run(ctx) })
	watches.Go(func() { c.deployment.run(ctx) })

	var retryValuesAt time.Time
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if c.follow() {
			c.cache.Recheck(key)
			if time.Now().After(retryValuesAt) && !c.followValues(ctx) {
				retryValuesAt = time.Now().Add(30 * time.Second)
			}
			continue
		}
		attemptCtx, cancel := context.WithTimeout(ctx, 10*time.Second)
		_, err := c.pool.ensure(attemptCtx)
		cancel()
		if _, foreign := errors.AsType[*ForeignError](err); foreign {
			return err
		} else if err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Could not restore the ShardPool")
		}
	}
}

// followValues reports whether the values are applied, or soon will be.
func (c *Controller) followValues(ctx context.Context) bool {
	from, ok := c.values.get()
	if !ok {
		return true
	}
	values, err := parseValues(from)
	if err == nil && !equality.Semantic.DeepEqual(values, c.pool.seen(nil).Status.AppliedValues) {
		err = c.pool.applyValues(ctx)
	}
	if err == nil || apierrors.IsConflict(err) || ctx.Err() != nil {
		return true
	}
	logr.FromContextOrDiscard(ctx).Error(err, "Could not apply the pool's values")
	return false
}

// outdated returns the status that the pool should have, or nil if it has it.
func (c *Controller) outdated(pool *v1alpha1.ShardPool) *v1alpha1.ShardPoolStatus {
	status := statusOf(pool, c.fleet.Status(), deployment{c.replicas(), c.pool.opts.Deployment != "" && !c.pool.opts.Autoscaled})
	if pool.Status.Namespace != c.pool.opts.Namespace || equality.Semantic.DeepEqual(status, &pool.Status) {
		return nil
	}
	return status
}

// Reconcile writes the pool's status, and sizes the Deployment.
func (c *Controller) Reconcile(ctx context.Context, pool *v1alpha1.ShardPool) (ctrl.Result, error) {
	if status := c.outdated(pool); status != nil {
		pool.Status = *status
		if err := c.fleet.Client().Status().Update(ctx, pool); err != nil {
			return ctrl.Result{}, fmt.Errorf("writing the status: %w", err)
		}
	}
	if replicas := c.resize(pool); replicas > 0 {
		return ctrl.Result{}, c.scale(ctx, pool, replicas)
	}
	return ctrl.Result{}, nil
}
