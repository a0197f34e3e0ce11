package controller

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// Tenancy is judged twice. What the spec and the caches tell is judged before any request,
// by the webhook too. What only the server can tell, such as who owns an object now or is a
// site admin, is judged once it has been read, and before anything is recorded or written.

// anyPolicy is what every policy provides and every resource needs.
const anyPolicy = "ForgejoNamespacePolicy"

// permissionPrefix starts a status.waitingFor that names something the server revealed and no rule allows.
const permissionPrefix = "a rule with "

func namespaceName(name string) string { return "Namespace " + name }

func policyKind(c *Controllers) reconcile.Kind[*v1alpha1.ForgejoNamespacePolicy] {
	return reconcile.Kind[*v1alpha1.ForgejoNamespacePolicy]{
		Reconciler: policyReconciler{c},
		Due: func(obj *v1alpha1.ForgejoNamespacePolicy) queue.Class {
			if policySubject(obj).edited() {
				return queue.Edit
			}
			return queue.None
		},
		Ready:    func(obj *v1alpha1.ForgejoNamespacePolicy) bool { return policySubject(obj).isReady() },
		Shared:   true,
		Provides: func(*v1alpha1.ForgejoNamespacePolicy) []string { return []string{anyPolicy} },
	}
}

func policySubject(obj *v1alpha1.ForgejoNamespacePolicy) subject {
	return subject{obj, &obj.Status.ReconcileStatus}
}

// policyReconciler only reports. A policy is in force as soon as a replica sees it.
type policyReconciler struct{ *Controllers }

func (c policyReconciler) Reconcile(ctx context.Context, obj *v1alpha1.ForgejoNamespacePolicy) (ctrl.Result, error) {
	r, err := c.reporterFor(anyPolicy, policySubject(obj)), policy.Validate(obj)
	if err != nil {
		err = stalled(v1alpha1.ReasonInvalidSpec, "%v", err)
	}
	return ctrl.Result{}, r.conclude(ctx, err, "the rules are in force")
}

// Refusal returns why tenancy refuses a resource of the named kind, as far as this replica's caches
// tell, or what is wrong with its templates, or nil. What is still missing is no reason to refuse.
func (c *Controllers) Refusal(kind string, obj client.Object) error {
	k := c.kindNamed(kind)
	if k == nil {
		return nil
	}
	p := k.begin(obj)
	if refusal := p.refusal(); refusal != nil && refusal.reason == v1alpha1.ReasonNamespaceNotAllowed {
		return errors.New(refusal.message)
	}
	return k.layout.Check(p.targets)
}

// refusal returns what tenancy has against the resource as specified, or nil.
func (p *pass) refusal() *problem {
	if p.instance == nil {
		return nil
	}
	if refusal := p.judge(nil); refusal != nil {
		return refusal
	}
	return p.resolve().unshared
}

// judge returns what the policies have against all that the resource asks for, and the extra items too.
func (p *pass) judge(extra []policy.Item) *problem {
	request := policy.Request{
		Namespace: p.namespace(), Instance: p.instance.Name, Tenancy: p.instance.Spec.Tenancy, Kind: p.kind.name,
		Adoption: p.spec.AdoptionPolicy == v1alpha1.AdoptIfExists && p.status.Origin != v1alpha1.OriginCreated && !p.observing(),
		Items:    slices.Concat(p.resolve().asks, p.external.asks(), p.granted, extra),
	}
	for _, item := range request.Items {
		if item.List == policy.ActAsUsers && strings.EqualFold(item.Name, p.instance.Status.Account) {
			return stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s is the account of %s itself, which no resource may manage or act as; name another user",
				item.Name, instanceName(p.instance.Name))
		}
	}

	policies := p.policies.List()
	if namespace, ok := p.namespaces.Get(types.NamespacedName{Name: p.namespace()}); ok {
		request.Labels = namespace.Labels
	} else if policy.UsesLabels(policies) {
		name := namespaceName(p.namespace())
		return waiting(v1alpha1.ReasonDependencyNotReady, "the labels of %s have not been read yet", name).on(name)
	}
	if err := policy.Check(policies, request); err != nil {
		return stalled(v1alpha1.ReasonNamespaceNotAllowed, "%v", err).on(anyPolicy)
	}
	return nil
}

// permit adds something that the server or a Secret revealed to what the resource asks for.
func (p *pass) permit(list policy.List, name string) error {
	item := policy.Item{List: list, Name: name}
	if refusal := p.judge([]policy.Item{item}); refusal != nil {
		return refusal.on(permissionPrefix + item.String())
	}
	p.granted = append(p.granted, item)
	return nil
}

// gainedPermission reports whether what permit last refused would now be allowed.
func (p *pass) gainedPermission() bool {
	item, awaited := strings.CutPrefix(p.status.WaitingFor, permissionPrefix)
	list, name, _ := strings.Cut(strings.TrimSuffix(item, "]"), ": [")
	return awaited && p.instance != nil && p.judge([]policy.Item{{List: policy.List(list), Name: name}}) == nil
}

// ownerList returns the list that must name an account for it to own things.
func ownerList(kind string) policy.List {
	if kind == userKind.name {
		return policy.ActAsUsers
	}
	return policy.Organizations
}

// permitOwner checks the account that turns out to own the object.
func (p *pass) permitOwner(kind string, owner forgejo.Account) error {
	if err := p.permit(ownerList(kind), owner.Login); err != nil {
		return err
	}
	return p.checkSharedLive(p.kindNamed(kind), owner)
}

// permitCredentials checks a user whose credentials the resource would get or could reset.
func (p *pass) permitCredentials(user forgejo.Account) error {
	if p.observing() {
		return nil
	}
	if !p.seesEverything() {
		return passing(v1alpha1.ReasonForbidden, "the token of %s is not a site admin's, and so cannot tell whether %s is one; "+
			"users and their credentials need a site admin's token", instanceName(p.instance.Name), user.Login)
	}
	toBeAdmin := slices.ContainsFunc(p.managersOf(p.kindNamed(userKind.name), user), func(obj client.Object) bool {
		return obj.GetUID() != p.subject.obj.GetUID() && ptr.Deref(obj.(*v1alpha1.ForgejoUser).Spec.Admin, false)
	})
	if !user.IsAdmin && !toBeAdmin {
		return nil
	}
	return p.permit(policy.ActAsAdmins, user.Login)
}

// kindOfAccount asks the server, since an account does not say whether it is an organization.
func (p *pass) kindOfAccount(ctx context.Context, name string) (string, error) {
	_, err := p.api.Organization(ctx, name)
	if absent(err) {
		return userKind.name, nil
	}
	return organizationKind.name, err
}

func isRefusal(err error) bool { return hasReason(err, v1alpha1.ReasonNamespaceNotAllowed) }
