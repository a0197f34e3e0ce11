package trace

import (
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A kind has what the stories that all kinds share need to know of one. Its resource is called "it".
type kind struct {
	name, spec string
	// parent is the kind of the resource "home", which the spec refers to.
	parent string
	// list is where the server lists the object, beside so many others.
	list   string
	others int
	// creates are the methods of the writes that make an object.
	creates string
	// edit and rename change the spec, and drift changes the object.
	edit, rename, drift change
	// rotates are the writes that the annotation brings about.
	rotates string
	// namesake makes an object that the resource could adopt, with these writes, and remove deletes the resource's object.
	namesake, remove call
	adopts           string
	// remade means that an object that was deleted on the server is made again without consent.
	remade bool
	// elsewhere is a change of the spec that lets a second create succeed beside the first.
	elsewhere string
	// version is the server's, if the kind's objects exist only on some.
	version string
}

// A change leads to the reason, Ready if it is empty, and to the writes. The text is then on the server's list once.
type change struct{ do, reason, writes, text string }

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

var kinds = []kind{
	{
		name: "Organization", spec: "description: First", list: "/orgs", creates: "POST PATCH",
		edit:     change{do: "description: Second, visibility: private", writes: "PATCH", text: "Second"},
		rename:   change{do: "name: renamed", writes: "POST", text: `"username":"renamed"`},
		drift:    change{do: "PATCH /orgs/{name} description: Other, visibility: public", writes: "PATCH", text: "Second"},
		namesake: "POST /orgs username: it", adopts: "PATCH", remove: "DELETE /orgs/{name}", remade: true, elsewhere: "name: second",
	},
	{
		name: "User", spec: "fullName: First", list: "/admin/users", others: 1, creates: "POST PATCH", rotates: "PATCH",
		edit:     change{do: "fullName: Second, email: second@example.com, admin: false, maxRepoCreation: 3", writes: "PATCH", text: "Second"},
		rename:   change{do: "name: renamed", writes: "POST", text: `"login":"renamed"`},
		drift:    change{do: "PATCH /admin/users/{name} login_name: renamed, full_name: Other, admin: true", writes: "PATCH PATCH", text: "Second"},
		namesake: "POST /admin/users username: it, email: it@example.com, password: long-enough", adopts: "PATCH",
		remove: "DELETE /admin/users/{name}", elsewhere: "name: second",
	},
	{
		name: "Team", parent: "Organization", spec: "organizationRef: {name: home}, permission: read", list: "/orgs/home/teams", others: 1, creates: "POST PATCH",
		edit:     change{do: "description: Second, permission: write", writes: "PATCH", text: "Second"},
		rename:   change{do: "name: renamed", writes: "PATCH", text: "renamed"},
		drift:    change{do: "PATCH /teams/{id} name: renamed, description: Other", writes: "PATCH", text: "Second"},
		namesake: "POST /orgs/home/teams name: it, permission: write, units_map: {repo.code: write}", adopts: "PATCH",
		remove: "DELETE /teams/{id}", remade: true, elsewhere: "name: second",
	},
	{
		name: "Repository", parent: "Organization", spec: "organizationRef: {name: home}, description: First", list: "/orgs/home/repos", creates: "POST PATCH",
		edit:     change{do: "description: Second, private: true, hasWiki: false, topics: [go]", writes: "PATCH PUT", text: "Second"},
		rename:   change{do: "name: renamed", writes: "PATCH", text: `"name":"renamed"`},
		drift:    change{do: "PATCH /repos/home/{name} description: Other, private: false", writes: "PATCH", text: "Second"},
		namesake: "POST /orgs/home/repos name: it", adopts: "PATCH", remove: "DELETE /repos/home/{name}", elsewhere: "name: second",
	},
	{
		name: "Webhook", parent: "Repository", spec: "repositoryRef: {name: home}, url: 'https://ci.example.com/first', events: [push], secretRef: {name: values}",
		list: "/repos/acme/home/hooks", creates: "POST PATCH",
		edit:     change{do: "events: [release], branchFilter: main", writes: "PATCH", text: "release"},
		rename:   change{do: "url: 'https://ci.example.com/renamed'", writes: "PATCH", text: "renamed"},
		drift:    change{do: "PATCH /repos/acme/home/hooks/{id} events: [push], branch_filter: other", writes: "PATCH", text: "release"},
		namesake: "POST /repos/acme/home/hooks type: gitea, active: true, events: [release], config: {url: 'https://ci.example.com/first', content_type: json}", adopts: "PATCH",
		remove: "DELETE /repos/acme/home/hooks/{id}", remade: true,
	},
	{
		name: "DeployKey", parent: "Repository", spec: "repositoryRef: {name: home}", list: "/repos/acme/home/keys", creates: "POST", rotates: "POST DELETE",
		edit:     change{do: "readOnly: false", writes: "POST DELETE", text: `"read_only":false`},
		rename:   change{do: "title: renamed", writes: "POST DELETE", text: "renamed"},
		namesake: "POST /repos/acme/home/keys title: it, read_only: true, key: " + publicKey, remove: "DELETE /repos/acme/home/keys/{id}",
	},
	{
		name: "UserKey", parent: "User", spec: "userRef: {name: home}", list: "/users/home/keys", creates: "POST", rotates: "POST DELETE",
		edit:     change{do: "secretTargets: [{name: ssh, type: kubernetes.io/ssh-auth}]", text: "ssh-ed25519"},
		rename:   change{do: "title: renamed", writes: "POST DELETE", text: "renamed"},
		namesake: "POST /admin/users/home/keys title: it, key: " + publicKey, remove: "DELETE /admin/users/home/keys/{id}",
	},
	{
		name: "AccessToken", parent: "User", spec: "userRef: {name: home}, scopes: ['read:user']", list: "/users/home/tokens", creates: "POST", rotates: "POST DELETE",
		edit:     change{do: "scopes: ['read:issue']", writes: "POST DELETE", text: "read:issue"},
		rename:   change{do: "name: renamed", writes: "POST DELETE", text: "renamed"},
		namesake: "POST /users/home/tokens name: it, scopes: ['read:user']", remove: "DELETE /users/home/tokens/{id}",
	},
	{
		name: "OAuth2Application", parent: "User", spec: "userRef: {name: home}, redirectURIs: ['https://ci.example.com/first']",
		list: "/user/applications/oauth2?sudo=home", creates: "POST PATCH", rotates: "PATCH",
		edit:   change{do: "redirectURIs: ['https://ci.example.com/second']", writes: "PATCH", text: "second"},
		rename: change{do: "name: renamed", writes: "PATCH", text: "renamed"},
		drift: change{
			do: "PATCH /user/applications/oauth2/{id}?sudo=home name: renamed, redirect_uris: ['https://other.example.com']", reason: v1alpha1.ReasonDrifted, text: "other",
		},
		namesake: "POST /user/applications/oauth2?sudo=home name: it, confidential_client: true, redirect_uris: ['https://ci.example.com/first']",
		remove:   "DELETE /user/applications/oauth2/{id}?sudo=home",
	},
	{
		name: "ActionsSecret", parent: "Repository", spec: "repositoryRef: {name: home}, valueSecretRef: {name: values}",
		list: "/repos/acme/home/actions/secrets", creates: "PUT", rotates: "PUT",
		edit:     change{do: "valueSecretRef: {key: secret}", writes: "PUT", text: "IT"},
		rename:   change{do: "name: RENAMED", writes: "PUT DELETE", text: "RENAMED"},
		namesake: "PUT /repos/acme/home/actions/secrets/IT data: other", remove: "DELETE /repos/acme/home/actions/secrets/{name}", remade: true,
	},
	{
		name: "ActionsVariable", parent: "Organization", spec: "organizationRef: {name: home}, value: first", list: "/orgs/home/actions/variables", creates: "POST",
		edit:     change{do: "value: second", writes: "PUT", text: "second"},
		rename:   change{do: "name: RENAMED", writes: "POST DELETE", text: "RENAMED"},
		drift:    change{do: "PUT /orgs/home/actions/variables/{name} value: other", writes: "PUT", text: "second"},
		namesake: "POST /orgs/home/actions/variables/IT value: other", adopts: "PUT", remove: "DELETE /orgs/home/actions/variables/{name}", remade: true,
	},
	{
		name: "PushMirror", parent: "Repository", spec: "repositoryRef: {name: home}, remoteAddress: 'https://copy.example.com/first.git', credentialsSecretRef: {name: values}",
		list: "/repos/acme/home/push_mirrors", creates: "POST", rotates: "POST DELETE",
		edit:     change{do: "interval: 2h, syncOnCommit: true", writes: "POST DELETE", text: "2h0m0s"},
		rename:   change{do: "remoteAddress: 'https://copy.example.com/renamed.git'", writes: "POST DELETE", text: "renamed"},
		namesake: "POST /repos/acme/home/push_mirrors remote_address: 'https://copy.example.com/first.git', interval: 8h",
		remove:   "DELETE /repos/acme/home/push_mirrors/{name}", remade: true,
	},
	{
		name: "GPGKey", parent: "User", spec: "userRef: {name: home}, key: " + gpgKey("first", 0), list: "/users/home/gpg_keys", creates: "POST",
		edit:     change{do: "key: " + gpgKey("first", 1), writes: "DELETE POST", text: testenv.GPGKey{Seed: "first"}.ID()},
		rename:   change{do: "key: " + gpgKey("second", 0), writes: "POST DELETE", text: testenv.GPGKey{Seed: "second"}.ID()},
		namesake: call("POST /user/gpg_keys?sudo=home armored_public_key: " + gpgKey("first", 0)), remove: "DELETE /user/gpg_keys/{id}?sudo=home",
	},
	{
		name: "Runner", parent: "Organization", spec: "organizationRef: {name: home}", list: "/orgs/home/actions/runners", creates: "POST", rotates: "POST DELETE",
		edit:     change{do: "secretTargets: [{name: runner}]", text: `"name":"it"`},
		rename:   change{do: "name: renamed", writes: "POST DELETE", text: "renamed"},
		namesake: "POST /orgs/home/actions/runners name: it", remove: "DELETE /orgs/home/actions/runners/{id}", version: bench.Forgejo16,
	},
}

// gpgKey returns one that the users home and away can have.
func gpgKey(seed string, extraSubkeys int) string {
	return strconv.Quote(testenv.GPGKey{Seed: seed, Email: "home@example.com", OtherEmails: []string{"away@example.com"}, ExtraSubkeys: extraSubkeys}.Public())
}

// tellOfEachKind runs a story for each kind, once the resource "home" is ready.
func tellOfEachKind(t *testing.T, all []kind, steps func(s *story, k kind, home client.Object)) {
	for _, k := range all {
		t.Run(k.name, func(t *testing.T) {
			tell(t, func(s *story) {
				var home client.Object
				if k.version != "" {
					s.RunVersion(k.version)
				}
				if k.parent == "Repository" {
					s.byHand("POST /orgs username: acme")
				}
				if k.parent != "" {
					home = s.given(k.parent, "home", k.parentSpec("home"))
				}
				steps(s, k, home)
			})
		})
	}
}

// parentSpec takes the name that the parent has on the server.
func (k kind) parentSpec(name string) string {
	switch {
	case k.parent == "Repository":
		return "organizationRef: {remoteName: acme}"
	case k.name == "GPGKey":
		return "email: " + name + "@example.com"
	default:
		return ""
	}
}

// create is the method of the write that makes an object.
func (k kind) create() string { return strings.Fields(k.creates)[0] }

// holds checks how many objects of the kind the server has.
func (s *story) holds(k kind, objects int) {
	s.Helper()
	s.lists(k.list, k.others+objects)
}
