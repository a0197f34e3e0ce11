package repository

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/pattern"
)

// apply goes through the spec from the top, and removes last. A rule gets its settings and its priority in one write,
// so the server always has the first rules of the spec, followed by what is left of its former ones.
func (c *branchChanges) apply(ctx context.Context) error {
	if !c.items.Differs() {
		return nil
	}
	var failed failures
	priorities := c.newPriorities()
	for i, w := range c.wanted {
		if !w.invalid && !failed.try(func() error { return c.put(ctx, w, c.wanted[:i], priorities[w]) }) {
			w.failed = true
		}
	}
	var misplaced []*wantedRule
	if !c.hasPriorities() {
		misplaced = c.toMoveBack()
	}
	for _, w := range c.wanted {
		w.failed = w.failed || w.held && !slices.Contains(misplaced, w)
	}
	if len(misplaced) > 0 && c.mayRemake(misplaced) {
		failed.try(func() error { return c.remake(ctx, misplaced) })
		return failed.err
	}
	for _, w := range misplaced {
		w.failed = true
	}
	failed.try(func() error { return c.remove(ctx, c.removable()) })
	if len(misplaced) > 0 || slices.ContainsFunc(c.wanted, func(w *wantedRule) bool { return w.held }) {
		// Reading back would blame the server for what was not sent.
		return cmp.Or(failed.err, c.unmet)
	}
	return failed.err
}

// newPriorities returns them for the rules that must move. They are negative, since 0 would put a new rule last.
func (c *branchChanges) newPriorities() map[*wantedRule]*int64 {
	if !c.hasPriorities() {
		return nil
	}
	var lowest int64
	for _, stored := range c.stored {
		lowest = min(lowest, ptr.Deref(stored.settings.Priority, 0))
	}
	priorities := map[*wantedRule]*int64{}
	for _, w := range c.toMoveAhead() {
		priorities[w] = new(lowest - int64(len(c.wanted)-slices.Index(c.wanted, w)))
	}
	return priorities
}

// put creates or edits a rule, and moves it if it is given a priority.
func (c *branchChanges) put(ctx context.Context, w *wantedRule, earlier []*wantedRule, priority *int64) error {
	// Until the earlier rules are in place, this one governs branches that are meant for them, and must not open those up.
	exposed := slices.ContainsFunc(earlier, func(other *wantedRule) bool { return other.invalid || c.isOvertaken(other, w) })
	if w.held = w.stored != nil && exposed && w.settings().Loosens(w.base); w.held {
		return nil
	}
	if priority != nil && slices.ContainsFunc(earlier, func(other *wantedRule) bool { return !other.moved && other.competes(w) }) {
		priority, w.failed = nil, true
	}
	change := managed.Change{Object: c.repo, Fields: w.fields}
	if w.edit.Priority = priority; priority != nil {
		change.Fields = slices.Concat(w.fields, c.order)
	}

	var err error
	switch {
	case w.stored == nil:
		change.Because = diff.Diff{diff.Gains(branchField, w.name)}
		w.stored, err = c.create(ctx, w, w.name, change)
	case priority != nil && !change.Fields.Differs():
		// It only has to stay ahead of a new rule.
		change.Fields, change.Because = diff.Writes(orderField), c.items
		fallthrough
	case change.Fields.Differs():
		has := c.repo.has
		_, err = managed.Send(ctx, c.repo.req, change, forgejo.EditBranchProtection(has.Owner.Login, has.Name, forgejo.BranchProtection{RuleName: w.name, BranchRules: w.edit}))
	}
	if err == nil && priority != nil {
		w.moved, w.stored.settings.Priority = true, priority
		slices.SortStableFunc(c.stored, func(a, b *storedRule) int {
			return cmp.Compare(ptr.Deref(a.settings.Priority, math.MaxInt64), ptr.Deref(b.settings.Priority, math.MaxInt64))
		})
	}
	return err
}

// create makes a rule with the wanted one's settings, under its own name or as its stand-in.
func (c *branchChanges) create(ctx context.Context, w *wantedRule, name string, change managed.Change) (*storedRule, error) {
	if err := c.awaitNextSecond(ctx, w); err != nil {
		return nil, err
	}
	has, stored := c.repo.has, &storedRule{name: name, branches: w.branches, settings: w.settings()}
	change.Object, change.Fields = c.repo, slices.Concat(diff.Diff{diff.Gains(branchField, name)}, change.Fields)
	made, err := managed.Send(ctx, c.repo.req, change, forgejo.CreateBranchProtection(has.Owner.Login, has.Name, forgejo.BranchProtection{RuleName: name, BranchRules: stored.settings}))
	if err != nil {
		return nil, err
	}
	if read := &c.repo.read.branchRules; read.known && len(read.value)+len(c.stored) == 0 && len(c.wanted) == 1 && made.RuleName == name {
		// A repository's only rule has no order to check, so the reply is all that reading back would show.
		read.set(c.repo, []forgejo.BranchProtection{made})
	}
	stored.madeBy = time.Now()
	at := len(c.stored)
	if firstGlob := slices.IndexFunc(c.stored, func(s *storedRule) bool { return !s.branches.IsPlain() }); firstGlob >= 0 && w.branches.IsPlain() && !c.hasPriorities() {
		at = firstGlob
	}
	c.stored = slices.Insert(c.stored, at, stored)
	return stored, nil
}

// remove works from the bottom up, so that a branch never passes to a rule that is about to go as well.
func (c *branchChanges) remove(ctx context.Context, rules []*storedRule) error {
	var failed failures
	var stuck []pattern.Branches
	has := c.repo.has
	for i, stored := range slices.Backward(slices.Clone(c.stored)) {
		if !slices.Contains(rules, stored) {
			continue
		}
		change := managed.Change{Object: c.repo, Fields: diff.Diff{diff.Loses(branchField, stored.name)}}
		if !slices.ContainsFunc(c.items, func(item diff.Item) bool { return item.Differs && item.Entry == stored.name }) {
			change.Because = c.items
		}
		send := func() error {
			_, err := managed.Send(ctx, c.repo.req, change, forgejo.DeleteBranchProtection(has.Owner.Login, has.Name, stored.name))
			return err
		}
		if slices.ContainsFunc(stuck, stored.branches.Overlaps) || !failed.try(send) {
			stuck = append(stuck, stored.branches)
			continue
		}
		c.stored = slices.Delete(c.stored, i, i+1)
	}
	return failed.err
}
