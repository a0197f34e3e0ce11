// Package namespacereport reconciles ForgejoNamespaceReports, by which a tenant who may read neither policies nor standards learns what binds it.
package namespacereport

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

type object = v1alpha1.ForgejoNamespaceReport

// maxEntries is the schema's bound on each list, and maxSize leaves room for the rest in a resource.
const maxEntries, maxSize = 256, 512 << 10

// A Reconciler fills in the reports from the caches.
type Reconciler struct {
	Reporter   conditions.Reporter
	Instances  host.TypedCache[*v1alpha1.ForgejoInstance]
	Namespaces host.TypedCache[*corev1.Namespace]
	Policies   func() *policy.Set
	Standards  func() standard.Set
	// ServerOf returns an instance's normalized URL.
	ServerOf func(instance string) string
}

// AddTo registers the kind.
func (r *Reconciler) AddTo(h host.Host) error {
	_, err := host.Add(h, &object{}, reconcile.Kind[*object]{
		Reconciler: r,
		Due:        r.due,
		Ready:      func(obj *object) bool { return conditionsOf(obj).IsReady() },
		Needs:      needs,
		Trim:       func(obj *object) { resource.Trim(obj) },
	})
	return err
}

func conditionsOf(obj *object) conditions.Conditions {
	return conditions.Of(obj, &obj.Status.ReconcileStatus)
}

// needs leaves a new instance to the resync.
func needs(obj *object) []string {
	names := []string{resource.PolicyKind, resource.Namespace(obj.Namespace)}
	for _, instance := range obj.Status.Instances {
		names = append(names, resource.Instance(instance.Name))
	}
	return names
}

func (r *Reconciler) due(obj *object) queue.Class {
	if conditionsOf(obj).Edited() {
		return queue.Edit
	}
	if status, _ := r.statusOf(obj); !equality.Semantic.DeepEqual(status, obj.Status) {
		return queue.Retry
	}
	return queue.None
}

// Reconcile implements [ctrl.ObjectReconciler].
func (r *Reconciler) Reconcile(ctx context.Context, obj *object) (_ ctrl.Result, err error) {
	w := r.Reporter.Writer(resource.ReportKind, conditionsOf(obj))
	obj.Status, err = r.statusOf(obj)
	return ctrl.Result{}, w.Conclude(ctx, err, fmt.Sprintf("%d rules and %d standards bind the namespace", len(obj.Status.Rules), len(obj.Status.Standards)))
}

// statusOf leaves the conditions as they are.
func (r *Reconciler) statusOf(obj *object) (v1alpha1.ForgejoNamespaceReportStatus, error) {
	status := v1alpha1.ForgejoNamespaceReportStatus{ReconcileStatus: obj.Status.ReconcileStatus}
	namespace, known := r.Namespaces.Get(client.ObjectKey{Name: obj.Namespace})
	if name := resource.Namespace(obj.Namespace); !known {
		return status, problem.Transient(v1alpha1.ReasonDependencyNotReady, "the labels of %s have not been read yet", name).On(name)
	}
	rules, instances := r.Policies().For(obj.Namespace, namespace.Labels), r.Instances.List()
	status.Rules = rules.Report(obj.Namespace)
	slices.SortFunc(instances, func(a, b *v1alpha1.ForgejoInstance) int { return cmp.Compare(a.Name, b.Name) })
	for _, instance := range instances {
		if !rules.MayUse(instance) {
			continue
		}
		status.Instances = append(status.Instances, v1alpha1.ReportedInstance{Name: instance.Name, Tenancy: instance.Spec.Tenancy})
		for _, s := range r.Standards().On(instance.Name, r.ServerOf) {
			spec := redact(s.Spec, func(pattern v1alpha1.RepositoryPattern) bool {
				return rules.MayOwn(instance, path.Dir(string(pattern)))
			})
			if spec.InstanceRef.Name = instance.Name; s.Selects(obj.Namespace, namespace.Labels) && len(spec.Match.Repositories) > 0 {
				status.Standards = append(status.Standards, v1alpha1.ReportedStandard{Name: s.Name, Paused: s.Paused, Spec: spec})
			}
		}
	}
	if len(diff.JSON(status.Standards)) > maxSize {
		dropContent(status.Standards)
	}
	if most := max(len(status.Rules), len(status.Instances), len(status.Standards)); most > maxEntries {
		return v1alpha1.ForgejoNamespaceReportStatus{ReconcileStatus: status.ReconcileStatus}, problem.Stalled(v1alpha1.ReasonInvalidSpec,
			"%d rules, instances or standards bind the namespace, and a report holds %d of each; ask an administrator", most, maxEntries)
	}
	return status, nil
}

// redact returns a copy without what is about other namespaces.
func redact(spec v1alpha1.ForgejoRepositoryStandardSpec, concerns func(v1alpha1.RepositoryPattern) bool) v1alpha1.ForgejoRepositoryStandardSpec {
	spec = *spec.DeepCopy()
	isOthers := func(pattern v1alpha1.RepositoryPattern) bool { return !concerns(pattern) }
	spec.Match.Repositories, spec.Match.Namespaces, spec.Undeclared.Namespace = slices.DeleteFunc(spec.Match.Repositories, isOthers), nil, ""
	for i := range spec.Except {
		spec.Except[i].Repositories = slices.DeleteFunc(spec.Except[i].Repositories, isOthers)
	}
	spec.Except = slices.DeleteFunc(spec.Except, func(e v1alpha1.StandardException) bool { return len(e.Repositories) == 0 })
	return spec
}

func dropContent(standards []v1alpha1.ReportedStandard) {
	for _, s := range standards {
		for _, files := range [][]v1alpha1.RepositoryFile{s.Spec.Required.Files, s.Spec.Defaults.Files} {
			for i := range files {
				files[i].Content = ""
			}
		}
	}
}
