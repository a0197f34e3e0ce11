//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// Prometheus runs on this machine, and both finds and scrapes the pods through the API server.
const prometheusConfig = `global: {scrape_interval: 2s, scrape_timeout: 2s, evaluation_interval: 5s}
rule_files: [%q]
scrape_configs:
  - job_name: forgefleet
    kubernetes_sd_configs: [{role: endpoints, api_server: "http://%[2]s", namespaces: {names: [forgefleet]}}]
    relabel_configs:
      - {action: keep, source_labels: [__meta_kubernetes_service_label_app_kubernetes_io_component, __meta_kubernetes_endpoint_port_name], regex: "metrics;metrics"}
      - {source_labels: [__address__], target_label: instance}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
      - {source_labels: [pod], target_label: __metrics_path__, replacement: "/api/v1/namespaces/forgefleet/pods/$1:8080/proxy/metrics"}
      - {target_label: __address__, replacement: %[2]q}
`

const chartSource = "../../charts/forgefleet"

type prometheus struct {
	*site
	url   string
	began time.Time
}

func (s *site) startPrometheus() *prometheus {
	launch := func(program string, args ...string) {
		cmd := exec.CommandContext(s.Context(), program, args...)
		s.check(cmd.Start())
		s.Cleanup(func() { _ = cmd.Wait() })
	}
	api, err := testenv.FreeAddress()
	s.check(err)
	address, err := testenv.FreeAddress()
	s.check(err)
	rules, err := filepath.Abs(chartSource + "/alerts/rules.yaml")
	s.check(err)
	dir := s.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	s.check(os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, rules, api), 0o600))

	_, port, _ := net.SplitHostPort(api)
	launch(s.cluster.KubectlPath, "--kubeconfig", s.cluster.Kubeconfig, "proxy", "--port", port, "--reject-methods", "^(POST|PUT|PATCH|DELETE)$")
	launch("prometheus", "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", address)
	return &prometheus{s, "http://" + address, time.Now()}
}

// query returns the labels of each series that had a number at some time in the run.
func (p *prometheus) query(expr string) (series []map[string]string, _ error) {
	body, err := testenv.Get(p.Context(), p.url+"/api/v1/query_range?"+url.Values{
		"query": {expr}, "start": {p.began.Format(time.RFC3339)}, "end": {time.Now().Format(time.RFC3339)}, "step": {"2s"},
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
	if healthy := strings.Count(string(rules), `"health":"ok"`); healthy != 9 {
		p.Errorf("%d rules evaluate: %s", healthy, rules)
	}
	// The stream is above the budget on purpose.
	fired, err := p.query(`ALERTS{alertstate="firing", alertname!~"Forgefleet(BudgetExhausted|EditsSlow)"}`)
	if p.check(err); len(fired) > 0 {
		p.Errorf("these alerts fired: %v", fired)
	}
}

func TestAlertsFireAndStaySilent(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
