package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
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
}

// Register adds the ShardPool kind to the fleet.
func (p *Pool) Register(fleet *reconcile.Fleet) (c *Controller, err error) {
	c = &Controller{pool: p, fleet: fleet}
	c.cache, err = reconcile.Register(fleet, &v1alpha1.ShardPool{}, reconcile.Kind[*v1alpha1.ShardPool]{
		Reconciler: c,
		Due: func(pool *v1alpha1.ShardPool) queue.Class {
			if c.outdated(pool) != nil {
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
	if !ok || pool.Status.Namespace != c.pool.namespace {
		return false
	}
	c.pool.seen(pool)
	c.fleet.SetTenantLimit(int(pool.Spec.MaxReconcilesPerTenant))
	c.fleet.SetResyncMultipliers(multipliers(pool.Status.Overloaded))
	// The schema admits no count that would be refused.
	return c.fleet.SetShards(c.pool.Shards()) == nil
}

// Run makes the pool again if it is deleted, and has its status follow the Leases, at
// most once a second. It ends with ctx, or with a [ForeignError].
func (c *Controller) Run(ctx context.Context) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if c.follow() {
			c.cache.Recheck(key)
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

// outdated returns the status that the pool should have, or nil if it has it.
func (c *Controller) outdated(pool *v1alpha1.ShardPool) *v1alpha1.ShardPoolStatus {
	status := statusOf(pool, c.fleet.Status())
	if pool.Status.Namespace != c.pool.namespace || equality.Semantic.DeepEqual(status, &pool.Status) {
		return nil
	}
	return status
}

// Reconcile writes the pool's status.
func (c *Controller) Reconcile(ctx context.Context, pool *v1alpha1.ShardPool) (ctrl.Result, error) {
	if status := c.outdated(pool); status != nil {
		pool.Status = *status
		if err := c.fleet.Client().Status().Update(ctx, pool); err != nil {
			return ctrl.Result{}, fmt.Errorf("writing the status: %w", err)
		}
	}
	return ctrl.Result{}, nil
}
