package site

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Label names the site that a page belongs to.
const Label = "example.com/site"

// A Reconciler keeps each site's pages.
type Reconciler struct {
	client.Client
	Scheme *runtime.Scheme
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Site{}).Owns(&corev1.ConfigMap{}).Complete(r)
}

// Reconcile writes the pages that a site should have, and deletes its others.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var site Site
	if err := r.Get(ctx, req.NamespacedName, &site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var wanted []string
	for number := range site.Spec.Pages {
		page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: fmt.Sprint(site.Name, "-", number)}}
		wanted = append(wanted, page.Name)
		if _, err := ctrl.CreateOrUpdate(ctx, r.Client, page, func() error {
			page.Labels, page.Data = labels.Merge(site.Labels, labels.Set{Label: site.Name}), map[string]string{"text": site.Spec.Text}
			return ctrl.SetControllerReference(&site, page, r.Scheme)
		}); err != nil {
			return ctrl.Result{}, err
		}
	}

	var pages corev1.ConfigMapList
	if err := r.List(ctx, &pages, client.InNamespace(site.Namespace), client.MatchingLabels{Label: site.Name}); err != nil {
		return ctrl.Result{}, err
	}
	for i := range pages.Items {
		if page := &pages.Items[i]; !slices.Contains(wanted, page.Name) {
			if err := r.Delete(ctx, page); client.IgnoreNotFound(err) != nil {
				return ctrl.Result{}, err
			}
		}
	}

	ctrl.LoggerFrom(ctx).Info("Checked the pages", "site", req.String(), "text", site.Spec.Text)
	if site.Status.ObservedGeneration == site.Generation {
		return ctrl.Result{}, nil
	}
	site.Status.ObservedGeneration = site.Generation
	return ctrl.Result{}, r.Status().Update(ctx, &site)
}
