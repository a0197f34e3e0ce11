package controller

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// deletion returns the policy that applies when the resource is deleted.
func (p *pass) deletion() v1alpha1.DeletionPolicy {
	if p.handsOff() || p.instance == nil && !p.owns() {
		return v1alpha1.DeletionOrphan
	}
	return cmp.Or(p.deletionPolicy, v1alpha1.DeletionOrphan)
}

// handsOff reports whether a deletion must not touch the server at all.
func (p *pass) handsOff() bool {
	return p.subject.forceOrphaned() || p.spec.ManagementPolicy == v1alpha1.Observe || p.instance != nil && !p.allowed()
}

// finalize does what must be done before the resource may go.
func (p *pass) finalize(ctx context.Context) error {
	policy := p.deletion()
	if policy != v1alpha1.DeletionOrphan {
		// Deleting a CRD deletes all its resources, and nobody who does that means their source code.
		if uninstalling, err := p.definitionIsGoing(ctx); err != nil || uninstalling {
			return err
		}
		err := p.retireAll(ctx, policy)
		if cause := problemOf(err); cause != nil {
			cause.message += orLetGo
			return cause
		}
		return err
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

// mayHaveMarked reports whether an object with the resource's marker could exist.
func (p *pass) mayHaveMarked() bool {
	return !p.owns() || p.status.SweepUntil != nil || p.subject.ready().Status != metav1.ConditionTrue
}

// retireAll applies the policy to the resource's object, and to any that it created without hearing back.
func (p *pass) retireAll(ctx context.Context, policy v1alpha1.DeletionPolicy) (err error) {
	if p.api, err = p.connections.client(ctx, p.instance); err != nil {
		return err
	}
	var objects []remote
	if p.mayHaveMarked() {
		if objects, err = p.duplicates(ctx); err != nil {
			return err
		}
	}
	if p.owns() {
		switch object, err := p.findOwn(ctx); {
		case err == nil:
			objects = append(objects, object)
		case isMismatch(err):
			p.event(corev1.EventTypeWarning, v1alpha1.ReasonIdentityMismatch,
				"the id of %s %s belongs to another one now, which was left alone", p.kind.noun, p.status.RemoteName)
		case !absent(err):
			return err
		case policy != v1alpha1.DeletionOrphan && (!p.seesEverything() || p.status.Server != p.api.URL):
			p.event(corev1.EventTypeWarning, v1alpha1.ReasonNotFound, "deletionPolicy %s was not carried out: the instance's token finds no %s %s, "+
				"which may still exist at %s", policy, p.kind.noun, p.status.RemoteName, p.status.Server)
		}
	}

	for _, object := range objects {
		if err := object.retire(ctx, policy); err != nil {
			return err
		}
		if policy != v1alpha1.DeletionOrphan {
			logr.FromContextOrDiscard(ctx).Info("Carried out the deletion policy", "policy", policy, "remoteName", object.identity().name)
		}
	}
	return nil
}

func (p *pass) definitionIsGoing(ctx context.Context) (bool, error) {
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	if err := p.kube.Get(ctx, client.ObjectKey{Name: p.kind.plural + "." + v1alpha1.GroupVersion.Group}, crd); err != nil {
		return false, fmt.Errorf("checking whether the CRD is being deleted: %w", err)
	}
	return crd.DeletionTimestamp != nil, nil
}
