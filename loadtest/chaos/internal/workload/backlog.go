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

// Jump has every resource of the first namespace reconciled as an edit, and then edits one of the second.
func (l *Workload) Jump(ctx context.Context) (jump history.Jump, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.changeAll(ctx, "resync", annotate(v1alpha1.AnnotationResync), func(obj client.Object) bool { return mayChange(obj) && tenantOf(obj) == 0 }); err != nil {
		return jump, err
	}
	repo := newRepository("repo", 1)
	err := l.update(ctx, "edit", repo, edit)
	if err == nil {
		jump = history.Jump{At: time.Now(), Description: *repo.Spec.Description}
	}
	return jump, err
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
