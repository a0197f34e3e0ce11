package integration

import (
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestThreeOfTheExampleController(t *testing.T) {
	t.Parallel()
	const objects, qps, burst, workers = 120, 40, 6, 16
	f, dir := newCluster(t), t.TempDir()
	example := must(testenv.BuildCommand(t.Context(), dir, "./examples/sharded-controller"))(t)

	// Each replica has its own prefix on one server.
	var copies sync.Map
	server := must(testenv.NewProxy("http://127.0.0.1:1"))(t)
	server.Inject(func(w http.ResponseWriter, r testenv.Request, _ forward) bool {
		if r.IsWrite() {
			copies.Store(filepath.Base(r.Path), r.Body)
		} else if body, ok := copies.Load(filepath.Base(r.Path)); ok {
			_, _ = fmt.Fprint(w, body)
		}
		return true
	})
	server.Start()
	defer server.Close()
	var replicas []*testenv.Process
	for i := range 3 {
		cmd := exec.Command(example, "--kubeconfig", f.Kubeconfig, "--url", fmt.Sprint(server.URL, "/", i), "--qps", fmt.Sprint(qps), "--resync-period", "1s")
		replicas = append(replicas, must(testenv.StartProcess(cmd, filepath.Join(dir, fmt.Sprint(i, ".log"))))(t))
		defer replicas[i].Kill()
	}
	configMap := func(i int) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("cm-", i)}}
	}
	for i := range objects + 1 {
		cm := configMap(i)
		if cm.Data = map[string]string{"v": "1"}; i < objects {
			cm.Labels = map[string]string{"example.com/publish": "true"}
		}
		check(t, f.Client.Create(t.Context(), cm))
	}
	patch := func(i int, patch string) {
		check(t, f.Client.Patch(t.Context(), configMap(i), client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	published := func(value string, from, to int) {
		t.Helper()
		await(t, func() error {
			for i := from; i < to; i++ {
				if body, _ := copies.Load(configMap(i).Name); body != `{"v":"`+value+`"}` {
					return fmt.Errorf("the copy of cm-%d is %v\n%s", i, body, replicas[1].Log())
				}
			}
			return nil
		})
	}
	published("1", 0, objects)

	// Sharded: once the shards have settled, each object has one sender, and each replica has some.
	senders := map[string]string{}
	await(t, func() error {
		began := time.Now()
		clear(senders)
		for len(senders) < objects && time.Since(began) < patience {
			time.Sleep(100 * time.Millisecond)
			for _, r := range server.Requests(func(r testenv.Request) bool { return r.At.After(began) }) {
				if was, known := senders[filepath.Base(r.Path)]; known && was != r.Path[:2] {
					return fmt.Errorf("%s has had two senders", r.Path)
				}
				senders[filepath.Base(r.Path)] = r.Path[:2]
			}
		}
		return expect(len(slices.Compact(slices.Sorted(maps.Values(senders)))) == 3, "the senders are %v", senders)
	})

	// Prioritised: the resyncs want three times the budget, and an edit passes its replica's backlog.
	patch(0, `{"data":{"v":"2"}}`)
	edited := time.Now()
	published("2", 0, 1)
	own := server.Requests(func(r testenv.Request) bool { return r.At.After(edited) && strings.HasPrefix(r.Path, senders["cm-0"]) })
	if ahead := slices.IndexFunc(own, testenv.Request.IsWrite); ahead > workers {
		t.Errorf("the edit came after %d requests", ahead)
	}

	// The others take over from one that stops, and nobody minds what is not, or no longer, selected.
	patch(1, `{"metadata":{"labels":{"example.com/publish":null}}}`)
	if replicas[0].Stop(); replicas[0].ExitCode() != 0 {
		t.Errorf("it exited with %d:\n%s", replicas[0].ExitCode(), replicas[0].Log())
	}
	for i := range 30 {
		patch(i, `{"data":{"v":"3"}}`)
	}
	published("3", 2, 30)
	published("1", 1, 2)
	bystander := configMap(objects)
	if check(t, f.Client.Get(t.Context(), client.ObjectKeyFromObject(bystander), bystander)); len(bystander.Labels)+len(bystander.Annotations) > 0 {
		t.Errorf("a ConfigMap that is not selected has become %+v", bystander.ObjectMeta)
	}

	// Rate-limited. Requests can bunch up on their way, by one for each worker.
	if excess := testenv.Excess(server.Requests(everything), qps); excess > burst+workers {
		t.Errorf("the server got %.0f requests more than %d a second", excess, qps)
	}
}
