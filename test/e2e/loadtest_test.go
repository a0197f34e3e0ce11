//go:build e2e

package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

func (s *site) loadTest() {
	everything := func() string {
		return s.kubectl("get", "forgejo,forgejonamespacepolicies,namespaces", "-A", "-o", "name")
	}
	began, before := time.Now(), everything()
	out, err := exec.CommandContext(s.Context(), "../../dist/e2e/loadtest", "run", "--kubeconfig", s.cluster.Kubeconfig, "--instance", "default", "--out", s.TempDir(),
		"--objects", "8", "--tenants", "1", "--edits-per-second", "2", "--warmup", "0s", "--duration", "3s", "--timeout", patience.String()).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "0 of 6 failed") || !strings.Contains(string(out), "a replica:") {
		s.Fatalf("%v:\n%s", err, out)
	}
	// The repositories, and their organization.
	if deletions := s.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) && r.Method == http.MethodDelete }); len(deletions) != 9 {
		s.Errorf("Forgejo got %q", deletions)
	}
	s.await(func() error { after := everything(); return errorIf(after != before, "there is still\n%s", after) })
}
