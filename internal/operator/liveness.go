package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// liveness tells a replica that is stuck from one that is cut off. A restart may mend the
// first; for the second it would only cost the caches, on every replica at once.
type liveness struct {
	ready func() error
	// ask makes any request of the API server.
	ask func(context.Context) error
	// grace returns how long the replica may be unready, or 0 for any time.
	grace func() time.Duration

	failure atomic.Pointer[error]
}

// run ends with ctx. A replica that is shutting down is unready on purpose, and so stays live.
func (l *liveness) run(ctx context.Context) {
	defer l.failure.Store(nil)
	var since time.Time
	for ticks := time.Tick(2 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		unready, grace := l.ready(), l.grace()
		switch {
		case unready == nil || grace == 0 || !l.answers(ctx):
			since = time.Time{}
			l.failure.Store(nil)
		case since.IsZero():
			since = time.Now()
		case time.Since(since) > grace:
			l.failure.Store(new(fmt.Errorf("%w, and has been unready for over %s although the API server answers", unready, grace)))
		}
	}
}

func (l *liveness) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	err := l.ask(ctx)
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	return err == nil || refused && refusal.Status().Code < http.StatusTooManyRequests
}

func (l *liveness) check() error {
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
