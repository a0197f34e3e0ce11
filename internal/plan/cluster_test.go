package plan_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

func TestManifests(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		installed := install(b, manifests(acme))
		s.plan("Two have mistakes", options(b), manifests(acme.with("summary: x"), ada, resource{"Team", "devs", ""}))
		s.plan("Two are for one resource", options(b), manifests(resource{"Organization", "acme", "description: First"}, resource{"Organization", "acme", "description: Second"}))
		s.plan("One has another group", options(b), strings.Replace(manifests(acme), "forgefleet.io", "example.com", 1))
		s.plan("One names its namespace", options(b), strings.Replace(manifests(acme), "{name:", "{namespace: b, name:", 1))
		s.plan("One names an instance that is nowhere", options(b), manifests(acme, ada.with("instanceRef: {name: other}")))
		s.plan("None uses the instance of --url", options(b), manifests(ada.with("instanceRef: {name: other}")))

		noToken := withoutCluster(b)
		noToken.Access.Token = ""
		s.plan("There is neither a cluster nor a token", noToken, manifests(acme))

		b.Annotate(installed[0], v1alpha1.AnnotationPaused, "true")
		s.plan("The cluster's resource was paused by hand", options(b), manifests(acme))
		b.Annotate(installed[0], corev1.LastAppliedConfigAnnotation, `{"metadata": {"annotations": {"`+v1alpha1.AnnotationPaused+`": "true"}}}`)
		s.plan("The cluster's resource was paused by an earlier apply", options(b), manifests(acme))
	})
}

func TestClusterFailures(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("no role"))
	failLists := func(err error) interceptor.Funcs {
		return interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err }}
	}
	failCreates := func(err error) interceptor.Funcs {
		return interceptor.Funcs{Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error { return err }}
	}
	lackNamespace := interceptor.Funcs{Create: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
		if obj.GetNamespace() == "new" {
			return apierrors.NewNotFound(corev1.Resource("namespaces"), "new")
		}
		return kube.Create(ctx, obj, opts...)
	}}
	labs := manifests(resource{"Organization", "labs", ""})
	labsInNew := strings.Replace(labs, "{name:", "{namespace: new, name:", 1)
	hook := manifests(resource{"Webhook", "ci", inAcme + `, url: "https://ci.example.com", secretRef: {name: signing}`})

	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		install(b, credentials+manifests(acme))
		for _, c := range []struct {
			heading   string
			cluster   interceptor.Funcs
			manifests string
		}{
			{"A CRD is missing", failLists(&meta.NoKindMatchError{}), labs},
			{"A list is forbidden", failLists(forbidden), labs},
			{"The API server cannot be reached", failLists(errors.New("connection refused")), labs},
			{"A dry run is forbidden", failCreates(forbidden), labs},
			{"A dry run fails", failCreates(errors.New("connection refused")), labs},
			{"The webhook denies a dry run", failCreates(apierrors.NewBadRequest(`admission webhook "validate.forgefleet.io" denied the request: no rule allows it`)), labs},
			{"The namespace is nowhere", lackNamespace, labsInNew},
			{"The namespace is among the manifests", lackNamespace, labsInNew + "{apiVersion: v1, kind: Namespace, metadata: {name: new}}"},
			{"The API server finds an edit invalid", interceptor.Funcs{
				Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
					return apierrors.NewInvalid(schema.GroupKind{}, "acme", field.ErrorList{field.Invalid(field.NewPath("spec", "website"), "s3cret", "cannot be changed")})
				},
			}, manifests(acme.with(`website: "https://example.com"`))},
			{"A Secret is forbidden", interceptor.Funcs{
				Get: func(ctx context.Context, kube client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
					if key.Name == "signing" {
						return forbidden
					}
					return kube.Get(ctx, key, obj, opts...)
				},
			}, hook},
		} {
			opts := options(b)
			opts.Cluster = interceptor.NewClient(dryRunsOnly(b.T, b.Kube), c.cluster)
			s.plan(c.heading, opts, c.manifests)
		}
	})
}

func TestOnlyTheClusterOrTheFlagChoosesTheServer(t *testing.T) {
	serve := func() (url string, requests *atomic.Int64) {
		requests = &atomic.Int64{}
		simulation := readsOnly(t, simulated.New(bench.Token, bench.Password))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			requests.Add(1)
			simulation.ServeHTTP(w, req)
		}))
		t.Cleanup(server.Close)
		return server.URL, requests
	}
	known, toKnown := serve()
	other, toOther := serve()
	cluster := fake.NewClientBuilder().WithScheme(operator.Scheme()).WithObjects(
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "admin"}, Data: map[string][]byte{"token": []byte(bench.Token)}},
		&v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1alpha1.ForgejoInstanceSpec{
			URL: known, Tenancy: v1alpha1.TenancyOpen, TokenSecretRef: v1alpha1.SecretKeyReference{Namespace: "ops", Name: "admin"},
		}},
	).Build()
	instance := func(url, secret string) string {
		return manifests(resource{"Instance", "default", `url: "` + url + `", tenancy: Open, tokenSecretRef: {namespace: ops, name: ` + secret + "}"})
	}
	const creates, refuses = "ForgejoOrganization a/acme: create", "error: a.yaml:1: ForgejoInstance default: spec.url: the cluster has no such instance"

	for name, c := range map[string]struct {
		instance, flag, want string
		asked                []*atomic.Int64
	}{
		"the cluster's instance":      {"", "", creates, []*atomic.Int64{toKnown}},
		"the same in a file":          {instance(known, "admin"), "", creates, []*atomic.Int64{toKnown}},
		"another address in a file":   {instance(other, "admin"), "", refuses, nil},
		"another Secret in a file":    {instance(known, "other"), "", refuses, nil},
		"another address in the flag": {"", other, creates, []*atomic.Int64{toOther}},
		"the flag overrides the file": {instance(other, "admin"), known, creates, []*atomic.Int64{toKnown}},
	} {
		got := planned(t, plan.Options{
			Cluster: dryRunsOnly(t, cluster), Namespace: "a", QPS: 1e6, Progress: func(string, int, int) {}, Access: plan.Access{Instance: "default", URL: c.flag},
		}, c.instance+manifests(acme))
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
		for server, requests := range map[string]*atomic.Int64{"the cluster's server": toKnown, "the other server": toOther} {
			if n := requests.Swap(0); n > 0 != slices.Contains(c.asked, requests) {
				t.Errorf("%s: %s got %d requests", name, server, n)
			}
		}
	}
}
