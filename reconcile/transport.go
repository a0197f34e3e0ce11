package reconcile

import (
	"context"
	"errors"
	"net/http"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// Transport returns a RoundTripper for one of the servers named in [Fleet.SetLimits].
// Requests must carry a reconciler's context. Each waits for a token by its class, and
// is sent only if this replica still holds the object at that moment. When one is
// refused for that reason, the reconciler's context has ended.
func (f *Fleet) Transport(server string, base http.RoundTripper) http.RoundTripper {
	limited := f.ledger.Transport(server, roundTripper(func(req *http.Request) (*http.Response, error) {
		if err := attemptOf(req).fence(req); err != nil {
			return refuse(req, err)
		}
		return base.RoundTrip(req)
	}))
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		a := attemptOf(req)
		if a == nil {
			return refuse(req, errors.New("the request does not carry a reconciler's context"))
		}
		if isWrite(req) {
			if err := a.confirm(req.Context()); err != nil {
				a.cancel(err)
				return refuse(req, err)
			}
		}
		return limited.RoundTrip(req.WithContext(ratelimit.WithPriority(req.Context(), a.priority())))
	})
}

// priority is the attempt's class, until it has written. From then on a handover or
// an edit may be waiting for it.
func (a *attempt) priority() int {
	if a.phase.Load() == writing {
		return 0
	}
	return int(a.class - queue.Edit)
}

// confirm makes sure that a resync, which starts from the cache, does not write on
// the strength of a version that the last holder has since replaced.
func (a *attempt) confirm(ctx context.Context) error {
	e := a.entry
	e.term.mu.Lock()
	verified := e.known != ""
	e.term.mu.Unlock()
	if verified {
		return nil
	}
	current, err := a.read(ctx)
	if err != nil {
		return err
	}
	e.term.mu.Lock()
	defer e.term.mu.Unlock()
	if e.known = current.GetResourceVersion(); e.known != a.version {
		return errSuperseded
	}
	return nil
}

// fence is the last check before a request leaves.
func (a *attempt) fence(req *http.Request) error {
	if !a.entry.term.tenure.Valid() {
		a.cancel(errNotHolder)
		return errNotHolder
	}
	if isWrite(req) {
		a.phase.CompareAndSwap(reading, writing)
	}
	if a.phase.Load() == interrupted {
		// The interrupter may not have cancelled the context yet.
		a.cancel(errSuperseded)
		return errSuperseded
	}
	return context.Cause(req.Context())
}

func attemptOf(req *http.Request) *attempt {
	a, _ := req.Context().Value(attemptKey{}).(*attempt)
	return a
}

func isWrite(req *http.Request) bool {
	return req.Method != "" && req.Method != http.MethodGet && req.Method != http.MethodHead
}

func refuse(req *http.Request, err error) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }
