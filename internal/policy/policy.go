// Package policy decides what a namespace may do on a server. It is a pure function of
// the ForgejoNamespacePolicies, so the webhook and the reconciler cannot disagree.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A List is one of a rule's lists of names, as the schema spells it.
type List string

// The lists.
const (
	Organizations List = "organizations"
	Templates     List = "templateRepositories"
	Hosts         List = "hosts"
	Users         List = "users"
	ActAsUsers    List = "actAsUsers"
	ActAsAdmins   List = "actAsAdmins"
	// DeletionPolicies and TokenScopes cover everything in an Allow rule that omits them.
	DeletionPolicies List = "deletionPolicies"
	TokenScopes      List = "tokenScopes"
	// Kinds is for the kinds that a resource acts on besides its own.
	Kinds List = "kinds"
	// GlobalRunners is a flag, so its item has no name.
	GlobalRunners List = "globalRunners"
)

// An Item is a name that must be on a list.
type Item struct {
	List List
	Name string
}

func (i Item) String() string {
	if i.List == GlobalRunners {
		return string(i.List) + ": true"
	}
	return fmt.Sprintf("%s: [%s]", i.List, i.Name)
}

// isPrivileged reports whether it takes a rule under any tenancy.
func (i Item) isPrivileged() bool { return i.List == ActAsAdmins || i.List == GlobalRunners }

// ReachesServer reports whether a user is to be a site admin, or to be able to run code on the server or to read its disk.
func ReachesServer(user *v1alpha1.ForgejoUserSpec) bool {
	return ptr.Deref(user.Admin, false) || ptr.Deref(user.AllowGitHook, false) || ptr.Deref(user.AllowImportLocal, false)
}

// ParseItem undoes [Item.String], whose result is stored in statuses.
func ParseItem(text string) Item {
	list, name, _ := strings.Cut(strings.TrimSuffix(text, "]"), ": [")
	return Item{List(strings.TrimSuffix(list, ": true")), name}
}

// A Request is all that one resource asks for.
type Request struct {
	Namespace string
	Instance  string
	Tenancy   v1alpha1.Tenancy
	Kind      string
	Adoption  bool
	Items     []Item
	// Hidden has, for each item whose name is secret, what a refusal says in its place.
	Hidden map[Item]string
}

func (req Request) show(item Item) string {
	return Item{item.List, cmp.Or(req.Hidden[item], item.Name)}.String()
}

// Check returns nil if the request is allowed, and otherwise why not and the ways out.
func (rules Rules) Check(req Request) error {
	var allowing []placedRule
	for _, r := range rules {
		if r.Effect == v1alpha1.Allow {
			allowing = append(allowing, r)
		} else if what, denied := r.denies(req); denied {
			return fmt.Errorf("%s denies namespace %s %s on ForgejoInstance %s; change this resource, or have that rule changed", r, req.Namespace, what, req.Instance)
		}
	}

	privileged := slices.IndexFunc(req.Items, Item.isPrivileged)
	if req.Tenancy == v1alpha1.TenancyOpen {
		if privileged < 0 {
			return nil
		}
		req.Adoption, req.Items = false, slices.DeleteFunc(slices.Clone(req.Items), func(item Item) bool { return !item.isPrivileged() })
		privileged = 0
	}

	if slices.ContainsFunc(allowing, func(r placedRule) bool { return r.covers(req) }) {
		return nil
	}
	// The rule that comes closest is the one to extend.
	lacking, closest := placedRule{PolicyRule: &v1alpha1.PolicyRule{}}.lacks(req), ""
	for _, r := range allowing {
		// One without kinds is there for its limits, and may well select every namespace.
		if lacks := r.lacks(req); len(lacks) < len(lacking) && (len(r.Kinds) > 0 || r.MaxDeletionsPerHour == nil && r.Quotas == nil) {
			lacking, closest = lacks, r.String()
		}
	}
	wayOut := "add an Allow rule for it with " + summarize(lacking) + " to a ForgejoNamespacePolicy"
	if closest != "" {
		wayOut = "add " + summarize(lacking) + " to " + closest
	}
	if privileged >= 0 && req.Items[privileged].List == GlobalRunners {
		return fmt.Errorf("no rule lets namespace %s have a runner for all of ForgejoInstance %s, which takes one under any tenancy; %s, or name a repository or an organization",
			req.Namespace, req.Instance, wayOut)
	} else if privileged >= 0 {
		return fmt.Errorf("no rule lets namespace %s act as the site admin %s on ForgejoInstance %s, which takes one under any tenancy; %s, "+
			"or use an ordinary user, without allowGitHook and allowImportLocal", req.Namespace, req.Items[privileged].Name, req.Instance, wayOut)
	}
	return fmt.Errorf("no single rule allows namespace %s all that this resource asks of ForgejoInstance %s; change this resource, or have an administrator %s",
		req.Namespace, req.Instance, wayOut)
}

func summarize(parts []string) string {
	const most = 6
	if len(parts) > most {
		return fmt.Sprintf("{%s and %d more}", strings.Join(parts[:most], ", "), len(parts)-most)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Validate returns what is wrong with a policy that the schema cannot see.
func Validate(policy *v1alpha1.ForgejoNamespacePolicy) error {
	for i, rule := range policy.Spec.Rules {
		if err := Select(rule.Namespaces).Err; err != nil {
			return fmt.Errorf("spec.rules[%d].namespaces.selector: %w; correct it: until then the rule allows nothing, and denies in every namespace", i, err)
		}
	}
	return nil
}
