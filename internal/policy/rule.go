package policy

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

type placedRule struct {
	*v1alpha1.PolicyRule
	policy  string
	index   int
	version string
	// selector is nil if the rule has none, or a malformed one.
	selector labels.Selector
}

func (r placedRule) String() string {
	return fmt.Sprintf("rules[%d] of ForgejoNamespacePolicy %s", r.index, r.policy)
}

// Matches reports whether any of the globs matches the name, in any letter case. A * also matches a slash.
func Matches[P ~string](globs []P, name string) bool {
	plain := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
	return slices.ContainsFunc(globs, func(glob P) bool {
		matches, _ := path.Match(plain(string(glob)), plain(name)) // The schema admits no malformed glob.
		return matches
	})
}

func (r placedRule) selects(namespace string, has labels.Set) bool {
	switch {
	case r.Namespaces.Selector == nil:
		return Matches(r.Namespaces.Names, namespace)
	case r.selector == nil:
		return r.Effect == v1alpha1.Deny
	default:
		return r.selector.Matches(has)
	}
}

// selectorOf goes through the labels in order, so that the error is always the same.
func selectorOf(s *v1alpha1.LabelSelector) (labels.Selector, error) {
	var selector metav1.LabelSelector
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{string(s.MatchLabels[key])}})
	}
	for _, e := range s.MatchExpressions {
		requirement := metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator)}
		for _, value := range e.Values {
			requirement.Values = append(requirement.Values, string(value))
		}
		selector.MatchExpressions = append(selector.MatchExpressions, requirement)
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

func (r placedRule) lists(item Item) bool {
	switch item.List {
	case Organizations:
		return Matches(r.Organizations, item.Name)
	case Templates:
		return Matches(r.TemplateRepositories, item.Name)
	case Hosts:
		// A final dot names the same host.
		return Matches(r.Hosts, item.Name) || Matches(r.Hosts, strings.TrimSuffix(item.Name, ".")) || Matches(r.Hosts, item.Name+".")
	case Users:
		return Matches(r.Users, item.Name)
	case ActAsUsers:
		return Matches(r.ActAsUsers, item.Name) || Matches(r.ActAsAdmins, item.Name)
	case ActAsAdmins:
		// The schema admits no glob here.
		return Matches(r.ActAsAdmins, item.Name)
	case Kinds:
		return Matches(r.Kinds, item.Name)
	case GlobalRunners:
		return r.GlobalRunners
	default:
		return false
	}
}

// covers reports whether an Allow rule allows the whole request.
func (r placedRule) covers(req Request) bool {
	return Matches(r.Instances, req.Instance) && Matches(r.Kinds, req.Kind) && (r.Adoption || !req.Adoption) &&
		!slices.ContainsFunc(req.Items, func(item Item) bool { return !r.lists(item) })
}

// lacks returns what an Allow rule would need in order to cover the request.
func (r placedRule) lacks(req Request) (lacking []string) {
	if !Matches(r.Instances, req.Instance) {
		lacking = append(lacking, "instances: ["+req.Instance+"]")
	}
	if !Matches(r.Kinds, req.Kind) {
		lacking = append(lacking, "kinds: ["+req.Kind+"]")
	}
	if req.Adoption && !r.Adoption {
		lacking = append(lacking, "adoption: true")
	}
	shown := sets.New[string]()
	for _, item := range req.Items {
		if r.lists(item) {
			continue
		}
		if text := req.show(item); !shown.Has(text) {
			lacking, shown = append(lacking, text), shown.Insert(text)
		}
	}
	return lacking
}

// forbids reports whether a Deny rule names the item, or the account that the item belongs to.
func (r placedRule) forbids(item Item) bool {
	switch item.List {
	case Templates:
		owner, _, _ := strings.Cut(item.Name, "/")
		return r.lists(item) || r.lists(Item{Organizations, owner}) || r.forbids(Item{ActAsUsers, owner})
	case ActAsUsers:
		return r.lists(item) || r.lists(Item{Users, item.Name})
	case Kinds:
		return false // A rule's kinds only narrow it.
	default:
		return r.lists(item)
	}
}

// denies returns what a Deny rule objects to.
func (r placedRule) denies(req Request) (what string, denied bool) {
	kind := req.Kind
	if i := slices.IndexFunc(req.Items, func(item Item) bool { return item.List == Kinds && r.lists(item) }); i >= 0 && !Matches(r.Kinds, kind) {
		kind = req.Items[i].Name
	}
	if len(r.Instances) > 0 && !Matches(r.Instances, req.Instance) || len(r.Kinds) > 0 && !Matches(r.Kinds, kind) {
		return "", false
	}
	if r.Adoption && req.Adoption {
		return "adoption", true
	}
	if i := slices.IndexFunc(req.Items, r.forbids); i >= 0 {
		return "{" + req.show(req.Items[i]) + "}", true
	}
	named := len(r.Organizations) + len(r.TemplateRepositories) + len(r.Hosts) + len(r.Users) + len(r.ActAsUsers) + len(r.ActAsAdmins)
	return "any " + kind, named == 0 && !r.Adoption && !r.GlobalRunners
}
