package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
	"github.com/forgefleet/forgefleet/shard/member"
)

// A turn is one fault while it is being injected.
type turn struct {
	*Injector
	ctx context.Context
	// hits counts what the fault has acted on. It is the only field that a proxy's goroutine may change.
	hits atomic.Int64

	rand *rand.Rand
	// pod is the victim, if the fault needs one.
	pod    *world.Pod
	began  time.Time
	detail string
}

func (t *turn) hit() bool { return t.hits.Add(1) > 0 }

func (t *turn) say(format string, args ...any) {
	t.detail = strings.TrimSpace(t.detail + " " + fmt.Sprintf(format, args...))
}

func (t *turn) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(t.rand.Int64N(int64(most-least)))).Round(time.Millisecond)
}

func (t *turn) sleep(least, most time.Duration) { world.Sleep(t.ctx, t.between(least, most)) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// claim waits until no other fault has the things, and lands this one.
func (t *turn) claim(locks ...*sync.Mutex) (release func()) {
	for _, lock := range locks {
		lock.Lock()
	}
	t.began = time.Now()
	t.hit()
	return func() {
		for _, lock := range locks {
			lock.Unlock()
		}
	}
}

func (t *turn) claimPod() (release func()) {
	t.say("pod %d", t.pod.Index)
	return t.claim(&t.pods[t.pod.Index])
}

func (t *turn) claimFleet() (release func()) {
	var locks []*sync.Mutex
	for i := range t.pods {
		locks = append(locks, &t.pods[i])
	}
	return t.claim(locks...)
}

// intercept applies a rule for a while. The rule can wait for the end of that.
func (t *turn) intercept(d time.Duration, rule func(x *world.Exchange, over <-chan struct{}) bool) {
	t.say("for %s", d)
	ctx, cancel := context.WithTimeout(t.ctx, d)
	defer cancel()
	defer t.World.Intercept(func(x *world.Exchange) bool { return ctx.Err() == nil && rule(x, ctx.Done()) })()
	<-ctx.Done()
}

// RandomFlags returns those of a new pod. Its Lease timings are short, so that more happens in a run.
func RandomFlags(r *rand.Rand) world.Flags {
	return world.Flags{
		Timings: oneOf(r,
			member.Timings{LeaseDuration: 4 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: 500 * time.Millisecond},
			member.Timings{LeaseDuration: 5 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: time.Second},
			member.Timings{LeaseDuration: 5 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: time.Second}),
		Workers: oneOf(r, 2, 4, 4), Shards: oneOf(r, 4, 6, 8), KubeQPS: oneOf(r, 50, 200),
	}
}
