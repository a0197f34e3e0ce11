package admission_test

import (
	"net/http"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/reconcile"
)

const cached = `
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
---
{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoInstance, metadata: {name: default}, spec: {url: "https://forgejo.test", tokenSecretRef: {namespace: ops, name: admin}}}
---
{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoNamespacePolicy, metadata: {name: tenants}, spec: {rules: [
  {effect: Allow, namespaces: {names: [a]}, instances: [default], kinds: ["*"], organizations: [acme], actAsUsers: [ada], hosts: [ci.example.com]}]}}
---
{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoOrganization, metadata: {namespace: b, name: acme}, spec: {}}
`

// A host has caches that never change, and fails the test if the controllers ask for a way to a server.
type fixedHost struct {
	host.Alone
	t       *testing.T
	objects []client.Object
}

func (h fixedHost) Add(empty client.Object, kind reconcile.Kind[client.Object]) (host.Cache, error) {
	objects := slices.DeleteFunc(slices.Clone(h.objects), func(obj client.Object) bool { return reflect.TypeOf(obj) != reflect.TypeOf(empty) })
	return cache{objects, kind.Provides}, nil
}

func (h fixedHost) Transport(server string, _ http.RoundTripper) http.RoundTripper {
	h.t.Fatalf("a verdict needs the server %s", server)
	return nil
}

func (fixedHost) Client() client.Client {
	return fake.NewClientBuilder().WithScheme(operator.Scheme()).Build()
}
func (fixedHost) Member() string { return "admission" }

type cache struct {
	objects  []client.Object
	provides func(client.Object) []string
}

func (c cache) List() []client.Object   { return slices.Clone(c.objects) }
func (cache) Held(string) int           { return 0 }
func (cache) Wake(types.NamespacedName) {}

func (c cache) Find(name string) []client.Object {
	return slices.DeleteFunc(c.List(), func(obj client.Object) bool { return !slices.Contains(c.provides(obj), name) })
}

func (c cache) Get(key types.NamespacedName) (client.Object, bool) {
	for _, obj := range c.objects {
		if client.ObjectKeyFromObject(obj) == key {
			return obj, true
		}
	}
	return nil, false
}

func TestTheControllersVerdicts(t *testing.T) {
	documents, err := manifest.Parse("cached", []byte(cached))
	if err != nil {
		t.Fatal(err)
	}
	var objects []client.Object
	for _, document := range documents {
		obj, err := document.Decode(operator.Scheme())
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, obj)
	}
	const onDefault = `"instanceRef": {"name": "default"}, `
	lacking := func(right string) string {
		return "no single rule allows namespace a all that this resource asks of ForgejoInstance default; change this resource, or have an administrator add {" + right +
			"} to rules[0] of ForgejoNamespacePolicy tenants"
	}

	for name, c := range map[string]struct {
		request admissionv1.AdmissionRequest
		refusal string
	}{
		"an allowed organization": {creation("Organization", "acme", onDefault+`"description": "Tools"`), ""},
		"another organization":    {creation("Organization", "acme", onDefault+`"name": "labs"`), lacking("organizations: [labs]")},
		"an allowed host":         {creation("Webhook", "ci", onDefault+`"organizationRef": {"remoteName": "acme"}, "url": "https://ci.example.com"`), ""},
		"another host":            {creation("Webhook", "ci", onDefault+`"organizationRef": {"remoteName": "acme"}, "url": "https://example.org"`), lacking("hosts: [example.org]")},
		"another user":            {creation("UserKey", "laptop", onDefault+`"userRef": {"remoteName": "bob"}`), lacking("actAsUsers: [bob]")},
		"a reference yet to come": {creation("Repository", "site", onDefault+`"organizationRef": {"name": "labs"}`), ""},
		"an instance yet to come": {creation("Organization", "labs", `"instanceRef": {"name": "other"}`), ""},
		"a kind without tenancy":  {creation("Instance", "other", ""), ""},

		"an unshared organization": {
			creation("Repository", "site", onDefault+`"organizationRef": {"namespace": "b", "name": "acme"}`),
			"ForgejoOrganization b/acme is not shared with namespace a; add that to its spec.sharedWith",
		},
		"a broken template": {
			creation("UserKey", "laptop", onDefault+`"userRef": {"remoteName": "ada"}, "secretTargets": [{"name": "key", "templates": {"a": "{{ .nothing }}"}}]`),
			"spec.secretTargets[key].templates[a]: {{.nothing}} cannot be used; a template may use quoted text, the functions print, b64enc and toJson, " +
				"and the fields .host, .sshPrivateKey, .sshPublicKey, .url, .username",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				controllers, err := controller.Register(fixedHost{t: t, objects: objects}, controller.Options{Recorder: &record.FakeRecorder{}, Registry: prometheus.NewRegistry()})
				if err != nil {
					t.Fatal(err)
				}
				want := allowed
				if c.refusal != "" {
					want = verdict{false, http.StatusForbidden, c.refusal}
				}
				if got := review(t.Context(), t, controllers.Refusal, c.request); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			})
		})
	}
}
