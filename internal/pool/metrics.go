package pool

import "github.com/prometheus/client_golang/prometheus"

func (p *Pool) registerMetrics(registry prometheus.Registerer) {
	registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "forgefleet_pool_shards", Help: "The number of shards that the ShardPool asks for."},
			func() float64 { return float64(p.Shards()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "forgefleet_resync_paused", Help: "1 while more replicas are missing than maxDegraded allows."},
			func() float64 {
				if p.seen(nil).Status.ResyncPaused {
					return 1
				}
				return 0
			}),
	)
}
