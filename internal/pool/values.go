package pool

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// The pool has two authors: whoever installs the fleet, through a ConfigMap of values, and
// whoever edits the pool. The status remembers the values that were last applied, and only
// one that has changed since overwrites the spec. Flags could not do this: during a rollout,
// replicas have different ones.

// valuesKey is where the ConfigMap has a ShardPool's spec, as YAML.
const valuesKey = "spec"

func parseValues(from *corev1.ConfigMap) (*v1alpha1.ShardPoolSpec, error) {
	var values v1alpha1.ShardPoolSpec
	// An older replica ignores the fields of a newer release.
	if err := yaml.Unmarshal([]byte(from.Data[valuesKey]), &values); err != nil {
		return nil, fmt.Errorf("ConfigMap %s must have a ShardPool's spec under the key %q: %w", from.Name, valuesKey, err)
	}
	if values.Shards == 0 {
		return nil, fmt.Errorf("ConfigMap %s must have a ShardPool's spec under the key %q, such as \"shards: 32\"", from.Name, valuesKey)
	}
	return &values, nil
}

func (p *Pool) readValues(ctx context.Context) (*v1alpha1.ShardPoolSpec, error) {
	var from corev1.ConfigMap
	if err := p.kube.Get(ctx, client.ObjectKey{Namespace: p.opts.Namespace, Name: p.opts.Values}, &from); err != nil {
		return nil, fmt.Errorf("reading the pool's values (see --pool-values): %w", err)
	}
	return parseValues(&from)
}

// withChanges returns the spec with those values that differ from the applied ones, or with all if none were applied.
func withChanges(spec v1alpha1.ShardPoolSpec, applied, values *v1alpha1.ShardPoolSpec) v1alpha1.ShardPoolSpec {
	if applied == nil {
		return *values
	}
	takeIfChanged(&spec.Shards, applied.Shards, values.Shards)
	takeIfChanged(&spec.ObjectsPerReplica, applied.ObjectsPerReplica, values.ObjectsPerReplica)
	takeIfChanged(&spec.Warm, applied.Warm, values.Warm)
	takeIfChanged(&spec.MaxReplicas, applied.MaxReplicas, values.MaxReplicas)
	takeIfChanged(&spec.MaxReconcilesPerTenant, applied.MaxReconcilesPerTenant, values.MaxReconcilesPerTenant)
	takeIfChanged(&spec.MaxDegraded, applied.MaxDegraded, values.MaxDegraded)
	takeIfChanged(&spec.UnreadyGracePeriod, applied.UnreadyGracePeriod, values.UnreadyGracePeriod)
	return spec
}

func takeIfChanged[T any](field *T, was, is T) {
	if !equality.Semantic.DeepEqual(was, is) {
		*field = is
	}
}

// applyValues reads the values after the pool, so they are never older than those applied to
// it. Both writes are compare-and-swaps, and after a crash between them the first changes nothing.
func (p *Pool) applyValues(ctx context.Context) error {
	pool, err := p.ensure(ctx)
	if err != nil {
		return err
	}
	values, err := p.readValues(ctx)
	if err != nil || equality.Semantic.DeepEqual(values, pool.Status.AppliedValues) {
		return err
	}
	before := pool.DeepCopy()
	if pool.Spec = withChanges(pool.Spec, pool.Status.AppliedValues, values); !equality.Semantic.DeepEqual(pool.Spec, before.Spec) {
		if err := p.kube.Patch(ctx, pool, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("applying the values of ConfigMap %s to the ShardPool: %w", p.opts.Values, err)
		}
	}
	pool.Status.AppliedValues = values
	if err := p.kube.Status().Update(ctx, pool); err != nil {
		return fmt.Errorf("recording the applied values: %w", err)
	}
	p.seen(pool)
	return nil
}
