package ratelimit_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/forgefleet/forgefleet/internal/testenv/leases"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/shard/member"
)

// All members of the fleet share 100 requests a second. This one is alone, and is granted them all.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()

	// In a cluster, use clientset.CoordinationV1().Leases(namespace), and a History that is stored.
	m, err := member.New(leases.InMemory(), member.Options{Fleet: "example", History: leases.FirstInstall{}})
	if err != nil {
		panic(err)
	}
	ledger := ratelimit.NewLedger(m, nil)
	ledger.SetLimits(map[string]ratelimit.Limit{"api": {QPS: 100, Burst: 10}})
	go m.Run(ctx)
	go ledger.Run(ctx)

	client := &http.Client{Transport: ledger.Transport("api", http.DefaultTransport)}
	req, _ := http.NewRequestWithContext(ratelimit.WithPriority(ctx, ratelimit.Background), http.MethodGet, server.URL, nil)
	resp, err := client.Do(req)
	if err != nil {
		panic(err)
	}
	_ = resp.Body.Close()
	fmt.Println(resp.Status, "with a grant of", ledger.Grants()["api"].QPS)
	// Output: 200 OK with a grant of 100
}
