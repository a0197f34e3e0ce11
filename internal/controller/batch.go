package controller

import (
	"context"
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
	if reconcile.ClassOf(ctx) != queue.Resync || !p.subject.isReady() || p.status.SweepUntil != nil || p.status.Server != p.api.URL {
		return false, nil
	}
	lists := p.connections.lists(p.api.URL, p.instance.Name)
	// Whoever comes second waits for the page that the first is reading.
	select {
	case lists.turn <- struct{}{}:
		defer func() { <-lists.turn }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	stale := time.Now().Add(-pageLifetime(reconcile.PeriodOf(ctx)))
	if lists.failedAt.After(stale) {
		return false, nil
	}
	lists.expire(stale)

	object, err := p.external.findListed(ctx, lists)
	if err != nil {
		// A server that cannot list may still answer single requests.
		if !absent(err) && ctx.Err() == nil {
			lists.failedAt = time.Now()
		}
		return false, context.Cause(ctx)
	}
	id := object.identity()
	return p.identifies(object) && id.name == p.status.RemoteName && id.url == p.status.URL && len(object.drift()) == 0, nil
}

// lists holds what one replica has lately read of an instance's lists.
type lists struct {
	turn chan struct{} // holds a value while somebody uses the rest

	failedAt time.Time

	repositories pages

	organizations     map[int64]forgejo.Organization
	organizationsAt   time.Time
	organizationCount int // 0 until it is known
}

func newLists() *lists {
	return &lists{turn: make(chan struct{}, 1), repositories: pages{known: map[int]*page{}}}
}

func (l *lists) expire(before time.Time) {
	if l.organizationsAt.Before(before) {
		l.organizations = nil
	}
	for _, p := range l.repositories.known {
		if p.readAt.Before(before) {
			p.items = nil
		}
	}
}

// organization looks in the list of all, which has no useful order, if this replica holds
// enough of them. One that is read alone takes two requests.
func (l *lists) organization(ctx context.Context, api *forgejo.Client, id int64, held func() int) (_ forgejo.Organization, err error) {
	if l.organizations == nil {
		singles := 2 * held()
		if l.organizationCount == 0 && singles > pageCost {
			if l.organizationCount, err = api.CountOrganizations(ctx); err != nil {
				return forgejo.Organization{}, err
			}
		}
		if singles <= pageCost*(1+l.organizationCount/forgejo.PageSize) {
			return forgejo.Organization{}, errAbsent
		}
		readAt := time.Now()
		all, err := api.Organizations(ctx)
		if err != nil {
			return forgejo.Organization{}, err
		}
		l.organizations, l.organizationsAt, l.organizationCount = make(map[int64]forgejo.Organization, len(all)), readAt, len(all)
		for _, org := range all {
			l.organizations[org.ID] = org
		}
	}
	org, ok := l.organizations[id]
	if !ok {
		return org, errAbsent
	}
	return org, nil
}
