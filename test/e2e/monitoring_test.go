//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// Prometheus runs on this machine, and scrapes the pods through the API server. Debian's build cannot discover them itself.
const prometheusConfig = `global: {scrape_interval: 2s, scrape_timeout: 2s, evaluation_interval: 5s}
rule_files: [%q]
scrape_configs:
  - {job_name: forgefleet, http_sd_configs: [{url: %q, refresh_interval: 1s}]}
`

// discover lists the pods behind the chart's metrics Service, with the labels that a ServiceMonitor gives them.
func (s *site) discover(apiProxy string) http.HandlerFunc {
	type group struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}
	kube := s.cluster.Client
	return func(w http.ResponseWriter, req *http.Request) {
		var service corev1.Service
		var pods corev1.PodList
		if kube.Get(req.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: "forgefleet"}, &service) == nil {
			_ = kube.List(req.Context(), &pods, client.InNamespace(testenv.Namespace), client.MatchingLabels(service.Spec.Selector))
		}
		groups := []group{}
		for _, pod := range pods.Items {
			groups = append(groups, group{[]string{apiProxy}, map[string]string{
				"namespace": pod.Namespace, "pod": pod.Name, "instance": pod.Name,
				"__metrics_path__": fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:%d/proxy/metrics", pod.Namespace, pod.Name, service.Spec.Ports[0].Port),
			}})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(groups)
	}
}

const chartSource = "../../charts/forgefleet"

type prometheus struct {
	*site
	url   string
	began time.Time
}

func (s *site) startPrometheus() *prometheus {
	launch := func(program string, args ...string) {
		cmd := exec.CommandContext(s.Context(), program, args...)
		if program == "prometheus" {
			cmd.Stderr = os.Stderr
		}
		s.check(cmd.Start())
		s.Cleanup(func() { _ = cmd.Wait() })
	}
	api, err := testenv.FreeAddress()
	s.check(err)
	address, err := testenv.FreeAddress()
	s.check(err)
	rules, err := filepath.Abs(chartSource + "/alerts/rules.yaml")
	s.check(err)
	// The data stays, so that the run can be looked at in a dashboard.
	dir := "../../dist/e2e/prometheus"
	s.check(os.MkdirAll(dir, 0o700))
	config := filepath.Join(dir, "prometheus.yaml")
	discovery := httptest.NewServer(s.discover(api))
	s.Cleanup(discovery.Close)
	s.check(os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, rules, discovery.URL), 0o600))

	_, port, _ := net.SplitHostPort(api)
	launch(s.cluster.KubectlPath, "--kubeconfig", s.cluster.Kubeconfig, "proxy", "--port", port, "--reject-methods", "^(POST|PUT|PATCH|DELETE)$")
	launch("prometheus", "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", address, "--log.level", "error")
	p := &prometheus{s, "http://" + address, time.Now()}
	p.awaitData("up == 1")
	return p
}

// query returns the labels of each series that had a number at some time in the run.
func (p *prometheus) query(expr string) (series []map[string]string, _ error) {
	body, err := testenv.Get(p.Context(), p.url+"/api/v1/query_range?"+url.Values{
		"query": {expr}, "start": {p.began.Format(time.RFC3339)}, "end": {time.Now().Format(time.RFC3339Nano)}, "step": {"2s"},
	}.Encode())
	if err != nil {
		return nil, err
	}
	var reply struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Values [][2]json.RawMessage
			}
		}
	}
	err = json.Unmarshal(body, &reply)
	for _, result := range reply.Data.Result {
		for _, sample := range result.Values {
			if string(sample[1]) != `"NaN"` {
				series = append(series, result.Metric)
				break
			}
		}
	}
	return series, err
}

func (p *prometheus) awaitData(expr string) {
	p.Helper()
	p.await(func() error {
		series, err := p.query(expr)
		return errorIf(len(series) == 0, "no data for %s (%v)", expr, err)
	})
}

func (p *prometheus) checkAll() {
	p.misbehave()
	// Some panels fall back to 0, so what they would show is asked for by itself too.
	for _, expr := range []string{
		`increase(forgefleet_drift_corrections_total[1m]) > 0`, `increase(forgefleet_reconciles_total{reason="DependencyNotReady"}[1m]) > 0`,
		`forgefleet_objects_not_ready{object_namespace="team-a"}`, `forgefleet_instance_up == 1`, `increase(forgefleet_handovers_total{cause="shutdown"}[1m]) > 0`,
		// The run is too short for the first of these alerts to fire. The second joins two series by their labels.
		`ALERTS{alertname="ForgefleetResourcesNotReady", object_namespace="team-a"}`, `forgefleet_repositories_found_public_total and process_start_time_seconds`,
	} {
		p.awaitData(expr)
	}

	files, err := filepath.Glob(chartSource + "/dashboards/*.json")
	p.check(err)
	queries := 0
	for _, file := range files {
		dashboard, err := os.ReadFile(file)
		p.check(err)
		for _, match := range regexp.MustCompile(`"expr": (".*"),?\n`).FindAllSubmatch(dashboard, -1) {
			var expr string
			p.check(json.Unmarshal(match[1], &expr))
			expr = regexp.MustCompile(`"\$\w+"`).ReplaceAllString(strings.ReplaceAll(expr, "$__rate_interval", "20s"), `".*"`)
			p.awaitData(expr)
			queries++
		}
	}
	if p.Logf("%d queries in %d dashboards have data", queries, len(files)); queries < 20 {
		p.Error("that is too few to be all")
	}

	rules, err := testenv.Get(p.Context(), p.url+"/api/v1/rules")
	p.check(err)
	shipped, err := os.ReadFile(chartSource + "/alerts/rules.yaml")
	p.check(err)
	if healthy, want := strings.Count(string(rules), `"health":"ok"`), strings.Count(string(shipped), " expr:"); healthy != want || want == 0 {
		p.Errorf("%d of %d rules evaluate: %s", healthy, want, rules)
	}
	// The run is too short for most of the warnings.
	fired, err := p.query(`ALERTS{alertstate="firing", severity="critical"}`)
	if p.check(err); len(fired) > 0 {
		p.Errorf("these alerts fired: %v", fired)
	}
}

func TestAlertsFireAndStaySilent(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
