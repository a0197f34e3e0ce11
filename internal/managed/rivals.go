package managed

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// checkRivals returns a problem if any other resource claims the object.
func (a *attempt) checkRivals(ctx context.Context, id remote.Identity) error {
	rivals, err := a.claimsOn(ctx, a.kind, id)
	for _, rival := range rivals {
		switch name := a.kind.nameOf(rival.Object); {
		case rival.Object.GetUID() == a.Object.GetUID():
		case a.Owns() && !a.generated && standard.IsGenerated(rival.Object):
			// It came while this resource's status was lost, and is about to be deleted.
		case rival.Owns() && rival.Restored():
			return problem.Transient(v1alpha1.ReasonConflict, "%s has a restored status that claims %s %s, and is yet to be checked; this is retried", name, a.kind.Noun, id.Name)
		case rival.Owns():
			return a.ownedBy(rival.Object, id)
		case rival.Status.Origin == v1alpha1.OriginClaiming:
			return problem.Transient(v1alpha1.ReasonConflict, "%s is adopting %s %s too; this is retried", name, a.kind.Noun, id.Name)
		}
	}
	return err
}

// A rivalError is the problem that another resource owns the object.
type rivalError struct {
	*problem.Problem
	object, rival string
	owner         client.Object
}

func (e rivalError) Unwrap() error { return e.Problem }

func (a *attempt) ownedBy(rival client.Object, id remote.Identity) error {
	name := a.kind.nameOf(rival)
	wayOut := "delete that resource, which then leaves it to this one"
	switch {
	case resource.IsMalformed(rival):
		wayOut = "that resource cannot be decoded; correct it, or delete it, which leaves the " + a.kind.Noun + " as it is"
	case a.Owns():
		// A resource that has lost its object is nobody's heir.
		wayOut = "delete that resource with deletionPolicy: Orphan"
	case rival.GetNamespace() != a.namespace():
		wayOut = fmt.Sprintf("to move it here, delete that resource with the annotation %s: %s", v1alpha1.AnnotationMoveTo, a.namespace())
	}
	taken := problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s %s is managed by %s; %s, or give this one another name", a.kind.Noun, id.Name, name, wayOut)
	return rivalError{taken.On(a.kind.WithID(id.ID)), id.Name, name, rival}
}

// yieldsToRival reports whether a predecessor or a duplicate was left alone because another resource owns it, and says so in an Event.
func (a *attempt) yieldsToRival(err error) bool {
	e, ok := errors.AsType[rivalError](err)
	if ok {
		a.Event(corev1.EventTypeWarning, e.Reason, "the former or duplicate %s %s was not deleted, because %s owns it", a.kind.Noun, e.object, e.rival)
	}
	return ok
}

// claimsOn returns the resources of a kind whose status identifies the object. With an error, it returns those that it has found.
func (a *attempt) claimsOn(ctx context.Context, k *kind, id remote.Identity) (claims []resource.Managed, _ error) {
	candidates, err := a.engine.list(ctx, k, client.MatchingFields{crds.FieldID: strconv.FormatInt(id.ID, 10)})
	if err != nil {
		return nil, fmt.Errorf("listing the claims on %s: %w", id.Name, err)
	}
	for _, obj := range candidates {
		assumeClaim(k.fields(obj), id)
		other := k.trusted(obj)
		if other.Conditions().Finalized() {
			continue // It only waits for other controllers' finalizers.
		}
		if claimed, err := a.claims(ctx, other, id); err != nil {
			return claims, err
		} else if claimed {
			claims = append(claims, other)
		}
	}
	return claims, nil
}

// claims reports whether another resource's status identifies an object on this resource's server.
func (a *attempt) claims(ctx context.Context, other resource.Managed, id remote.Identity) (bool, error) {
	switch {
	case !remote.Same(other.Status.RemoteIdentity, id.ID, id.CreatedAt):
		return false, nil
	case a.onSameServer(other) || other.Status.URL == id.URL:
		return true, nil
	case id.CreatedAt.IsZero() && !remote.SameParent(other.Status.Parent, id.Parent()):
		return false, nil
	default:
		return a.reachesSameServer(ctx, other)
	}
}

// reachesSameServer is for a resource at another address whose object has the same id and creation time. That also
// happens on a copy of a server, so both servers are asked what they call themselves. If there is no instance to ask, they count as one.
func (a *attempt) reachesSameServer(ctx context.Context, other resource.Managed) (bool, error) {
	instance := a.engine.instanceOf(other.Spec)
	if a.instance == nil || instance == nil || a.engine.serverOf(other.Spec) != other.Status.Server {
		return true, nil
	}
	ours, err := a.addressOf(ctx, a.instance)
	if err != nil {
		return false, err
	}
	theirs, err := a.addressOf(ctx, instance)
	return err == nil && theirs == ours, err
}

func (a *attempt) addressOf(ctx context.Context, instance *v1alpha1.ForgejoInstance) (string, error) {
	unknown := problem.Transient(v1alpha1.ReasonConflict, "a resource at another address has an object with the same id and creation time, "+
		"and %s cannot be asked whether that is the same server; this is retried", resource.Instance(instance.Name))
	if conditionsOf(instance).Paused() {
		return "", unknown
	}
	api, err := a.engine.opts.Connections.Client(ctx, instance, a.kind.Name)
	if err != nil {
		return "", unknown
	}
	address, err := api.OwnAddress(ctx)
	if err != nil {
		return "", unknown
	}
	return address, nil
}
