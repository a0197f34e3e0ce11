package simulated

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// branchSettings have the same names in an edit and in a reply.
type branchSettings struct {
	EnableMergeWhitelist          bool     `json:"enable_merge_whitelist"`
	EnableStatusCheck             bool     `json:"enable_status_check"`
	EnableApprovalsWhitelist      bool     `json:"enable_approvals_whitelist"`
	BlockOnRejectedReviews        bool     `json:"block_on_rejected_reviews"`
	BlockOnOfficialReviewRequests bool     `json:"block_on_official_review_requests"`
	BlockOnOutdatedBranch         bool     `json:"block_on_outdated_branch"`
	DismissStaleApprovals         bool     `json:"dismiss_stale_approvals"`
	IgnoreStaleApprovals          bool     `json:"ignore_stale_approvals"`
	RequireSignedCommits          bool     `json:"require_signed_commits"`
	RequiredApprovals             int64    `json:"required_approvals"`
	ProtectedFilePatterns         string   `json:"protected_file_patterns"`
	UnprotectedFilePatterns       string   `json:"unprotected_file_patterns"`
	StatusCheckContexts           []string `json:"status_check_contexts"`
}

type branchRule struct {
	Name string `json:"rule_name"`
	branchSettings
	EnablePush              bool `json:"enable_push"`
	EnablePushWhitelist     bool `json:"enable_push_whitelist"`
	PushWhitelistDeployKeys bool `json:"push_whitelist_deploy_keys"`

	Created time.Time `json:"created_at"`

	gitea         giteaSettings
	applyToAdmins bool

	push, force, merge, approve allowlist
}

// giteaSettings are those that Forgejo lacks.
type giteaSettings struct {
	Priority                     int64 `json:"priority"`
	BlockAdminMergeOverride      bool  `json:"block_admin_merge_override"`
	EnableForcePush              bool  `json:"enable_force_push"`
	EnableForcePushAllowlist     bool  `json:"enable_force_push_allowlist"`
	ForcePushAllowlistDeployKeys bool  `json:"force_push_allowlist_deploy_keys"`
}

func (rule *branchRule) clone() *branchRule {
	c := *rule
	c.StatusCheckContexts = slices.Clone(c.StatusCheckContexts)
	for _, list := range []*allowlist{&c.push, &c.force, &c.merge, &c.approve} {
		list.users, list.teams = slices.Clone(list.users), slices.Clone(list.teams)
	}
	return &c
}

type branchRuleJSON struct {
	*branchRule
	*giteaSettings
	ApplyToAdmins *bool    `json:"apply_to_admins,omitzero"`
	ForceUsers    []string `json:"force_push_allowlist_usernames,omitzero"`
	ForceTeams    []string `json:"force_push_allowlist_teams,omitzero"`
	PushUsers     []string `json:"push_whitelist_usernames"`
	PushTeams     []string `json:"push_whitelist_teams"`
	MergeUsers    []string `json:"merge_whitelist_usernames"`
	MergeTeams    []string `json:"merge_whitelist_teams"`
	ApproveUsers  []string `json:"approvals_whitelist_username"`
	ApproveTeams  []string `json:"approvals_whitelist_teams"`
}

func (s *Server) viewBranchRule(r *request, rule *branchRule) branchRuleJSON {
	view := branchRuleJSON{branchRule: rule}
	view.PushUsers, view.PushTeams = s.allowed(r, rule.push)
	view.MergeUsers, view.MergeTeams = s.allowed(r, rule.merge)
	view.ApproveUsers, view.ApproveTeams = s.allowed(r, rule.approve)
	if s.version.Has(forgejo.ForcePush) {
		view.giteaSettings = &rule.gitea
		view.ForceUsers, view.ForceTeams = s.allowed(r, rule.force)
	}
	if s.version.Has(forgejo.ApplyToAdmins) {
		view.ApplyToAdmins = &rule.applyToAdmins
	}
	return view
}

// applyBranchRules changes nothing, and reports that, if a listed name does not exist.
func (s *Server) applyBranchRules(r *request, rule *branchRule, in forgejo.BranchRules) bool {
	push, force, merge, approve := rule.push, rule.force, rule.merge, rule.approve
	if !s.allow(r, &push, in.PushWhitelistUsernames, in.PushWhitelistTeams, write) ||
		!s.allow(r, &force, in.ForcePushAllowlistUsernames, in.ForcePushAllowlistTeams, write) ||
		!s.allow(r, &merge, in.MergeWhitelistUsernames, in.MergeWhitelistTeams, write) ||
		!s.allow(r, &approve, in.ApprovalsWhitelistUsername, in.ApprovalsWhitelistTeams, read) {
		return false
	}
	rule.push, rule.force, rule.merge, rule.approve = push, force, merge, approve
	overlay(r, &rule.branchSettings)
	rule.RequiredApprovals = max(rule.RequiredApprovals, 0)

	// Each of these counts only beside the one before it, and is off while that is.
	set(&rule.EnablePush, in.EnablePush)
	if in.EnablePush != nil && in.EnablePushWhitelist != nil {
		rule.EnablePushWhitelist = *in.EnablePushWhitelist
		set(&rule.PushWhitelistDeployKeys, in.PushWhitelistDeployKeys)
	}
	rule.EnablePushWhitelist = rule.EnablePushWhitelist && rule.EnablePush
	rule.PushWhitelistDeployKeys = rule.PushWhitelistDeployKeys && rule.EnablePushWhitelist
	set(&rule.applyToAdmins, in.ApplyToAdmins)
	if s.version.Has(forgejo.ForcePush) {
		rule.gitea.apply(in)
	}
	return true
}

func (g *giteaSettings) apply(in forgejo.BranchRules) {
	set(&g.Priority, in.Priority)
	set(&g.BlockAdminMergeOverride, in.BlockAdminMergeOverride)
	set(&g.EnableForcePush, in.EnableForcePush)
	if in.EnableForcePush != nil && in.EnableForcePushAllowlist != nil {
		g.EnableForcePushAllowlist = *in.EnableForcePushAllowlist
		set(&g.ForcePushAllowlistDeployKeys, in.ForcePushAllowlistDeployKeys)
	}
	g.EnableForcePushAllowlist = g.EnableForcePushAllowlist && g.EnableForcePush
	g.ForcePushAllowlistDeployKeys = g.ForcePushAllowlistDeployKeys && g.EnableForcePushAllowlist
}

// sortBranchRules puts them in the order in which they are tried. Where the servers leave that to the database, it goes by name.
func (d *details) sortBranchRules() {
	globs := func(rule *branchRule) int { return min(strings.IndexAny(rule.Name, `*?\[]{}`), 0) }
	slices.SortFunc(d.branchRules, func(a, b *branchRule) int {
		return cmp.Or(cmp.Compare(a.gitea.Priority, b.gitea.Priority), cmp.Compare(globs(a), globs(b)), a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
}

func (d *details) findBranchRule(name string) int {
	return slices.IndexFunc(d.branchRules, func(rule *branchRule) bool { return rule.Name == name })
}

func (s *Server) listBranchProtections(r *request) *reply {
	return ok(views(r.repo.details().branchRules, func(rule *branchRule) branchRuleJSON { return s.viewBranchRule(r, rule) }))
}

func (s *Server) createBranchProtection(r *request, in forgejo.BranchProtection) *reply {
	d, rule := r.repo.details(), &branchRule{Name: in.RuleName, Created: time.Now().UTC().Truncate(time.Second)}
	switch {
	case r.repo.Archived:
		return archived()
	case in.RuleName == "":
		return refuse(http.StatusBadRequest, "rule_name is required")
	case d.findBranchRule(in.RuleName) >= 0:
		return refuse(http.StatusForbidden, "there is a rule of this name")
	case !s.applyBranchRules(r, rule, in.BranchRules):
		return unknownName()
	}
	if !rule.EnablePush {
		rule.gitea.apply(forgejo.BranchRules{EnableForcePush: new(false)})
	}
	if s.version.Has(forgejo.ProtectionPriority) && rule.gitea.Priority == 0 {
		if len(d.branchRules) > 0 {
			rule.gitea.Priority = d.branchRules[len(d.branchRules)-1].gitea.Priority
		}
		rule.gitea.Priority++
	}
	d.branchRules = append(d.branchRules, rule)
	d.sortBranchRules()
	return created(s.viewBranchRule(r, rule))
}

func (s *Server) editBranchProtection(r *request, in forgejo.BranchRules) *reply {
	d := r.repo.details()
	i := d.findBranchRule(r.PathValue("name"))
	switch {
	case r.repo.Archived:
		return archived()
	case i < 0:
		return notFound()
	case !s.applyBranchRules(r, d.branchRules[i], in):
		return unknownName()
	}
	rule := d.branchRules[i]
	d.sortBranchRules()
	return ok(s.viewBranchRule(r, rule))
}

// renameBranch takes along the rule that has the branch's name.
func renameBranch(r *request, to named) *reply {
	from, branches := r.PathValue("name"), r.repo.git().branches
	if branches[from] == nil {
		return notFound()
	}
	d := r.repo.details()
	branches[to.Name] = branches[from]
	delete(branches, from)
	if r.repo.DefaultBranch == from {
		r.repo.DefaultBranch, r.repo.encoded = to.Name, nil
	}
	if rule := d.findBranchRule(from); rule >= 0 {
		d.branchRules[rule].Name = to.Name
	}
	return done()
}

func deleteBranchProtection(r *request) *reply {
	d := r.repo.details()
	return deleteAt(&d.branchRules, d.findBranchRule(r.PathValue("name")))
}
