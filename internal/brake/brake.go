// Package brake counts an instance's deletions across the fleet, and stops them when there are too many.
//
// The count is in a Lease of its own, and not in the instance's status: every change of that
// has all the instance's resources looked at again.
package brake

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

const annotation = "forgefleet.io/deletions"

// A tally is what the Lease holds.
type tally struct {
	Version int `json:"v"`
	// Release is the instance's annotation at the time when the count began.
	Release string `json:"release,omitempty"`
	// Engaged lasts until the next release, or until nothing is held any more. Otherwise a mass deletion would only take longer.
	Engaged bool `json:"engaged,omitempty"`
	// Minutes has the deletions by the minute since the epoch.
	Minutes map[int64]uint32 `json:"minutes,omitempty"`
}

// admit counts one more deletion, unless that is one too many. Only the resources can say whether any
// is still held. Asking them is costly, and so is left to when the count is below the limit but engaged.
func (t *tally) admit(release string, limit int32, now time.Time, anyHeld func() bool) bool {
	if release != "" && release != t.Release {
		*t = tally{Release: release}
	}
	minute, recent := now.Unix()/60, int64(0)
	maps.DeleteFunc(t.Minutes, func(then int64, _ uint32) bool { return then < minute-60 })
	for _, n := range t.Minutes {
		recent += int64(n)
	}
	if t.Version, t.Engaged = 1, recent >= int64(limit) || t.Engaged && anyHeld(); t.Engaged {
		return false
	}
	if t.Minutes == nil {
		t.Minutes = map[int64]uint32{}
	}
	t.Minutes[minute]++
	return true
}

// A Brake is one replica's access to the counts.
type Brake struct {
	// Kube must not read from a cache.
	Kube client.Client
	// Namespace holds the Leases.
	Namespace string
	// ReleaseOf returns an instance's release, and AnyHeld whether a deletion waits for the next.
	ReleaseOf func(*v1alpha1.ForgejoInstance) string
	AnyHeld   func(context.Context, *v1alpha1.ForgejoInstance) (bool, error)

	mu sync.Mutex // keeps this replica's workers from competing for a Lease
}

// Admit counts a deletion on the instance, and reports whether it may go ahead. The verdict is
// under the release that it returns.
func (b *Brake) Admit(ctx context.Context, instance string) (admitted bool, release string, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 2}, lostRace, func() error {
		// The instance is read after the Lease, so that an older release never overwrites a newer one.
		lease, current := &coordinationv1.Lease{}, &v1alpha1.ForgejoInstance{}
		key := client.ObjectKey{Namespace: b.Namespace, Name: leaseName(instance)}
		if err := b.Kube.Get(ctx, key, lease); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := b.Kube.Get(ctx, client.ObjectKey{Name: instance}, current); err != nil {
			return err
		}
		if release = b.ReleaseOf(current); Limit(current) == 0 {
			admitted = true
			return nil
		}
		var t tally
		stored := lease.Annotations[annotation]
		if json.Unmarshal([]byte(stored), &t) != nil {
			// The Lease may have been deleted or damaged while the brake was engaged.
			t = tally{Release: release, Engaged: true}
		}
		var errHeld error
		if admitted = t.admit(release, Limit(current), time.Now(), func() (held bool) {
			held, errHeld = b.AnyHeld(ctx, current)
			return held
		}); errHeld != nil {
			return errHeld
		}
		data, _ := json.Marshal(t) // It is plain data.
		if string(data) == stored {
			return nil
		}
		lease.Namespace, lease.Name = key.Namespace, key.Name
		lease.OwnerReferences = []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ForgejoInstance", Name: instance, UID: current.UID}}
		if metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotation, string(data)); lease.ResourceVersion == "" {
			return b.Kube.Create(ctx, lease)
		}
		return b.Kube.Update(ctx, lease)
	})
	if err != nil {
		return false, "", fmt.Errorf("counting the deletion: %w", err)
	}
	return admitted, release, nil
}

func leaseName(instance string) string {
	return fmt.Sprintf("forgefleet-deletions-%016x", xxhash.Sum64String(instance))
}

// Limit returns the instance's maxDeletionsPerHour, of which 0 is none.
func Limit(instance *v1alpha1.ForgejoInstance) int32 {
	return ptr.Deref(instance.Spec.MaxDeletionsPerHour, 50)
}
