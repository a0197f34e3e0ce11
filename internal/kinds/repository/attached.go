package repository

import (
	"context"
	"strings"

	"github.com/forgefleet/forgefleet/internal/issuelabel"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/standard"
)

func (o *object) compareLabels(ctx context.Context) (issuelabel.Changes, error) {
	if o.spec.Labels == nil || !o.req.Compares(labelsPiece) {
		return issuelabel.Changes{}, nil
	}
	hidesIssues := o.has.InternalTracker == nil || !o.has.HasPullRequests && !o.has.Mirror
	list := issuelabel.List{Request: o.req, Parent: o, Scope: o.has.Scope(), HidesIssues: hidesIssues, Wanted: *o.spec.Labels}
	list.Read, list.Spares = o.labels, func(name string) bool { return o.effective.Spares(standard.Labels, strings.ToLower(name)) }
	return list.Compare(ctx)
}

func (o *object) compareExclusive(ctx context.Context) (managed.ExclusiveChanges, error) {
	if !o.req.Compares(exclusivePiece) {
		return managed.ExclusiveChanges{}, nil
	}
	exclusive := managed.Exclusive{
		Request: o.req, Parent: o, Place: remote.RepositoryPlace(o.ownerKind, o.has), Spec: &o.spec.ExclusiveSpec, Status: &o.obj.Status.Undeclared,
	}
	return exclusive.Compare(ctx)
}

// applyLabels compares once more after a rename, which the routes of the first comparison do not know.
func (c *changes) applyLabels(ctx context.Context) (err error) {
	if c.edit.Name != nil && c.labels.Differs() {
		if c.labels, err = c.repo.compareLabels(ctx); err != nil {
			return err
		}
	}
	return c.labels.Apply(ctx)
}

// applyExclusive does likewise.
func (c *changes) applyExclusive(ctx context.Context) (err error) {
	if c.edit.Name != nil && c.exclusive.Differs() {
		if c.exclusive, err = c.repo.compareExclusive(ctx); err != nil {
			return err
		}
	}
	return c.exclusive.Apply(ctx)
}
