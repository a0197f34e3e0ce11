package repository

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A required protection must hold for all its branches, whichever rule governs them. So a rule that has some of them gets its
// settings, whether the resource has that rule or only the server does. A wider rule stands behind it, and is its starting point.

// namesOf returns the names on the server that a rule stands for.
func (o *object) namesOf(ctx context.Context, rule v1alpha1.RefPattern) ([]string, error) {
	if rule != v1alpha1.DefaultBranchRule {
		return []string{string(rule)}, nil
	}
	present, next, err := o.defaultBranches(ctx)
	return slices.Compact(slices.DeleteFunc([]string{pattern.Quote(present), pattern.Quote(next)}, func(name string) bool { return name == "" })), err
}

// branchesNamed takes an invalid glob for a branch's name, as the servers do.
func (o *object) branchesNamed(name string) pattern.Branches {
	branches, _ := o.patterns.OfRule(o.server(), name)
	return branches
}

// readRequired returns each required protection under the names that it has on the server.
func (o *object) readRequired(ctx context.Context) (all []placedRule, _ error) {
	o.required = map[v1alpha1.RefPattern][]pattern.Branches{}
	for _, ruleName := range o.effective.RuleNames() {
		if o.required[ruleName] != nil {
			continue
		}
		names, err := o.namesOf(ctx, ruleName)
		if err != nil {
			return nil, err
		}
		// A paused standard's rule is not among the protections.
		p := slices.IndexFunc(o.effective.Protections, func(p standard.Protection) bool { return p.RuleName == ruleName })
		for _, name := range names {
			branches := o.branchesNamed(name)
			if o.required[ruleName] = append(o.required[ruleName], branches); p >= 0 {
				all = append(all, placedRule{branchRule: emptyRule(name), branches: []pattern.Branches{branches}, standard: o.effective.Protections[p].Standard, requiredAs: ruleName})
			}
		}
	}
	return all, nil
}

func emptyRule(name string) branchRule {
	return branchRule{BranchProtection: &v1alpha1.BranchProtection{RuleName: v1alpha1.RefPattern(name)}, path: standard.Entry(branchField, name) + "."}
}

// A placedRule is one whose place in the order is being found.
type placedRule struct {
	branchRule
	// branches has two entries for ~default while that changes.
	branches []pattern.Branches
	// standard and requiredAs are set for the rule of a required protection itself.
	standard   string
	requiredAs v1alpha1.RefPattern
	// shadowedBy is set for a rule of the server's that governs no branch, because that one is ahead of it.
	shadowedBy *storedRule
}

// mustMeet reports whether a rule has to be as strict as a required one. One that shares only some
// of its branches has, since no pattern stands for just those, and going behind could weaken them.
func mustMeet(rule pattern.Branches, required []pattern.Branches) bool {
	return rule.Within(required) || slices.ContainsFunc(required, func(r pattern.Branches) bool { return rule.MayGovern(r) && !r.Within([]pattern.Branches{rule}) })
}

func (r placedRule) mustMeet(required placedRule) bool {
	return slices.ContainsFunc(r.branches, func(b pattern.Branches) bool { return mustMeet(b, required.branches) })
}

func (r placedRule) isWithin(other placedRule) bool {
	return slices.ContainsFunc(r.branches, func(b pattern.Branches) bool { return b.Within(other.branches) })
}

func (r placedRule) isSameAs(other placedRule) bool { return r.isWithin(other) && other.isWithin(r) }

func (r placedRule) overlaps(other placedRule) bool {
	return slices.ContainsFunc(r.branches, func(b pattern.Branches) bool { return slices.ContainsFunc(other.branches, b.Overlaps) })
}

func (r placedRule) entry() string { return standard.Entry(branchField, string(r.RuleName)) }

// arrange gives the repository its rules in the order that the server should have them. The server's must have been read.
func (c *branchChanges) arrange(ctx context.Context) error {
	o := c.repo
	if o.branchRules = o.own.branchRules; o.effective.IsComplete(branchField) && !o.effective.BearsOn(branchField) {
		return nil
	}
	required, err := o.readRequired(ctx)
	if err != nil {
		return err
	}
	listed, err := c.listed(ctx)
	if err != nil {
		return err
	}
	listed = c.withoutIdle(listed, required)
	all := slices.Concat(listed, c.staying(listed, required))
	// What a standard has left keeps its place.
	left := slices.DeleteFunc(slices.Clone(all), func(rule placedRule) bool { return !o.effective.Leaves(rule.entry()) })
	var ahead, behind []placedRule
	for _, rule := range all {
		// A rule that stands behind one with all the required branches has none of them, and must not get any.
		shares := func(required placedRule) bool {
			isCovered := slices.ContainsFunc(behind, required.isWithin) || !rule.isWithin(required) && slices.ContainsFunc(ahead, required.isWithin)
			return rule.mustMeet(required) && (rule.isSameAs(required) || !isCovered)
		}
		within, staysIdle := slices.IndexFunc(required, shares), rule.shadowedBy != nil && !slices.ContainsFunc(required, rule.isSameAs)
		if staysIdle || within < 0 && !slices.ContainsFunc(left, shares) {
			rule.isBehind = true
			behind = append(behind, rule)
			continue
		}
		if rule.shadowedBy != nil {
			rule.predecessor = rule.shadowedBy
		}
		if ahead = insertAhead(ahead, rule); within >= 0 && rule.isOwn && slices.ContainsFunc(behind, rule.overlaps) {
			o.effective.Impose(required[within].standard, rule.entry())
		}
	}
	for _, rule := range required {
		if i := slices.IndexFunc(ahead, rule.isSameAs); i < 0 {
			ahead = insertAhead(ahead, c.inherit(rule, slices.Concat(ahead, behind)))
			o.effective.Impose(rule.standard, rule.entry())
		} else if !ahead[i].isOwn {
			o.effective.Impose(rule.standard, ahead[i].entry())
		}
	}
	o.branchRules = nil
	for _, rule := range slices.Concat(ahead, behind) {
		o.branchRules = append(o.branchRules, rule.branchRule)
	}
	return nil
}

// withoutIdle drops a rule of the resource's that its spec leaves no branch, if that would take a required rule's place ahead of the others.
func (c *branchChanges) withoutIdle(listed, required []placedRule) (kept []placedRule) {
	for _, rule := range listed {
		isLeft := func(s *storedRule) bool {
			return c.repo.effective.Leaves(standard.Entry(branchField, s.name)) && rule.isSameAs(placedRule{branches: []pattern.Branches{s.branches}})
		}
		first := slices.IndexFunc(kept, func(earlier placedRule) bool { return rule.isWithin(earlier) && !earlier.isWithin(rule) })
		if rule.isOwn && first >= 0 && (slices.ContainsFunc(required, rule.isSameAs) || slices.ContainsFunc(c.stored, isLeft)) {
			c.note(errShadowed(rule.RuleName, kept[first].RuleName))
			continue
		}
		kept = append(kept, rule)
	}
	return kept
}

// insertAhead puts a rule before the first that would leave it no branch.
func insertAhead(rules []placedRule, rule placedRule) []placedRule {
	at := slices.IndexFunc(rules, func(other placedRule) bool { return rule.isWithin(other) && !other.isWithin(rule) })
	if at < 0 {
		at = len(rules)
	}
	return slices.Insert(rules, at, rule)
}

// listed returns the resource's rules, or else the standards' defaults.
func (c *branchChanges) listed(ctx context.Context) (all []placedRule, _ error) {
	o, rules := c.repo, c.repo.own.branchRules
	if !o.effective.IsComplete(branchField) {
		rules = branchRulesOf(o.obj, o.owner, o.spec.BranchProtections)
	}
	for _, rule := range rules {
		names, err := o.namesOf(ctx, rule.RuleName)
		if err != nil {
			return nil, err
		}
		if rule.isOwn {
			all = append(all, placedRule{branchRule: rule})
		}
		for _, name := range names {
			switch branches := o.branchesNamed(name); {
			case rule.isOwn:
				all[len(all)-1].branches = append(all[len(all)-1].branches, branches)
			case !slices.ContainsFunc(all, isNamed(name)):
				for _, list := range []allowList{rule.push, rule.force, rule.merge, rule.approve} {
					o.give(list)
				}
				all = insertAhead(all, placedRule{branchRule: c.renamed(rule, name, branches), branches: []pattern.Branches{branches}})
			}
		}
	}
	return all, nil
}

func isNamed(name string) func(placedRule) bool {
	return func(rule placedRule) bool { return string(rule.RuleName) == name }
}

// renamed returns a standard's rule with another rule's settings.
func (c *branchChanges) renamed(rule branchRule, name string, branches pattern.Branches) branchRule {
	rule.BranchProtection = new(*rule.BranchProtection)
	rule.RuleName, rule.path, rule.isOwn, rule.isBehind = v1alpha1.RefPattern(name), emptyRule(name).path, false, false
	rule.predecessor = find(c.stored, func(s *storedRule) bool { return branches.Within([]pattern.Branches{s.branches}) })
	return rule
}

// inherit keeps a required protection from weakening its branches: it starts from the rule that would govern them otherwise.
func (c *branchChanges) inherit(required placedRule, others []placedRule) placedRule {
	from := required.branchRule
	if i := slices.IndexFunc(others, required.isWithin); i >= 0 {
		from = others[i].branchRule
	}
	required.branchRule = c.renamed(from, string(required.RuleName), required.branches[0])
	return required
}

// staying returns the server's other rules that must not be removed, as rules that ask for nothing.
func (c *branchChanges) staying(listed, required []placedRule) (all []placedRule) {
	for _, s := range c.stored {
		rule := placedRule{branchRule: emptyRule(s.name), branches: []pattern.Branches{s.branches}}
		if first := find(c.stored, func(other *storedRule) bool { return s.branches.Within([]pattern.Branches{other.branches}) }); first != s {
			rule.shadowedBy = first
		}
		standsIn := slices.ContainsFunc(slices.Concat(listed, required), func(other placedRule) bool { return pattern.IsAlias(s.name, string(other.RuleName)) }) ||
			slices.ContainsFunc(c.stored, func(other *storedRule) bool { return pattern.IsAlias(s.name, other.name) })
		isDefault := func(other placedRule) bool {
			return other.RuleName == v1alpha1.DefaultBranchRule && rule.isSameAs(other)
		}
		switch {
		case standsIn, !c.repo.effective.Spares(branchField, s.name), slices.ContainsFunc(listed, isNamed(s.name)), slices.ContainsFunc(listed, isDefault):
		case s.invalid:
			s.ignored = true
		default:
			all = append(all, rule)
		}
	}
	return all
}

// guarded returns a copy of a rule, with all that is required of the branches that it has under this name.
func (o *object) guarded(rule branchRule, name string, has forgejo.BranchRules) branchRule {
	before := rule.BranchProtection
	if !o.effective.BearsOn(branchField) {
		rule.BranchProtection = new(*before)
		return rule
	}
	branches := o.branchesNamed(name)
	after := o.effective.Guard(standard.Guarded{
		Rule: *before, IsOwn: rule.isOwn, Approvals: ptr.Deref(has.RequiredApprovals, 0), Checks: has.StatusCheckContexts,
		Within: func(required v1alpha1.RefPattern) bool {
			// A plain name is no safer for being behind: some servers put it first, and it may differ in letter case.
			return branches.Within(o.required[required]) || (!rule.isBehind || branches.IsPlain()) && mustMeet(branches, o.required[required])
		},
		Beyond: func(required v1alpha1.RefPattern) bool { return !branches.Within(o.required[required]) },
	})
	anew := branchRulesOf(o.obj, o.owner, &[]v1alpha1.BranchProtection{after})[0]
	follow := func(list *allowList, to allowList, sameUsers, sameTeams bool) {
		if !sameUsers {
			list.users = o.give(allowList{users: to.users}).users
		}
		if !sameTeams {
			list.teams = o.give(allowList{teams: to.teams}).teams
		}
	}
	follow(&rule.push, anew.push, after.PushWhitelistUsers == before.PushWhitelistUsers, after.PushWhitelistTeams == before.PushWhitelistTeams)
	follow(&rule.force, anew.force, after.ForcePushAllowlistUsers == before.ForcePushAllowlistUsers, after.ForcePushAllowlistTeams == before.ForcePushAllowlistTeams)
	follow(&rule.merge, anew.merge, after.MergeWhitelistUsers == before.MergeWhitelistUsers, after.MergeWhitelistTeams == before.MergeWhitelistTeams)
	follow(&rule.approve, anew.approve, after.ApprovalsWhitelistUsers == before.ApprovalsWhitelistUsers, after.ApprovalsWhitelistTeams == before.ApprovalsWhitelistTeams)
	rule.BranchProtection = &after
	return rule
}
