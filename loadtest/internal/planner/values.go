package planner

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/resource"
)

// Values returns the plan as a values file for the chart. The budget belongs to the
// ForgejoInstance, which the chart does not make, so it comes as a command in a comment.
func (p Plan) Values() string {
	f, remark := p.Forecast, ""
	if f.Latency > 0 {
		remark = fmt.Sprintf(" The median edit takes %s.", time.Duration(f.Latency*float64(time.Second)).Round(time.Millisecond))
	}
	var parts, periods []string
	for _, part := range resource.Parts() {
		parts = append(parts, fmt.Sprintf("%s %.1f", part, f.PartQPS[part]))
		period := "null"
		if own := p.ResyncPeriods.Of(part); own.Duration != 0 {
			period = strconv.Quote(own.String())
		}
		periods = append(periods, fmt.Sprintf("%q:%s", part, period))
	}
	return fmt.Sprintf(`# Edits take %.1f requests a second, and resyncs %.1f (%s).%s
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
#   kubectl patch forgejoinstance default --type merge -p '{"spec":{"rateLimit":{"qps":%g,"burst":%d,"resyncPercent":%d},"resyncPeriod":%q,"resyncPeriods":{%s}}}'
`, f.EditQPS, f.ResyncQPS, strings.Join(parts, ", "), remark, p.Shards, p.Replicas, p.Workers, p.ResyncPeriod, p.KubeQPS, 2*p.KubeQPS,
		p.MemoryRequestMiB, p.MemoryMiB, p.QPS, p.Burst, p.ResyncPercent, p.ResyncPeriod.Duration, strings.Join(periods, ","))
}
