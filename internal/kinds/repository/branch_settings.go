package repository

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// A branchRule is a protection in the spec.
type branchRule struct {
	*v1alpha1.BranchProtection
	// path starts the names of its fields.
	path                        string
	push, force, merge, approve allowList

	// isOwn is false for a standard's rule, and for one of the server's that stays.
	isOwn bool
	// predecessor, if set, governs the branches of a standard's rule so far. The rule starts from its settings.
	predecessor *storedRule
	// isBehind means that it comes after all required protections, and so governs none of their branches.
	isBehind bool
}

func branchRulesOf(obj *v1alpha1.ForgejoRepository, owner *reference.Reference, list *[]v1alpha1.BranchProtection) (rules []branchRule) {
	for _, rule := range ptr.Deref(list, nil) {
		path := branchField + "[" + string(rule.RuleName) + "]."
		rules = append(rules, branchRule{
			BranchProtection: &rule, path: path, isOwn: list == obj.Spec.BranchProtections,
			push:    newAllowList(obj, owner, path+"pushWhitelist", rule.PushWhitelistUsers, rule.PushWhitelistTeams),
			force:   newAllowList(obj, owner, path+"forcePushAllowlist", rule.ForcePushAllowlistUsers, rule.ForcePushAllowlistTeams),
			merge:   newAllowList(obj, owner, path+"mergeWhitelist", rule.MergeWhitelistUsers, rule.MergeWhitelistTeams),
			approve: newAllowList(obj, owner, path+"approvalsWhitelist", rule.ApprovalsWhitelistUsers, rule.ApprovalsWhitelistTeams),
		})
	}
	return rules
}

// A settingsChange is the comparison of one protection's settings.
type settingsChange struct {
	// edit is the smallest that gives the protection the rule's settings.
	edit   forgejo.BranchRules
	fields diff.Diff
	// unmet is the first part of the rule that no edit can bring into effect.
	unmet error
	// incomplete means that the protection guards less than the rule is meant to.
	incomplete bool
}

// A settingsComparison works out a [settingsChange]. Its rule is a copy, which gains what is implied and loses what cannot be sent.
type settingsComparison struct {
	settingsChange
	repo *object
	rule branchRule
	has  forgejo.BranchRules
	// entry tells apart the branches for which ~default has stood.
	entry string
}

func (o *object) compareBranchSettings(ctx context.Context, lists reference.Comparer, rule branchRule, name string, has forgejo.BranchRules) (settingsChange, error) {
	c := &settingsComparison{repo: o, rule: o.guarded(rule, name, has), has: has}
	if rule.RuleName == v1alpha1.DefaultBranchRule || !rule.isOwn {
		c.entry = name
	}
	c.dropUnsupported()
	c.checkPatterns()
	listed, err := c.compareLists(ctx, lists)
	if err != nil {
		return settingsChange{}, err
	}
	c.implySwitches()
	c.compareValues()
	c.edit.AddPrerequisites(has)
	c.fields = append(c.fields, listed...)
	c.flagWeakening()
	for i := range c.fields {
		c.fields[i].Entry = cmp.Or(c.fields[i].Entry, c.entry)
	}
	return c.settingsChange, nil
}

func (c *settingsComparison) note(unmet error) { c.unmet = cmp.Or(c.unmet, unmet) }

func isOn(flag *bool) bool { return ptr.Deref(flag, false) }

// dropUnsupported does not report a flag that is false, since that is how a server without it behaves.
func (c *settingsComparison) dropUnsupported() {
	rule, server := &c.rule, c.repo.server()
	drop := func(capability forgejo.Capability, field string, flag **bool) {
		if isOn(*flag) {
			c.note(remote.Require(c.repo.req.Instance(), capability, "spec."+rule.path+field))
		}
		*flag = nil
	}
	if !server.Has(forgejo.ApplyToAdmins) && !server.Has(forgejo.BlockAdminMergeOverride) {
		drop(forgejo.BlockAdminMergeOverride, "applyToAdmins", &rule.ApplyToAdmins)
	}
	if server.Has(forgejo.ForcePush) {
		return
	}
	drop(forgejo.ForcePush, "enableForcePush", &rule.EnableForcePush)
	drop(forgejo.ForcePush, "enableForcePushAllowlist", &rule.EnableForcePushAllowlist)
	drop(forgejo.ForcePush, "forcePushAllowlistDeployKeys", &rule.ForcePushAllowlistDeployKeys)
	if rule.force.namesAnybody() {
		c.note(remote.Require(c.repo.req.Instance(), forgejo.ForcePush, "spec."+rule.force.field()))
	}
	rule.force = allowList{}
}

// checkPatterns finds the globs that the server would store and then skip. A list of what is guarded
// loses nothing while it has such a glob, because that may be meant to replace any other.
func (c *settingsComparison) checkPatterns() {
	rule := &c.rule
	valid := func(field string, globs []string) bool {
		for _, glob := range globs {
			if err := c.repo.patterns.CheckGlob(c.repo.server(), glob); err != nil {
				c.note(c.repo.invalidPattern(rule.path+field, glob, err))
				return false
			}
		}
		return true
	}
	if want := ptr.Deref(rule.StatusCheckContexts, nil); !valid("statusCheckContexts", want) {
		c.incomplete, rule.StatusCheckContexts = true, new(union(c.has.StatusCheckContexts, want))
	}
	if want := filePatterns(rule.ProtectedFilePatterns); !valid("protectedFilePatterns", want) {
		has := filePatterns(c.has.ProtectedFilePatterns)
		c.incomplete, rule.ProtectedFilePatterns = true, c.has.ProtectedFilePatterns
		if all := union(has, want); len(all) > len(has) {
			rule.ProtectedFilePatterns = new(strings.Join(all, ";"))
		}
	}
	valid("unprotectedFilePatterns", filePatterns(rule.UnprotectedFilePatterns))
}

// filePatterns splits them as the server does.
func filePatterns(text *string) (globs []string) {
	for glob := range strings.SplitSeq(strings.ToLower(ptr.Deref(text, "")), ";") {
		if glob = strings.TrimSpace(glob); glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}

func union(has, want []string) []string {
	return slices.Concat(has, slices.DeleteFunc(slices.Clone(want), func(entry string) bool { return slices.Contains(has, entry) }))
}

func (c *settingsComparison) compareLists(ctx context.Context, lists reference.Comparer) (d diff.Diff, _ error) {
	rule, has, edit := c.rule, c.has, &c.edit
	var errs [4]error
	edit.PushWhitelistUsernames, edit.PushWhitelistTeams, errs[0] = rule.push.compare(ctx, lists, &d, has.PushWhitelistUsernames, has.PushWhitelistTeams)
	edit.ForcePushAllowlistUsernames, edit.ForcePushAllowlistTeams, errs[1] = rule.force.compare(ctx, lists, &d, has.ForcePushAllowlistUsernames, has.ForcePushAllowlistTeams)
	edit.MergeWhitelistUsernames, edit.MergeWhitelistTeams, errs[2] = rule.merge.compare(ctx, lists, &d, has.MergeWhitelistUsernames, has.MergeWhitelistTeams)
	edit.ApprovalsWhitelistUsername, edit.ApprovalsWhitelistTeams, errs[3] = rule.approve.compare(ctx, lists, &d, has.ApprovalsWhitelistUsername, has.ApprovalsWhitelistTeams)
	if want := rule.StatusCheckContexts; want != nil && diff.Value(&d, !slices.Equal(*want, has.StatusCheckContexts), rule.path+"statusCheckContexts", *want, has.StatusCheckContexts) {
		edit.StatusCheckContexts = append([]string{}, *want...)
	}
	return d, cmp.Or(errs[:]...)
}

func (c *settingsComparison) compareValues() {
	rule, has, edit := c.rule, c.has, &c.edit
	flag := func(field string, want, has *bool) *bool {
		return diff.Field(&c.fields, rule.path+field, want, isOn(has))
	}
	text := func(field string, want, has *string) *string {
		return diff.Field(&c.fields, rule.path+field, want, ptr.Deref(has, ""))
	}
	edit.EnablePush = flag("enablePush", rule.EnablePush, has.EnablePush)
	edit.EnablePushWhitelist = flag("enablePushWhitelist", rule.EnablePushWhitelist, has.EnablePushWhitelist)
	edit.PushWhitelistDeployKeys = flag("pushWhitelistDeployKeys", rule.PushWhitelistDeployKeys, has.PushWhitelistDeployKeys)
	edit.EnableForcePush = flag("enableForcePush", rule.EnableForcePush, has.EnableForcePush)
	edit.EnableForcePushAllowlist = flag("enableForcePushAllowlist", rule.EnableForcePushAllowlist, has.EnableForcePushAllowlist)
	edit.ForcePushAllowlistDeployKeys = flag("forcePushAllowlistDeployKeys", rule.ForcePushAllowlistDeployKeys, has.ForcePushAllowlistDeployKeys)
	edit.EnableMergeWhitelist = flag("enableMergeWhitelist", rule.EnableMergeWhitelist, has.EnableMergeWhitelist)
	edit.EnableStatusCheck = flag("enableStatusCheck", rule.EnableStatusCheck, has.EnableStatusCheck)
	edit.EnableApprovalsWhitelist = flag("enableApprovalsWhitelist", rule.EnableApprovalsWhitelist, has.EnableApprovalsWhitelist)
	edit.BlockOnRejectedReviews = flag("blockOnRejectedReviews", rule.BlockOnRejectedReviews, has.BlockOnRejectedReviews)
	edit.BlockOnOfficialReviewRequests = flag("blockOnOfficialReviewRequests", rule.BlockOnOfficialReviewRequests, has.BlockOnOfficialReviewRequests)
	edit.BlockOnOutdatedBranch = flag("blockOnOutdatedBranch", rule.BlockOnOutdatedBranch, has.BlockOnOutdatedBranch)
	edit.DismissStaleApprovals = flag("dismissStaleApprovals", rule.DismissStaleApprovals, has.DismissStaleApprovals)
	edit.IgnoreStaleApprovals = flag("ignoreStaleApprovals", rule.IgnoreStaleApprovals, has.IgnoreStaleApprovals)
	edit.RequireSignedCommits = flag("requireSignedCommits", rule.RequireSignedCommits, has.RequireSignedCommits)
	if c.repo.server().Has(forgejo.ApplyToAdmins) {
		edit.ApplyToAdmins = flag("applyToAdmins", rule.ApplyToAdmins, has.ApplyToAdmins)
	} else {
		edit.BlockAdminMergeOverride = flag("applyToAdmins", rule.ApplyToAdmins, has.BlockAdminMergeOverride)
	}
	edit.RequiredApprovals = diff.Field(&c.fields, rule.path+"requiredApprovals", rule.RequiredApprovals, ptr.Deref(has.RequiredApprovals, 0))
	edit.ProtectedFilePatterns = text("protectedFilePatterns", rule.ProtectedFilePatterns, has.ProtectedFilePatterns)
	edit.UnprotectedFilePatterns = text("unprotectedFilePatterns", rule.UnprotectedFilePatterns, has.UnprotectedFilePatterns)
}
