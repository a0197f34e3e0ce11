package managed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// finalize does what must be done before the resource may go.
func (f *flow) finalize(ctx context.Context) error {
	if why := f.mustOrphan(); why != nil {
		if err := f.keepPlace(ctx); err != nil {
			return err
		}
		f.reportSetAside(ctx, why)
		return nil
	}
	if err := f.checkNoMigration(); err != nil {
		return err
	}
	if done, err := f.handOver(ctx); done || err != nil {
		return err
	}
	if f.deletionPolicy() == v1alpha1.DeletionOrphan {
		return f.orphan(ctx)
	}
	// Deleting a CRD deletes all its resources, and nobody who does that means their source code.
	if uninstalling, err := f.definitionIsTerminating(ctx); err != nil {
		return err
	} else if uninstalling {
		f.reportSetAside(ctx, problem.Stalled(reasonOrphaned, "the CRD is being deleted"))
		return nil
	}
	mayRemain, err := f.applyPolicyToAll(ctx)
	if err == nil && f.deletionPolicy() == v1alpha1.DeletionDelete && f.Credential != nil && !mayRemain {
		err = f.secrets.Remove(ctx)
	}
	if why := finalObstacle(err); why != nil {
		f.reportSetAside(ctx, why)
		return nil
	}
	if cause := problem.Of(err); cause != nil && !f.dryRun {
		cause.Message += orLetGo
		return cause
	}
	return err
}

// finalObstacle returns why there is no point in trying a failed deletion again, or nil.
func finalObstacle(err error) *problem.Problem {
	switch rivalry, rivalled := errors.AsType[rivalError](err); {
	case rivalled:
		return problem.Stalled(rivalry.Reason, "%s owns it too", rivalry.rival)
	case problem.IsRefusal(err):
		return problem.Of(err)
	case forgejo.StatusOf(err) == http.StatusLocked:
		// Waiting would hold up the namespace for ever, if the repository's resource has just archived it.
		return problem.Stalled(reasonOrphaned, "its repository is archived")
	default:
		return nil
	}
}

// orphan removes the marker, which would forbid adoption for ever. That is not worth holding the resource for.
func (f *flow) orphan(ctx context.Context) error {
	if reachable := f.instanceProblem() == nil; !reachable || !f.mayHaveMarked() || f.generated || f.dryRun {
		return nil
	}
	if _, err := f.applyPolicyToAll(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		logr.FromContextOrDiscard(ctx).Info("Orphaning without checking for a creation marker", "cause", err)
	}
	return nil
}

// reportSetAside reports that the deletion policy was not carried out. It logs too, because a namespace that is being deleted takes no Events.
func (f *flow) reportSetAside(ctx context.Context, why *problem.Problem) {
	policy := f.wantedDeletionPolicy()
	if policy == v1alpha1.DeletionOrphan || !f.mayHaveObject() {
		return
	}
	object := f.objectName()
	f.setAside = why
	f.Event(corev1.EventTypeWarning, why.Reason, "deletionPolicy %s was not carried out, and %s was left alone: %s", policy, object, why.Message)
	logr.FromContextOrDiscard(ctx).Info("Did not carry out the deletion policy", "policy", policy, "object", object, "cause", why.Message)
}

// mayHaveMarked reports whether an object with the resource's marker could exist.
func (f *flow) mayHaveMarked() bool {
	status := f.Status
	return f.onlyListed || !f.Owns() || status.SweepUntil != nil || len(status.Creates) > 0 || status.NextParent != nil ||
		f.Conditions().Ready().Status != metav1.ConditionTrue
}

// applyPolicyToAll applies the deletion policy to the resource's object, its predecessors and its duplicates.
// mayRemain means that the object could not be found but may still exist, so that its credential may be in use.
func (f *flow) applyPolicyToAll(ctx context.Context) (mayRemain bool, _ error) {
	if err := f.connect(ctx); err != nil {
		return false, err
	}
	policy := f.deletionPolicy()
	own, doubt, err := f.findForDeletion(ctx, policy)
	if doubt != nil {
		f.reportSetAside(ctx, doubt)
	}
	if err == nil && own != nil && policy != v1alpha1.DeletionOrphan {
		err = f.checkMayApplyPolicy(ctx, own, policy)
	}
	if err != nil {
		return false, err
	}
	// Nobody would revoke the predecessors later. One stays only if its orphaned successor is not in use yet.
	switch {
	case own == nil:
		err = f.revokePredecessors(ctx, atOnce)
	case policy == v1alpha1.DeletionDelete:
		err = f.deleteSuperseded(ctx, atOnce)
	default:
		err = f.deleteSuperseded(ctx, graceHasBegun)
	}
	if err == nil && f.mayHaveMarked() {
		err = f.applyPolicyToDuplicates(ctx, policy)
	}
	if err == nil && own != nil {
		err = f.applyAndReport(ctx, own, policy)
	}
	return doubt != nil, err
}

// findForDeletion returns no object if the resource has none, or no longer has one. doubt says why that object may exist all the same.
func (f *flow) findForDeletion(ctx context.Context, policy v1alpha1.DeletionPolicy) (own Object, doubt *problem.Problem, _ error) {
	if !f.Owns() {
		return nil, nil, nil
	}
	switch own, err := f.findRecorded(ctx); {
	case problem.IsMismatch(err):
		doubt = problem.Stalled(v1alpha1.ReasonIdentityMismatch, "its id belongs to another one now")
	case !problem.IsAbsent(err):
		return own, nil, err
	case policy != v1alpha1.DeletionOrphan && (!remote.SeesEverything(f.instance) || f.Status.Server != f.api.URL):
		doubt = problem.Stalled(v1alpha1.ReasonNotFound, "the instance's token does not find it, but it may still exist at %s", f.Status.Server)
	}
	return nil, doubt, nil
}

// checkMayApplyPolicy asks the guard before the first write of a deletion. An admin flag that the spec rules out goes either way.
func (f *flow) checkMayApplyPolicy(ctx context.Context, own Object, policy v1alpha1.DeletionPolicy) error {
	if f.declared.RulesOutAdmin {
		if _, err := f.demote(ctx, own); err != nil {
			return err
		}
	}
	if policy == v1alpha1.DeletionDelete {
		return f.check(ctx, Change{Object: own}, forgejo.Deletes)
	}
	return f.MayChange(ctx, own)
}

func (f *flow) applyPolicyToDuplicates(ctx context.Context, policy v1alpha1.DeletionPolicy) error {
	duplicates, err := f.duplicates(ctx)
	if !f.Owns() && (problem.HasReason(err, v1alpha1.ReasonInvalidSpec) || problem.HasReason(err, v1alpha1.ReasonForbidden)) {
		return nil // What keeps the resource from looking has kept it from creating.
	} else if err != nil {
		return err
	}
	if f.kind.disposable {
		policy = v1alpha1.DeletionDelete // Nobody can be using them.
	}
	for _, duplicate := range duplicates {
		if policy != v1alpha1.DeletionDelete {
			// What is half made keeps its marker, and so is never adopted as if it were whole.
			if err := f.verifyCreation(ctx, duplicate); problem.HasReason(err, v1alpha1.ReasonMigrationFailed) || problem.HasReason(err, v1alpha1.ReasonMigrating) {
				f.Event(corev1.EventTypeWarning, reasonOrphaned, "the import of %s was not seen to finish, so it was left as it is, with its marker", duplicate.Identity().Name)
				continue
			} else if err != nil {
				return err
			}
		}
		if err := f.applyAndReport(ctx, duplicate, policy); err != nil && !f.yieldsToRival(err) {
			return err
		}
	}
	return nil
}

// policyEvents has the Event's reason for each policy that changes the server.
var policyEvents = map[v1alpha1.DeletionPolicy]string{
	v1alpha1.DeletionDelete: "Deleted", v1alpha1.DeletionArchive: "Archived", v1alpha1.DeletionDeactivate: "Deactivated",
}

func (f *flow) applyAndReport(ctx context.Context, object Object, policy v1alpha1.DeletionPolicy) error {
	if err := applyPolicy(ctx, object, policy); err != nil || policy == v1alpha1.DeletionOrphan {
		return err
	}
	if borrowed, ok := object.(Borrowed); ok {
		f.remains = borrowed.Remains()
		f.Event(corev1.EventTypeWarning, "NotRevoked", "%s", f.remains)
		return nil
	}
	name, reason := object.Identity().Name, policyEvents[policy]
	f.Event(corev1.EventTypeNormal, reason, "%s %s was %s", f.kind.Noun, name, strings.ToLower(reason))
	logr.FromContextOrDiscard(ctx).Info("Carried out the deletion policy", "policy", policy, "remoteName", name)
	return nil
}

func (f *flow) definitionIsTerminating(ctx context.Context) (bool, error) {
	if f.dryRun {
		return false, nil
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	if err := f.engine.kube.Get(ctx, client.ObjectKey{Name: f.kind.Plural + "." + v1alpha1.GroupVersion.Group}, crd); apierrors.IsNotFound(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("checking whether the CRD is being deleted: %w", err)
	}
	return crd.DeletionTimestamp != nil, nil
}
