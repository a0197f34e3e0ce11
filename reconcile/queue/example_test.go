package queue_test

import (
	"context"
	"fmt"
	"time"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// An edit passes the resync that was queued before it, and one tenant's edits do not hold up another's.
func Example() {
	q, past := queue.New[string](1), time.Now().Add(-time.Minute)
	q.Set("a/old", queue.Place{Tenant: "a", Class: queue.Resync}, past)
	q.Set("a/first", queue.Place{Tenant: "a", Class: queue.Edit}, past.Add(1*time.Second))
	q.Set("a/second", queue.Place{Tenant: "a", Class: queue.Edit}, past.Add(2*time.Second))
	q.Set("b/first", queue.Place{Tenant: "b", Class: queue.Edit}, past.Add(3*time.Second))
	for range 4 {
		key, place := q.Get(context.Background())
		fmt.Println(place.Class, key)
		q.Done(place)
	}
	// Output:
	// edit a/first
	// edit b/first
	// edit a/second
	// resync a/old
}
