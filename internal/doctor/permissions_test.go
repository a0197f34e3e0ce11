package doctor

import (
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
)

func TestPermissions(t *testing.T) {
	type review = authorizationv1.SubjectAccessReviewSpec
	lacks := func(what string) string {
		return "rbac: system:serviceaccount:ops:forgefleet lacks permissions that a replica needs [" + what + "] => run helm upgrade"
	}
	notTheCharts := func(r review) bool {
		return r.ResourceAttributes.Resource != "configmaps" && r.ResourceAttributes.Resource != "deployments"
	}
	cases{
		"some verbs are denied": func(in *installation) {
			in.allows = func(r review) bool {
				return r.ResourceAttributes.Resource != "leases" || r.ResourceAttributes.Verb == "watch"
			}
			in.shows(lacks("get, list, create, update, delete leases in namespace ops"))
		},
		"a subresource is denied": func(in *installation) {
			in.allows = func(r review) bool {
				return r.ResourceAttributes.Resource != "forgejoteams" || r.ResourceAttributes.Subresource == ""
			}
			in.shows(lacks("update forgejoteams/status"))
		},
		"only a namespaced kind's CRD is read": func(in *installation) {
			in.allows = func(r review) bool {
				return r.ResourceAttributes.Name != "forgejoteams.forgefleet.io" && r.ResourceAttributes.Name != "shardpools.forgefleet.io"
			}
			in.shows(lacks("get customresourcedefinitions forgejoteams.forgefleet.io"))
		},
		"the chart's objects are denied": func(in *installation) {
			in.allows = notTheCharts
			in.shows(lacks("get, list, watch configmaps forgefleet-pool in namespace ops; list, watch deployments forgefleet in namespace ops"))
		},
		"the chart's objects are denied, and there is no chart": func(in *installation) {
			in.allows, in.deployment = notTheCharts, nil
			in.shows()
		},
		"they are granted to the namespace's accounts": func(in *installation) {
			in.allows = func(r review) bool { return slices.Contains(r.Groups, "system:serviceaccounts:ops") }
			in.shows()
		},
		"the ServiceAccount is missing": func(in *installation) {
			in.account = nil
			in.shows("rbac: the ServiceAccount forgefleet is missing from namespace ops [] => run helm upgrade")
		},
		"the Deployment names another": func(in *installation) {
			in.deployment.Spec.Template.Spec.ServiceAccountName = "own"
			in.allows = func(r review) bool { return r.User == "system:serviceaccount:ops:own" }
			in.shows("rbac: the ServiceAccount own is missing from namespace ops [] => run helm upgrade")
		},
		"the replicas are another user": func(in *installation) {
			in.account, in.options.User = nil, "operator"
			in.allows = func(r review) bool { return r.User == "operator" && r.ResourceAttributes.Resource != "events" }
			in.shows("rbac: operator lacks permissions that a replica needs [create, patch events] => run helm upgrade")
		},
	}.run(t)
}
