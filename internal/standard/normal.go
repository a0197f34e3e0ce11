package standard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// allowedBy has the switch that each merge style needs.
var allowedBy = map[string]string{
	"merge": "allowMergeCommits", "rebase": "allowRebase", "rebase-merge": "allowRebaseExplicit", "squash": "allowSquashMerge",
	"fast-forward-only": "allowFastForwardOnlyMerge", "manually-merged": "allowManualMerge",
}

// normalized returns a copy that spells out what the rules imply, and in which equal meanings are equal values.
func normalized(given v1alpha1.RepositoryRules) v1alpha1.RepositoryRules {
	rules := *given.DeepCopy()
	if style := rules.DefaultMergeStyle; style != nil {
		turnOn(&rules, allowedBy[*style])
	}
	rules.Teams = *teamSet(&rules.Teams)
	for i := range rules.BranchProtections {
		normalizeProtection(&rules.BranchProtections[i])
	}
	for i := range rules.TagProtections {
		rule := &rules.TagProtections[i]
		rule.WhitelistUsers, rule.WhitelistTeams = userSet(rule.WhitelistUsers), teamSet(rule.WhitelistTeams)
	}
	for i := range rules.Labels {
		rules.Labels[i].Color = plainColor(rules.Labels[i].Color)
	}
	for i := range rules.Files {
		rules.Files[i].Policy = cmp.Or(rules.Files[i].Policy, v1alpha1.FileEnforce)
	}
	return rules
}

func turnOn[T any](of *T, flag string) {
	if field := fieldOf(of, flag); field.IsValid() && field.IsNil() {
		*field.Addr().Interface().(**bool) = new(true)
	}
}

func plainColor(color string) string { return strings.ToLower(strings.TrimPrefix(color, "#")) }

// switches has each switch of a protection with the fields that have no effect while it is off. A switch comes before those that need it.
var switches = []struct {
	name       string
	dependents []string
}{
	{"enablePush", []string{"enablePushWhitelist", "pushWhitelistUsers", "pushWhitelistTeams", "pushWhitelistDeployKeys",
		"enableForcePush", "enableForcePushAllowlist", "forcePushAllowlistUsers", "forcePushAllowlistTeams", "forcePushAllowlistDeployKeys"}},
	{"enablePushWhitelist", []string{"pushWhitelistUsers", "pushWhitelistTeams", "pushWhitelistDeployKeys"}},
	{"enableForcePush", []string{"enableForcePushAllowlist", "forcePushAllowlistUsers", "forcePushAllowlistTeams", "forcePushAllowlistDeployKeys"}},
	{"enableForcePushAllowlist", []string{"forcePushAllowlistUsers", "forcePushAllowlistTeams", "forcePushAllowlistDeployKeys"}},
	{"enableMergeWhitelist", []string{"mergeWhitelistUsers", "mergeWhitelistTeams"}},
	{"enableApprovalsWhitelist", []string{"approvalsWhitelistUsers", "approvalsWhitelistTeams"}},
	{"enableStatusCheck", []string{"statusCheckContexts"}},
}

// An allowList is the fields of a protection that say who may do one thing. keys is nil if deploy keys have no say in it.
type allowList struct {
	users **[]v1alpha1.Reference
	teams **[]v1alpha1.TeamReference
	keys  **bool
}

func allowListsOf(rule *v1alpha1.BranchProtection) []allowList {
	return []allowList{
		{&rule.PushWhitelistUsers, &rule.PushWhitelistTeams, &rule.PushWhitelistDeployKeys},
		{&rule.ForcePushAllowlistUsers, &rule.ForcePushAllowlistTeams, &rule.ForcePushAllowlistDeployKeys},
		{&rule.MergeWhitelistUsers, &rule.MergeWhitelistTeams, nil},
		{&rule.ApprovalsWhitelistUsers, &rule.ApprovalsWhitelistTeams, nil},
	}
}

func normalizeProtection(rule *v1alpha1.BranchProtection) {
	for _, list := range allowListsOf(rule) {
		*list.users, *list.teams = userSet(*list.users), teamSet(*list.teams)
	}
	for _, s := range switches {
		// To imply pushes from force pushes would let every writer push.
		implies := func(field string) bool {
			return isOn(fieldOf(rule, field)) && (s.name != "enablePush" || !strings.Contains(strings.ToLower(field), "force"))
		}
		if slices.ContainsFunc(s.dependents, implies) {
			turnOn(rule, s.name)
		}
	}
}

// closeLists is for required rules. Where one names who may do something, nobody can be added through the other half of that list.
func closeLists(rules *v1alpha1.RepositoryRules) {
	lists := []allowList{}
	for i := range rules.BranchProtections {
		lists = append(lists, allowListsOf(&rules.BranchProtections[i])...)
	}
	for i := range rules.TagProtections {
		lists = append(lists, allowList{&rules.TagProtections[i].WhitelistUsers, &rules.TagProtections[i].WhitelistTeams, nil})
	}
	for _, list := range lists {
		if *list.users == nil && *list.teams == nil {
			continue
		}
		*list.users, *list.teams = cmp.Or(*list.users, &[]v1alpha1.Reference{}), cmp.Or(*list.teams, &[]v1alpha1.TeamReference{})
		if list.keys != nil {
			*list.keys = cmp.Or(*list.keys, new(false))
		}
	}
}

// userSet and teamSet drop an entry that names a resource. The schema admits none, and it would be looked for in a tenant's namespace.

func userSet(users *[]v1alpha1.Reference) *[]v1alpha1.Reference {
	return nameSet(users, userName, func(name string) v1alpha1.Reference {
		return v1alpha1.Reference{RemoteName: v1alpha1.AccountName(name)}
	})
}

func teamSet(teams *[]v1alpha1.TeamReference) *[]v1alpha1.TeamReference {
	return nameSet(teams, teamName, func(name string) v1alpha1.TeamReference {
		return v1alpha1.TeamReference{RemoteName: v1alpha1.TeamName(name)}
	})
}

func userName(ref v1alpha1.Reference) string     { return strings.ToLower(string(ref.RemoteName)) }
func teamName(ref v1alpha1.TeamReference) string { return strings.ToLower(string(ref.RemoteName)) }

func nameSet[T any](list *[]T, nameOf func(T) string, named func(string) T) *[]T {
	if list == nil {
		return nil
	}
	set := []T{}
	for _, name := range namesIn(*list, nameOf) {
		if name != "" {
			set = append(set, named(name))
		}
	}
	return &set
}

// namesIn returns them sorted, each once. An entry that names a resource counts as "".
func namesIn[T any](list []T, nameOf func(T) string) (names []string) {
	for _, entry := range list {
		names = append(names, nameOf(entry))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
