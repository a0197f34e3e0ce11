package report

import (
	"fmt"
	"strings"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A row summarizes the runs of one trial.
type row struct {
	Name      string
	Settings  scenario.Settings
	Simulated bool
	Runs      []result.Trial

	Landed, Failed, Requests figure
	P50, P90, P99            figure
	// Cores and RSS are those of the replica that used most: a mean would count a baseline's standbys.
	Cores, RSS figure
	ColdStart  figure
	Bottleneck string
}

func newRow(runs []result.Trial) row {
	var landed, failed, requests, p50, p90, p99, cores, rss, coldStart []reading
	for _, t := range runs {
		landed = append(landed, reading{value: t.Edits.PerSecond})
		failed = append(failed, reading{value: float64(t.Edits.Failed)})
		requests = append(requests, reading{value: t.Requests.PerSecond})
		if l := t.Edits.Latency; l.Count > 0 {
			p50 = append(p50, reading{l.P50.Seconds, l.P50.AtLeast})
			p90 = append(p90, reading{l.P90.Seconds, l.P90.AtLeast})
			p99 = append(p99, reading{l.P99.Seconds, l.P99.AtLeast})
		}
		if len(t.Replicas) > 0 {
			var most result.Replica
			for _, r := range t.Replicas {
				most.Cores, most.RSS = max(most.Cores, r.Cores), max(most.RSS, r.RSS)
			}
			cores, rss = append(cores, reading{value: most.Cores}), append(rss, reading{value: most.RSS})
		}
		if t.ColdStart > 0 {
			coldStart = append(coldStart, reading{value: t.ColdStart})
		}
	}
	return row{
		Name: runs[0].Name, Settings: runs[0].Settings, Simulated: simulated(runs), Runs: runs,
		Landed: fold(landed, number), Failed: fold(failed, number), Requests: fold(requests, number),
		P50: fold(p50, seconds), P90: fold(p90, seconds), P99: fold(p99, seconds),
		Cores: fold(cores, number), RSS: fold(rss, size), ColdStart: fold(coldStart, seconds),
		Bottleneck: bottlenecks(runs),
	}
}

func bottlenecks(runs []result.Trial) string {
	var names []string
	for _, same := range groupBy(runs, func(t result.Trial) string { return t.Bottleneck.Name }) {
		name := same[0].Bottleneck.Name
		if len(same) < len(runs) {
			name = fmt.Sprintf("%s (%s)", name, count(len(same), "run"))
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
