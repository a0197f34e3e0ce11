package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
)

type lease = coordinationv1.Lease

var leaseResource = coordinationv1.Resource("leases")

// store is the API server's side: Leases with compare-and-swap.
type store struct {
	mu       sync.Mutex
	leases   map[string]*lease
	version  int
	writes   map[string]int // by the kind label
	watchers map[chan watch.Event]bool
	history  map[string]time.Duration
	lists    atomic.Int64
	// journal has every change, for the report of a failure.
	journal []change
}

func (s *store) put(l *lease, create bool) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.leases[l.Name]
	switch {
	case create && old != nil:
		return nil, apierrors.NewAlreadyExists(leaseResource, l.Name)
	// Like the real server, an update without a UID makes a deleted Lease again.
	case old == nil && l.UID != "", old != nil && (old.UID != l.UID || old.ResourceVersion != l.ResourceVersion):
		return nil, apierrors.NewConflict(leaseResource, l.Name, errors.New("it has changed"))
	}
	s.version++
	l = l.DeepCopy()
	l.ResourceVersion = strconv.Itoa(s.version)
	if old == nil {
		l.UID = types.UID("uid-" + l.ResourceVersion)
	}
	s.leases[l.Name] = l
	s.writes[l.Labels["forgefleet.io/lease"]]++
	s.notify(watch.Modified, l)
	return l.DeepCopy(), nil
}

func (s *store) remove(name string, p *metav1.Preconditions) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.leases[name]
	switch {
	case old == nil:
		return nil, apierrors.NewNotFound(leaseResource, name)
	case p != nil && (*p.UID != old.UID || *p.ResourceVersion != old.ResourceVersion):
		return nil, apierrors.NewConflict(leaseResource, name, errors.New("it has changed"))
	}
	delete(s.leases, name)
	s.version++
	old = old.DeepCopy()
	old.ResourceVersion = strconv.Itoa(s.version)
	s.notify(watch.Deleted, old)
	return old, nil
}

type change struct {
	at    time.Time
	event watch.EventType
	*lease
}

// latestChanges describes the last minute's changes of members' and shards' Leases.
func (s *store) latestChanges() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, c := range s.journal {
		if a := c.Annotations; time.Since(c.at) < time.Minute && c.Labels["forgefleet.io/lease"] != "budget" {
			fmt.Fprintf(&text, "%s ago: %s %s %s holder=%s state=%s revision=%s wait=%s duration=%s\n", time.Since(c.at), c.event, c.Name, c.UID,
				ptr.Deref(c.Spec.HolderIdentity, ""), a["forgefleet.io/state"], a["forgefleet.io/revision"], a["forgefleet.io/wait"], a["forgefleet.io/lease-duration"])
		}
	}
	return text.String()
}

func (s *store) notify(event watch.EventType, l *lease) {
	s.journal = append(s.journal, change{time.Now(), event, l})
	for w := range s.watchers {
		select {
		case w <- watch.Event{Type: event, Object: l}:
		default:
		}
	}
}

// list returns the Leases of one kind, or all. Stored Leases are never modified, so they are shared.
func (s *store) list(kind string) []lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []lease
	for _, name := range slices.Sorted(maps.Keys(s.leases)) {
		if l := s.leases[name]; kind == "" || l.Labels["forgefleet.io/lease"] == kind {
			list = append(list, *l)
		}
	}
	return list
}

func (s *store) writesOf(kind string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes[kind]
}

// direct lists the store at once and uncounted, for a test that looks on.
type direct struct {
	coordinationclient.LeaseInterface
	store *store
}

func (d direct) List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	return &coordinationv1.LeaseList{Items: d.store.list("")}, nil
}

// A fate is what the network does to one call.
type fate struct {
	there, back            time.Duration
	loseRequest, loseReply bool
}

// link is one process's connection to the store. It is also its member.History.
type link struct {
	coordinationclient.LeaseInterface
	world *world
	// fate decides about a call; name is empty unless it writes a Lease.
	fate func(name string) fate
}

// call carries out op across the network. A request lands when it arrives, whether
// or not the caller still waits.
func call[T any](ctx context.Context, l *link, name string, op func() (T, error)) (T, error) {
	var (
		zero, value T
		err         error
	)
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	f, replied := l.fate(name), make(chan struct{})
	if !f.loseRequest {
		l.world.background.Go(func() {
			time.Sleep(f.there)
			value, err = op()
			time.Sleep(f.back)
			if !f.loseReply {
				close(replied)
			}
		})
	}
	select {
	case <-replied:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

func (l *link) Create(ctx context.Context, in *lease, _ metav1.CreateOptions) (*lease, error) {
	return call(ctx, l, in.Name, func() (*lease, error) { return l.world.store.put(in, true) })
}

func (l *link) Update(ctx context.Context, in *lease, _ metav1.UpdateOptions) (*lease, error) {
	return call(ctx, l, in.Name, func() (*lease, error) { return l.world.store.put(in, false) })
}

func (l *link) Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error {
	_, err := call(ctx, l, name, func() (*lease, error) { return l.world.store.remove(name, opts.Preconditions) })
	return err
}

func (l *link) Get(ctx context.Context, name string, _ metav1.GetOptions) (*lease, error) {
	return call(ctx, l, "", func() (*lease, error) {
		for _, found := range l.world.store.list("") {
			if found.Name == name {
				return &found, nil
			}
		}
		return nil, apierrors.NewNotFound(leaseResource, name)
	})
}

func (l *link) List(ctx context.Context, _ metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	return call(ctx, l, "", func() (*coordinationv1.LeaseList, error) {
		l.world.store.lists.Add(1)
		return &coordinationv1.LeaseList{Items: l.world.store.list("")}, nil
	})
}

func (l *link) Watch(ctx context.Context, _ metav1.ListOptions) (watch.Interface, error) {
	if l.world.noWatches {
		return nil, errors.New("watches are broken")
	}
	s, events := l.world.store, make(chan watch.Event, 64)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[events] = true
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, events)
	})
	return watch.NewProxyWatcher(events), nil
}

func (l *link) Longest(ctx context.Context, topic string) (time.Duration, error) {
	return l.raiseHistory(ctx, topic, 0)
}

func (l *link) Remember(ctx context.Context, topic string, d time.Duration) error {
	_, err := l.raiseHistory(ctx, topic, d)
	return err
}

func (l *link) raiseHistory(ctx context.Context, topic string, d time.Duration) (time.Duration, error) {
	return call(ctx, l, "", func() (time.Duration, error) {
		s := l.world.store
		s.mu.Lock()
		defer s.mu.Unlock()
		s.history[topic] = max(s.history[topic], d)
		return s.history[topic], nil
	})
}
