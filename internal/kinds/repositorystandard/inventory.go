package repositorystandard

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// steps is how often in a period the survey moves on. A page that it reads one step early is still fresh when the resyncs want it.
const steps = 16

// An inventory is a server's repositories, as the pages that the resyncs share have last shown them. Each page is
// taken once in a period, just before the resyncs of the repositories on it, so that one request serves both.
type inventory struct {
	// pages has page 1 first.
	pages []*page
	// outdatedAt is when somebody last asked to have all pages read again.
	outdatedAt time.Time
}

type page struct {
	items []listed
	// firstID gives the page's phase. It is a guess until the page has been read.
	firstID int64
	// readAt is zero until then. takenFor is the latest of its times in the period that has been seen to.
	readAt, takenFor time.Time
}

// A listed is a repository on a page.
type listed struct {
	standard.Repository
	createdAt time.Time
	topics    []string
	// triedAt is when it was given a resource, if that was since the page was read. If it has none now, it is most likely gone.
	triedAt time.Time
	// refusal is why the API server does not take that resource.
	refusal string
}

// expect lays out the pages of a replica that has read none, by the ids that resources have.
func (v *inventory) expect(ids []int64) {
	v.pages = []*page{{firstID: 1, takenFor: time.Now()}}
	for i := forgejo.PageSize; i < len(ids); i += forgejo.PageSize {
		v.pages = append(v.pages, &page{firstID: ids[i], takenFor: time.Now()})
	}
}

func (v *inventory) isComplete() bool {
	return len(v.pages) > 0 && !slices.ContainsFunc(v.pages, func(p *page) bool { return p.readAt.IsZero() || v.isOutdated(p) })
}

func (v *inventory) isOutdated(p *page) bool {
	return !p.readAt.IsZero() && p.readAt.Before(v.outdatedAt)
}

// advance reads the pages whose time has come or that are outdated, and with hurry those that it has never read. Of
// the last two it reads only as many as it can in a moment, so that the status shows a rollout's progress meanwhile.
func (v *inventory) advance(ctx context.Context, lists listcache.Lists, hurry bool) error {
	if len(v.pages) == 0 && hurry {
		v.expect(nil)
	}
	until := time.Now().Add(shortestPause)
	for i := 0; i < len(v.pages); i++ { //nolint:intrange // A reading changes the number of pages.
		p, soon := v.pages[i], time.Now().Add(lists.Period/steps)
		next := queue.NextResync(listcache.BlockPhase(lists.Instance, p.firstID), lists.Period, p.takenFor)
		isDue := p.takenFor.IsZero() || next.Before(soon)
		isUnread, isOutdated := p.readAt.IsZero(), v.isOutdated(p)
		isWanted := isDue || isOutdated || hurry && isUnread
		if !isWanted || (isUnread || isOutdated) && time.Now().After(until) {
			continue
		}
		from := lists
		if isOutdated {
			// A shared page is used for at most half of this.
			from.Period = min(lists.Period, 2*time.Since(v.outdatedAt))
		}
		if err := v.read(ctx, from, i); err != nil {
			return err
		}
		if isDue {
			p.takenFor = soon
		}
	}
	return nil
}

// read also learns how many pages there are. One that is new is due at once.
func (v *inventory) read(ctx context.Context, lists listcache.Lists, index int) error {
	has, err := lists.RepositoryPage(ctx, index+1)
	if err != nil {
		return err
	}
	p := v.pages[index]
	if !has.ReadAt.After(p.readAt) {
		return nil
	}
	refusals := map[standard.Repository]string{}
	for _, repo := range p.items {
		refusals[repo.Repository] = repo.refusal
	}
	p.items, p.readAt = nil, has.ReadAt
	for i, repo := range has.Items {
		if i == 0 {
			p.firstID = repo.ID
		}
		// Its resource may not have stored the id yet.
		if entry := (standard.Repository{ID: repo.ID, FullName: repo.FullName}); !marker.IsCreating(repo.Description) {
			p.items = append(p.items, listed{Repository: entry, createdAt: repo.CreatedAt, topics: repo.Topics, refusal: refusals[entry]})
		}
	}
	for len(v.pages) < has.Last {
		v.pages = append(v.pages, &page{})
	}
	v.pages = v.pages[:max(has.Last, 1)]
	return nil
}

// all yields each repository once, with the index of its page. Pages that were read at different times can overlap.
func (v *inventory) all() iter.Seq2[int, *listed] {
	return func(yield func(int, *listed) bool) {
		seen := map[int64]bool{}
		for index, p := range v.pages {
			for i := range p.items {
				if repo := &p.items[i]; !seen[repo.ID] && !yield(index, repo) {
					return
				}
				seen[p.items[i].ID] = true
			}
		}
	}
}
