package listcache

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// A directory is a list that has no useful order, and so is read whole or not at all.
type directory[T any] struct {
	// Each has its own guard, so that one organization's slow list holds up no other.
	guard guard
	// items are in the order of their ids, and nil unless the list is at hand. size is the memory that they take.
	items           []T
	size            int
	readAt, expires time.Time
	length          int // 0 until it is known
	// skipUntil is set when the list has proved too large to keep.
	skipUntil time.Time
	// users is guarded by the cache's teamsMu.
	users int
}

// A listing says how to read a directory.
type listing[T any] struct {
	count func(*forgejo.Client, context.Context) (int, error)
	all   func(*forgejo.Client, context.Context) ([]T, error)
	id    func(T) int64
	// singles is how many requests it would take to read the held objects one by one.
	singles func() int
}

func newDirectory[T any]() *directory[T] { return &directory[T]{guard: newGuard()} }

func (d *directory[T]) drop(c *Cache) {
	c.directorySize.Add(-int64(d.size))
	d.items, d.size = nil, 0
}

// expire drops the list if its time is up and nobody is at it. It reports whether nothing is left that is worth knowing.
func (d *directory[T]) expire(c *Cache, now time.Time) (empty bool) {
	select {
	case d.guard.turn <- struct{}{}:
		defer d.guard.release()
	default:
		return false
	}
	if d.expires.Before(now) {
		d.drop(c)
	}
	return d.expires.Before(now) && d.skipUntil.Before(now)
}

// expireDirectories looks at them once a second at the most, since there is one for each organization.
func (c *Cache) expireDirectories(now time.Time) {
	c.teamsMu.Lock()
	defer c.teamsMu.Unlock()
	if now.Sub(c.expiredAt) < time.Second {
		return
	}
	c.expiredAt = now
	c.organizations.expire(c, now)
	c.users.expire(c, now)
	maps.DeleteFunc(c.teams, func(_ int64, teams *directory[forgejo.Team]) bool { return teams.expire(c, now) && teams.users == 0 })
}

// teamsOf returns a directory that stays in the cache until done is called.
func (c *Cache) teamsOf(org int64) (_ *directory[forgejo.Team], done func()) {
	c.teamsMu.Lock()
	defer c.teamsMu.Unlock()
	if c.teams[org] == nil {
		c.teams[org] = newDirectory[forgejo.Team]()
		c.teams[org].guard.patience = teamPatience
	}
	c.teams[org].users++
	return c.teams[org], func() {
		c.teamsMu.Lock()
		defer c.teamsMu.Unlock()
		c.teams[org].users--
	}
}

func (d *directory[T]) find(ctx context.Context, l Lists, id int64, from listing[T]) (T, error) {
	l.Cache.expireDirectories(time.Now())
	return guarded(ctx, &d.guard, l.Period, func(stale time.Time) (T, error) {
		if d.readAt.Before(stale) {
			d.drop(l.Cache)
		}
		item, err := d.search(ctx, l, id, from)
		if problem.NameIsFree(err) {
			// Its organization is gone, which its own resync will tell.
			return item, problem.ErrAbsent
		}
		return item, err
	})
}

// search looks in the list if it is at hand, or if the replicas hold enough of what is on it.
func (d *directory[T]) search(ctx context.Context, l Lists, id int64, from listing[T]) (item T, err error) {
	if time.Now().Before(d.skipUntil) {
		return item, problem.ErrAbsent
	}
	if d.items == nil {
		singles, pages := from.singles()*l.replicas(), l.source(l.Part)
		if d.length == 0 && singles > PageCost {
			d.expires = time.Now().Add(Lifetime(l.Period))
			if d.length, err = from.count(pages.api, ctx); err != nil {
				return item, err
			}
		}
		if singles <= PageCost*(1+d.length/forgejo.PageSize) {
			return item, problem.ErrAbsent
		}
		all, err := from.all(pages.api.WithListMemory(directoryMemory-int(l.Cache.directorySize.Load())), ctx)
		if forgejo.IsTooLarge(err) {
			d.skipUntil = time.Now().Add(skipTooLarge)
			return item, problem.ErrAbsent
		} else if err != nil {
			return item, err
		}
		if all == nil {
			all = []T{}
		}
		slices.SortFunc(all, func(a, b T) int { return cmp.Compare(from.id(a), from.id(b)) })
		d.items, d.size, d.length = all, forgejo.Size(all), len(all)
		l.Cache.directorySize.Add(int64(d.size))
		d.readAt, d.expires = pages.readAt, pages.readAt.Add(Lifetime(l.Period))
	}
	i, found := slices.BinarySearchFunc(d.items, id, func(each T, id int64) int { return cmp.Compare(from.id(each), id) })
	if !found {
		return item, problem.ErrAbsent
	}
	return d.items[i], nil
}
