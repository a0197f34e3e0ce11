package policy

import (
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
)

// Report returns the rules as their namespace may know them: without the other namespaces that they are for.
func (rules Rules) Report(namespace string) (all []v1alpha1.ReportedRule) {
	for _, r := range rules {
		rule := *r.DeepCopy()
		rule.Namespaces = v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(namespace)}}
		all = append(all, v1alpha1.ReportedRule{Policy: r.policy, Index: int32(r.index), Rule: rule}) //nolint:gosec // A policy has at most 64.
	}
	return all
}

// MayUse reports whether any rule lets the namespace use the instance for anything.
func (rules Rules) MayUse(instance *v1alpha1.ForgejoInstance) bool {
	return instance.Spec.Tenancy == v1alpha1.TenancyOpen || slices.ContainsFunc(rules, func(r placedRule) bool {
		return r.Effect == v1alpha1.Allow && len(r.Kinds) > 0 && Matches(r.Instances, instance.Name)
	})
}

// MayOwn reports whether the namespace may have a repository of an account that the glob matches.
// Of two globs it can tell only whether one matches the other's text.
func (rules Rules) MayOwn(instance *v1alpha1.ForgejoInstance, owner string) bool {
	return instance.Spec.Tenancy == v1alpha1.TenancyOpen || slices.ContainsFunc(rules, func(r placedRule) bool {
		owners := slices.Concat(diff.Strings(r.Organizations), diff.Strings(r.ActAsUsers), diff.Strings(r.ActAsAdmins))
		overlaps := Matches(owners, owner) || slices.ContainsFunc(owners, func(allowed string) bool { return Matches([]string{owner}, allowed) })
		return r.Effect == v1alpha1.Allow && Matches(r.Instances, instance.Name) && overlaps
	})
}
