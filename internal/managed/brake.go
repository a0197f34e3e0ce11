package managed

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/brake"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A deletion passes its namespace's brake, if a policy gives that one, and then the instance's. Below, a brake is
// named by its namespace, and the instance's by "".
//
// A release is a value of the instance's annotation for a brake. A deletion that is held records the release of
// that moment. A new release thus frees exactly the deletions that were waiting, and no clock has a say.

func releaseOf(instance *v1alpha1.ForgejoInstance, namespace string) string {
	return digest.Shorten(instance.Annotations[brake.ReleaseAnnotation(namespace)])
}

// A hold is the brake that holds a deletion, with its release at that time.
type hold struct{ namespace, release string }

// holdOf returns nil unless the status says that the deletion is held.
func holdOf(m resource.Managed) *hold {
	switch status := m.Status.Brake; {
	case status == nil || !status.Held:
		return nil
	case status.Namespace != nil:
		return &hold{m.Object.GetNamespace(), status.Namespace.Release}
	default:
		return &hold{"", status.Release}
	}
}

// releasedOn does not ask the policies, because one that has gone missing is no order to delete.
func (h *hold) releasedOn(instance *v1alpha1.ForgejoInstance) bool {
	release := releaseOf(instance, h.namespace)
	return release != "" && release != h.release || h.namespace == "" && brake.Limit(instance) == 0
}

// held returns a problem while the resource's deletion waits for a release, as far as the caches tell.
func (v *view) held() *problem.Problem {
	h := holdOf(v.Managed)
	if h == nil || v.instance == nil || v.terminating() && v.deletionPolicy() != v1alpha1.DeletionDelete || h.releasedOn(v.instance) {
		return nil
	}
	return v.deletionHeld(h, v.objectName())
}

// objectName is such as "repository acme/website".
func (v *view) objectName() string {
	return v.kind.Noun + " " + cmp.Or(v.Status.RemoteName, v.wantedName())
}

func (v *view) gainedRelease() bool {
	return v.Conditions().Ready().Reason == v1alpha1.ReasonDeletionHeld && v.held() == nil
}

func (v *view) deletionHeld(h *hold, object string) *problem.Problem {
	name, annotation := v.instanceName(), brake.ReleaseAnnotation(h.namespace)
	if h.namespace != "" {
		return problem.Stalled(v1alpha1.ReasonDeletionHeld, "namespace %s went past the maxDeletionsPerHour that a ForgejoNamespacePolicy gives it on %s, and its deletions are held since, "+
			"so %s is still there; to delete all that are held in this namespace, have an administrator set the instance's annotation %s to any new value",
			h.namespace, name, object, annotation).On(name)
	}
	return problem.Stalled(v1alpha1.ReasonDeletionHeld, "%s went past its maxDeletionsPerHour and holds all deletions since, so %s is still there; to delete all that are held, "+
		"set the instance's annotation %s to any new value", name, object, annotation).On(name)
}

// anyHeld reports whether any of an instance's resources waits for a brake's next release.
func (e *Engine) anyHeld(ctx context.Context, instance *v1alpha1.ForgejoInstance, namespace string) (bool, error) {
	for _, k := range e.kinds {
		held, err := e.list(ctx, k, client.InNamespace(namespace), client.MatchingFields{crds.FieldBrakeHeld: "true", crds.FieldInstance: instance.Name})
		// A kind whose CRD has been deleted has no resources.
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("listing the deletions that are held: %w", err)
		}
		for _, obj := range held {
			h := holdOf(k.trusted(obj))
			if h != nil && h.namespace == namespace && !h.releasedOn(instance) && controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
				return true, nil
			}
		}
	}
	return false, nil
}

// checkBrake returns nil if the object may be deleted. A deletion that has to be retried is counted once.
func (g *guard) checkBrake(ctx context.Context, object string) error {
	if g.dryRun {
		return nil
	}
	var err error
	if h := holdOf(g.Managed); h != nil {
		err = g.checkRelease(ctx, h)
	} else if g.Status.Brake == nil {
		err = g.countDeletion(ctx)
	}
	if h := holdOf(g.Managed); err == nil && h != nil {
		return g.deletionHeld(h, object)
	}
	return err
}

// checkRelease ends the hold if it has been released.
func (g *guard) checkRelease(ctx context.Context, h *hold) error {
	// The cached instance may be older than the one that the deletion was held under.
	current := &v1alpha1.ForgejoInstance{}
	if err := g.engine.kube.Get(ctx, client.ObjectKeyFromObject(g.instance), current); err != nil {
		return fmt.Errorf("reading the instance: %w", err)
	}
	if !h.releasedOn(current) {
		return nil
	}
	if h.namespace == "" {
		g.Status.Brake.Held = false
		return nil
	}
	// Counting what an administrator has released would engage the instance's brake for everybody.
	verdict, err := g.engine.brake.Pass(ctx, current)
	if err == nil {
		g.recordVerdict(verdict, "")
	}
	return err
}

// countDeletion asks the namespace's brake first, so that what it holds is not counted against the instance.
func (g *guard) countDeletion(ctx context.Context) error {
	ownLimit := g.rules().MaxDeletionsPerHour(g.instance.Name)
	if ownLimit == 0 && brake.Limit(g.instance) == 0 {
		return nil
	}
	if ownLimit > 0 {
		namespace, known := g.engine.opts.Namespaces.Get(client.ObjectKey{Name: g.namespace()})
		if !known {
			namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: g.namespace()}}
		}
		verdict, err := g.engine.brake.AdmitIn(ctx, g.instance, namespace, ownLimit)
		if err != nil {
			return err
		}
		if verdict.Held {
			g.recordVerdict(verdict, g.namespace())
			return nil
		}
	}
	verdict, err := g.engine.brake.Admit(ctx, g.instance)
	if err == nil {
		g.recordVerdict(verdict, "")
	}
	return err
}

// recordVerdict fills in Held and Release for either brake, so that a replica of an earlier release holds the deletion too.
func (g *guard) recordVerdict(verdict brake.Verdict, namespace string) {
	g.Status.Brake = &v1alpha1.BrakeStatus{Held: verdict.Held, Release: releaseOf(verdict.Instance, "")}
	heldBy := "instance"
	if namespace != "" {
		heldBy = "namespace"
		g.Status.Brake.Namespace = &v1alpha1.NamespaceBrakeStatus{Release: releaseOf(verdict.Instance, namespace)}
	}
	if verdict.Held {
		g.engine.opts.Metrics.DeletionsHeld.WithLabelValues(heldBy, g.namespace()).Inc()
	}
}
