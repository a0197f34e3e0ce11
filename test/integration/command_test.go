package integration

import (
	"bufio"
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	if args[0] == "run" {
		args = append([]string{"run", "--metrics-bind-address=0", "--health-probe-bind-address=0", "--webhook-bind-address=0"}, args[1:]...)
	}
	return exec.CommandContext(ctx, program, args...)
}

// refused checks that the command exits with 1 and says these things.
func refused(t *testing.T, args []string, words ...string) {
	t.Helper()
	cmd := command(t, args...)
	out, _ := cmd.CombinedOutput()
	for _, word := range words {
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), word) {
			t.Errorf("%q exited with %d and did not say %q:\n%s", args, cmd.ProcessState.ExitCode(), word, out)
		}
	}
}

// run checks a command's exit code, and that it shows no credential. It returns the standard output, or after a failure the errors.
func run(t *testing.T, code int, variable string, args ...string) string {
	t.Helper()
	var out, errs strings.Builder
	cmd := command(t, args...)
	if cmd.Stdout, cmd.Stderr, cmd.Env = &out, &errs, []string{"KUBECONFIG=/none"}; variable != "" {
		cmd.Env = append(cmd.Env, variable)
	}
	_ = cmd.Run()
	if check(t, leaks("the command's output", out.String()+errs.String())); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q exited with %d, want %d:\n%s%s", args, cmd.ProcessState.ExitCode(), code, &out, &errs)
	}
	if code == 1 {
		return errs.String()
	}
	return out.String()
}

// forgefleet is run for a command that talks to the fleet's cluster.
func (f *fleet) forgefleet(t *testing.T, code int, args string) string {
	t.Helper()
	return run(t, code, "", append(strings.Fields(args), "--kubeconfig", f.Kubeconfig)...)
}

func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func TestCommandsFromABareCluster(t *testing.T) {
	t.Parallel()
	f := newCluster(t, "--shards", "3")
	start, status := []string{"run", "--kubeconfig", f.Kubeconfig}, []string{"status", "--kubeconfig", f.Kubeconfig}
	refused(t, start, "ForgejoRepository", "not installed", "forgefleet crds | kubectl apply")
	refused(t, status, "forgefleet crds | kubectl apply")

	must(f.Kubectl(t.Context(), must(command(t, "crds").Output())(t), "apply", "-f", "-"))(t)
	must(f.Kubectl(t.Context(), nil, "wait", "crd", "--all", "--for=condition=Established"))(t)
	await(t, func() error {
		_, err := f.Kubectl(t.Context(), nil, "get", "fjrepo,fjorg,shardpools,forgejoinstances")
		return err
	})
	refused(t, append(start, "--namespace", "missing"), "kubectl create namespace missing")
	refused(t, append(start, "--context", "missing"), "--context")
	refused(t, append(start, "--health-probe-bind-address", strings.TrimPrefix(gitea.URL, "http://")), "--health-probe-bind-address", "in use")
	refused(t, []string{"run", "--kubeconfig", f.OperatorKubeconfig, "--namespace", "default"}, "cannot create Leases")
	refused(t, status, "no fleet has run")

	replica := f.start(t)
	x := bareTenant(t, f).withOrganization()
	watch := command(t, append(status, "--watch", "-o", "json")...)
	lines := bufio.NewScanner(must(watch.StdoutPipe())(t))
	check(t, watch.Start())
	type report struct {
		Members []struct {
			Name    string
			Shards  int
			Objects int
			Backlog struct{ Edit int }
		}
		Shards  []struct{ Name, Holder string }
		Budgets []struct {
			Server string
			QPS    float64
		}
	}
	watchUntil := func(what string, done func(report) bool) {
		t.Helper()
		for lines.Scan() {
			var r report
			if check(t, json.Unmarshal(lines.Bytes(), &r)); done(r) {
				return
			}
		}
		t.Fatalf("status --watch ended without %s", what)
	}
	watchUntil("the member", func(r report) bool {
		return len(r.Members) == 1 && r.Members[0].Name == replica.Member() && r.Members[0].Shards == 3 && r.Members[0].Objects == 3 &&
			len(r.Shards) == 3 && len(r.Budgets) == 1 && r.Budgets[0].Server == x.proxy.URL && r.Budgets[0].QPS == 500
	})

	held := x.hold(func(r testenv.Request) bool { return strings.HasPrefix(r.Path, "/repos/") })
	for range 14 + 5 {
		x.createRepository(unique("repo"), `{}`)
	}
	watchUntil("the edits that found no worker", func(r report) bool { return r.Members[0].Backlog.Edit == 5 })
	table := string(must(command(t, append(status, "-o", "wide")...).Output())(t))
	for _, word := range []string{"Shards held: 3 of 3", replica.Member(), "085-169", x.proxy.URL} {
		if !strings.Contains(table, word) {
			t.Errorf("the table lacks %q:\n%s", word, table)
		}
	}
	held.release()

	// The last replica has nobody to hand over to, and must not wait for one.
	if replica.Stop(); replica.ExitCode() != 0 || strings.Contains(replica.Log(), "without a handover") {
		t.Errorf("the replica exited with %d", replica.ExitCode())
	}
	watchUntil("the fleet's end", func(r report) bool { return len(r.Members) == 0 && len(r.Shards) == 3 && r.Shards[0].Holder == "" })
	check(t, watch.Process.Signal(syscall.SIGINT))
	check(t, watch.Wait())
}
