package managed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// sync brings the object in line with the spec.
func (f *flow) sync(ctx context.Context) error {
	if err := f.checkNoMigration(); err != nil {
		return err
	}
	if err := f.connect(ctx); err != nil {
		return err
	}
	if confirmed, err := f.confirm(ctx); confirmed || err != nil {
		return err
	}
	if f.Observing() {
		return f.observe(ctx)
	}

	object, err := f.locate(ctx)
	if err != nil {
		return err
	}
	f.foundOwn = true
	if f.marks(object) && !f.kind.immutable && len(f.Status.Superseded) == 0 {
		f.motive.isNew = true
	}
	if justMade := f.task == taskCreate && f.Status.SweepUntil == nil && len(f.Status.Superseded) == 0; f.onlyListed && !justMade {
		// A duplicate can stand in the way of the update, and a grace period ends whether the update works or not.
		if err := f.collectGarbage(ctx); err != nil {
			return err
		}
	}
	if object, err = f.update(ctx, object); err != nil {
		return err
	}
	if err := f.onUpToDate(ctx, object); err != nil {
		return err
	}
	if err := f.collectGarbage(ctx); err != nil {
		return err
	}
	f.Status.Brake = nil
	return cmp.Or(f.unmet, f.pendingEntry().OrNil())
}

// compare asks the kind how the object differs from the spec, and takes note of what the server has.
func (f *flow) compare(ctx context.Context, object Object) (Changes, error) {
	f.compared = object
	if !f.drift.ReadingBack {
		f.noteTopics(object)
	}
	changes, err := object.Compare(ctx)
	if err != nil {
		return nil, err
	}
	f.describe(changes)
	return changes, f.NoteDrift(ctx, f.latest)
}

func (f *flow) describe(changes Changes) {
	f.latest, f.unmet = changes.Items(), nil
	f.noteDeactivated()
	if incomplete, ok := changes.(Incomplete); ok {
		f.unmet = incomplete.Unmet()
	}
	if describer, ok := changes.(Describer); ok {
		describer.Describe()
	}
}

// update returns the object once it is as specified.
func (f *flow) update(ctx context.Context, object Object) (Object, error) {
	changes, err := f.compare(ctx, object)
	if err != nil {
		return nil, err
	}
	f.found = f.latest
	if !f.found.Differs() {
		f.specApplied = true
		return object, nil
	}
	f.task = taskUpdate
	if object, err = changes.Apply(ctx); err != nil {
		return nil, err
	}
	f.specApplied = true
	return object, f.readBack(ctx, object)
}

// readBack judges what the server made of the writes. Writing again would only loop.
func (f *flow) readBack(ctx context.Context, object Object) error {
	if !f.identifies(object) {
		return problem.Transient(v1alpha1.ReasonConflict, "the %s was replaced while it was being changed; this is retried", f.kind.Noun)
	}
	f.record(object, f.Status.Origin)
	f.drift.ReadingBack = true
	if !f.repeatsUnsettledWrite() {
		f.drift.BeforeWrites = f.found
	}
	if _, err := f.compare(ctx, object); err != nil || !f.latest.Differs() {
		return err
	}
	if pending := f.pendingEntry(); pending != nil {
		// The differences may well follow from what is missing.
		return pending
	}
	meanwhile := slices.DeleteFunc(slices.Clone(f.latest), func(item diff.Item) bool { return !f.appearedMeanwhile(item) && !f.drift.WentWrong(item) })
	if len(meanwhile) > 0 {
		return problem.Transient(v1alpha1.ReasonConflict, "%s changed on the server while the %s was being written; this is retried", meanwhile, f.kind.Noun)
	}
	hint := f.latest.Hint()
	if hint != "" {
		hint = " (" + hint + ")"
	}
	if slices.ContainsFunc(f.latest, func(item diff.Item) bool { return item.Differs && f.standards.HasSayIn(item.Field) }) {
		hint += "; a standard has a say in it, and forgefleet status shows which"
	}
	return problem.Stalled(v1alpha1.ReasonNotApplied, "the server accepted the change but did not apply %s; choose a value that it can take, or leave the field out%s", f.latest, hint)
}

// repeatsUnsettledWrite reports whether the last reconcile of this spec did not get its values to stay either.
// A server on which one write undoes another thus gets one retry, and not a loop.
func (f *flow) repeatsUnsettledWrite() bool {
	last := f.Conditions().Ready()
	return last.ObservedGeneration == f.Object.GetGeneration() && (last.Reason == v1alpha1.ReasonConflict || last.Reason == v1alpha1.ReasonNotApplied)
}

// appearedMeanwhile reports whether the item is an unwanted entry of a list, which the first comparison did not see.
func (f *flow) appearedMeanwhile(item diff.Item) bool {
	return item.Differs && item.Listed && item.Wants == nil && !slices.ContainsFunc(f.found, item.Is)
}

func (f *flow) onUpToDate(ctx context.Context, object Object) error {
	f.beginGrace(f.declared.GracePeriod)
	// Consent that was not needed must not lie in wait for a label that somebody adds later.
	f.UseUpConsent(problem.RemoveLabels)
	if handler, ok := object.(UpToDateHandler); ok {
		return handler.OnUpToDate(ctx)
	}
	return nil
}

// pendingEntry returns why an entry of a list was left out, or nil. A problem that must be retried comes first.
func (f *flow) pendingEntry() (first *problem.Problem) {
	for _, r := range f.declared.references() {
		if first == nil || r.Pending != nil && r.Pending.Class == problem.ClassTransient && first.Class != problem.ClassTransient {
			first = r.Pending
		}
	}
	var spared []string
	for _, item := range f.latest {
		if len(item.Spared) > 0 {
			spared = append(spared, fmt.Sprintf("%s is not removed from spec.%s", diff.Abridge(item.Spared), item.Field))
		}
	}
	if first == nil || len(spared) == 0 {
		return first
	}
	explained := *first
	explained.Message += "; an entry that cannot be resolved may mean anybody, so meanwhile " + diff.Abridge(spared)
	return &explained
}

// observe reports on the object and changes nothing. A resource that owned the object goes on owning it.
func (f *flow) observe(ctx context.Context) error {
	find, origin := f.findOwn, f.Status.Origin
	if !f.Owns() {
		find, origin = f.findToObserve, v1alpha1.OriginObserved
	}
	object, err := find(ctx)
	if problem.IsAbsent(err) {
		return problem.Stalled(v1alpha1.ReasonNotFound, "%s %s does not exist; create it, or remove spec.managementPolicy: Observe", f.kind.Noun, f.wantedName())
	} else if err != nil {
		return err
	}
	f.record(object, origin)
	f.drift.Remember(nil)
	if _, err := f.compare(ctx, object); err != nil {
		return err
	}
	f.found = f.latest
	if slices.ContainsFunc(f.found, func(item diff.Item) bool { return item.Exposes }) {
		f.engine.opts.Metrics.FoundPublic.Inc()
	}
	if f.found.Differs() {
		return problem.Stalled(v1alpha1.ReasonDrifted, "%s %s differs in %s; change it or the spec, or remove spec.managementPolicy: Observe",
			f.kind.Noun, f.Status.RemoteName, f.found)
	}
	return cmp.Or(f.unmet, f.pendingEntry().OrNil())
}

func (f *flow) findToObserve(ctx context.Context) (Object, error) {
	object, err := f.findByName(ctx)
	if problem.NameIsFree(err) {
		f.Status.RemoteIdentity = v1alpha1.RemoteIdentity{}
		return nil, problem.ErrAbsent
	} else if err != nil {
		return nil, err
	}
	if err := f.authorize(ctx, object); err != nil {
		return nil, err
	}
	if id := object.Identity(); marker.IsCreating(f.textOf(id)) {
		return nil, beingCreated(f.kind.Noun, id.Name)
	}
	return object, nil
}
