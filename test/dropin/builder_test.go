//go:build scenario

package dropin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/test/dropin/site"
)

// A process is a manager with one fleet, in a namespace of the test's own.
type process struct {
	*testing.T
	*reconcile.Fleet
	namespace string
	mgr       ctrl.Manager

	mu    sync.Mutex // guards notes
	notes []string
}

func newProcess(t *testing.T, namespace string) *process {
	t.Parallel()
	createNamespace(t, namespace)
	return joinProcess(t, namespace, namespace)
}

func joinProcess(t *testing.T, namespace, fleet string) (p *process) {
	p = &process{T: t, namespace: namespace}
	log := funcr.New(func(_, line string) { p.note(line) }, funcr.Options{})
	var err error
	p.mgr, err = ctrl.NewManager(cluster.Config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Logger: log})
	check(t, err)
	p.Fleet, err = reconcile.NewManagedBy(p.mgr, fleet, reconcile.Options{Namespace: namespace, Namespaces: []string{namespace}, Shards: 4, ResyncPeriod: 1000 * time.Hour})
	check(t, err)
	return p
}

func (p *process) run() {
	var running sync.WaitGroup
	p.Cleanup(running.Wait)
	running.Go(func() {
		if err := p.mgr.Start(p.Context()); err != nil {
			p.Error(err)
		}
	})
}

func (p *process) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes = append(p.notes, text)
}

func (p *process) noted(part string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.notes), func(note string) bool { return !strings.Contains(note, part) })
}

func (p *process) awaitNote(part string, times int) {
	p.Helper()
	await(p.T, func() error {
		return expect(len(p.noted(part)) >= times, "%q is not %d times in %q", part, times, p.noted(""))
	})
}

func (p *process) createSite(name string) *site.Site {
	s := newSite(p.namespace, name, site.Spec{})
	check(p.T, kube.Create(p.Context(), s))
	return s
}

// create makes an object that has an owner, unless that is nil.
func (p *process) create(obj client.Object, name string, owner client.Object) client.Object {
	obj.SetNamespace(p.namespace)
	obj.SetName(name)
	if owner != nil {
		check(p.T, ctrl.SetControllerReference(owner, obj, scheme))
	}
	check(p.T, kube.Create(p.Context(), obj))
	return obj
}

// noting returns a reconciler that notes each call as "KIND NAME: CLASS".
func (p *process) noting(kind string) ctrlreconcile.Func {
	return func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		p.note(fmt.Sprint(kind, " ", req.Name, ": ", reconcile.ClassOf(ctx)))
		return ctrl.Result{}, nil
	}
}

func TestReconcilerIsCalledAsByAManager(t *testing.T) {
	p := newProcess(t, "calls")
	var failures, requeues atomic.Int32
	check(t, reconcile.For(p.Fleet, &site.Site{}).Complete(ctrlreconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var s site.Site
		err := p.CachedClient().Get(ctx, req.NamespacedName, &s)
		p.note(fmt.Sprintf("%s %q: %s, gone %t, %d labels", req.Name, s.Spec.Text, reconcile.ClassOf(ctx), apierrors.IsNotFound(err), len(s.Labels)))
		switch {
		case err != nil && failures.Add(1) == 1:
			return ctrl.Result{}, errors.New("the clean-up has failed")
		case s.Spec.Text == "requeue" && requeues.Add(1) < 3:
			return ctrl.Result{Requeue: true}, nil
		case s.Spec.Text == "later":
			return ctrl.Result{RequeueAfter: 10 * time.Millisecond}, nil
		case s.Spec.Text == "missing":
			return ctrl.Result{}, p.CachedClient().Get(ctx, client.ObjectKey{Namespace: req.Namespace, Name: "absent"}, &site.Site{})
		}
		return ctrl.Result{}, nil
	})))
	p.run()

	s := p.createSite("a")
	p.awaitNote(`a "": edit, gone false, 0 labels`, 1)
	check(t, kube.Status().Patch(t.Context(), s, client.RawPatch(types.MergePatchType, []byte(`{"status": {"observedGeneration": 1}}`))))
	p.awaitNote(`a "": retry`, 1)
	for _, text := range []string{"requeue", "later", "missing"} {
		patch(t, s, fmt.Sprintf(`{"spec": {"text": %q}}`, text))
		p.awaitNote(fmt.Sprintf("a %q: edit", text), 1)
		p.awaitNote(fmt.Sprintf("a %q: retry", text), 2)
	}
	p.awaitNote(`\"absent\" not found`, 1)

	// Losing the label is no deletion.
	patch(t, s, `{"metadata": {"labels": null}, "spec": {"text": "bare"}}`)
	p.awaitNote(`a "bare": edit`, 1)
	if gone := p.noted("gone true"); len(gone) > 0 {
		t.Errorf("the reconciler has seen %q", gone)
	}
	check(t, kube.Delete(t.Context(), s))
	p.awaitNote("edit, gone true", 1)
	p.awaitNote("retry, gone true", 1)
	await(t, func() error {
		return expect(!slices.ContainsFunc(p.Status().Shards, func(s reconcile.ShardStatus) bool { return s.Load == nil || s.Load.Objects > 0 }), "an entry is left")
	})
}

func TestListHasEveryChildWhileTheyAreBeingLabelled(t *testing.T) {
	p := newProcess(t, "lists")
	const children, ownerField = 40, ".metadata.controller"
	owners := []*site.Site{p.createSite("a"), p.createSite("b")}
	var all []client.Object
	for i := range 2 * children {
		labelled := metav1.ObjectMeta{Labels: map[string]string{site.Label: owners[i%2].Name}}
		all = append(all, p.create(&corev1.ConfigMap{ObjectMeta: labelled}, fmt.Sprint("child-", i), owners[i%2]))
	}
	check(t, p.IndexField(t.Context(), &corev1.ConfigMap{}, ownerField, func(obj client.Object) []string {
		if owner := metav1.GetControllerOf(obj); owner != nil {
			return []string{owner.Name}
		}
		return []string{obj.(*corev1.ConfigMap).Data["for"]}
	}))
	check(t, reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).Complete(ctrlreconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var byLabel, byField corev1.ConfigMapList
		err := errors.Join(
			p.CachedClient().List(ctx, &byLabel, client.InNamespace(req.Namespace), client.MatchingLabels{site.Label: req.Name}),
			p.CachedClient().List(ctx, &byField, client.InNamespace(req.Namespace), client.MatchingFields{ownerField: req.Name}),
		)
		p.note(fmt.Sprintf("listed %d by label and %d by field", len(byLabel.Items), len(byField.Items)))
		return ctrl.Result{RequeueAfter: 5 * time.Millisecond}, err
	})))
	p.run()
	awaitLabel := func(obj client.Object, has bool) {
		await(t, func() error {
			var now corev1.ConfigMap
			check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(obj), &now))
			return expect(now.Labels["slot.forgefleet.io/lists"] != "" == has, "%s has the labels %v", now.Name, now.Labels)
		})
	}
	for _, child := range all {
		awaitLabel(child, true)
	}
	const whole = "listed 40 by label and 40 by field"
	p.awaitNote(whole, len(p.noted(whole))+10)
	if partial := slices.DeleteFunc(p.noted("listed"), func(note string) bool { return note == whole }); len(partial) > 0 {
		t.Errorf("the reconciler has %q", partial)
	}

	// A child that is orphaned loses its slot, and is still found by its other labels.
	patch(t, all[0], `{"metadata": {"ownerReferences": null}}`)
	awaitLabel(all[0], false)
	const orphaned = "listed 40 by label and 39 by field"
	p.awaitNote(orphaned, len(p.noted(orphaned))+10)

	// An index finds an object that has no owner too.
	p.create(&corev1.ConfigMap{Data: map[string]string{"for": "b"}}, "users-own", nil)
	p.awaitNote("listed 40 by label and 41 by field", 1)
}

func TestCachedChildIsAsAManagerWouldReadIt(t *testing.T) {
	p := newProcess(t, "whole")
	owner := p.createSite("a")
	// The first child is in the shard's list, and the second comes by its watch.
	slot := metav1.ObjectMeta{Labels: map[string]string{"slot.forgefleet.io/whole": fmt.Sprint(ring.Slot(p.namespace, "a")), "slot.forgefleet.io/another": "7", "own": "label"}}
	p.create(&corev1.ConfigMap{ObjectMeta: *slot.DeepCopy()}, "listed", owner)
	check(t, reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).Complete(ctrlreconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var children corev1.ConfigMapList
		err := p.CachedClient().List(ctx, &children, client.InNamespace(req.Namespace))
		for _, child := range children.Items {
			p.note(fmt.Sprintf("%s %s has managed fields: %t, and %v", child.Kind, child.Name, len(child.ManagedFields) > 0, child.Labels))
			if child.Data == nil {
				child.Data = map[string]string{"written": "yes"}
				err = errors.Join(err, p.CachedClient().Update(ctx, &child))
			}
		}
		return ctrl.Result{}, err
	})))
	p.run()
	p.awaitNote("ConfigMap listed has managed fields: true, and map[own:label]", 1)
	watched := p.create(&corev1.ConfigMap{ObjectMeta: *slot.DeepCopy()}, "watched", owner).(*corev1.ConfigMap)
	await(t, func() error {
		check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(watched), watched))
		return expect(watched.Data != nil, "it has not been written")
	})
	if lacking := p.noted("fields: false"); len(lacking) > 0 || !maps.Equal(watched.Labels, slot.Labels) {
		t.Errorf("the reconciler has seen %q, and has left the labels %v", lacking, watched.Labels)
	}
}

func TestNewOwnerListsTheChildThatItIsWokenFor(t *testing.T) {
	p := newProcess(t, "transfer")
	owners := []*site.Site{p.createSite("a"), p.createSite("b"), p.createSite("c"), p.createSite("d")}
	check(t, reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).Complete(ctrlreconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var children corev1.ConfigMapList
		err := p.CachedClient().List(ctx, &children, client.InNamespace(req.Namespace), client.MatchingLabels{site.Label: req.Name})
		p.note(fmt.Sprintf("%s has %d children", req.Name, len(children.Items)))
		return ctrl.Result{}, err
	})))
	p.run()
	for _, owner := range owners {
		p.awaitNote(owner.Name+" has 0 children", 1)
	}
	child := p.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{site.Label: "a"}}}, "child", owners[0])
	p.awaitNote("a has 1 children", 1)
	for _, owner := range owners[1:] {
		before := len(p.noted(owner.Name + " has 0 children"))
		patch(t, child, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}, "ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Site", "name": %[2]q, "uid": %q, "controller": true}]}}`,
			site.Label, owner.Name, owner.UID))
		p.awaitNote(owner.Name+" has 1 children", 1)
		if len(p.noted(owner.Name+" has 0 children")) > before {
			t.Errorf("%s was woken before it could list its child", owner.Name)
		}
	}
}

func TestFightOverTheLabelIsLogged(t *testing.T) {
	p := newProcess(t, "fight")
	check(t, reconcile.For(p.Fleet, &site.Site{}).Complete(p.noting("site")))
	p.run()
	// Objects of one name that follow each other are no fight.
	for range 6 {
		s := p.createSite("a")
		await(t, func() error {
			check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(s), s))
			return expect(len(s.Labels) > 0, "it has no label")
		})
		check(t, kube.Delete(t.Context(), s))
	}
	if logged := p.noted("keeps removing"); len(logged) > 0 {
		t.Errorf("logged %q", logged)
	}
	s := p.createSite("a")
	await(t, func() error {
		patch(t, s, `{"metadata": {"labels": null}}`)
		return expect(len(p.noted("keeps removing")) > 0, "nothing is logged")
	})
}

func TestOwnedKindCanHaveAControllerAndChildren(t *testing.T) {
	for _, order := range []string{"top-first", "top-last"} {
		t.Run(order, func(t *testing.T) {
			p := newProcess(t, order)
			controllers := []func() error{
				func() error {
					return reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.Secret{}).Complete(p.noting("site"))
				},
				func() error {
					return reconcile.For(p.Fleet, &corev1.Secret{}).Owns(&corev1.ConfigMap{}).Complete(p.noting("secret"))
				},
			}
			if order == "top-last" {
				slices.Reverse(controllers)
			}
			check(t, errors.Join(controllers[0](), controllers[1]()))
			p.run()

			top := p.createSite("top")
			p.awaitNote("site top: edit", 1)
			middle := p.create(&corev1.Secret{}, "middle", top)
			p.awaitNote("secret middle: edit", 1)
			p.awaitNote("site top: retry", 1)
			p.create(&corev1.ConfigMap{}, "bottom", middle)
			p.awaitNote("secret middle: retry", 1)
		})
	}
}

func TestTwoFleetsShareAKind(t *testing.T) {
	first := newProcess(t, "two-fleets")
	second := joinProcess(t, first.namespace, "second")
	s := first.createSite("a")
	child := first.create(&corev1.ConfigMap{}, "child", s)
	for _, p := range []*process{first, second} {
		check(t, reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).Complete(p.noting("site")))
		p.run()
	}
	await(t, func() error {
		check(t, errors.Join(kube.Get(t.Context(), client.ObjectKeyFromObject(s), s), kube.Get(t.Context(), client.ObjectKeyFromObject(child), child)))
		return expect(len(s.Labels) == 2 && len(child.GetLabels()) == 2, "the labels are %v and %v", s.Labels, child.GetLabels())
	})
	first.awaitNote("site a", 1)
	second.awaitNote("site a", 1)
}

func TestOnlyLeasesThatHaveExistedAreWaitedOut(t *testing.T) {
	p := newProcess(t, "history")
	check(t, reconcile.For(p.Fleet, &site.Site{}).Complete(p.noting("site")))
	p.createSite("a")
	p.run()
	p.awaitNote("site a", 1)
	shards := []client.ListOption{client.InNamespace(p.namespace), client.MatchingLabels{"forgefleet.io/lease": "shard"}}
	waits := func() bool {
		var leases coordinationv1.LeaseList
		check(t, kube.List(t.Context(), &leases, shards...))
		return slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool { return lease.Annotations["forgefleet.io/wait"] != "" })
	}
	if waits() {
		t.Error("a first start has waited")
	}
	check(t, kube.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(p.namespace)))
	await(t, func() error { return expect(waits(), "the deleted Leases are not waited out") })
}

func TestDueKeepsAMoveFromReconciling(t *testing.T) {
	p := newProcess(t, "due")
	done := p.createSite("done")
	patch(t, done, `{"spec": {"text": "done"}}`)
	check(t, reconcile.For(p.Fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).With(reconcile.Kind[*site.Site]{Due: func(s *site.Site) queue.Class {
		if s.Spec.Text == "" {
			return queue.Edit
		}
		return queue.None
	}}).Complete(p.noting("site")))
	p.run()
	await(t, func() error {
		check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(done), done))
		return expect(len(done.Labels) > 0, "it has no slot")
	})
	p.createSite("new")
	p.awaitNote("site new: edit", 1)
	if calls := p.noted("site done"); len(calls) > 0 {
		t.Errorf("it got %q", calls)
	}
	p.create(&corev1.ConfigMap{}, "child", done)
	p.awaitNote("site done: retry", 1)
}

func TestWhatCannotWorkIsRefused(t *testing.T) {
	p := newProcess(t, "refusals")
	check(t, reconcile.For(p.Fleet, &site.Site{}).Complete(p.noting("site")))
	_, badNamespace := reconcile.NewManagedBy(p.mgr, "a", reconcile.Options{Namespace: "a", Namespaces: []string{""}})
	_, badLabel := reconcile.NewManagedBy(p.mgr, "a", reconcile.Options{Namespace: "a", SlotLabel: "a b"})
	keyed := reconcile.Kind[*corev1.Secret]{Key: func(*corev1.Secret) types.NamespacedName { return types.NamespacedName{} }}
	for want, err := range map[string]error{
		"has a controller in this fleet already": reconcile.For(p.Fleet, &site.Site{}).Complete(p.noting("")),
		"use the kind's Go type":                 reconcile.For(p.Fleet, &unstructured.Unstructured{}).Complete(p.noting("")),
		"both a Key and children":                reconcile.For(p.Fleet, &corev1.Secret{}).With(keyed).Owns(&corev1.Pod{}).Complete(p.noting("")),
		"leave Namespaces empty":                 badNamespace,
		"cannot be the key of a label":           badLabel,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
