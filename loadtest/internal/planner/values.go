package planner

import (
	"fmt"
	"time"
)

// Values returns the plan as a values file for the chart. The budget belongs to the
// ForgejoInstance, which the chart does not make, so it comes as a command in a comment.
func (p Plan) Values() string {
	f, remark := p.Forecast, ""
	if f.Latency > 0 {
		remark = fmt.Sprintf(" The median edit takes %s.", time.Duration(f.Latency*float64(time.Second)).Round(time.Millisecond))
	}
	if pages, singles := repositoryRequests(p.Replicas); singles > pages {
		remark += "\n# So many replicas read most repositories singly. A lower --quota gives fewer and larger ones, which send far less."
	}
	return fmt.Sprintf(`# Edits take %.1f requests a second, and resyncs %.1f.%s
# Workers and the memory limit suffice with one replica gone.
shards: %d
replicaCount: %d
workers: %d
resyncPeriod: %s
kubeAPI: {qps: %.0f, burst: %.0f}
resources:
  requests: {memory: %dMi}
  limits: {memory: %dMi}
# The budget is set on the server's ForgejoInstance:
#   kubectl patch forgejoinstance default --type merge -p '{"spec":{"rateLimit":{"qps":%g,"burst":%d,"resyncPercent":%d}}}'
`, f.EditQPS, f.ResyncQPS, remark, p.Shards, p.Replicas, p.Workers, p.ResyncPeriod, p.KubeQPS, 2*p.KubeQPS,
		p.MemoryRequestMiB, p.MemoryMiB, p.QPS, p.Burst, p.ResyncPercent)
}
