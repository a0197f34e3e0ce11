package managed

import (
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// due derives the pending work from the resource and the caches alone, so that it
// comes out the same on whichever replica holds the shard.
func (e *Engine) due(k *kind, m resource.Managed) queue.Class {
	switch {
	case m.Conditions().Finalized():
		return queue.None
	case m.Conditions().Edited() && (m.Conditions().Terminating() || !standard.IsGenerated(m.Object)):
		return queue.Edit
	case m.Conditions().Edited() || m.Restored() || isWoken(m):
		return queue.Retry
	}
	if v := e.view(k, m); v.outlookChanged() || v.standardsChanged() {
		return queue.Retry
	}
	return queue.None
}

// inRollout reports whether only standards give a repository its retry.
func (e *Engine) inRollout(k *kind, m resource.Managed) bool {
	return standard.IsGenerated(m.Object) || !m.Restored() && !isWoken(m) && !e.view(k, m).outlookChanged()
}

// outlookChanged reports whether something that the resource depends on has changed since its last reconcile.
func (v *view) outlookChanged() bool {
	if unmet := v.unmetPrecondition(); unmet != nil {
		quiet := unmet.Outage && v.Conditions().AtRest()
		return !quiet && !v.Conditions().Shows(unmet)
	}
	return v.referencesChanged() || v.gainedPermission() || v.gainedSharing() || v.gainedRelease()
}

// needs names the resources whose changes can give this one work. It looks at no cache.
func (k *kind) needs(m resource.Managed) []string {
	needs := []string{resource.Instance(m.Spec.InstanceRef.Name), resource.Namespace(m.Object.GetNamespace()), resource.PolicyKind}
	declared := k.declare(m.Object)
	for _, r := range declared.references() {
		needs = append(needs, r.Need())
	}
	if ref := k.repository(m.Object); ref != nil {
		needs = append(needs, resource.Repository.WithKey(placement.Key(m.Object, ref)))
	}
	// It may wait for something that its spec names only indirectly.
	if waitingFor := m.Status.WaitingFor; waitingFor != "" {
		needs = append(needs, waitingFor)
	}
	return needs
}

// wakeAt returns the earliest time at which the resource has work although nothing has changed, or the zero time.
func (e *Engine) wakeAt(k *kind, m resource.Managed) (next time.Time) {
	consider := func(at time.Time) {
		if next.IsZero() || !at.IsZero() && at.Before(next) {
			next = at
		}
	}
	consider(k.declare(m.Object).WakeAt)
	consider(migrationWakeAt(m))
	consider(e.standardsOf(k, m).NextChange())
	for _, old := range m.Status.Superseded {
		if old.DeleteAt != nil {
			consider(old.DeleteAt.Time)
		}
	}
	return next
}

// migrationWakeAt makes each new holder look at a migration that is queued or running.
func migrationWakeAt(m resource.Managed) time.Time {
	switch migration := migrationOf(m); {
	case m.Conditions().Ready().Reason == v1alpha1.ReasonMigrationQueued:
		return m.Object.GetCreationTimestamp().Time
	case migration == nil:
		return time.Time{}
	case migration.State == v1alpha1.MigrationFailed:
		return retryAt(migration)
	default:
		return migration.StartedAt.Time
	}
}

// migrationOf returns nil if the status has no migration.
func migrationOf(m resource.Managed) *v1alpha1.MigrationStatus {
	if m.Migration == nil {
		return nil
	}
	return *m.Migration
}

// retryAt doubles the wait after each failure, because every attempt costs the server a clone.
func retryAt(m *v1alpha1.MigrationStatus) time.Time {
	return m.Deadline.Add(min(30*time.Second<<min(max(m.Failures-1, 0), 7), time.Hour))
}
