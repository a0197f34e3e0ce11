package repository

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/diff"
)

// flagWeakening flags the settings whose wanted values guard less than the present ones.
func (c *settingsComparison) flagWeakening() {
	rule, has := c.rule, c.has
	for field, weakens := range map[string]bool{
		"enablePush":                    isOn(rule.EnablePush),
		"pushWhitelistDeployKeys":       isOn(rule.PushWhitelistDeployKeys),
		"enableForcePush":               isOn(rule.EnableForcePush),
		"forcePushAllowlistDeployKeys":  isOn(rule.ForcePushAllowlistDeployKeys),
		"enablePushWhitelist":           isOn(has.EnablePushWhitelist) && ptr.Deref(rule.EnablePush, true),
		"enableForcePushAllowlist":      isOn(has.EnableForcePushAllowlist) && ptr.Deref(rule.EnableForcePush, true),
		"enableMergeWhitelist":          isOn(has.EnableMergeWhitelist),
		"enableStatusCheck":             isOn(has.EnableStatusCheck),
		"enableApprovalsWhitelist":      isOn(has.EnableApprovalsWhitelist),
		"blockOnRejectedReviews":        isOn(has.BlockOnRejectedReviews),
		"blockOnOfficialReviewRequests": isOn(has.BlockOnOfficialReviewRequests),
		"blockOnOutdatedBranch":         isOn(has.BlockOnOutdatedBranch),
		"dismissStaleApprovals":         isOn(has.DismissStaleApprovals),
		"ignoreStaleApprovals":          isOn(has.IgnoreStaleApprovals),
		"requireSignedCommits":          isOn(has.RequireSignedCommits),
		"applyToAdmins":                 !isOn(rule.ApplyToAdmins),
		"requiredApprovals":             ptr.Deref(rule.RequiredApprovals, 0) < ptr.Deref(has.RequiredApprovals, 0),
		"statusCheckContexts":           !diff.Includes(ptr.Deref(rule.StatusCheckContexts, nil), has.StatusCheckContexts),
		"protectedFilePatterns":         !diff.Includes(filePatterns(rule.ProtectedFilePatterns), filePatterns(has.ProtectedFilePatterns)),
		"unprotectedFilePatterns":       !diff.Includes(filePatterns(has.UnprotectedFilePatterns), filePatterns(rule.UnprotectedFilePatterns)),
	} {
		c.fields.WidensIf(weakens, rule.path+field)
	}
}

// gain describes a protection that is missing. It is a risk if it may take branches from a stricter one, which only a plan pays to find out.
func (c *branchChanges) gain(w *wantedRule) diff.Item {
	item := diff.Gains(branchField, w.name)
	if c.repo.req.Previewing() && slices.ContainsFunc(c.stored, func(s *storedRule) bool {
		return s.branches.Overlaps(w.branches) && w.settings().Loosens(s.settings)
	}) {
		return item.With(diff.WidensAccess)
	}
	return item
}

// asNewProtection takes the risks off the settings of a protection that does not exist yet. Whatever it allows was allowed before.
func asNewProtection(fields diff.Diff) diff.Diff {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Risk = ""
	}
	return fields
}
