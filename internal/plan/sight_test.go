package plan_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// asTenant may read the resources of the namespace a, and nothing else.
func asTenant(b *bench.Bench) plan.Options {
	opts, forbidden := options(b), apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("no role"))
	opts.Access.Token = bench.Token
	opts.Cluster = interceptor.NewClient(opts.Cluster.(client.WithWatch), interceptor.Funcs{
		Get: func(ctx context.Context, kube client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			if _, isSecret := obj.(*corev1.Secret); isSecret || key.Namespace != "a" {
				return forbidden
			}
			return kube.Get(ctx, key, obj, opts...)
		},
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if (&client.ListOptions{}).ApplyOptions(opts).Namespace != "a" {
				return forbidden
			}
			return kube.List(ctx, list, opts...)
		},
	})
	return opts
}

func TestATenantPlansEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		install(b, credentials+manifests(everyKind...))
		s.plan("Nothing has changed", asTenant(b), manifests(everyKind...))
		s.plan("The specs have changed", asTenant(b), manifests(everyKindEdited...))

		b.AddReady("Organization", "platform/shared", "name: Platform, sharedWith: [a]")
		b.AddReady("User", "platform/bob", "sharedWith: [a]")
		const inShared = "organizationRef: {namespace: platform, name: shared}, collaborators: [{userRef: {namespace: platform, name: bob}, permission: read}], "
		tool := resource{"Repository", "tool", inShared + "description: Old, deletionPolicy: Delete"}
		install(b, manifests(tool))
		s.plan("It refers to another namespace", asTenant(b), manifests(resource{"Repository", "tool", inShared + "description: New, deletionPolicy: Delete"}, resource{"Repository", "new", inShared + "private: true"}))
		s.plan("It is dropped", against(b.T, asTenant(b), manifests(tool)), "")

		tokenless := asTenant(b)
		tokenless.Access.Token = ""
		s.plan("There is no token", tokenless, manifests(tool))
	})
}

func TestValuesAreShownOnlyWhereThePresentPoliciesAllow(t *testing.T) {
	const allowAll = "rules: [{effect: Allow, namespaces: {names: [a]}, instances: ['*'], kinds: ['*'], organizations: ['*'], users: ['*'], actAsUsers: ['*'], adoption: true}]"
	bench.Run(t, func(b *bench.Bench) {
		b.UserByHand("classified")
		b.ByHand(http.MethodPost, "/orgs", "username: theirs, description: classified")
		b.ByHand(http.MethodPost, "/orgs/theirs/repos", "name: plans, description: classified")
		b.ByHand(http.MethodPut, "/repos/theirs/plans/collaborators/classified", "permission: read")
		b.ByHand(http.MethodPost, "/repos/theirs/plans/labels", "name: classified, color: aaaaaa")
		b.ByHand(http.MethodPost, "/repos/theirs/plans/branch_protections", "rule_name: classified")
		b.ByHand(http.MethodPost, "/repos/theirs/plans/actions/variables/CLASSIFIED", "value: classified")
		b.ByHand(http.MethodPost, "/orgs/theirs/actions/variables/KEY", "value: classified")
		prying := func(policy string) string {
			return manifests(eachWith([]resource{
				{"Organization", "theirs", "description: x"},
				{"Repository", "plans", "organizationRef: {remoteName: theirs}, description: x, collaborators: [], labels: [], branchProtections: [], exclusive: [ForgejoActionsVariable]"},
				{"ActionsVariable", "key", "organizationRef: {remoteName: theirs}, value: x"},
			}, policy)...)
		}
		shows := func(opts plan.Options, text string) bool {
			data, err := planJSON(b.T, opts, text)
			b.Check(err)
			return strings.Contains(strings.ToLower(string(data)), "classified")
		}
		policies := []string{"managementPolicy: Observe", "adoptionPolicy: IfExists"}
		for _, policy := range policies {
			if !shows(options(b), prying(policy)) {
				b.Errorf("under Open, with %s, no value is shown", policy)
			}
		}

		b.Restrict()
		b.Allow("organizations: [ours]")
		opened := fmt.Sprintf("url: %q, tokenSecretRef: {namespace: forgefleet, name: admin}, tenancy: Open", bench.URL)
		for _, policy := range policies {
			for _, brought := range []string{"", manifests(resource{"NamespacePolicy", "mine", allowAll}), manifests(resource{"Instance", "default", opened})} {
				for who, opts := range map[string]plan.Options{"an administrator": options(b), "a tenant": asTenant(b)} {
					if shows(opts, brought+prying(policy)) {
						b.Errorf("%s sees the server's values:\n%s%s", who, brought, planned(b.T, opts, brought+prying(policy)))
					}
				}
			}
		}
	})
}

// asReader has a token that is no site admin's. It sees no repository called hidden, and none of the lists that a repository's admins do.
func asReader(b *bench.Bench) plan.Options {
	opts := asTenant(b)
	server := opts.Access.Transport
	opts.Access.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := server.RoundTrip(req)
		body, _ := io.ReadAll(resp.Body)
		switch path := req.URL.Path; {
		case strings.HasSuffix(path, "_protections"), strings.HasSuffix(path, "/keys"), strings.HasSuffix(path, "/variables"):
			resp.StatusCode, body = http.StatusForbidden, []byte(bench.APIError("only for admins"))
		case bytes.Contains(body, []byte(`"name":"hidden"`)):
			resp.StatusCode, body = http.StatusNotFound, []byte(bench.APIError("not found"))
		}
		resp.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(`"is_admin":true`), []byte(`"is_admin":false`))))
		return resp, err
	})
	return opts
}

func TestWhatAReaderCannotSeeHidesNoRisk(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		web := resource{"Repository", "web", inAcme + ", description: Old, private: true, branchProtections: [{ruleName: main}], exclusive: [ForgejoActionsVariable], exclusivePolicy: Remove"}
		hidden := resource{"Repository", "hidden", inAcme + ", deletionPolicy: Delete"}
		key, region := resource{"DeployKey", "ci", "repositoryRef: {name: web}, readOnly: true"}, resource{"ActionsVariable", "region", "repositoryRef: {name: web}, value: north, deletionPolicy: Orphan"}
		base := manifests(acme, web, hidden, key, region)
		install(b, base)
		for _, c := range [][3]string{
			{"A description changes", "description: Old", "description: New"},
			{"It is made public, and loses its protection", "private: true, branchProtections: [{ruleName: main}]", "private: false, branchProtections: []"},
			{"A key may write", "readOnly: true", "readOnly: false"},
			{"There is a new key", manifests(key), manifests(key, resource{"DeployKey", "new", "repositoryRef: {name: web}"})},
			{"There is a new key in a repository that it cannot see", manifests(key), manifests(key, resource{"DeployKey", "new", "repositoryRef: {name: hidden}, readOnly: false"})},
			{"A repository that it cannot see is dropped", manifests(hidden), ""},
			{"What is exclusive is orphaned", manifests(region), ""},
			{"The organization is dropped", manifests(acme), ""},
			{"A manifest is copied", manifests(web), manifests(web, resource{"Repository", "copy", inAcme + ", name: web"})},
		} {
			s.plan(c[0], against(b.T, asReader(b), base), strings.Replace(base, c[1], c[2], 1))
		}
	})
}
