//go:build scenario

package main

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

// These run the harness, and assert no times.
func TestSmoke(t *testing.T) {
	program, err := testenv.Build(t.Context(), t.TempDir())
	check(t, err)
	t.Run("on a cluster of its own", func(t *testing.T) { ownCluster(t, program) })
	t.Run("on a running fleet", func(t *testing.T) { runningFleet(t, program) })
}

func allLanded(t *testing.T, trial result.Trial, edits int) {
	t.Helper()
	if e := trial.Edits; e.Due != edits || e.Failed != 0 || e.Latency.Count != edits || e.Latency.Max.AtLeast || trial.Bottleneck.Name == "" {
		t.Errorf("%s: want %d edits, got %+v and %+v", trial.Name, edits, e, trial.Bottleneck)
	}
}

func ownCluster(t *testing.T, program string) {
	results, report := measure(t, "--forgefleet", program, "testdata/smoke.yaml")
	if len(results.Trials) != 5 || len(results.Verdicts) != 1 || len(results.Verdicts[0].Values) != 1 {
		t.Fatalf("got %d trials, and %+v", len(results.Trials), results.Verdicts)
	}
	edits, rest, rollout, baseline := results.Trials[0], results.Trials[1], results.Trials[2], results.Trials[3]
	for _, trial := range []result.Trial{edits, rollout, baseline} {
		allLanded(t, trial, 8)
	}
	if !edits.Simulated || !strings.Contains(report, "simulated Forgejo") || len(edits.Replicas) != 2 || edits.Replicas[0].Heap == 0 || edits.ColdStart == 0 {
		t.Errorf("got %+v", edits)
	}
	if edits.Scanned == 0 || edits.Watches < 2*2 || edits.Watches > 2*3 {
		t.Errorf("the API server scanned %g resources, and two replicas have %g watches on one kind", edits.Scanned, edits.Watches)
	}
	// Copies that were put straight into etcd must be as the operator would have left them.
	if rest.Requests.Writes != 0 {
		t.Errorf("resyncs wrote %d times", rest.Requests.Writes)
	}
	for _, part := range resource.Parts() {
		if r := results.Trials[4].Repairs[part]; r.Count != 1 || r.Max.AtLeast || !strings.Contains(report, "<th>"+part+"</th>") {
			t.Errorf("the repair of %s is %+v", part, r)
		}
	}
	if rollout.Handovers == nil || rollout.Handovers.Count == 0 {
		t.Errorf("the rollout timed no handover: %+v", rollout.Handovers)
	}
}

func runningFleet(t *testing.T, program string) {
	ctx := t.Context()
	cluster, err := testenv.StartLoadCluster(ctx, t.TempDir())
	check(t, err)
	defer cluster.Stop()
	check(t, cluster.InstallCRDs(ctx))
	gitea, err := testenv.StartGitea(ctx, t.TempDir())
	check(t, err)
	defer gitea.Kill()
	replica, err := cluster.StartReplica(ctx, program, "--shards", "2")
	check(t, err)
	defer replica.Kill()
	_, err = cluster.AwaitLevel(ctx, 2, replica)
	check(t, err)
	kubectl := func(stdin string, args ...string) string {
		out, err := cluster.Kubectl(ctx, []byte(stdin), args...)
		check(t, err)
		return out
	}
	kubectl(gitea.Token, "create", "secret", "generic", "admin", "-n", testenv.Namespace, "--from-file=token=/dev/stdin")
	kubectl(`{"apiVersion":"forgefleet.io/v1alpha1","kind":"ForgejoInstance","metadata":{"name":"theirs"},
		"spec":{"url":"`+gitea.URL+`","tokenSecretRef":{"namespace":"forgefleet","name":"admin"}}}`, "create", "-f", "-")
	check(t, gitea.Call(ctx, http.MethodPost, "/orgs", `{"username":"theirs"}`, nil))

	kubectl(`{"apiVersion":"forgefleet.io/v1alpha1","kind":"ForgejoUser","metadata":{"name":"ada"},"spec":{"instanceRef":{"name":"other"}}}`, "create", "-f", "-")
	if values, err := loadtest(t, "plan", "--from-cluster", "--kubeconfig", cluster.Kubeconfig); err != nil || !strings.Contains(values, "--objects 1 --mix user=1") {
		t.Errorf("the plan for the cluster is %q, %v", values, err)
	}

	address, err := testenv.FreeAddress()
	check(t, err)
	for flag, server := range map[string]string{"--instance=theirs": "Gitea", "--serve=" + address: "simulated"} {
		results, report := measure(t, flag, "--kubeconfig", cluster.Kubeconfig, "--metrics-url", replica.Metrics+"/metrics",
			"--objects", "6", "--mix", "repository=2,webhook=1", "--tenants", "1", "--edits-per-second", "3", "--warmup", "0s", "--duration", "1s", "--timeout", (2 * time.Minute).String())
		trial := results.Trials[0]
		if allLanded(t, trial, 3); !strings.HasPrefix(trial.Server, server) || trial.Settings.Replicas != 1 || trial.Settings.Shards != 2 || strings.Contains(report, gitea.Token) {
			t.Errorf("%s: got %+v", flag, trial)
		}
	}

	left := kubectl("", "get", "forgejoinstances,forgejonamespacepolicies,forgejoorganizations,forgejorepositories,forgejowebhooks", "-A", "-o", "name")
	namespaces := kubectl("", "get", "namespaces", "--field-selector=status.phase=Active", "-o", "name")
	var organizations []struct{ Name string }
	check(t, gitea.Call(ctx, http.MethodGet, "/admin/orgs", "", &organizations))
	if strings.Count(left, "\n") != 1 || !strings.Contains(left, "/theirs") || strings.Contains(namespaces, "loadtest") || len(organizations) != 1 {
		t.Errorf("it left\n%s%s%v", left, namespaces, organizations)
	}
}
