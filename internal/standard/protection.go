package standard

import (
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A Protection is a required branch protection.
type Protection struct {
	Standard string
	v1alpha1.BranchProtection
	// Open are the [loopholes] that the standard's defaults mention, and so leave to each repository.
	Open []string
}

// loopholes are the ways past a protection, each with the value that closes it. A required protection closes those that
// its standard does not mention: approvals are worth nothing on a branch that takes pushes.
var loopholes = v1alpha1.BranchProtection{EnablePush: new(false), EnableForcePush: new(false), UnprotectedFilePatterns: new("")}

func protectionsOf(standards Set) (all []Protection) {
	for _, s := range standards {
		all = append(all, s.protections...)
	}
	return all
}

// leftOpen returns [Protection.Open] for each required protection.
func (s *Standard) leftOpen() [][]string {
	open := make([][]string, len(s.required.BranchProtections))
	for i, rule := range s.required.BranchProtections {
		at := slices.IndexFunc(s.defaults.BranchProtections, func(other v1alpha1.BranchProtection) bool { return other.RuleName == rule.RuleName })
		for _, field := range protectionFields {
			if at >= 0 && !fieldOf(&loopholes, field).IsNil() && !fieldOf(&s.defaults.BranchProtections[at], field).IsNil() {
				open[i] = append(open[i], field)
			}
		}
	}
	return open
}

// noteProtections finds what the specs alone tell: the contradictions of rules that surely have the same branch.
func (e *Effective) noteProtections() {
	defaultBranch := v1alpha1.RefPattern(ptr.Deref(e.Spec.DefaultBranch, ""))
	plain := func(name v1alpha1.RefPattern) v1alpha1.RefPattern {
		if name == defaultBranch {
			return v1alpha1.DefaultBranchRule
		}
		return name
	}
	for _, p := range e.Protections {
		field := Entry(BranchProtections, string(p.RuleName))
		// Even a rule that the resource has word for word is now put first, and closes its loopholes.
		e.Given = append(e.Given, Given{Field: field, Standard: p.Standard, Required: true, Value: p, Adds: true})
	}
	for _, rule := range ptr.Deref(e.own.BranchProtections, nil) {
		e.Guard(Guarded{Rule: rule, IsOwn: true, Within: func(name v1alpha1.RefPattern) bool { return plain(name) == plain(rule.RuleName) }})
	}
}

// RuleNames returns the names that [Guarded.Within] is asked about.
func (e *Effective) RuleNames() (names []v1alpha1.RefPattern) {
	for _, p := range protectionsOf(e.standards) {
		names = append(names, p.RuleName)
	}
	return names
}

// A Guarded is a rule for branches that required protections may bear on.
type Guarded struct {
	Rule v1alpha1.BranchProtection
	// IsOwn means that the rule is the resource's.
	IsOwn bool
	// Within reports whether it must be as strict as a required rule with this name.
	Within func(v1alpha1.RefPattern) bool
	// Beyond, if set, reports whether it has other branches too. Nothing must then be taken from those, or given.
	Beyond func(v1alpha1.RefPattern) bool
	// Approvals and Checks are what the server's rule has. A standard only raises and adds to them.
	Approvals int64
	Checks    []string
}

// Guard returns the rule with all that is required of its branches. A field that it leaves as it is keeps its pointer.
func (e *Effective) Guard(g Guarded) v1alpha1.BranchProtection {
	m := ruleMerger{Effective: e, Guarded: g, result: g.Rule, path: Entry(BranchProtections, string(g.Rule.RuleName)) + ".", requirers: map[string]string{}}
	for _, p := range slices.Concat(e.Protections, protectionsOf(e.paused)) {
		if g.Within(p.RuleName) {
			m.required = append(m.required, p)
		}
	}
	for _, field := range protectionFields {
		if g.IsOwn && e.Leaves(m.path+field) {
			fieldOf(&m.result, field).SetZero()
		}
		switch demands := m.demands(field); field {
		case "requiredApprovals":
			m.raiseApprovals(withoutPaused(e, demands))
		case "statusCheckContexts":
			m.addChecks(withoutPaused(e, demands))
		default:
			m.set(field, demands)
		}
	}
	m.dropIneffective()
	return m.result
}

// A ruleMerger works out the result of [Effective.Guard].
type ruleMerger struct {
	*Effective
	Guarded
	// required are the protections that the rule is within, with those of paused standards.
	required []Protection

	result v1alpha1.BranchProtection
	path   string
	// requirers has the first standard that asks for each field. It is there for a contested field too.
	requirers map[string]string
}

func (m *ruleMerger) demands(field string) (demands []demand[reflect.Value]) {
	closed := fieldOf(&loopholes, field)
	for _, p := range m.required {
		mentions := func(other Protection) bool {
			return other.Standard == p.Standard && !fieldOf(&other.BranchProtection, field).IsNil()
		}
		if value := fieldOf(&p.BranchProtection, field); !value.IsNil() {
			if m.Beyond == nil || !m.Beyond(p.RuleName) || onlyTightens(field, value) {
				demands = append(demands, demand[reflect.Value]{p.Standard, value})
			}
		} else if !closed.IsNil() && !slices.Contains(p.Open, field) && !slices.ContainsFunc(m.required, mentions) {
			demands = append(demands, demand[reflect.Value]{p.Standard, closed})
		}
	}
	return demands
}

// strictWhenOn are the flags of a protection that only ever ask for more.
var strictWhenOn = []string{
	"requireSignedCommits", "enableStatusCheck", "applyToAdmins", "dismissStaleApprovals", "ignoreStaleApprovals",
	"blockOnRejectedReviews", "blockOnOfficialReviewRequests", "blockOnOutdatedBranch",
}

// onlyTightens reports whether a required value makes no rule weaker, whatever that has.
func onlyTightens(field string, value reflect.Value) bool {
	return field == "requiredApprovals" || field == "statusCheckContexts" || same(value, fieldOf(&loopholes, field)) || slices.Contains(strictWhenOn, field) && isOn(value)
}

func (m *ruleMerger) overrule(standard, field string) {
	if m.IsOwn {
		m.Overrule(standard, m.path+field)
	}
}

func (m *ruleMerger) set(field string, demands []demand[reflect.Value]) {
	demands, contested := settle(m.Effective, m.path+field, true, demands, sameNames)
	if len(demands) == 0 {
		return
	}
	m.requirers[field] = demands[0].standard
	own, result := fieldOf(&m.Rule, field), fieldOf(&m.result, field)
	if contested {
		if result.SetZero(); m.IsOwn && !own.IsNil() {
			m.Impose(demands[0].standard, m.path+field)
		}
		return
	}
	result.Set(demands[0].value)
	for _, d := range demands {
		if !own.IsNil() && !sameNames(own, d.value) {
			m.overrule(d.standard, field)
		}
	}
}

func (m *ruleMerger) raiseApprovals(demands []demand[reflect.Value]) {
	if len(demands) == 0 {
		return
	}
	own, approvals := m.Rule.RequiredApprovals, ptr.Deref(m.result.RequiredApprovals, m.Approvals)
	for _, d := range demands {
		least := d.value.Elem().Int()
		if own != nil && *own < least {
			m.overrule(d.standard, "requiredApprovals")
			approvals = max(approvals, m.Approvals)
		}
		approvals = max(approvals, least)
	}
	m.result.RequiredApprovals = &approvals
}

func (m *ruleMerger) addChecks(demands []demand[reflect.Value]) {
	field := m.path + "statusCheckContexts"
	own, has := m.result.StatusCheckContexts, m.Checks
	var added []string
	for _, d := range demands {
		for _, check := range *d.value.Interface().(*[]string) {
			added = append(added, check)
			if m.IsOwn && own != nil && !slices.Contains(*own, check) {
				m.Impose(d.standard, Entry(field, check))
			}
		}
	}
	if m.IsOwn && own != nil {
		added = append(added, slices.DeleteFunc(slices.Clone(has), func(check string) bool { return !m.Leaves(Entry(field, check)) })...)
	}
	if len(added) == 0 {
		return
	}
	checks := slices.Clone(ptr.Deref(own, has))
	for _, check := range slices.Sorted(slices.Values(added)) {
		if !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	m.result.StatusCheckContexts = &checks
}

// dropIneffective drops the fields that need a switch which standards have off, or contest. Some of them would turn it on.
func (m *ruleMerger) dropIneffective() {
	for _, s := range switches {
		standard := m.requirers[s.name]
		if standard == "" || isOn(fieldOf(&m.result, s.name)) {
			continue
		}
		for _, field := range s.dependents {
			if result := fieldOf(&m.result, field); isOn(result) {
				result.SetZero()
			}
			if m.requirers[field] == "" && isOn(fieldOf(&m.Rule, field)) {
				m.overrule(standard, field)
			}
		}
	}
}
