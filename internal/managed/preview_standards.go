package managed

import (
	"cmp"
	"context"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// An Impact is what the standards would do to one repository.
type Impact struct {
	standard.Binding
	// Differences are what would be changed, for whatever cause.
	Differences []diff.Difference
	// Verdicts are on the repository as it is now.
	Verdicts []standard.Verdict
	// Failure is why it could not be compared, or "".
	Failure string
}

// PreviewStandards asks the server only if the standards have work for the repository. It does not modify the resource.
func (p *Previewer) PreviewStandards(ctx context.Context, repo *v1alpha1.ForgejoRepository) Impact {
	k := p.Engine.kindNamed(resource.Repository.Name)
	v := p.Engine.view(k, k.trusted(repo))
	// A topic that no standard has asked for so far is in no status.
	topicsUnknown := v.standards.LacksTopic() && v.canLookAtStandards()
	isNew := v.generated && v.Status.ID == 0
	if !v.standardsChanged() && !isNew && !topicsUnknown {
		return Impact{Binding: v.standards, Verdicts: v.standards.Verdicts(repo)}
	}
	repo = repo.DeepCopy()
	if v.generated && v.wantedPolicy() == v1alpha1.UndeclaredIgnore {
		return Impact{Binding: v.standards}
	} else if v.generated {
		repo.Spec = standard.GeneratedSpec(repo.Spec.InstanceRef, standard.GeneratedFor(repo), v.wantedPolicy())
	}
	f := p.Engine.begin(k, repo)
	result := p.run(ctx, f)
	if result.Action == preview.ActionFail {
		return Impact{Binding: f.standards, Failure: result.Message}
	}
	if err := f.upholdStandards(ctx, nil); err != nil {
		return Impact{Binding: f.standards, Failure: err.Error()}
	}
	if result.Action != preview.ActionChange {
		result.Differences = f.mended.Differences()
	}
	f.Conditions().Set(problem.Stalled(cmp.Or(result.Reason, v1alpha1.ReasonReady), "%s", result.Message))
	return Impact{Binding: f.standards, Differences: result.Differences, Verdicts: f.standards.Verdicts(repo)}
}

// noteMending adds what the standards would write by themselves, where the resource's own spec is not applied.
func (f *flow) noteMending(ctx context.Context, result *preview.Preview) {
	writesNothing := result.Action == preview.ActionNone || result.Action == preview.ActionRefuse || result.Action == preview.ActionWait
	if !writesNothing || f.specApplied || f.confirmed || !f.Owns() || !f.canLookAtStandards() || len(f.standards.Enforced) == 0 {
		return
	}
	if _, err := f.auditAndMend(ctx); err != nil {
		result.Notef("", "an enforced standard may change it all the same; that could not be checked")
	}
	for _, d := range f.mended.Differences() {
		note := preview.Note{Text: d.Explain("an enforced standard changes " + d.Field + " all the same"), Risk: d.Risk, Regardless: true}
		if !slices.Contains(result.Notes, note) {
			result.Notes = append(result.Notes, note)
		}
	}
}
