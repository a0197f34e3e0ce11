package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/reconcile"
)

// A sight is how much the plan can see of the cluster and the server, and how much of that it may show.
type sight struct {
	// only has the kinds that cannot be listed in full, with the namespaces in which they can.
	only map[string]sets.Set[string]
	// unlabelled means that some namespace could not be read.
	unlabelled bool
	// ownToken means that the server is read with another token than the operator's, and plainToken that this is no site admin's.
	ownToken, plainToken bool

	// These are as the cluster has them, whatever the manifests say. policies is nil if there is no cluster.
	policies *policy.Set
	labels   map[string]map[string]string
	tenancy  map[string]v1alpha1.Tenancy
}

func (s *sight) sees(kind, namespace string) bool {
	only, limited := s.only[kind]
	return !limited || only.Has(namespace)
}

// judgesTenancy reports whether all is known that a verdict depends on.
func (s *sight) judgesTenancy() bool {
	return s.sees(resource.PolicyKind, "") && (!s.unlabelled || !s.policies.UsesLabels())
}

// load puts into the world all of the cluster that may be read. It is given what the manifests and the base have.
func (p *planner) load(ctx context.Context, wanted []*applied) error {
	if p.Cluster == nil {
		return nil
	}
	namespaces, instances := sets.New(p.Namespace), sets.New(p.Access.Instance)
	for _, a := range wanted {
		namespaces.Insert(a.obj.GetNamespace())
		instances.Insert(steeringOf(a.obj).InstanceRef.Name)
	}
	p.sight.only = map[string]sets.Set[string]{}
	err := p.loadNamespaces(ctx, sets.List(namespaces.Delete("")))
	for _, kind := range operator.Kinds() {
		if err == nil {
			err = p.loadKind(ctx, kind, sets.List(namespaces), sets.List(instances.Delete("")))
		}
	}
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("the CRDs are not all installed; run %s, or plan with --no-cluster", operator.InstallCRDs)
	case err != nil:
		return fmt.Errorf("reading the cluster: %w; check --kubeconfig and --context, or plan with --no-cluster", err)
	}
	p.rememberTenancy()
	p.assumeReportedStandards(sets.List(namespaces))
	if slices.ContainsFunc(managedKinds(), func(kind string) bool { return !p.sight.sees(kind, "") }) {
		p.warn("you may not list the resources of every namespace, so the plan cannot tell whether one there owns an object, or shares it")
	}
	if !p.sight.judgesTenancy() {
		p.warn("you may not read the policies or what they select by, so only the admission webhook was asked what they allow, " +
			"and the server's values are shown only for objects that the operator has let a resource have")
	}
	return nil
}

func (p *planner) put(obj client.Object) error {
	p.world.of(p.world.kindOf(obj)).put(obj)
	if resource.IsMalformed(obj) {
		p.malformed = append(p.malformed, obj)
	}
	return nil
}

func (p *planner) loadNamespaces(ctx context.Context, names []string) error {
	err := operator.Each(ctx, p.Cluster, &corev1.NamespaceList{}, p.put)
	if !apierrors.IsForbidden(err) {
		return err
	}
	p.sight.only["Namespace"] = sets.New[string]()
	for _, name := range names {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		switch err := p.Cluster.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); {
		case apierrors.IsNotFound(err):
			continue
		case apierrors.IsForbidden(err):
			p.sight.unlabelled = true
		case err != nil:
			return err
		}
		p.world.of("Namespace").put(namespace)
	}
	return nil
}

func (p *planner) loadKind(ctx context.Context, kind string, namespaces, instances []string) error {
	err := operator.Each(ctx, p.Cluster, operator.NewList(kind), p.put)
	if !apierrors.IsForbidden(err) {
		return err
	}
	p.sight.only[kind] = sets.New[string]()
	if kind == resource.InstanceKind {
		return p.loadInstances(ctx, instances)
	} else if operator.IsClusterScoped(kind) {
		return nil
	}
	for _, namespace := range namespaces {
		if err := operator.Each(ctx, p.Cluster, operator.NewList(kind), p.put, client.InNamespace(namespace)); err == nil {
			p.sight.only[kind].Insert(namespace)
		} else if !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

func (p *planner) loadInstances(ctx context.Context, names []string) error {
	for _, name := range names {
		instance := &v1alpha1.ForgejoInstance{}
		if err := p.Cluster.Get(ctx, client.ObjectKey{Name: name}, instance, reconcile.AllowMalformed); err == nil {
			_ = p.put(instance) // It cannot fail.
		} else if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (p *planner) rememberTenancy() {
	s := &p.sight
	var policies []*v1alpha1.ForgejoNamespacePolicy
	stored, _ := p.world.of(resource.PolicyKind).selectBy(nil) // Only a selector can be wrong.
	for _, obj := range stored {
		policies = append(policies, obj.(*v1alpha1.ForgejoNamespacePolicy))
	}
	s.policies, s.labels, s.tenancy = policy.Compile(policies...), map[string]map[string]string{}, map[string]v1alpha1.Tenancy{}
	for _, namespace := range p.world.of("Namespace").List() {
		s.labels[namespace.GetName()] = maps.Clone(namespace.GetLabels())
	}
	for _, instance := range p.world.of(resource.InstanceKind).List() {
		s.tenancy[instance.GetName()] = instance.(*v1alpha1.ForgejoInstance).Spec.Tenancy
	}
}

// mayShow reports whether the server's values may be shown. Manifests can bring policies, and anybody can propose manifests.
func (s *sight) mayShow(a *applied, request policy.Request) bool {
	if s.policies == nil {
		return true
	}
	tenancy, known := s.tenancy[request.Instance]
	if !s.judgesTenancy() || !known && !s.sees(resource.InstanceKind, "") {
		before := a.recorded
		ready := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReady)
		allowed := ready != nil && ready.Reason != v1alpha1.ReasonNamespaceNotAllowed
		return allowed && before.Status.ID != 0 && before.Status.ID == operator.Common(a.Kind, a.obj).Status.ID
	}
	request.Tenancy = tenancy
	return s.policies.For(request.Namespace, s.labels[request.Namespace]).Check(request) == nil
}

// preview turns what fails for want of sight into a note, and takes out the values that may not be shown.
func (s *sight) preview(ctx context.Context, previewer *managed.Previewer, a *applied) preview.Preview {
	result := previewer.Preview(ctx, a.Kind, a.obj)
	if result.Asked != nil && !s.mayShow(a, *result.Asked) {
		result.Conceal()
	}
	for _, note := range a.unseen {
		result.Notef("", "%s", note)
	}
	switch {
	case a.denied != "" && !s.judgesTenancy():
		return preview.Preview{Action: preview.ActionRefuse, Object: result.Object, Reason: v1alpha1.ReasonNamespaceNotAllowed, Message: a.denied}
	case !s.sees(a.Kind, a.obj.GetNamespace()):
		result.GiveUp("you may not list this kind in the namespace")
	case result.Action != preview.ActionCreate && result.Action != preview.ActionChange && s.doubts(result.Reason):
		result.GiveUp(result.Message)
	case result.Action == preview.ActionWait && result.Reason == v1alpha1.ReasonDependencyNotReady && result.Asked != nil && s.plainToken:
		// Its references are resolved, so it is the server that has not shown something.
		result.GiveUp("the token does not find what it depends on")
	}
	return result
}

// doubts reports whether a problem says more about the plan's rights than about the operator's.
func (s *sight) doubts(reason string) bool {
	switch reason {
	case v1alpha1.ReasonNamespaceNotAllowed:
		return !s.judgesTenancy()
	case v1alpha1.ReasonForbidden:
		return s.ownToken
	case v1alpha1.ReasonRemoteDeleted, v1alpha1.ReasonConflict, v1alpha1.ReasonNotFound:
		// The server answers 404 to what it hides.
		return s.plainToken
	default:
		return false
	}
}
