//go:build record

package compat

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

const (
	inSite = "repositoryRef: {name: site}, "
	inAcme = "organizationRef: {name: acme}, "
	ofAda  = "userRef: {name: ada}, "
	source = "cloneAddr: 'https://git.example.com/upstream.git'"
)

// examples has a resource and its spec for every way in which an object is created.
var examples = map[string][2]string{
	"user":             {"User bob", "email: bob@example.com, fullName: Bob, maxRepoCreation: 3"},
	"organization":     {"Organization labs", "description: Labs"},
	"team":             {"Team devs", inAcme + "permission: write, members: [{name: ada}]"},
	"repository":       {"Repository app", inAcme + "description: The app, init: {readme: Default}"},
	"user-repository":  {"Repository notes", ofAda + "private: true"},
	"copy":             {"Repository copy", inAcme + "fromTemplate: {owner: acme, name: site}"},
	"migration":        {"Repository imported", inAcme + "migrate: {" + source + "}"},
	"pull-mirror":      {"Repository mirror", inAcme + "mirrorInterval: 90m, migrate: {mirror: true, " + source + "}"},
	"webhook":          {"Webhook ci", inSite + "url: 'https://ci.example.com/hook', secretRef: {name: values}"},
	"deploy-key":       {"DeployKey ci", inSite + "readOnly: false"},
	"user-key":         {"UserKey ci", ofAda + "title: CI"},
	"token":            {"AccessToken ci", ofAda + "scopes: ['read:user']"},
	"application":      {"OAuth2Application ci", ofAda + "redirectURIs: ['https://ci.example.com/login']"},
	"actions-secret":   {"ActionsSecret deploy", inSite + "valueSecretRef: {name: values}"},
	"actions-variable": {"ActionsVariable registry", inAcme + "value: registry.example.com"},
	"push-mirror":      {"PushMirror backup", inSite + "remoteAddress: 'https://git.example.com/backup.git', credentialsSecretRef: {name: values}"},
	"gpg-key":          {"GPGKey signing", ofAda + "key: " + strconv.Quote(testenv.GPGKey{Email: "ada@example.com"}.Public())},
	"runner":           {"Runner builder", inAcme + "name: builder"},
	"furnished-repository": {"Repository rules", inAcme + "init: {}, labels: [{name: bug, color: d73a4a}], files: [{path: CODEOWNERS, content: '* @ada', policy: Create}], " +
		"exclusive: [ForgejoDeployKey]"},
}

func (r *recorder) addExample(name string) client.Object {
	return r.add(examples[name][0], examples[name][1])
}

func (r *recorder) ready(obj client.Object) client.Object {
	r.Helper()
	r.Expect(obj, v1alpha1.ReasonReady)
	return obj
}

func (r *recorder) setValues(signingSecret string) {
	r.Apply(namespace, `{apiVersion: v1, kind: Secret, metadata: {name: values, labels: {forgefleet.io/credential: "true"}},
		stringData: {secret: `+signingSecret+`, value: actions-value, username: backup, password: backup-password, url: 'https://ci.example.com/org', header: Bearer hook}}`)
}

// furnishBase makes what every story continues from.
func furnishBase(r *recorder) {
	r.Edit(objects(r.Bench)["ForgejoInstance default"], "tenancy: Restricted, maxDeletionsPerHour: 1")
	r.Add("NamespacePolicy", "a", `rules: [{effect: Allow, namespaces: {names: [a]}, instances: [default], kinds: ["*"], organizations: [acme, labs, legacy],
		users: ["*"], actAsUsers: [ada, bob, robot, boss], templateRepositories: [acme/site], hosts: ["*.example.com"], adoption: true}]`)
	r.setValues("first-signing-secret")
	r.ready(r.add("User ada", "email: ada@example.com"))
	r.ready(r.add("Organization acme", "description: Acme"))
	r.ready(r.add("Repository site", inAcme+"template: true, init: {readme: Default}"))
}

func stories() map[string]func(*recorder) {
	all := map[string]func(*recorder){
		"rest": everyKindAtRest, "waiting": waitingForAnOwner, "deletions": deletionsPastTheLimit,
		"failed-migration": failedMigration, "rotate-signing-secret": newSigningSecret,
	}
	for name := range examples {
		all["create-"+name] = create(name, func(*recorder) {})
	}
	// An object is then younger than its resource.
	for _, name := range []string{"user", "organization", "team", "repository", "migration", "webhook", "token", "actions-variable"} {
		all["create-"+name+"-late"] = create(name, func(r *recorder) { r.wait(4 * time.Second) })
	}
	for _, name := range []string{"repository", "application"} {
		all["create-"+name+"-after-outage"] = create(name, func(r *recorder) { r.outage(func(bench.Request) bool { return true }) })
	}
	for _, name := range []string{"organization", "repository", "deploy-key", "push-mirror"} {
		all["create-"+name+"-unanswered"] = create(name, func(r *recorder) { r.outage(bench.Request.IsWrite) })
	}
	for credential, name := range map[string]string{"token": "token", "deploy-key": "deploy-key", "user-key": "user-key", "password": "user", "client-secret": "application"} {
		all["rotate-"+credential] = rotate(name)
	}
	return all
}

// outage makes one attempt at the newest resource. From the first request that matches, the replies are lost.
func (r *recorder) outage(from func(bench.Request) bool) {
	down := false
	r.network = func(req bench.Request, serve func() *http.Response) (*http.Response, error) {
		resp := serve()
		if down = down || from(req); down {
			return nil, errors.Join(errors.New("connection reset by peer"), resp.Body.Close())
		}
		return resp, nil
	}
	if r.Reconcile(objects(r.Bench)[r.journal.subject()]) == nil {
		r.Fatal("the attempt did not fail")
	}
	r.network = nil
	r.wait(3 * time.Second)
}

func create(example string, meanwhile func(*recorder)) func(*recorder) {
	return func(r *recorder) {
		r.begin()
		obj := r.addExample(example)
		meanwhile(r)
		r.ready(obj)
	}
}

func rotate(example string) func(*recorder) {
	return func(r *recorder) {
		obj := r.ready(r.addExample(example))
		r.begin()
		r.Annotate(obj, v1alpha1.AnnotationRotate, "1")
		r.ready(obj)
		// The former credential's grace period ends.
		r.wait(11 * time.Minute)
		r.ready(obj)
	}
}

func newSigningSecret(r *recorder) {
	hook := r.ready(r.addExample("webhook"))
	r.setValues("second-signing-secret")
	r.begin()
	r.Annotate(hook, v1alpha1.AnnotationResync, "1")
	r.ready(hook)
}

func everyKindAtRest(r *recorder) {
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		r.ready(r.addExample(name))
	}
	r.byHand(http.MethodPost, "/orgs", "username: legacy")
	r.byHand(http.MethodPost, "/orgs/legacy/repos", "name: old")
	r.byHand(http.MethodPost, "/admin/users", "username: carol, email: carol@example.com, password: made-by-hand")
	r.byHand(http.MethodPost, "/admin/users", "username: boss, email: boss@example.com, password: made-by-hand")
	r.byHand(http.MethodPatch, "/admin/users/boss", "login_name: boss, admin: true")
	r.byHand(http.MethodPost, "/admin/users/boss/repos", "name: tools")
	r.wait(time.Minute)
	for _, resource := range [][2]string{
		{"Organization legacy", "adoptionPolicy: IfExists"},
		{"Repository old", "organizationRef: {name: legacy}, adoptionPolicy: IfExists"},
		{"User carol", "managementPolicy: Observe"},
		{"User robot", "type: Bot"},
		{"Repository guarded", inAcme + `topics: [go], teams: [{name: devs}], collaborators: [{userRef: {name: bob}, permission: write}],
			branchProtections: [{ruleName: main, enablePush: true, enablePushWhitelist: true, pushWhitelistUsers: [{name: bob}], pushWhitelistTeams: [{name: devs}]}],
			tagProtections: [{namePattern: "v*", whitelistUsers: [{name: ada}], whitelistTeams: [{name: devs}]}]`},
		{"Webhook org", inAcme + "urlSecretRef: {name: values, key: url}, authorizationHeaderSecretRef: {name: values, key: header}"},
		{"AccessToken monthly", ofAda + "scopes: ['read:repository'], rotationPeriod: 720h, secretTargets: [{name: monthly}]"},
		{"User boss", "managementPolicy: Observe"},
		{"Repository tools", "userRef: {name: boss}, adoptionPolicy: IfExists"},
		{"DeployKey tools", "repositoryRef: {name: tools}, readOnly: false"},
	} {
		r.ready(r.add(resource[0], resource[1]))
	}
}

func failedMigration(r *recorder) {
	r.begin()
	r.Expect(r.add("Repository imported", inAcme+"migrate: {cloneAddr: 'https://git.example.com/missing.git'}"), v1alpha1.ReasonMigrationFailed)
}

func waitingForAnOwner(r *recorder) {
	r.Expect(r.add("Repository app", "organizationRef: {name: labs}"), v1alpha1.ReasonDependencyNotReady)
}

// deletionsPastTheLimit begins when the hour's one deletion is spent, and the Lease alone says so.
func deletionsPastTheLimit(r *recorder) {
	first, second := r.ready(r.add("Repository first", inAcme+"deletionPolicy: Delete")), r.ready(r.add("Repository second", inAcme+"deletionPolicy: Delete"))
	r.Delete(first)
	r.Settle()
	r.begin()
	r.Delete(second)
	r.Expect(second, v1alpha1.ReasonDeletionHeld)
}
