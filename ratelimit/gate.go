package ratelimit

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// passLimit is how many tokens in a row may go past a waiting priority, which
// thereby keeps a tenth of the rate.
const passLimit = 9

var errNoBudget = errors.New("the server has no request budget")

// A gate hands out one member's tokens for one server, by priority. It does not use
// Limiter.Wait, whose reservations are first come, first served and ignore later limits.
type gate struct {
	mu         sync.Mutex // guards everything
	bucket     *rate.Limiter
	grant      amount
	validUntil time.Time
	lines      []*line // those with waiters, highest priority first
	timer      *time.Timer
	closed     bool
}

// A line holds the waiters of one priority, oldest first.
type line struct {
	priority int
	waiters  []chan error
	passed   int
}

// newGate returns a gate with an empty bucket. Raising its burst adds room but no
// tokens; otherwise every restart and every move of burst would mint some.
func newGate() *gate { return &gate{bucket: rate.NewLimiter(0, 0)} }

func (g *gate) granted() amount {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.grant
}

func (g *gate) set(grant amount, validUntil time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.grant, g.validUntil = grant, validUntil
	g.bucket.SetBurstAt(now, grant.Burst)
	g.bucket.SetLimitAt(now, rate.Limit(grant.limit().QPS))
	g.dispatch()
}

// close fails all waiters, present and future.
func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, l := range g.lines {
		for _, w := range l.waiters {
			w <- errNoBudget
		}
	}
	g.lines = nil
	g.dispatch()
}

// wait takes one token.
func (g *gate) wait(ctx context.Context, priority int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w := make(chan error, 1)
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return errNoBudget
	}
	i := slices.IndexFunc(g.lines, func(l *line) bool { return l.priority <= priority })
	if i < 0 {
		i = len(g.lines)
	}
	if i == len(g.lines) || g.lines[i].priority != priority {
		g.lines = slices.Insert(g.lines, i, &line{priority: priority})
	}
	l := g.lines[i]
	l.waiters = append(l.waiters, w)
	g.dispatch()
	g.mu.Unlock()

	select {
	case err := <-w:
		return err
	case <-ctx.Done():
		g.mu.Lock()
		defer g.mu.Unlock()
		l.waiters = slices.DeleteFunc(l.waiters, func(other chan error) bool { return other == w })
		g.dispatch()
		return context.Cause(ctx)
	}
}

// dispatch serves whom the tokens allow, and sets the timer for the next. g.mu must be held.
func (g *gate) dispatch() {
	if g.timer != nil {
		g.timer.Stop()
	}
	for {
		g.lines = slices.DeleteFunc(g.lines, func(l *line) bool { return len(l.waiters) == 0 })
		now := time.Now()
		if len(g.lines) == 0 || g.grant.Burst == 0 || !now.Before(g.validUntil) {
			return
		}

		// Background work leaves half the burst alone, unless it only gets its turn
		// among urgent requests that would use it up anyway.
		need := 1
		if g.lines[0].priority < 0 {
			need += g.grant.Burst / 2
		}
		if missing := float64(need) - g.bucket.TokensAt(now); missing > 0 || !g.bucket.AllowN(now, 1) {
			g.dispatchWhenRefilled(missing)
			return
		}

		l := slices.MaxFunc(g.lines, func(a, b *line) int { return a.passed - b.passed })
		if l.passed < passLimit {
			l = g.lines[0]
		}
		for _, other := range g.lines {
			other.passed++
		}
		l.waiters[0] <- nil
		l.waiters, l.passed = l.waiters[1:], 0
	}
}

func (g *gate) dispatchWhenRefilled(missing float64) {
	if g.grant.MicroQPS == 0 {
		return
	}
	seconds := min(missing/g.grant.limit().QPS, time.Hour.Seconds())
	g.timer = time.AfterFunc(max(time.Duration(math.Ceil(seconds*float64(time.Second))), time.Microsecond), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.dispatch()
	})
}
