package main

func overview() board {
	const (
		latency  = `forgefleet_edit_latency_seconds_bucket{kind=~"$kind"}`
		sent     = `forgefleet_budget_wait_seconds_count{server=~"$server"}`
		limit    = `max by (server) (forgefleet_budget_limit_qps{server=~"$server"})`
		notReady = `forgefleet_objects_not_ready{kind=~"$kind"}`
		failures = `forgefleet_reconciles_total{kind=~"$kind", reason!~"Ready|Deleted|Progressing|Paused|RollingOut|Migrating|MigrationQueued"}`
	)
	return board{
		uid:         "forgefleet-overview",
		title:       "Forgefleet / Overview",
		description: "Whether edits reach Forgejo, what they cost, and what fails.",
		filters: []filter{
			{"Server", "server", "forgefleet_budget_limit_qps"},
			{"Kind", "kind", "forgefleet_cached_objects"},
		},
		rows: []row{
			rowOf(4,
				headline("Replicas", "Replicas that Prometheus scrapes.", unitCount,
					`count(count by (instance) (forgefleet_pool_shards))`),
				headline("Unheld shards", "Shards wanted, less those held. A handover or a resharding can show here for a scrape.", unitCount,
					`clamp_min(`+shardsWanted+` - `+shardsHeld+`, 0)`).Thresholds(greenBelow(1, "red")),
				headline("Instances down", "ForgejoInstances whose last check failed. Paused ones are not counted.", unitCount,
					orZero(`count(max by (forgejo_instance) (forgefleet_instance_up) == 0)`)).Thresholds(greenBelow(1, "red")),
				headline("Objects", "Objects of all kinds in the shards that are served.", unitCount,
					`sum(max by (shard) (forgefleet_shard_objects))`),
				headline("Not ready", "Objects of the chosen kinds that are not ready.", unitCount,
					orZero(`sum(`+notReady+`)`)).Thresholds(greenBelow(1, "orange")),
				headline("Oldest waiting edit", "The longest that an edit of any kind has waited for a worker.", unitSeconds,
					`max(forgefleet_backlog_oldest_wait_seconds{class="edit"})`).Thresholds(greenBelow(30, "orange")),
			),
			rowOf(8,
				graph("Edit latency", "From a replica's seeing an edit to the end of its first attempt. Blank while there are no edits.", unitSeconds,
					series{"median", quantile(0.5, "le", latency)},
					series{"90th percentile", quantile(0.9, "le", latency)},
					series{"99th percentile", quantile(0.99, "le", latency)},
				).NoValue("No edits"),
				stack("Edits", "Edits whose first attempt has ended, by kind.", unitPerSecond,
					series{"{{kind}}", orNone(rateBy("kind", `forgefleet_edit_latency_seconds_count{kind=~"$kind"}`), "kind")}),
			),
			rowOf(8,
				graph("Requests against the cap", "What the whole fleet sends each server, and its limit. Grants far below the cap under load mean that the server has slowed the fleet.", unitRequests,
					series{"{{server}} sent", rateBy("server", sent) + ` or 0 * ` + limit},
					series{"{{server}} cap", limit},
					series{"{{server}} granted", `sum by (server) (forgefleet_budget_grant_qps{server=~"$server"})`},
				).OverrideByQuery("B", dashed()),
				graph("Budget used", "The part of each server's limit that each class of work uses.", unitRatio,
					series{"{{server}} {{class}}", rateBy("server, class", sent) + ` / on (server) group_left () ` + limit},
				).AxisSoftMax(1).NoValue("No requests"),
				graph("Wait for a token", "99th percentile of the time that a request waited for the budget. Resyncs are expected to wait.", unitSeconds,
					series{"{{server}} {{class}}", quantile(0.99, "le, server, class", `forgefleet_budget_wait_seconds_bucket{server=~"$server"}`)},
				).NoValue("No requests"),
			),
			rowOf(8,
				stack("Failures by reason", "Reconciles that failed or had to wait for something else. The troubleshooting page explains each reason.", unitPerSecond,
					series{"{{reason}}", orNone(rateBy("reason", failures), "reason")}),
				stack("Objects not ready by namespace", "Objects that are not ready, by their own namespace. Cluster-scoped ones are under (cluster).", unitCount,
					series{"{{object_namespace}}", orNone(
						`label_replace(sum by (object_namespace) (`+notReady+`), "object_namespace", "(cluster)", "object_namespace", "")`,
						"object_namespace")},
				).Decimals(0),
			),
			rowOf(8,
				graph("Drift corrections", "Objects that were changed in Forgejo and put back, in a sliding window of at least four scrapes.", unitCount,
					series{"{{kind}}", increaseBy("kind", `forgefleet_drift_corrections_total{kind=~"$kind"}`)}),
				stack("Replies by status", "Requests to every instance by status code, or none if there was no reply. A 404 is normal before a create.", unitRequests,
					series{"{{forgejo_instance}} {{code}}", rateBy("forgejo_instance, code", `forgefleet_requests_total`)},
				).NoValue("No requests"),
			),
			rowOf(8,
				graph("Standards: compliance", "The part of each standard's repositories that has all that it requires. Excepted ones are not counted.", unitRatio,
					series{"{{standard}} ({{mode}})", standards(`state="compliant"`) + ` / clamp_min(` + standards(`state!="excepted"`) + `, 1)`},
				).AxisSoftMax(1).NoValue("No standards"),
				stack("Standards: violating repositories", "Repositories that lack something or cannot be checked. forgefleet compliance names them.", unitCount,
					series{"{{standard}} ({{mode}})", standards(`state="violating"`)},
				).Decimals(0).NoValue("No standards"),
				stack("Standards: left to roll out", "Repositories that a rollout has yet to reach.", unitCount,
					series{"{{standard}} ({{mode}})", standards(`state="pending"`)},
				).Decimals(0).NoValue("No standards"),
			),
		},
	}
}

// standards takes the highest count of any replica, since two can have one while its slot moves.
func standards(filter string) string {
	return `sum by (standard, mode) (max by (standard, mode, state) (forgefleet_standard_repositories{` + filter + `}))`
}
