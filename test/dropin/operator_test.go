//go:build scenario

package dropin

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/test/dropin/site"
)

const slotLabel = "slot.forgefleet.io/sites"

// An installation is the operator's replicas, and the sites in the two namespaces where they have rights.
type installation struct {
	*testing.T
	sites []*site.Site
}

type replica struct {
	*testenv.Process
	metrics string
}

func (in *installation) build(version string) string {
	program, err := testenv.BuildCommand(in.Context(), in.TempDir(), "./test/dropin/"+version)
	check(in.T, err)
	return program
}

func (in *installation) start(program string) replica {
	address, err := testenv.FreeAddress()
	check(in.T, err)
	cmd := exec.Command(program, "--kubeconfig", cluster.OperatorKubeconfig, "--namespaces", "east,west", "--metrics-bind-address", address)
	cmd.Env = append(os.Environ(), "POD_NAMESPACE="+testenv.Namespace)
	process, err := testenv.StartProcess(cmd, filepath.Join(in.TempDir(), "log"))
	check(in.T, err)
	in.Cleanup(func() {
		if process.Kill(); in.Failed() {
			in.Log(process.Log()[max(0, len(process.Log())-3000):])
		}
	})
	return replica{process, "http://" + address + "/metrics"}
}

// checked returns the sites that the replica has reconciled with this text.
func (r replica) checked(text string) (sites []string) {
	for line := range strings.Lines(r.Log()) {
		var entry struct{ Site, Text string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Text == text {
			sites = append(sites, entry.Site)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sites)))
}

func (in *installation) edit(pages int, text string) {
	for _, s := range in.sites {
		patch(in.T, s, fmt.Sprintf(`{"spec": {"pages": %d, "text": %q}}`, pages, text))
	}
}

// awaitPages waits until each site has just the pages of its spec, and until all have their owner's slot if they should.
func (in *installation) awaitPages(labelled bool) {
	in.Helper()
	await(in.T, func() error {
		for _, s := range in.sites {
			var pages corev1.ConfigMapList
			check(in.T, kube.Get(in.Context(), client.ObjectKeyFromObject(s), s))
			check(in.T, kube.List(in.Context(), &pages, client.InNamespace(s.Namespace), client.MatchingLabels{site.Label: s.Name}))
			var slot string
			if labelled {
				slot = strconv.Itoa(ring.Slot(s.Namespace, s.Name))
			}
			isWrong := func(page corev1.ConfigMap) bool {
				return page.Data["text"] != s.Spec.Text || page.Labels[slotLabel] != slot
			}
			if len(pages.Items) != s.Spec.Pages || slices.ContainsFunc(pages.Items, isWrong) || s.Status.ObservedGeneration != s.Generation || s.Labels[slotLabel] != slot {
				return fmt.Errorf("%+v has the pages %+v", s, pages.Items)
			}
		}
		return nil
	})
}

// awaitLevel waits until this many replicas serve all shards in level shares.
func (in *installation) awaitLevel(replicas int) {
	in.Helper()
	await(in.T, func() error {
		status, err := reconcile.Inspect(in.Context(), cluster.Config, testenv.Namespace, "sites")
		held := map[string]int{}
		for _, s := range status.Shards {
			if s.Load == nil || s.Load.Edits+s.Load.Retries+s.Load.Resyncs > 0 {
				return fmt.Errorf("shard %s is not at rest", s.Shard)
			}
			held[s.Holder]++
		}
		for _, n := range held {
			if n > reconcile.DefaultShards/replicas+1 {
				return fmt.Errorf("the replicas hold %v", held)
			}
		}
		return expect(err == nil && len(held) == replicas, "the replicas hold %v (%v)", held, err)
	})
}

// calls returns the replicas' requests about single sites and pages.
func (in *installation) calls(since time.Time) (calls []string) {
	all, err := cluster.Calls()
	check(in.T, err)
	for _, call := range all {
		isListOfPages := strings.Contains(call.URI, "example.com%2Fsite")
		if call.At.After(since) && call.ObjectRef.Namespace != testenv.Namespace && (call.ObjectRef.Name != "" || call.IsWrite() || isListOfPages) {
			calls = append(calls, call.Verb+" "+call.URI)
		}
	}
	return calls
}

func TestAnOperatorIsShardedWithItsReconcilerAsItIs(t *testing.T) {
	in := &installation{T: t}
	plain, sharded := in.build("plain"), in.build("sharded")
	for _, namespace := range []string{"east", "west", "elsewhere"} {
		createNamespace(t, namespace)
	}
	for _, namespace := range []string{"east", "west", testenv.Namespace} {
		_, err := cluster.Kubectl(t.Context(), nil, "create", "rolebinding", "sites", "-n", namespace, "--clusterrole", "sites", "--serviceaccount", "forgefleet:forgefleet")
		check(t, err)
	}
	for i := range 60 {
		in.sites = append(in.sites, newSite([]string{"east", "west"}[i%2], fmt.Sprint("site", i), site.Spec{Pages: 3, Text: "plain"}))
		check(t, kube.Create(t.Context(), in.sites[i]))
	}
	bystanders := []client.Object{newSite("elsewhere", "site", site.Spec{Pages: 1}), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: "nobodys"}}}
	for _, obj := range bystanders {
		check(t, kube.Create(t.Context(), obj))
	}

	// The fleet takes over what the operator has made under leader election, and what was edited in between.
	leader := in.start(plain)
	in.awaitPages(false)
	leader.Stop()
	in.edit(2, "adopted")
	replicas := []replica{in.start(sharded), in.start(sharded), in.start(sharded)}
	in.awaitPages(true)
	in.awaitLevel(3)

	// Each site has one replica, and each replica has some sites and caches only their pages.
	in.edit(2, "shared")
	in.awaitPages(true)
	var all []string
	for i, r := range replicas {
		own := r.checked("shared")
		all = append(all, own...)
		metrics, err := testenv.Get(t.Context(), r.metrics)
		check(t, err)
		cached := 0
		for line := range strings.Lines(string(metrics)) {
			if strings.HasPrefix(line, `forgefleet_cached_objects{fleet="sites",kind="ConfigMap"`) && !strings.Contains(line, "stray") {
				n, err := strconv.Atoi(strings.Fields(line)[1])
				check(t, err)
				cached += n
			}
		}
		if t.Logf("replica %d has %d sites", i, len(own)); len(own) == 0 || cached != 2*len(own) {
			t.Errorf("replica %d has reconciled %d sites, and caches %d pages", i, len(own), cached)
		}
	}
	if len(all) != len(in.sites) {
		t.Errorf("the replicas have reconciled %q", all)
	}

	// A child that is changed, deleted or stripped of its labels reconciles its owner.
	page := func(i int) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: in.sites[i].Namespace, Name: in.sites[i].Name + "-0"}}
	}
	patch(t, page(0), `{"data": {"text": "by hand"}}`)
	check(t, kube.Delete(t.Context(), page(1)))
	patch(t, page(2), `{"metadata": {"labels": null}}`)
	patch(t, page(3), fmt.Sprintf(`{"metadata": {"labels": {%q: "%d"}}, "data": null}`, slotLabel, (ring.Slot("west", "site3")+128)%ring.Slots))
	in.awaitPages(true)
	in.awaitLevel(3)

	// The others take over from one that is killed. They reconcile its sites from their caches, and write nothing.
	killed := time.Now()
	replicas[0].Kill()
	in.awaitLevel(2)
	await(t, func() error {
		checked := slices.Concat(replicas[1].checked("shared"), replicas[2].checked("shared"))
		return expect(len(checked) == len(in.sites), "the others have reconciled %d sites", len(checked))
	})
	if calls := in.calls(killed); len(calls) > 0 {
		t.Errorf("the takeover caused %q", calls)
	}

	// Nothing is lost that happens while a shard has no holder.
	replicas[1].Kill()
	for i := range 10 {
		check(t, kube.Delete(t.Context(), page(i)))
	}
	for _, s := range in.sites[10:] {
		patch(t, s, `{"spec": {"pages": 1, "text": "alone"}}`)
	}
	in.awaitPages(true)

	if replicas[2].Stop(); replicas[2].ExitCode() != 0 {
		t.Errorf("the last replica exited with %d", replicas[2].ExitCode())
	}
	for _, obj := range bystanders {
		created := obj.GetResourceVersion()
		if check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(obj), obj)); obj.GetResourceVersion() != created {
			t.Errorf("%+v has been written", obj)
		}
	}
}
