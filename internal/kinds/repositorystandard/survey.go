package repositorystandard

import (
	"cmp"
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/ratelimit"
)

// A survey is what the holder of the standards' slot knows of one instance's repositories. All that instance's standards
// share it, and whichever is reconciled moves it on. It is only in memory: the next holder makes its own.
type survey struct {
	// working is held by the reconcile that moves it on, and guards everything but the atomic fields.
	working   sync.Mutex
	inventory inventory
	// census is the latest, or nil. It began at began, and the next must not before notBefore.
	census           *standard.Census
	began, notBefore time.Time
	pause            time.Duration

	outcome atomic.Pointer[outcome]
	// outdated asks the next step to read all pages again.
	outdated atomic.Bool
}

// An outcome does not change.
type outcome struct {
	// standards are those that the tallies are for.
	standards standard.Set
	tallies   map[string]standard.Tally
	// obstacles say why a standard cannot find or generate resources for undeclared repositories.
	obstacles map[string]*problem.Problem
	// listing means that a rollout has yet to see every page.
	listing bool
	// next is when there is more to do than the checks will.
	next time.Time
}

// A progress is one standard's part of an outcome.
type progress struct {
	// tally is nil until this version of the standard has been counted.
	tally    *standard.Tally
	obstacle *problem.Problem
	listing  bool
	againIn  time.Duration
}

const (
	// The pause between two counts in a rollout starts at shortestPause, and doubles while nothing changes.
	shortestPause, longestPause = 2 * time.Second, time.Minute
	// censusPage is small, so that no page keeps the API server from an edit for long.
	censusPage = 250
	// cacheLag is for how long a new resource may be missing from its holder's cache.
	cacheLag = 2 * time.Second
)

func (r *Reconciler) surveyOf(instance string) *survey {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.surveys[instance] = cmp.Or(r.surveys[instance], &survey{})
	return r.surveys[instance]
}

// advance moves the survey on, unless another standard's reconcile is at it.
func (r *Reconciler) advance(ctx context.Context, obj *object, instance *v1alpha1.ForgejoInstance) (result progress, _ error) {
	s, c := r.surveyOf(instance.Name), conditionsOf(obj)
	hurry := c.Edited() || !c.IsReady() && !c.Paused() && c.Ready().Reason != v1alpha1.ReasonStandardsConflict
	// Whoever has just made a standard, or asks for a resync, expects it to see the repositories that there are now.
	if (obj.Status.ObservedGeneration < 1 || c.IsNew(v1alpha1.AnnotationResync)) && standard.Compile(obj)[0].Seeks() {
		s.outdated.Store(true)
	}
	if s.working.TryLock() {
		defer s.working.Unlock()
		if s.outdated.Swap(false) {
			s.inventory.outdatedAt = time.Now()
		}
		_, period := r.host.Schedule(ctx)
		step := &step{
			Reconciler: r, survey: s, instance: instance, standards: r.Current(), hurry: hurry, recount: c.IsNew(v1alpha1.AnnotationResync),
			period: cmp.Or(period, resource.ResyncPeriod(instance, resource.Settings), r.ResyncPeriod), obstacles: map[string]*problem.Problem{},
			createdAt: obj.CreationTimestamp.Time,
		}
		// Even for an edit, the pages must not get ahead of others' edits.
		if err := step.run(ratelimit.WithPriority(ctx, ratelimit.Background), obj.Name); err != nil {
			return result, err
		}
	}
	latest := s.outcome.Load()
	if latest == nil || !latest.standards.Named(obj.Name).Is(obj) {
		return progress{againIn: shortestPause / 4}, nil
	}
	seeks := latest.standards.Named(obj.Name).Seeks()
	result = progress{tally: new(latest.tallies[obj.Name]), obstacle: latest.obstacles[obj.Name], listing: seeks && hurry && latest.listing}
	if unfinished := result.tally.Pending > 0 || result.listing; unfinished && !c.Paused() || !latest.standards.Same(r.Current()) {
		result.againIn = max(time.Until(latest.next), 10*time.Millisecond)
	}
	return result, nil
}

// A step is one reconcile's work on a survey.
type step struct {
	*Reconciler
	*survey
	instance  *v1alpha1.ForgejoInstance
	standards standard.Set
	period    time.Duration
	// hurry means that somebody waits for the result, and recount that they have asked for a new one.
	hurry, recount bool
	// createdAt is that of the standard that is being reconciled.
	createdAt time.Time

	obstacles map[string]*problem.Problem
}

func (s *step) own() standard.Set { return s.standards.Where(isFor(s.instance.Name)) }

func (s *step) run(ctx context.Context, by string) error {
	seeking := s.own().Where((*standard.Standard).Seeks)
	lists, failure := s.lists(ctx, len(seeking) > 0)
	if failure == nil && len(seeking) > 0 {
		failure = s.inventory.advance(ctx, lists, s.hurry)
	}
	if failure != nil && (problem.Of(failure) == nil || ctx.Err() != nil) {
		return failure
	}
	if failure != nil && s.hurry && !s.inventory.isComplete() {
		for _, seeker := range seeking {
			s.obstacles[seeker.Name] = problem.Transient(problem.Of(failure).Reason, "the undeclared repositories cannot be listed: %s", problem.Of(failure).Message)
		}
	}
	before := ptr.Deref(s.outcome.Load(), outcome{})
	after := before
	if s.isCensusDue(before) {
		if err := s.takeCensus(ctx, lists); err != nil {
			return err
		}
		after.standards, after.tallies = s.standards, s.census.Tally()
		s.pace(s.isRollingOut(after) && reflect.DeepEqual(before.tallies, after.tallies))
	}
	if after.next = s.notBefore; failure == nil && len(seeking) > 0 && s.hurry && !s.inventory.isComplete() {
		after.next = time.Now()
	}
	if failure == nil && len(seeking) > 0 && s.census != nil {
		if more, err := s.generate(ctx, lists); err != nil {
			return err
		} else if more {
			after.next = time.Now()
		}
	}
	after.obstacles, after.listing = s.obstacles, !s.inventory.isComplete()
	s.outcome.Store(&after)
	for _, other := range s.own() {
		if other.Name != by && !reflect.DeepEqual(before.tallies[other.Name], after.tallies[other.Name]) {
			s.cache.Wake(client.ObjectKey{Name: other.Name})
		}
	}
	return nil
}

// lists returns what reads the instance's pages, if those are needed.
func (s *step) lists(ctx context.Context, needed bool) (listcache.Lists, error) {
	if !needed {
		s.inventory = inventory{}
		return listcache.Lists{}, nil
	}
	name := resource.Instance(s.instance.Name)
	if c := conditions.Of(s.instance, &s.instance.Status.ReconcileStatus); !c.IsReady() || c.Paused() || c.Terminating() {
		return listcache.Lists{}, problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s is not ready; its status says why", name)
	}
	api, err := s.Connections.Client(ctx, s.instance, resource.StandardKind)
	if err != nil {
		return listcache.Lists{}, err
	}
	return listcache.Lists{
		Cache: s.Connections.Lists(api.URL, s.instance.Name), API: api, Peers: s.Peers,
		Instance: s.instance.Name, Kind: resource.Repository.Name, Part: resource.Settings, Period: s.period,
	}, nil
}
