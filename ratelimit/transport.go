package ratelimit

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

type priorityKey struct{}

// WithPriority sets the priority of requests made with the context; the default is 0.
// Higher priorities get tokens first, but each keeps about a tenth of them while it
// waits. Negative ones are background work, and leave half the burst to the others.
func WithPriority(ctx context.Context, priority int) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

// Transport returns a RoundTripper that spends one of the server's tokens on each
// request. Nothing in next may wait for long or send a request twice.
func (l *Ledger) Transport(server string, next http.RoundTripper) http.RoundTripper {
	return &transport{ledger: l, server: server, name: recordName(server), next: next}
}

type transport struct {
	ledger       *Ledger
	server, name string
	next         http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.takeToken(req.Context()); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("waiting for the request budget of %s: %w", t.server, err)
	}
	return t.next.RoundTrip(unreplayable(req))
}

func (t *transport) takeToken(ctx context.Context) error {
	t.ledger.mu.Lock()
	a := t.ledger.accounts[t.name]
	t.ledger.mu.Unlock()
	if a == nil {
		return errNoBudget
	}
	priority, _ := ctx.Value(priorityKey{}).(int)
	return a.gate.wait(ctx, priority)
}

// unreplayable returns a copy of req that net/http sends at most once. Otherwise it
// silently repeats a request on every idle connection that fails, all for one token.
// It never repeats one that has a body which it cannot get again.
func unreplayable(req *http.Request) *http.Request {
	once := *req
	once.GetBody = nil
	if once.Body == nil || once.Body == http.NoBody {
		once.Body = io.NopCloser(strings.NewReader(""))
	}
	return &once
}
