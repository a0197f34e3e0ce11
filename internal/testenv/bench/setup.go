package bench

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// Furnish applies a resource of each kind to namespace a, with this deletion policy. The first four
// are the user ada, the organization acme, its team devs and its repository site.
func (b *Bench) Furnish(policy v1alpha1.DeletionPolicy) (all []client.Object) {
	b.Helper()
	b.AddCredential("values", "secret: signing-secret, value: actions-value, username: pusher, password: mirror-password")
	for _, r := range [][3]string{
		{"User", "ada", "email: ada@example.com"},
		{"Organization", "acme", "description: Acme"},
		{"Team", "devs", "organizationRef: {name: acme}, permission: write, members: [{name: ada}]"},
		{"Repository", "site", `organizationRef: {name: acme}, private: true, teams: [{name: devs}], collaborators: [{userRef: {name: ada}, permission: write}],
			branchProtections: [{ruleName: main, enablePush: true, enablePushWhitelist: true, pushWhitelistUsers: [{name: ada}], pushWhitelistTeams: [{name: devs}]}],
			tagProtections: [{namePattern: "v*", whitelistUsers: [{name: ada}], whitelistTeams: [{name: devs}]}]`},
		{"Webhook", "ci", "repositoryRef: {name: site}, url: 'https://ci.example.com/hook', secretRef: {name: values}"},
		{"DeployKey", "ci", "repositoryRef: {name: site}"},
		{"UserKey", "ci", "userRef: {name: ada}"},
		{"AccessToken", "ci", "userRef: {name: ada}, scopes: ['read:user']"},
		{"OAuth2Application", "ci", "userRef: {name: ada}, redirectURIs: ['https://ci.example.com/login']"},
		{"ActionsSecret", "deploy", "repositoryRef: {name: site}, valueSecretRef: {name: values}"},
		{"ActionsVariable", "region", "repositoryRef: {name: site}, value: north"},
		{"PushMirror", "copy", "repositoryRef: {name: site}, remoteAddress: 'https://copy.example.com/site.git', credentialsSecretRef: {name: values}"},
		{"GPGKey", "signing", "userRef: {name: ada}, key: " + strconv.Quote(testenv.GPGKey{Email: "ada@example.com"}.Public())},
		{"Runner", "builder", "repositoryRef: {name: site}"},
	} {
		all = append(all, b.Add(r[0], "a/"+r[1], r[2]+", deletionPolicy: "+string(policy)))
	}
	for _, obj := range all {
		b.Expect(obj, v1alpha1.ReasonReady)
	}
	b.Forget()
	return all
}

// Forget empties what the bench has seen so far, and lets a minute pass.
func (b *Bench) Forget() {
	b.Requests, b.Events = nil, nil
	b.Log.Reset()
	time.Sleep(time.Minute)
}

// AddReady is [Bench.Add] for a resource that must become ready.
func (b *Bench) AddReady(kind, key, spec string) client.Object {
	b.Helper()
	obj := b.Add(kind, key, spec)
	b.Expect(obj, v1alpha1.ReasonReady)
	return obj
}

// Remove deletes the resources one by one, and checks that each goes.
func (b *Bench) Remove(resources ...client.Object) {
	b.Helper()
	for _, obj := range resources {
		b.Delete(obj)
		b.Settle()
		if !b.Gone(obj) {
			b.Fatalf("%T %s is still there: %s", obj, obj.GetName(), b.Ready(obj).Message)
		}
	}
}

// AddCredential applies a Secret that the resources of namespace a may read.
func (b *Bench) AddCredential(name, data string) {
	b.Helper()
	b.Apply("a", `apiVersion: v1
kind: Secret
metadata: {name: `+name+`, labels: {forgefleet.io/credential: "true"}}
stringData: {`+data+`}`)
}

// Secret returns one of namespace a, which is empty if there is none.
func (b *Bench) Secret(name string) *corev1.Secret {
	b.Helper()
	s := &corev1.Secret{}
	b.Check(client.IgnoreNotFound(b.Kube.Get(b.Context(), client.ObjectKey{Namespace: "a", Name: name}, s)))
	return s
}

// Forgejo16 is a version for [Bench.RunVersion].
const Forgejo16 = "16.0.1+gitea-1.22.0"

// RunVersion makes the server report this version, and has the instance checked again.
func (b *Bench) RunVersion(version string) {
	b.Helper()
	b.Server.SetVersion(version)
	instance := &v1alpha1.ForgejoInstance{}
	instance.Name = "default"
	b.Check(b.Reconcile(instance))
}

// Restrict sets the instance's tenancy to Restricted.
func (b *Bench) Restrict() {
	instance := &v1alpha1.ForgejoInstance{}
	instance.Name = "default"
	b.Edit(instance, "tenancy: Restricted")
}

// Allow applies the one policy of namespace a.
func (b *Bench) Allow(lists string) client.Object {
	b.Helper()
	return b.Add("NamespacePolicy", "a", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: ['*'], kinds: ['*'], "+lists+"}]")
}

// UserByHand makes a user on the server.
func (b *Bench) UserByHand(name string) {
	b.Helper()
	b.ByHand(http.MethodPost, "/admin/users", "username: "+name+", email: "+name+"@example.com, password: long-enough")
}

// Promote makes a user a site admin by hand.
func (b *Bench) Promote(name string) {
	b.Helper()
	b.ByHand(http.MethodPatch, "/admin/users/"+name, "login_name: "+name+", admin: true")
}

// CrashAtCreate makes one attempt that ends at its first POST, as if the replica had died. The POST lands or not.
func (b *Bench) CrashAtCreate(obj client.Object, lands bool) {
	b.Helper()
	dead := false
	b.Intercept = func(r Request, serve func() *http.Response) (*http.Response, error) {
		if !dead && !r.IsWrite() {
			return serve(), nil
		}
		if !dead && lands {
			_ = serve().Body.Close()
		}
		dead = true
		return nil, errors.New("the replica is dead")
	}
	b.Refuse = func(string, client.Object) error {
		if dead {
			return errors.New("the replica is dead")
		}
		return nil
	}
	if err := b.Reconcile(obj); !dead {
		b.Fatalf("no create was sent: %v, %s", err, b.Ready(obj).Message)
	}
	b.Intercept, b.Refuse = nil, nil
	b.Forget()
}
