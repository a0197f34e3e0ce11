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

const tagField = "tagProtections"

// A tagRule is a protection in the spec.
type tagRule struct {
	pattern string
	allowList
}

func tagRulesOf(obj *v1alpha1.ForgejoRepository, owner *reference.Reference, list *[]v1alpha1.TagProtection) (rules []tagRule) {
	for _, rule := range ptr.Deref(list, nil) {
		field := tagField + "[" + rule.NamePattern + "].whitelist"
		rules = append(rules, tagRule{rule.NamePattern, newAllowList(obj, owner, field, rule.WhitelistUsers, rule.WhitelistTeams)})
	}
	return rules
}

// tagChanges turn the server's protections into the spec's. Their order means nothing: whoever is on
// the list of any rule that matches a tag may change it.
type tagChanges struct {
	wanted []tagChange
	extra  []forgejo.TagProtection
	items  diff.Diff
	unmet  error
}

// A tagChange is the comparison of one protection in the spec.
type tagChange struct {
	// id is 0 if the server lacks it.
	id     int64
	edit   forgejo.TagRules
	fields diff.Diff
}

// draftPattern matches no tag, because Git allows no ~ in a name.
const draftPattern = "~draft"

func (o *object) compareTagRules(ctx context.Context) (c tagChanges, err error) {
	if o.spec.TagProtections == nil || !o.req.Compares(protectionsPiece) {
		return c, nil
	}
	stored, err := o.read.tagRules.get(ctx, o, o.req.API().TagProtections)
	if err != nil {
		return c, err
	}
	rules, extra := o.arrangeTags(stored)
	c.extra = extra
	c.items = diff.Diff{diff.Complete(tagField)}
	lists := o.allowListComparer()
	for _, rule := range rules {
		has := c.takeExtra(rule.pattern)
		if has.ID != 0 {
			c.items = append(c.items, diff.Keeps(tagField, rule.pattern))
		}
		if err := pattern.CheckTags(o.server(), rule.pattern); err != nil {
			// The server would store it, and then refuse every push of any tag.
			c.unmet = cmp.Or(c.unmet, o.invalidPattern(tagField, rule.pattern, err))
			continue
		}
		change := tagChange{id: has.ID, edit: forgejo.TagRules{NamePattern: rule.pattern}}
		if change.edit.WhitelistUsernames, change.edit.WhitelistTeams, err = rule.compare(ctx, lists, &change.fields, has.WhitelistUsernames, has.WhitelistTeams); err != nil {
			return c, err
		}
		if has.ID == 0 {
			change.fields = asNewProtection(change.fields)
		}
		if has.ID == 0 && !change.fields.Differs() {
			change.fields = append(change.fields, diff.Gains(tagField, rule.pattern))
		}
		c.wanted, c.items = append(c.wanted, change), append(c.items, change.fields...)
	}
	for _, extra := range c.extra {
		c.items = append(c.items, removal(tagField, extra.NamePattern, c.unmet == nil))
	}
	return c, nil
}

// takeExtra returns the zero value if no extra protection has the pattern.
func (c *tagChanges) takeExtra(pattern string) (has forgejo.TagProtection) {
	if i := slices.IndexFunc(c.extra, func(other forgejo.TagProtection) bool { return other.NamePattern == pattern }); i >= 0 {
		has = c.extra[i]
		c.extra = slices.Delete(c.extra, i, i+1)
	}
	return has
}

func (c *tagChanges) apply(ctx context.Context, o *object) error {
	owner, repo := o.has.Owner.Login, o.has.Name
	var failed failures
	// A rule that is not there may be the successor of any that is to go.
	complete := c.unmet == nil
	for _, change := range c.wanted {
		switch {
		case !change.fields.Differs():
		case change.id == 0:
			complete = failed.try(func() error { return c.create(ctx, o, change) }) && complete
		default:
			failed.try(func() error {
				return o.req.Write(ctx, o, change.fields, forgejo.EditTagProtection(owner, repo, change.id, change.edit))
			})
		}
	}
	if !complete {
		return failed.err
	}
	for _, extra := range c.extra {
		failed.try(func() error {
			return o.req.Write(ctx, o, diff.Diff{diff.Loses(tagField, extra.NamePattern)}, forgejo.DeleteTagProtection(owner, repo, extra.ID))
		})
	}
	return failed.err
}

func (c *tagChanges) create(ctx context.Context, o *object, change tagChange) error {
	owner, repo := o.has.Owner.Login, o.has.Name
	if len(change.edit.WhitelistUsernames)+len(change.edit.WhitelistTeams) > 0 {
		return o.req.Write(ctx, o, change.fields, forgejo.CreateTagProtection(owner, repo, change.edit))
	}
	// None of those on the list exists yet. The server creates no rule that lists nobody, but lets an edit make one.
	id, err := c.draft(ctx, o, change.fields)
	if err != nil {
		return err
	}
	change.edit.WhitelistUsernames = []string{}
	return o.req.Write(ctx, o, change.fields, forgejo.EditTagProtection(owner, repo, id, change.edit))
}

// draft returns the id of a rule that matches nothing. An earlier attempt may have left one.
func (c *tagChanges) draft(ctx context.Context, o *object, because diff.Diff) (int64, error) {
	if left := c.takeExtra(draftPattern); left.ID != 0 {
		return left.ID, nil
	}
	owner, repo := o.has.Owner.Login, o.has.Name
	change := managed.Change{Object: o, Fields: diff.Diff{diff.Gains(tagField, draftPattern)}, Because: because}
	if _, err := managed.Send(ctx, o.req, change, forgejo.CreateTagProtection(owner, repo, forgejo.TagRules{NamePattern: draftPattern, WhitelistUsernames: []string{owner}})); err != nil {
		return 0, err
	}
	all, err := o.req.API().TagProtections(ctx, owner, repo)
	if i := slices.IndexFunc(all, func(rule forgejo.TagProtection) bool { return rule.NamePattern == draftPattern }); i >= 0 {
		return all[i].ID, nil
	}
	return 0, cmp.Or(err, problem.ErrAbsent)
}
