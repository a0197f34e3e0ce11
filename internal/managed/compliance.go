package managed

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A Standardized object is one that standards hold for.
type Standardized interface {
	Object
	// Topics returns the object's, unless it was found in a list that lacks them.
	Topics() (topics []string, known bool)
	// Checks reports whether the piece at hand has a field, which is named as in a violation.
	Checks(field string) bool
	// Audit returns where those fields lack what the active standards require. It reads only what Compare has not.
	Audit(context.Context) ([]v1alpha1.StandardViolation, error)
	// Bare returns the object as if its resource asked for nothing, or nil while it is being created.
	Bare() Standardized
}

// Standards returns those of the resource.
func (r *Request) Standards() standard.Binding { return r.standards }

// Effective returns the repository's spec under its standards.
func (r *Request) Effective(facts standard.Facts) *standard.Effective {
	if r.bare {
		return r.standards.Bare(facts)
	}
	return r.standards.Merge(&r.repository().Spec, r.standardsRecord().Imposed, facts)
}

// NoteEffective is called after a comparison of the fields for which compared holds.
func (r *Request) NoteEffective(e *standard.Effective, compared func(field string) bool) {
	if r.bare {
		r.conflicts = append(r.conflicts, e.Violations...)
		return
	}
	r.conflicts = e.Violations
	if !r.Observing() {
		r.ChangeStandardsRecord(func(record *v1alpha1.StandardsStatus) { record.Imposed = e.Imposed(compared) })
	}
}

// ChangeStandardsRecord changes status.standards, which is absent while it is empty.
func (a *attempt) ChangeStandardsRecord(change func(*v1alpha1.StandardsStatus)) {
	record, status := a.standardsRecord(), &a.repository().Status
	change(&record)
	status.Standards = nil
	if !equality.Semantic.DeepEqual(record, v1alpha1.StandardsStatus{}) {
		status.Standards = &record
	}
	a.SetUnverified(leftByStandards, slices.ContainsFunc(record.Imposed, func(value v1alpha1.ImposedValue) bool { return value.Left }))
}

// releaseImposed forgets the imposed values that the resource's own spec may undo now.
func (f *flow) releaseImposed() {
	if !f.canLookAtStandards() {
		return
	}
	kept := f.standards.Kept(f.repository())
	if f.HasConsent(problem.ApplySpec) {
		kept = nil
		f.UseUpConsent(problem.ApplySpec)
	}
	f.ChangeStandardsRecord(func(record *v1alpha1.StandardsStatus) { record.Imposed = kept })
}

// noteTopics matches the standards anew, now that the server has shown the object.
func (f *flow) noteTopics(object Object) {
	repo, ok := object.(Standardized)
	if !ok || f.bare {
		return
	}
	f.bindStandards()
	if topics, known := repo.Topics(); known {
		f.ChangeStandardsRecord(func(record *v1alpha1.StandardsStatus) {
			record.Topics = f.standards.TopicsToRecord(topics, record.Topics)
		})
		f.bindStandards()
	}
}

// violations returns those in the piece at hand, as a status has them.
func (f *flow) violations(ctx context.Context, repo Standardized) ([]v1alpha1.StandardViolation, error) {
	found, err := repo.Audit(ctx)
	conflicts := slices.DeleteFunc(slices.Clone(f.conflicts), func(v v1alpha1.StandardViolation) bool { return !repo.Checks(v.Field) })
	return standard.Recordable(append(conflicts, found...)), err
}

// mayBeMended reports whether a write of an enforced standard could end the violation.
func (f *flow) mayBeMended(v v1alpha1.StandardViolation) bool {
	return v.ContestedBy == "" && f.standards.Enforced.Named(v.Standard) != nil
}

// standsAsRecorded reports whether shared readings agree with what the status says of the standards.
func (f *flow) standsAsRecorded(ctx context.Context, object Object) bool {
	repo, ok := object.(Standardized)
	if !ok {
		return true
	}
	record := f.standardsRecord()
	if record.Unchecked || f.standardsChanged() {
		return false
	}
	found, err := f.violations(ctx, repo)
	recorded := slices.DeleteFunc(slices.Clone(record.Violations), func(v v1alpha1.StandardViolation) bool {
		return !repo.Checks(v.Field) || f.standards.Active().Named(v.Standard) == nil
	})
	return err == nil && slices.Equal(found, recorded) && (!f.Observing() || !slices.ContainsFunc(found, f.mayBeMended))
}

// upholdStandards ends every reconcile of a repository, and takes and returns its outcome. It checks the repository against
// its standards. If the resource's own spec has kept those from being applied, as a tenant can arrange, it applies them alone.
func (f *flow) upholdStandards(ctx context.Context, outcome error) error {
	cause := problem.Of(outcome)
	if !f.canLookAtStandards() || f.Restored() || outcome != nil && (cause == nil || cause.Outage) {
		return outcome
	}
	found, unchecked := f.standardsRecord().Violations, false
	if len(f.standards.Active()) > 0 && !f.confirmed {
		var err error
		found, err = f.auditAndMend(ctx)
		if failure := problem.Of(err); err != nil && (failure == nil || failure.Outage) && f.unmetPrecondition() == nil {
			return err
		} else if err != nil {
			logr.FromContextOrDiscard(ctx).Info("Could not check the repository against its standards", "cause", err)
		}
		unchecked = err != nil
	}
	f.ChangeStandardsRecord(func(record *v1alpha1.StandardsStatus) {
		// What a paused standard has found stays until it is resumed.
		paused := slices.DeleteFunc(slices.Clone(record.Violations), func(v v1alpha1.StandardViolation) bool { return f.standards.Paused.Named(v.Standard) == nil })
		active := slices.DeleteFunc(slices.Clone(found), func(v v1alpha1.StandardViolation) bool { return f.standards.Active().Named(v.Standard) == nil })
		record.Violations, record.Unchecked = standard.Recordable(append(active, paused...)), unchecked
		record.Attempted = f.standards.Attempted(f.repository())
		if len(f.standards.Enforced)+len(f.standards.Paused) == 0 {
			record.Files = nil
		}
	})
	return outcome
}

var errNotFound = problem.Stalled(v1alpha1.ReasonNotFound, "the resource has not found its repository")

func (f *flow) auditAndMend(ctx context.Context) ([]v1alpha1.StandardViolation, error) {
	repo, err := f.findToAudit(ctx)
	if err != nil {
		return nil, err
	}
	found, err := f.violations(ctx, repo)
	if err != nil || f.specApplied || !f.Owns() || f.generated || !slices.ContainsFunc(found, f.mayBeMended) {
		return found, err
	}
	bare := repo.Bare()
	if bare == nil {
		return found, nil
	}
	if err := f.applyBare(ctx, bare); f.dryRun {
		return found, nil
	} else if err != nil {
		// The audit tells what is left, and the next resync tries again.
		logr.FromContextOrDiscard(ctx).Info("Could not apply all that the standards require", "cause", err)
	}
	return f.violations(ctx, bare)
}

func (f *flow) findToAudit(ctx context.Context) (Standardized, error) {
	if repo, ok := f.compared.(Standardized); ok {
		return repo, nil
	}
	if !f.Owns() {
		return nil, errNotFound
	}
	if err := f.connect(ctx); err != nil {
		return nil, err
	}
	object, err := f.findRecorded(ctx)
	if err != nil {
		return nil, err
	}
	f.Status.RemoteName = object.Identity().Name
	f.noteTopics(object)
	return object.(Standardized), nil
}

// applyBare leaves no trace in the fingerprints, which are about the resource's own spec.
func (f *flow) applyBare(ctx context.Context, bare Standardized) error {
	drift := f.drift
	f.bare, f.drift = true, diff.NewTracker(new(string))
	defer func() { f.bare, f.drift = false, drift }()
	changes, err := bare.Compare(ctx)
	if err == nil && changes.Items().Differs() {
		f.noteWork()
		f.mended = changes.Items()
		if _, err = changes.Apply(ctx); err == nil {
			changes, err = bare.Compare(ctx)
		}
	}
	if describer, ok := changes.(Describer); ok && err == nil {
		describer.Describe()
	}
	return err
}
