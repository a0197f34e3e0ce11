package importer

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// branchProtections keeps the order of the server.
func (h *home) branchProtections(complete bool, all []forgejo.BranchProtection) *[]v1alpha1.BranchProtection {
	var rules []v1alpha1.BranchProtection
	for _, protection := range all {
		rules = append(rules, h.branchProtection(protection))
	}
	return listed(complete, rules)
}

// branchProtection leaves out a field that has a value without effect, even if the import is strict: to put the default there would be a write.
func (h *home) branchProtection(stored forgejo.BranchProtection) v1alpha1.BranchProtection {
	has, strict := stored.Effective(), h.Strict
	dependent := func(effective, stored *bool) *bool {
		return unless(strict && stored != nil && *stored == ptr.Deref(effective, false), false, ptr.Deref(effective, false))
	}
	on := func(flag *bool) *bool { return dependent(flag, flag) }
	users := func(effective, stored []string) *[]v1alpha1.Reference {
		return h.referToUsers(strict && len(effective) == len(stored), effective)
	}
	teams := func(effective, stored []string) *[]v1alpha1.TeamReference {
		return h.referToTeams(strict && len(effective) == len(stored), effective)
	}
	rule := v1alpha1.BranchProtection{
		RuleName: v1alpha1.RefPattern(stored.RuleName), EnablePush: new(ptr.Deref(has.EnablePush, false)),
		EnablePushWhitelist: dependent(has.EnablePushWhitelist, stored.EnablePushWhitelist), PushWhitelistDeployKeys: dependent(has.PushWhitelistDeployKeys, stored.PushWhitelistDeployKeys),
		PushWhitelistUsers: users(has.PushWhitelistUsernames, stored.PushWhitelistUsernames), PushWhitelistTeams: teams(has.PushWhitelistTeams, stored.PushWhitelistTeams),
		ApplyToAdmins: on(cmp.Or(has.ApplyToAdmins, has.BlockAdminMergeOverride)), EnableMergeWhitelist: on(has.EnableMergeWhitelist),
		MergeWhitelistUsers: users(has.MergeWhitelistUsernames, stored.MergeWhitelistUsernames), MergeWhitelistTeams: teams(has.MergeWhitelistTeams, stored.MergeWhitelistTeams),
		EnableStatusCheck: on(has.EnableStatusCheck), StatusCheckContexts: listed(strict && len(has.StatusCheckContexts) == len(stored.StatusCheckContexts), has.StatusCheckContexts),
		RequiredApprovals: unless(strict, 0, ptr.Deref(has.RequiredApprovals, 0)), EnableApprovalsWhitelist: on(has.EnableApprovalsWhitelist),
		ApprovalsWhitelistUsers: users(has.ApprovalsWhitelistUsername, stored.ApprovalsWhitelistUsername), ApprovalsWhitelistTeams: teams(has.ApprovalsWhitelistTeams, stored.ApprovalsWhitelistTeams),
		BlockOnRejectedReviews: on(has.BlockOnRejectedReviews), BlockOnOfficialReviewRequests: on(has.BlockOnOfficialReviewRequests), BlockOnOutdatedBranch: on(has.BlockOnOutdatedBranch),
		DismissStaleApprovals: on(has.DismissStaleApprovals), IgnoreStaleApprovals: on(has.IgnoreStaleApprovals), RequireSignedCommits: on(has.RequireSignedCommits),
		ProtectedFilePatterns: unless(strict, "", ptr.Deref(has.ProtectedFilePatterns, "")), UnprotectedFilePatterns: unless(strict, "", ptr.Deref(has.UnprotectedFilePatterns, "")),
	}
	if stored.EnableForcePush != nil {
		rule.EnableForcePush, rule.EnableForcePushAllowlist = dependent(has.EnableForcePush, stored.EnableForcePush), dependent(has.EnableForcePushAllowlist, stored.EnableForcePushAllowlist)
		rule.ForcePushAllowlistDeployKeys = dependent(has.ForcePushAllowlistDeployKeys, stored.ForcePushAllowlistDeployKeys)
		rule.ForcePushAllowlistUsers = users(has.ForcePushAllowlistUsernames, stored.ForcePushAllowlistUsernames)
		rule.ForcePushAllowlistTeams = teams(has.ForcePushAllowlistTeams, stored.ForcePushAllowlistTeams)
	}
	return rule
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
