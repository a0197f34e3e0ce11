package standard

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A list says how the entries of one of a spec's lists are merged.
type list[T any] struct {
	field string
	of    func(*v1alpha1.RepositoryRules) []T
	// key is "" for an entry that no standard can name.
	key func(T) string
	// join returns the entry that does justice to two standards, if there is one. It is nil if they must be equal.
	join func(a, b T) (T, bool)
	// impose returns the resource's entry under a required one, and whether the two agree.
	impose func(required, own T) (T, bool)
	// onlyDefaults leaves out what is required.
	onlyDefaults bool
}

var (
	teams = list[v1alpha1.TeamReference]{
		field: Teams, of: func(r *v1alpha1.RepositoryRules) []v1alpha1.TeamReference { return r.Teams }, key: teamName,
		impose: func(_, own v1alpha1.TeamReference) (v1alpha1.TeamReference, bool) { return own, true },
	}
	branchProtections = list[v1alpha1.BranchProtection]{
		field: BranchProtections, of: func(r *v1alpha1.RepositoryRules) []v1alpha1.BranchProtection { return r.BranchProtections },
		key: func(rule v1alpha1.BranchProtection) string { return string(rule.RuleName) }, onlyDefaults: true,
	}
	tagProtections = list[v1alpha1.TagProtection]{
		field: TagProtections, of: func(r *v1alpha1.RepositoryRules) []v1alpha1.TagProtection { return r.TagProtections },
		key: func(rule v1alpha1.TagProtection) string { return rule.NamePattern }, impose: imposeTagProtection,
	}
	labels = list[v1alpha1.Label]{
		field: Labels, of: func(r *v1alpha1.RepositoryRules) []v1alpha1.Label { return r.Labels },
		key: func(label v1alpha1.Label) string { return strings.ToLower(label.Name) }, join: joinLabels, impose: imposeLabel,
	}
	files = list[v1alpha1.RepositoryFile]{
		field: Files, of: func(r *v1alpha1.RepositoryRules) []v1alpha1.RepositoryFile { return r.Files },
		key: func(file v1alpha1.RepositoryFile) string { return string(file.Path) }, impose: imposeFile,
	}
)

func (e *Effective) mergeLists(standards Set) {
	unless := func(meaningless bool) Set {
		if meaningless {
			return nil
		}
		return standards
	}
	own, facts := e.own, e.facts
	e.Spec.Teams = teams.merge(e, own.Teams, unless(facts.OwnedByUser))
	// A default could undo what a paused standard has required of the same branches.
	e.Spec.BranchProtections = branchProtections.merge(e, own.BranchProtections, unless(facts.Archived || len(protectionsOf(e.paused)) > 0))
	e.Spec.TagProtections = tagProtections.merge(e, own.TagProtections, unless(facts.Archived))
	e.Spec.Labels = labels.merge(e, own.Labels, unless(facts.Archived))
	e.Spec.Files = files.merge(e, own.Files, unless(facts.Archived || facts.Mirror || facts.Empty))
	e.dropClashingRenames()
}

// demands returns the standards' entries by key.
func (l list[T]) demands(standards Set, rules func(*Standard) *v1alpha1.RepositoryRules) (keys []string, byKey map[string][]demand[T]) {
	byKey = map[string][]demand[T]{}
	for _, s := range standards {
		for _, entry := range l.of(rules(s)) {
			key := l.key(entry)
			if byKey[key] == nil {
				keys = append(keys, key)
			}
			byKey[key] = append(byKey[key], demand[T]{s.Name, entry})
		}
	}
	return keys, byKey
}

// merge returns the resource's entries in their order, followed by those that standards add.
func (l list[T]) merge(e *Effective, own *[]T, standards Set) *[]T {
	var merged []T
	if own != nil {
		merged = slices.Clone(*own)
	}
	var required []string
	if !l.onlyDefaults {
		var demands map[string][]demand[T]
		required, demands = l.demands(standards, requiredOf)
		for _, key := range required {
			merged = l.add(e, merged, key, true, demands[key])
		}
	}
	if own == nil && e.withDefaults {
		keys, demands := l.demands(standards, defaultsOf)
		for _, key := range keys {
			if !slices.Contains(required, key) {
				merged = l.add(e, merged, key, false, demands[key])
			}
		}
	}
	// Teams and rules for branches keep their places, by which their references are found.
	if l.field != Teams && !l.onlyDefaults {
		merged = slices.DeleteFunc(merged, func(entry T) bool {
			field := Entry(l.field, l.key(entry))
			return e.Leaves(field) && e.Requirer(field) == ""
		})
	}
	if own == nil && len(merged) == 0 {
		return nil
	}
	return new(append([]T{}, merged...))
}

func (l list[T]) add(e *Effective, merged []T, key string, required bool, demands []demand[T]) []T {
	field, join := Entry(l.field, key), l.join
	if join == nil {
		join = func(a, b T) (T, bool) { return a, reflect.DeepEqual(a, b) }
	}
	demands, contested := settle(e, field, required, demands, func(a, b T) bool { _, ok := join(a, b); return ok })
	if len(demands) == 0 {
		return merged
	} else if contested {
		e.Impose(demands[0].standard, field)
		return merged
	}
	at := slices.IndexFunc(merged, func(entry T) bool { return l.key(entry) == key })
	entry := demands[0].value
	for _, d := range demands {
		entry, _ = join(entry, d.value)
		adds := true
		if at < 0 {
			e.Impose(d.standard, field)
		} else if imposed, agrees := l.impose(d.value, merged[at]); !agrees {
			e.Overrule(d.standard, field)
		} else {
			adds, e.agreed = !reflect.DeepEqual(imposed, merged[at]), append(e.agreed, field)
		}
		e.Given = append(e.Given, Given{Field: field, Standard: d.standard, Required: required, Value: d.value, Adds: adds})
	}
	if at < 0 {
		return append(merged, entry)
	}
	merged[at], _ = l.impose(entry, merged[at])
	return merged
}

// overlay returns a where that is set, and otherwise b. It clears agrees if both are set and differ.
func overlay[T comparable](a, b *T, agrees *bool) *T {
	*agrees = *agrees && (a == nil || b == nil || *a == *b)
	return cmp.Or(a, b)
}

func joinLabels(a, b v1alpha1.Label) (v1alpha1.Label, bool) {
	joined, agrees := imposeLabel(a, b)
	return joined, agrees && (a.RenamedFrom == "" || b.RenamedFrom == "" || a.RenamedFrom == b.RenamedFrom)
}

func imposeLabel(required, own v1alpha1.Label) (v1alpha1.Label, bool) {
	agrees := required.Name == own.Name && required.Color == plainColor(own.Color)
	if !agrees {
		own.Name, own.Color = required.Name, required.Color
	}
	own.Description = overlay(required.Description, own.Description, &agrees)
	own.Exclusive = overlay(required.Exclusive, own.Exclusive, &agrees)
	own.Archived = overlay(required.Archived, own.Archived, &agrees)
	own.RenamedFrom = cmp.Or(required.RenamedFrom, own.RenamedFrom)
	return own, agrees
}

// dropClashingRenames keeps a resource from renaming a standard's label away, and a standard from renaming a resource's.
func (e *Effective) dropClashingRenames() {
	if e.Spec.Labels == nil {
		return
	}
	all := *e.Spec.Labels
	given := func(label v1alpha1.Label) bool {
		return slices.ContainsFunc(e.Given, func(g Given) bool { return g.Field == Entry(Labels, labels.key(label)) })
	}
	for i, label := range all {
		clashes := func(other v1alpha1.Label) bool {
			return other.Name == label.RenamedFrom && (given(label) || given(other))
		}
		if label.RenamedFrom != "" && slices.ContainsFunc(all, clashes) {
			all[i].RenamedFrom = ""
		}
	}
}

// imposeFile lets the resource have its way with a file that only has to be created.
func imposeFile(required, own v1alpha1.RepositoryFile) (v1alpha1.RepositoryFile, bool) {
	if required.Policy == v1alpha1.FileCreate || own.Content == required.Content && own.Policy != v1alpha1.FileCreate {
		return own, true
	}
	return required, false
}

func imposeTagProtection(required, own v1alpha1.TagProtection) (v1alpha1.TagProtection, bool) {
	agrees := (own.WhitelistUsers == nil || sameNames(reflect.ValueOf(own.WhitelistUsers), reflect.ValueOf(required.WhitelistUsers))) &&
		(own.WhitelistTeams == nil || sameNames(reflect.ValueOf(own.WhitelistTeams), reflect.ValueOf(required.WhitelistTeams)))
	return required, agrees
}

// sameNames is [same] for fields that are set, and that may be lists of users or teams in any order and letter case.
func sameNames(a, b reflect.Value) bool {
	switch list := a.Interface().(type) {
	case *[]v1alpha1.Reference:
		return slices.Equal(namesIn(*list, userName), namesIn(*b.Interface().(*[]v1alpha1.Reference), userName))
	case *[]v1alpha1.TeamReference:
		return slices.Equal(namesIn(*list, teamName), namesIn(*b.Interface().(*[]v1alpha1.TeamReference), teamName))
	default:
		return same(a, b)
	}
}
