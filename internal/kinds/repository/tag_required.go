package repository

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// Whoever is on the list of any rule that matches a tag may change it. So a rule that can match a tag of a
// required protection loses those whom that one does not list.

// arrangeTags returns the rules that the server should have, and those of the server's that are theirs or are to be removed.
func (o *object) arrangeTags(stored []forgejo.TagProtection) (rules []tagRule, managed []forgejo.TagProtection) {
	e := o.effective
	o.patterns.Refill()
	for _, rule := range tagRulesOf(o.obj, o.owner, o.spec.TagProtections) {
		own := slices.IndexFunc(o.own.tagRules, func(other tagRule) bool { return other.pattern == rule.pattern })
		if entry := standard.Entry(tagField, rule.pattern); own >= 0 && e.Requirer(entry) == "" {
			rule = o.own.tagRules[own]
		} else {
			o.give(rule.allowList)
		}
		var has forgejo.TagProtection
		if i := slices.IndexFunc(stored, func(s forgejo.TagProtection) bool { return s.NamePattern == rule.pattern }); i >= 0 {
			has = stored[i]
		}
		rule, _ = o.narrowTags(rule, has)
		rules = append(rules, rule)
	}
	for _, has := range stored {
		isListed := slices.ContainsFunc(rules, func(rule tagRule) bool { return rule.pattern == has.NamePattern })
		if isListed || has.NamePattern == draftPattern || !e.Spares(tagField, has.NamePattern) {
			managed = append(managed, has)
		} else if rule, narrowed := o.narrowTags(tagRule{pattern: has.NamePattern}, has); narrowed {
			rules, managed = append(rules, rule), append(managed, has)
		}
	}
	return rules, managed
}

// narrowTags returns the rule without those who may not change a required protection's tags, and whether there were any.
func (o *object) narrowTags(rule tagRule, has forgejo.TagProtection) (_ tagRule, narrowed bool) {
	e, entry := o.effective, standard.Entry(tagField, rule.pattern)
	if !e.BearsOn(tagField) || e.Requirer(entry) != "" {
		return rule, false
	}
	field, own := entry+".whitelist", rule.allowList
	if e.Leaves(field) {
		rule.allowList = allowList{}
	}
	present := presentList(o, field, has)
	for _, required := range ptr.Deref(o.spec.TagProtections, nil) {
		by := e.Requirer(standard.Entry(tagField, required.NamePattern))
		if by == "" || !o.patterns.OfTags(o.server(), rule.pattern).Overlaps(o.patterns.OfTags(o.server(), required.NamePattern)) {
			continue
		}
		allowed := newAllowList(o.obj, o.owner, field, required.WhitelistUsers, required.WhitelistTeams)
		if _, contradicts := own.within(allowed); contradicts && e.IsComplete(tagField) {
			e.Overrule(by, field)
			rule.allowList, _ = own.within(allowed)
		}
		if list, changed := (allowList{cmp.Or(rule.users, present.users), cmp.Or(rule.teams, present.teams)}).within(allowed); changed {
			rule.allowList, narrowed = list, true
		}
	}
	return rule, narrowed
}

// presentList returns whom a protection lists on the server.
func presentList(o *object, field string, has forgejo.TagProtection) allowList {
	users, teams := []v1alpha1.Reference{}, []v1alpha1.TeamReference{}
	for _, name := range has.WhitelistUsernames {
		users = append(users, v1alpha1.Reference{RemoteName: v1alpha1.AccountName(name)})
	}
	for _, name := range has.WhitelistTeams {
		teams = append(teams, v1alpha1.TeamReference{RemoteName: v1alpha1.TeamName(name)})
	}
	return newAllowList(o.obj, o.owner, field, &users, &teams)
}

// within returns the list without those whom the other lacks, and whether there were any.
func (l allowList) within(allowed allowList) (_ allowList, changed bool) {
	narrow := func(list, to *reference.List) *reference.List {
		if list == nil {
			return nil
		}
		kept := slices.DeleteFunc(slices.Clone(list.Entries), func(entry *reference.Reference) bool {
			return to.EntryFor(forgejo.Account{Login: entry.Name()}) == nil
		})
		changed = changed || len(kept) < len(list.Entries)
		return &reference.List{Field: list.Field, Entries: kept}
	}
	l = allowList{narrow(l.users, allowed.users), narrow(l.teams, allowed.teams)}
	return l, changed
}
