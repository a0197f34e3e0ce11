// Package controller reconciles the Forgejo kinds.
//
// One lifecycle owns the flow: pause, tenancy, crash-safe creation, adoption, drift,
// deletion, conditions and Events. A kind only says how to find, compare and change
// its object on the server; see [external] and [remote].
package controller

import (
	"cmp"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
)

// controllers holds what the kinds share.
type controllers struct {
	kube          client.Client
	recorder      record.EventRecorder
	connections   *connections
	instances     *reconcile.Cache[*v1alpha1.ForgejoInstance]
	organizations *reconcile.Cache[*v1alpha1.ForgejoOrganization]
	repositories  *reconcile.Cache[*v1alpha1.ForgejoRepository]
	metrics       metrics
	// kinds are those that an instance's resources can be of.
	kinds []managedKind
}

// Register adds the Forgejo kinds to the fleet, whose resync period is given.
func Register(fleet *reconcile.Fleet, recorder record.EventRecorder, registry prometheus.Registerer, resyncPeriod time.Duration) error {
	c := &controllers{kube: fleet.Client(), recorder: recorder, metrics: newMetrics(registry)}
	c.connections = newConnections(fleet, c.metrics.requests)
	c.kinds = []managedKind{organizationKind, repositoryKind}
	fleet.OnTrouble(c.checkInstancesOf)

	var errs [3]error
	c.instances, errs[0] = reconcile.Register(fleet, &v1alpha1.ForgejoInstance{}, reconcile.Kind[*v1alpha1.ForgejoInstance]{
		Reconciler: instanceReconciler{c},
		Due:        instanceDue,
		Period: func(instance *v1alpha1.ForgejoInstance) time.Duration {
			return min(cmp.Or(resyncPeriodOf(instance), resyncPeriod), probePeriod(instance))
		},
		// Its check must get through when all the server's workers hang.
		Lane:      func(instance *v1alpha1.ForgejoInstance) string { return instanceName(instance.Name) },
		Ready:     func(instance *v1alpha1.ForgejoInstance) bool { return instanceSubject(instance).isReady() },
		Finalizer: v1alpha1.Finalizer,
		Shared:    true,
		Provides:  func(instance *v1alpha1.ForgejoInstance) []string { return []string{instanceName(instance.Name)} },
		OnChange:  func() { c.connections.follow(c.instances.List()) },
	})

	organizations := lifecycleOf(c, organizationKind, newOrganization)
	organizations.Shared, organizations.Provides, organizations.Phase = true, organizationNames, organizationPhase
	c.organizations, errs[1] = reconcile.Register(fleet, &v1alpha1.ForgejoOrganization{}, organizations)

	repositories := lifecycleOf(c, repositoryKind, newRepository)
	repositories.Provides, repositories.Phase = repositoryNames, repositoryPhase
	c.repositories, errs[2] = reconcile.Register(fleet, &v1alpha1.ForgejoRepository{}, repositories)
	return errors.Join(errs[:]...)
}

func resyncPeriodOf(instance *v1alpha1.ForgejoInstance) time.Duration {
	if instance == nil || instance.Spec.ResyncPeriod == nil {
		return 0
	}
	return instance.Spec.ResyncPeriod.Duration
}
