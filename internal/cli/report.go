package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// A report is what `status` shows. Its JSON form is public: add to it, and change nothing.
type report struct {
	Namespace string         `json:"namespace"`
	Members   []memberReport `json:"members"`
	Shards    []shardReport  `json:"shards"`
	Budgets   []budgetReport `json:"budgets"`
}

type memberReport struct {
	Name string `json:"name"`
	// State is Active, Draining, or Silent for one whose Lease has run out by this machine's clock.
	State  string `json:"state"`
	Shards int    `json:"shards"`
	load
}

type shardReport struct {
	Name   string `json:"name"`
	Holder string `json:"holder"`
	load
}

type load struct {
	Objects int `json:"objects"`
	Backlog struct {
		Edit   int `json:"edit"`
		Retry  int `json:"retry"`
		Resync int `json:"resync"`
	} `json:"backlog"`
}

func (l *load) add(more *reconcile.Load) {
	if more != nil {
		l.Objects += more.Objects
		l.Backlog.Edit += more.Edits
		l.Backlog.Retry += more.Retries
		l.Backlog.Resync += more.Resyncs
	}
}

func (l load) columns() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d", l.Objects, l.Backlog.Edit, l.Backlog.Retry, l.Backlog.Resync)
}

type budgetReport struct {
	Server string `json:"server"`
	limit
	Grants map[string]limit `json:"grants"`
	// Slowed means that the server's replies have made the fleet hold back.
	Slowed           bool  `json:"slowed"`
	ResyncMultiplier int32 `json:"resyncMultiplier"`
}

type limit struct {
	QPS   float64 `json:"qps"`
	Burst int     `json:"burst"`
}

func (l limit) columns() string {
	return fmt.Sprintf("%s\t%d", strconv.FormatFloat(math.Round(l.QPS*1000)/1000, 'f', -1, 64), l.Burst)
}

// newReport lists the pool's shards, whether or not they have a Lease, and any other that is still held.
func newReport(namespace string, pool *v1alpha1.ShardPool, status reconcile.Status, now time.Time) report {
	r := report{Namespace: namespace, Members: []memberReport{}, Shards: []shardReport{}, Budgets: []budgetReport{}}
	for _, m := range status.Members {
		member := memberReport{Name: m.Name, State: "Active"}
		if now.Sub(m.RenewedAt) > m.LeaseDuration {
			member.State = "Silent"
		} else if m.Draining {
			member.State = "Draining"
		}
		for _, s := range status.Shards {
			if s.Holder == m.Name {
				member.Shards++
				member.add(s.Load)
			}
		}
		r.Members = append(r.Members, member)
	}

	byName := map[string]shardReport{}
	wanted, _ := ring.Split(int(pool.Spec.Shards)) // With no pool, only the held ones are listed.
	for _, s := range wanted {
		byName[s.String()] = shardReport{Name: s.String()}
	}
	for _, s := range status.Shards {
		if s.Holder != "" {
			shard := shardReport{Name: s.Shard.String(), Holder: s.Holder}
			shard.add(s.Load)
			byName[shard.Name] = shard
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r.Shards = append(r.Shards, byName[name])
	}

	for _, b := range status.Budgets {
		budget := budgetReport{Server: b.Server, limit: limit{b.Limit.QPS, b.Limit.Burst}, Grants: map[string]limit{}, Slowed: b.Slowed, ResyncMultiplier: 1}
		for _, overload := range pool.Status.Overloaded {
			if overload.Server == b.Server {
				budget.ResyncMultiplier = overload.ResyncMultiplier
			}
		}
		for name, grant := range b.Grants {
			budget.Grants[name] = limit{grant.QPS, grant.Burst}
		}
		r.Budgets = append(r.Budgets, budget)
	}
	return r
}

// print writes the tables. Unless wide, they show only the shards that are unheld or have a backlog.
func (r report) print(out *bytes.Buffer, wide bool) {
	table := func(header string, rows []string) {
		if len(rows) > 0 {
			w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
			_, _ = fmt.Fprintf(w, "\n%s\n%s\n", header, strings.Join(rows, "\n"))
			_ = w.Flush() // A buffer takes everything.
		}
	}
	const loadHeader = "OBJECTS\tEDITS\tRETRIES\tRESYNCS"

	var members, shards, budgets []string
	held, objects := 0, 0
	for _, m := range r.Members {
		members = append(members, fmt.Sprintf("%s\t%s\t%d\t%s", m.Name, m.State, m.Shards, m.columns()))
		held, objects = held+m.Shards, objects+m.Objects
	}
	for _, s := range r.Shards {
		if wide || s.Holder == "" || s.Backlog != (load{}).Backlog {
			shards = append(shards, fmt.Sprintf("%s\t%s\t%s", s.Name, cmp.Or(s.Holder, "<none>"), s.columns()))
		}
	}
	for _, b := range r.Budgets {
		row := b.Server + "\t" + b.columns()
		if b.Slowed {
			row += "   (slowed by the server's replies)"
		}
		if b.ResyncMultiplier > 1 {
			row += fmt.Sprintf("   (resync period × %d)", b.ResyncMultiplier)
		}
		budgets = append(budgets, row)
		for _, name := range slices.Sorted(maps.Keys(b.Grants)) {
			budgets = append(budgets, "  "+name+"\t"+b.Grants[name].columns())
		}
	}

	_, _ = fmt.Fprintf(out, "Namespace: %s   Members: %d   Shards held: %d of %d   Objects: %d\n", r.Namespace, len(r.Members), held, len(r.Shards), objects)
	table("MEMBER\tSTATE\tSHARDS\t"+loadHeader, members)
	table("SHARD\tHOLDER\t"+loadHeader, shards)
	table("BUDGET\tQPS\tBURST", budgets)
}
