package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// The schemas' bounds on a list of names, and on a policy's rules.
const longestList, mostRules = 256, 64

// A need is all that one resource asks for, which one rule must cover.
type need struct {
	namespace, kind string
	items           []policy.Item
}

// The names that a policy's schema admits, without * and ?.
var (
	literalName = regexp.MustCompile(`^[-._A-Za-z0-9]{1,253}$`)
	literalIPv6 = regexp.MustCompile(`^[0-9A-Fa-f]*:[0-9A-Fa-f]*:[.:0-9A-Fa-f]*$`)
)

// isLiteral reports whether a rule can list the name, and then matches no other by it.
func isLiteral(item policy.Item) bool {
	return literalName.MatchString(item.Name) || item.List == policy.Hosts && literalIPv6.MatchString(item.Name)
}

// admin returns the site admin as whom the resource acts, or "".
func (n need) admin() string {
	if i := slices.IndexFunc(n.items, func(item policy.Item) bool { return item.List == policy.ActAsAdmins }); i >= 0 {
		return n.items[i].Name
	}
	return ""
}

func (m *importer) admins() (names []string) {
	for _, n := range m.needs {
		if name := n.admin(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

type rule struct {
	// admin is set if the rule is for that site admin's repositories. It then covers nothing else,
	// for with ForgejoUser among its kinds it would hand over the account too.
	admin string
	kinds map[string]bool
	lists map[policy.List]map[string]bool
}

func (r rule) fits(n *need) bool {
	if r.admin != n.admin() {
		return false
	}
	added := map[policy.List]int{}
	for _, item := range n.items {
		if !r.lists[item.List][strings.ToLower(item.Name)] {
			if added[item.List]++; len(r.lists[item.List])+added[item.List] > longestList {
				return false
			}
		}
	}
	return true
}

func (r rule) take(n *need) {
	r.kinds[n.kind] = true
	for _, item := range n.items {
		if item.List == policy.Kinds {
			r.kinds[item.Name] = true
		}
		if r.lists[item.List] == nil {
			r.lists[item.List] = map[string]bool{}
		}
		r.lists[item.List][strings.ToLower(item.Name)] = true
	}
}

func sorted[S ~string](set map[string]bool) (names []S) {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		names = append(names, S(name))
	}
	return names
}

// addPolicies gives each namespace the rules that allow it just what its resources need.
func (m *importer) addPolicies() {
	byNamespace := map[string][]rule{}
	for _, n := range m.needs {
		rules := byNamespace[n.namespace]
		i := slices.IndexFunc(rules, func(r rule) bool { return r.fits(n) })
		if i < 0 {
			i, rules = len(rules), append(rules, rule{n.admin(), map[string]bool{}, map[policy.List]map[string]bool{}})
		}
		rules[i].take(n)
		byNamespace[n.namespace] = rules
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		number := 0
		for rules := range slices.Chunk(byNamespace[namespace], mostRules) {
			p := &v1alpha1.ForgejoNamespacePolicy{ObjectMeta: metav1.ObjectMeta{Name: "imported." + slug(m.Instance) + "." + namespace}}
			if number++; number > 1 {
				p.Name += fmt.Sprint(".", number)
			}
			for _, r := range rules {
				p.Spec.Rules = append(p.Spec.Rules, v1alpha1.PolicyRule{
					Effect: v1alpha1.Allow, Namespaces: v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(namespace)}},
					Instances: []v1alpha1.NamePattern{v1alpha1.NamePattern(m.Instance)}, Kinds: sorted[v1alpha1.KindName](r.kinds), Adoption: !m.Observe,
					Organizations: sorted[v1alpha1.NamePattern](r.lists[policy.Organizations]), Hosts: sorted[v1alpha1.HostPattern](r.lists[policy.Hosts]),
					Users: sorted[v1alpha1.NamePattern](r.lists[policy.Users]), ActAsUsers: sorted[v1alpha1.NamePattern](r.lists[policy.ActAsUsers]),
					ActAsAdmins: sorted[v1alpha1.AccountName](r.lists[policy.ActAsAdmins]),
				})
			}
			m.put("01-policies.yaml", p)
		}
	}
}
