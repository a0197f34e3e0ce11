package scenario

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/reconcile"
)

// Default returns what holds where neither a file nor a flag speaks. The operator's settings are the chart's.
func Default() Scenario {
	return Scenario{
		Population: Population{Backend: Simulated, Objects: 2000, Mix: Mix{Repository: 1}, Tenants: 4},
		Settings: Settings{
			Operator: Forgefleet, Replicas: 2, Shards: reconcile.DefaultShards, Workers: reconcile.DefaultWorkers, MemoryMiB: 512, KubeQPS: 200,
			QPS: 50, Burst: 50, ResyncPercent: 50, ResyncPeriod: Duration{reconcile.DefaultResyncPeriod}, Latency: Duration{10 * time.Millisecond},
			EditsPerSecond: 10, Warmup: Duration{3 * time.Second}, Duration: Duration{20 * time.Second}, Timeout: Duration{30 * time.Second}, Fault: NoFault,
		},
	}
}

// AddFlags adds a flag for each field, with its present value as the default.
func (p *Population) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&p.Objects, "objects", p.Objects, "resources in all, without those that come with a furnished repository")
	flags.Var(&p.Mix, "mix", "their kinds, from "+join(Kinds()))
	flags.IntVar(&p.Tenants, "tenants", p.Tenants, "namespaces, each with an organization")
	flags.StringVar((*string)(&p.Backend), "backend", string(p.Backend), "simulated or gitea")
}

// AddFlags adds a flag for each field but Operator and Replicas, with its present value as the default.
func (s *Settings) AddFlags(flags *pflag.FlagSet) {
	duration := func(d *Duration, name, usage string) { flags.DurationVar(&d.Duration, name, d.Duration, usage) }
	flags.Float64Var(&s.EditsPerSecond, "edits-per-second", s.EditsPerSecond, "rate of edits, whether or not they land")
	duration(&s.Latency, "latency", "time that is added to each of the backend's answers")
	flags.IntVar(&s.Shards, "shards", s.Shards, "number of shards")
	flags.IntVar(&s.Workers, "workers", s.Workers, "workers of each replica")
	flags.IntVar(&s.MemoryMiB, "memory-mib", s.MemoryMiB, "memory limit of each replica, of which GOMEMLIMIT is 90%")
	flags.Float64Var(&s.KubeQPS, "kube-qps", s.KubeQPS, "each replica's requests per second to the API server")
	flags.Float64Var(&s.QPS, "qps", s.QPS, "the fleet's budget, in requests per second")
	flags.IntVar(&s.Burst, "burst", s.Burst, "the budget's burst")
	flags.IntVar(&s.ResyncPercent, "resync-percent", s.ResyncPercent, "part of the budget that resyncs may use")
	duration(&s.ResyncPeriod, "resync-period", "how often each object is checked for drift")
	for _, part := range resource.Parts() {
		duration(s.ResyncPeriods.Of(part), part+"-period", "the same for the part "+part+" (default: --resync-period)")
	}
	flags.IntVar(&s.Drifts, "drifts", s.Drifts, "furnished repositories that are changed by hand in each part, to time the repair")
	duration(&s.Warmup, "warmup", "load before the measurement")
	duration(&s.Duration, "duration", "length of the measurement")
	duration(&s.Timeout, "timeout", "how much longer its edits have to land")
	flags.StringVar((*string)(&s.Fault), "fault", string(s.Fault), "none, rollout or kill")
	flags.StringVar((*string)(&s.Standard), "standard", string(s.Standard), "atRest or rollingOut, for a standard on all repositories")
	flags.IntVar(&s.Undeclared, "undeclared", s.Undeclared, "repositories that are made by hand before that rollout")
}

// Override puts the flags that were given over the scenario and each of its trials.
func (s *Scenario) Override(given *pflag.FlagSet) {
	for i := range s.Trials {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		s.Population.AddFlags(flags)
		s.Trials[i].AddFlags(flags)
		// The values have been parsed once, so only a flag that is not a scenario's can fail.
		given.Visit(func(flag *pflag.Flag) { _ = flags.Set(flag.Name, flag.Value.String()) })
	}
}

// Grid makes the trials: each operator with each number of replicas.
func (s *Scenario) Grid(operators []string, replicas []int) {
	for _, operator := range operators {
		for _, n := range replicas {
			trial := Trial{Name: fmt.Sprintf("%s × %d", operator, n), Settings: s.Settings}
			trial.Operator, trial.Replicas = Operator(operator), n
			s.Trials = append(s.Trials, trial)
		}
	}
}
