package managed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A view is a resource together with what the caches tell of it. Its methods send no request
// and change no resource, so they give the same answers on every replica.
type view struct {
	resource.Managed
	engine *Engine
	kind   *kind
	// instance is nil if there is none.
	instance *v1alpha1.ForgejoInstance
	declared Declaration
	resolved resolution
	revealed revealed

	// standards is the zero value for every kind but repositories.
	standards standard.Binding
	// generated means that a standard has made the resource for an undeclared repository.
	generated bool
}

// A resolution is what the caches tell of all of a resource's references.
type resolution struct {
	// missing is about the owner or the repository, and unshared about the first reference that is refused.
	missing, unshared *problem.Problem
	// pending are the problems of the references that the caches cannot resolve yet.
	pending []*problem.Problem
	// permissions are what policies must allow for the references.
	permissions []policy.Item
	// repository is the status of the repository that the object lives in, and is otherwise empty.
	repository v1alpha1.ManagedStatus
	// targets is what the references lead to, and state is what else could end a failure. Both go into a stored digest.
	targets, state []string
}

func (e *Engine) view(k *kind, m resource.Managed) *view {
	v := &view{Managed: m, engine: e, kind: k, instance: e.instanceOf(m.Spec), declared: k.declare(m.Object), generated: standard.IsGenerated(m.Object)}
	if v.instance != nil {
		v.resolved.state = []string{fmt.Sprint(v.instance.Generation)}
		if k.fromInstance != nil && k.fromInstance(v.instance) != "" {
			v.resolved.targets = []string{k.fromInstance(v.instance)}
		}
	}
	for _, r := range v.declared.references() {
		v.resolve(r)
	}
	if v.declared.Owner != nil {
		v.resolved.missing = v.declared.Owner.Pending
	}
	if ref := k.repository(m.Object); ref != nil {
		v.resolved.missing = v.resolveRepository(ref)
	}
	v.bindStandards()
	return v
}

func (v *view) namespace() string    { return v.Object.GetNamespace() }
func (v *view) instanceName() string { return resource.Instance(v.Spec.InstanceRef.Name) }
func (v *view) terminating() bool    { return v.Conditions().Terminating() }

// wantedParent is the owner or the repository that the spec leads to. It has no id if the spec gives only a name.
func (v *view) wantedParent() v1alpha1.RemoteIdentity {
	switch {
	case v.declared.Owner != nil:
		return v.declared.Owner.RemoteIdentity
	case v.declared.OnServer:
		return v1alpha1.RemoteIdentity{RemoteName: forgejo.WholeServer.String()}
	default:
		return v.resolved.repository.RemoteIdentity
	}
}

// wantedName is the full name that the object should have.
func (v *view) wantedName() string {
	switch d := &v.declared; {
	case d.Label != nil:
		return d.Label(v.wantedParent().RemoteName)
	case d.Owner != nil || d.livesInParent():
		return v.wantedParent().RemoteName + "/" + d.Name
	default:
		return d.Name
	}
}

// referencesDigest changes when the resource should be looked at again. A ready resource minds only
// its targets, so that a change of a team's members does not wake all the team's repositories.
func (v *view) referencesDigest(ready bool) string {
	if ready {
		return digest.Of(v.resolved.targets)
	}
	return digest.Of(v.resolved.targets, v.resolved.state)
}

// mindsOnlyTargets reports whether nothing but a change of its targets can alter the outcome of a reconcile.
// A team that waits for one member's resource need not be reconciled at every edit of its organization.
func (v *view) mindsOnlyTargets(outcome error) bool {
	return outcome == nil || slices.Contains(v.resolved.pending, problem.Of(outcome))
}

func (v *view) referencesChanged() bool {
	observed := v.Status.ObservedReferences
	return observed != v.referencesDigest(true) && observed != v.referencesDigest(false)
}

// resolve completes a reference, and adds it to the resolution.
func (v *view) resolve(r *reference.Reference) {
	all, k := &v.resolved, v.engine.kindNamed(r.Kind.Name)
	for _, obj := range v.lookUp(k, r) {
		target := k.trusted(obj)
		all.unshared = cmp.Or(all.unshared, v.checkShared(k, obj))
		all.targets = append(all.targets, fmt.Sprint(target.Status.ID, " ", target.Status.RemoteName))
		all.state = append(all.state, fmt.Sprint(target.Conditions().IsReady(), target.Status.ObservedGeneration, target.Status.ObservedReferences))
	}
	if r.Pending != nil {
		all.targets, all.pending = append(all.targets, r.Pending.Message), append(all.pending, r.Pending)
	} else if r.PolicyList != "" {
		all.permissions = append(all.permissions, policy.Item{List: r.PolicyList, Name: r.RemoteName})
	}
}

// lookUp gives a reference its identity, or makes it pending. It returns the resources that have a say in sharing the object.
func (v *view) lookUp(k *kind, r *reference.Reference) []client.Object {
	if r.ByRemoteName() {
		return slices.DeleteFunc(v.managers(k, r.Need()), func(obj client.Object) bool {
			parent := k.trusted(obj).Status.Parent
			return r.Organization != nil && !isUnknown(obj, "status.parent") && (parent == nil || !strings.EqualFold(parent.RemoteName, r.Organization.RemoteName))
		})
	}
	obj, ok := k.cache.Get(r.Resource)
	if !ok {
		r.Pending = problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s does not exist; if it is gone for good, %s; otherwise create it, or name an existing %s by remoteName",
			r.Need(), r.HowToDrop(), k.Noun).On(r.Need())
		return nil
	}
	if r != v.declared.Owner && obj.GetDeletionTimestamp() != nil {
		r.Pending = problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s is being deleted; take it out of spec.%s", r.Need(), r.Field).On(r.Need())
		return nil
	}
	target := k.trusted(obj)
	r.Pending = v.checkUsable(k, target)
	if r.Pending != nil {
		r.RemoteName = cmp.Or(target.SpecName, obj.GetName())
		return []client.Object{obj}
	}
	r.RemoteIdentity = target.Status.RemoteIdentity
	// That resource may only observe what another namespace manages.
	return append([]client.Object{obj}, v.managersByID(k, r.ID, r.RemoteName)...)
}

// checkUsable returns why a resource that is referred to cannot be used yet, or nil.
func (v *view) checkUsable(k *kind, target resource.Managed) *problem.Problem {
	name := k.nameOf(target.Object)
	if unknown := unknownFields(target.Object); len(unknown) > 0 {
		return problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s cannot be decoded, so its %s is not known; correct its %s", name, k.Noun, strings.Join(unknown, ", ")).On(name)
	}
	if target.Spec.InstanceRef != v.Spec.InstanceRef {
		return problem.Stalled(v1alpha1.ReasonInvalidSpec, "%s is on %s, and this resource on %s; give both the same instanceRef",
			name, resource.Instance(target.Spec.InstanceRef.Name), v.instanceName()).On(name)
	}
	unconfirmed := target.Status.Resource != nil && target.Restored()
	if target.Status.ID == 0 || target.Status.Origin == v1alpha1.OriginClaiming || unconfirmed {
		return problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s has no %s yet; its status says why", name, k.Noun).On(name)
	}
	return nil
}

// resolveRepository adds the repository that the object lives in to the resolution, or returns why that cannot be used.
func (v *view) resolveRepository(ref *v1alpha1.RepositoryReference) *problem.Problem {
	k, key := v.engine.kindNamed(resource.Repository.Name), placement.Key(v.Object, ref)
	name := k.WithKey(key)
	obj, ok := k.cache.Get(key)
	if !ok {
		return problem.Waiting(v1alpha1.ReasonDependencyNotReady, "%s does not exist; if it is gone for good, %s; otherwise create it", name, reference.HowToDropParent).On(name)
	}
	repo := k.trusted(obj)
	if missing := v.checkUsable(k, repo); missing != nil {
		return missing
	}
	if standard.IsGenerated(obj) {
		return problem.Stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s is generated, and goes when its standard does; declare the repository, and refer to that resource", name).On(name)
	}
	if !repo.Owns() && !v.Observing() {
		// Anybody can observe a repository, even one that another namespace manages.
		return problem.Stalled(v1alpha1.ReasonNamespaceNotAllowed, "%s only observes its repository, so nothing can be added to that; "+
			"have it adopt the repository, or give this resource managementPolicy: Observe too", name).On(name)
	}
	all := &v.resolved
	all.repository = *repo.Status
	all.targets = append(all.targets, fmt.Sprint(repo.Status.ID, " ", repo.Status.RemoteName))
	all.state = append(all.state, repo.Status.ObservedReferences)
	if owner := repo.Status.Parent; owner != nil {
		ownerKind := v.engine.kindNamed(owner.Kind)
		all.permissions = append(all.permissions, policy.Item{List: ownerList(owner.Kind), Name: owner.RemoteName})
		all.unshared = v.checkShared(ownerKind, v.managersByID(ownerKind, owner.ID, owner.RemoteName)...)
	}
	return nil
}
