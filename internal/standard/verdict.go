package standard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A State is where a repository stands with one standard.
type State string

// The states, as the metrics and forgefleet compliance spell them.
const (
	Compliant State = "compliant"
	Violating State = "violating"
	Pending   State = "pending"
	Excepted  State = "excepted"
)

// A Verdict is that of one standard on one repository.
type Verdict struct {
	Standard *Standard
	State    State
	// Violations are set if it is violating for what it has, and Unchecked says why it cannot be told.
	Violations []v1alpha1.StandardViolation
	Unchecked  string
	// Exception is set if it is excepted.
	Exception *v1alpha1.StandardException
}

// Verdicts goes by the status of the repository's resource. That is nil for an undeclared repository that has none yet.
func (b Binding) Verdicts(repo *v1alpha1.ForgejoRepository) (all []Verdict) {
	for _, e := range b.Exemptions {
		all = append(all, Verdict{Standard: e.Standard, State: Excepted, Exception: e.Exception})
	}
	b = b.Resumed()
	if repo == nil {
		for _, s := range b.Active() {
			all = append(all, Verdict{Standard: s, State: Pending})
		}
		return all
	}
	c, record, pending := conditions.Of(repo, &repo.Status.ReconcileStatus), recordOf(repo), b.Pending(repo)
	for _, s := range b.Active() {
		v := Verdict{Standard: s, State: Violating}
		switch ready := c.Ready(); {
		case resource.IsMalformed(repo):
			v.Unchecked = "its resource cannot be decoded"
		case c.Paused():
			v.Unchecked = "its resource is paused"
		case repo.Status.ID == 0 && c.Edited():
			v.State = Pending
		case repo.Status.ID == 0, record.Unchecked, ready.Reason == v1alpha1.ReasonPaused && !c.Edited():
			v.Unchecked = "its resource shows " + cmp.Or(ready.Reason, "nothing yet")
		case slices.Contains(pending, s.Name):
			v.State = Pending
		default:
			if v.Violations = b.violationsOf(s, record.Violations); len(v.Violations) == 0 {
				v.State = Compliant
			}
		}
		all = append(all, v)
	}
	return all
}

// violationsOf leaves out a contest with a standard that has gone.
func (b Binding) violationsOf(s *Standard, recorded []v1alpha1.StandardViolation) (all []v1alpha1.StandardViolation) {
	for _, v := range recorded {
		if v.Standard == s.Name && (v.ContestedBy == "" || b.Enforced.Named(v.ContestedBy) != nil) {
			all = append(all, v)
		}
	}
	return all
}

// Describe says what is wrong in a few words, such as "private" or "private (contested by strict)".
func Describe(v v1alpha1.StandardViolation) string {
	switch {
	case v.ContestedBy != "":
		return v.Field + " (contested by " + v.ContestedBy + ")"
	case v.InSpec:
		return v.Field + " (contradicted by its resource)"
	default:
		return v.Field
	}
}

// Explain says what a resource contradicts, and the ways out. It must be given at least one contradiction.
func Explain(contradictions []v1alpha1.StandardViolation) string {
	var fields, standards []string
	for _, v := range Recordable(contradictions) {
		fields, standards = append(fields, "spec."+digest.Shorten(v.Field)), append(standards, v.Standard)
	}
	slices.Sort(fields)
	return fmt.Sprintf("the resource contradicts what ForgejoRepositoryStandard %s requires, in %s; leave that out, or have an exception added to the standard",
		diff.Abridge(slices.Compact(standards)), diff.Abridge(slices.Compact(fields)))
}
