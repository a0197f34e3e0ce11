package reconcile

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

var (
	backlogDesc = prometheus.NewDesc("forgefleet_backlog",
		"Objects that wait for a worker, in each shard that this replica serves.", []string{"shard", "class"}, nil)
	cachedDesc = prometheus.NewDesc("forgefleet_cached_objects",
		`Objects in this replica's caches. The shard is "all" for shared kinds and "stray" for objects without a slot.`,
		[]string{"shard", "kind"}, nil)
)

// Collector returns the fleet's metrics. Register it after the kinds. Series are
// computed at each scrape, so those of a shard go when the shard does.
func (f *Fleet) Collector() prometheus.Collector {
	return collector{f}
}

type collector struct{ fleet *Fleet }

func (collector) Describe(ch chan<- *prometheus.Desc) {
	ch <- backlogDesc
	ch <- cachedDesc
}

func (c collector) Collect(ch chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, n int, labels ...string) {
		ch <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), labels...)
	}
	for slots, load := range c.fleet.loads() {
		gauge(backlogDesc, load.Edits, slots.String(), queue.Edit.String())
		gauge(backlogDesc, load.Retries, slots.String(), queue.Retry.String())
		gauge(backlogDesc, load.Resyncs, slots.String(), queue.Resync.String())
	}
	for _, k := range c.fleet.kinds {
		scope := "stray"
		if k.shared {
			scope = "all"
		}
		gauge(cachedDesc, len(k.fleetWide.store.ListKeys()), scope, k.name)
	}
	for _, s := range c.fleet.loadedShards() {
		for k, cache := range s.caches {
			gauge(cachedDesc, len(cache.store.ListKeys()), s.slots.String(), k.name)
		}
	}
}
