package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// What a resource is granted follows from the references that it has in the end, so a list that is left out grants nothing.

// referToUser names the user's resource if there is one.
func (h *home) referToUser(name string) v1alpha1.Reference {
	user := h.users[slug(name)]
	switch {
	case user == nil:
		return v1alpha1.Reference{RemoteName: v1alpha1.AccountName(name)}
	case user.Namespace == h.namespace:
		return v1alpha1.Reference{Name: user.Name}
	default:
		return v1alpha1.Reference{Name: user.Name, Namespace: user.Namespace}
	}
}

func (h *home) referToUsers(strict bool, names []string) *[]v1alpha1.Reference {
	var references []v1alpha1.Reference
	for _, name := range slices.SortedFunc(slices.Values(names), byName) {
		references = append(references, h.referToUser(name))
	}
	return listed(strict, references)
}

func (h *home) referToTeams(strict bool, names []string) *[]v1alpha1.TeamReference {
	var references []v1alpha1.TeamReference
	for _, name := range slices.SortedFunc(slices.Values(names), byName) {
		if resource := h.teamResources[strings.ToLower(name)]; resource != "" {
			references = append(references, v1alpha1.TeamReference{Name: resource})
		} else {
			references = append(references, v1alpha1.TeamReference{RemoteName: v1alpha1.TeamName(name)})
		}
	}
	return listed(strict && h.organization != nil, references)
}

// grantees returns the users to whom a resource gives access, and the field that lists them.
func grantees(obj client.Object) (field string, users []v1alpha1.Reference) {
	switch obj := obj.(type) {
	case *v1alpha1.ForgejoOrganization:
		return "owners", ptr.Deref(obj.Spec.Owners, nil)
	case *v1alpha1.ForgejoTeam:
		return "members", ptr.Deref(obj.Spec.Members, nil)
	case *v1alpha1.ForgejoRepository:
		for _, collaborator := range ptr.Deref(obj.Spec.Collaborators, nil) {
			users = append(users, collaborator.UserRef)
		}
		return "collaborators", users
	default:
		return "", nil
	}
}

// namedUsers returns all of a resource's references to users.
func namedUsers(obj client.Object) []v1alpha1.Reference {
	_, users := grantees(obj)
	repo, ok := obj.(*v1alpha1.ForgejoRepository)
	if !ok {
		return users
	}
	if repo.Spec.UserRef != nil {
		users = append(users, *repo.Spec.UserRef)
	}
	for _, rule := range ptr.Deref(repo.Spec.BranchProtections, nil) {
		users = slices.Concat(users, ptr.Deref(rule.PushWhitelistUsers, nil), ptr.Deref(rule.ForcePushAllowlistUsers, nil),
			ptr.Deref(rule.MergeWhitelistUsers, nil), ptr.Deref(rule.ApprovalsWhitelistUsers, nil))
	}
	for _, rule := range ptr.Deref(repo.Spec.TagProtections, nil) {
		users = append(users, ptr.Deref(rule.WhitelistUsers, nil)...)
	}
	return users
}

// granteeItems returns what a resource asks of a policy for its grantees.
func (m *importer) granteeItems(obj client.Object) (items []policy.Item) {
	_, users := grantees(obj)
	for _, ref := range users {
		name := string(ref.RemoteName)
		if user := m.users[ref.Name]; user != nil {
			name = cmp.Or(string(user.Spec.Name), user.Name)
		}
		items = append(items, policy.Item{List: policy.Users, Name: name})
	}
	return items
}

// share has the users whom a resource names shared with its namespace.
func (m *importer) share(obj client.Object) {
	namespace := v1alpha1.NamespacePattern(obj.GetNamespace())
	for _, ref := range namedUsers(obj) {
		if ref.Namespace == "" {
			continue
		}
		spec := &m.users[ref.Name].Spec
		if i, has := slices.BinarySearch(spec.SharedWith, namespace); !has {
			spec.SharedWith = slices.Insert(spec.SharedWith, i, namespace)
		}
	}
}

var tooWidelyShared = fmt.Sprintf("more than %d namespaces name the user, which sharedWith cannot list; they refer to the user by remoteName", longestList)

// overshared returns the names of the users' resources whose sharedWith has grown too long.
func (m *importer) overshared() map[string]bool {
	names := map[string]bool{}
	for name, user := range m.users {
		if len(user.Spec.SharedWith) > longestList {
			names[name] = true
		}
	}
	return names
}
