package ratelimit

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/forgefleet/forgefleet/shard/member"
)

// A Limit is a rate and a burst, of a server or of one member's share in it.
type Limit struct {
	// QPS is the sustained number of requests per second.
	QPS float64
	// Burst is how many requests may be sent at once after a quiet spell.
	Burst int
}

// Lowest returns the lower of each part of two limits.
func (l Limit) Lowest(other Limit) Limit {
	return Limit{QPS: min(l.QPS, other.QPS), Burst: min(l.Burst, other.Burst)}
}

// amount is a Limit in whole numbers, so that grants add up exactly.
type amount struct {
	MicroQPS int64 `json:"microQPS"`
	Burst    int   `json:"burst"`
}

const micro = 1e6

func amountOf(l Limit) amount {
	return amount{MicroQPS: int64(math.Round(min(l.QPS, 1e9) * micro)), Burst: l.Burst}
}

func (a amount) limit() Limit { return Limit{QPS: float64(a.MicroQPS) / micro, Burst: a.Burst} }

func (a amount) lowest(b amount) amount {
	return amount{MicroQPS: min(a.MicroQPS, b.MicroQPS), Burst: min(a.Burst, b.Burst)}
}

// A book is the content of a ledger.
type book struct {
	Server  string           `json:"server"`
	Entries map[string]entry `json:"members"`
}

type entry struct {
	// Limit is the server's limit as this member knows it. The lowest binds everybody,
	// so a lowered limit does not wait for the slowest member to hear of it.
	Limit amount `json:"limit"`
	Grant amount `json:"grant"`
}

// parseBook reports whether data is a book. One that is not comes back empty.
func parseBook(data string) (book, bool) {
	var b book
	if err := json.Unmarshal([]byte(data), &b); err != nil || b.Entries == nil {
		return book{Entries: map[string]entry{}}, false
	}
	return b, true
}

func (b book) String() string {
	data, _ := json.Marshal(b) // Strings and integers always marshal.
	return string(data)
}

// dropFormer removes the entries of members that are no longer live. It reports
// whether all of them are known to have stopped.
func (b book) dropFormer(members map[string]member.Peer) (proven bool) {
	proven = true
	maps.DeleteFunc(b.Entries, func(name string, _ entry) bool {
		state := members[name].State
		proven = proven && state != member.Unknown
		return !state.Live()
	})
	return proven
}

// binding returns the lowest limit in the book.
func (b book) binding() amount {
	if len(b.Entries) == 0 {
		return amount{}
	}
	lowest := amount{MicroQPS: math.MaxInt64, Burst: math.MaxInt}
	for _, e := range b.Entries {
		lowest = lowest.lowest(e.Limit)
	}
	return lowest
}

// share returns a listed member's even part of the limit.
func (b book) share(name string) amount {
	limit, n := b.binding(), len(b.Entries)
	share := amount{MicroQPS: limit.MicroQPS / int64(n), Burst: limit.Burst / n}
	if slices.Index(slices.Sorted(maps.Keys(b.Entries)), name) < limit.Burst%n {
		share.Burst++
	}
	share.Burst = max(share.Burst, 1)
	return share
}

// grow returns as much of a listed member's share as the other grants leave free,
// and never less than it has.
func (b book) grow(name string) amount {
	free, has := b.binding(), b.Entries[name].Grant
	free.Burst = max(free.Burst, len(b.Entries))
	for other, e := range b.Entries {
		if other != name {
			free.MicroQPS -= e.Grant.MicroQPS
			free.Burst -= e.Grant.Burst
		}
	}
	can := free.lowest(b.share(name))
	return amount{MicroQPS: max(has.MicroQPS, can.MicroQPS), Burst: max(has.Burst, can.Burst)}
}

// A Budget is the state of one server's ledger.
type Budget struct {
	Server string
	// Limit is the one that binds.
	Limit Limit
	// Grants holds each live member's share, by name.
	Grants map[string]Limit
}

// Budgets returns the ledgers that are in use in a view, ordered by server.
func Budgets(view *member.View) []Budget {
	byServer := map[string]Budget{}
	for _, r := range view.Records(recordKind) {
		b, _ := parseBook(r.Data)
		if b.dropFormer(view.Members); len(b.Entries) == 0 {
			continue
		}
		budget := Budget{Server: b.Server, Limit: b.binding().limit(), Grants: map[string]Limit{}}
		for name, e := range b.Entries {
			budget.Grants[name] = e.Grant.limit()
		}
		byServer[b.Server] = budget
	}
	budgets := make([]Budget, 0, len(byServer))
	for _, server := range slices.Sorted(maps.Keys(byServer)) {
		budgets = append(budgets, byServer[server])
	}
	return budgets
}
