package ratelimit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxSkips is how many tokens in a row may go to other priorities while a priority waits. The priority
// gets a ninth of the tokens while it waits, which is about a tenth with the gaps between its requests.
const maxSkips = 8

var errNoBudget = errors.New("the server has no request budget")

// A gate hands out one member's tokens for one server, by priority and then by tenant. It
// does not use Limiter.Wait, whose reservations are first come, first served and ignore later limits.
type gate struct {
	// refresh asks for a ledger round soon, to publish a new demand or slowdown. It is called with the lock held.
	refresh func()

	mu           sync.Mutex // guards everything below
	grant, limit amount
	evenShare    int64 // the limit's rate divided by the number of members
	validUntil   time.Time
	closed       bool
	timer        *time.Timer

	// The token buckets start empty, and raising a burst adds room but no tokens. Otherwise every
	// restart, and every move of burst between members, would create tokens beyond the limit.
	all, writes, periodic *rate.Limiter
	inFlight              int64

	waiters   []*waiter
	skipped   map[int]int       // by priority: tokens that went to other priorities since it last got one
	outranked int               // tokens in a row that went past a waiter of a later rank
	lastTurn  map[string]uint64 // by tenant
	turns     uint64

	meters       [uses]meter
	backPressure backPressure
}

// A ticket holds the properties of a request that decide when it gets a token.
type ticket struct {
	priority int
	rank     int
	tenant   string
	since    time.Time
	write    bool
	long     bool
}

type waiter struct {
	ticket
	served chan error
}

func newGate(refresh func()) *gate {
	return &gate{
		refresh: refresh, all: rate.NewLimiter(0, 0), writes: rate.NewLimiter(0, 0), periodic: rate.NewLimiter(0, 0),
		skipped: map[int]int{}, lastTurn: map[string]uint64{},
	}
}

// update changes the gate under its lock, and then serves the waiters that the change allows.
func (g *gate) update(change func(now time.Time)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	change(now)
	g.dispatch(now)
}

// close fails all waiters, present and future.
func (g *gate) close() { g.update(func(time.Time) { g.closed = true }) }

// wait blocks until the request has a token, and counts it as in flight until endRequest is called.
func (g *gate) wait(ctx context.Context, t ticket) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w := &waiter{ticket: t, served: make(chan error, 1)}
	g.update(func(time.Time) { g.waiters = append(g.waiters, w) })
	select {
	case err := <-w.served:
		return err
	case <-ctx.Done():
		g.update(func(time.Time) {
			stillWaiting := g.removeWaiter(w)
			if !stillWaiting && <-w.served == nil {
				g.inFlight--
			}
		})
		return context.Cause(ctx)
	}
}

func (g *gate) endRequest() { g.update(func(time.Time) { g.inFlight-- }) }

// observe takes the server's reply to a request, or nil if it gave none.
func (g *gate) observe(resp *http.Response, t ticket, sentAt time.Time) {
	g.update(func(now time.Time) {
		if g.backPressure.observe(resp, t, sentAt, now, g.limit.limit().QPS) && !g.mayWait(g.backPressure.slowdown.pauseUntil.Sub(now), now) {
			g.refresh()
		}
	})
}

// mayWait reports whether a change to the ledger, which has this pause, can wait for the next heartbeat.
func (g *gate) mayWait(pause time.Duration, now time.Time) bool {
	return g.backPressure.restless(now) && pause <= doublingTime
}

func (g *gate) removeWaiter(w *waiter) (found bool) {
	i := slices.Index(g.waiters, w)
	if i >= 0 {
		g.waiters = slices.Delete(g.waiters, i, i+1)
	}
	return i >= 0
}

// dispatch serves the waiters for which there are tokens, and sets the timer for the rest.
func (g *gate) dispatch(now time.Time) {
	if g.timer != nil {
		g.timer.Stop()
	}
	if g.closed {
		for _, w := range g.waiters {
			w.served <- errNoBudget
		}
		g.waiters = nil
	}
	fraction := g.backPressure.allowedFraction(now)
	g.setBuckets(now, fraction)
	for u := range uses {
		if g.meters[u].observe(u, g.evenShare, now) && !g.mayWait(0, now) {
			g.refresh()
		}
		g.meters[u].blocked = false
	}

	for len(g.waiters) > 0 && now.Before(g.validUntil) {
		ready, retry, blocked := g.readyWaiters(now)
		if len(ready) > 0 {
			g.serve(g.choose(ready), now)
			continue
		}
		for u := range uses {
			// Requests that wait because of a pause do not raise the demand: a larger grant would not help them.
			g.meters[u].blocked = blocked[u] > 0 && fraction > 0
			g.meters[u].waiting = blocked[u]
			if g.meters[u].blocked {
				retry = min(retry, u.demandDelay())
			}
		}
		if fraction < 1 {
			retry = min(retry, defaultPause/10)
		}
		g.timer = time.AfterFunc(max(retry, time.Microsecond), func() { g.update(func(time.Time) {}) })
		return
	}
	if len(g.waiters) == 0 {
		clear(g.skipped)
		clear(g.lastTurn)
	}
}

// setBuckets sets the buckets' rate and burst to this fraction of the grant. A pause, whose
// fraction is zero, empties them.
func (g *gate) setBuckets(now time.Time, fraction float64) {
	set := func(bucket *rate.Limiter, microQPS, limit int64) {
		burst := math.Ceil(fraction * float64(g.grant.Burst))
		if bucket != g.all {
			// The write and periodic buckets get the same proportion of the burst as their limit is of the whole rate.
			burst = math.Ceil(burst * min(1, float64(limit)/float64(max(g.limit.MicroQPS, 1))))
		}
		bucket.SetBurstAt(now, int(burst))
		bucket.SetLimitAt(now, rate.Limit(fraction*float64(microQPS)/micro))
	}
	set(g.all, g.grant.MicroQPS, g.limit.MicroQPS)
	set(g.writes, g.grant.WriteMicroQPS, g.limit.WriteMicroQPS)
	set(g.periodic, g.grant.PeriodicMicroQPS, g.limit.PeriodicMicroQPS)
}

// readyWaiters returns the waiters that could be served now, the time until another waiter
// could be, and for each use how many waiters lack a token.
func (g *gate) readyWaiters(now time.Time) (ready []*waiter, retry time.Duration, blocked [uses]int) {
	retry = time.Hour
	has := func(bucket *rate.Limiter, tokens int, u use) bool {
		missing := float64(tokens) - bucket.TokensAt(now)
		if missing > 0 {
			blocked[u]++
			if bucket.Limit() > 0 && bucket.Burst() >= tokens {
				retry = min(retry, time.Duration(math.Ceil(min(missing/float64(bucket.Limit()), 3600)*float64(time.Second))))
			}
		}
		return missing <= 0
	}
	// Background requests leave part of the burst, and one in-flight request, to urgent requests. The exception is a
	// priority that has been skipped maxSkips times while urgent requests wait, which would use up that reserve anyway.
	urgentWaiting := slices.ContainsFunc(g.waiters, func(w *waiter) bool { return w.priority >= Urgent })
	for _, w := range g.waiters {
		u, tokens, writeTokens, maxInFlight := useOf(w.priority), 1, 1, g.grant.InFlight
		if u != urgentUse && (!urgentWaiting || g.skipped[w.priority] < maxSkips) {
			tokens, writeTokens, maxInFlight = 1+g.reserve(g.all, backgroundUse), 1+g.reserve(g.writes, backgroundWriting), max(maxInFlight-1, min(maxInFlight, 1))
		}
		periodicTokens := 1
		if w.rank > 0 && g.outranked < maxSkips {
			periodicTokens += g.periodic.Burst() / 2
		}
		silence := &g.backPressure.silence
		if silence.tenants[w.tenant].down() {
			// Its requests may hang, and must leave others room.
			maxInFlight = (maxInFlight + 1) / 2
		}
		switch pause := silence.pausedUntil(w.ticket).Sub(now); {
		case pause > 0:
			retry = min(retry, pause)
		case g.limit.InFlight > 0 && g.inFlight >= maxInFlight:
		case w.write && g.limit.WriteMicroQPS > 0 && !has(g.writes, writeTokens, u.writing()):
		case u == periodicUse && g.limit.PeriodicMicroQPS > 0 && !has(g.periodic, periodicTokens, u):
		case has(g.all, tokens, u):
			ready = append(ready, w)
		}
	}
	return ready, retry, blocked
}

// reserve returns how many of a bucket's tokens background requests leave to urgent ones. That is half, or
// most of them during a backlog: work that goes at the sustained rate for a long time gains nothing from a burst.
func (g *gate) reserve(bucket *rate.Limiter, background use) int {
	burst := bucket.Burst()
	if g.meters[background].want == unlimited {
		return max(burst/2, burst*7/8-1)
	}
	return burst / 2
}

// choose returns the waiter to serve next. It prefers a priority that has been skipped too often, then
// the highest priority, then the first rank or now and then the last, then the tenant whose turn it
// is, and then that tenant's oldest work, because finishing work is better than starting more.
func (g *gate) choose(ready []*waiter) *waiter {
	overdue := func(w *waiter) int { return max(g.skipped[w.priority], maxSkips-1) }
	rankOrder := 1
	if g.outranked >= maxSkips {
		rankOrder = -1
	}
	return slices.MinFunc(ready, func(a, b *waiter) int {
		return cmp.Or(overdue(b)-overdue(a), cmp.Compare(b.priority, a.priority), rankOrder*cmp.Compare(a.rank, b.rank),
			cmp.Compare(g.lastTurn[a.tenant], g.lastTurn[b.tenant]), a.since.Compare(b.since))
	})
}

func (g *gate) serve(w *waiter, now time.Time) {
	u := useOf(w.priority)
	g.all.AllowN(now, 1)
	g.meters[u].served()
	if u == periodicUse {
		g.periodic.AllowN(now, 1)
	}
	if w.write {
		g.writes.AllowN(now, 1)
		g.meters[u.writing()].served()
	}
	g.inFlight++
	g.removeWaiter(w)
	w.served <- nil

	if u == periodicUse {
		g.outranked = countIf(g.outranked, slices.ContainsFunc(g.waiters, func(other *waiter) bool { return other.priority == w.priority && other.rank > w.rank }))
	}
	skipped := make(map[int]int, len(g.skipped))
	for _, other := range g.waiters {
		skipped[other.priority] = g.skipped[other.priority] + 1
	}
	g.turns++
	g.skipped, skipped[w.priority], g.lastTurn[w.tenant] = skipped, 0, g.turns
}
