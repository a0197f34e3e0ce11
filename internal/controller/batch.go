package controller

import (
	"context"
	"maps"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// pageCost is how many single GETs take a server as long as one list page.
const pageCost = 5

// pageLifetime is a small part of the period, but long enough for the objects on a page
// to get through a queue. Otherwise a backlog would make itself worse.
func pageLifetime(period time.Duration) time.Duration {
	return max(period/8, min(period/2, 10*time.Second))
}

// verifiedByList reports whether a list page shows an object at rest to be just as its
// resource wants it. A page can be old or can miss an object, so it proves nothing else:
// any other finding is left to a fresh GET.
func (p *pass) verifiedByList(ctx context.Context) (bool, error) {
	if reconcile.ClassOf(ctx) != queue.Resync || !p.subject.isReady() || p.busy || p.kind.attached || p.status.SweepUntil != nil || p.status.Server != p.api.URL {
		return false, nil
	}
	object, err := p.listed(ctx)
	if object == nil {
		return false, err
	}
	if id := object.identity(); !p.identifies(object) || id.name != p.status.RemoteName || id.url != p.status.URL || object.authorize(ctx) != nil {
		return false, context.Cause(ctx)
	}
	drift, err := object.drift(ctx)
	return err == nil && len(drift) == 0 && object.settle(ctx) == nil, context.Cause(ctx)
}

// listed returns the object from a list page, or nil.
func (p *pass) listed(ctx context.Context) (remote, error) {
	lists := p.connections.lists(p.api.URL, p.instance.Name)
	// Whoever comes second waits for the page that the first is reading.
	select {
	case lists.turn <- struct{}{}:
		defer func() { <-lists.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	stale := time.Now().Add(-pageLifetime(reconcile.PeriodOf(ctx)))
	if lists.failedAt.After(stale) {
		return nil, nil
	}
	lists.expire(stale)

	object, err := p.external.findListed(ctx, lists)
	if err != nil {
		// A server that cannot list may still answer single requests.
		if !absent(err) && ctx.Err() == nil {
			lists.failedAt = time.Now()
		}
		return nil, context.Cause(ctx)
	}
	return object, nil
}

// lists holds what one replica has lately read of an instance's lists.
type lists struct {
	turn chan struct{} // holds a value while somebody uses the rest

	failedAt time.Time

	repositories  pages
	organizations directory[forgejo.Organization]
	users         directory[forgejo.User]
	teams         map[int64]*directory[forgejo.Team] // by organization
}

func newLists() *lists {
	return &lists{turn: make(chan struct{}, 1), repositories: pages{known: map[int]*page{}}, teams: map[int64]*directory[forgejo.Team]{}}
}

func (l *lists) expire(before time.Time) {
	l.organizations.expire(before)
	l.users.expire(before)
	maps.DeleteFunc(l.teams, func(_ int64, teams *directory[forgejo.Team]) bool { return teams.readAt.Before(before) })
	for _, p := range l.repositories.known {
		if p.readAt.Before(before) {
			p.items = nil
		}
	}
}

// A directory is a list that has no useful order, and so is read whole or not at all.
type directory[T any] struct {
	items  map[int64]T
	readAt time.Time
	length int // 0 until it is known
}

// A listing says how to read a directory.
type listing[T any] struct {
	count func(context.Context) (int, error)
	all   func(context.Context) ([]T, error)
	id    func(T) int64
	// singles is how many requests it would take to read the held objects one by one.
	singles func() int
}

func (d *directory[T]) expire(before time.Time) {
	if d.readAt.Before(before) {
		d.items = nil
	}
}

// find looks in the list if it is at hand, or if this replica holds enough of what is on it.
func (d *directory[T]) find(ctx context.Context, id int64, from listing[T]) (item T, err error) {
	if d.items == nil {
		singles := from.singles()
		if d.length == 0 && singles > pageCost {
			d.readAt = time.Now()
			if d.length, err = from.count(ctx); err != nil {
				return item, err
			}
		}
		if singles <= pageCost*(1+d.length/forgejo.PageSize) {
			return item, errAbsent
		}
		readAt := time.Now()
		all, err := from.all(ctx)
		if err != nil {
			return item, err
		}
		d.items, d.readAt, d.length = make(map[int64]T, len(all)), readAt, len(all)
		for _, each := range all {
			d.items[from.id(each)] = each
		}
	}
	item, ok := d.items[id]
	if !ok {
		return item, errAbsent
	}
	return item, nil
}

// heldOnList returns how many objects on the resource's list this replica holds.
func (p *pass) heldOnList() int { return p.kindNamed(p.kind.name).Held(p.kind.listOf(p.parts)) }
