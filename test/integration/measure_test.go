package integration

import (
	"strconv"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

func metricsOf(t *testing.T, replicas []*testenv.Replica) string {
	var all strings.Builder
	for _, r := range replicas {
		all.Write(must(testenv.Get(t.Context(), r.Metrics+"/metrics"))(t))
	}
	return all.String()
}

// scrape adds up the replicas' series that start, after "forgefleet_", like this and contain the rest.
func scrape(t *testing.T, replicas []*testenv.Replica, start string, contains ...string) (total float64, found bool) {
	for line := range strings.Lines(metricsOf(t, replicas)) {
		if strings.HasPrefix(line, "forgefleet_"+start) && strings.Contains(line, strings.Join(contains, "")) {
			total, found = total+must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64))(t), true
		}
	}
	return total, found
}

func sum(t *testing.T, replicas []*testenv.Replica, start string, contains ...string) float64 {
	total, _ := scrape(t, replicas, start, contains...)
	return total
}
