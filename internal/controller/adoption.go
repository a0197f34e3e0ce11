package controller

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// adopt takes over an object that exists already, if that is allowed.
//
// The claim is written before the claims are listed. Of two adopters at least one thus
// sees the other, and whoever sees another withdraws. A tie is never broken: the other
// may have seen nobody and gone ahead. The back-off's jitter sorts them out.
func (p *pass) adopt(ctx context.Context, object remote) error {
	id := object.identity()
	if p.spec.AdoptionPolicy != v1alpha1.AdoptIfExists {
		return stalled(v1alpha1.ReasonAlreadyExists, "%s %s already exists and this resource did not create it; "+
			"set spec.adoptionPolicy: IfExists to manage it, or choose another spec.name", p.kind.noun, id.name)
	}
	if strings.Contains(id.text, markerPrefix) {
		return stalled(v1alpha1.ReasonAlreadyExists, "%s %s is being created by another resource; "+
			"if that is gone, remove %s… from the description to adopt it", p.kind.noun, id.name, markerPrefix)
	}
	// Looking first spares a resource that cannot win two status writes on every resync.
	if err := p.checkRivals(ctx, id); err != nil {
		return err
	}

	p.busy = true
	if err := p.checkpoint(ctx, object, v1alpha1.OriginClaiming); err != nil {
		return err
	}
	if err := p.checkRivals(ctx, id); err != nil {
		p.status.RemoteIdentity = v1alpha1.RemoteIdentity{}
		return err
	}
	p.status.Origin = v1alpha1.OriginAdopted
	p.event(corev1.EventTypeNormal, "Adopted", "%s %s is now managed by this resource", p.kind.noun, id.name)
	return nil
}

// checkRivals returns a problem if any other resource claims the object. It reads the API server itself.
func (p *pass) checkRivals(ctx context.Context, id identity) error {
	list := p.kind.newList()
	if err := p.kube.List(ctx, list, client.MatchingFields{"status.id": strconv.FormatInt(id.id, 10)}); err != nil {
		return fmt.Errorf("listing the claims on %s: %w", id.name, err)
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		rival := item.(client.Object)
		theirs := p.kind.parts(rival)
		sameServer := theirs.spec.InstanceRef == p.spec.InstanceRef || theirs.status.Server == p.api.URL || theirs.status.URL == id.url
		switch {
		case rival.GetUID() == p.subject.obj.GetUID(), !sameServer, !same(theirs.status.RemoteIdentity, id.id, id.createdAt):
			return nil
		case owning(theirs.status.Origin):
			return stalled(v1alpha1.ReasonAlreadyExists, "%s %s is managed by %s %s; delete that with deletionPolicy: Orphan first, or choose another spec.name",
				p.kind.noun, id.name, p.kind.name, client.ObjectKeyFromObject(rival))
		case theirs.status.Origin == v1alpha1.OriginClaiming:
			return passing(v1alpha1.ReasonConflict, "%s %s is adopting %s %s too; this is retried",
				p.kind.name, client.ObjectKeyFromObject(rival), p.kind.noun, id.name)
		default:
			return nil
		}
	})
}
