package standard

import (
	"reflect"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A rank says where a setting's value comes from. The higher wins.
type rank int

const (
	unset rank = iota
	byDefault
	byResource
	byRequirement
)

var mergeSettings = []string{
	"allowMergeCommits", "allowRebase", "allowRebaseExplicit", "allowSquashMerge", "allowFastForwardOnlyMerge", "allowRebaseUpdate", "allowManualMerge",
	"autodetectManualMerge", "defaultUpdateStyle", "defaultDeleteBranchAfterMerge", "defaultAllowMaintainerEdit", "ignoreWhitespaceConflicts", "defaultMergeStyle",
}

// units has each unit's switch with the fields that cannot be set while it is off. Some of them would turn it on.
var units = []struct {
	name       string
	dependents []string
}{
	{"hasIssues", []string{"internalTracker", "externalTracker"}},
	{"hasWiki", []string{"externalWiki", "globallyEditableWiki"}},
	{"hasPullRequests", mergeSettings},
}

func demandsFor(standards Set, field string, of func(*Standard) *v1alpha1.RepositoryRules) (demands []demand[reflect.Value]) {
	for _, s := range standards {
		if value := fieldOf(of(s), field); !value.IsNil() {
			demands = append(demands, demand[reflect.Value]{s.Name, value})
		}
	}
	return demands
}

func requiredOf(s *Standard) *v1alpha1.RepositoryRules { return &s.required }
func defaultsOf(s *Standard) *v1alpha1.RepositoryRules { return &s.defaults }

func (e *Effective) mergeSettings(standards Set) {
	e.mergeSetting(standards, "hasPullRequests")
	pullRequests := e.Spec.HasPullRequests
	takesMerges := !e.facts.Mirror && (pullRequests == nil && !e.facts.PullRequestsOff || pullRequests != nil && *pullRequests)
	if !takesMerges && e.rankOf("hasPullRequests") == byDefault && slices.ContainsFunc(mergeSettings, e.isOwn) {
		e.drop("hasPullRequests")
		takesMerges = !e.facts.Mirror && !e.facts.PullRequestsOff
	}
	for _, field := range settings {
		if field != "hasPullRequests" && (takesMerges || !slices.Contains(mergeSettings, field)) {
			e.mergeSetting(standards, field)
		}
	}
	for _, unit := range units {
		for _, dependent := range unit.dependents {
			e.reconcileSwitch(unit.name, dependent)
		}
	}
	if style := e.Spec.DefaultMergeStyle; style != nil {
		e.reconcileSwitch(allowedBy[*style], "defaultMergeStyle")
	}
	for _, earlier := range e.earlier {
		if field := fieldOf(&e.Spec, earlier.Field); field.IsValid() && e.Requirer(earlier.Field) == "" {
			field.SetZero()
		}
	}
}

func (e *Effective) isOwn(field string) bool { return !fieldOf(e.own, field).IsNil() }

func (e *Effective) mergeSetting(standards Set, field string) {
	if e.facts.Mirror && field == "hasPullRequests" {
		return
	}
	own, effective := fieldOf(e.own, field), fieldOf(&e.Spec, field)
	demands, required := demandsFor(standards, field, requiredOf), true
	if len(demands) == 0 && own.IsNil() && e.withDefaults {
		demands, required = demandsFor(standards, field, defaultsOf), false
	}
	demands, contested := settle(e, field, required, demands, same)
	if len(demands) == 0 {
		return
	} else if contested {
		effective.SetZero()
		e.Impose(demands[0].standard, field)
		return
	}
	effective.Set(demands[0].value)
	adds := !same(own, effective)
	for _, d := range demands {
		e.Given = append(e.Given, Given{Field: field, Standard: d.standard, Required: required, Value: d.value.Interface(), Adds: adds})
		if adds && !own.IsNil() {
			e.Overrule(d.standard, field)
		}
	}
	if !adds {
		e.agreed = append(e.agreed, field)
	}
}

func (e *Effective) rankOf(field string) rank {
	switch {
	case fieldOf(&e.Spec, field).IsNil():
		return unset
	case e.Requirer(field) != "":
		return byRequirement
	case e.isOwn(field):
		return byResource
	default:
		return byDefault
	}
}

// reconcileSwitch drops the weaker of a switch that is off and a field that needs it on.
func (e *Effective) reconcileSwitch(name, dependent string) {
	if flag := fieldOf(&e.Spec, name); !flag.IsValid() || !isFalse(flag) || e.rankOf(dependent) == unset {
		return
	}
	switch off, on := e.rankOf(name), e.rankOf(dependent); {
	case off < on:
		e.drop(name)
	case on == byResource && off == byRequirement:
		e.Overrule(e.Requirer(name), dependent)
		e.drop(dependent)
	case on == byDefault:
		e.drop(dependent)
	}
}

func (e *Effective) drop(field string) {
	fieldOf(&e.Spec, field).SetZero()
	e.Given = slices.DeleteFunc(e.Given, func(g Given) bool { return g.Field == field })
}
