// Package scenario describes what a load test runs, and reads that from files and flags.
package scenario

import (
	"cmp"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Scenario is one population of objects, and the trials that run on it in turn.
type Scenario struct {
	Name       string `yaml:"name"`
	Population `yaml:",inline"`
	// Settings are what the trials start from.
	Settings `yaml:",inline"`
	// MeasureIdle also runs each trial's replicas before there are any objects.
	MeasureIdle bool         `yaml:"measureIdle"`
	Trials      []Trial      `yaml:"trials"`
	Compare     []Comparison `yaml:"compare"`
}

// A Population is what exists before a trial begins.
type Population struct {
	Backend Backend `json:"backend" yaml:"backend"`
	Objects int     `json:"objects" yaml:"objects"`
	Mix     Mix     `json:"mix" yaml:"mix"`
	// Tenants each have a namespace and an organization.
	Tenants int `json:"tenants" yaml:"tenants"`
}

// A Trial is one measurement.
type Trial struct {
	Name     string `yaml:"name"`
	Settings `yaml:",inline"`
}

// Settings are what can differ between the trials of a scenario.
type Settings struct {
	Operator Operator `json:"operator" yaml:"operator"`
	Replicas int      `json:"replicas" yaml:"replicas"`
	Shards   int      `json:"shards" yaml:"shards"`
	Workers  int      `json:"workers" yaml:"workers"`
	// MemoryMiB is the pod's limit, of which the chart makes GOMEMLIMIT.
	MemoryMiB int `json:"memoryMiB" yaml:"memoryMiB"`
	// KubeQPS is each replica's limit for the API server.
	KubeQPS float64 `json:"kubeQPS" yaml:"kubeQPS"`

	QPS           float64  `json:"qps" yaml:"qps"`
	Burst         int      `json:"burst" yaml:"burst"`
	ResyncPercent int      `json:"resyncPercent" yaml:"resyncPercent"`
	ResyncPeriod  Duration `json:"resyncPeriod" yaml:"resyncPeriod"`
	ResyncPeriods Periods  `json:"resyncPeriods,omitzero" yaml:"resyncPeriods"`
	// Latency is added to each of the backend's answers.
	Latency Duration `json:"latency" yaml:"latency"`

	EditsPerSecond float64 `json:"editsPerSecond" yaml:"editsPerSecond"`
	// Drifts is how many furnished repositories are changed by hand in each part, while the trial is measured.
	Drifts int `json:"drifts,omitempty" yaml:"drifts"`
	// Warmup is load that is not measured, Duration load that is, and Timeout how much longer its edits have to land.
	Warmup   Duration `json:"warmup" yaml:"warmup"`
	Duration Duration `json:"duration" yaml:"duration"`
	Timeout  Duration `json:"timeout" yaml:"timeout"`
	Fault    Fault    `json:"fault" yaml:"fault"`

	Standard Standard `json:"standard,omitempty" yaml:"standard"`
	// Undeclared is how many repositories are made by hand before a standard's rollout.
	Undeclared int `json:"undeclared,omitempty" yaml:"undeclared"`
}

// Periods are those of the parts. Zero stands for the ResyncPeriod.
type Periods struct {
	Settings    Duration `json:"settings,omitzero" yaml:"settings"`
	Access      Duration `json:"access,omitzero" yaml:"access"`
	Protections Duration `json:"protections,omitzero" yaml:"protections"`
	Attached    Duration `json:"attached,omitzero" yaml:"attached"`
}

// Of takes one of [resource.Parts].
func (p *Periods) Of(part string) *Duration {
	return map[string]*Duration{resource.Settings: &p.Settings, resource.Access: &p.Access, resource.Protections: &p.Protections, resource.Attached: &p.Attached}[part]
}

// Period returns the one that holds for the part.
func (s Settings) Period(part string) time.Duration {
	return cmp.Or(*s.ResyncPeriods.Of(part), s.ResyncPeriod).Duration
}

// A Backend is the server that the operator talks to.
type Backend string

// The backends.
const (
	Simulated Backend = "simulated"
	Gitea     Backend = "gitea"
)

// An Operator is forgefleet, or a single-leader baseline that runs the same kinds.
type Operator string

// The operators.
const (
	Forgefleet Operator = "forgefleet"
	// FIFO has controller-runtime's former queue, and LimitedFIFO also limits requeues to 5 a second.
	FIFO        Operator = "fifo"
	LimitedFIFO Operator = "limited-fifo"
	// Priority has its priority queue, with resyncs at low priority.
	Priority Operator = "priority"
)

// A Fault is what happens to the replicas during a trial.
type Fault string

// The faults.
const (
	NoFault Fault = "none"
	// Rollout replaces one replica after another, gracefully.
	Rollout Fault = "rollout"
	// Kill ends one that is at work with SIGKILL.
	Kill Fault = "kill"
)

// A Standard says what a ForgejoRepositoryStandard for all repositories does during a trial. It adopts undeclared ones.
type Standard string

// The standards. The zero value is none.
const (
	// AtRest requires what every repository has.
	AtRest Standard = "atRest"
	// RollingOut is applied when the measurement begins, and gives each repository a setting and a branch protection.
	RollingOut Standard = "rollingOut"
)

// A Comparison sets a figure of one trial against the same of another, against a bound, or both.
type Comparison struct {
	Name   string `json:"name" yaml:"name"`
	Figure Figure `json:"figure" yaml:"figure"`
	// Of and Against name trials of any scenario in the run. With Against, the value is their ratio.
	Of      string   `json:"of" yaml:"of"`
	Against string   `json:"against,omitempty" yaml:"against"`
	AtLeast *float64 `json:"atLeast,omitempty" yaml:"atLeast"`
	AtMost  *float64 `json:"atMost,omitempty" yaml:"atMost"`
}

// A Figure names one number of a trial's result.
type Figure string

// A Duration is written like 100ms or 5m.
type Duration struct{ time.Duration }

// MarshalText writes it for JSON.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads it from JSON.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	return err
}

// UnmarshalYAML names the line of one that it cannot read.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	if d.UnmarshalText([]byte(node.Value)) != nil {
		return fmt.Errorf("line %d: %q is no duration; write it like 100ms, 30s or 5m", node.Line, node.Value)
	}
	return nil
}
