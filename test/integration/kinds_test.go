package integration

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A kindCase takes one kind through its whole life. In its texts "~" is the tenant, and in a path "#" is the object's id.
type kindCase struct {
	label, kind, name string
	// spec leads to an object with the fields in made, and edit then to those in edited.
	spec, made, edit, edited string
	// path is the object's own, or else list has it and nothing else but others, which have other names.
	path, list string
	others     int
	// remove deletes it, and drift, a PATCH of that path, changes it.
	remove, drift string
	// secret is the Secret that it writes.
	secret string
	// unrepaired drift is only reported; a disposable object goes with its resource by default.
	unrepaired, remade, disposable bool
}

func newPublicKey(t *testing.T) string {
	public, _, err := ed25519.GenerateKey(nil)
	check(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(public))(t))))
}

var kindCases = []kindCase{
	{
		kind: "User", name: "~-ada", path: "/users/~-ada", remove: "/admin/users/~-ada", secret: "~-ada-forgejouser",
		spec: "email: Ada@~.Example.test, fullName: Ada, visibility: limited, maxRepoCreation: 3", made: "full_name: Ada, visibility: limited, is_admin: false, active: true",
		edit: "fullName: '<Ada> & co', restricted: true, allowCreateOrganization: false, location: Here", edited: "full_name: '<Ada> & co', restricted: true, location: Here",
		drift: "login_name: ada, source_id: 0, full_name: theirs, restricted: false",
	},
	{
		kind: "Organization", name: "~-org", path: "/orgs/~-org", remove: "/orgs/~-org", remade: true,
		spec: "description: ours, owners: [{name: ~-bot}]", made: "description: ours", edit: "location: Here", edited: "description: ours, location: Here", drift: "description: theirs",
	},
	{
		kind: "Team", name: "devs", list: "/orgs/~/teams", others: 1, remove: "/teams/#", remade: true,
		spec: "organizationRef: {name: ~}, permission: write, members: [{name: ~-bot}]", made: "name: devs, description: '', includes_all_repositories: false",
		edit: "name: Devs.2, includesAllRepositories: true, description: ours", edited: "name: Devs.2, includes_all_repositories: true, description: ours",
		drift: "name: theirs, permission: admin, description: theirs, includes_all_repositories: false",
	},
	{
		kind: "Repository", name: "blog", path: "/repos/~-bot/blog", remove: "/repos/~-bot/blog",
		spec: "userRef: {name: ~-bot}, topics: [Go, K8s]", made: "private: true, description: '', topics: [go, k8s]",
		edit: "allowRebase: false, description: ours", edited: "allow_rebase: false, description: ours", drift: "description: theirs, has_pull_requests: true, allow_rebase: true",
	},
	{
		label: "of a repository", kind: "Webhook", name: "ci", list: "/repos/~/site/hooks", remove: "/repos/~/site/hooks/#", remade: true, disposable: true,
		spec: "repositoryRef: {name: site}, url: 'http://127.0.0.1:1/a', events: [issues, push]",
		made: "active: true, branch_filter: '', events: [push, issues, issue_assign, issue_label, issue_milestone, issue_comment]",
		edit: "events: [issues_only, pull_request_only], branchFilter: 'release/*'", edited: "active: true, branch_filter: 'release/*', events: [issues, pull_request]",
		drift: "events: [pull_request]",
	},
	{
		label: "of an organization", kind: "Webhook", name: "chat", list: "/orgs/~/hooks", remove: "/orgs/~/hooks/#", remade: true, disposable: true,
		spec: "organizationRef: {remoteName: ~}, url: 'http://127.0.0.1:1/a', type: slack, slack: {channel: '#ci'}", made: "type: slack, active: true, events: [push]",
		edit: "active: false, slack: {username: bot}", edited: "type: slack, active: false", drift: "active: true",
	},
	{
		label: "generated", kind: "DeployKey", name: "ci", list: "/repos/~/site/keys", remove: "/repos/~/site/keys/#", secret: "ci-forgejodeploykey", disposable: true,
		spec: "repositoryRef: {name: site}, gracePeriod: 0s", made: "read_only: true", edit: "readOnly: false", edited: "read_only: false",
	},
	{
		label: "given", kind: "DeployKey", name: "ci", list: "/repos/~/site/keys", remove: "/repos/~/site/keys/#", disposable: true,
		spec: `repositoryRef: {name: site}, key: "\uFEFFKEY me@here \r\n"`, made: "read_only: true", edit: "readOnly: false", edited: "read_only: false",
	},
	{
		label: "generated", kind: "UserKey", name: "ci", list: "/users/~-bot/keys", remove: "/admin/users/~-bot/keys/#", secret: "key", disposable: true,
		spec: "userRef: {name: ~-bot}, gracePeriod: 0s, secretTargets: [{name: key}]", made: "key_type: user", edit: "title: 'a/../b'", edited: "key_type: user",
	},
	{
		label: "given", kind: "UserKey", name: "ci", list: "/users/~-bot/keys", remove: "/admin/users/~-bot/keys/#", disposable: true,
		spec: "userRef: {remoteName: ~-BOT}, key: KEY", made: "key: KEY", edit: "key: NEXT", edited: "key: NEXT",
	},
	{
		kind: "OAuth2Application", name: "app", list: "/user/applications/oauth2?sudo=~", remove: "/user/applications/oauth2/#?sudo=~",
		secret: "app-forgejooauth2application", disposable: true, unrepaired: true,
		spec: "organizationRef: {name: ~}, redirectURIs: ['https://a.example/cb']", made: "name: app, confidential_client: true, redirect_uris: ['https://a.example/cb']",
		edit: "name: 'x?y', redirectURIs: ['https://b.example/cb', 'app:cb']", edited: "name: 'x?y', confidential_client: true, redirect_uris: ['https://b.example/cb', 'app:cb']",
		drift: "name: theirs, confidential_client: true, redirect_uris: ['https://c.example']",
	},
	{
		kind: "AccessToken", name: "ci", list: "/users/~-bot/tokens", remove: "/users/~-bot/tokens/#", secret: "ci-forgejoaccesstoken", disposable: true,
		spec: "userRef: {name: ~-bot}, scopes: ['read:user', 'write:user'], gracePeriod: 0s", made: "scopes: ['write:user']",
		edit: "scopes: ['read:issue'], name: '12345'", edited: "scopes: ['read:issue']",
	},
}

// objects returns what the server has of the case's kind.
func (c kindCase) objects(x *tenant) []json.RawMessage {
	if c.list != "" {
		return slices.DeleteFunc(x.listed(c.list), func(object json.RawMessage) bool { return c.others > 0 && x.field(object, "name") == "Owners" })
	}
	var object json.RawMessage
	if gitea.Call(x.Context(), http.MethodGet, x.expand(c.path), "", &object) != nil {
		return nil
	}
	return []json.RawMessage{object}
}

func TestKindsLifecycle(t *testing.T) {
	t.Parallel()
	for _, c := range kindCases {
		t.Run(strings.TrimSpace(c.kind+" "+c.label), func(t *testing.T) { onBothServers(t, c.run) })
	}
}

func (c kindCase) run(x *tenant) {
	keys := strings.NewReplacer("KEY", newPublicKey(x.T), "NEXT", newPublicKey(x.T))
	c.spec, c.made, c.edit, c.edited = keys.Replace(c.spec), keys.Replace(c.made), keys.Replace(c.edit), keys.Replace(c.edited)
	bot, site := x.apply("User", "~-bot", "type: Bot"), x.createRepository("site", `{}`)
	x.ready(bot)
	x.ready(site)

	obj := x.draft(c.kind, c.name, c.spec)
	path := func() string { return strings.ReplaceAll(c.remove, "#", fmt.Sprint(managedStatus(obj).ID)) }
	expectOne := func(when, fields string) {
		x.Helper()
		objects := c.objects(x)
		if len(objects) != 1 {
			x.Fatalf("%s, the server has %s", when, objects)
		}
		check(x.T, x.includes(when+", it", objects[0], fmt.Sprintf("id: %d, %s", managedStatus(obj).ID, fields)))
		if strings.Contains(string(objects[0]), "forgefleet-creating") || c.secret != "" && x.secret(c.secret) == nil {
			x.Fatalf("%s, it has its marker or lacks its Secret: %s", when, objects[0])
		}
	}
	expectNone := func(when string, secretToo bool) {
		x.Helper()
		if objects := c.objects(x); len(objects) > 0 || secretToo && c.secret != "" && x.secret(c.secret) != nil {
			x.Fatalf("%s, the server has %s, or the Secret is left", when, objects)
		}
	}

	// The reply to the create is lost.
	x.onFirstCreate(false, landing)
	x.create(obj)
	x.ready(obj)
	x.proxy.Inject(nil)
	expectOne("after a lost reply", c.made)
	x.staysQuiet(obj)

	// An edit waits for the end of a pause.
	x.annotate(obj, v1alpha1.AnnotationPaused, "true")
	x.reason(obj, v1alpha1.ReasonPaused)
	began := time.Now()
	x.edit(obj, c.edit)
	x.reason(obj, v1alpha1.ReasonPaused)
	if sent := x.sent(began); len(sent) > 0 {
		x.Errorf("while paused, it sent %q", sent)
	}
	x.annotate(obj, v1alpha1.AnnotationPaused, "")
	x.ready(obj)
	expectOne("after an edit", c.edited)
	x.staysQuiet(obj)

	// Drift. What cannot be edited on the server can lose its Secret instead.
	switch began := time.Now(); {
	case c.unrepaired:
		x.byHand(http.MethodPatch, path(), c.drift)
		x.resync(obj)
		x.stalled(obj, v1alpha1.ReasonDrifted, "redirectURIs, name", v1alpha1.AnnotationRotate)
		x.wrote(began)
		x.annotate(obj, v1alpha1.AnnotationRotate, "repair")
	case c.drift != "":
		x.byHand(http.MethodPatch, path(), c.drift)
		x.resync(obj)
		x.event(obj, "DriftCorrected")
	case c.secret != "":
		x.remove(x.secretNamed(c.secret))
		x.resync(obj)
	}
	x.ready(obj)
	expectOne("after drift", c.edited)

	// It is deleted on the server.
	x.byHand(http.MethodDelete, path(), "")
	if x.resync(obj); !c.remade {
		x.stalled(obj, v1alpha1.ReasonRemoteDeleted)
		expectNone("before consent", false)
		x.annotate(obj, v1alpha1.AnnotationAllowDisruptiveUpdate, "recreate:1")
	}
	x.ready(obj)
	expectOne("after it was made again", c.edited)

	// It is orphaned, observed, and adopted with all that it had.
	id, secret := managedStatus(obj).ID, fmt.Sprint(x.secret(cmp.Or(c.secret, "none")))
	if c.disposable {
		x.change(obj, "deletionPolicy: Orphan")
	}
	began = time.Now()
	x.delete(obj)
	for _, spec := range []string{"managementPolicy: Observe, deletionPolicy: Delete", "adoptionPolicy: IfExists", ""} {
		obj = add(x, specify(x, x.draft(c.kind, c.name, c.spec), c.edit), spec)
		if spec == "" {
			x.stalled(obj, v1alpha1.ReasonAlreadyExists, "adoptionPolicy")
			x.change(obj, "adoptionPolicy: IfExists, deletionPolicy: Delete")
			break
		}
		x.ready(obj)
		x.delete(obj)
	}
	x.wrote(began)
	expectOne("after adoption", c.edited)
	if status := managedStatus(obj); status.ID != id || status.Origin != v1alpha1.OriginAdopted || c.secret != "" && fmt.Sprint(x.secret(c.secret)) != secret {
		x.Errorf("adoption changed the Secret, or ended with %+v", status.RemoteIdentity)
	}
	rival := add(x, specify(x, x.draft(c.kind, "rival", c.spec), c.edit), "adoptionPolicy: IfExists, "+c.sameName())
	x.stalled(rival, v1alpha1.ReasonAlreadyExists, "is managed by")
	x.delete(rival)

	// Deletion waits for the end of a pause too.
	x.annotate(obj, v1alpha1.AnnotationPaused, "true")
	x.remove(obj)
	x.reason(obj, v1alpha1.ReasonPaused)
	expectOne("while its deletion is paused", c.edited)
	x.annotate(obj, v1alpha1.AnnotationPaused, "")
	x.gone(obj)
	expectNone("after deletion", true)

	// A create that goes well, and the default policy.
	began = time.Now()
	obj = x.applyReady(c.kind, c.name, c.spec)
	if expectOne("after a plain create", c.made); x.creates(began) != 1 {
		x.Errorf("it took the writes %q", x.written(began))
	}
	if x.delete(obj); c.disposable {
		expectNone("by default", true)
	} else if len(c.objects(x)) != 1 {
		x.Error("by default it was deleted")
	}
}

// sameName returns the field that gives a resource of another name the same object.
func (c kindCase) sameName() string {
	switch {
	case c.kind == "Webhook" || strings.Contains(c.edit, "name:") || strings.Contains(c.edit, "title:"):
		return ""
	case strings.HasSuffix(c.kind, "Key"):
		return "title: " + c.name
	default:
		return "name: " + c.name
	}
}
