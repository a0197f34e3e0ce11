package standard

import (
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A demand is the value that one standard asks for.
type demand[T any] struct {
	standard string
	value    T
}

// settle returns the demands for a field that are to be met, or reports that they are contested and the field stays as it is.
//
// A paused standard's demand is not met, but still contests, or a pause would decide a conflict. One that a repository
// opts into by a topic gives way to one that it cannot choose, or a tenant could switch a requirement off.
func settle[T any](e *Effective, field string, required bool, demands []demand[T], alike func(a, b T) bool) (_ []demand[T], contested bool) {
	isOptional := func(d demand[T]) bool { return len(e.standards.Named(d.standard).Spec.Match.Topics) > 0 }
	isContested := func(d demand[T], among []demand[T]) bool {
		i := slices.IndexFunc(among, func(other demand[T]) bool { return !alike(d.value, other.value) })
		if i >= 0 && !e.isPaused(d.standard) {
			e.violate(v1alpha1.StandardViolation{Standard: d.standard, Field: field, ContestedBy: among[i].standard})
		}
		return i >= 0
	}
	binding := slices.DeleteFunc(slices.Clone(demands), isOptional)
	demands = slices.DeleteFunc(slices.Clone(demands), func(d demand[T]) bool { return isOptional(d) && isContested(d, binding) })
	active := withoutPaused(e, demands)
	for _, d := range active {
		contested = isContested(d, demands) || contested
	}
	if contested && !slices.Contains(e.contested, field) {
		e.contested = append(e.contested, field)
		for _, d := range active {
			e.Given = append(e.Given, Given{Field: field, Standard: d.standard, Required: required, Adds: true})
		}
	}
	return active, contested
}

func (e *Effective) isPaused(standard string) bool { return e.paused.Named(standard) != nil }

func withoutPaused[T any](e *Effective, demands []demand[T]) []demand[T] {
	return slices.DeleteFunc(slices.Clone(demands), func(d demand[T]) bool { return e.isPaused(d.standard) })
}
