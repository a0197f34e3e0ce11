package reconcile

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// Transport returns a RoundTripper for one of the servers named in [Fleet.SetLimits].
//
// Requests must carry a reconciler's context, or one from [Fleet.Detach], [Fleet.WithSharedRead] or [Fleet.SetProbe]. Each request
// waits for a token, ranked by its namespace and by its reconcile's class, unless the reconciler
// sets a priority. It is then sent only if this replica still holds the object's shard. If the
// replica does not, the request fails and the reconciler's context is cancelled.
func (f *Fleet) Transport(server string, base http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if op, ok := req.Context().Value(operationKey{}).(operation); ok {
			return f.ledger.Transport(server, op.fenced(base)).RoundTrip(req)
		}
		if sent, ok := req.Context().Value(probeKey{}).(probe); ok && !ratelimit.IsWrite(req) {
			return f.afterToken(server, queue.None, req, f.prober.probing(server, sent, base))
		}
		if part, ok := req.Context().Value(sharedReadKey{}).(string); ok && !ratelimit.IsWrite(req) {
			return f.sendSharedRead(server, part, req, base)
		}
		a := attemptOf(req.Context())
		if a == nil {
			return refuse(req, errors.New("the request does not carry a reconciler's context"))
		}
		if ratelimit.IsWrite(req) {
			if err := a.confirmVersion(req.Context()); err != nil {
				a.cancel(err)
				return refuse(req, err)
			}
		}
		if a.wroteAt.Load() != nil && !a.unhurried.Load() {
			// An attempt that has written is allowed to finish, so a handover or an edit may be waiting for it.
			req = req.WithContext(ratelimit.WithPriority(req.Context(), ratelimit.Urgent))
		}

		return f.afterToken(server, a.class, req, roundTripper(func(req *http.Request) (*http.Response, error) {
			a.requests.Add(1)
			if err := a.fence(req.Context(), ratelimit.IsWrite(req)); err != nil {
				return refuse(req, err)
			}
			if ratelimit.IsWrite(req) {
				defer a.endWrite()
			}
			return f.prober.listening(server, base).RoundTrip(req)
		}))
	})
}

// afterToken passes the request on once it has a token, and measures the wait.
func (f *Fleet) afterToken(server string, class queue.Class, req *http.Request, next http.RoundTripper) (*http.Response, error) {
	began := time.Now()
	return f.ledger.Transport(server, roundTripper(func(req *http.Request) (*http.Response, error) {
		f.metrics.tokenWait.WithLabelValues(server, class.String()).Observe(time.Since(began).Seconds())
		return next.RoundTrip(req)
	})).RoundTrip(req)
}

// confirmVersion reads the object from the API server before a write, unless its version is already
// confirmed. A resync starts from the cache, which may lack the previous holder's last writes.
func (a *attempt) confirmVersion(ctx context.Context) error {
	e := a.entry
	e.term.mu.Lock()
	// An object that is gone has no version.
	confirmed := e.confirmedVersion != "" || a.version == ""
	e.term.mu.Unlock()
	if confirmed {
		return nil
	}
	current, err := a.read(ctx)
	if err != nil {
		return err
	}
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	e.confirmedVersion = current.GetResourceVersion()
	if e.confirmedVersion != a.version {
		return errObjectChanged
	}
	return nil
}

// fence is the last check before a request is sent: this replica must still hold the shard, and the
// attempt must not have been interrupted. It also marks a write as under way, so that no handover cancels it.
func (a *attempt) fence(ctx context.Context, isWrite bool) error {
	// A replica that rejoins gets its new name a moment before the tenures under its former name end.
	if t := a.entry.term; t.member != t.fleet.Member() || !t.tenure.Valid() {
		a.cancel(errNotHolder)
		return errNotHolder
	}
	if isWrite && !a.state.CompareAndSwap(reading, writing) {
		a.state.CompareAndSwap(written, writing)
	}
	if a.state.Load() == interrupted {
		// interrupt sets the state first, so it may not have cancelled the context yet.
		a.cancel(errObjectChanged)
		return cmp.Or(context.Cause(ctx), error(errObjectChanged))
	}
	return context.Cause(ctx)
}

// endWrite is called after each write that has passed the fence.
func (a *attempt) endWrite() {
	a.wroteAt.Store(new(time.Now()))
	a.state.CompareAndSwap(writing, written)
}

// refuse fails a request without sending it. A RoundTripper must close the body even then.
func refuse(req *http.Request, err error) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }
