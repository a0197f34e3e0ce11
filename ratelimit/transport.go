package ratelimit

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// These priorities have a special meaning. Any other int may be used too, and ranks by its value.
const (
	// Probe, and anything above it, is sent even while other requests are held back for want of answers.
	Probe = 1
	// Urgent, and anything above it, is work that somebody waits for. It is the default.
	Urgent = 0
	// Background, and anything below it, leaves at least half the burst to urgent work.
	Background = -1
	// Periodic, and anything below it, is also held to [Limit.PeriodicQPS].
	Periodic = -2
)

type ticketKey struct{}

func ticketOf(ctx context.Context) ticket {
	t, _ := ctx.Value(ticketKey{}).(ticket)
	return t
}

// WithPriority sets the priority of requests made with the context. Higher priorities
// get tokens first, but every priority that is waiting gets at least a tenth of the tokens.
func WithPriority(ctx context.Context, priority int) context.Context {
	t := ticketOf(ctx)
	t.priority, t.rank = priority, 0
	return context.WithValue(ctx, ticketKey{}, t)
}

// WithRank gives requests the priority [Periodic], and orders them within it, 0 first. Later ranks leave
// half of that priority's burst to the first, and the last that waits still gets a tenth of its tokens.
func WithRank(ctx context.Context, rank int) context.Context {
	t := ticketOf(ctx)
	t.priority, t.rank = Periodic, rank
	return context.WithValue(ctx, ticketKey{}, t)
}

// WithTenant marks the start of one piece of a tenant's work. Within a priority,
// tenants take turns, and each tenant's oldest work goes first.
func WithTenant(ctx context.Context, tenant string) context.Context {
	t := ticketOf(ctx)
	t.tenant, t.since = tenant, time.Now()
	return context.WithValue(ctx, ticketKey{}, t)
}

// WithLongRequests marks requests that may stay open for minutes. They take a token like
// any other, but do not count against [Limit.InFlight] once they are sent.
func WithLongRequests(ctx context.Context) context.Context {
	t := ticketOf(ctx)
	t.long = true
	return context.WithValue(ctx, ticketKey{}, t)
}

// IsWrite reports whether a request counts against [Limit.WriteQPS].
func IsWrite(req *http.Request) bool {
	return req.Method != "" && req.Method != http.MethodGet && req.Method != http.MethodHead
}

// Transport returns a RoundTripper that spends one of the server's tokens on each
// request. Nothing in next may wait for long or send a request twice.
//
// A 429 or 503, a Retry-After and a quota that is running out slow the whole fleet, which then recovers
// gradually. A run of unanswered requests slows only this member, and only one tenant if all are that tenant's.
func (l *Ledger) Transport(server string, next http.RoundTripper) http.RoundTripper {
	return &transport{ledger: l, server: server, name: recordName(server), next: next}
}

type transport struct {
	ledger       *Ledger
	server, name string
	next         http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	g, err := t.admit(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("waiting for the request budget of %s: %w", t.server, err)
	}
	sentAt, endRequest := time.Now(), sync.OnceFunc(g.endRequest)
	if ticketOf(req.Context()).long {
		endRequest()
	}
	resp, err := t.next.RoundTrip(unreplayable(req))
	if err == nil || req.Context().Err() == nil {
		g.observe(resp, ticketOf(req.Context()), sentAt)
	}
	if err != nil {
		endRequest()
		return nil, err
	}
	resp.Body = openBody{resp.Body, endRequest}
	return resp, nil
}

func (t *transport) admit(req *http.Request) (*gate, error) {
	t.ledger.mu.Lock()
	a := t.ledger.accounts[t.name]
	t.ledger.mu.Unlock()
	if a == nil {
		return nil, errNoBudget
	}
	ticket := ticketOf(req.Context())
	ticket.write = IsWrite(req)
	if ticket.since.IsZero() {
		ticket.since = time.Now()
	}
	return a.gate, a.gate.wait(req.Context(), ticket)
}

// An openBody keeps its request counted as in flight until the body is closed.
type openBody struct {
	io.ReadCloser
	endRequest func()
}

func (b openBody) Close() error {
	defer b.endRequest()
	return b.ReadCloser.Close()
}

// unreplayable returns a copy of req that net/http sends at most once. Otherwise net/http
// silently repeats an idempotent request on every idle connection that fails, all for one token.
// It never repeats a request that has a body but no GetBody.
//
// Other requests are not given a body: its length would be unknown, so they would go out chunked, which
// some front ends refuse. net/http repeats those only if nothing was written, or HTTP/2 turned the stream away.
func unreplayable(req *http.Request) *http.Request {
	once := *req
	once.GetBody = nil
	if (once.Body == nil || once.Body == http.NoBody) && isIdempotent(req) {
		once.Body = io.NopCloser(strings.NewReader(""))
	}
	return &once
}

// isIdempotent follows the definition in the documentation of [http.Transport].
func isIdempotent(req *http.Request) bool {
	_, keyed := req.Header["Idempotency-Key"]
	_, xKeyed := req.Header["X-Idempotency-Key"]
	return !IsWrite(req) || req.Method == http.MethodOptions || req.Method == http.MethodTrace || keyed || xKeyed
}
