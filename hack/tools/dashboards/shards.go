package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

const (
	held    = `forgefleet_shard_held{shard=~"$shard"}`
	objects = `forgefleet_shard_objects{shard=~"$shard"}`
)

// Two scrapes can show a shard on both sides of a handover, so its gauges are combined with max, not sum.
func shards() board {
	return board{
		uid:         "forgefleet-shards",
		title:       "Forgefleet / Shards",
		description: "Where the work waits, who holds which shard, and why shards move.",
		filters:     []filter{{"Shard", "shard", "forgefleet_shard_held"}},
		rows: []row{
			rowOf(8, backlog("Edit", "edit"), backlog("Retry", "retry"), backlog("Resync", "resync")),
			rowOf(8, oldestWait("edit"), oldestWait("retry"), oldestWait("resync")),
			rowOf(14, holders(), holderCount()),
			rowOf(8,
				graph("Objects per shard", "Objects in each shard. They are spread by a hash of their names.", unitCount,
					series{"{{shard}}", `max by (shard) (` + objects + `)`}).Decimals(0),
				stack("Objects per replica", "Objects in the chosen shards that each replica serves.", unitCount,
					series{"{{pod}}", `sum by (pod) (` + objects + `)`}).Decimals(0),
				stack("Shards per replica", "All shards that each replica holds, and the number wanted. Shares should differ by at most one.", unitCount,
					series{"{{pod}}", `sum by (pod) (forgefleet_shard_held) or 0 * max by (pod) (forgefleet_pool_shards)`},
					series{"wanted", shardsWanted},
				).Decimals(0).OverrideByQuery("B", dashed()),
			),
			rowOf(8,
				graph("Resync staleness", "The longest time since a ready object was verified. It should stay near or below the resync period times the multiplier.", unitSeconds,
					series{"{{shard}}", `max by (shard) (forgefleet_oldest_verification_age_seconds{shard=~"$shard"})`}),
				graph("Staleness by part", "The same for each part of the resync, over all shards. A repository that was made public is found by settings.", unitSeconds,
					series{"{{part}}", `max by (part) (forgefleet_part_verification_age_seconds)`}),
				graph("Resync period multiplier", "Above 1 when a server's budget cannot cover a part's period. The parts are stretched from attached to settings.", unitFactor,
					series{"{{server}} {{part}}", `max by (server, part) (forgefleet_part_period_multiplier)`}).AxisSoftMax(2),
			),
			rowOf(8,
				graph("Resync paused", "Whether more replicas are missing than the ShardPool's maxDegraded allows. Edits go on.", "bool_yes_no",
					series{"paused", `max(forgefleet_resync_paused)`},
				).Max(1).Decimals(0).FillOpacity(30).LineInterpolation(common.LineInterpolationStepAfter),
				graph("Pages from other replicas", "List pages that a replica asked another for. After a failure it reads them from the server, which costs more of the budget.", unitCount,
					series{"{{result}}", increaseBy("result", `forgefleet_peer_pages_total`)}),
				stack("Handovers by cause", "Shards that a replica began to serve, in a sliding window of at least four scrapes. Rollouts and scaling show as shutdown and rebalance; failure and resumed mean lost heartbeats.", unitCount,
					series{"{{cause}}", increaseBy("cause", `forgefleet_handovers_total`)}),
			),
		},
	}
}

func backlog(title, class string) panel {
	return stack(title+" backlog", fmt.Sprintf("Objects of the class %s that wait for a worker, by shard.", class), unitCount,
		series{"{{shard}}", fmt.Sprintf(`max by (shard) (forgefleet_backlog{class=%q, shard=~"$shard"})`, class)},
	).Decimals(0)
}

func oldestWait(class string) panel {
	return graph("Oldest waiting "+class, fmt.Sprintf("The longest that any %s in each shard's backlog has waited.", class), unitSeconds,
		series{"{{shard}}", fmt.Sprintf(`max by (shard) (forgefleet_backlog_oldest_wait_seconds{class=%q, shard=~"$shard"})`, class)})
}

func holders() panel {
	return table.NewPanelBuilder().Title("Who holds which shard").
		Description("Each shard's holder at the end of the time range. An unheld shard has no row.").Unit(unitCount).
		WithTarget(query("A", `max by (shard, pod) (`+objects+` and `+held+`)`).Instant().Format("table")).
		Footer(common.NewTableFooterOptionsBuilder().Reducer([]string{})).
		WithTransformation(dashboard.DataTransformerConfig{Id: "sortBy", Options: map[string]any{
			"sort": []map[string]string{{"field": "shard"}},
		}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{
			"excludeByName": map[string]bool{"Time": true},
			"indexByName":   map[string]int{"Time": 0, "shard": 1, "pod": 2, "Value": 3},
			"renameByName":  map[string]string{"shard": "Shard", "pod": "Holder", "Value": "Objects"},
		}})
}

func holderCount() panel {
	return statetimeline.NewPanelBuilder().Title("Holders per shard").
		Description("Green is one holder and red is more. A gap is an unheld shard, or a name from another shard count. A handover can show as either for a scrape.").
		Unit(unitCount).Targets(targets(series{"{{shard}}", `sum by (shard) (` + held + `)`})).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdThresholds)).
		Thresholds(thresholds(dashboard.Threshold{Color: "green"}, dashboard.Threshold{Value: new(2.0), Color: "red"})).
		MergeValues(true).ShowValue(common.VisibilityModeNever).FillOpacity(70).PerPage(32).Legend(legend()).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone))
}
