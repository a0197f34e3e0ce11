//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestChart(t *testing.T) {
	s := newSite(t)
	logs := s.followLogs()
	s.step("one install with a server's address gives a working fleet", func() {
		s.storeAdmin()
		s.helm("install", "forgefleet", s.chart, "--set", "shards=32,instance.secretName=forgejo-admin,instance.spec.tenancy=Open,instance.url="+s.proxy.URL)
		s.createWebsite()
		s.settle(2, 32)
		s.check(s.helmTest())
		if out := s.kubectl("label", "namespace", testenv.Namespace, "pod-security.kubernetes.io/enforce=restricted"); strings.Contains(out, "Warning") {
			s.Error(out)
		}
	})
	prometheus := s.startPrometheus()
	s.step("the examples become Ready, and the webhook refuses", s.applyExamples)
	s.step("the packaged binary finds nothing wrong", s.askDoctor)
	s.step("the roles allow what they should", s.checkRoles)

	// From here on a webhook that does not answer fails an edit, and only a restarted container could end a Lease in time.
	s.step("it is set up for the stream", func() {
		s.upgrade("webhook.failurePolicy=Fail,lease.duration=60s,lease.renewDeadline=20s")
		s.settle(2, 32)
	})
	stream := s.startStream()
	for _, change := range []struct {
		name string
		run  func()
	}{
		{"scaling to 4", func() { s.upgrade("replicaCount=4"); s.settle(4, 32) }},
		{"a rolling upgrade", s.rollOut},
		{"scaling to 1", func() { s.upgrade("replicaCount=1"); s.settle(1, 32) }},
		{"scaling to 2", func() { s.upgrade("replicaCount=2"); s.settle(2, 32) }},
		{"a deleted pod", func() { s.kubectl("delete", "pod", "-n", testenv.Namespace, s.pods()[0].Name); s.settle(2, 32) }},
		{"nothing so far has logged an error", logs.checkClean},
		{"a killed container", s.killContainer},
		{"resharding to 64 with helm", func() { s.upgrade("shards=64,webhook.failurePolicy=Fail"); s.settle(2, 64) }},
		{"resharding to 5 with kubectl", func() { s.editPool(`{"shards":5}`); s.settle(2, 5) }},
	} {
		s.step(change.name, func() { change.run(); stream.awaitProgress() })
	}
	s.step("no edit was lost or refused, and the promises held", stream.finish)

	s.step("the pool sizes the Deployment", func() {
		objects := s.settle(2, 5).Status.Objects
		s.upgrade(fmt.Sprint("lease.duration=10s,lease.renewDeadline=7s,pool.objectsPerReplica=", (objects+1)/2))
		// That upgrade did not change the shards, and so left kubectl's.
		if pool := s.settle(3, 5); pool.Status.FreeCapacity == nil || *pool.Status.FreeCapacity < objects/2 {
			s.Errorf("the pool has %+v", pool.Status)
		}
		s.editPool(`{"objectsPerReplica":100000}`)
		s.settle(2, 5)
		s.helm("upgrade", "forgefleet", s.chart, "--reuse-values", "--force-conflicts", "--set", "pool.objectsPerReplica=0,replicaCount=1")
		s.settle(1, 5)
	})
	s.step("every dashboard query has data, and no critical alert has fired", prometheus.checkAll)

	s.step("uninstalling and installing again changes nothing", func() {
		s.kubectl("delete", "forgejorepository", "-n", "team-a", "broken")
		began, before := time.Now(), s.kubectl("get", "forgejo", "-A", "-o", "name")
		s.helm("uninstall", "forgefleet", "--cascade", "foreground")
		s.helm("install", "forgefleet", s.chart, "--set", "shards=32")
		s.settle(2, 32)
		// Whatever the new fleet finds amiss, it would write now.
		s.kubectl("patch", "forgejoinstance", "default", "--type=merge", "-p", `{"spec":{"rateLimit":{"qps":200}}}`)
		s.kubectl("annotate", "forgejo", "--overwrite", "--all", "-n", "payments", "forgefleet.io/resync=again")
		s.kubectl("wait", "forgejorepositories,forgejoaccesstokens,forgejowebhooks,forgejooauth2applications,forgejousers", "--all", "-n", "payments",
			"--for=jsonpath={.status.observedAnnotations.resync}=again", "--timeout", patience.String())
		s.awaitReady("payments")
		writes := s.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) && r.IsWrite() })
		if after := s.kubectl("get", "forgejo", "-A", "-o", "name"); len(writes) > 0 || after != before {
			s.Errorf("Forgejo got %q, and the resources are\n%s", writes, after)
		}
	})

	s.step("a load test finds the pods, and leaves nothing behind", s.loadTest)

	s.step("removing everything changes nothing either", s.removeEverything)
}

func (s *site) removeEverything() {
	began := time.Now()
	for _, kind := range operator.Kinds() {
		if kind != "ForgejoInstance" && kind != "ShardPool" {
			s.deleteCRD(kind)
		}
	}
	s.deleteCRD("ForgejoInstance")
	s.helm("uninstall", "forgefleet", "--cascade", "foreground")
	s.deleteCRD("ShardPool")
	s.kubectl("delete", "namespace", testenv.Namespace, "team-a", "payments", "--ignore-not-found", "--timeout", patience.String())
	s.kubectl("delete", "clusterrolebinding", "e2e-view", "e2e-edit", "e2e-admin", "e2e-metrics", "--ignore-not-found")
	if writes := s.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) && r.IsWrite() }); len(writes) > 0 {
		s.Errorf("Forgejo got %q", writes)
	}
}

func (s *site) deleteCRD(kind string) {
	mapping, err := s.cluster.Client.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind())
	s.check(err)
	s.kubectl("delete", "crd", mapping.Resource.GroupResource().String(), "--timeout", patience.String())
}

func errorIf(fails bool, format string, args ...any) error {
	if fails {
		return fmt.Errorf(format, args...)
	}
	return nil
}

func (s *site) editPool(spec string) {
	s.kubectl("patch", "shardpool", "forgefleet", "--type=merge", "-p", `{"spec":`+spec+`}`)
}

func (s *site) applyExamples() {
	examples, err := testenv.Examples("*.yaml", s.proxy.URL)
	s.check(err)
	s.check(s.cluster.Apply(s.Context(), examples))
	s.awaitReady("team-a")
	s.awaitReady("payments")

	const admin = "{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoUser, metadata: {name: root, namespace: team-a}, spec: {admin: true}}"
	s.await(func() error {
		out, _ := s.cluster.Kubectl(s.Context(), []byte("---\n"+admin), "apply", "--dry-run=server", "-f", "-")
		return errorIf(!strings.Contains(out, "denied the request") || !strings.Contains(out, "actAsAdmins"), "kubectl said: %s", out)
	})
}

func (s *site) askDoctor() {
	program, err := filepath.Abs("../../dist/linux/" + runtime.GOARCH + "/forgefleet")
	s.check(err)
	s.await(func() error {
		cmd := exec.CommandContext(s.Context(), program, "doctor", "-v", "--kubeconfig", s.cluster.Kubeconfig)
		cmd.Dir = s.TempDir()
		out, err := cmd.CombinedOutput()
		return errorIf(err != nil || strings.Count(string(out), "passed") != 9, "doctor said (%v):\n%s", err, out)
	})
}

func (s *site) checkRoles() {
	for _, role := range []string{"view", "edit", "admin"} {
		s.kubectl("create", "clusterrolebinding", "e2e-"+role, "--clusterrole", role, "--user", role+"-user")
	}
	const replica = "system:serviceaccount:forgefleet:forgefleet"
	for _, tc := range []struct{ who, what, may string }{
		{"view-user", "list forgejorepositories", "yes"}, {"edit-user", "create forgejoaccesstokens", "yes"}, {"admin-user", "patch shardpools", "yes"},
		{"view-user", "create forgejorepositories", "no"}, {"edit-user", "patch shardpools", "no"},
		{"admin-user", "patch forgejorepositories --subresource status", "no"}, {"admin-user", "create forgejonamespacepolicies", "no"},
		{"admin-user", "patch forgejoinstances", "no"},
		{replica, "list secrets", "no"}, {replica, "watch secrets", "no"}, {replica, "patch deployments/forgefleet", "no"},
	} {
		s.await(func() error {
			out, _ := s.cluster.Kubectl(s.Context(), nil, append([]string{"auth", "can-i", "-n", testenv.Namespace, "--as", tc.who}, strings.Fields(tc.what)...)...)
			return errorIf(!strings.HasSuffix(out, tc.may+"\n"), "may %s %s? %s", tc.who, tc.what, out)
		})
	}
}

// rollOut counts how often the shards' Leases change hands.
func (s *site) rollOut() {
	api, err := coordinationclient.NewForConfig(s.cluster.Config)
	s.check(err)
	ctx, stop := context.WithCancel(s.Context())
	watch, err := api.Leases(testenv.Namespace).Watch(ctx, metav1.ListOptions{LabelSelector: "forgefleet.io/lease=shard"})
	s.check(err)
	var moves atomic.Int32
	done := make(chan struct{})
	go func() {
		defer close(done)
		holders := map[string]string{}
		for event := range watch.ResultChan() {
			if lease, ok := event.Object.(*coordinationv1.Lease); ok && ptr.Deref(lease.Spec.HolderIdentity, "") != "" {
				if was := holders[lease.Name]; was != "" && was != *lease.Spec.HolderIdentity {
					moves.Add(1)
				}
				holders[lease.Name] = *lease.Spec.HolderIdentity
			}
		}
	}()
	defer func() { stop(); <-done }()

	s.upgrade("workers=12")
	s.settle(4, 32)
	if s.Logf("each shard moved %.2f times", float64(moves.Load())/32); moves.Load() < 32 || moves.Load() > 2*32 {
		s.Error("that is not between once and twice")
	}
}

func (s *site) killContainer() {
	// A crash cannot drain the webhook's connections, which is why this is the chart's default.
	s.upgrade("webhook.failurePolicy=Ignore")
	pod, before := s.pods()[0].Name, s.settle(2, 32).Status.Members[0].Name
	s.kubectl("debug", "-n", testenv.Namespace, pod, "--target", "forgefleet", "--profile", "restricted",
		"--image", "forgefleet.test/pause:e2e", "--image-pull-policy", "Never", "--", "/pause", "abort")
	s.await(func() error {
		return errorIf(s.settle(2, 32).Status.Members[0].Name == before, "the container has not been restarted")
	})
	// The kubelet serves the former container's log until it has noticed the new one.
	var log string
	s.await(func() (err error) {
		log, err = s.cluster.Kubectl(s.Context(), nil, "logs", "-n", testenv.Namespace, pod, "-c", "forgefleet")
		return errorIf(err != nil || strings.Contains(log, "SIGABRT") || !strings.Contains(log, "Serving shard"), "the new container's log is not there yet (%v)", err)
	})
	if !regexp.MustCompile(`"silentFor":"[0-9.]+m?s"`).MatchString(log) {
		s.Errorf("the new container did not evict its predecessor within the Lease's minute:\n%s", log)
	}
}

// misbehave gives the dashboards a drift and a failure to show.
func (s *site) misbehave() {
	s.check(s.gitea.Call(s.Context(), http.MethodPatch, "/repos/acme/website", `{"description":"changed by hand"}`, nil))
	s.kubectl("annotate", "forgejorepository", "-n", "team-a", "website", "forgefleet.io/resync=drift")
	s.check(s.cluster.Apply(s.Context(), []string{
		"---\n{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoRepository, metadata: {name: broken, namespace: team-a}, spec: {organizationRef: {remoteName: nowhere}}}",
	}))
}
