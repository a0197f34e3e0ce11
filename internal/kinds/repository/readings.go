package repository

import (
	"context"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// readings keep what has been read of a repository until the next write, so that the check against its standards repeats no request.
type readings struct {
	teams       reading[[]forgejo.Team]
	branchRules reading[[]forgejo.BranchProtection]
	tagRules    reading[[]forgejo.TagProtection]
	labels      reading[[]forgejo.Label]
	branch      reading[forgejo.Branch]
	files       lookup
}

type reading[T any] struct {
	value T
	// known is false until there is a value, and writes is the request's count of them at that time.
	known  bool
	writes int
}

// A lookup is what a commit has at some paths.
type lookup struct {
	commit string
	paths  []string
	found  map[string]forgejo.TreeEntry
}

// get returns a value that must not be modified.
func (r *reading[T]) get(ctx context.Context, o *object, read func(ctx context.Context, owner, name string) (T, error)) (_ T, err error) {
	if !r.known || r.writes != o.req.Writes() {
		r.value, err = read(ctx, o.has.Owner.Login, o.has.Name)
		r.known, r.writes = err == nil, o.req.Writes()
	}
	return r.value, err
}

// set takes the reply to the latest write for a reading.
func (r *reading[T]) set(o *object, value T) {
	r.value, r.known, r.writes = value, true, o.req.Writes()
}

func (o *object) labels(ctx context.Context) ([]forgejo.Label, error) {
	return o.read.labels.get(ctx, o, func(ctx context.Context, _, _ string) ([]forgejo.Label, error) {
		return o.req.API().Labels(ctx, o.has.Scope())
	})
}

func (o *object) branch(ctx context.Context, name string) (forgejo.Branch, error) {
	if o.read.branch.value.Name != name {
		o.read.branch.known = false
	}
	return o.read.branch.get(ctx, o, func(ctx context.Context, _, _ string) (forgejo.Branch, error) {
		return o.req.API().KnownBranch(ctx, o.has.Scope(), name)
	})
}
