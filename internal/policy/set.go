package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/lru"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// rememberedNamespaces is for how many namespaces a [Set] keeps the rules that apply.
const rememberedNamespaces = 20_000

// A Set is all policies, compiled. It does not change, and is safe for concurrent use. The zero value has no policies.
type Set struct {
	// policies are sorted by name, so that no verdict's text depends on their order.
	policies    []*compiled
	usesLabels  bool
	byNamespace *lru.Cache
}

// Rules are those that apply to one namespace.
type Rules []placedRule

type compiled struct {
	source *v1alpha1.ForgejoNamespacePolicy
	rules  []placedRule
}

type selection struct {
	labels map[string]string
	rules  Rules
}

// Compile returns the policies as a set. They must not be modified afterwards.
func Compile(policies ...*v1alpha1.ForgejoNamespacePolicy) *Set { return new(Set).With(policies) }

// With returns a set of these policies in place of the present ones. It compiles only those that differ.
func (s *Set) With(policies []*v1alpha1.ForgejoNamespacePolicy) *Set {
	next := &Set{policies: make([]*compiled, len(policies)), byNamespace: lru.New(rememberedNamespaces)}
	unchanged := len(policies) == len(s.policies)
	for i, policy := range policies {
		at, found := slices.BinarySearchFunc(s.policies, policy.Name, func(c *compiled, name string) int { return strings.Compare(c.source.Name, name) })
		if found && Same(s.policies[at].source, policy) {
			next.policies[i] = &compiled{policy, s.policies[at].rules}
		} else {
			next.policies[i], unchanged = compile(policy), false
		}
	}
	slices.SortFunc(next.policies, func(a, b *compiled) int { return strings.Compare(a.source.Name, b.source.Name) })
	if unchanged && s.byNamespace != nil {
		next.usesLabels, next.byNamespace = s.usesLabels, s.byNamespace
		return next
	}
	for _, c := range next.policies {
		next.usesLabels = next.usesLabels || slices.ContainsFunc(c.rules, func(r placedRule) bool { return r.Namespaces.Selector != nil || r.has(labelVariable) })
	}
	return next
}

// Same reports whether two versions of a policy have the same rules. Either may be nil.
func Same(a, b *v1alpha1.ForgejoNamespacePolicy) bool {
	return a == b || a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

func compile(policy *v1alpha1.ForgejoNamespacePolicy) *compiled {
	c := &compiled{source: policy}
	for i := range policy.Spec.Rules {
		rule := placedRule{PolicyRule: &policy.Spec.Rules[i], policy: policy.Name, index: i, version: fmt.Sprint(policy.UID, " ", policy.Generation)}
		rule.namespaces = Select(rule.Namespaces) // Validate reports an error.
		c.rules = append(c.rules, rule)
	}
	return c
}

// For returns the rules that apply to a namespace with these labels. Neither may be modified afterwards.
func (s *Set) For(namespace string, labels map[string]string) (rules Rules) {
	if len(s.policies) == 0 {
		return nil
	}
	if known, ok := s.byNamespace.Get(namespace); ok && maps.Equal(known.(selection).labels, labels) {
		return known.(selection).rules
	}
	for _, c := range s.policies {
		for _, rule := range c.rules {
			if rule.selects(namespace, labels) {
				rules = append(rules, rule.in(namespace, labels))
			}
		}
	}
	s.byNamespace.Add(namespace, selection{labels, rules})
	return rules
}

// Selects reports whether any rule applies to a namespace with these labels.
func (s *Set) Selects(namespace string, labels map[string]string) bool {
	return slices.ContainsFunc(s.policies, func(c *compiled) bool {
		return slices.ContainsFunc(c.rules, func(r placedRule) bool { return r.selects(namespace, labels) })
	})
}

// UsesLabels reports whether any verdict can depend on a namespace's labels.
func (s *Set) UsesLabels() bool { return s.usesLabels }

// Versions names the version of each policy that the rules are from, in a fixed order.
func (rules Rules) Versions() (versions []string) {
	for _, r := range rules {
		versions = append(versions, r.version)
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}
