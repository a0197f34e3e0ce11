package controller

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// An organization's resource is found by its own name, and by its name and id in Forgejo.
// The last two leave out the instance, because two instances may be one server.

func organizationResource(key types.NamespacedName) string {
	return organizationKind.name + " " + key.String()
}

const calledPrefix = "organization "

func organizationCalled(name string) string { return calledPrefix + strings.ToLower(name) }

// awaitsUnmanagedOrganization reports whether the resource waits for an organization that the
// server lacks and that no resource has brought yet. Until one does, only its retries can tell.
func (p *pass) awaitsUnmanagedOrganization() bool {
	return strings.HasPrefix(p.status.WaitingFor, calledPrefix) && len(p.organizations.Find(p.status.WaitingFor)) == 0
}

func organizationWithID(id int64) string { return fmt.Sprint("organization #", id) }

func organizationNames(org *v1alpha1.ForgejoOrganization) []string {
	names := []string{organizationResource(client.ObjectKeyFromObject(org)), organizationsOf(org)}
	if owning(org.Status.Origin) {
		names = append(names, organizationCalled(org.Status.RemoteName), organizationWithID(org.Status.ID))
	}
	return names
}

// An owner is the organization that a resource refers to.
type owner struct {
	pass *pass
	ref  v1alpha1.Reference
	// RemoteName is set by resolve, and so is the rest if the reference is to a resource.
	v1alpha1.RemoteIdentity
}

func (o *owner) key() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(o.ref.Namespace, o.pass.subject.obj.GetNamespace()), Name: o.ref.Name}
}

func (o *owner) need() string {
	if o.ref.Name == "" {
		return organizationCalled(string(o.ref.RemoteName))
	}
	return organizationResource(o.key())
}

func (o *owner) resolve() *problem {
	if o.ref.Name == "" {
		o.RemoteName = string(o.ref.RemoteName)
		return o.checkSharing(o.need())
	}
	org, ok := o.pass.organizations.Get(o.key())
	if !ok {
		return waiting(v1alpha1.ReasonDependencyNotReady, "%s does not exist; create it, or name an existing organization by remoteName", o.need()).on(o.need())
	}
	if p := o.checkSharedBy(org); p != nil {
		return p
	}
	if org.Spec.InstanceRef != o.pass.spec.InstanceRef {
		return stalled(v1alpha1.ReasonInvalidSpec, "%s is on %s, and this resource on %s; give both the same instanceRef",
			o.need(), instanceName(org.Spec.InstanceRef.Name), instanceName(o.pass.spec.InstanceRef.Name)).on(o.need())
	}
	if org.Status.ID == 0 || org.Status.Origin == v1alpha1.OriginClaiming {
		return waiting(v1alpha1.ReasonDependencyNotReady, "%s has no organization yet; its status says why", o.need()).on(o.need())
	}
	o.RemoteIdentity = org.Status.RemoteIdentity
	// That resource may only observe an organization that another namespace manages.
	return o.checkSharing(organizationWithID(o.ID))
}

// checkSharing refuses an organization that another namespace manages and does not share.
func (o *owner) checkSharing(name string) *problem {
	server, _ := forgejo.NormalizeURL(o.pass.instance.Spec.URL)
	managers := o.pass.organizations.Find(name)
	slices.SortFunc(managers, func(a, b *v1alpha1.ForgejoOrganization) int { return cmp.Compare(a.UID, b.UID) })
	for _, org := range managers {
		if org.Spec.InstanceRef != o.pass.spec.InstanceRef && org.Status.Server != server {
			continue
		}
		if p := o.checkSharedBy(org); p != nil {
			return p
		}
	}
	return nil
}

func (o *owner) checkSharedBy(org *v1alpha1.ForgejoOrganization) *problem {
	namespace := o.pass.subject.obj.GetNamespace()
	if org.Namespace == namespace || slices.ContainsFunc(org.Spec.SharedWith, func(pattern string) bool {
		matches, _ := path.Match(pattern, namespace) // The schema admits no malformed pattern.
		return matches
	}) {
		return nil
	}
	resource := organizationResource(client.ObjectKeyFromObject(org))
	return stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s is not shared with namespace %s; add that to its spec.sharedWith", resource, namespace).on(resource)
}

// is reports whether the account is the one referred to.
func (o *owner) is(account forgejo.Account) bool {
	if o.ID == 0 {
		return strings.EqualFold(account.Login, o.RemoteName)
	}
	return same(o.RemoteIdentity, account.ID, account.Created)
}

// verify checks the account that answers to the owner's name. After a rename in Forgejo
// that can be a stranger, or an organization that is managed under its former name.
func (o *owner) verify(account forgejo.Account) error {
	if !o.is(account) {
		return o.missing()
	}
	if p := o.checkSharing(organizationWithID(account.ID)); p != nil {
		// The caches alone cannot tell when this ends, so it must not pass for waiting.
		return p.on("")
	}
	return nil
}

func (o *owner) missing() *problem {
	if o.ID == 0 {
		return passing(v1alpha1.ReasonDependencyNotReady, "the server has no organization %s; create it, or correct spec.organizationRef", o.RemoteName).on(o.need())
	}
	return passing(v1alpha1.ReasonDependencyNotReady, "the organization of %s is no longer on the server as %s; that resource's next resync tells more", o.need(), o.RemoteName)
}

func (o *owner) orMissing(err error) error {
	if nameIsFree(err) {
		return o.missing()
	}
	return err
}

// confirm asks the server who has the owner's name, before a write that goes by that name.
func (o *owner) confirm(ctx context.Context) error {
	if o.ID == 0 {
		org, err := o.pass.api.Organization(ctx, o.RemoteName)
		if err != nil {
			return o.orMissing(err)
		}
		return o.verify(forgejo.Account{ID: org.ID, Login: org.Name})
	}
	account, err := o.pass.api.Account(ctx, o.RemoteName)
	if err != nil {
		return o.orMissing(err)
	}
	return o.verify(account)
}
