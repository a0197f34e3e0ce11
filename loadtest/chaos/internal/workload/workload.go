// Package workload is the fleet's users. It creates, edits, renames, rotates and deletes
// resources of every kind, and compares the server with them afterwards.
//
// Resources come in families, such as a repository with its webhook and its deploy key. Each is
// named after its role and its family's number, so a request's path tells what it is for.
package workload

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// A Workload is one run's resources. Its methods outlast an outage of either server, and run one at a time.
type Workload struct {
	// tokenApplication is the one that the instance's token is from. Only one fault at a time revokes it.
	tokenApplication int64

	world *world.World
	// source is a slow way to a repository that can be imported.
	source *testenv.Proxy
	// theirs is what no resource owns, as it was at the start.
	theirs []string

	mu       sync.Mutex // guards everything below
	rand     *rand.Rand
	serial   int
	families []*family
	// ids are the first that the resources were seen to have.
	ids map[types.UID]int64
	// orphans are the subjects of the facts about what was left on the server on purpose.
	orphans []string
	// contested are the repositories that nobody has asked to adopt yet.
	contested []string
}

// A family's first member is what the others live in.
type family struct {
	members []client.Object
	// lasting ones are never deleted, and reserved ones are left alone for now.
	lasting, reserved bool
}

// New makes the instance, the first resources and the bystanders. The fleet must be running. Close it even if that fails.
func New(ctx context.Context, w *world.World, seed uint64) (l *Workload, err error) {
	l = &Workload{world: w, rand: rand.New(rand.NewPCG(seed, 1)), serial: len(tenants), ids: map[types.UID]int64{}}
	if l.source, err = testenv.NewProxy(w.Gitea.URL); err != nil {
		return l, err
	}
	l.source.Inject(func(http.ResponseWriter, testenv.Request, func(http.ResponseWriter, string)) bool {
		time.Sleep(500 * time.Millisecond)
		return false
	})
	l.source.Start()
	if err := l.install(ctx); err != nil {
		return l, err
	}
	for n := range tenants {
		for _, members := range [][]client.Object{{newOrganization(n), newTeam(n)}, {newUser(n)}, l.newRepositoryFamily(n)} {
			if err := l.found(ctx, &family{members: members, lasting: true}); err != nil {
				return l, err
			}
		}
	}
	for range fewest {
		if err := l.create(ctx); err != nil {
			return l, err
		}
	}
	return l, l.addBystanders(ctx)
}

// Close stops the source of imports.
func (l *Workload) Close() {
	if l.source != nil {
		l.source.Close()
	}
}

// Run does something about twice a second until stop is closed.
func (l *Workload) Run(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(600 * time.Millisecond):
		}
		if err := l.alone(ctx, l.step); err != nil {
			return err
		}
	}
}

func (l *Workload) alone(ctx context.Context, act func(context.Context) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return act(ctx)
}

// The number of families that can be deleted stays between these.
const fewest, most = 8, 16

func (l *Workload) step(ctx context.Context) error {
	switch roll, size := l.rand.IntN(100), len(l.matching(func(f *family) bool { return !f.lasting })); {
	case roll < 14 && size < most, size < fewest:
		return l.create(ctx)
	case roll < 26:
		return l.deleteFamily(ctx)
	case roll < 40:
		return l.changeOne(ctx, "rename", rename)
	case roll < 56:
		return l.changeOne(ctx, "rotate", rotate)
	case roll < 59:
		return l.replaceSigningSecret(ctx)
	case roll < 62:
		return l.drift(ctx)
	case roll < 65:
		return l.contest(ctx)
	case roll < 68:
		return l.changeSettings(ctx)
	default:
		return l.changeOne(ctx, "edit", edit)
	}
}

func (l *Workload) next() int {
	l.serial++
	return l.serial
}

func (l *Workload) note(verb, object string) {
	l.world.With(func(h *history.History) {
		h.Edits = append(h.Edits, history.Edit{At: time.Now(), Verb: verb, Object: object})
	})
}

func (l *Workload) matching(match func(*family) bool) (families []*family) {
	for _, f := range l.families {
		if !f.reserved && match(f) {
			families = append(families, f)
		}
	}
	return families
}

// pick returns a resource that matches, and its family, or nil.
func (l *Workload) pick(match func(client.Object) bool) (client.Object, *family) {
	for _, i := range l.rand.Perm(len(l.families)) {
		f := l.families[i]
		for _, j := range l.rand.Perm(len(f.members)) {
			if !f.reserved && match(f.members[j]) {
				return f.members[j], f
			}
		}
	}
	return nil, nil
}

func is[T client.Object](obj client.Object) bool {
	_, ok := obj.(T)
	return ok
}
