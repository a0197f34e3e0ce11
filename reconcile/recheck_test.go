package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
)

// A web is a team whose objects provide their names, and need the one in their data. Only the key "read" is in a summary.
type web struct {
	*team
	caches []*Cache[*corev1.ConfigMap]

	mu         sync.Mutex // guards rechecked and reconciled
	rechecked  []string
	reconciled []string

	// panicsIn names the function that panics for an object with the key "bad".
	panicsIn string
	// slow, if set, holds up the rechecks in the namespace "slow" until it is closed.
	slow chan struct{}
}

func withWeb(t *testing.T, replicas int, change func(*web, *Kind[*corev1.ConfigMap]), test func(*web)) {
	w := &web{}
	withTeam(t, replicas, func(_ int, f *Fleet) {
		kind := Kind[*corev1.ConfigMap]{
			Reconciler: w, Key: ownKey, Due: w.due, Shared: true,
			Needs:    func(obj *corev1.ConfigMap) []string { return w.named("Needs", obj, obj.Data["needs"]) },
			Provides: func(obj *corev1.ConfigMap) []string { return w.named("Provides", obj, obj.Name) },
			Trim:     func(obj *corev1.ConfigMap) { obj.Annotations = nil },
			Summary: func(obj *corev1.ConfigMap) *corev1.ConfigMap {
				if w.named("Summary", obj); w.panicsIn == "a nil Summary" && obj.Data["bad"] != "" {
					return nil
				}
				return &corev1.ConfigMap{Data: map[string]string{"read": obj.Data["read"]}}
			},
		}
		change(w, &kind)
		cache, err := Register(f, &corev1.ConfigMap{}, kind)
		if w.caches = append(w.caches, cache); err != nil {
			t.Error(err)
		}
	}, func(tm *team) {
		w.team = tm
		test(w)
	})
}

func asItIs(*web, *Kind[*corev1.ConfigMap]) {}

func (w *web) named(function string, obj *corev1.ConfigMap, names ...string) []string {
	if function == w.panicsIn && obj.Data["bad"] != "" {
		panic("a bug")
	}
	return names
}

func (w *web) due(obj *corev1.ConfigMap) queue.Class {
	w.named("Due", obj)
	if obj.Namespace == "slow" {
		if obj.Data["needs"] != "" && w.slow != nil {
			<-w.slow
		}
		return queue.None
	}
	if obj.Data["needs"] != "" {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.rechecked = append(w.rechecked, obj.Namespace)
	}
	return dueOf(obj)
}

func (w *web) Reconcile(ctx context.Context, obj *corev1.ConfigMap) (ctrl.Result, error) {
	w.mu.Lock()
	w.reconciled = append(w.reconciled, obj.Name)
	w.mu.Unlock()
	obj.Data["due"] = ""
	return ctrl.Result{}, w.api.Update(ctx, obj)
}

// takeRechecks returns the namespaces of the dependants for which Due has been called.
func (w *web) takeRechecks() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.rechecked
	w.rechecked = nil
	return taken
}

func (w *web) addDependants(namespace, needs string, n int) {
	for i := range n {
		w.create(namespace, fmt.Sprint(needs, i), map[string]string{"needs": needs})
	}
	w.takeRechecks()
}

// nameApartFrom returns a name whose object is in no shard with one of the slots.
func (w *web) nameApartFrom(namespace string, slots ...int) string {
	for i := 0; ; i++ {
		for shard := range w.holders() {
			if name := fmt.Sprint("apart", i); shard.Contains(ring.Slot(namespace, name)) && !slices.ContainsFunc(slots, shard.Contains) {
				return name
			}
		}
	}
}

func setData(key, value string) func(*corev1.ConfigMap) {
	return func(obj *corev1.ConfigMap) { obj.Data[key] = value }
}

func TestOnlyAChangeThatDependantsReadRechecksThem(t *testing.T) {
	withWeb(t, 2, asItIs, func(w *web) {
		w.create("a", "acme", map[string]string{"read": "1"})
		w.addDependants("a", "acme", 20)
		w.change("a", "acme", func(obj *corev1.ConfigMap) { obj.Annotations = map[string]string{"note": "new"} })
		w.change("a", "acme", setData("own", "2"))
		if n := len(w.takeRechecks()); n > 0 {
			w.Errorf("changes that nobody reads caused %d rechecks", n)
		}
		w.change("a", "acme", setData("read", "2"))
		if n := len(w.takeRechecks()); n != 20 {
			w.Errorf("a change that 20 dependants read caused %d rechecks", n)
		}
	})
}

func TestRechecksAreCoalescedAndTakeTurns(t *testing.T) {
	withWeb(t, 1, asItIs, func(w *web) {
		w.create("big", "acme", map[string]string{"read": ""})
		w.create("small", "beta", map[string]string{"read": ""})
		w.addDependants("big", "acme", 50)
		w.addDependants("small", "beta", 1)

		// A slow recheck keeps its shard's lock, so the objects that change are in other shards.
		w.create("slow", w.nameApartFrom("slow", ring.Slot("big", "acme"), ring.Slot("small", "beta"), ring.Slot("slow", "cause")), map[string]string{"needs": "cause"})
		w.slow = make(chan struct{})
		w.create("slow", "cause", nil)
		for i := range 50 {
			w.change("big", "acme", setData("read", fmt.Sprint(i)))
		}
		if obj, _ := w.caches[0].Get(ownKey(w.get("big", "acme"))); obj.Data["read"] != "49" {
			w.Errorf("the watch has only got as far as %s", obj.Data["read"])
		}
		w.change("small", "beta", setData("read", "new"))
		close(w.slow)
		advance(time.Second)
		if got := w.takeRechecks(); len(got) != 51 || slices.Index(got, "small") > 1 {
			w.Errorf("the rechecks were for the namespaces %v", got)
		}
	})
}

func TestAffectsNarrowsTheRechecks(t *testing.T) {
	withWeb(t, 2, func(_ *web, k *Kind[*corev1.ConfigMap]) {
		k.Affects = func(was, is *corev1.ConfigMap) (names []string) {
			for _, obj := range []*corev1.ConfigMap{was, is} {
				if obj != nil && obj.Name == "policy" {
					names = append(names, obj.Data["read"])
				}
			}
			return names
		}
	}, func(w *web) {
		for _, namespace := range []string{"a", "b", "c"} {
			w.addDependants(namespace, namespace, 1)
		}
		w.create("ops", "policy", map[string]string{"read": "a"})
		w.change("ops", "policy", setData("read", "b"))
		if got := slices.Sorted(slices.Values(w.takeRechecks())); !slices.Equal(got, []string{"a", "a", "b"}) {
			w.Errorf("the rechecks were for the namespaces %v", got)
		}
	})
}

func TestOnlyTheHolderCachesTheWholeObject(t *testing.T) {
	withWeb(t, 2, asItIs, func(w *web) {
		name := w.nameOn(0, "a", "team")
		w.create("a", name, map[string]string{"read": "little", "members": "many"})
		w.change("a", name, func(obj *corev1.ConfigMap) { obj.Annotations = map[string]string{"note": "large"} })
		for replica, want := range []string{"little many", "little"} {
			var kept []string
			var stores []*store
			for _, informer := range w.fleets[replica].fleetWideInformers() {
				stores = append(stores, informer.store)
			}
			for _, s := range w.fleets[replica].loadedShards() {
				stores = append(stores, s.caches[w.caches[replica].kind])
			}
			for _, cache := range stores {
				for _, obj := range cache.list() {
					kept = append(kept, obj.(*corev1.ConfigMap).Data["read"], obj.(*corev1.ConfigMap).Data["members"], obj.GetAnnotations()["note"])
				}
			}
			if got := strings.TrimSpace(strings.Join(slices.Compact(slices.Sorted(slices.Values(kept))), " ")); got != want {
				w.Errorf("replica %d keeps %q, want %q", replica, got, want)
			}
		}
		if found := w.caches[1].Find(name); len(found) != 1 || w.caches[0].Held(name) != 1 || w.caches[1].Held(name) != 0 {
			w.Errorf("the other replica finds %d, and they hold %d and %d", len(found), w.caches[0].Held(name), w.caches[1].Held(name))
		}
	})
}

func TestPanicInAKindsFunctionFailsOneObject(t *testing.T) {
	for _, function := range []string{"Due", "Needs", "Provides", "Summary", "a nil Summary"} {
		t.Run(function, func(t *testing.T) {
			withWeb(t, 1, func(w *web, _ *Kind[*corev1.ConfigMap]) { w.panicsIn = function }, func(w *web) {
				w.create("a", "bad", map[string]string{"due": "edit", "bad": "yes"})
				w.create("a", "good", map[string]string{"due": "edit"})
				advance(time.Minute)
				failures := 0
				w.fleets[0].eachTerm(func(t *term) {
					for _, e := range t.entries {
						failures += e.failures
					}
				})
				// One attempt can begin before the cache of summaries has seen the object.
				if !slices.Contains(w.reconciled, "good") || len(w.reconciled) > 2 || failures == 0 || failures > 10 {
					w.Errorf("%v were reconciled, and %d attempts failed", w.reconciled, failures)
				}
				w.reconciled = nil
				w.change("a", "bad", func(obj *corev1.ConfigMap) { obj.Data = map[string]string{"due": "edit"} })
				if !slices.Contains(w.reconciled, "bad") {
					w.Error("the object was not reconciled once it had been corrected")
				}
			})
		})
	}
}
