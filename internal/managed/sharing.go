package managed

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// An object that a resource manages is for that resource's namespace, and for those in its spec.sharedWith.

// checkShared refuses the first of the resources that is in another namespace and not shared with this one.
func (v *view) checkShared(k *kind, resources ...client.Object) *problem.Problem {
	for _, obj := range resources {
		// A standard holds for an organization whether or not its namespace shares it.
		if !v.generated && obj.GetNamespace() != v.namespace() && !policy.Matches(k.fields(obj).SharedWith, v.namespace()) {
			name := k.nameOf(obj)
			return problem.Stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s is not shared with namespace %s; add that to its spec.sharedWith", name, v.namespace()).On(name)
		}
	}
	return nil
}

// onSameServer reports whether another resource's object is on this resource's server.
func (v *view) onSameServer(other resource.Managed) bool {
	if isUnknown(other.Object, "status.server") {
		return isUnknown(other.Object, "spec.instanceRef") || other.Spec.InstanceRef == v.Spec.InstanceRef || v.engine.serverOf(other.Spec) == v.engine.serverOf(v.Spec)
	}
	return other.Spec.InstanceRef == v.Spec.InstanceRef || other.Status.Server != "" && other.Status.Server == v.engine.serverOf(v.Spec)
}

// providers returns the cached resources that provide a name and pass the test, in a fixed order.
func (k *kind) providers(name string, test func(resource.Managed) bool) []client.Object {
	found := slices.DeleteFunc(k.cache.Find(name), func(obj client.Object) bool { return !test(k.trusted(obj)) })
	slices.SortFunc(found, func(a, b client.Object) int { return cmp.Compare(a.GetUID(), b.GetUID()) })
	return found
}

// managers returns the resources that provide the name for an object on this resource's server.
func (v *view) managers(k *kind, name string) []client.Object {
	return k.providers(name, v.onSameServer)
}

// managersByID is managers for an object whose id is known.
func (v *view) managersByID(k *kind, id int64, name string) []client.Object {
	return append(v.managers(k, k.WithID(id)), v.managersWithoutID(k, name)...)
}

// managersWithoutID returns the malformed resources that only the object's name can find.
func (v *view) managersWithoutID(k *kind, fullName string) []client.Object {
	return k.providers(k.Called(fullName), func(other resource.Managed) bool {
		return isUnknown(other.Object, "status.id") && v.onSameServer(other) && mayBeIn(other, path.Dir(fullName))
	})
}

// mayBeIn reports whether a resource's object has no parent, or may have this one.
func mayBeIn(m resource.Managed, parent string) bool {
	return m.Status.Parent == nil || strings.EqualFold(m.Status.Parent.RemoteName, parent)
}

// managersOf returns the resources that manage an account which the server named. They may know it by another
// name, after a rename. The creation time finds those that reach the server by another address.
func (v *view) managersOf(k *kind, account forgejo.Account) []client.Object {
	byID := k.providers(k.WithID(account.ID), func(other resource.Managed) bool {
		return v.onSameServer(other) || !account.Created.IsZero() && remote.Same(other.Status.RemoteIdentity, account.ID, account.Created)
	})
	return append(byID, v.managersWithoutID(k, account.Login)...)
}

func (v *view) checkAccountShared(kindName string, account forgejo.Account) *problem.Problem {
	k := v.engine.kindNamed(kindName)
	return v.checkShared(k, v.managersOf(k, account)...)
}

// CheckUserShared returns a problem if another namespace manages the user, and does not share it with this one.
func (v *view) CheckUserShared(user forgejo.Account) error {
	return v.checkAccountShared(resource.User.Name, user).OrNil()
}

// CheckTeamShared is CheckUserShared for a team.
// The organization's creation time finds a resource that reaches the server by another address.
func (v *view) CheckTeamShared(team int64, organization *v1alpha1.Parent) error {
	k := v.engine.kindNamed(resource.Team.Name)
	return v.checkShared(k, k.providers(k.WithID(team), func(other resource.Managed) bool {
		return v.onSameServer(other) || remote.SameParent(other.Status.Parent, organization)
	})...).OrNil()
}

// gainedSharing reports whether the resource that checkShared last refused is shared now.
func (v *view) gainedSharing() bool {
	kindName, key, _ := strings.Cut(v.Status.WaitingFor, " ")
	k := v.engine.kindNamed(kindName)
	name, err := cache.ParseObjectName(key)
	if k == nil || err != nil || v.Conditions().Ready().Reason != v1alpha1.ReasonNamespaceNotAllowed {
		return false
	}
	obj, ok := k.cache.Get(name.AsNamespacedName())
	return ok && v.checkShared(k, obj) == nil
}
