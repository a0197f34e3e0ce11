// Command demo runs three replicas against a local API server and Gitea, applies the
// examples, and prints the record of each write. `make demo` builds and starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// With this many shards, the examples fall into more of them than two replicas hold.
const replicas, shards = 3, 12

func main() {
	check := flag.Bool("check", false, "exit once every example is Ready, and fail unless each create is on the record")
	flag.Parse()
	// A second Ctrl-C is swallowed too, so that nothing is left running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := (&demo{}).run(ctx, *check)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && (*check || !interrupted) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	root, dir, program string
	cluster            *testenv.Cluster
	namespaces         *testenv.Process
	gitea              *testenv.Gitea
	replicas           []*testenv.Replica
	journal            journal
}

func (d *demo) run(ctx context.Context, check bool) (err error) {
	if d.root, err = testenv.Root(); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "forgefleet-demo-"); err != nil {
		return err
	}
	d.program = filepath.Join(d.root, "bin", "forgefleet")
	defer d.cleanUp()

	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"Starting a Kubernetes API server", d.startCluster},
		{"Starting Gitea", d.startGitea},
		{fmt.Sprintf("Starting %d replicas, with %d shards", replicas, shards), d.startFleet},
	} {
		fmt.Printf("==> %s ... ", step.what)
		began := time.Now()
		if err := step.do(ctx); err != nil {
			fmt.Println("stopped")
			return err
		}
		fmt.Printf("%.1fs\n", time.Since(began).Seconds())
	}
	if err := d.applyExamples(ctx); err != nil {
		return err
	}
	if err := d.show(ctx); err != nil || check {
		return err
	}
	if err := d.suggest(); err != nil {
		return err
	}
	return d.journal.follow(ctx, func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	})
}

// applyExamples prints the writes as they happen, and fails unless every create is among them.
func (d *demo) applyExamples(ctx context.Context) error {
	fmt.Println("==> Applying examples/. The replicas record each write: cause, resource, request, outcome, changes")
	began := time.Now()
	err := d.journal.follow(ctx, func(ctx context.Context) error {
		if err := d.apply(ctx); err != nil {
			return err
		}
		return d.awaitReady(ctx)
	})
	if err != nil {
		return err
	}
	fmt.Printf("==> Every example is Ready, after %d writes and %.1fs\n", len(d.journal.printed), time.Since(began).Seconds())
	created, err := d.cluster.Kubectl(ctx, nil, "get", kinds, "-A", "-o",
		`jsonpath={range .items[?(@.status.origin=="Created")]}{.kind} {.metadata.namespace}/{.metadata.name} {.status.credential}{"\n"}{end}`)
	if err != nil {
		return err
	}
	var written []string
	for line := range strings.Lines(created) {
		// A registration token is only read.
		if words := strings.Fields(line); len(words) >= 2 && !slices.Contains(words, "RegistrationToken") {
			written = append(written, words[0]+" "+words[1])
		}
	}
	return checkRecords(d.journal.printed, written)
}

func (d *demo) startCluster(ctx context.Context) (err error) {
	if d.cluster, err = testenv.StartCluster(ctx, d.dir); err != nil {
		return err
	}
	if err := d.cluster.InstallCRDs(ctx); err != nil {
		return err
	}
	d.namespaces, err = d.cluster.StartNamespaceController()
	return err
}

func (d *demo) startGitea(ctx context.Context) (err error) {
	if d.gitea, err = testenv.StartGitea(ctx, filepath.Join(d.dir, "gitea")); err != nil {
		return err
	}
	return d.cluster.StoreAdmin(ctx, d.gitea)
}

func (d *demo) startFleet(ctx context.Context) error {
	d.journal = journal{out: os.Stdout, offsets: map[string]int64{}}
	for range replicas {
		replica, err := d.cluster.StartReplica(ctx, d.program, "--shards", fmt.Sprint(shards))
		if err != nil {
			return err
		}
		d.replicas = append(d.replicas, replica)
		d.journal.offsets[replica.LogPath] = 0
	}
	_, err := d.cluster.AwaitLevel(ctx, shards, d.replicas...)
	return err
}

func (d *demo) apply(ctx context.Context) error {
	documents, err := testenv.Examples("*.yaml", d.gitea.URL)
	if err != nil {
		return err
	}
	return d.cluster.Apply(ctx, documents)
}

const kinds = "forgejo"

func (d *demo) awaitReady(ctx context.Context) error {
	if _, err := d.cluster.Kubectl(ctx, nil, "wait", kinds, "--all", "-A", "--for=condition=Ready", "--timeout=2m"); err != nil {
		state, _ := d.cluster.Kubectl(ctx, nil, "get", kinds, "-A", "-o", "wide")
		return fmt.Errorf("%w\n%s", err, state)
	}
	// The counts that `status` shows ride on the next heartbeat.
	return testenv.Await(ctx, time.Minute, func() error {
		names, err := d.cluster.Kubectl(ctx, nil, "get", "forgejo", "-A", "-o", "name")
		if err != nil {
			return err
		}
		var pool v1alpha1.ShardPool
		if err := d.cluster.Client.Get(ctx, client.ObjectKey{Name: v1alpha1.ShardPoolName}, &pool); err != nil {
			return err
		}
		if want := len(strings.Fields(names)); int(pool.Status.Objects) != want {
			return fmt.Errorf("the ShardPool counts %d of %d objects", pool.Status.Objects, want)
		}
		return nil
	})
}

var creation = regexp.MustCompile(`"POST /api/v1/orgs/[^/ ]+/repos [^"]*" 201 .*forgefleet/\S+ \((\S+)\)`)

// show prints the outcome, and fails unless Gitea's own log shows that every replica took part.
func (d *demo) show(ctx context.Context) error {
	table, err := d.cluster.Kubectl(ctx, nil, "get", "forgejo", "-n", "team-a")
	if err != nil {
		return err
	}
	status, err := exec.CommandContext(ctx, d.program, "status", "--kubeconfig", d.cluster.Kubeconfig).CombinedOutput()
	if err != nil {
		return fmt.Errorf("forgefleet status: %w: %s", err, status)
	}
	fmt.Printf("\n$ kubectl get forgejo -n team-a\n%s\n$ forgefleet status\n%s\nRepositories created, by Gitea's access log:\n", table, status)

	log, err := os.ReadFile(d.gitea.AccessLogPath)
	if err != nil {
		return err
	}
	created := map[string]int{}
	for _, match := range creation.FindAllStringSubmatch(string(log), -1) {
		created[match[1]]++
	}
	for _, r := range d.replicas {
		fmt.Printf("  %2d by %s (pid %d)\n", created[r.Member()], r.Member(), r.PID())
	}
	if slices.ContainsFunc(d.replicas, func(r *testenv.Replica) bool { return created[r.Member()] == 0 }) {
		return errors.New("not every replica created a repository")
	}
	return nil
}

// suggest writes a file that points a shell at the demo, and says what to try.
func (d *demo) suggest() error {
	env := filepath.Join(d.dir, "env")
	exports := fmt.Sprintf("export KUBECONFIG=%q PATH=\"%s:%s:$PATH\" FORGEJO_URL=%s FORGEJO_TOKEN=%s REPLICA_PID=%d\n",
		d.cluster.Kubeconfig, filepath.Dir(d.program), filepath.Dir(d.cluster.KubectlPath), d.gitea.URL, d.gitea.Token, d.replicas[0].PID())
	if err := os.WriteFile(env, []byte(exports), 0o600); err != nil {
		return err
	}
	fmt.Printf(`
Gitea:  %[1]s/acme   (sign in as %[2]s, password %[3]s)
Logs:   %[4]s

In another terminal, run this. Then follow docs/tutorial.md, or try the commands below.
  source %[5]q

  # 1. Edit a repository, and reload %[1]s/acme/website
  kubectl -n team-a patch forgejorepository website --type merge -p '{"spec":{"description":"Edited by kubectl"}}'

  # 2. Kill a replica. The others take its shards after about ten seconds.
  kill -9 $REPLICA_PID; forgefleet status --watch

  # 3. Add one. It takes its share, logs its writes in its own terminal, and hands the share back on Ctrl-C.
  forgefleet run --log-format text --metrics-bind-address 0 --health-probe-bind-address 0

Ctrl-C here stops everything and removes its files. Until then, further writes appear below.

`, d.gitea.URL, testenv.AdminUser, d.gitea.Password, d.dir, env)
	return nil
}

func (d *demo) cleanUp() {
	fmt.Println("\n==> Cleaning up")
	for _, r := range d.replicas {
		r.Kill()
	}
	if d.gitea != nil {
		d.gitea.Kill()
	}
	if d.namespaces != nil {
		d.namespaces.Kill()
	}
	if d.cluster != nil {
		d.cluster.Stop()
	}
	if err := os.RemoveAll(d.dir); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
	}
}
