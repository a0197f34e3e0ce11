package certificate

import (
	"context"
	"time"
)

// Refresh is one round of Run, at a time of the test's choosing.
func (k *Keeper) Refresh(ctx context.Context, now time.Time) error { return k.refresh(ctx, now) }

// SetInterval changes how often Run polls.
func (k *Keeper) SetInterval(interval time.Duration) { k.interval = interval }
