package importer

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// branchProtections keeps the order of the server, and leaves out what has no effect there.
func (h *home) branchProtections(complete bool, all []forgejo.BranchProtection) *[]v1alpha1.BranchProtection {
	var rules []v1alpha1.BranchProtection
	for _, protection := range all {
		has := protection.Effective()
		// To put a default in place of what is stored and has no effect would be a write.
		strict := h.Strict && equality.Semantic.DeepEqual(has, protection.BranchRules)
		on := func(flag *bool) *bool { return unless(strict, false, ptr.Deref(flag, false)) }
		rule := v1alpha1.BranchProtection{
			RuleName: v1alpha1.RefPattern(protection.RuleName), EnablePush: new(ptr.Deref(has.EnablePush, false)),
			EnablePushWhitelist: on(has.EnablePushWhitelist), PushWhitelistDeployKeys: on(has.PushWhitelistDeployKeys),
			PushWhitelistUsers: h.referToUsers(strict, has.PushWhitelistUsernames), PushWhitelistTeams: h.referToTeams(strict, has.PushWhitelistTeams),
			EnableForcePush: on(has.EnableForcePush), EnableForcePushAllowlist: on(has.EnableForcePushAllowlist), ForcePushAllowlistDeployKeys: on(has.ForcePushAllowlistDeployKeys),
			ForcePushAllowlistUsers: h.referToUsers(strict, has.ForcePushAllowlistUsernames), ForcePushAllowlistTeams: h.referToTeams(strict, has.ForcePushAllowlistTeams),
			ApplyToAdmins:        on(cmp.Or(has.ApplyToAdmins, has.BlockAdminMergeOverride)),
			EnableMergeWhitelist: on(has.EnableMergeWhitelist), MergeWhitelistUsers: h.referToUsers(strict, has.MergeWhitelistUsernames), MergeWhitelistTeams: h.referToTeams(strict, has.MergeWhitelistTeams),
			EnableStatusCheck: on(has.EnableStatusCheck), StatusCheckContexts: listed(strict, has.StatusCheckContexts), RequiredApprovals: unless(strict, 0, ptr.Deref(has.RequiredApprovals, 0)),
			EnableApprovalsWhitelist: on(has.EnableApprovalsWhitelist),
			ApprovalsWhitelistUsers:  h.referToUsers(strict, has.ApprovalsWhitelistUsername), ApprovalsWhitelistTeams: h.referToTeams(strict, has.ApprovalsWhitelistTeams),
			BlockOnRejectedReviews: on(has.BlockOnRejectedReviews), BlockOnOfficialReviewRequests: on(has.BlockOnOfficialReviewRequests), BlockOnOutdatedBranch: on(has.BlockOnOutdatedBranch),
			DismissStaleApprovals: on(has.DismissStaleApprovals), IgnoreStaleApprovals: on(has.IgnoreStaleApprovals), RequireSignedCommits: on(has.RequireSignedCommits),
			ProtectedFilePatterns: unless(strict, "", ptr.Deref(has.ProtectedFilePatterns, "")), UnprotectedFilePatterns: unless(strict, "", ptr.Deref(has.UnprotectedFilePatterns, "")),
		}
		rules = append(rules, rule)
	}
	return listed(complete, rules)
}

func (h *home) tagProtections(complete bool, object string, all []forgejo.TagProtection) *[]v1alpha1.TagProtection {
	var rules []v1alpha1.TagProtection
	strict := h.Strict
	for _, has := range all {
		if len(has.WhitelistUsernames)+len(has.WhitelistTeams) == 0 || slices.ContainsFunc(rules, func(rule v1alpha1.TagProtection) bool { return rule.NamePattern == has.NamePattern }) {
			h.omit(object, "tagProtections", "the rule for "+has.NamePattern+" lists nobody or is there twice, which a resource cannot say")
			return nil
		}
		rules = append(rules, v1alpha1.TagProtection{NamePattern: has.NamePattern, WhitelistUsers: h.referToUsers(strict, has.WhitelistUsernames), WhitelistTeams: h.referToTeams(strict, has.WhitelistTeams)})
	}
	return listed(complete, rules)
}
