package queue

import (
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"
)

// NextResync returns the first time after now at which the key's resync falls due.
// The phase comes from the key alone, so a restart or a handover causes no sweep,
// and objects that were created together do not stay in step.
func NextResync(key string, period time.Duration, now time.Time) time.Time {
	phase := time.Duration(xxhash.Sum64String("resync:"+key)>>1) % period
	elapsed := (time.Duration(now.UnixNano())%period - phase + period) % period
	return now.Add(period - elapsed)
}

const (
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
)

// Backoff returns the wait after this many failures in a row. It doubles from one
// second to five minutes, less up to a quarter at random.
func Backoff(failures int) time.Duration {
	d := min(firstBackoff<<min(max(failures-1, 0), 16), maxBackoff)
	return d - rand.N(d/4) //nolint:gosec // Jitter is no secret.
}
