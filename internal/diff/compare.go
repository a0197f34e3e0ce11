package diff

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

// Field compares an optional field of a spec. It returns want if that is set and differs, and otherwise nil, as a patch needs it.
func Field[V comparable](d *Diff, field string, want *V, has V) *V {
	if want == nil || !Value(d, *want != has, field, *want, has) {
		return nil
	}
	return want
}

// Overlay is [Field] for a request that must be sent whole. It returns the value that the server should have.
func Overlay[V comparable](d *Diff, field string, want *V, has V) V {
	return ptr.Deref(Field(d, field, want, has), has)
}

// Value adds a value that the caller has compared, and returns differs.
func Value[V any](d *Diff, differs bool, field string, want, has V) bool {
	return Entry(d, differs, field, "", want, has)
}

// Entry is [Value] for one of several values in a field.
func Entry[V any](d *Diff, differs bool, field, entry string, want, has V) bool {
	item := Item{Difference: Difference{Field: field, Has: JSON(has)}, Differs: differs, Entry: entry}
	if differs {
		item.Wants = JSON(want)
	}
	*d = append(*d, item)
	return differs
}

// Secret is [Value] for a value that must not be shown.
func Secret(d *Diff, differs bool, field, has string) bool {
	*d = append(*d, Item{Difference: Difference{Field: field}, Differs: differs, Secret: &has})
	return differs
}

// Unreadable is [Value] for a value that the server does not show. It adds nothing unless that differs.
func Unreadable(d *Diff, differs bool, field string) bool {
	if differs {
		*d = append(*d, Writes(field)...)
	}
	return differs
}

// Sets describes a write that sets one field, and has no comparison behind it.
func Sets[V any](field string, want, has V) (d Diff) {
	Value(&d, true, field, want, has)
	return d
}

// Writes is [Sets] for a value that is not shown.
func Writes(field string) Diff { return Diff{{Difference: Difference{Field: field}, Differs: true}} }

// wholeList is no entry's name.
const wholeList = "\x00"

// Complete says that the spec gives a whole list, so that an entry which appears in it later is drift.
func Complete(field string) Item {
	return Item{Difference: Difference{Field: field, Has: JSON(true)}, Entry: wholeList}
}

// Keeps is an entry that a list has and should have.
func Keeps(field, entry string) Item {
	return Item{Difference: Difference{Field: field, Has: JSON(entry)}, Entry: entry, Listed: true}
}

// Gains is an entry that a list lacks.
func Gains(field, entry string) Item {
	return Item{Difference: Difference{Field: field, Wants: JSON(entry)}, Differs: true, Entry: entry, Listed: true}
}

// Loses is an entry that a list should not have.
func Loses(field, entry string) Item {
	return Item{Difference: Difference{Field: field, Has: JSON(entry)}, Differs: true, Entry: entry, Listed: true}
}

// IgnoringCase returns has if want differs from it only in letter case, and otherwise want.
func IgnoringCase(want *string, has string) *string {
	if want != nil && strings.EqualFold(*want, has) {
		return &has
	}
	return want
}

// SameNames compares two sets of names without regard to letter case.
func SameNames(a, b []string) bool { return slices.Equal(LowerSet(a), LowerSet(b)) }

// Includes reports whether all has every one of the names, in any letter case.
func Includes(all, names []string) bool { return SameNames(slices.Concat(all, names), all) }

// LowerSet returns the names in lower case, sorted, each once.
func LowerSet(names []string) (set []string) {
	for _, name := range names {
		set = append(set, strings.ToLower(name))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// Strings converts a list of a spec's named strings.
func Strings[S ~string](values []S) (plain []string) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}
