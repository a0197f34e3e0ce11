package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

// A kind is a resource's, without "Forgejo".
type kind string

const (
	user      kind = "User"
	org       kind = "Organization"
	team      kind = "Team"
	repo      kind = "Repository"
	hook      kind = "Webhook"
	deployKey kind = "DeployKey"
	userKey   kind = "UserKey"
	token     kind = "AccessToken"
	app       kind = "OAuth2Application"
	secret    kind = "ActionsSecret"
	variable  kind = "ActionsVariable"
	mirror    kind = "PushMirror"
	gpgKey    kind = "GPGKey"
	runner    kind = "Runner"
)

var kinds = []kind{user, org, team, repo, hook, deployKey, userKey, token, app, secret, variable, mirror, gpgKey, runner}

// lists has the path of each kind's list, by the kind of its parent.
var lists = map[kind]map[kind]string{
	"":   {user: "/admin/users", org: "/admin/orgs"},
	user: {repo: "/users/%s/repos", userKey: "/users/%s/keys", token: "/users/%s/tokens", gpgKey: "/users/%s/gpg_keys", app: "/user/applications/oauth2%.0s"},
	org: {
		repo: "/orgs/%s/repos", team: "/orgs/%s/teams", hook: "/orgs/%s/hooks", app: "/user/applications/oauth2%.0s",
		secret: "/orgs/%s/actions/secrets", variable: "/orgs/%s/actions/variables", runner: "/orgs/%s/actions/runners",
	},
	repo: {
		hook: "/repos/%s/hooks", deployKey: "/repos/%s/keys", mirror: "/repos/%s/push_mirrors",
		secret: "/repos/%s/actions/secrets", variable: "/repos/%s/actions/variables", runner: "/repos/%s/actions/runners",
	},
}

func (k kind) is(some ...kind) bool { return slices.Contains(some, k) }
func (k kind) attached() bool       { return !k.is(user, org, team, repo) }
func (k kind) credential() bool     { return k.is(deployKey, userKey, token, app, gpgKey, runner) }

// unmarkable kinds have no field for a marker, and unnumbered ones no id either.
func (k kind) unmarkable() bool { return k.unnumbered() || k == gpgKey }
func (k kind) unnumbered() bool { return k.is(secret, variable, mirror) }

func (k kind) parents() []kind {
	return slices.DeleteFunc([]kind{user, org, repo}, func(parent kind) bool { return lists[parent][k] == "" })
}

// markerField is where the server shows a marker.
func (k kind) markerField() string {
	return map[kind]string{
		user: "full_name", org: "description", team: "description", repo: "description", hook: "branch_filter",
		deployKey: "title", userKey: "title", token: "name", app: "name", runner: "description",
	}[k]
}

// An object is something on the server, as it is now.
type object struct {
	kind kind
	// key identifies it for life.
	key string
	id  int64
	// name is what a spec calls it, and handle is what a path does.
	name, handle string
	parent       *object
	text         string
	admin        bool
	fields       map[string]json.RawMessage
}

func (o *object) String() string { return fmt.Sprintf("%s (%s)", o.key, o.fullName()) }

func (o *object) fullName() string {
	if o.parent == nil {
		return o.name
	}
	return o.parent.fullName() + "/" + o.name
}

// account returns the user or organization that the object is, or that it lives in.
func (o *object) account() *object {
	if o.parent == nil {
		return o
	}
	return o.parent.account()
}

func keyOf(k kind, id int64) string { return fmt.Sprintf("%s#%d", k, id) }

// unnumberedKey makes a variable that is deleted and made again the same one, as the manual says.
func unnumberedKey(k kind, parent, handle string, created time.Time) string {
	if k == secret {
		handle += created.UTC().Format("@2.15:04:05")
	}
	return fmt.Sprintf("%s:%s/%s", k, parent, handle)
}

// A server reads the simulated one as its site admin, and remembers each list until the next write.
type server struct {
	*bench.Bench
	read map[string][]*object
	// forgejo is false for a Gitea, where a runner's resource has no object.
	forgejo bool
}

func (s *server) call(method, path, sudo, body string) *httptest.ResponseRecorder {
	req, err := http.NewRequestWithContext(s.Context(), method, bench.URL+"/api/v1"+path, strings.NewReader(body))
	s.Check(err)
	req.SetBasicAuth(simulated.Admin, bench.Password)
	req.Header.Set("Sudo", sudo)
	reply := httptest.NewRecorder()
	s.Server.ServeHTTP(reply, req)
	return reply
}

func get[T any](s *server, path, sudo string) (all []T) {
	const page = 50
	reply := s.call(http.MethodGet, fmt.Sprint(path, "?limit=", page), sudo, "")
	if err := json.Unmarshal(reply.Body.Bytes(), &all); err != nil || len(all) >= page {
		s.Fatalf("GET %s must fit on a page, and gave %d %s", path, reply.Code, reply.Body)
	}
	return all
}

func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value) // A field that this kind lacks stays empty.
	return value
}

// listPath also returns as whom the list is read.
func listPath(k kind, parent *object) (path, sudo string) {
	if parent == nil {
		return lists[""][k], ""
	}
	if k == app {
		sudo = parent.name
	}
	return fmt.Sprintf(lists[parent.kind][k], parent.fullName()), sudo
}

func (s *server) list(k kind, parent *object) (all []*object) {
	path, sudo := listPath(k, parent)
	if known, ok := s.read[path+sudo]; ok || k == runner && !s.forgejo {
		return known
	}
	for _, fields := range get[map[string]json.RawMessage](s, path, sudo) {
		text := func(field string) string { return decode[string](fields[field]) }
		o := &object{kind: k, id: decode[int64](fields["id"]), parent: parent, fields: fields, text: text(k.markerField()), admin: decode[bool](fields["is_admin"])}
		o.name = cmp.Or(text("username"), text("name"), text("title"), text("remote_address"), text("key_id"), decode[map[string]string](fields["config"])["url"])
		o.key, o.handle = keyOf(k, o.id), fmt.Sprint(o.id)
		if k.is(user, org, repo) || k.unnumbered() {
			o.handle = cmp.Or(text("remote_name"), o.name)
		}
		if k.unnumbered() {
			o.key = unnumberedKey(k, parent.key, o.handle, decode[time.Time](fields["created_at"]))
		}
		all = append(all, o)
	}
	s.read[path+sudo] = all
	return all
}

func (s *server) all(k kind) (all []*object) {
	if k.is(user, org) {
		return s.list(k, nil)
	}
	for _, parentKind := range k.parents() {
		for _, parent := range s.all(parentKind) {
			all = append(all, s.list(k, parent)...)
		}
	}
	return all
}

func first[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

// These return nil if there is no such object.

func (s *server) withKey(k kind, key string) *object {
	return first(s.all(k), func(o *object) bool { return o.key == key })
}

func (s *server) child(k kind, parent *object, handle string) *object {
	if parent == nil && !k.is(user, org) || parent != nil && lists[parent.kind][k] == "" {
		return nil
	}
	return first(s.list(k, parent), func(o *object) bool { return strings.EqualFold(o.handle, handle) })
}

func (s *server) account(name string) *object {
	return cmp.Or(s.child(user, nil, name), s.child(org, nil, name))
}
