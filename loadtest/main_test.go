package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"

	// The tests run the operator, and this makes go test's cache depend on its sources.
	_ "github.com/forgefleet/forgefleet/internal/cli"
)

func TestMain(m *testing.M) {
	// The harness starts a baseline from its own program, which here is the test's.
	if len(os.Args) > 1 && os.Args[1] == "baseline" {
		os.Exit(execute())
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadtest(t *testing.T, args ...string) (string, error) {
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(t.Output())
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// measure returns the results of a run, and its report.
func measure(t *testing.T, args ...string) (results result.Results, report string) {
	t.Helper()
	dir := t.TempDir()
	out, err := loadtest(t, append([]string{"run", "--out", dir}, args...)...)
	t.Log(out)
	check(t, err)
	data, err := os.ReadFile(filepath.Join(dir, "results.json"))
	check(t, err)
	check(t, json.Unmarshal(data, &results))
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	check(t, err)
	return results, string(page)
}

func TestBadInputIsRefusedBeforeAnythingStarts(t *testing.T) {
	for args, want := range map[string]string{
		"run --objects 0":                         "objects must be from 1",
		"run --mix repo":                          "each kind in mix must be one of",
		"run --mix webhook":                       "add to mix one of: furnishedRepository, protectedRepository, repository",
		"run --replicas 1 --fault kill":           "needs 2 replicas",
		"run --edits-per-second NaN":              "editsPerSecond must be from",
		"run --operator stock":                    "operator must be one of",
		"run missing.yaml":                        "missing.yaml",
		"run scenarios/quick.yaml --only nothing": `no scenario is called "nothing"`,
		"run scenarios/quick.yaml --replicas 3":   "set them there",
		"run --kubeconfig config":                 "choose its server with --instance or --serve",
		"run --instance a --qps 900":              "--qps cannot be set with --instance",
		"run --instance a --fault kill":           "never restarted",
		"run --serve 0.0.0.0:3000":                "--serve must be the one host:port",
		"run --instance a --metrics-url http://user:hunter2@127.0.0.1/metrics": "with no credentials",
		"run --forgefleet /nowhere":                            "run make build",
		"plan --objects 200000 --latency 1s --quota 5000":      "one list page at a time",
		"run --instance a scenarios/quick.yaml --only scaling": "differ in what an installed fleet",
		"run --drifts 2":                                   "take 8 of furnishedRepository",
		"plan -f testdata/smoke.yaml":                      "smoke.yaml",
		"plan -f ../examples --objects 9":                  "--objects",
		"plan --quota 0":                                   "--quota must be from",
		"plan --resync-period 0s":                          "resyncPeriod must be from",
		"plan --objects 1000000 --mix protectedRepository": "cannot carry this load",
	} {
		if _, err := loadtest(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestPlanTakesTheMixFromManifests(t *testing.T) {
	dir := t.TempDir()
	var manifests strings.Builder
	for i := range 600 {
		fmt.Fprintf(&manifests, `{"apiVersion": "forgefleet.io/v1alpha1", "kind": "ForgejoRepository", "metadata": {"name": "r%d"},
			"spec": {"organizationRef": {"name": "acme"}, "collaborators": [{"userRef": {"name": "ada"}, "permission": "read"}]}}`+"\n---\n", i)
	}
	check(t, os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(manifests.String()), 0o600))
	values, err := loadtest(t, "plan", "-f", dir, "-f", dir, "--edits-per-second", "0", "--access-period", "10m")
	check(t, err)
	// Each has a list, and a collaborator's level.
	for _, want := range []string{"--objects 600 --mix repository=600", "access 2.0", `{"settings":null,"access":"10m0s",`, "not yours: --latency 10ms --resync-period 5m0s --quota 50\n"} {
		if !strings.Contains(values, want) {
			t.Errorf("no %q in\n%s", want, values)
		}
	}
}

func TestPlanKeepsTheInstancesPeriodsUnlessGivenOthers(t *testing.T) {
	file := filepath.Join(t.TempDir(), "all.yaml")
	check(t, os.WriteFile(file, []byte(`{"apiVersion": "forgefleet.io/v1alpha1", "kind": "ForgejoUser", "metadata": {"name": "ada"}}
---
{"apiVersion": "forgefleet.io/v1alpha1", "kind": "ForgejoInstance", "metadata": {"name": "default"}, "spec": {"url": "https://git.example.com",
	"tokenSecretRef": {"namespace": "forgefleet", "name": "admin"}, "resyncPeriod": "1m", "resyncPeriods": {"settings": "45s"}}}`), 0o600))
	values, err := loadtest(t, "plan", "-f", file, "--edits-per-second", "1", "--resync-period", "30m")
	if check(t, err); !strings.Contains(values, `"resyncPeriod":"30m0s","resyncPeriods":{"settings":"45s","access":null`) {
		t.Errorf("got\n%s", values)
	}
}

func TestPlanIsValuesForTheChart(t *testing.T) {
	values, err := loadtest(t, "plan", "--objects", "200000", "--quota", "400", "--latency", "1s", "--edits-per-second", "50", "--page-latency", "1s", "--resync-period", "2h")
	check(t, err)
	file := filepath.Join(t.TempDir(), "values.yaml")
	check(t, os.WriteFile(file, []byte(values), 0o600))
	manifests, err := testenv.Render(t.Context(), "-f", file)
	check(t, err)
	for _, want := range []string{"replicas: 8", "--resync-period=2h0m0s", "--workers=29"} {
		if !strings.Contains(manifests, want) {
			t.Errorf("no %q from\n%s", want, values)
		}
	}
}
