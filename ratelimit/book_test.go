package ratelimit

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// Members join, leave and adjust their grants in any order.
func TestGrantsNeverExceedTheLimitAndEndUpEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := amount{MicroQPS: rapid.Int64Range(1e4, 1e9).Draw(t, "rate"), Burst: rapid.IntRange(1, 20).Draw(t, "burst")}
		b := book{Entries: map[string]entry{}}
		adjust := func(name string) (total amount) {
			has := b.Entries[name].Grant
			b.Entries[name] = entry{Limit: limit}
			b.Entries[name] = entry{Limit: limit, Grant: has.lowest(b.share(name))}
			b.Entries[name] = entry{Limit: limit, Grant: b.grow(name)}
			for _, e := range b.Entries {
				total.MicroQPS, total.Burst = total.MicroQPS+e.Grant.MicroQPS, total.Burst+e.Grant.Burst
			}
			if total.MicroQPS > limit.MicroQPS || total.Burst > max(limit.Burst, len(b.Entries)) {
				t.Fatalf("the grants add up to %v: %v", total, b)
			}
			return total
		}
		for _, step := range rapid.SliceOf(rapid.IntRange(-9, 9)).Draw(t, "steps") {
			if step < 0 {
				delete(b.Entries, fmt.Sprint(-step))
			} else {
				adjust(fmt.Sprint(step))
			}
		}

		total := adjust("0")
		for range 2 {
			for name := range b.Entries {
				total = adjust(name)
			}
		}
		if n := len(b.Entries); total.MicroQPS <= limit.MicroQPS-int64(n) || total.Burst != max(limit.Burst, n) {
			t.Fatalf("only %v is granted: %v", total, b)
		}
	})
}

// Ledgers are stored, so their names and content may only ever be added to.
func TestStoredFormat(t *testing.T) {
	const stored = `{"server":"https://git.example.com","members":{"a":{"limit":{"microQPS":3300000,"burst":50},"grant":{"microQPS":1650000,"burst":25}}}}`
	b, intact := parseBook(stored)
	if !intact || b.String() != stored || b.binding().limit() != (Limit{QPS: 3.3, Burst: 50}) {
		t.Errorf("read back as %v", b)
	}
	if got := recordName(b.Server); got != "d1b1f2deb8bb13d3" {
		t.Errorf("the ledger's name is %s", got)
	}
	for _, data := range []string{"", "null", "{}", "[]", `{"members":7}`} {
		if b, intact := parseBook(data); intact || b.Entries == nil {
			t.Errorf("%q was taken for a book", data)
		}
	}
}
