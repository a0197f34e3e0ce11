package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

// deletion returns the policy that applies when the resource is deleted.
func (p *pass) deletion() v1alpha1.DeletionPolicy {
	if p.handsOff() || p.instance == nil && !p.owns() {
		return v1alpha1.DeletionOrphan
	}
	if p.kind.attached && p.status.Origin != v1alpha1.OriginAdopted {
		return cmp.Or(p.deletionPolicy, v1alpha1.DeletionDelete)
	}
	return cmp.Or(p.deletionPolicy, v1alpha1.DeletionOrphan)
}

// handsOff reports whether a deletion must not touch the server at all.
func (p *pass) handsOff() bool {
	return p.subject.forceOrphaned() || p.observing() || isRefusal(p.refusal().orNil())
}

// finalize does what must be done before the resource may go.
func (p *pass) finalize(ctx context.Context) error {
	if err := p.external.underway(); err != nil && !p.handsOff() {
		return err
	}
	policy := p.deletion()
	if policy != v1alpha1.DeletionOrphan {
		// Deleting a CRD deletes all its resources, and nobody who does that means their source code.
		if uninstalling, err := p.definitionIsGoing(ctx, p.kind); err != nil || uninstalling {
			return err
		}
		err := p.retireAll(ctx, policy)
		if err == nil && policy == v1alpha1.DeletionDelete && p.credential != nil && !p.leftAlone {
			err = secrets.Remove(ctx, p.kube, p.secretOwner(), p.secretsToRemove())
		}
		switch cause := problemOf(err); {
		case isRefusal(err):
			p.event(corev1.EventTypeWarning, cause.reason, "deletionPolicy %s was not carried out: %s", policy, cause.message)
			return nil
		case cause != nil:
			cause.message += orLetGo
			return cause
		default:
			return err
		}
	}

	// A marker left behind would forbid adoption for ever, but removing it is not worth holding the resource for.
	if p.mayHaveMarked() && !p.handsOff() && p.instanceObstacle() == nil {
		if err := p.retireAll(ctx, policy); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			logr.FromContextOrDiscard(ctx).Info("Orphaning without checking for a creation marker", "cause", err)
		}
	}
	return nil
}

// secretsToRemove includes those that a crash kept out of the status, but not for a resource that never
// had an object: its Secrets are what an earlier one of its name left behind.
func (p *pass) secretsToRemove() []v1alpha1.SecretName {
	if !p.owns() {
		return nil
	}
	return slices.Concat(p.credential.Secrets, p.targetNames())
}

// mayHaveMarked reports whether an object with the resource's marker could exist.
func (p *pass) mayHaveMarked() bool {
	return p.kind.attached || !p.owns() || p.status.SweepUntil != nil || p.status.NextParent != nil || p.subject.ready().Status != metav1.ConditionTrue
}

// retireAll applies the policy to the resource's object, and to any that it created without hearing back.
func (p *pass) retireAll(ctx context.Context, policy v1alpha1.DeletionPolicy) (err error) {
	if p.api, err = p.connections.client(ctx, p.instance, p.kind.name); err != nil {
		return err
	}
	own, err := p.findForDeletion(ctx, policy)
	if err == nil && own != nil && policy == v1alpha1.DeletionDelete {
		err = p.passBrake(ctx)
	}
	if err != nil {
		return err
	}
	// Nobody would revoke the predecessors later. One stays only if its orphaned successor is not in use yet.
	switch {
	case own == nil:
		p.status.Superseded = nil
	case policy == v1alpha1.DeletionDelete:
		err = p.discardSuperseded(ctx, atOnce)
	default:
		err = p.discardSuperseded(ctx, graceHasBegun)
	}
	if err == nil && p.mayHaveMarked() {
		err = p.retireStrays(ctx, policy)
	}
	if err != nil || own == nil {
		return err
	}
	if err := own.retire(ctx, policy); err != nil || policy == v1alpha1.DeletionOrphan {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Carried out the deletion policy", "policy", policy, "remoteName", own.identity().name)
	return nil
}

// findForDeletion returns nil if the resource has no object, or no longer has one.
func (p *pass) findForDeletion(ctx context.Context, policy v1alpha1.DeletionPolicy) (remote, error) {
	if !p.owns() {
		return nil, nil
	}
	switch object, err := p.findOwn(ctx); {
	case isMismatch(err):
		p.leftAlone = true
		p.event(corev1.EventTypeWarning, v1alpha1.ReasonIdentityMismatch,
			"the id of %s %s belongs to another one now, which was left alone", p.kind.noun, p.status.RemoteName)
	case !absent(err):
		return object, err
	case policy != v1alpha1.DeletionOrphan && (!p.seesEverything() || p.status.Server != p.api.URL):
		p.leftAlone = true
		p.event(corev1.EventTypeWarning, v1alpha1.ReasonNotFound, "deletionPolicy %s was not carried out: the instance's token finds no %s %s, "+
			"which may still exist at %s", policy, p.kind.noun, p.status.RemoteName, p.status.Server)
	}
	return nil, nil
}

// retireStrays applies the policy to what the resource created without hearing back.
func (p *pass) retireStrays(ctx context.Context, policy v1alpha1.DeletionPolicy) error {
	strays, err := p.duplicates(ctx)
	if !p.owns() && (hasReason(err, v1alpha1.ReasonInvalidSpec) || hasReason(err, v1alpha1.ReasonForbidden)) {
		return nil // What keeps it from looking has kept it from creating.
	} else if err != nil {
		return err
	}
	if p.kind.attached {
		policy = v1alpha1.DeletionDelete // Nobody can be using them.
	}
	for _, stray := range strays {
		if policy != v1alpha1.DeletionDelete {
			// What is half made is removed or keeps its marker, and so is never adopted as if it were whole.
			if err := stray.finished(ctx); absent(err) || hasReason(err, v1alpha1.ReasonMigrationFailed) || hasReason(err, v1alpha1.ReasonMigrating) {
				continue
			} else if err != nil {
				return err
			}
		}
		if err := stray.retire(ctx, policy); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) definitionIsGoing(ctx context.Context, kind *managedKind) (bool, error) {
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	if err := p.kube.Get(ctx, client.ObjectKey{Name: kind.plural + "." + v1alpha1.GroupVersion.Group}, crd); apierrors.IsNotFound(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("checking whether the CRD is being deleted: %w", err)
	}
	return crd.DeletionTimestamp != nil, nil
}
