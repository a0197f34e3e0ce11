package fault

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// A moment is the middle of some work. A replica is in it while one of its requests matches.
type moment struct {
	name    string
	provoke func(*turn) error
	// matches are the work's steps.
	matches []func(*world.Exchange) bool
}

var moments = []moment{
	{"creation", func(t *turn) error { return t.Workload.Create(t.ctx) }, []func(*world.Exchange) bool{
		posts("repos"), posts("orgs", "users", "teams"), posts("hooks", "oauth2"), posts("keys", "tokens"),
	}},
	{"rotation", func(t *turn) error { return t.Workload.Rotate(t.ctx) }, []func(*world.Exchange) bool{
		posts("keys", "tokens"),
		func(x *world.Exchange) bool {
			return x.Request != nil && x.Request.Method == http.MethodPatch && (strings.HasPrefix(x.Request.Path, "/admin/users/") || x.Request.Sudo != "")
		},
		func(x *world.Exchange) bool {
			return x.Call != nil && x.Call.IsWrite() && x.Call.Resource() == "secrets" && !x.DryRun
		},
	}},
	{"migration", func(t *turn) error { return t.Workload.Migrate(t.ctx) }, []func(*world.Exchange) bool{posts("migrate")}},
	{"handover", (*turn).stir, []func(*world.Exchange) bool{handsOver}},
}

func posts(collections ...string) func(*world.Exchange) bool {
	return func(x *world.Exchange) bool {
		return x.Request != nil && x.Request.Method == http.MethodPost && slices.Contains(collections, path.Base(x.Request.Path))
	}
}

func writesLease(x *world.Exchange, kind string) bool {
	return x.Call != nil && x.Call.Written != nil && strings.Contains(x.Call.Written.Name, "-"+kind+"-")
}

func handsOver(x *world.Exchange) bool {
	return writesLease(x, "shard") && x.Call.Method == http.MethodPut
}

// stir makes shards move, by starting or stopping a spare replica.
func (t *turn) stir() error {
	if !t.spares.TryLock() {
		return nil
	}
	defer t.spares.Unlock()
	spare := t.World.Pods[world.Replicas]
	err := spare.Start(RandomFlags(t.rand))
	t.sleep(2*time.Second, 3*time.Second)
	spare.Terminate()
	return err
}

func tripwires() (kinds []kind) {
	for _, m := range moments {
		for _, harm := range []kind{{name: "kill", inject: crash}, {name: "freeze-briefly", inject: freezeBriefly}, {name: "freeze", inject: freeze}} {
			kinds = append(kinds, kind{name: harm.name + "-in-" + m.name, inject: func(t *turn) error { return t.trip(m, harm.inject) }})
		}
	}
	return kinds
}

// trip harms the first replica that is in the moment. Its request takes effect, and it gets the reply only after the harm has begun.
func (t *turn) trip(m moment, harm func(*turn) error) error {
	matches := oneOf(t.rand, m.matches...)
	return t.ambush(m.provoke, func(x *world.Exchange) bool {
		return x.Pod.Index < world.Replicas && matches(x) && t.pods[x.Pod.Index].TryLock()
	}, func(t *turn, x *world.Exchange) (*world.Reply, func() error) {
		harmed := make(chan error)
		go func() {
			err := harm(t)
			t.pods[t.pod.Index].Unlock()
			harmed <- err
		}()
		time.Sleep(20 * time.Millisecond) // The signal is on its way.
		return x.Forward(), func() error { return <-harmed }
	})
}

// ambush provokes until an exchange matches, or gives up. It hands that one to strike, with a turn of its own
// whose victim is the sender. Strike returns the reply for it, and a function that waits for the fault's end.
func (t *turn) ambush(provoke func(*turn) error, match func(*world.Exchange) bool, strike func(*turn, *world.Exchange) (*world.Reply, func() error)) (err error) {
	var (
		mu     sync.Mutex // guards armed
		armed  = true
		struck = make(chan func() error, 1)
		theirs = &turn{Injector: t.Injector, ctx: t.ctx, rand: rand.New(rand.NewPCG(t.rand.Uint64(), 4))}
	)
	disarm := func(when func() bool) (was bool) {
		mu.Lock()
		defer mu.Unlock()
		if was = armed && when(); was {
			armed = false
		}
		return was
	}
	defer t.World.Intercept(func(x *world.Exchange) bool {
		if !disarm(func() bool { return match(x) }) {
			return false
		}
		t.hit()
		theirs.pod, theirs.began = x.Pod, time.Now()
		reply, wait := strike(theirs, x)
		struck <- wait
		return x.Answer(reply)
	})()
	for tries := 0; tries < 4 && err == nil && t.hits.Load() == 0; tries++ {
		err = provoke(t)
		_ = testenv.Await(t.ctx, 4*time.Second, func() error { return expect(t.hits.Load() > 0) })
	}
	if disarm(func() bool { return true }) {
		return err
	}
	err = errors.Join(err, (<-struck)())
	t.began = theirs.began
	t.say("pod %d %s", theirs.pod.Index, theirs.detail)
	return err
}

func expect(holds bool) error {
	if holds {
		return nil
	}
	return errors.New("not yet")
}
