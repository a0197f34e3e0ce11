package managed

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A status belongs to the namespace and the name that earned it. Copied elsewhere it proves nothing.
// Restored in place it carries on, unless another resource has come to own the object meanwhile.

func (v *view) statusOwner() *v1alpha1.StatusOwner {
	return &v1alpha1.StatusOwner{Namespace: v.namespace(), Name: v.Object.GetName(), UID: v.Object.GetUID()}
}

// recordedIdentity is that of the object in the status.
func (v *view) recordedIdentity() remote.Identity {
	status := v.Status
	id := remote.Identity{ID: status.ID, CreatedAt: ptr.Deref(status.CreatedAt, metav1.Time{}).Time, Name: status.RemoteName, URL: status.URL}
	if status.Parent != nil {
		id.Place = &remote.Place{Parent: *status.Parent}
	}
	return id
}

// takeStatus makes the status name this resource, as far as that needs no request.
func (f *flow) takeStatus() {
	switch owner := f.Status.Resource; {
	case f.Copied():
		f.discardStatus(fmt.Sprintf("it is that of %s/%s", owner.Namespace, owner.Name))
	case owner == nil:
		owner = f.statusOwner()
		if f.Restored() {
			owner.UID = ""
		}
		f.Status.Resource = owner
		// A clock that is behind also makes a status look restored, which must not cost it a half-done create.
		f.assumeCreate()
	}
	if !f.Owns() && f.Restored() {
		f.confirmStatus()
	}
}

func (f *flow) discardStatus(why string) {
	f.Event(corev1.EventTypeWarning, "StatusDiscarded", "the status was discarded, because %s; this resource owns nothing on the server", why)
	clearStatus(f.Object)
	f.Status.Resource = f.statusOwner()
	f.drift.Remember(nil)
	f.drift.WasUpToDate = false
}

func (f *flow) confirmStatus() {
	was := f.Status.Resource
	f.Status.Resource = f.statusOwner()
	f.Status.Resource.FirstUID = cmp.Or(was.FirstUID, was.UID)
	// The former resource's deletion is not this resource's.
	f.Status.Brake = nil
}

// lostFirstUID reports whether a credential may be older than its resource, and the status does not say under which
// UID it was issued. That is so once a status of the first release has been restored.
func (f *flow) lostFirstUID() bool {
	if f.Credential == nil || f.Status.Resource.FirstUID != "" {
		return false
	}
	storedAt := f.Credential.StoredAt
	return storedAt == nil || storedAt.Before(new(f.Object.GetCreationTimestamp()))
}

// checkRestored confirms a restored status, or discards it. Of two resources that were both restored, the older keeps its status.
func (f *flow) checkRestored(ctx context.Context) error {
	if !f.Restored() {
		return nil
	}
	id := f.recordedIdentity()
	rivals, err := f.claimsOn(ctx, f.kind, id)
	if err != nil {
		return err
	}
	f.noteWork()
	for _, rival := range rivals {
		if rival.Object.GetUID() == f.Object.GetUID() || !rival.Owns() && rival.Status.Origin != v1alpha1.OriginClaiming {
			continue
		}
		if !f.generated && standard.IsGenerated(rival.Object) {
			continue // It gives way.
		}
		if !rival.Restored() || !rival.Object.GetCreationTimestamp().After(f.Object.GetCreationTimestamp().Time) {
			f.discardStatus(fmt.Sprintf("%s owns %s %s", f.kind.nameOf(rival.Object), f.kind.Noun, id.Name))
			return nil
		}
	}
	f.confirmStatus()
	return nil
}
