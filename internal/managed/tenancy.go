package managed

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// Tenancy is judged twice. What the spec and the caches tell is judged before any request, by the
// admission webhook too. What only the server can tell, such as who owns an object now or is a
// site admin, is judged once it has been read, and again by the guard before each write.

// revealed is what the server or a Secret has shown that a resource needs, beyond what its spec says.
// One rule must allow all that a resource needs, so these are judged again with each further item.
type revealed struct {
	allowed []policy.Item
	// standIns has what a refusal says in place of an item that came from a Secret.
	standIns map[policy.Item]string
}

// These start a status.waitingFor, and so cannot change.
const (
	// awaitsPermission is followed by a revealed item that no rule allows.
	awaitsPermission = "a rule with "
	// awaitsPolicies is followed by a digest of the policies, where the item cannot be named.
	awaitsPolicies = "policies other than "
)

// refusal returns what tenancy has against the resource as specified, or nil.
func (v *view) refusal() *problem.Problem {
	if v.instance == nil {
		return nil
	}
	if refusal := v.judge(v.policyRequest()); refusal != nil {
		return refusal
	}
	return v.resolved.unshared
}

// recheckTenancy returns a function that judges the resource anew, by the caches as they are when it is called.
func (v *view) recheckTenancy(obj client.Object) func() error {
	revealed := v.revealed
	return func() error {
		now := v.engine.view(v.kind, v.kind.fields(obj))
		now.revealed = revealed
		switch refusal := now.refusal(); {
		case !problem.IsRefusal(refusal.OrNil()):
			return nil
		case refusal.WaitingFor == resource.PolicyKind:
			return now.awaitPolicies(refusal)
		default:
			return refusal
		}
	}
}

// policyRequest returns all that the resource asks for, and the extra items too.
func (v *view) policyRequest(extra ...policy.Item) policy.Request {
	var toCreate []policy.Item
	if !v.Owns() {
		toCreate = v.declared.CreatePermissions
	}
	var deletion []policy.Item
	if !v.Observing() && !v.generated {
		deletion = []policy.Item{{List: policy.DeletionPolicies, Name: string(v.wantedDeletionPolicy())}}
	}
	tenancy := v.instance.Spec.Tenancy
	if v.generated {
		// Its standard takes the place of an Allow rule.
		tenancy = v1alpha1.TenancyOpen
	}
	return policy.Request{
		Namespace: v.namespace(), Instance: v.instance.Name, Tenancy: tenancy, Kind: v.kind.Name,
		Adoption: v.Spec.AdoptionPolicy == v1alpha1.AdoptIfExists && !v.Owns() && !v.Observing(),
		Hidden:   v.revealed.standIns,
		Items:    slices.Concat(v.resolved.permissions, v.declared.Permissions, toCreate, deletion, v.revealed.allowed, extra),
	}
}

// judge returns what the policies have against a request, or nil.
func (v *view) judge(request policy.Request) *problem.Problem {
	for _, item := range request.Items {
		if refusal := v.refuseOwnAccount(item.Name); refusal != nil && item.List == policy.ActAsUsers {
			return refusal
		}
	}
	if _, known := v.namespaceLabels(); !known && v.engine.opts.Policies().UsesLabels() {
		name := resource.Namespace(v.namespace())
		return problem.Waiting(v1alpha1.ReasonDependencyNotReady, "the labels of %s have not been read yet", name).On(name)
	}
	if err := v.rules().Check(request); err != nil {
		return problem.Stalled(v1alpha1.ReasonNamespaceNotAllowed, "%v", err).On(resource.PolicyKind)
	}
	return nil
}

// rules returns those that apply to the resource's namespace.
func (v *view) rules() policy.Rules {
	labels, _ := v.namespaceLabels()
	return v.engine.opts.Policies().For(v.namespace(), labels)
}

func (v *view) namespaceLabels() (labels map[string]string, known bool) {
	namespace, known := v.engine.opts.Namespaces.Get(types.NamespacedName{Name: v.namespace()})
	if !known {
		return nil, false
	}
	return namespace.Labels, true
}

func (v *view) refuseOwnAccount(name string) *problem.Problem {
	if !strings.EqualFold(name, v.instance.Status.Account) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s is the account of %s itself, which no resource may manage or act as; name another user",
		name, v.instanceName())
}

// awaitPolicies makes a refusal end with any change of the policies.
func (v *view) awaitPolicies(refusal *problem.Problem) *problem.Problem {
	return refusal.On(awaitsPolicies + v.policiesDigest())
}

// policiesDigest changes with anything that a verdict depends on, besides the resource. Earlier releases took all
// policies into it, so a resource that one of those has refused is looked at once more.
func (v *view) policiesDigest() string {
	labels, _ := v.namespaceLabels()
	return digest.Of(v.rules().Versions(), labels, v.instance.Spec.Tenancy)
}

// gainedPermission reports whether what a reconcile last refused may now be allowed.
func (v *view) gainedPermission() bool {
	if v.instance == nil {
		return false
	}
	if was, awaited := strings.CutPrefix(v.Status.WaitingFor, awaitsPolicies); awaited {
		return was != v.policiesDigest()
	}
	item, awaited := strings.CutPrefix(v.Status.WaitingFor, awaitsPermission)
	return awaited && v.judge(v.policyRequest(policy.ParseItem(item))) == nil
}

// ownerList returns the list that must name an account of this kind for it to own things.
func ownerList(kind string) policy.List {
	if kind == resource.User.Name {
		return policy.ActAsUsers
	}
	return policy.Organizations
}
