//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// patience only ends a wait that would hang.
const patience = 3 * time.Minute

// A site is the cluster, and a Gitea on this machine that the pods reach through a recording proxy.
type site struct {
	*testing.T
	cluster *testenv.Cluster
	gitea   *testenv.Gitea
	proxy   *testenv.Proxy
	chart   string
}

func newSite(t *testing.T) *site {
	s := &site{T: t}
	charts, err := filepath.Glob("../../dist/forgefleet-*.tgz")
	if err != nil || len(charts) != 1 || os.Getenv("NODE_ADDRESS") == "" {
		t.Fatalf("run this with make e2e, and with one packaged chart in dist/; it has %q", charts)
	}
	s.chart = charts[0]
	s.cluster, err = testenv.Connect(os.Getenv("KUBECONFIG"), t.TempDir())
	s.check(err)
	if crds := s.kubectl("get", "crd", "-o", "name"); strings.Contains(crds, "forgefleet.io") {
		t.Fatal("this cluster already has forgefleet's CRDs; use a fresh one, because the test changes and removes the installation")
	}

	s.gitea, err = testenv.StartGitea(t.Context(), t.TempDir())
	s.check(err)
	t.Cleanup(s.gitea.Kill)
	s.proxy, err = testenv.NewProxy(s.gitea.URL)
	s.check(errors.Join(err, s.proxy.Listener.Close()))
	s.proxy.Listener, err = net.Listen("tcp", net.JoinHostPort(os.Getenv("NODE_ADDRESS"), "0"))
	s.check(err)
	s.proxy.Start()
	t.Cleanup(s.proxy.Close)
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) await(condition func() error) {
	s.Helper()
	s.check(testenv.Await(s.Context(), patience, condition))
}

// step runs one part of the story. The rest makes no sense if it fails.
func (s *site) step(name string, run func()) {
	outer := s.T
	passed := outer.Run(name, func(t *testing.T) {
		s.T = t
		defer func() {
			if t.Failed() {
				state, _ := s.cluster.Kubectl(t.Context(), nil, "get", "pods,shardpools", "-A", "-o", "wide")
				logs, _ := s.cluster.Kubectl(t.Context(), nil, "logs", "-n", testenv.Namespace, "-l", "app.kubernetes.io/name=forgefleet", "--tail", "8", "--prefix")
				t.Log(state, logs)
			}
		}()
		run()
	})
	if s.T = outer; !passed {
		outer.FailNow()
	}
}

func (s *site) kubectl(args ...string) string {
	s.Helper()
	out, err := s.cluster.Kubectl(s.Context(), nil, args...)
	s.check(err)
	return out
}

func (s *site) helm(args ...string) {
	s.Helper()
	_, err := testenv.Helm(s.Context(), append(args, "-n", testenv.Namespace, "--wait", "--timeout", patience.String())...)
	s.check(err)
}

func (s *site) upgrade(values string) {
	s.Helper()
	s.helm("upgrade", "forgefleet", s.chart, "--reuse-values", "--set", values)
}

func (s *site) pods() []corev1.Pod {
	var pods corev1.PodList
	s.check(s.cluster.Client.List(s.Context(), &pods, client.InNamespace(testenv.Namespace), client.MatchingLabels{"app.kubernetes.io/name": "forgefleet"}))
	return pods.Items
}

// settle waits until there are just this many pods, and they serve this many shards in level shares.
func (s *site) settle(replicas, shards int) (pool *v1alpha1.ShardPool) {
	s.Helper()
	s.await(func() error {
		pool = &v1alpha1.ShardPool{}
		if err := s.cluster.Client.Get(s.Context(), client.ObjectKey{Name: v1alpha1.ShardPoolName}, pool); err != nil {
			return err
		}
		pods, status := s.pods(), pool.Status
		settled := len(pods) == replicas && len(status.Members) == replicas && int(pool.Spec.Shards) == shards &&
			status.ObservedGeneration == pool.Generation && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
		for i, member := range status.Members {
			settled = settled && strings.HasPrefix(member.Name, pods[i].Name) && pods[i].DeletionTimestamp == nil &&
				len(member.Shards) >= shards/replicas && len(member.Shards) <= (shards+replicas-1)/replicas
		}
		if !settled {
			return fmt.Errorf("there are %d pods, and the pool has %+v", len(pods), status)
		}
		return nil
	})
	return pool
}

func (s *site) awaitReady(namespace string) {
	s.Helper()
	if _, err := s.cluster.Kubectl(s.Context(), nil, "wait", "forgejo", "--all", "-n", namespace, "--for=condition=Ready", "--timeout", patience.String()); err != nil {
		s.Fatal(err, s.kubectl("get", "forgejo", "-A", "-o", "wide"))
	}
}

func (s *site) storeAdmin() {
	s.kubectl("create", "namespace", testenv.Namespace)
	s.check(s.cluster.StoreAdmin(s.Context(), s.gitea))
}

// apply applies the examples with these names.
func (s *site) apply(names ...string) {
	s.Helper()
	for _, name := range names {
		documents, err := testenv.Examples(name+".yaml", s.proxy.URL)
		s.check(err)
		s.check(s.cluster.Apply(s.Context(), documents))
	}
}

// createWebsite applies what the README does, and asks the server for the result.
func (s *site) createWebsite() {
	s.Helper()
	s.apply("namespace", "organization", "repository")
	s.awaitReady("team-a")
	s.check(s.gitea.Call(s.Context(), http.MethodGet, "/repos/acme/website", "", nil))
}

func (s *site) helmTest() error {
	_, err := testenv.Helm(s.Context(), "test", "forgefleet", "-n", testenv.Namespace, "--timeout", patience.String())
	if err != nil {
		logs, _ := s.cluster.Kubectl(s.Context(), nil, "logs", "-n", testenv.Namespace, "-l", "app.kubernetes.io/name=forgefleet-test")
		return fmt.Errorf("%w\n%s", err, logs)
	}
	return nil
}
