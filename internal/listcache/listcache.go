// Package listcache lets one reading serve the resyncs of many objects. A reading can be old or
// can miss an object, so it can confirm that an object is as expected, and proves nothing else.
package listcache

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/ratelimit"
)

// PageCost is how many single GETs take a server as long as one list page.
const PageCost = 5

const (
	// directoryMemory bounds an instance's lists of users, organizations and teams, and pageMemory its pages of repositories.
	directoryMemory, pageMemory = 64 << 20, 32 << 20
	// skipTooLarge is for how long objects are read one by one after their list did not fit.
	skipTooLarge = time.Hour
	// teamPatience bounds the time for which one organization's slow list of teams can hold every worker.
	teamPatience = 3 * time.Second
)

// A Cache holds what one replica has lately read of one instance's lists.
type Cache struct {
	Roster remote.Roster
	Files  Files

	siblings Replies

	repositoryGuard guard
	repositories    pages

	organizations *directory[forgejo.Organization]
	users         *directory[forgejo.User]
	teamsMu       sync.Mutex                         // guards teams and expiredAt
	teams         map[int64]*directory[forgejo.Team] // by organization
	expiredAt     time.Time
	// directorySize is the memory that all of those take.
	directorySize atomic.Int64

	links linkReadings
}

// New returns an empty cache.
func New() *Cache {
	return &Cache{
		Files:           Files{lru.New(rememberedBranches)},
		repositoryGuard: newGuard(), repositories: pages{known: map[int]*page{}}, links: linkReadings{byOrg: map[int64]*linkReading{}, owed: map[int64]debt{}},
		organizations: newDirectory[forgejo.Organization](), users: newDirectory[forgejo.User](), teams: map[int64]*directory[forgejo.Team]{},
	}
}

// Lifetime is for how long a reading serves: a small part of the resync period, but long enough for the objects on a page
// to get through a queue. Otherwise a backlog would make itself worse.
func Lifetime(period time.Duration) time.Duration {
	return max(period/8, min(period/2, 10*time.Second))
}

// A guard gives the fields that follow it to one reader at a time. Whoever comes second waits for the page that the first is reading.
type guard struct {
	turn     chan struct{}
	failedAt time.Time
	// patience, if set, is for how long after takenAt others wait. Then they make requests of their own.
	patience time.Duration
	takenAt  *atomic.Pointer[time.Time]
}

func newGuard() guard {
	return guard{turn: make(chan struct{}, 1), takenAt: new(atomic.Pointer[time.Time])}
}

func (g *guard) take(ctx context.Context) error {
	var giveUp <-chan time.Time
	if g.patience > 0 {
		giveUp = time.After(g.patience - time.Since(ptr.Deref(g.takenAt.Load(), time.Now())))
	}
	select {
	case g.turn <- struct{}{}:
		g.takenAt.Store(new(time.Now()))
		return nil
	case <-giveUp:
		return problem.ErrAbsent
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g *guard) release() {
	g.takenAt.Store(nil)
	<-g.turn
}

// guarded calls find with the time before which a reading is too old.
func guarded[T any](ctx context.Context, g *guard, period time.Duration, find func(stale time.Time) (T, error)) (found T, err error) {
	if err := g.take(ctx); err != nil {
		return found, err
	}
	defer g.release()
	stale := time.Now().Add(-Lifetime(period))
	if g.failedAt.After(stale) {
		return found, problem.ErrAbsent
	}
	found, err = find(stale)
	// A server that cannot list may still answer single requests.
	if err != nil && !problem.IsAbsent(err) && ctx.Err() == nil {
		g.failedAt = time.Now()
	}
	return found, err
}

// Lists finds objects for one resync. An object is absent if it is on no page that is at hand or worth reading.
type Lists struct {
	Cache *Cache
	API   *forgejo.Client
	// Peers may be nil.
	Peers Peers
	// Instance, Kind and Part say whose resync it is, and Period how often that comes.
	Instance, Kind, Part string
	Period               time.Duration
	// Held returns how many objects this replica holds that are on the named list of a kind.
	Held func(kind resource.Kind, list string) int
}

// ForSiblings returns a client whose replies also serve the other resyncs that fall due with this one. It sends no write.
func (l Lists) ForSiblings() *forgejo.Client {
	return l.API.ReadingThrough(func(ctx context.Context, read forgejo.Read) (forgejo.Reply, error) {
		reading, err := l.Cache.siblings.Get(ctx, read.Path+" "+read.Sudo, Lifetime(l.Period), read.Send)
		return reading.Reply, err
	})
}

// forAll is for a list that serves every namespace, and so must not be held back with one.
func forAll(ctx context.Context) context.Context { return ratelimit.WithTenant(ctx, "") }

// Repository looks on the pages of all repositories.
func (l Lists) Repository(ctx context.Context, id int64) (forgejo.Repository, error) {
	return guarded(ctx, &l.Cache.repositoryGuard, l.Period, func(stale time.Time) (forgejo.Repository, error) {
		return l.Cache.repositories.find(ctx, id, stale, l.readPage, func() bool { return l.blockIsWorthAPage(id) })
	})
}

func (l Lists) readPage(ctx context.Context, number int) (p page, total int, err error) {
	// The checks of the first part may be waiting for this page too.
	from := l.source(resource.Settings)
	p.items, total, err = from.api.RepositoryPage(ratelimit.WithRank(forAll(ctx), 0), number)
	p.readAt, p.expires = from.readAt, from.readAt.Add(Lifetime(l.Period))
	return p, total, err
}

// A RepositoryPage is one of the list of all repositories. Its items must not be modified.
type RepositoryPage struct {
	Items  []forgejo.Repository
	ReadAt time.Time
	// Last is the number of the last page.
	Last int
}

// RepositoryPage returns a page, which the resyncs share. It is absent for a while after a page has failed.
func (l Lists) RepositoryPage(ctx context.Context, number int) (RepositoryPage, error) {
	return guarded(ctx, &l.Cache.repositoryGuard, l.Period, func(stale time.Time) (RepositoryPage, error) {
		all := &l.Cache.repositories
		all.trim()
		if at := all.known[number]; at != nil && at.items != nil && !at.readAt.Before(stale) {
			return RepositoryPage{at.items, at.readAt, all.last}, nil
		}
		read, total, err := l.readPage(ctx, number)
		if err != nil {
			return RepositoryPage{}, err
		}
		items := read.items
		all.learn(number, &read, total)
		return RepositoryPage{items, read.readAt, all.last}, nil
	})
}

// blockIsWorthAPage judges what the other replicas hold by what this one holds in the blocks around.
func (l Lists) blockIsWorthAPage(id int64) bool {
	held := func(offset int64) int {
		return l.Held(resource.Repository, BlockName(l.Instance, id+offset*forgejo.PageSize))
	}
	const reach = 4
	around, replicas := held(0), l.replicas()
	if around >= PageCost || replicas == 1 {
		return around >= PageCost
	}
	for offset := int64(1); offset <= reach; offset++ {
		around += held(offset)
		if id > offset*forgejo.PageSize {
			around += held(-offset)
		}
	}
	return around*replicas >= PageCost*(2*reach+1)
}

// Organization looks in the list of all organizations.
func (l Lists) Organization(ctx context.Context, id int64) (forgejo.Organization, error) {
	return l.Cache.organizations.find(forAll(ctx), l, id, listing[forgejo.Organization]{
		count: (*forgejo.Client).CountOrganizations,
		all:   (*forgejo.Client).Organizations,
		id:    func(org forgejo.Organization) int64 { return org.ID },
		// Reading an organization takes a second request, for its account.
		singles: func() int {
			return 2 * l.Held(resource.Organization, DirectoryName(l.Instance, resource.Organization, nil))
		},
	})
}

// User looks in the list of all users, which only a site admin can read.
func (l Lists) User(ctx context.Context, id int64) (forgejo.User, error) {
	return l.Cache.users.find(forAll(ctx), l, id, listing[forgejo.User]{
		count:   (*forgejo.Client).CountUsers,
		all:     (*forgejo.Client).Users,
		id:      func(user forgejo.User) int64 { return user.ID },
		singles: func() int { return l.Held(resource.User, DirectoryName(l.Instance, resource.User, nil)) },
	})
}

// Team looks in the list of an organization's teams.
func (l Lists) Team(ctx context.Context, org *v1alpha1.Parent, id int64) (forgejo.Team, error) {
	teams, done := l.Cache.teamsOf(org.ID)
	defer done()
	return teams.find(ctx, l, id, listing[forgejo.Team]{
		count: func(api *forgejo.Client, ctx context.Context) (int, error) {
			return api.CountTeams(ctx, org.RemoteName)
		},
		all: func(api *forgejo.Client, ctx context.Context) ([]forgejo.Team, error) {
			return api.Teams(ctx, org.RemoteName)
		},
		id: func(team forgejo.Team) int64 { return team.ID },
		// Reading a team takes a second request, for its organization.
		singles: func() int { return 2 * l.Held(resource.Team, DirectoryName(l.Instance, resource.Team, org)) },
	})
}
