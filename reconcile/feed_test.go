package reconcile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
)

// A journal is an API server that keeps every change. Its lists are slow, and as old as they may be.
type journal struct {
	mu sync.Mutex // guards everything below
	// states[v] has the objects at resourceVersion v+1.
	states []map[string]*corev1.ConfigMap
	// compacted is the version before which no watch can start.
	compacted      int
	lists, watches int
}

// set takes a slot, or -1 to delete the object.
func (j *journal) set(name string, slot int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	next := maps.Clone(j.states[len(j.states)-1])
	delete(next, name)
	if slot >= 0 {
		next[name] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: "a", Name: name, ResourceVersion: strconv.Itoa(len(j.states) + 1), Labels: map[string]string{SlotLabel: strconv.Itoa(slot)},
		}}
	}
	j.states = append(j.states, next)
}

func (j *journal) locked(do func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	do()
}

// at returns nil for a version that is yet to come.
func (j *journal) at(version int, selector labels.Selector) (state map[string]*corev1.ConfigMap) {
	j.locked(func() {
		if version <= len(j.states) {
			state = maps.Clone(j.states[version-1])
		}
	})
	maps.DeleteFunc(state, func(_ string, obj *corev1.ConfigMap) bool { return !selector.Matches(labels.Set(obj.Labels)) })
	return state
}

func (j *journal) RoundTrip(req *http.Request) (*http.Response, error) {
	query, w := req.URL.Query(), httptest.NewRecorder()
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	version, _ := strconv.Atoi(query.Get("resourceVersion"))
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	if query.Has("watch") {
		resp := w.Result()
		body, events := io.Pipe()
		resp.Body = body
		context.AfterFunc(req.Context(), func() { _ = events.Close() })
		go j.replay(req.Context(), events, version, selector)
		return resp, nil
	}
	j.locked(func() {
		j.lists++
		if !query.Has("resourceVersion") {
			version = len(j.states)
		}
		version = max(version, len(j.states)-5, j.compacted, 1)
	})
	list := &corev1.ConfigMapList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}, ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(version)}}
	for _, obj := range j.at(version, selector) {
		list.Items = append(list.Items, *obj)
	}
	if sleep(req.Context(), 100*time.Millisecond); req.Context().Err() != nil {
		return nil, req.Context().Err()
	}
	err = json.NewEncoder(w).Encode(list)
	return w.Result(), err
}

func (j *journal) replay(ctx context.Context, events io.WriteCloser, version int, selector labels.Selector) {
	j.locked(func() { j.watches++ })
	defer j.locked(func() { j.watches-- })
	defer func() { _ = events.Close() }()
	for ; ctx.Err() == nil; sleep(ctx, 20*time.Millisecond) {
		var gone bool
		if j.locked(func() { gone = version < j.compacted }); gone {
			status := apierrors.NewResourceExpired("too old").ErrStatus
			status.APIVersion, status.Kind = "v1", "Status"
			_ = json.NewEncoder(events).Encode(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: &status}})
			return
		}
		was, is := j.at(version, selector), j.at(version+1, selector)
		if is == nil {
			continue
		}
		version++
		for name, obj := range is {
			if obj != was[name] {
				sendEvent(events, watch.Modified, obj.DeepCopy())
			}
		}
		for name, obj := range was {
			if is[name] == nil {
				last := obj.DeepCopy()
				last.ResourceVersion = strconv.Itoa(version)
				sendEvent(events, watch.Deleted, last)
			}
		}
	}
}

// withFeed runs one kind's feed, with no fleet around it.
func withFeed(t *testing.T, test func(*testing.T, *journal, *kind)) {
	synctest.Test(t, func(t *testing.T) {
		j := &journal{states: []map[string]*corev1.ConfigMap{{}}}
		f, err := New(&rest.Config{Host: "http://api.invalid", Transport: j, QPS: -1}, Options{Scheme: scheme.Scheme, Namespace: leaseNamespace, Member: testMember})
		if err != nil {
			t.Fatal(err)
		}
		f.client = newFakeAPI()
		cache, err := Register(f, &corev1.ConfigMap{}, Kind[*corev1.ConfigMap]{Reconciler: &web{}, Due: dueOf})
		if err != nil {
			t.Fatal(err)
		}
		var running sync.WaitGroup
		t.Cleanup(func() {
			running.Wait()
			time.Sleep(time.Minute) // Timers outlive the watches.
		})
		running.Go(func() { cache.kind.feeds[0].runLists(t.Context(), 0) })
		running.Go(func() { cache.kind.feeds[0].runWatch(t.Context()) })
		test(t, j, cache.kind)
	})
}

func TestShardsShareOneListAndOneWatch(t *testing.T) {
	withFeed(t, func(t *testing.T, j *journal, k *kind) {
		var caches []*shardCache
		for slot := range ring.Slots {
			j.set(fmt.Sprint("o", slot), slot)
			caches = append(caches, k.feeds[0].add(k.newShardStore(func(types.NamespacedName, client.Object, client.Object) {}), ring.Shard{First: slot, Last: slot}))
		}
		advance(time.Second)
		for _, c := range caches[:100] {
			k.feeds[0].remove(c)
		}
		advance(time.Second)
		j.locked(func() {
			if j.lists != 1 || j.watches != 1 || slices.ContainsFunc(caches, func(c *shardCache) bool { return c.size() != 1 }) {
				t.Errorf("%d lists were made, %d watches are open, or a cache lacks its object", j.lists, j.watches)
			}
		})
	})
}

// Shards come and go, also with overlapping slots, while objects change their labels and the history is cut off.
func TestCachesMissNothingAndNeverGoBack(t *testing.T) {
	for seed := range uint64(40) {
		withFeed(t, func(t *testing.T, j *journal, k *kind) {
			random := rand.New(rand.NewPCG(seed, 0))
			var caches []*shardCache
			for range 150 {
				switch step := random.IntN(20); {
				case step < 3:
					first := random.IntN(8)
					into := k.newShardStore(func(key types.NamespacedName, was, is client.Object) {
						if was != nil && is != nil && !older(was.GetResourceVersion(), is.GetResourceVersion()) {
							t.Errorf("seed %d: %s went from version %s to %s", seed, key, was.GetResourceVersion(), is.GetResourceVersion())
						}
					})
					caches = append(caches, k.feeds[0].add(into, ring.Shard{First: first, Last: first + random.IntN(3)}))
				case step < 5 && len(caches) > 0:
					i := random.IntN(len(caches))
					k.feeds[0].remove(caches[i])
					caches = slices.Delete(caches, i, i+1)
				case step == 5 && seed%2 == 0:
					j.locked(func() { j.compacted = len(j.states) })
				default:
					j.set(fmt.Sprint("o", random.IntN(12)), random.IntN(10)-1)
				}
				advance(time.Duration(random.IntN(60)) * time.Millisecond)
			}
			advance(20 * time.Second)
			for _, c := range caches {
				got, want := map[string]string{}, map[string]string{}
				for _, obj := range c.list() {
					got[obj.GetName()] = obj.GetResourceVersion()
				}
				for name, obj := range j.at(len(j.states), labels.Everything()) {
					if c.slots.Contains(labelledSlot(obj, SlotLabel)) {
						want[name] = obj.ResourceVersion
					}
				}
				if !maps.Equal(got, want) {
					t.Errorf("seed %d: shard %s has %v, want %v", seed, c.slots, got, want)
				}
			}
		})
	}
}
