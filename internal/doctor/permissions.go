package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
)

// A permission is some verbs on one resource.
type permission struct {
	authorizationv1.ResourceAttributes
	verbs string
}

// needed are those of every replica, and those of one that the chart runs.
func needed(namespace string, chart bool) []permission {
	type on = authorizationv1.ResourceAttributes
	group := v1alpha1.GroupVersion.Group
	all := []permission{
		{on{Group: "coordination.k8s.io", Resource: "leases", Namespace: namespace}, "get list watch create update delete"},
		// The chart can confine it to some namespaces, of which its own is always one.
		{on{Resource: "secrets", Namespace: namespace}, "get create update delete"},
		{on{Resource: "namespaces"}, "list watch"},
		{on{Resource: "events"}, "create patch"},
		{on{Group: group, Resource: "shardpools"}, "create"},
	}
	for _, crd := range crds.Definitions() {
		plural := crd.Spec.Names.Plural
		all = append(all, permission{on{Group: group, Resource: plural}, "get list watch patch"}, permission{on{Group: group, Resource: plural, Subresource: "status"}, "update"})
		if crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
			all = append(all, permission{on{Group: apiextensionsv1.GroupName, Resource: "customresourcedefinitions", Name: crd.Name}, "get"})
		}
	}
	if chart {
		all = append(all,
			permission{on{Resource: "configmaps", Namespace: namespace, Name: operator.FleetName + "-pool"}, "get list watch"},
			permission{on{Group: appsv1.GroupName, Resource: "deployments", Namespace: namespace, Name: operator.FleetName}, "list watch"})
	}
	return all
}

func (p permission) describe(verbs []string) string {
	text := strings.Join(verbs, ", ") + " " + strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/")
	if p.Name != "" {
		text += " " + p.Name
	}
	if p.Namespace != "" {
		text += " in namespace " + p.Namespace
	}
	return text
}

// deployment returns the chart's, or nil.
func (e *examination) deployment(ctx context.Context) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	if err := e.kube.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: operator.FleetName}, deployment); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return deployment, nil
}

func (e *examination) checkPermissions(ctx context.Context) error {
	deployment, err := e.deployment(ctx)
	if err != nil {
		return err
	}
	user, groups := e.User, []string{"system:authenticated"}
	if user == "" {
		account := operator.FleetName
		if deployment != nil {
			account = cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, account)
		}
		err := e.kube.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: account}, &corev1.ServiceAccount{})
		switch {
		case apierrors.IsNotFound(err) && deployment == nil:
			return skipped("there is no ServiceAccount " + operator.FleetName + "; name the replicas' user with --operator-user")
		case apierrors.IsNotFound(err):
			e.report("the ServiceAccount "+account+" is missing from namespace "+e.Namespace, "run helm upgrade to put it back")
		case err != nil:
			return err
		}
		user = fmt.Sprintf("system:serviceaccount:%s:%s", e.Namespace, account)
	}
	if rest, ok := strings.CutPrefix(user, "system:serviceaccount:"); ok {
		namespace, _, _ := strings.Cut(rest, ":")
		groups = append(groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}

	var lacking []string
	all := needed(e.Namespace, deployment != nil)
	for i, p := range all {
		var denied []string
		for p.Verb = range strings.FieldsSeq(p.verbs) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, Groups: groups, ResourceAttributes: new(p.ResourceAttributes)}}
			if err := e.kube.Create(ctx, review); err != nil {
				return err
			} else if !review.Status.Allowed {
				denied = append(denied, p.Verb)
			}
		}
		if e.Progress("checking permissions", i+1, len(all)); len(denied) > 0 {
			lacking = append(lacking, p.describe(denied))
		}
	}
	if len(lacking) > 0 {
		e.report(user+" lacks permissions that a replica needs", "run helm upgrade to restore the chart's roles, or grant these; docs/rbac.yaml has them all", lacking...)
	}
	return nil
}
