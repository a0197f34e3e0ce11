package listcache

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// Unfinished means that another resync is reading the lists. To wait for it would hold a worker.
type Unfinished struct{ AskAgainIn time.Duration }

func (Unfinished) Error() string { return "the lists have not been read to their end" }

const (
	// linkPatience is for how long after it has begun a reading is waited for.
	linkPatience = 250 * time.Millisecond
	// maxLinks bounds the memory of one organization's links.
	maxLinks = 1 << 20
)

// linkReadings has the latest of each organization.
type linkReadings struct {
	mu    sync.Mutex // guards everything below
	byOrg map[int64]*linkReading
	// owed has the repositories that were told to ask again.
	owed map[int64]debt
}

type debt struct {
	*linkReading
	until time.Time
}

// A linkReading has the repositories of each of an organization's teams.
type linkReading struct {
	org   int64
	began time.Time
	// finished is closed once the next three are set.
	finished chan struct{}
	// teams is nil if the repositories are to be asked one by one.
	teams   []linkedTeam
	readAt  time.Time
	aborted bool
}

type linkedTeam struct {
	// Team has only what tells its identity, and whether it has every repository.
	forgejo.Team
	repositories []int64 // sorted
}

// TeamsOf returns the teams that have access to a repository, from the lists of all the organization's teams. It may return [Unfinished].
func (l Lists) TeamsOf(ctx context.Context, org *v1alpha1.Parent, repo int64) ([]forgejo.Team, error) {
	singles := l.Held(resource.Repository, LinksName(l.Instance, org.ID)) * l.replicas()
	if singles <= PageCost {
		return nil, problem.ErrAbsent
	}
	r, isNew := l.Cache.links.take(org.ID, repo, l.Period)
	if isNew {
		r.read(ctx, l.source(l.Part), org.RemoteName, singles)
	}
	if !r.isFinished() {
		select {
		case <-r.finished:
		case <-time.After(time.Until(r.began.Add(linkPatience))):
		case <-ctx.Done():
		}
	}
	if !r.isFinished() || r.aborted {
		l.Cache.links.owe(r, repo, l.Period)
		return nil, Unfinished{max(time.Since(r.began), Lifetime(l.Period)/16)}
	}
	if r.teams == nil {
		return nil, problem.ErrAbsent
	}
	var teams []forgejo.Team
	for _, team := range r.teams {
		if _, linked := slices.BinarySearch(team.repositories, repo); linked || team.IncludesAllRepositories {
			teams = append(teams, team.Team)
		}
	}
	return teams, nil
}

func (r *linkReading) isFinished() bool {
	select {
	case <-r.finished:
		return true
	default:
		return false
	}
}

// take returns a reading that serves the repository or is under way, or else a new one for the caller to make.
func (all *linkReadings) take(org, repo int64, period time.Duration) (_ *linkReading, isNew bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	owed := all.owed[repo]
	delete(all.owed, repo)
	if r := owed.linkReading; now.Before(owed.until) && r.isFinished() && !r.aborted && r.org == org {
		return r, false
	}
	if r := all.byOrg[org]; r != nil && (!r.isFinished() || !r.aborted && now.Sub(r.readAt) < Lifetime(period)) {
		return r, false
	}
	maps.DeleteFunc(all.byOrg, func(_ int64, r *linkReading) bool { return r.isFinished() && now.Sub(r.readAt) > period })
	maps.DeleteFunc(all.owed, func(_ int64, d debt) bool { return now.After(d.until) })
	all.byOrg[org] = &linkReading{org: org, began: now, finished: make(chan struct{})}
	return all.byOrg[org], true
}

// owe has the reading serve the repository even behind a queue of several periods, or a backlog would never get through.
func (all *linkReadings) owe(r *linkReading, repo int64, period time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.owed[repo] = debt{r, time.Now().Add(4*period + time.Minute)}
}

func (r *linkReading) read(ctx context.Context, from *source, org string, singles int) {
	defer close(r.finished)
	r.teams = readLinks(ctx, from.api, org, singles)
	r.readAt, r.aborted = from.readAt.Add(time.Since(r.began)), ctx.Err() != nil
}

// readLinks returns nil if the lists would cost more than that many single requests, change while they are read, or fail.
// The repositories are then asked instead, and tell of a failure if it is theirs too.
func readLinks(ctx context.Context, api *forgejo.Client, org string, singles int) (linked []linkedTeam) {
	if count, err := api.CountTeams(ctx, org); err != nil || count > singles {
		return nil
	}
	teams, err := api.Teams(ctx, org)
	if err != nil {
		return nil
	}
	affordable := min((singles-len(teams))*forgejo.PageSize/PageCost, maxLinks)
	for _, has := range teams {
		team := linkedTeam{Team: forgejo.Team{ID: has.ID, Name: has.Name, IncludesAllRepositories: has.HasEveryRepository()}}
		for number, known := 1, 0; !team.IncludesAllRepositories && (number == 1 || len(team.repositories) < known); number++ {
			page, total, err := api.TeamRepositoryPage(ctx, team.ID, number)
			// Pages go by offset, so a list that has shrunk may have hidden a link that should not be there.
			if shrunk := total < known || total < len(page) || len(page) == 0 && total > 0; err != nil || shrunk || total > affordable {
				return nil
			}
			for _, repo := range page {
				team.repositories = append(team.repositories, repo.ID)
			}
			known = total
		}
		slices.Sort(team.repositories)
		linked, affordable = append(linked, team), affordable-len(team.repositories)
	}
	return linked
}
