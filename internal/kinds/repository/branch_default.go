package repository

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
)

const defaultBranchField = "defaultBranch"

// defaultBranches returns the server's default branch, and the one that it should have. Either may be empty.
func (o *object) defaultBranches(ctx context.Context) (present, next string, _ error) {
	if present = o.has.DefaultBranch; present == "" {
		// The reply to the copy of a template lacks it.
		has, err := o.req.API().RepositoryByID(ctx, o.has.ID)
		if err != nil {
			return "", "", err
		}
		present = has.DefaultBranch
	}
	return present, cmp.Or(ptr.Deref(o.spec.DefaultBranch, ""), present), nil
}

// wantDefault is wantNamed for ~default. While the spec names another default branch than the server, that stands for both.
func (c *branchChanges) wantDefault(ctx context.Context, lists reference.Comparer, rule branchRule) error {
	o := c.repo
	present, next, err := o.defaultBranches(ctx)
	if err != nil {
		return err
	}
	if next == "" {
		return problem.Transient(v1alpha1.ReasonDependencyNotReady, "the repository has no default branch for the rule %s; push one, or set spec.defaultBranch", rule.RuleName)
	}
	guard := find(c.stored, func(s *storedRule) bool { return s.branches.Overlaps(pattern.Named(present)) })
	present, next = pattern.Quote(cmp.Or(present, next)), pattern.Quote(next)

	// After a switch on the server, only the fingerprints tell which rule has the settings that the spec leaves open.
	known := o.req.Comparer().Known
	predecessor := cmp.Or(find(c.stored, func(s *storedRule) bool { return known.Match(meansDefault(s.name)) }), c.storedNamed(present))
	names := slices.Compact([]string{present, next})
	if present != next && guard != nil && guard != predecessor {
		// The branch is the default one by drift, and must not be opened up until that is corrected.
		base := cmp.Or(predecessor, &storedRule{}).settings
		change, err := o.compareBranchSettings(ctx, lists, rule, present, base)
		if err != nil {
			return err
		} else if base.With(change.edit).Loosens(guard.settings) {
			names = names[1:]
		}
	}
	for _, name := range names {
		if err := c.wantDefaultOn(ctx, lists, rule, name, predecessor); err != nil {
			return err
		}
	}
	if successor := c.wantedNamed(present); predecessor != nil && predecessor.name != next && successor != nil && successor.stored != nil && !successor.fields.Differs() {
		predecessor = successor.stored
	}
	if predecessor != nil {
		c.items = append(c.items, meansDefault(predecessor.name))
	}
	return nil
}

// wantDefaultOn applies ~default to one branch. What the spec leaves open stays on a server's rule for good, so
// the moves of ~default must never carry a permission from one of the spec's rules over to another.
func (c *branchChanges) wantDefaultOn(ctx context.Context, lists reference.Comparer, rule branchRule, name string, predecessor *storedRule) error {
	if c.literalRule(name) != nil {
		return c.wantBesideLiteral(ctx, lists, rule, name)
	}
	stored := c.storedNamed(name)
	if predecessor == nil || predecessor == stored {
		return c.wantNamed(ctx, lists, rule, name, nil)
	}
	inherited := *predecessor
	if c.literalRule(predecessor.name) != nil {
		inherited.settings = predecessor.settings.WithoutPermissions()
	}
	if err := c.wantNamed(ctx, lists, rule, name, &inherited); err != nil || stored == nil {
		return err
	}
	// The branch has a rule from before it was the default one.
	return c.keepAsStrict(ctx, lists, rule, name, inherited.settings)
}

// wantBesideLiteral is for a default branch that another rule of the spec names. ~default gives way if it would allow more than that rule.
func (c *branchChanges) wantBesideLiteral(ctx context.Context, lists reference.Comparer, rule branchRule, name string) error {
	var base forgejo.BranchRules
	if stored := c.storedNamed(name); stored != nil {
		base = stored.settings
	}
	own, err := c.repo.compareBranchSettings(ctx, lists, rule, name, base)
	literal, literalErr := c.repo.compareBranchSettings(ctx, lists, *c.literalRule(name), name, base)
	if err := cmp.Or(err, literalErr); err != nil {
		return err
	}
	if base.With(own.edit).Loosens(base.With(literal.edit)) && c.wantedNamed(name) == nil {
		if err := c.wantNamed(ctx, lists, *c.literalRule(name), name, nil); err != nil {
			return err
		}
	}
	return c.wantNamed(ctx, lists, rule, name, nil)
}

// literalRule returns the rule that has this name in the spec, or nil.
func (c *branchChanges) literalRule(name string) *branchRule {
	rules := c.repo.branchRules
	if i := slices.IndexFunc(rules, func(rule branchRule) bool { return string(rule.RuleName) == name }); i >= 0 {
		return &rules[i]
	}
	return nil
}

// meansDefault returns the item by which the fingerprints remember the server's name for the rule ~default.
func meansDefault(name string) diff.Item {
	return diff.Item{Difference: diff.Difference{Field: branchField, Has: diff.JSON(name)}, Entry: "means " + string(v1alpha1.DefaultBranchRule)}
}

// governor returns the rule that the spec has for a branch, or nil.
func (c *branchChanges) governor(branch string) *wantedRule {
	branches := pattern.Named(branch)
	return find(c.wanted, func(w *wantedRule) bool { return w.branches.Overlaps(branches) })
}

// spareDefaultBranch keeps the extra rule that governs the default branch, if the spec
// would guard that less and seems to expect it under another name. Both servers rename a rule with its branch.
func (c *branchChanges) spareDefaultBranch(ctx context.Context) error {
	o, branch := c.repo, c.repo.has.DefaultBranch
	if o.has.Empty || len(c.extras()) == 0 {
		return nil
	}
	present := find(c.stored, func(s *storedRule) bool { return s.branches.Overlaps(pattern.Named(branch)) })
	if present == nil || c.wantedNamed(present.name) != nil {
		return nil
	}
	if successor := c.governor(branch); successor != nil && (successor.branches.IsPlain() || !successor.settings().Loosens(present.settings)) {
		return nil
	}
	if ptr.Deref(o.spec.DefaultBranch, branch) != branch {
		c.spared = present
		return nil
	}
	if !present.branches.IsPlain() {
		return nil
	}
	former, err := c.formerNameOf(ctx, present)
	if former != nil {
		c.spared, c.items = present, append(c.items, renamed(former.name, present.name))
		c.note(problem.Stalled(v1alpha1.ReasonNotApplied, "spec.%s has a rule for %s, which may be a former name of the default branch %s, so the server's rule %s stays to guard that; "+
			"if the branch was renamed, change the ruleName to %s, and otherwise delete the rule %[4]s on the server", branchField, former.name, branch, present.name, v1alpha1.DefaultBranchRule))
	}
	return err
}

// renamed returns the item by which the fingerprints remember that a rule may have been renamed on the server.
func renamed(from, to string) diff.Item {
	return diff.Item{Difference: diff.Difference{Field: branchField, Has: diff.JSON(to)}, Entry: "renamed " + from}
}

// formerNameOf returns the rule of the spec that an extra one may have been renamed from, or nil. That the former
// name has a branch proves nothing: a push from an old clone brings it back.
func (c *branchChanges) formerNameOf(ctx context.Context, extra *storedRule) (*wantedRule, error) {
	known := c.repo.req.Comparer().Known
	isNew := !known.Know(diff.Keeps(branchField, extra.name))
	if former := find(c.wanted, func(w *wantedRule) bool {
		vanished := w.stored == nil && w.branches.IsPlain() && known.Know(diff.Keeps(branchField, w.name))
		return isNew && vanished || known.Match(renamed(w.name, extra.name))
	}); former != nil {
		return former, nil
	}
	if !slices.ContainsFunc(c.wanted, func(w *wantedRule) bool { return w.branches.IsPlain() }) {
		return nil, nil
	}
	branches, err := c.repo.req.API().Branches(ctx, c.repo.has.Owner.Login, c.repo.has.Name)
	if err != nil {
		return nil, err
	}
	return find(c.wanted, func(w *wantedRule) bool { return w.branches.IsPlain() && !slices.Contains(branches, w.name) }), nil
}

// switchDefaultBranch does so once the new branch has its rule, and then removes the rule that only the former one needed.
func (c *changes) switchDefaultBranch(ctx context.Context) error {
	o, next := c.repo, *c.edit.DefaultBranch
	if c.branches.repo == nil {
		return c.unread
	}
	if rule := c.branches.governor(next); rule != nil && rule.stored == nil {
		return nil
	}
	change := managed.Change{Fields: diff.Diff{*c.settings.Of(defaultBranchField)}}
	if err := o.patch(ctx, change, forgejo.RepositoryEdit{DefaultBranch: &next}); err != nil || o.has.DefaultBranch != next {
		return err
	}
	left, err := o.compareBranchRules(ctx)
	if err != nil {
		return err
	}
	return left.apply(ctx)
}
