package repository

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
)

const branchField = "branchProtections"

// branchChanges turn the server's rules into the spec's. The first rule that matches a branch governs it. After
// each write, a branch is governed as it was before or as the spec says, or else more strictly, so a crash can come anywhere.
type branchChanges struct {
	repo *object
	// wanted are in the order of the spec. stored are in that of the server, and follow the writes.
	wanted []*wantedRule
	stored []*storedRule
	// spared is the rule that stays because the default branch has no successor to it.
	spared *storedRule

	items, order diff.Diff
	// unmet is the first part of the spec that no write can bring into effect.
	unmet error
}

// A storedRule is one on the server.
type storedRule struct {
	name     string
	branches pattern.Branches
	settings forgejo.BranchRules
	// madeBy is a moment by which a recent rule had been created, on this replica's clock.
	madeBy time.Time
	// invalid means that its name cannot be read as a glob, and ignored that it is none of the spec's business.
	invalid, ignored bool
}

// A wantedRule is one that the server should have.
type wantedRule struct {
	rule     branchRule
	name     string
	branches pattern.Branches
	// stored is nil while the server lacks the rule.
	stored *storedRule
	// base has the settings that the spec leaves open: the stored rule's, or else those of its predecessor.
	base forgejo.BranchRules
	settingsChange

	// invalid means that the name cannot be read, and shadowed that earlier rules match all its branches.
	invalid, shadowed bool
	// staysBehind is set for a shadowed rule that an earlier one must get ahead of as it is created.
	staysBehind bool
	// failed means that the server's rule is not, or not where, it should be. held means that its edit waits for an earlier rule.
	failed, held bool
	// moved means that it has been given a priority ahead of all that have not.
	moved bool
}

// settings returns all that the rule should have.
func (w *wantedRule) settings() forgejo.BranchRules { return w.base.With(w.edit) }

func (o *object) guardsBranches() bool {
	return o.spec.BranchProtections != nil || len(o.effective.Protections) > 0
}

func (o *object) compareBranchRules(ctx context.Context) (c branchChanges, _ error) {
	if !o.guardsBranches() || !o.req.Compares(protectionsPiece) {
		return c, nil
	}
	c.repo, c.items = o, diff.Diff{diff.Complete(branchField)}
	o.patterns.Refill()
	if err := c.readStored(ctx); err != nil {
		return c, err
	}
	if err := c.arrange(ctx); err != nil {
		return c, err
	}
	lists := o.allowListComparer()
	for _, rule := range o.branchRules {
		if err := c.want(ctx, lists, rule); err != nil {
			return c, err
		}
	}
	c.compareOrder()
	if err := c.spareDefaultBranch(ctx); err != nil {
		return c, err
	}
	removable := c.removable()
	for _, extra := range c.extras() {
		c.items = append(c.items, removal(branchField, extra.name, slices.Contains(removable, extra)))
	}
	if o.patterns.Spent() {
		return c, problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s is left as it is on the server, because the patterns there and in the spec take too long to compare; "+
			"use fewer, shorter or simpler ones", branchField)
	}
	o.patterns.Refill() // The writes ask the same questions again.
	return c, nil
}

func (c *branchChanges) readStored(ctx context.Context) error {
	o := c.repo
	if o.untouched {
		return nil
	}
	all, err := o.read.branchRules.get(ctx, o, o.req.API().BranchProtections)
	for _, has := range all {
		if o.patterns.Spent() {
			break
		}
		stored := &storedRule{name: has.RuleName, settings: has.BranchRules}
		branches, invalid := o.patterns.OfRule(o.server(), has.RuleName) // An invalid glob matches itself.
		stored.branches, stored.invalid = branches, invalid != nil
		// The margin is for clocks that differ.
		if time.Since(has.CreatedAt) < time.Minute {
			stored.madeBy = time.Now()
		}
		c.stored = append(c.stored, stored)
	}
	return err
}

func (c *branchChanges) note(unmet error) { c.unmet = cmp.Or(c.unmet, unmet) }

func (c *branchChanges) want(ctx context.Context, lists reference.Comparer, rule branchRule) error {
	if rule.RuleName == v1alpha1.DefaultBranchRule {
		return c.wantDefault(ctx, lists, rule)
	}
	name := string(rule.RuleName)
	err := c.wantNamed(ctx, lists, rule, name, rule.predecessor)
	if stored := c.storedNamed(name); err != nil || stored == nil || rule.predecessor == nil || rule.predecessor == stored {
		return err
	}
	// The server's rule has had no effect so far.
	return c.keepAsStrict(ctx, lists, rule, name, rule.predecessor.settings)
}

// keepAsStrict gives a stored rule the settings of its predecessor, if it would otherwise allow more than that.
func (c *branchChanges) keepAsStrict(ctx context.Context, lists reference.Comparer, rule branchRule, name string, inherited forgejo.BranchRules) error {
	onTop, err := c.repo.compareBranchSettings(ctx, lists, rule, name, inherited)
	if w, whole := c.wantedNamed(name), inherited.With(onTop.edit); err == nil && w.settings().Loosens(whole) {
		taken := diff.Writes(rule.path + "inheritedSettings")
		w.edit, w.fields, c.items = whole, slices.Concat(w.fields, taken), append(c.items, taken...)
	}
	return err
}

// wantNamed compares a rule of the spec with the server's rule of this name.
func (c *branchChanges) wantNamed(ctx context.Context, lists reference.Comparer, rule branchRule, name string, predecessor *storedRule) (err error) {
	o := c.repo
	if first := c.wantedNamed(name); first != nil && first.rule.RuleName == rule.RuleName {
		return nil // It has been put ahead of ~default.
	} else if first != nil {
		return c.checkTwin(ctx, lists, rule, first)
	}
	w := &wantedRule{rule: rule, name: name, stored: c.storedNamed(name)}
	earlier := c.wanted
	c.wanted = append(c.wanted, w)
	if w.stored != nil {
		c.items = append(c.items, diff.Keeps(branchField, name))
	}
	var invalid error
	if w.branches, invalid = o.patterns.OfRule(o.server(), name); invalid != nil {
		w.invalid, w.failed = true, true
		c.note(o.invalidPattern(branchField, name, invalid))
		return nil
	}
	if base := cmp.Or(w.stored, c.standInFor(name), predecessor); base != nil {
		w.base = base.settings
	}
	if w.settingsChange, err = o.compareBranchSettings(ctx, lists, rule, name, w.base); err != nil {
		return err
	}
	w.failed = w.incomplete
	c.checkShadowed(w, earlier)
	c.note(w.unmet)
	switch {
	case w.stored != nil && c.wouldOpenUp(w, earlier) && w.settings().Loosens(w.base):
		w.edit, w.fields = forgejo.BranchRules{}, nil
	case w.stored != nil:
		c.items = append(c.items, w.fields...)
	case c.wouldOpenUp(w, earlier):
		c.wanted = earlier
	default:
		c.items = append(c.items, c.gain(w))
	}
	return nil
}

// checkTwin is for a rule that has the same branch as an earlier one, as ~default and main may. The server can have only the first.
func (c *branchChanges) checkTwin(ctx context.Context, lists reference.Comparer, rule branchRule, first *wantedRule) error {
	twin, err := c.repo.compareBranchSettings(ctx, lists, rule, first.name, first.settings())
	if twin.fields.Differs() {
		c.note(problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s has no effect, because the rules %s and %s are both for the branch %s, and %[2]s governs it; merge them into one",
			twin.fields.Fields()[0], first.rule.RuleName, rule.RuleName, first.name))
	}
	c.note(twin.unmet)
	return err
}

func (c *branchChanges) wantedNamed(name string) *wantedRule {
	return find(c.wanted, func(w *wantedRule) bool { return w.name == name })
}

func (c *branchChanges) storedNamed(name string) *storedRule {
	return find(c.stored, func(s *storedRule) bool { return s.name == name })
}

// find returns the first rule that matches, or nil.
func find[T any](rules []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(rules, match); i >= 0 {
		return rules[i]
	}
	return nil
}

// extras returns the server's rules that the spec does not have.
func (c *branchChanges) extras() []*storedRule {
	return slices.DeleteFunc(slices.Clone(c.stored), func(s *storedRule) bool { return c.wantedNamed(s.name) != nil || s.ignored })
}

// removable returns the extra rules that can go now. One that has to stay keeps those ahead of it, whose branches it would inherit.
func (c *branchChanges) removable() (rules []*storedRule) {
	var staying []pattern.Branches
	for _, extra := range slices.Backward(c.extras()) {
		if c.mayRemove(extra) && !slices.ContainsFunc(staying, extra.branches.Overlaps) {
			rules = append(rules, extra)
		} else {
			staying = append(staying, extra.branches)
		}
	}
	return rules
}

// mayRemove reports whether an extra rule can go. A rule that has failed may be its successor, even under another
// name. It then goes only if its branches all pass to rules that are as they should be, and no less strict.
func (c *branchChanges) mayRemove(extra *storedRule) bool {
	if !slices.ContainsFunc(c.wanted, func(w *wantedRule) bool { return w.failed }) {
		return extra != c.spared
	}
	var heirs []pattern.Branches
	for _, w := range c.wanted {
		if !w.mayMatch(extra.branches) {
			continue
		}
		if w.failed || w.settings().Loosens(extra.settings) {
			return false
		}
		heirs = append(heirs, w.branches)
	}
	return extra != c.spared && extra.branches.Within(heirs)
}

// mayMatch counts a name that cannot be read as meant for any branch.
func (w *wantedRule) mayMatch(branches pattern.Branches) bool {
	return w.invalid || w.branches.Overlaps(branches)
}
