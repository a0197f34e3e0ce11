// Package result holds what a load test measured, as results.json has it. Times are in
// seconds and sizes in bytes.
package result

import (
	"time"

	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// Format is the version of results.json.
const Format = 1

// Results are those of one command.
type Results struct {
	Format    int       `json:"format"`
	StartedAt time.Time `json:"startedAt"`
	Command   string    `json:"command"`
	Version   string    `json:"version"`
	// Machine describes where the harness ran.
	Machine string `json:"machine"`
	// Incomplete, if set, is why the command ended before its last trial.
	Incomplete string    `json:"incomplete,omitempty"`
	Trials     []Trial   `json:"trials"`
	Verdicts   []Verdict `json:"verdicts,omitempty"`
}

// A Trial is one measurement. Its name is unique within a run.
type Trial struct {
	Scenario string `json:"scenario"`
	Name     string `json:"name"`
	// Run counts the repetitions of all the scenarios, from 1.
	Run        int                 `json:"run"`
	Population scenario.Population `json:"population"`
	Settings   scenario.Settings   `json:"settings"`
	// Server is such as "Gitea 1.25.5" or "simulated Forgejo".
	Server    string `json:"server"`
	Simulated bool   `json:"simulated"`
	// Notes say what could not be measured, or was measured in another way.
	Notes []string `json:"notes,omitempty"`

	// ColdStart is the time from starting the replicas until an edit has landed in every shard.
	// It is 0 if they were running already.
	ColdStart float64 `json:"coldStart,omitempty"`
	// Scanned counts the resources that the API server looked at for lists, until those replicas had shared out the shards.
	Scanned float64 `json:"scanned,omitempty"`
	// Watches counts those that were open at the end, on the kind of resource that had the most.
	Watches  float64   `json:"watches,omitempty"`
	Edits    Edits     `json:"edits"`
	Requests Requests  `json:"requests"`
	Replicas []Replica `json:"replicas"`
	// Idle is the mean of the same replicas before there were any objects.
	Idle *Replica `json:"idle,omitempty"`
	Host *Host    `json:"host,omitempty"`
	// Handovers are the pauses of the shards that moved in a rollout.
	Handovers *Spread   `json:"handovers,omitempty"`
	Failover  *Failover `json:"failover,omitempty"`
	Rollout   *Rollout  `json:"rollout,omitempty"`
	// Repairs are by part, and last from a change by hand until the server had it undone.
	Repairs map[string]Spread `json:"repairs,omitempty"`

	Bottleneck Bottleneck `json:"bottleneck"`
	// Predictions are the planner's, for a trial of forgefleet without a fault.
	Predictions []Prediction `json:"predictions,omitempty"`
	Samples     []Sample     `json:"samples"`
}

// Edits are those that fell due while the trial was measured.
type Edits struct {
	Due int `json:"due"`
	// Failed edits were refused by the API server, or had not landed at the timeout.
	Failed int `json:"failed"`
	// PerSecond is the rate at which edits landed meanwhile.
	PerSecond float64 `json:"perSecond"`
	// Latency runs from when an edit was due until a watcher saw it Ready.
	Latency Spread `json:"latency"`
	// Write is the part of that until the API server had taken the edit.
	Write Spread `json:"write"`
}

// A Spread summarizes durations, by nearest rank.
type Spread struct {
	Count int      `json:"count"`
	P50   Quantile `json:"p50"`
	P90   Quantile `json:"p90"`
	P99   Quantile `json:"p99"`
	Max   Quantile `json:"max"`
}

// A Quantile is a duration or, if AtLeast is set, only a lower bound for it.
type Quantile struct {
	Seconds float64 `json:"seconds"`
	AtLeast bool    `json:"atLeast,omitempty"`
}

// Requests are those that reached the backend.
type Requests struct {
	PerSecond float64 `json:"perSecond"`
	Writes    int     `json:"writes"`
	// Excess is the most by which any window of T seconds exceeded qps·T, and Allowed the most by which it may.
	Excess  float64 `json:"excess"`
	Allowed float64 `json:"allowed"`
	// Edit and Resync have the requests for one of each, by the resource's kind. The replicas' metrics give this split.
	Edit   map[string]float64 `json:"edit,omitempty"`
	Resync map[string]float64 `json:"resync,omitempty"`
	// ResyncPerSecond is the part of PerSecond that resyncs made, and Verified how many checks they were each second.
	ResyncPerSecond float64 `json:"resyncPerSecond"`
	Verified        float64 `json:"verified"`
}

// A Replica is what one process used while the trial was measured.
type Replica struct {
	Name  string  `json:"name"`
	Cores float64 `json:"cores"`
	// RSS is the highest sample, and PeakRSS the highest since the process started, or 0 if that is unknown.
	RSS     float64 `json:"rss"`
	PeakRSS float64 `json:"peakRSS,omitempty"`
	// Heap is what was live after a collection at the end, or 0 if that is unknown.
	Heap float64 `json:"heap,omitempty"`
}

// Host is the machine's load, in cores, when everything runs on it.
type Host struct {
	Cores float64 `json:"cores"`
	Busy  float64 `json:"busy"`
	// APIServer includes etcd, and Harness a simulated backend.
	APIServer float64 `json:"apiServer"`
	Harness   float64 `json:"harness"`
}

// A Rollout is that of a standard.
type Rollout struct {
	// Took lasts from applying the standard until its status said that it was done, or until the timeout.
	Took Quantile `json:"took"`
	// Repositories is how many the server has, and InLine how many of those then had what the standard requires.
	Repositories int `json:"repositories"`
	InLine       int `json:"inLine"`
	// Generated counts the resources of undeclared repositories.
	Generated int `json:"generated"`
	// LeastShare is the part of the rollout's requests that the least busy replica sent, against an even share.
	LeastShare float64 `json:"leastShare"`
	// NeutralEdit is what an edit of the standard then cost that changes no effective spec. It is absent if the rollout did not finish.
	NeutralEdit *NeutralEdit `json:"neutralEdit,omitempty"`
}

// A NeutralEdit counts the requests that were no resync's, and the repositories' resources that were written.
type NeutralEdit struct {
	Requests float64 `json:"requests"`
	Writes   int     `json:"writes"`
}

// A Failover is what a kill did to the edits.
type Failover struct {
	// At is when it happened, on the samples' clock.
	At float64 `json:"at"`
	// Outage lasts from the kill until each of the replica's shards has served an edit.
	Outage Quantile `json:"outage"`
	// Others is the latency in the other shards from the kill on. A baseline has none.
	Others Spread `json:"others"`
}

// A Bottleneck is what limited a trial.
type Bottleneck struct {
	// Name is "none", "workers", "budget", "API server" or "this machine".
	Name string `json:"name"`
	// Evidence is a sentence with the figures that show it, and Advice one with what to change.
	Evidence string `json:"evidence"`
	Advice   string `json:"advice,omitempty"`
}

// A Prediction is one figure as the planner expected it, and as it was.
type Prediction struct {
	Name      string  `json:"name"`
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
}

// A Sample covers the time since the one before, which is about a second.
type Sample struct {
	// At counts from the end of the warm-up. The last samples are from after the load has stopped.
	At       float64 `json:"at"`
	Landed   float64 `json:"landedPerSecond"`
	Requests float64 `json:"requestsPerSecond"`
	// Waiting counts the edits that are due and have not landed.
	Waiting int `json:"waiting"`
	// Slowest is the highest latency among the edits that landed, or 0.
	Slowest float64 `json:"slowest"`
	// Backlog counts the objects that wait for a worker, by shard, such as "008-015". A
	// baseline has the one shard "all". A shard that nobody serves is missing.
	Backlog map[string]int `json:"backlog"`
	// Replicas are those that were running, with Cores and RSS.
	Replicas []Replica `json:"replicas"`
}

// A Verdict is a comparison with its value in each run.
type Verdict struct {
	scenario.Comparison
	// Unit is the figure's, such as "ms" or "MiB". It is "×" for a ratio.
	Unit   string    `json:"unit"`
	Values []float64 `json:"values"`
	// Bound is "≥" or "≤" if a value is only a bound, because edits never landed.
	Bound string `json:"bound,omitempty"`
	// Met is absent if the comparison has no target, or no value. It holds only if every run met the target.
	Met       *bool `json:"met,omitempty"`
	Simulated bool  `json:"simulated"`
}
