package forgejo

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
)

// WaitingReads are the GETs that have not left yet, as when they wait for the budget. A client that wants the
// same takes that reply. It was asked for after the client asked, so it is as fresh as one of its own, and
// a write may rest on it. The zero value is empty.
type WaitingReads struct {
	mu    sync.Mutex // guards byKey, and each read's joined
	byKey map[readKey]*waitingRead
}

type readKey struct {
	group, url, sudo, basic string
	// hasWritten keeps apart the clients that the budget hurries, so that they can finish.
	hasWritten bool
}

// A joiner is a client's part in the waiting reads.
type joiner struct {
	*WaitingReads
	group      string
	hasWritten atomic.Bool
}

type waitingRead struct {
	joined bool
	// finished is closed once reply is set. That stays nil after a failure, which each must then see for itself.
	finished chan struct{}
	reply    *Reply
}

// Joining returns a client that shares waiting GETs with the other clients of a group, none of which
// may deserve its turn before another. The last step of its transport must be [Departing].
func (c Client) Joining(reads *WaitingReads, group string) *Client {
	c.joiner = &joiner{WaitingReads: reads, group: group}
	return &c
}

// Departing lets no more clients join a request that it passes on.
type Departing struct{ Next http.RoundTripper }

type departKey struct{}

// RoundTrip implements [http.RoundTripper].
func (d Departing) RoundTrip(req *http.Request) (*http.Response, error) {
	if depart, ok := req.Context().Value(departKey{}).(func()); ok {
		depart()
	}
	return d.Next.RoundTrip(req)
}

func (c *Client) sendJointly(ctx context.Context, method, path string, body []byte) (reply, error) {
	if method != http.MethodGet {
		c.joiner.hasWritten.Store(true)
		return c.send(ctx, method, path, body)
	}
	read, depart := c.joiner.join(readKey{c.joiner.group, c.URL + path, c.sudo, c.basic, c.joiner.hasWritten.Load()})
	if depart == nil {
		select {
		case <-read.finished:
			if read.reply != nil {
				return c.receive(path, *read.reply)
			}
		case <-ctx.Done():
		}
		return c.send(ctx, http.MethodGet, path, nil)
	}
	defer close(read.finished)
	defer depart()
	r, err := c.send(context.WithValue(ctx, departKey{}, depart), http.MethodGet, path, nil)
	if depart(); err == nil && read.joined {
		read.reply = &Reply{bytes.Clone(r.body), r.header.Get(totalHeader)}
	}
	return r, err
}

// join returns depart only to the first caller, who has to send the request.
func (w *WaitingReads) join(key readKey) (_ *waitingRead, depart func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if read := w.byKey[key]; read != nil {
		read.joined = true
		return read, nil
	}
	if w.byKey == nil {
		w.byKey = map[readKey]*waitingRead{}
	}
	w.byKey[key] = &waitingRead{finished: make(chan struct{})}
	return w.byKey[key], sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.byKey, key)
	})
}
