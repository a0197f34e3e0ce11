package reconcile

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A Check is a resync that an object gets once in each period. An object can have several, if
// some things about it are cheaper to verify than others, or matter more.
type Check struct {
	// Name tells the reconciler what to verify; see [CheckOf]. It is empty if that is everything.
	Name string
	// Part is one of [Options.Parts].
	Part string
	// Period is zero for the fleet's.
	Period time.Duration
	// Phase is as for [Kind.Phase].
	Phase float64
}

// CheckOf returns the name of the check that the context's reconcile is for, or "" if it should verify everything.
//
// For a named check, the Result's RequeueAfter means that the check could not be finished yet, and is repeated then.
func CheckOf(ctx context.Context) string {
	if a := attemptOf(ctx); a != nil {
		return a.check.Name
	}
	return ""
}

// A plannedCheck is a term's state for one check of one object. Its Period and Phase are never zero.
type plannedCheck struct {
	Check
	// stretched is the Period times the multiplier.
	stretched         time.Duration
	dueAt, verifiedAt time.Time
}

// rank is the part's place in [Options.Parts]. What is in no part ranks with the first.
func (f *Fleet) rank(part string) int { return max(0, slices.Index(f.opts.Parts, part)) }

// checksOf returns at least one check. The object may be nil.
func (k *kind) checksOf(obj client.Object) []Check {
	if checks := k.checks(obj); len(checks) > 0 {
		return checks
	}
	return []Check{{Period: k.period(obj), Phase: k.phase(obj)}}
}

// planChecks takes the entry's lane and checks from the object, and plans each check that is not planned.
func (e *entry) planChecks(obj client.Object, now time.Time) {
	t, from := e.term, now
	if !t.scanned && e.checks == nil {
		from = t.resumeFrom
	}
	if !e.outdated(obj) || e.checks == nil {
		t.countInGroups(e, -1)
		// Labelling sends no request to a server, so it uses the default lane and does not wait behind a slow server.
		e.lane = e.kind.ownLane
		if obj != nil && !e.kind.needsLabelling(obj) {
			e.lane = cmp.Or(e.kind.lane(obj), e.lane)
		}
		e.setChecks(e.kind.checksOf(obj), now)
		t.countInGroups(e, 1)
	}
	for i := range e.checks {
		c := &e.checks[i]
		if c.dueAt.IsZero() {
			c.dueAt = queue.NextResync(c.Phase, c.stretched, from)
		}
		if c.verifiedAt.IsZero() && obj != nil {
			// Assume that the previous holder verified the object on schedule, one period before the next check.
			c.verifiedAt = c.dueAt.Add(-c.stretched)
			if created := obj.GetCreationTimestamp().Time; created.After(c.verifiedAt) {
				c.verifiedAt = created
			}
		}
	}
}

// setChecks keeps what is known of the checks that the entry has already.
func (e *entry) setChecks(wanted []Check, now time.Time) {
	if !slices.EqualFunc(e.checks, wanted, func(has plannedCheck, want Check) bool { return has.Name == want.Name }) {
		e.dequeue()
		checks := make([]plannedCheck, len(wanted))
		for i, want := range wanted {
			if has := e.checkNamed(want.Name); has != nil {
				checks[i] = *has
			}
		}
		e.checks = checks
	}
	for i, want := range wanted {
		want.Period = cmp.Or(max(want.Period, 0), e.term.fleet.opts.ResyncPeriod)
		if want.Phase == 0 {
			want.Phase = queue.Phase(e.kind.name + "/" + e.key.String())
		}
		e.checks[i].update(want, e.term.fleet.multiplier(e.lane, want.Part), now)
	}
}

// update moves a planned check if its period or its phase has changed. One that is overdue stays so, and
// a new multiplier never postpones it. Otherwise a series of changes could postpone it for ever.
func (c *plannedCheck) update(want Check, multiplier int, now time.Time) {
	was := *c
	c.Check, c.stretched = want, want.Period*time.Duration(min(int64(multiplier), math.MaxInt64/4/int64(want.Period)+1))
	if !c.dueAt.After(now) || was.stretched == c.stretched && was.Phase == c.Phase {
		return
	}
	if next := queue.NextResync(c.Phase, c.stretched, now); was.Period != c.Period || was.Phase != c.Phase || next.Before(c.dueAt) {
		c.dueAt = next
	}
}

// checkNamed returns nil if the entry has no such check.
func (e *entry) checkNamed(name string) *plannedCheck {
	if i := slices.IndexFunc(e.checks, func(c plannedCheck) bool { return c.Name == name }); i >= 0 {
		return &e.checks[i]
	}
	return nil
}

// shortestPeriod returns that of the checks, with its multiplier.
func (e *entry) shortestPeriod() time.Duration {
	return slices.MinFunc(e.checks, func(a, b plannedCheck) int { return cmp.Compare(a.stretched, b.stretched) }).stretched
}

// endChecks has the named check planned anew, or all if the name is empty. verifiedAt is zero unless they succeeded.
func (e *entry) endChecks(name string, verifiedAt time.Time) {
	for i := range e.checks {
		if c := &e.checks[i]; name == "" || c.Name == name {
			c.dueAt, c.verifiedAt = time.Time{}, cmp.Or(verifiedAt, c.verifiedAt)
		}
	}
}

// A resyncGroup is the checks that fall due at one rate.
type resyncGroup struct {
	lanePart
	period time.Duration
}

type lanePart struct{ lane, part string }

// countInGroups adds n, which is 1 or -1, to the counts of the entry's checks. The shard's lock must be held.
func (t *term) countInGroups(e *entry, n int) {
	for _, c := range e.checks {
		group := resyncGroup{lanePart{e.lane, c.Part}, c.Period}
		t.resyncGroups[group] += n
		if t.resyncGroups[group] == 0 {
			delete(t.resyncGroups, group)
		}
	}
}
