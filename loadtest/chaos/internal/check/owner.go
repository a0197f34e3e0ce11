package check

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/ring"
)

// waking is for how long after a freeze a request counts as one that had passed the ownership check before it.
const waking = time.Second

func shardOf(lease history.Lease) (ring.Shard, bool) {
	name, ok := strings.CutPrefix(lease.Name, operator.FleetName+"-shard-")
	shard, err := ring.ParseShard(name)
	return shard, ok && err == nil
}

// A grant is a write that may have given a member a shard.
type grant struct {
	history.Span
	shard ring.Shard
}

type grants map[string][]grant

func (c *checker) grants() grants {
	all := grants{}
	for _, call := range c.Calls {
		if call.Written == nil || call.Status/100 == 4 || call.Method == http.MethodDelete {
			continue
		}
		if shard, ok := shardOf(*call.Written); ok {
			all[call.Written.Holder] = append(all[call.Written.Holder], grant{call.Span, shard})
		}
	}
	return all
}

func (g grants) gave(member string, slot int, during history.Span) bool {
	return slices.ContainsFunc(g[member], func(g grant) bool { return g.shard.Contains(slot) && g.Overlaps(during) })
}

// oneOwner follows each slot's requests. Once a second member has sent one, the first may send
// another only if a Lease has been written to it since its last.
func (c *checker) oneOwner() {
	type turn struct {
		member string
		slot   int
	}
	var (
		attribution, grants = attribute(c.Requests), c.grants()
		latest              = map[int]history.Request{}
		lastSent            = map[turn]time.Time{}
		late                = map[[2]int]int{} // by process and freeze
	)
	for _, r := range c.Requests {
		name := attribution.resource(r)
		slot, known := c.Slots[name]
		// An import is sent by the member that claimed it, whoever holds the shard by then.
		if !known || r.IsMigration() || r.Server != history.Server {
			continue
		}
		c.Attributed++
		before, mine, thaw := latest[slot], turn{r.Member, slot}, c.wakingFrom(r)
		switch {
		case before.Member == r.Member:
		case grants.gave(r.Member, slot, history.Span{From: lastSent[mine], To: r.From}):
			if before.Member == "" {
				break
			}
			if c.Turnovers++; before.IsWrite() && c.awake(before.Life, history.Span{From: r.From, To: before.To}) > waking {
				c.report(OneOwner, r.From, "%s, for %s, while %s was still open", r, name, before)
			}
		case thaw >= 0 && late[[2]int{r.Life, thaw}] < c.Lives[r.Life].Workers:
			// Each worker can have had one request past the check.
			c.Late++
			late[[2]int{r.Life, thaw}]++
			continue
		default:
			c.report(OneOwner, r.From, "%s, for %s in slot %d, which it did not hold; the request before was %s", r, name, slot, before)
			continue
		}
		latest[slot], lastSent[mine] = r, r.From
	}
}

// wakingFrom returns the index of the freeze that the sender was in or had just left, or -1.
func (c *checker) wakingFrom(r history.Request) int {
	return slices.IndexFunc(c.Lives[r.Life].Frozen, func(frozen history.Span) bool {
		return history.Span{From: frozen.From, To: frozen.To.Add(waking)}.Contains(r.From)
	})
}

// awake returns for how much of the span a process was not frozen.
func (c *checker) awake(life int, during history.Span) time.Duration {
	awake := during.To.Sub(during.From)
	for _, frozen := range c.Lives[life].Frozen {
		if frozen.Overlaps(during) {
			awake -= slices.MinFunc([]time.Time{frozen.To, during.To}, time.Time.Compare).Sub(latestOf(frozen.From, during.From))
		}
	}
	return awake
}

func latestOf(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
