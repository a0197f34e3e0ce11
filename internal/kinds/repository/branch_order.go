package repository

import (
	"cmp"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
)

const orderField = branchField + ".order"

func (c *branchChanges) hasPriorities() bool { return c.repo.server().Has(forgejo.ProtectionPriority) }

// checkShadowed finds a rule that the spec's order leaves no branch. That order is surely a mistake, and
// is not imposed on the server: the rule may be the strict one, and may govern there now.
func (c *branchChanges) checkShadowed(w *wantedRule, earlier []*wantedRule) {
	var taken []pattern.Branches
	for _, other := range earlier {
		taken = append(taken, other.branches)
	}
	w.shadowed = w.branches.Within(taken)
	if !w.shadowed || !w.rule.isOwn {
		return
	}
	overlaps := func(other *wantedRule) bool { return other.branches.Overlaps(w.branches) }
	own := find(earlier, func(other *wantedRule) bool { return other.rule.isOwn && overlaps(other) })
	first := cmp.Or(own, find(earlier, overlaps), w).rule.RuleName
	governs := w.stored != nil && c.governs(w.stored)
	// A new rule goes last, which must not leave the branches to a looser one.
	w.staysBehind = w.stored != nil && (c.hasPriorities() || !w.branches.IsPlain()) && slices.ContainsFunc(earlier, func(other *wantedRule) bool {
		return other.stored == nil && overlaps(other) && w.settings().Loosens(other.settings()) && (!governs || !other.settings().Loosens(w.settings()))
	})
	if governs && !w.staysBehind {
		c.note(problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s: the rule %s cannot govern any branch in this order, and yet does on the server, where it stands first; put it ahead of %s, or remove it",
			branchField, w.rule.RuleName, first))
		return
	}
	c.note(errShadowed(w.rule.RuleName, first))
}

// governs reports whether the rules ahead of one on the server leave it any branch.
func (c *branchChanges) governs(rule *storedRule) bool {
	var taken []pattern.Branches
	for _, other := range c.stored[:slices.Index(c.stored, rule)] {
		taken = append(taken, other.branches)
	}
	return !rule.branches.Within(taken)
}

func errShadowed(rule, by v1alpha1.RefPattern) error {
	return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s: the rule %s cannot govern any branch, because the first rule that matches does; put it ahead of %s, or remove it", branchField, rule, by)
}

// wouldOpenUp reports whether a rule that the spec leaves no branch would govern one all the same, and allow more.
// It may be further ahead on the server, and a server without priorities puts every plain name first.
func (c *branchChanges) wouldOpenUp(w *wantedRule, earlier []*wantedRule) bool {
	return w.shadowed && slices.ContainsFunc(earlier, func(other *wantedRule) bool {
		isAhead := w.branches.IsPlain() && !c.hasPriorities() || w.rule.isOwn && c.position(w) < c.position(other)
		return isAhead && other.branches.Overlaps(w.branches) && w.settings().Loosens(other.settings())
	})
}

// competes reports whether the order of two rules decides which of them governs some branch.
// A rule of the server's that is shadowed must stay so.
func (w *wantedRule) competes(other *wantedRule) bool {
	isIdle := func(w *wantedRule) bool { return w.shadowed && w.rule.isOwn && !w.staysBehind }
	return !isIdle(w) && !isIdle(other) && !w.invalid && !other.invalid && w.branches.Overlaps(other.branches)
}

// position returns where a rule stands on the server. Those that are missing come last, as they would when created.
func (c *branchChanges) position(w *wantedRule) int {
	if w.stored == nil {
		return len(c.stored) + slices.Index(c.wanted, w)
	}
	return slices.Index(c.stored, w.stored)
}

// isOvertaken reports whether the server has a later rule of the spec ahead of an earlier one, where that matters.
func (c *branchChanges) isOvertaken(earlier, later *wantedRule) bool {
	return c.position(later) < c.position(earlier) && earlier.competes(later)
}

func (c *branchChanges) compareOrder() {
	var want, has []string
	differs := false
	for i, w := range c.wanted {
		if w.stored != nil {
			want = append(want, w.name)
			differs = differs || slices.ContainsFunc(c.wanted[i+1:], func(later *wantedRule) bool { return c.isOvertaken(w, later) })
		}
	}
	for _, stored := range c.stored {
		if slices.Contains(want, stored.name) {
			has = append(has, stored.name)
		}
	}
	if len(want) > 1 {
		diff.Value(&c.order, differs, orderField, want, has)
		// Another rule may then govern a branch.
		c.order.Flag(diff.WidensAccess, orderField)
		c.items = append(c.items, c.order...)
	}
}

// toMoveAhead returns the rules that a later one has overtaken, and those that must stay ahead of them.
func (c *branchChanges) toMoveAhead() (rules []*wantedRule) {
	for i, w := range slices.Backward(c.wanted) {
		if slices.ContainsFunc(rules, w.competes) || slices.ContainsFunc(c.wanted[i+1:], func(later *wantedRule) bool { return c.isOvertaken(w, later) }) {
			rules = append(rules, w)
		}
	}
	return rules
}

// toMoveBack returns, in the spec's order, the rules that have overtaken an earlier one, and those that must stay behind them.
func (c *branchChanges) toMoveBack() (rules []*wantedRule) {
	for i, w := range c.wanted {
		if slices.ContainsFunc(rules, w.competes) || slices.ContainsFunc(c.wanted[:i], func(earlier *wantedRule) bool { return c.isOvertaken(earlier, w) }) {
			rules = append(rules, w)
		}
	}
	return rules
}
