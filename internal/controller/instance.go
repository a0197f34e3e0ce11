package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

const instanceKind = "ForgejoInstance"

func instanceName(name string) string { return instanceKind + " " + name }

func instanceSubject(instance *v1alpha1.ForgejoInstance) subject {
	return subject{instance, &instance.Status.ReconcileStatus}
}

func instanceDue(instance *v1alpha1.ForgejoInstance) queue.Class {
	if s := instanceSubject(instance); !s.released() && s.edited() {
		return queue.Edit
	}
	return queue.None
}

// probePeriod is the longest time between two checks of a server. While it is down,
// they stand in for all its resources' retries.
func probePeriod(instance *v1alpha1.ForgejoInstance) time.Duration {
	if instanceSubject(instance).ready().Reason == v1alpha1.ReasonInstanceUnreachable {
		return 10 * time.Second
	}
	return secretTTL
}

// checkInstancesOf has a server checked now, because some replica's requests to it are failing.
func (c *Controllers) checkInstancesOf(server string) {
	for _, instance := range c.instances.List() {
		if instanceSubject(instance).isReady() && c.connections.server(instance.Name) == server {
			c.instances.Wake(client.ObjectKeyFromObject(instance))
		}
	}
}

// instanceReconciler checks that a server answers and takes the token. Other resources
// send it nothing while it does not.
type instanceReconciler struct{ *Controllers }

func (c instanceReconciler) Reconcile(ctx context.Context, instance *v1alpha1.ForgejoInstance) (ctrl.Result, error) {
	r := c.reporterFor(instanceKind, instanceSubject(instance))
	switch {
	case r.released():
		return ctrl.Result{}, nil
	case r.forceOrphaned():
		return ctrl.Result{}, r.release(ctx)
	case r.paused():
		return ctrl.Result{}, r.conclude(ctx, paused("this resource"), "")
	}

	var inUse error
	if r.deleting() {
		if inUse = c.checkUnused(ctx, instance); inUse == nil {
			return ctrl.Result{}, r.release(ctx)
		}
	}
	// The resources that hold up its deletion still need to know whether the server works.
	err := c.probe(ctx, instance)
	if err == nil {
		err = inUse
	}
	status := instance.Status
	return ctrl.Result{}, r.conclude(ctx, err, fmt.Sprintf("%s %s accepts the token of %s", status.Flavour, status.Version, status.Account))
}

func (c instanceReconciler) probe(ctx context.Context, instance *v1alpha1.ForgejoInstance) error {
	// All the server's resources go by the verdict, so it does not queue behind them.
	ctx = ratelimit.WithPriority(ctx, ratelimit.Urgent)
	c.connections.expire(instance.Name)
	api, err := c.connections.client(ctx, instance, instanceKind)
	if err != nil {
		return err
	}
	version, err := api.Version(ctx)
	if err != nil {
		return probeProblem(err)
	}
	account, err := api.Self(ctx)
	if err != nil {
		return probeProblem(err)
	}
	status := &instance.Status
	status.Flavour, status.Version, status.Account, status.Admin = version.Flavour(), shorten(version.Version), shorten(account.Login), &account.IsAdmin
	return nil
}

// probeProblem reads a failure as the instance's: here no refusal can be about a spec or an object.
func probeProblem(err error) error {
	failure, ok := errors.AsType[*forgejo.Error](err)
	switch {
	case !ok || failure.Status == http.StatusUnauthorized:
		return err
	case failure.Status == http.StatusForbidden:
		return passing(v1alpha1.ReasonUnauthorized, "the server does not let the token read its own account (%v); "+
			"it needs the scopes read:user, write:organization and write:repository, and an account that can sign in", failure)
	default:
		return unreachable(failure)
	}
}

// checkUnused returns a problem while any resource is bound to the instance.
func (c instanceReconciler) checkUnused(ctx context.Context, instance *v1alpha1.ForgejoInstance) error {
	for _, kind := range c.kinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind.name + "List"))
		err := c.kube.List(ctx, &list, client.MatchingFields{"spec.instanceRef.name": instance.Name}, client.Limit(1))
		// A kind whose CRD has been deleted has no resources.
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("listing the instance's resources: %w", err)
		}
		if len(list.Items) > 0 {
			return passing(v1alpha1.ReasonDeletionBlocked, "resources are still bound to this instance; delete them, or set the annotation %s to \"true\"; "+
				"kubectl get %s -A --field-selector spec.instanceRef.name=%s lists some", v1alpha1.AnnotationForceOrphan, kind.plural, instance.Name)
		}
	}
	return nil
}
