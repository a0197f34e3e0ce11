package check

import (
	"math"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// mayWaitFor is how many of its other requests a replica may send between an edit and that edit's write:
// those of the reconciles under way, and the turns of other namespaces and classes.
const mayWaitFor = 20

// strictCap drains a bucket at the limit's rate, and fills it with the requests as they arrived. The cap
// is on when they leave, and one for each worker can be on its way.
func (c *checker) strictCap() {
	for _, limit := range c.Limits {
		type bucket struct {
			level float64
			at    time.Time
		}
		buckets := map[string]bucket{}
		for _, r := range c.Requests {
			if !limit.Contains(r.From) {
				continue
			}
			b := buckets[r.Server]
			b = bucket{1 + max(0, b.level-limit.QPS*r.From.Sub(b.at).Seconds()), r.From}
			c.Excess = max(c.Excess, b.level/float64(limit.Burst))
			if allowed := limit.Burst + c.workers(r.From); b.level > float64(allowed) {
				c.report(StrictCap, r.From, "%s got %.0f requests more than %g a second would give; the burst and the workers allow %d", r.Server, math.Ceil(b.level), limit.QPS, allowed)
				b.level = 0
			}
			buckets[r.Server] = b
		}
	}
}

func (c *checker) workers(at time.Time) (n int) {
	for _, life := range c.Lives {
		if life.Contains(at) {
			n += life.Workers
		}
	}
	return n
}

func (c *checker) editsFirst() {
	for _, jump := range c.Jumps {
		i := slices.IndexFunc(c.Requests, func(r history.Request) bool { return r.Description == jump.Description })
		if i < 0 {
			c.report(EditsFirst, jump.At, "the edit %q never reached the server", jump.Description)
			continue
		}
		write, waited := c.Requests[i], 0
		for _, r := range c.Requests[:i] {
			if r.Member == write.Member && r.From.After(jump.At) {
				waited++
			}
		}
		if c.Waited = max(c.Waited, waited); waited > mayWaitFor {
			c.report(EditsFirst, jump.At, "%s waited behind %d requests; %d are allowed", write, waited, mayWaitFor)
		}
	}
}

func (c *checker) freeMoves() {
	c.expectNoWrites(FreeMoves, c.Moves, "while only shards moved")
	for _, r := range c.Requests {
		if within(c.Moves, r.From) && !r.IsWrite() && !r.IsProbe() {
			c.report(FreeMoves, r.From, "%s, while only shards moved", r)
		}
	}
}

func (c *checker) quietAtRest() { c.expectNoWrites(QuietAtRest, c.Rests, "while nothing differed") }

func (c *checker) expectNoWrites(promise Promise, spans []history.Span, when string) {
	for _, r := range c.Requests {
		if r.IsWrite() && within(spans, r.From) {
			c.report(promise, r.From, "%s, %s", r, when)
		}
	}
	for _, call := range c.Calls {
		// The fleet keeps its own state in the first two. An Event can be one that an earlier fault held up.
		if call.IsWrite() && within(spans, call.From) && !slices.Contains([]string{"leases", "shardpools", "events"}, call.Resource()) {
			c.report(promise, call.From, "%s %s, %s", call.Method, call.Path, when)
		}
	}
	for _, at := range c.Events {
		if within(spans, at) {
			c.report(promise, at, "there is an Event from %s", when)
		}
	}
}
