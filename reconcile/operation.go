package reconcile

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-logr/logr"

	"github.com/forgefleet/forgefleet/ratelimit"
)

// An operation is work that outlasts the reconcile that started it.
type operation struct {
	fleet  *Fleet
	member string
}

type operationKey struct{}

// Detach runs a long operation for the reconciler whose context is given. The operation holds
// no worker, no shard and no place among the open requests; its context ends only at the
// deadline, and [Fleet.Run] waits for it. Its requests are sent only while this replica is
// still the member that it was.
//
// The fleet goes on reconciling the object, here or elsewhere. The caller must therefore
// first record [Fleet.Member] and the deadline in it, and leave it alone while that member
// is [Fleet.Working].
func (f *Fleet) Detach(ctx context.Context, deadline time.Time, run func(context.Context)) error {
	a := attemptOf(ctx)
	if a == nil {
		return errors.New("only a reconciler can start a long operation")
	}
	ctx = context.WithValue(logr.NewContext(context.Background(), logr.FromContextOrDiscard(ctx)), operationKey{}, operation{f, f.Member()})
	ctx = ratelimit.WithLongRequests(ratelimit.WithPriority(ratelimit.WithTenant(ctx, a.entry.key.Namespace), priorities[a.class]))
	f.operations.Go(func() {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		run(ctx)
	})
	return nil
}

// Working reports whether a member had a live Lease at this replica's last heartbeat.
func (f *Fleet) Working(member string) bool { return f.member.View().Members[member].State.Live() }

func (op operation) fenced(base http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if view := op.fleet.member.View(); view.Self != op.member || !time.Now().Before(view.ValidUntil) {
			return refuse(req, errors.New("this replica has lost its place in the fleet"))
		}
		return base.RoundTrip(req)
	})
}
