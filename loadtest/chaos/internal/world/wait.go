package world

import (
	"context"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// Patience bounds every wait. It only ends a run that would hang.
const Patience = 3 * time.Minute

// Persist repeats what a fault may keep from working.
func Persist(ctx context.Context, try func() error) error { return testenv.Await(ctx, Patience, try) }

// Sleep ends early if ctx does.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
