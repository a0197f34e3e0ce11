package standard

import (
	"cmp"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
)

// Facts are what makes a part of a standard meaningless for a repository. With the zero value, all of it counts.
type Facts struct {
	Archived, Mirror, Empty bool
	PullRequestsOff         bool
	OwnedByUser             bool
}

// An Effective is a resource's spec under its standards: required over the resource over defaults.
type Effective struct {
	// Spec shares what is unchanged with the resource's own, and must not be modified. It lacks the required branch
	// protections, because only the server tells which of its rules they bear on; see [Effective.Guard].
	Spec v1alpha1.ForgejoRepositorySpec
	// Protections are those.
	Protections []Protection
	// Given has each value that a standard has a say in.
	Given []Given
	// Violations are where the resource contradicts a standard, or one standard another.
	Violations []v1alpha1.StandardViolation

	own   *v1alpha1.ForgejoRepositorySpec
	facts Facts
	// earlier is what standards have imposed before, and imposed what they do now. agreed are the fields in which they are with the resource.
	earlier, imposed []v1alpha1.ImposedValue
	agreed           []string
	// contested are the fields that standards disagree on.
	contested []string
	// standards are those that are enforced, or would be. Of those, the paused ones only keep others from undoing their work.
	standards, paused Set
	// withDefaults is false if only what is required counts.
	withDefaults bool
}

// A Given is a setting, or an entry of a list, that a standard asks for.
type Given struct {
	Field, Standard string
	Required        bool
	// Value is the standard's. It is a pointer, a list's entry, or nil if it is contested.
	Value any
	// Adds means that the resource's own spec does not say as much.
	Adds bool
}

// Merge returns the effective spec of a resource that manages its repository. kept are the [Binding.Kept] values.
func (b Binding) Merge(own *v1alpha1.ForgejoRepositorySpec, kept []v1alpha1.ImposedValue, facts Facts) *Effective {
	e := &Effective{Spec: *own, own: own, facts: facts, earlier: kept, withDefaults: true}
	if b.subject.Observed {
		e.earlier = nil
		return e
	}
	return e.merge(b.Enforced, b.pausedEnforced())
}

func (b Binding) pausedEnforced() Set {
	if len(b.Paused) == 0 {
		return nil
	}
	return b.Resumed().Enforced[len(b.Enforced):]
}

// Bare returns what the enforced standards require, for a repository whose own spec is not being applied.
func (b Binding) Bare(facts Facts) *Effective {
	return (&Effective{own: &v1alpha1.ForgejoRepositorySpec{}, facts: facts}).merge(b.Enforced, b.pausedEnforced())
}

// RequiredBy returns what one standard requires, for checking a repository against it.
func RequiredBy(s *Standard, facts Facts) *Effective {
	return (&Effective{own: &v1alpha1.ForgejoRepositorySpec{}, facts: facts}).merge(Set{s}, nil)
}

func (e *Effective) merge(enforced, paused Set) *Effective {
	if len(enforced) == 0 && len(e.earlier) == 0 {
		return e
	}
	e.standards, e.paused = slices.Concat(enforced, paused), paused
	e.mergeSettings(e.standards)
	e.mergeLists(e.standards)
	if !e.facts.Archived {
		e.Protections = protectionsOf(enforced)
		e.noteProtections()
	}
	return e
}

func (e *Effective) violate(v v1alpha1.StandardViolation) {
	if !slices.Contains(e.Violations, v) {
		e.Violations = append(e.Violations, v)
	}
}

// Overrule notes that the resource's own value for a field contradicts a standard, and is not applied.
func (e *Effective) Overrule(standard, field string) {
	e.violate(v1alpha1.StandardViolation{Standard: standard, Field: field, InSpec: true})
	e.Impose(standard, field)
}

// Impose notes that the resource's own spec would undo what a standard does to a field.
func (e *Effective) Impose(standard, field string) {
	if own := fieldOf(e.own, TopOf(field)); !own.IsNil() && !slices.ContainsFunc(e.imposed, hasField(field)) {
		e.imposed = append(e.imposed, v1alpha1.ImposedValue{Standard: standard, Field: field})
	}
}

func hasField(field string) func(v1alpha1.ImposedValue) bool {
	return func(v v1alpha1.ImposedValue) bool { return v.Field == field }
}

// specDigest stands for the field or the list of a spec that a path lies in.
func specDigest(spec *v1alpha1.ForgejoRepositorySpec, path string) string {
	field := fieldOf(spec, TopOf(path))
	if !field.IsValid() {
		return ""
	}
	return digest.Of(field.Interface())
}

// Leaves reports whether a field or an entry stays as it is on the server, unless a standard asks for it now.
func (e *Effective) Leaves(field string) bool {
	return slices.Contains(e.contested, field) || slices.ContainsFunc(e.earlier, hasField(field))
}

// Spares reports whether an entry that the effective list lacks stays on the server.
func (e *Effective) Spares(list, key string) bool {
	return !e.IsComplete(list) || e.Leaves(Entry(list, key))
}

// IsComplete reports whether the resource itself sets the list. No standard makes one complete.
func (e *Effective) IsComplete(list string) bool { return !fieldOf(e.own, list).IsNil() }

// Giver returns the first standard that adds the field or the entry to the resource's own spec, or nil.
func (e *Effective) Giver(field string) *Given {
	if i := slices.IndexFunc(e.Given, func(g Given) bool { return g.Field == field && g.Adds }); i >= 0 {
		return &e.Given[i]
	}
	return nil
}

// Requirer returns the first standard that requires the field or the entry, or "".
func (e *Effective) Requirer(field string) string {
	if i := slices.IndexFunc(e.Given, func(g Given) bool { return g.Field == field && g.Required && g.Value != nil }); i >= 0 {
		return e.Given[i].Standard
	}
	return ""
}

// Contradictions returns where the resource is overruled.
func (e *Effective) Contradictions() []v1alpha1.StandardViolation {
	return slices.DeleteFunc(slices.Clone(e.Violations), func(v v1alpha1.StandardViolation) bool { return !v.InSpec })
}

// Imposed returns status.standards.imposed after a comparison of the fields for which compared holds.
func (e *Effective) Imposed(compared func(field string) bool) (all []v1alpha1.ImposedValue) {
	for _, v := range e.earlier {
		now := slices.ContainsFunc(e.imposed, hasField(v.Field))
		if compared(v.Field) {
			v.Left = !now || slices.Contains(e.contested, v.Field)
		}
		if now || !compared(v.Field) || !slices.Contains(e.agreed, v.Field) {
			all = append(all, v)
		}
	}
	for _, v := range e.imposed {
		if compared(v.Field) && !slices.ContainsFunc(all, hasField(v.Field)) {
			v.Spec, v.Left = specDigest(e.own, v.Field), slices.Contains(e.contested, v.Field)
			all = append(all, v)
		}
	}
	slices.SortFunc(all, func(a, b v1alpha1.ImposedValue) int { return cmp.Compare(a.Field, b.Field) })
	return all
}

// BearsOn reports whether any standard has, or has had, a say in a list.
func (e *Effective) BearsOn(list string) bool {
	return slices.ContainsFunc(e.Given, func(g Given) bool { return TopOf(g.Field) == list }) ||
		slices.ContainsFunc(e.earlier, func(v v1alpha1.ImposedValue) bool { return TopOf(v.Field) == list })
}
