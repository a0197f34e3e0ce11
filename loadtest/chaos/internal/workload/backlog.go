package workload

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// Size returns the number of resources.
func (l *Workload) Size() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.families {
		n += len(f.members)
	}
	return n
}

// EditAll edits every resource that has something to edit.
func (l *Workload) EditAll(ctx context.Context) error {
	return l.alone(ctx, func(ctx context.Context) error { return l.changeAll(ctx, "edit", edit, mayChange) })
}

func (l *Workload) changeAll(ctx context.Context, verb string, alter change, match func(client.Object) bool) error {
	for _, f := range l.families {
		for _, obj := range f.members {
			if !match(obj) {
				continue
			}
			if err := l.update(ctx, verb, obj, alter); err != nil {
				return err
			}
		}
	}
	return nil
}

// backlog is enough edits to keep a throttled fleet busy for ten seconds.
const backlog = 120

var inBacklog = client.MatchingLabels{"backlog": "true"}

// Jump gives the first namespace a backlog, of resources that each look for a repository that is not there, and then makes an edit in the second.
func (l *Workload) Jump(ctx context.Context) (jump history.Jump, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range backlog {
		looker := newRepository("backlog", i*len(tenants))
		looker.Labels, looker.Spec.ManagementPolicy = inBacklog, v1alpha1.Observe
		if err := l.apply(ctx, looker); err != nil {
			return jump, err
		}
	}
	repo := newRepository("repo", 1)
	err := l.update(ctx, "edit", repo, edit)
	if err == nil {
		jump = history.Jump{At: time.Now(), Description: *repo.Spec.Description}
	}
	return jump, err
}

// ClearBacklog deletes those resources, and returns how many had not had their turn.
func (l *Workload) ClearBacklog(ctx context.Context) (left int, _ error) {
	var all v1alpha1.ForgejoRepositoryList
	if err := l.world.Client.List(ctx, &all, inBacklog); err != nil {
		return 0, err
	}
	for _, looker := range all.Items {
		if looker.Status.ObservedGeneration != looker.Generation {
			left++
		}
	}
	return left, l.world.Client.DeleteAllOf(ctx, &v1alpha1.ForgejoRepository{}, client.InNamespace(tenants[0]), inBacklog)
}

// RotateEvery gives every token a rotation period, or none if that is zero.
func (l *Workload) RotateEvery(ctx context.Context, period time.Duration) error {
	return l.alone(ctx, func(ctx context.Context) error {
		return l.changeAll(ctx, "schedule", func(obj client.Object, _ int) bool {
			spec := &obj.(*v1alpha1.ForgejoAccessToken).Spec
			if spec.RotationPeriod = nil; period > 0 {
				spec.RotationPeriod = &metav1.Duration{Duration: period}
			}
			return true
		}, is[*v1alpha1.ForgejoAccessToken])
	})
}
