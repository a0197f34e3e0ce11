// Package metrics defines the controllers' metrics. docs/metrics.md describes them.
package metrics

import "github.com/prometheus/client_golang/prometheus"

// Counters are those that all kinds share.
type Counters struct {
	Requests, Reconciles, Corrections *prometheus.CounterVec
	DeletionsHeld                     *prometheus.CounterVec
	FoundPublic                       prometheus.Counter
}

// New registers the counters.
func New(registry prometheus.Registerer) Counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "forgefleet_" + name, Help: help}, labels)
		registry.MustRegister(vec)
		return vec
	}
	return Counters{
		// Prometheus keeps the label "instance" for itself.
		Requests:      counter("requests_total", `Requests sent to Forgejo. The code is "none" if there was no reply.`, "forgejo_instance", "kind", "class", "code"),
		Reconciles:    counter("reconciles_total", "Reconciles that came to a verdict, by its reason.", "kind", "reason"),
		Corrections:   counter("drift_corrections_total", "Objects that were changed in Forgejo and put back.", "kind"),
		DeletionsHeld: counter("deletions_held_total", `Deletions that a brake began to hold. The brake is "instance" or "namespace".`, "brake", "object_namespace"),
		FoundPublic:   counter("repositories_found_public_total", "Reconciles that found a repository public against its spec.").WithLabelValues(),
	}
}

// StandardRepositories describes the gauge that has a standard's counts.
var StandardRepositories = prometheus.NewDesc("forgefleet_standard_repositories",
	"Repositories that a standard matches, by whether they are compliant, violating, pending or excepted. One replica has it.", []string{"standard", "mode", "state"}, nil)

// InstanceUp describes the gauge that tells whether a server works.
var InstanceUp = prometheus.NewDesc("forgefleet_instance_up", "1 if the server answers and takes the token. It is absent for a paused instance.", []string{"forgejo_instance"}, nil)
