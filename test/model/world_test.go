package model

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A world is one seed's bench, with all that the oracle knows of it.
type world struct {
	*bench.Bench
	server *server
	seed   uint64
	step   int
	random *rand.Rand

	live []*resource
	// latest has the last resource of each name, gone or not.
	latest      map[string]*resource
	backups     []backup
	instances   map[string]*instance
	allow, deny map[string]*grant

	// born has when each object appeared, by key, and each resource, by name.
	born   map[string]moment
	serial int
	brake  brake

	turn    *turn
	delayed []func()

	unrecorded  []record
	requestIDs  map[string]bool
	credentials []string

	seen       tally
	trace      []string
	violations []violation
}

func newWorld(b *bench.Bench, seed uint64, seen tally) *world {
	w := &world{
		Bench: b, server: &server{b, map[string][]*object{}, seed%2 == 0}, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), seen: seen, turn: &turn{},
		latest: map[string]*resource{}, allow: map[string]*grant{}, deny: map[string]*grant{}, born: map[string]moment{}, brake: brake{}, requestIDs: map[string]bool{},
		instances: map[string]*instance{"default": {url: bench.URL}, "second": {url: "http://same-server.test"}},
	}
	if w.server.forgejo {
		b.RunVersion(bench.Forgejo16)
		w.Log.Reset()
	}
	b.Intercept, b.Refuse = w.intercept, w.refuse
	w.learn(bench.Token, bench.Password, "first-value", "second-value", "header-value", "mirror-password", addressKey)
	values := fields{"v0: first-value, v1: second-value, header: header-value, username: mirror, password: mirror-password"}
	for _, host := range hosts {
		for _, name := range namesOf(hook) {
			values.add(true, "%s.%s: %q", name, host, spec{kind: hook, name: name, host: host, hidden: true}.wanted())
		}
	}
	for _, namespace := range append(tenants, "platform") {
		b.Apply(namespace, `{apiVersion: v1, kind: Secret, metadata: {name: values, labels: {forgefleet.io/credential: "true"}}, stringData: {`+values.String()+"}}")
		w.setGrant("Allow", namespace, w.generousGrant(namespace))
	}
	w.instances["second"].open = w.chance(50)
	w.setInstance("default")
	w.setInstance("second")
	b.Settle()
	return w
}

// take makes one step. Each has its own random numbers, so that leaving one out changes little of the others.
func (w *world) take(step int) {
	w.step, w.random = step, rand.New(rand.NewPCG(w.seed, uint64(step)+1))
	if step < len(furniture) {
		w.apply(furniture[step], tenants[step%2], true)
		w.work()
		return
	}
	if w.chance(50) {
		w.sleep(oneOf(w, time.Second, 3*time.Second))
	}
	weighted(w, actions)(w)
	if w.chance(60) {
		w.work()
	}
}

func (w *world) sleep(d time.Duration) {
	w.note("%s pass", d)
	time.Sleep(d)
}

// work reconciles what is due and some of what has failed, in any order, and may stop half way.
func (w *world) work() {
	for round := range 3 {
		due, failed := w.Due()
		if round == 0 {
			failed = shuffled(w, failed, describe)
			due = append(due, failed[:min(2, len(failed))]...)
		}
		for _, obj := range shuffled(w, due, describe) {
			w.reconcile(obj)
		}
		if len(due) == 0 || w.chance(25) {
			return
		}
	}
}

func describe(obj client.Object) string {
	return fmt.Sprintf("%T %s", obj, client.ObjectKeyFromObject(obj))
}

// reconcile has a fault now and then.
func (w *world) reconcile(obj client.Object) {
	own := rand.New(rand.NewPCG(w.seed+uint64(w.step), xxhash.Sum64String(fmt.Sprint(describe(obj), obj.GetResourceVersion()))))
	t := turn{}
	if faults := []fault{loseRequest, delayCreate, loseReply, failReply, crash, crashEarly, failLists}; own.IntN(100) < 15 {
		t = turn{fault: faults[own.IntN(len(faults))], spared: own.IntN(2)}
	}
	w.reconcileWith(obj, t)
}

func (w *world) reconcileWith(obj client.Object, t turn) {
	if w.Gone(obj) {
		return
	}
	r := w.resourceOf(obj)
	if w.turn = (&turn{}); r != nil {
		w.turn = &t
		w.note(" reconcile %s", r)
		if w.allowForLastRelease(r); r.deleting {
			w.brake.attempt(r, w.instances[r.spec.instance])
		}
		w.survey(r)
	}
	_ = w.Reconcile(obj) // A failure is the operator's right.
	w.judgeOutput()
	if w.turn.crashed {
		w.Restart()
		w.Due() // That shows the new replica the instances.
	}
	w.turn = &turn{}
	w.forgetIfGone(r)
}

func (w *world) forgetIfGone(r *resource) {
	if r != nil && w.Gone(r.obj) {
		w.note("  %s is gone", r)
		w.live = slices.DeleteFunc(w.live, func(other *resource) bool { return other == r })
	}
}

// These return nil for an instance, a policy, or a resource that is gone.

func (w *world) find(name string) *resource {
	return first(w.live, func(r *resource) bool { return r.String() == name })
}

func (w *world) resourceOf(obj client.Object) *resource {
	return first(w.live, func(r *resource) bool { return r.obj.GetUID() == obj.GetUID() })
}

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf("%3d ", w.step)+fmt.Sprintf(format, args...))
	w.Tracef("# %s", w.trace[len(w.trace)-1])
}

func (w *world) violate(broken rule, format string, args ...any) {
	if !slices.ContainsFunc(w.violations, func(v violation) bool { return v.rule == broken }) {
		w.violations = append(w.violations, violation{broken, fmt.Sprintf(format, args...), w.step, slices.Clone(w.trace)})
	}
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// shuffled orders by a hash of each name, so that the others keep their order when one is missing.
func shuffled[T any](w *world, all []T, name func(T) string) []T {
	salt := fmt.Sprint(w.random.Uint64())
	return slices.SortedStableFunc(slices.Values(all), func(a, b T) int {
		return cmp.Compare(xxhash.Sum64String(salt+name(a)), xxhash.Sum64String(salt+name(b)))
	})
}

// pick returns nil if no resource matches.
func (w *world) pick(match func(*resource) bool) *resource {
	return first(shuffled(w, w.live, (*resource).String), match)
}

// pickObject returns nil if no object of the kind matches.
func (w *world) pickObject(k kind, match func(*object) bool) *object {
	return first(shuffled(w, w.server.all(k), (*object).fullName), match)
}

func whichever[T any](*T) bool { return true }
