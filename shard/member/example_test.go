package member_test

import (
	"context"
	"fmt"
	"log"

	"github.com/forgefleet/forgefleet/internal/testenv/leases"
	"github.com/forgefleet/forgefleet/shard/member"
)

// A member takes a record, and holds it for as long as its heartbeats succeed.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	// In a cluster, use clientset.CoordinationV1().Leases(namespace).
	m, err := member.New(leases.InMemory(), member.Options{Fleet: "example"})
	if err != nil {
		log.Fatal(err)
	}
	go m.Run(ctx)

	m.Follow(ctx, func(ctx context.Context, round *member.Round) {
		record, exists := round.Records("job")["backup"]
		if !exists {
			round.Write(ctx, member.Record{Kind: "job", Name: "backup", Holder: round.Self})
			return
		}
		fmt.Println("members:", len(round.Members))
		fmt.Println("this member holds the backup:", record.Holder == round.Self)
		stop()
	})
	// Output:
	// members: 1
	// this member holds the backup: true
}
