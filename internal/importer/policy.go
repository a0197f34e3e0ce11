package importer

import (
	"fmt"
	"maps"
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

type rule struct {
	kinds map[string]bool
	lists map[policy.List]map[string]bool
}

func (r rule) fits(n need) bool {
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

func (r rule) take(n need) {
	r.kinds[n.kind] = true
	for _, item := range n.items {
		if r.lists[item.List] == nil {
			r.lists[item.List] = map[string]bool{}
		}
		r.lists[item.List][strings.ToLower(item.Name)] = true
	}
}

// sorted gives way to a glob where one resource names more than a list can hold.
func sorted[S ~string](set map[string]bool) (names []S) {
	if len(set) > longestList {
		return []S{"*"}
	}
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
			i, rules = len(rules), append(rules, rule{map[string]bool{}, map[policy.List]map[string]bool{}})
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
				})
			}
			m.put("01-policies.yaml", p)
		}
	}
}
