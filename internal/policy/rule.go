package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

type placedRule struct {
	*v1alpha1.PolicyRule
	policy     string
	index      int
	version    string
	namespaces Selection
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
	return r.namespaces.Has(namespace, has) || r.namespaces.Err != nil && r.Effect == v1alpha1.Deny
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
	case DeletionPolicies:
		return len(r.DeletionPolicies) == 0 || slices.Contains(r.DeletionPolicies, v1alpha1.DeletionPolicy(item.Name))
	case TokenScopes:
		// public-only gives nothing, and only narrows the others.
		return len(r.TokenScopes) == 0 || item.Name == forgejo.PublicOnly || diff.Includes(r.rights(), forgejo.ExpandScopes([]string{item.Name}))
	default:
		return false
	}
}

func (r placedRule) rights() []string { return forgejo.ExpandScopes(diff.Strings(r.TokenScopes)) }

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
	case DeletionPolicies:
		return len(r.DeletionPolicies) > 0 && r.lists(item)
	case TokenScopes:
		return slices.ContainsFunc(r.TokenScopes, func(denied v1alpha1.Scope) bool {
			return diff.Includes(forgejo.ExpandScopes([]string{item.Name}), forgejo.ExpandScopes([]string{string(denied)}))
		})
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
	named := len(r.Organizations) + len(r.TemplateRepositories) + len(r.Hosts) + len(r.Users) + len(r.ActAsUsers) + len(r.ActAsAdmins) +
		len(r.DeletionPolicies) + len(r.TokenScopes)
	return "any " + kind, named == 0 && !r.Adoption && !r.GlobalRunners
}
