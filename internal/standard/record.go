package standard

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
)

// A repository's status has a mark for each thing that standards have added to its own spec. It has work when a mark is missing.
// An edit of a standard thus costs nothing where the effective spec stays the same, and neither does its removal.

// A mark is a short hash. Its inputs cannot change without having every repository checked once more.
type mark string

const markLength = 8

func markOf[V any](field string, value V) mark {
	sum := xxhash.Sum64String(field + " " + string(diff.JSON(value)))
	return mark(base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, sum))[:markLength])
}

func (m mark) in(attempted string) bool {
	for ; len(attempted) >= markLength; attempted = attempted[markLength:] {
		if attempted[:markLength] == string(m) {
			return true
		}
	}
	return false
}

func recordOf(repo *v1alpha1.ForgejoRepository) v1alpha1.StandardsStatus {
	return ptr.Deref(repo.Status.Standards, v1alpha1.StandardsStatus{})
}

// marks returns those that a repository should have, by standard.
func (b Binding) marks(repo *v1alpha1.ForgejoRepository) map[string][]mark {
	marks := map[string][]mark{}
	for _, s := range b.Audited {
		marks[s.Name] = []mark{s.auditMark}
	}
	if len(b.Enforced) == 0 {
		return marks
	}
	var e *Effective
	if b.subject.Observed {
		e = b.Bare(Facts{})
	} else {
		e = b.Merge(&repo.Spec, nil, Facts{})
	}
	for _, g := range e.Given {
		if p, ok := g.Value.(Protection); ok {
			p.Standard = ""
			g.Value = p
		}
		if g.Adds {
			marks[g.Standard] = append(marks[g.Standard], markOf(g.Field, g.Value))
		}
	}
	for _, v := range e.Violations {
		marks[v.Standard] = append(marks[v.Standard], markOf(v.Field, cmp.Or(v.ContestedBy, "overruled")))
	}
	return marks
}

// Pending names the standards that have something for the repository which has not been attempted.
func (b Binding) Pending(repo *v1alpha1.ForgejoRepository) (names []string) {
	attempted := recordOf(repo).Attempted
	for name, marks := range b.marks(repo) {
		if slices.ContainsFunc(marks, func(m mark) bool { return !m.in(attempted) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Attempted returns status.standards.attempted for after an attempt. What a paused standard has done stays on record.
func (b Binding) Attempted(repo *v1alpha1.ForgejoRepository) string {
	var all []string
	for _, marks := range b.marks(repo) {
		all = append(all, diff.Strings(marks)...)
	}
	if len(b.Paused) > 0 {
		for _, marks := range b.Resumed().marks(repo) {
			all = append(all, diff.Strings(slices.DeleteFunc(marks, func(m mark) bool { return !m.in(recordOf(repo).Attempted) }))...)
		}
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "")
}

// Kept returns the imposed values that the resource's own spec still must not undo. The absence of a standard is no
// order to do so. An exception is one, and so is an edit of that field, unless the standard is only paused.
func (b Binding) Kept(repo *v1alpha1.ForgejoRepository) (kept []v1alpha1.ImposedValue) {
	digests := map[string]string{}
	for _, v := range recordOf(repo).Imposed {
		top := TopOf(v.Field)
		if _, known := digests[top]; !known {
			digests[top] = specDigest(&repo.Spec, top)
		}
		excepted := slices.ContainsFunc(b.Exemptions, func(e Exemption) bool { return e.Standard.Name == v.Standard })
		if !excepted && (v.Spec == digests[top] || b.Paused.Named(v.Standard) != nil) {
			kept = append(kept, v)
		}
	}
	return kept
}

const (
	// violationsInList is how many of one standard's violations in one list are recorded, and maxViolations is the schema's bound.
	violationsInList, maxViolations = 8, 256
)

// Recordable returns violations as a status has them. Of several for one field, the first counts.
func Recordable(violations []v1alpha1.StandardViolation) (all []v1alpha1.StandardViolation) {
	violations = slices.Clone(violations)
	slices.SortStableFunc(violations, func(a, b v1alpha1.StandardViolation) int {
		return cmp.Or(cmp.Compare(a.Standard, b.Standard), cmp.Compare(a.Field, b.Field))
	})
	counts := map[[2]string]int{}
	for _, v := range slices.CompactFunc(violations, func(a, b v1alpha1.StandardViolation) bool { return a.Standard == b.Standard && a.Field == b.Field }) {
		group := [2]string{v.Standard, TopOf(v.Field)}
		if counts[group]++; counts[group] <= violationsInList && len(all) < maxViolations {
			all = append(all, v)
		}
	}
	return all
}
