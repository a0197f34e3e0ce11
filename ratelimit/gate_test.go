package ratelimit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func openGate(qps float64, burst int) *gate {
	g := newGate()
	g.set(amountOf(Limit{QPS: qps, Burst: burst}), time.Now().Add(24*time.Hour))
	return g
}

// serve queues one waiter for each priority, in order, and returns the order in which they get their tokens.
func serve(t *testing.T, g *gate, priorities ...int) []int {
	var wg sync.WaitGroup
	served := make(chan int, len(priorities))
	for i, priority := range priorities {
		wg.Go(func() {
			if g.wait(t.Context(), priority) == nil {
				served <- i
			}
		})
		synctest.Wait()
	}
	wg.Wait()
	order := make([]int, len(served))
	for i := range order {
		order[i] = <-served
	}
	return order
}

func TestGateServesByPriorityThenByAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got, want := serve(t, openGate(1, 1), -2, -1, 0, -2, 5, 0), []int{4, 2, 5, 1, 0, 3}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestGateLeavesLowerPrioritiesATenth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		order := serve(t, openGate(1, 10), append(slices.Repeat([]int{-2}, 50), make([]int, 200)...)...)
		if background := len(slices.DeleteFunc(order[:100], func(i int) bool { return i >= 50 })); background != 10 {
			t.Errorf("background work got %d of the first 100 tokens", background)
		}
	})
}

func TestBackgroundWorkLeavesHalfTheBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := openGate(1, 10)
		serve(t, g, slices.Repeat([]int{-1}, 30)...)
		began := time.Now()
		if serve(t, g, 0, 0, 0, 0, 0); time.Since(began) != 0 {
			t.Errorf("five urgent requests waited %s", time.Since(began))
		}
	})
}

func TestBurstArrivesEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, g := time.Now(), openGate(1, 2)
		time.Sleep(time.Minute)
		g.set(amountOf(Limit{QPS: 1, Burst: 100}), began.Add(time.Hour))
		if serve(t, g, 0, 0, 0, 0); time.Since(began) != 62*time.Second {
			t.Errorf("a full bucket of 2 gave 4 tokens after %s", time.Since(began))
		}
	})
}

func TestWaitersFollowTheGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, g := time.Now(), newGate()
		g.set(amountOf(Limit{QPS: 0.001, Burst: 1}), began.Add(time.Second))
		time.AfterFunc(time.Hour, func() { g.set(amountOf(Limit{QPS: 10, Burst: 1}), began.Add(2*time.Hour)) })
		// The bucket fills long before the hour is over, but the permission has run out.
		if serve(t, g, 0, 0); time.Since(began) != time.Hour+100*time.Millisecond {
			t.Errorf("two tokens came after %s", time.Since(began))
		}
	})
}

func TestWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, g := time.Now(), openGate(1, 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		if err := g.wait(ctx, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if serve(t, g, 0); time.Since(began) != time.Second {
			t.Errorf("a waiter that gave up cost a token: the next came after %s", time.Since(began))
		}
		time.AfterFunc(time.Millisecond, g.close)
		if err := g.wait(t.Context(), 0); !errors.Is(err, errNoBudget) {
			t.Errorf("got %v", err)
		}
	})
}
