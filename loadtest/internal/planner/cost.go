package planner

import (
	"math"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A Load is what a fleet has to keep in line.
type Load struct {
	scenario.Population
	// More has, by part, the requests in each period for the lists that the harness's kinds do not have.
	More map[string]float64
}

// editRequests are those of an edit of one field: a read, the write, and whatever reads it back.
var editRequests = map[scenario.Kind]float64{
	scenario.Organization: 5, scenario.User: 3, scenario.Team: 4, scenario.Webhook: 4,
	scenario.Repository: 2, scenario.ProtectedRepository: 6, scenario.FurnishedRepository: 6,
}

// periodRequests returns what one period of each part takes.
func (l Load) periodRequests(s scenario.Settings) map[string]float64 {
	count := func(kind scenario.Kind) float64 { return float64(l.Resources()[kind]) }
	tenants, repositories, users := float64(l.Tenants), float64(l.Repositories()), count(scenario.User)
	var teams, links, protected, attached float64
	for kind, n := range l.Counts() {
		if n > 0 && kind.Teams() > 0 {
			teams, links, protected = max(teams, float64(kind.Teams())), links+float64(n*kind.Teams()), protected+float64(n)
		}
	}
	access := tenants * listRequests(count(scenario.Team)/tenants+teams, 2)
	if protected/tenants > listcache.PageCost {
		// An organization's teams are listed, and then each team's repositories.
		access += tenants * (1 + count(scenario.Team)/tenants + teams*math.Ceil(links/tenants/teams/forgejo.PageSize))
	} else {
		access += protected
	}
	// Siblings share their list. They are taken to be spread over their parents as evenly as can be.
	for _, kind := range []scenario.Kind{scenario.Webhook, scenario.DeployKey, scenario.ActionsSecret, scenario.ActionsVariable, scenario.PushMirror} {
		lists := float64(l.Counts()[kind])
		if count(kind) > lists {
			lists = max(lists, count(scenario.FurnishedRepository))
		}
		attached += min(lists, repositories)
	}
	if s.Period(resource.Attached) != s.Period(resource.Settings) {
		attached += min(attached, repositories/forgejo.PageSize)
	}
	// What a user has is spread over the replicas, each of which reads the user too.
	for _, kind := range []scenario.Kind{scenario.UserKey, scenario.AccessToken, scenario.OAuth2Application} {
		attached += 2 * min(count(kind), users*float64(s.Replicas))
	}
	return map[string]float64{
		resource.Settings: repositories/forgejo.PageSize + listRequests(count(scenario.Organization)+tenants, 2) + listRequests(users, 1),
		resource.Access:   access, resource.Protections: protected, resource.Attached: attached,
	}
}

// listRequests is for the objects on a list that is read whole, unless single requests are cheaper.
func listRequests(length, single float64) float64 {
	if pages := 1 + math.Floor(length/forgejo.PageSize); single*length > listcache.PageCost*pages {
		return pages
	}
	return single * length
}

// pageTime is how long a replica takes for a period's pages of repositories, which it gets one at a time.
func pageTime(l Load, latency time.Duration) time.Duration {
	return time.Duration(float64(l.Repositories()) / forgejo.PageSize * (latency.Seconds() + decodeSeconds) * float64(time.Second))
}

// pagesAtOnce is how many pages a fleet that is behind has under way. A replica's workers wait for different pages if it has
// only a few repositories on each, and the replicas do not take those in the same order.
func pagesAtOnce(replicas, workers int) float64 {
	return max(1, min(float64(replicas), float64(replicas*workers)/forgejo.PageSize))
}

// partDemands are in requests per second, as are the demands below.
func (l Load) partDemands(s scenario.Settings) map[string]float64 {
	demands := l.periodRequests(s)
	for part, requests := range demands {
		demands[part] = (requests + l.More[part]) / s.Period(part).Seconds()
	}
	return demands
}

// The instance is checked with two requests.
func instanceDemand(s scenario.Settings) float64 { return 2 / min(s.ResyncPeriod.Seconds(), 30) }

func (l Load) resyncDemand(s scenario.Settings) float64 {
	total := instanceDemand(s)
	for _, demand := range l.partDemands(s) {
		total += demand
	}
	return total
}

// editCost returns the mean and the median requests of an edit, when all objects are edited equally often.
func editCost(p scenario.Population) (mean, median float64) {
	counts, editable := p.Resources(), 0.0
	for kind, requests := range editRequests {
		editable, mean = editable+float64(counts[kind]), mean+float64(counts[kind])*requests
	}
	for atMost := 0.0; atMost < editable/2; {
		median++
		for kind, requests := range editRequests {
			if requests == median {
				atMost += float64(counts[kind])
			}
		}
	}
	return mean / max(editable, 1), median
}
