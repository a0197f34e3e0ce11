package plan_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const (
	inAcme = "organizationRef: {name: acme}"
	inSite = "repositoryRef: {name: site}"
	ofAda  = "userRef: {name: ada}"
)

var (
	ada  = resource{"User", "ada", "email: ada@example.com, fullName: Ada"}
	acme = resource{"Organization", "acme", "description: Tools"}
	devs = resource{"Team", "devs", inAcme + ", permission: read, members: [{name: ada}]"}
	site = resource{"Repository", "site", inAcme + ", description: The site, private: true, topics: [web], collaborators: [{userRef: {name: ada}, permission: read}]"}

	credentials = secret("signing", "secret: s3cret") + secret("deploy", "value: s3cret") + secret("backup", "username: backup, password: s3cret")

	// everyKind has each resource after those that it refers to.
	everyKind = []resource{
		ada, acme, devs, site,
		{"Webhook", "ci", inSite + `, url: "https://ci.example.com/s3cret", events: [push], secretRef: {name: signing}`},
		{"DeployKey", "checkout", inSite},
		{"UserKey", "laptop", ofAda},
		{"AccessToken", "reports", ofAda + `, scopes: ["read:issue"]`},
		{"OAuth2Application", "dashboard", inAcme + `, redirectURIs: ["https://example.com/one"]`},
		{"ActionsSecret", "deploy", inSite + ", valueSecretRef: {name: deploy}"},
		{"ActionsVariable", "registry", inAcme + ", value: one"},
		{"PushMirror", "backup", inSite + `, remoteAddress: "https://backup.example.com/site.git", credentialsSecretRef: {name: backup}, interval: 8h`},
		{"GPGKey", "signing", ofAda + ", key: " + gpgKey("first")},
		{"Runner", "builder", inAcme},
	}

	// everyKindEdited has the same resources with other specs.
	everyKindEdited = []resource{
		{"User", "ada", "email: ada@example.org, fullName: Ada Lovelace"},
		{"Organization", "acme", "description: More tools, visibility: private"},
		{"Team", "devs", inAcme + ", permission: write, members: []"},
		{"Repository", "site", inAcme + ", description: The new site, private: false, topics: [web, go], collaborators: [{userRef: {name: ada}, permission: write}], " +
			"teams: [{name: devs}], branchProtections: [{ruleName: main, requiredApprovals: 1}]"},
		{"Webhook", "ci", inSite + `, url: "https://ci.example.com/other-s3cret", events: [push, release], secretRef: {name: signing}`},
		{"DeployKey", "checkout", inSite + ", readOnly: false"},
		{"UserKey", "laptop", ofAda + ", title: desktop"},
		{"AccessToken", "reports", ofAda + `, scopes: ["write:issue"]`},
		{"OAuth2Application", "dashboard", inAcme + `, redirectURIs: ["https://example.com/two"]`},
		{"ActionsSecret", "deploy", inSite + ", name: RELEASE, valueSecretRef: {name: deploy}"},
		{"ActionsVariable", "registry", inAcme + ", value: two"},
		{"PushMirror", "backup", inSite + `, remoteAddress: "https://backup.example.com/site.git", credentialsSecretRef: {name: backup}, interval: 1h`},
		{"GPGKey", "signing", ofAda + ", key: " + gpgKey("second")},
		{"Runner", "builder", inAcme + ", name: tester"},
	}
)

func gpgKey(seed string) string {
	return strconv.Quote(testenv.GPGKey{Seed: seed, Email: "ada@example.com"}.Public())
}

func eachWith(resources []resource, fields string) (changed []resource) {
	for _, r := range resources {
		changed = append(changed, r.with(fields))
	}
	return changed
}

func TestTheFixturesHaveEveryKind(t *testing.T) {
	for name, fixture := range map[string][]resource{"everyKind": everyKind, "everyKindEdited": everyKindEdited} {
		for _, kind := range controller.Kinds {
			if !slices.ContainsFunc(fixture, func(r resource) bool { return "Forgejo"+r.kind == kind.Names().Name }) {
				t.Errorf("internal/plan/kinds_test.go: add a %s to %s", kind.Names().Name, name)
			}
		}
	}
}

func TestCreateEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		backwards := slices.Clone(everyKind)
		slices.Reverse(backwards)
		s.plan("Each refers to planned ones that come later in the file", options(b), manifests(backwards...)+credentials)
		s.plan("Without a cluster", withoutCluster(b), credentials+manifests(everyKind...))

		b.Apply("a", credentials)
		for _, r := range everyKind {
			s.plan("The parent exists: "+r.kind, options(b), manifests(r))
			install(b, manifests(r))
		}
	})
}

func TestTwoCreatesOfEveryKind(t *testing.T) {
	sameName := map[string]string{"DeployKey": "title", "UserKey": "title", "Webhook": "", "PushMirror": "", "GPGKey": ""}
	twin := func(r resource) resource {
		field, special := sameName[r.kind]
		switch {
		case !special:
			r = r.with("name: " + r.name)
		case field != "":
			r = r.with(field + ": " + r.name)
		}
		r.name += "-twin"
		return r
	}
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		b.Apply("a", credentials)
		for _, r := range everyKind {
			s.plan("Both are new: "+r.kind, options(b), manifests(r, twin(r)))
			install(b, manifests(r))
			s.plan("The first owns the object, and the second would adopt it: "+r.kind, options(b), manifests(twin(r).with("adoptionPolicy: IfExists")))
		}
	})
}

func TestChangeEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		install(b, credentials+manifests(everyKind...))
		s.plan("Nothing has changed", options(b), credentials+manifests(everyKind...))
		s.plan("The specs have changed", options(b), manifests(everyKindEdited...))
		s.plan("The specs have changed, and are only observed", options(b), manifests(eachWith(everyKindEdited, "managementPolicy: Observe")...))
		s.plan("The Secrets have changed", options(b), manifests(everyKind...)+
			secret("signing", "secret: other")+secret("deploy", "value: other")+secret("backup", "password: other"))

		b.ByHand(http.MethodPatch, "/orgs/acme", "description: By hand")
		b.ByHand(http.MethodPatch, "/repos/acme/site", "private: false")
		b.ByHand(http.MethodDelete, "/repos/acme/site/collaborators/ada", "")
		b.ByHand(http.MethodDelete, "/repos/acme/site/actions/secrets/DEPLOY", "")
		b.ByHand(http.MethodPut, "/orgs/acme/actions/variables/REGISTRY", "value: by hand")
		s.plan("The server has drifted", options(b), manifests(everyKind...))

		b.ByHand(http.MethodDelete, "/repos/acme/site", "")
		s.plan("The repository was deleted on the server", options(b), manifests(everyKind...))
	})
}

func TestAdoptEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		installed := install(b, credentials+manifests(eachWith(everyKind, "deletionPolicy: Orphan")...))
		s.plan("Without a cluster", withoutCluster(b), credentials+manifests(everyKind...))
		s.plan("Without a cluster, with IfExists", withoutCluster(b), credentials+manifests(eachWith(everyKind, "adoptionPolicy: IfExists")...))

		for i, r := range slices.Backward(everyKind) {
			b.Delete(installed[i])
			if b.Settle(); !b.Gone(installed[i]) {
				b.Fatalf("%s is still there: %v", r.kind, b.Ready(installed[i]))
			}
			s.plan("An orphan: "+r.kind, options(b), manifests(r))
			s.plan("An orphan, with IfExists: "+r.kind, options(b), manifests(r.with("adoptionPolicy: IfExists")))
			s.plan("An orphan, with IfExists and another spec: "+r.kind, options(b), manifests(everyKindEdited[i].with("adoptionPolicy: IfExists")))
			s.plan("An orphan, with Observe: "+r.kind, options(b), manifests(r.with("managementPolicy: Observe")))
		}
	})
}

func TestWaitOrRefuseEveryKind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		s := newTranscript(b.T)
		b.Apply("a", credentials)
		s.plan("What they refer to is nowhere", options(b), manifests(everyKind[2:]...))
		s.plan("They observe what has yet to be created", options(b), manifests(ada, acme, site)+manifests(eachWith(append([]resource{devs}, everyKind[4:]...), "managementPolicy: Observe")...))

		installed := install(b, manifests(everyKind...))
		closed := resource{"Instance", "default", `url: "` + bench.URL + `", tokenSecretRef: {namespace: forgefleet, name: admin}`}
		s.plan("No policy allows them", options(b), manifests(closed)+manifests(everyKindEdited...))

		for _, obj := range installed {
			b.Annotate(obj, v1alpha1.AnnotationPaused, "true")
		}
		s.plan("They are paused", options(b), manifests(everyKindEdited...))

		b.Delete(installed...)
		s.plan("They are being deleted", options(b), manifests(everyKind...))
	})
}
