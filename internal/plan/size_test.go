package plan_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

// A workload is many repositories with one spec.
type workload struct {
	name, spec string
	// exist means that the server has them.
	exist  bool
	action string
}

// An adoption lists the claims on its id, and a migration lists those that are running.
var workloads = []workload{
	{"create", "private: true", false, "create"},
	{"adopt", "adoptionPolicy: IfExists, description: New", true, "change"},
	{"migrate", `migrate: {cloneAddr: "https://source.example.com/a.git"}`, false, "create"},
}

// populate returns a server, and the manifests for it.
func (w workload) populate(t testing.TB, repositories int) (*simulated.Server, string) {
	server := simulated.New(bench.Token, bench.Password)
	create := func(path, body string) {
		req, reply := httptest.NewRequest(http.MethodPost, "/api/v1"+path, strings.NewReader(body)), httptest.NewRecorder()
		req.SetBasicAuth(simulated.Admin, bench.Password)
		if server.ServeHTTP(reply, req); reply.Code != http.StatusCreated {
			t.Fatalf("POST %s: %s", path, reply.Body)
		}
	}
	create("/orgs", `{"username": "acme"}`)
	var text strings.Builder
	for i := range repositories {
		name := fmt.Sprint("repository-", i)
		text.WriteString(manifests(resource{"Repository", name, "organizationRef: {remoteName: acme}, " + w.spec}))
		if w.exist {
			create("/orgs/acme/repos", `{"name": "`+name+`"}`)
		}
	}
	return server, text.String()
}

func alone(server http.Handler) plan.Options {
	return plan.Options{
		Namespace: "a", QPS: 1e9, Progress: func(string, int, int) {},
		Access: plan.Access{Instance: "default", URL: bench.URL, Token: bench.Token, Transport: inProcess(server)},
	}
}

// prepare returns a function that makes the plan.
func (w workload) prepare(t testing.TB, repositories int) func() {
	server, text := w.populate(t, repositories)
	documents, err := manifest.Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		result, err := plan.Make(t.Context(), documents, alone(server))
		if err != nil {
			t.Fatal(err)
		}
		if last := result.Resources[repositories-1]; string(last.Action) != w.action {
			t.Fatalf("the last repository has %+v, want %s", last, w.action)
		}
	}
}

// Allocated bytes stand in for time, which depends on the machine.
func TestTheCostOfARepositoryDoesNotGrowWithTheirNumber(t *testing.T) {
	for _, w := range workloads {
		bytesForEach := func(repositories int) uint64 {
			var before, after runtime.MemStats
			run := w.prepare(t, repositories)
			runtime.ReadMemStats(&before)
			run()
			runtime.ReadMemStats(&after)
			return (after.TotalAlloc - before.TotalAlloc) / uint64(repositories)
		}
		bytesForEach(1) // The first plan parses the CRDs.
		if few, many := bytesForEach(100), bytesForEach(500); many > few*5/4 {
			t.Errorf("%s: a repository takes %d bytes among 100, and %d among 500", w.name, few, many)
		}
	}
}

func TestOneChangedLineAmongTwentyThousandRepositories(t *testing.T) {
	server, base := workload{spec: "private: false", exist: true}.populate(t, 20_000)
	opts, sent := counting(against(t, alone(server), base))
	got := planned(t, opts, strings.Replace(base, "private: false", "private: true", 1))
	if t.Logf("it takes %d requests", len(*sent)); len(*sent) >= 20 || !strings.Contains(got, "private: false -> true\nskipped: 19999") {
		t.Errorf("the requests are %q, and the plan is\n%s", *sent, got)
	}
}

func BenchmarkMake(b *testing.B) {
	for _, w := range workloads {
		for _, repositories := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(w.name, "/", repositories), func(b *testing.B) {
				run := w.prepare(b, repositories)
				for b.ReportAllocs(); b.Loop(); {
					run()
				}
			})
		}
	}
}
