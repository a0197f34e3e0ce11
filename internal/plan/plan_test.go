package plan_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestTheJSONForm(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		install(b, manifests(acme))
		b.ByHand(http.MethodPost, "/orgs/acme/repos", "name: api")
		opts := options(b)
		var steps []string
		opts.Progress = func(stage string, done, total int) { steps = append(steps, fmt.Sprint(stage, " ", done, "/", total)) }

		got, err := planJSON(b.T, opts, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n"+
			manifests(resource{"Repository", "api", inAcme}, resource{"Organization", "acme", "description: New, deletionPolicy: Delete"}))
		const turned = "deletionPolicy is turned to Delete: from now on, deleting the resource deletes its object"
		want := `{"resources":[` +
			`{"kind":"ForgejoOrganization","namespace":"a","name":"acme","file":"a.yaml","line":5,"action":"change","object":"organization acme",` +
			`"differences":[{"field":"description","has":"Tools","wants":"New"}],"notes":[{"text":"` + turned + `","risk":"destroysData"}]},` +
			`{"kind":"ForgejoRepository","namespace":"a","name":"api","file":"a.yaml","line":3,"action":"refuse","object":"repository acme/api","reason":"AlreadyExists",` +
			`"message":"repository acme/api already exists and this resource did not create it; set spec.adoptionPolicy: IfExists to manage it, or give this one another name; if this is only a resource's new name, with the same spec, delete the old resource"}],` +
			`"risks":[{"kind":"ForgejoOrganization","namespace":"a","name":"acme","file":"a.yaml","line":5,"risk":"destroysData","object":"organization acme","text":"` + turned + `"}],` +
			`"ignored":1}`
		if err != nil || string(got) != want {
			b.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
		if want := []string{"checking the manifests 1/2", "checking the manifests 2/2", "comparing 1/2", "comparing 2/2"}; !slices.Equal(steps, want) {
			b.Errorf("the progress was %q, want %q", steps, want)
		}
	})
}

func TestReferences(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		hook := resource{"Webhook", "ci", inSite + `, url: "https://ci.example.com"`}
		install(b, manifests(ada, acme, devs, site, hook))
		bob, labs := resource{"User", "bob", "email: bob@example.com"}, resource{"Organization", "labs", ""}
		withBob := resource{"Team", "devs", inAcme + ", permission: read, members: [{name: ada}, {name: bob}]"}

		s.plan("A list gains a planned user", options(b), manifests(withBob, bob))
		s.plan("A list gains a user who is nowhere", options(b), manifests(withBob))
		s.plan("A list gains a user who is nowhere, and a field changes", options(b), manifests(withBob.with("description: New")))
		s.plan("A new team lists a user who is nowhere", options(b), manifests(resource{"Team", "ops", withBob.spec}))
		s.plan("A repository is renamed", options(b), manifests(site.with("name: www"), hook))
		s.plan("An organization is renamed", options(b), manifests(acme.with("name: acme-inc"), devs, site, hook))
		s.plan("A repository moves to a planned organization", options(b), manifests(labs, resource{"Repository", "site", "organizationRef: {name: labs}"}))
		s.plan("Two names differ only in case", options(b), manifests(resource{"Repository", "one", inAcme + ", name: Docs"}, resource{"Repository", "two", inAcme + ", name: docs"}))
		s.plan("A new repository has a planned template", options(b), manifests(
			resource{"Repository", "base", inAcme + ", template: true"}, resource{"Repository", "copy", inAcme + ", fromTemplate: {owner: acme, name: base}"}))
		s.plan("A Secret is nowhere", options(b), manifests(hook.with("secretRef: {name: signing}")))
		s.plan("An observed repository is not on the server", options(b), manifests(resource{"Repository", "docs", inAcme + ", managementPolicy: Observe"}))

		b.Apply("a", "{apiVersion: v1, kind: Secret, metadata: {name: taken}, stringData: {token: theirs}}")
		token := resource{"AccessToken", "reports", `scopes: ["read:issue"], secretTargets: [{name: taken}]`}
		s.plan("A target is somebody else's Secret", options(b), manifests(token.with(ofAda)))
		s.plan("A target is somebody else's Secret, and the user is planned", options(b), manifests(bob, token.with("userRef: {name: bob}")))
	})
}

func TestRotation(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		token := resource{"AccessToken", "reports", ofAda + `, scopes: ["read:issue"], rotationPeriod: 24h, gracePeriod: 1h`}
		install(b, manifests(ada, token))
		time.Sleep(25 * time.Hour)
		s.plan("The token is due", options(b), manifests(token))
		b.Resync()
		s.plan("Its predecessor is in its grace period", options(b), manifests(token))
		time.Sleep(2 * time.Hour)
		s.plan("The grace period is over", options(b), manifests(token))
	})
}

func TestMigration(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		b.Add("Instance", "default", `url: "`+bench.URL+`", tenancy: Open, tokenSecretRef: {namespace: forgefleet, name: admin}, migrations: {maxConcurrent: 1}`)
		install(b, manifests(acme))
		migrated := func(name string) resource {
			return resource{"Repository", name, inAcme + `, migrate: {cloneAddr: "https://source.example.com/` + name + `.git"}`}
		}
		s.plan("More are new than may run at once", options(b), manifests(migrated("one"), migrated("two")))
		s.plan("The credentials are nowhere", options(b), manifests(resource{"Repository", "one",
			inAcme + `, migrate: {cloneAddr: "https://source.example.com/one.git", credentialsSecretRef: {name: source}}`}))

		b.Intercept = func(r bench.Request, serve func() *http.Response) (*http.Response, error) {
			if r.String() == "POST /repos/migrate" {
				s.plan("One is running, and another is new", options(b), manifests(migrated("one"), migrated("two")))
			}
			return serve(), nil
		}
		install(b, manifests(migrated("one")))
		s.plan("It has finished", options(b), manifests(migrated("one")))
	})
}

func TestPolicies(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		b.Add("Instance", "default", `url: "`+bench.URL+`", tokenSecretRef: {namespace: forgefleet, name: admin}`)
		b.Settle()
		policy := resource{"NamespacePolicy", "tenants", `rules: [{effect: Allow, namespaces: {selector: {matchLabels: {tenant: "true"}}}, instances: [default], kinds: ["*"], organizations: [acme]}]`}
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {tenant: \"true\"}}}\n---\n"
		labs := resource{"Organization", "labs", ""}

		s.plan("There is no policy", options(b), namespace+manifests(acme))
		s.plan("The policy and the namespace's label are among the manifests", options(b), manifests(acme, labs, policy)+namespace)
		b.Apply("", "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n"+manifests(policy))
		s.plan("The cluster has the policy, and the namespace lacks the label", options(b), manifests(acme))
	})
}

func TestServerFailures(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		install(b, manifests(acme))
		failing := func(path string, fail roundTripper) roundTripper {
			return func(req *http.Request) (*http.Response, error) {
				if strings.Contains(req.URL.Path, path) {
					return fail(req)
				}
				return inProcess(b.Server)(req)
			}
		}
		refused := func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }
		answering := func(status int) roundTripper {
			return inProcess(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		}
		for _, c := range []struct {
			heading   string
			transport roundTripper
		}{
			{"The server cannot be reached", refused},
			{"The token is refused", answering(http.StatusUnauthorized)},
			{"The connection is lost after the check", failing("/repos/", refused)},
			{"The server is unavailable after the check", failing("/repos/", answering(http.StatusServiceUnavailable))},
			{"The server fails at one repository", failing("/repos/acme/site", answering(http.StatusInternalServerError))},
			{"The server forbids one repository", failing("/repos/acme/site", answering(http.StatusForbidden))},
		} {
			opts := options(b)
			opts.Access.Transport = c.transport
			s.plan(c.heading, opts, manifests(acme, resource{"Repository", "site", inAcme}, resource{"Repository", "docs", inAcme}))
		}
		opts, down := options(b), false
		opts.Access.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
			if down = down || strings.Contains(req.URL.Path, "/repos/"); down {
				return refused(req)
			}
			return inProcess(b.Server)(req)
		})
		s.plan("The server goes down midway", opts, manifests(acme, resource{"Repository", "site", inAcme}))
	})
}
