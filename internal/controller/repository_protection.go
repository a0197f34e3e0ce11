package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// An allowList is who may do one thing. Being on it gives nobody access, so no policy has to name them.
type allowList struct{ users, teams *roster }

type branchRule struct {
	*v1alpha1.BranchProtection
	push, merge, approve allowList
}

type tagRule struct {
	pattern string
	allowList
}

func (r *repository) referToProtected() {
	list := func(field string, users *[]v1alpha1.Reference, teams *[]v1alpha1.TeamReference) allowList {
		return allowList{r.pass.users(field+"Users", "", users), r.pass.teams(field+"Teams", r.owner, teams)}
	}
	for _, rule := range ptr.Deref(r.obj.Spec.BranchProtections, nil) {
		at := "branchProtections[" + string(rule.RuleName) + "]."
		r.branchRules = append(r.branchRules, branchRule{
			&rule, list(at+"pushWhitelist", rule.PushWhitelistUsers, rule.PushWhitelistTeams), list(at+"mergeWhitelist", rule.MergeWhitelistUsers, rule.MergeWhitelistTeams),
			list(at+"approvalsWhitelist", rule.ApprovalsWhitelistUsers, rule.ApprovalsWhitelistTeams),
		})
	}
	for _, rule := range ptr.Deref(r.obj.Spec.TagProtections, nil) {
		r.tagRules = append(r.tagRules, tagRule{rule.NamePattern, list("tagProtections["+rule.NamePattern+"].whitelist", rule.WhitelistUsers, rule.WhitelistTeams)})
	}
}

// differsFrom returns the roster's names if it is managed and they are not what the server has, and otherwise nil.
func (r *roster) differsFrom(d *differences, has []string) []string {
	if r == nil {
		return nil
	}
	names := r.names()
	for _, entry := range r.entries {
		// One whose resource is still adopting it stays meanwhile.
		if entry.pending != nil && slices.ContainsFunc(has, func(name string) bool { return strings.EqualFold(name, entry.name()) }) {
			names = append(names, entry.name())
		}
	}
	if !showIf(d, !sameNames(names, has), r.field, names, append([]string{}, has...)) {
		return nil
	}
	return names
}

func (rule branchRule) edit(has forgejo.BranchRules) (forgejo.BranchProtection, differences) {
	var d differences
	at := "branchProtections[" + string(rule.RuleName) + "]."
	flag := func(field string, want, has *bool) *bool { return differs(&d, at+field, want, ptr.Deref(has, false)) }
	edit := forgejo.BranchRules{
		EnablePush:                    flag("enablePush", rule.EnablePush, has.EnablePush),
		EnablePushWhitelist:           flag("enablePushWhitelist", rule.EnablePushWhitelist, has.EnablePushWhitelist),
		PushWhitelistDeployKeys:       flag("pushWhitelistDeployKeys", rule.PushWhitelistDeployKeys, has.PushWhitelistDeployKeys),
		EnableMergeWhitelist:          flag("enableMergeWhitelist", rule.EnableMergeWhitelist, has.EnableMergeWhitelist),
		EnableStatusCheck:             flag("enableStatusCheck", rule.EnableStatusCheck, has.EnableStatusCheck),
		EnableApprovalsWhitelist:      flag("enableApprovalsWhitelist", rule.EnableApprovalsWhitelist, has.EnableApprovalsWhitelist),
		BlockOnRejectedReviews:        flag("blockOnRejectedReviews", rule.BlockOnRejectedReviews, has.BlockOnRejectedReviews),
		BlockOnOfficialReviewRequests: flag("blockOnOfficialReviewRequests", rule.BlockOnOfficialReviewRequests, has.BlockOnOfficialReviewRequests),
		BlockOnOutdatedBranch:         flag("blockOnOutdatedBranch", rule.BlockOnOutdatedBranch, has.BlockOnOutdatedBranch),
		DismissStaleApprovals:         flag("dismissStaleApprovals", rule.DismissStaleApprovals, has.DismissStaleApprovals),
		IgnoreStaleApprovals:          flag("ignoreStaleApprovals", rule.IgnoreStaleApprovals, has.IgnoreStaleApprovals),
		RequireSignedCommits:          flag("requireSignedCommits", rule.RequireSignedCommits, has.RequireSignedCommits),
		RequiredApprovals:             differs(&d, at+"requiredApprovals", rule.RequiredApprovals, ptr.Deref(has.RequiredApprovals, 0)),
		ProtectedFilePatterns:         differs(&d, at+"protectedFilePatterns", rule.ProtectedFilePatterns, ptr.Deref(has.ProtectedFilePatterns, "")),
		UnprotectedFilePatterns:       differs(&d, at+"unprotectedFilePatterns", rule.UnprotectedFilePatterns, ptr.Deref(has.UnprotectedFilePatterns, "")),
		PushWhitelistUsernames:        rule.push.users.differsFrom(&d, has.PushWhitelistUsernames),
		PushWhitelistTeams:            rule.push.teams.differsFrom(&d, has.PushWhitelistTeams),
		MergeWhitelistUsernames:       rule.merge.users.differsFrom(&d, has.MergeWhitelistUsernames),
		MergeWhitelistTeams:           rule.merge.teams.differsFrom(&d, has.MergeWhitelistTeams),
		ApprovalsWhitelistUsername:    rule.approve.users.differsFrom(&d, has.ApprovalsWhitelistUsername),
		ApprovalsWhitelistTeams:       rule.approve.teams.differsFrom(&d, has.ApprovalsWhitelistTeams),
	}
	if contexts := rule.StatusCheckContexts; contexts != nil && showIf(&d, !slices.Equal(*contexts, has.StatusCheckContexts), at+"statusCheckContexts", *contexts, has.StatusCheckContexts) {
		edit.StatusCheckContexts = append([]string{}, *contexts...)
	}
	// Each of these counts only beside the one before it.
	if edit.PushWhitelistDeployKeys != nil {
		edit.EnablePushWhitelist = cmp.Or(edit.EnablePushWhitelist, has.EnablePushWhitelist)
	}
	if edit.EnablePushWhitelist != nil {
		edit.EnablePush = cmp.Or(edit.EnablePush, has.EnablePush)
	}
	return forgejo.BranchProtection{RuleName: string(rule.RuleName), BranchRules: edit}, d
}

func (r *remoteRepository) planBranchProtections(ctx context.Context) error {
	if r.obj.Spec.BranchProtections == nil {
		return nil
	}
	api := r.pass.api
	has, err := api.BranchProtections(ctx, r.has.Owner.Login, r.has.Name)
	if err != nil {
		return err
	}
	for _, rule := range r.branchRules {
		i := slices.IndexFunc(has, func(other forgejo.BranchProtection) bool { return other.RuleName == string(rule.RuleName) })
		if i < 0 {
			edit, _ := rule.edit(forgejo.BranchRules{})
			r.plan.add(gains("branchProtections", edit.RuleName), func(ctx context.Context) error {
				return api.CreateBranchProtection(ctx, r.has.Owner.Login, r.has.Name, edit)
			})
			continue
		}
		edit, d := rule.edit(has[i].BranchRules)
		r.plan.add(d, func(ctx context.Context) error {
			return api.EditBranchProtection(ctx, r.has.Owner.Login, r.has.Name, edit)
		})
		has = slices.Delete(has, i, i+1)
	}
	for _, extra := range has {
		r.plan.add(loses("branchProtections", extra.RuleName), func(ctx context.Context) error {
			return api.DeleteBranchProtection(ctx, r.has.Owner.Login, r.has.Name, extra.RuleName)
		})
	}
	return nil
}

func (r *remoteRepository) planTagProtections(ctx context.Context) error {
	if r.obj.Spec.TagProtections == nil {
		return nil
	}
	api := r.pass.api
	has, err := api.TagProtections(ctx, r.has.Owner.Login, r.has.Name)
	if err != nil {
		return err
	}
	for _, rule := range r.tagRules {
		var present forgejo.TagProtection
		if i := slices.IndexFunc(has, func(other forgejo.TagProtection) bool { return other.NamePattern == rule.pattern }); i >= 0 {
			present, has = has[i], slices.Delete(slices.Clone(has), i, i+1)
		}
		var d differences
		edit := forgejo.TagRules{
			NamePattern:        rule.pattern,
			WhitelistUsernames: rule.users.differsFrom(&d, present.WhitelistUsernames), WhitelistTeams: rule.teams.differsFrom(&d, present.WhitelistTeams),
		}
		// While all who are listed are pending there is no difference, and the server would refuse an empty rule.
		r.plan.add(d, func(ctx context.Context) error {
			if present.ID == 0 {
				return api.CreateTagProtection(ctx, r.has.Owner.Login, r.has.Name, edit)
			}
			return api.EditTagProtection(ctx, r.has.Owner.Login, r.has.Name, present.ID, edit)
		})
	}
	for _, extra := range has {
		r.plan.add(loses("tagProtections", extra.NamePattern), func(ctx context.Context) error {
			return api.DeleteTagProtection(ctx, r.has.Owner.Login, r.has.Name, extra.ID)
		})
	}
	return nil
}
