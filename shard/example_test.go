package shard_test

import (
	"context"
	"fmt"

	"github.com/forgefleet/forgefleet/internal/testenv/leases"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard"
	"github.com/forgefleet/forgefleet/shard/member"
)

// A worker reports each shard that it begins to serve.
type worker chan string

func (worker) Load(ctx context.Context, _ ring.Shard, ready func()) {
	ready()
	<-ctx.Done()
}

func (w worker) Serve(ctx context.Context, s ring.Shard, tenure *shard.Tenure) {
	if tenure.Valid() {
		w <- fmt.Sprintf("serving %s, which was %s", s, tenure.Cause())
	}
	select {
	case <-tenure.Ending():
	case <-ctx.Done():
	}
}

// The only member of a fleet serves every shard.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	// In a cluster, use clientset.CoordinationV1().Leases(namespace), and a History that is stored.
	m, err := member.New(leases.InMemory(), member.Options{Fleet: "example", History: leases.FirstInstall{}})
	if err != nil {
		panic(err)
	}
	served := make(worker)
	coordinator, err := shard.New(m, 2, served)
	if err != nil {
		panic(err)
	}
	go m.Run(ctx)
	go coordinator.Run(ctx)

	fmt.Println(<-served)
	fmt.Println(<-served)
	// Unordered output:
	// serving 000-127, which was unheld
	// serving 128-255, which was unheld
}
