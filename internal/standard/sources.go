package standard

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
)

// A Source says where one value of a repository's effective spec comes from.
type Source struct {
	Field string
	// Value is nil for a file, and for what is left as it is.
	Value json.RawMessage
	From  string
}

// Sources returns one for each setting and each entry of a list that a standard could give, in the order of their fields.
func (b Binding) Sources(repo *v1alpha1.ForgejoRepository) (all []Source) {
	kept := b.Kept(repo)
	e := b.Merge(&repo.Spec, kept, Facts{OwnedByUser: repo.Spec.UserRef != nil})
	if b.subject.Observed {
		e = b.Bare(Facts{OwnedByUser: repo.Spec.UserRef != nil})
	}
	for _, g := range e.Given {
		s := e.sourceOf(g)
		// Only the server tells which rules have the same branches.
		if _, isRule := g.Value.(Protection); isRule && slices.ContainsFunc(recordOf(repo).Violations, func(v v1alpha1.StandardViolation) bool {
			return v.Standard == g.Standard && v.ContestedBy != "" && TopOf(v.Field) == BranchProtections
		}) {
			s.From += ", but contested in part"
		}
		all = append(all, s)
	}
	for _, v := range kept {
		if v.Left && !slices.Contains(e.contested, v.Field) {
			all = append(all, Source{Field: v.Field, From: "left as it is, since standard " + v.Standard})
		}
	}
	for _, own := range ownValues(&repo.Spec) {
		overruled := slices.ContainsFunc(e.Contradictions(), func(v v1alpha1.StandardViolation) bool { return v.Field == own.Field })
		switch isListed := slices.ContainsFunc(all, func(s Source) bool { return s.Field == own.Field }); {
		case !isListed && overruled:
			all = append(all, Source{Field: own.Field, From: "the resource, which is overruled"})
		case !isListed || TopOf(own.Field) == BranchProtections:
			if slices.ContainsFunc(slices.Concat(e.Contradictions(), recordOf(repo).Violations), func(v v1alpha1.StandardViolation) bool {
				return v.InSpec && strings.HasPrefix(v.Field, own.Field+".")
			}) {
				own.From += ", which is overruled in part"
			}
			all = append(all, own)
		}
	}
	slices.SortStableFunc(all, func(a, b Source) int { return cmp.Compare(a.Field, b.Field) })
	return all
}

func (e *Effective) sourceOf(g Given) Source {
	s := Source{Field: g.Field, From: "default of " + g.Standard}
	if g.Required {
		s.From = "required by " + g.Standard
	}
	overruled := slices.ContainsFunc(e.Contradictions(), func(v v1alpha1.StandardViolation) bool {
		return v.Standard == g.Standard && (v.Field == g.Field || strings.HasPrefix(v.Field, g.Field+"."))
	})
	switch {
	case g.Value == nil:
		s.From += ", but contested, and left as it is"
	case overruled:
		s.From += ", over the resource"
	case !g.Adds:
		s.From += ", and in the resource"
	}
	switch value := g.Value.(type) {
	case nil, v1alpha1.RepositoryFile:
	case Protection:
		s.Value = diff.JSON(e.Guard(Guarded{Rule: v1alpha1.BranchProtection{RuleName: value.RuleName}, Within: func(name v1alpha1.RefPattern) bool { return name == value.RuleName }}))
	default:
		s.Value = diff.JSON(value)
	}
	return s
}

const fromResource = "the resource"

func ownValues(spec *v1alpha1.ForgejoRepositorySpec) (all []Source) {
	for _, field := range optionalFields[v1alpha1.ForgejoRepositorySpec]() {
		isList := slices.Contains([]string{Teams, BranchProtections, TagProtections, Labels, Files}, field)
		// A source's address can hold a credential, and says nothing of what the repository is like now.
		if value := fieldOf(spec, field); !value.IsNil() && field != "migrate" && (!isList || value.Elem().Len() == 0) {
			all = append(all, Source{field, diff.JSON(value.Interface()), fromResource})
		}
	}
	return slices.Concat(all, teams.sources(spec.Teams), branchProtections.sources(spec.BranchProtections), tagProtections.sources(spec.TagProtections),
		labels.sources(spec.Labels), files.sources(spec.Files))
}

func (l list[T]) sources(own *[]T) (all []Source) {
	for i, entry := range ptr.Deref(own, nil) {
		s := Source{Field: Entry(l.field, cmp.Or(l.key(entry), strconv.Itoa(i))), From: fromResource}
		if l.field != Files {
			s.Value = diff.JSON(entry)
		}
		all = append(all, s)
	}
	return all
}
