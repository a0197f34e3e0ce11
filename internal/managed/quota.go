package managed

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A quota is kept as any [claim] is. A create or an adoption is in the stored status before the namespace's resources
// are counted, so of two that would together pass the cap, on any replicas, at least one sees the other and withdraws.

// checkQuota returns a problem if the namespace may have no further object of the kind. id is 0 for an object that is yet to be created.
func (v *view) checkQuota(ctx context.Context, id int64) error {
	if v.generated || v.Owns() || v.instance == nil {
		return nil
	}
	quota := v.rules().Quota(v.kind.Name, v.instance.Name)
	if quota == nil {
		return nil
	}
	all, err := v.engine.list(ctx, v.kind, client.InNamespace(v.namespace()))
	if err != nil {
		return fmt.Errorf("counting the namespace's resources: %w", err)
	}
	owned, claimed := 0, 0
	for _, obj := range all {
		other := v.kind.trusted(obj)
		switch elsewhere := !v.onSameServer(other) && v.engine.serverOf(other.Spec) != v.engine.serverOf(v.Spec); {
		case obj.GetUID() == v.Object.GetUID(), elsewhere, other.Conditions().Finalized(), standard.IsGenerated(obj):
		case id != 0 && other.Status.ID == id:
			// The object only passes to a resource with another name.
		case other.Owns(), resource.Lacks(obj, "status.origin"):
			owned++
		case other.Status.Origin == v1alpha1.OriginClaiming, slices.ContainsFunc(other.Status.Creates, isRecorded):
			claimed++
		}
	}
	switch {
	case owned >= quota.Max:
		return problem.Transient(v1alpha1.ReasonQuotaExceeded, "namespace %s has reached the quota of %d that %s gives it for the kind %s on %s; "+
			"delete a resource that it no longer needs, or have the quota raised", v.namespace(), quota.Max, quota.Rule, v.kind.Name, v.instanceName())
	case owned+claimed >= quota.Max:
		return problem.Transient(v1alpha1.ReasonQuotaExceeded, "other resources in namespace %s are creating or adopting the last objects that its quota of %d for the kind %s allows; "+
			"this is retried", v.namespace(), quota.Max, v.kind.Name)
	default:
		return nil
	}
}
