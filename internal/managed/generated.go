package managed

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A generated resource never creates, renames or transfers. It follows its standards and its repository, and deletes itself
// when either is gone. It gives way to a resource that declares the repository by the ordinary handover.

var errRepositoryGone = problem.Stalled(v1alpha1.ReasonNotFound, "the repository that the resource was generated for is gone")

// A movedError is a generated resource's finding that its repository has another name or owner.
type movedError struct{ to remote.Identity }

func (e movedError) Error() string { return "the repository is now " + e.to.Name }

// wantedPolicy is Ignore if the generated resource should go.
func (v *view) wantedPolicy() v1alpha1.UndeclaredPolicy {
	switch repo := v.repository(); {
	case v.terminating(), v.Conditions().Paused(), v.instance != nil && conditionsOf(v.instance).Paused():
		return standard.GeneratedPolicy(repo)
	case v.instance == nil, v.instance.DeletionTimestamp != nil:
		return v1alpha1.UndeclaredIgnore
	default:
		return v.standards.PolicyFor(repo)
	}
}

// followStandards gives a generated resource the policy that they call for, or deletes it.
func (v *view) followStandards(ctx context.Context) (gone bool, _ error) {
	switch repo, policy := v.repository(), v.wantedPolicy(); policy {
	case standard.GeneratedPolicy(repo):
		return false, nil
	case v1alpha1.UndeclaredIgnore:
		return true, v.engine.deleteGenerated(ctx, repo)
	default:
		return false, v.respecify(ctx, standard.GeneratedFor(repo), policy)
	}
}

// followRepository takes the outcome of a sync, and reports whether that has shown a generated resource to be outdated.
func (f *flow) followRepository(ctx context.Context, outcome error) (outdated bool, _ error) {
	if !f.generated {
		return false, nil
	}
	repo := f.repository()
	if moved, ok := errors.AsType[movedError](outcome); ok {
		kind, err := remote.KindOfAccount(ctx, f.api, path.Dir(moved.to.Name))
		if err != nil {
			return true, err
		}
		return true, f.respecify(ctx, standard.Repository{FullName: moved.to.Name, OwnedByUser: kind == resource.User.Name}, standard.GeneratedPolicy(repo))
	}
	gone := []string{v1alpha1.ReasonNotFound, v1alpha1.ReasonRemoteDeleted, v1alpha1.ReasonIdentityMismatch, v1alpha1.ReasonAlreadyExists}
	if cause := problem.Of(outcome); cause == nil || !slices.Contains(gone, cause.Reason) || f.compared != nil {
		return false, nil
	}
	return true, f.engine.deleteGenerated(ctx, repo)
}

func (v *view) respecify(ctx context.Context, of standard.Repository, policy v1alpha1.UndeclaredPolicy) error {
	repo := v.repository()
	before := repo.DeepCopy()
	repo.Spec = standard.GeneratedSpec(repo.Spec.InstanceRef, of, policy)
	if err := v.engine.kube.Patch(ctx, repo, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating the generated resource: %w", err)
	}
	return nil
}

// deleteGenerated deletes only this version, since an edit can make the resource an ordinary one.
func (e *Engine) deleteGenerated(ctx context.Context, obj client.Object) error {
	if err := e.kube.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the generated resource: %w", err)
	}
	return nil
}

// askGeneratedToGo takes what an adoption has against it. A generated owner is no lasting obstacle.
func (f *flow) askGeneratedToGo(err error) error {
	rivalry, ok := errors.AsType[rivalError](err)
	if !ok || f.generated || !standard.IsGenerated(rivalry.owner) {
		return err
	}
	if f.dryRun {
		return nil
	}
	f.displaced = rivalry.owner
	return problem.Transient(v1alpha1.ReasonDependencyNotReady, "%s %s is being taken over from %s, which a standard has generated; if this lasts, see whether that is paused",
		f.kind.Noun, rivalry.object, rivalry.rival).On(rivalry.WaitingFor)
}

// displace has the generated resource hand its repository over. It must come after the status says that this resource waits for it.
func (f *flow) displace(ctx context.Context) {
	owner := f.displaced
	if owner == nil || owner.GetDeletionTimestamp() != nil || f.waitedFor() != f.kind.WithID(f.inTheWay) {
		return
	}
	before := owner.DeepCopyObject().(client.Object)
	owner.SetAnnotations(labels.Merge(owner.GetAnnotations(), labels.Set{v1alpha1.AnnotationMoveTo: client.ObjectKeyFromObject(f.Object).String()}))
	err := f.engine.kube.Patch(ctx, owner, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err == nil {
		err = f.engine.deleteGenerated(ctx, owner)
	}
	if err != nil {
		logr.FromContextOrDiscard(ctx).Info("Could not ask the generated resource to hand its repository over; this is retried", "cause", err)
	}
}
