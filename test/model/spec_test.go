package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// A ref names a resource, or else an object by its name on the server.
type ref struct {
	kind                    kind
	namespace, name, remote string
}

func (r ref) String() string {
	switch {
	case r.remote != "":
		return "{remoteName: " + r.remote + "}"
	case r.namespace != "":
		return "{namespace: " + r.namespace + ", name: " + r.name + "}"
	default:
		return "{name: " + r.name + "}"
	}
}

// resource names what it refers to, as seen from a namespace.
func (r ref) resource(from string) string {
	return resourceName(r.kind, cmp.Or(r.namespace, from), r.name)
}

func resourceName(k kind, namespace, name string) string {
	return fmt.Sprintf("Forgejo%s %s/%s", k, namespace, name)
}

// A spec has what the model varies, for any kind.
type spec struct {
	kind                   kind
	instance, name, policy string
	parent                 ref
	adopt, observe, shared bool
	// version goes into whichever field an edit of this kind changes.
	version int
	// admin is "true", "false" or empty.
	admin string
	host  string
	// source is a repository's init, fromTemplate or migrate, as YAML.
	source string
	// users and teams are on each of the lists that the kind has, unless users is nil.
	users, teams       []ref
	protected, rotates bool
	// furnished has labels and files. exclusive removes what no resource declares.
	furnished, exclusive bool
	// hidden gives a webhook an address with a credential in it.
	hidden    bool
	publicKey string
}

func (s spec) entries() []ref { return slices.Concat(s.users, s.teams) }

// wanted is the name that the object should have.
func (s spec) wanted() string {
	if s.hidden {
		return nameOnServer(s.kind, s.name, s.host) + "?key=" + addressKey
	}
	return nameOnServer(s.kind, s.name, s.host)
}

const addressKey = "key-in-an-address"

func nameOnServer(k kind, name, host string) string {
	switch k {
	case hook, mirror:
		return "https://" + host + "/" + name
	case secret, variable:
		return strings.ToUpper(name)
	case gpgKey:
		return testenv.GPGKey{Seed: name}.ID()
	default:
		return name
	}
}

// gpgKeyOf returns a key that suits each user who has an address of their own name.
func gpgKeyOf(name string, extraSubkeys int) string {
	key := testenv.GPGKey{Seed: name, ExtraSubkeys: extraSubkeys}
	for _, user := range userNames {
		key.OtherEmails = append(key.OtherEmails, user+"@example.com")
	}
	return key.Public()
}

// names reports whether the object has the wanted name. A token or a key may have a marker after it.
func (s spec) names(o *object) bool {
	plain, _, _ := strings.Cut(o.name, " (")
	return strings.EqualFold(plain, s.wanted()) || s.publicKey != "" && decode[string](o.fields["key"]) == s.publicKey
}

func joined[T any](items []T, format string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, fmt.Sprintf(format, item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// fields collects YAML for the bench.
type fields []string

func (f *fields) add(when bool, format string, args ...any) {
	if when {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func (f fields) String() string { return strings.Join(f, ", ") }

func (s spec) String() string {
	var f fields
	k, odd := s.kind, s.version%2 == 1
	f.add(s.instance != "default", "instanceRef: {name: %s}", s.instance)
	f.add(s.parent.kind != "", "%sRef: %s", strings.ToLower(string(s.parent.kind)), s.parent)
	f.add(s.hidden, "urlSecretRef: {name: values, key: %s.%s}", s.name, s.host)
	f.add(k == gpgKey, "key: %q", gpgKeyOf(s.name, s.version%2))
	f.add(!s.hidden && k != gpgKey, "%s: %q", cmp.Or(map[kind]string{hook: "url", mirror: "remoteAddress", deployKey: "title", userKey: "title"}[k], "name"), s.wanted())
	f.add(s.policy != "", "deletionPolicy: %s", s.policy)
	f.add(s.adopt, "adoptionPolicy: IfExists")
	f.add(s.observe, "managementPolicy: Observe")
	f.add(s.shared && !k.attached(), "sharedWith: ['*']")
	f.add(s.version > 0 && !k.attached(), "description: v%d", s.version)
	f.add(s.rotates && s.publicKey == "" && k.is(deployKey, userKey, token, runner), "rotationPeriod: 1h")
	f.add(s.publicKey != "", "key: %q", s.publicKey)
	f.add(s.furnished, "labels: [{name: bug, color: '00000%d'}]", s.version%10)
	f.add(s.furnished && k == repo, "files: [{path: CODEOWNERS, content: v%d}]", s.version)
	f.add(s.exclusive, "exclusive: %s, exclusivePolicy: Remove, exclusiveGracePeriod: 0s", joined(k.exclusive(), "Forgejo%s"))
	users, teams := joined(s.users, "%s"), joined(s.teams, "%s")
	switch k {
	case user:
		f.add(s.admin != "", "admin: %s", s.admin)
		f.add(s.protected, "email: %s@example.com", s.name)
	case org:
		f.add(len(s.users) > 0, "owners: %s", users)
	case team:
		f.add(true, "permission: write")
		f.add(s.users != nil, "members: %s", users)
	case repo:
		f.add(true, "private: true, template: true")
		f.add(s.source != "", "%s", s.source)
		f.add(s.users != nil, "collaborators: %s", joined(s.users, "{userRef: %s, permission: write}"))
		allowed := fields{"%[1]sUsers: " + users}
		if s.parent.kind == org {
			f.add(s.users != nil, "teams: %s", teams)
			allowed = append(allowed, "%[1]sTeams: "+teams)
		}
		if s.protected && len(s.users) > 0 {
			f.add(true, "branchProtections: [{ruleName: main, enablePush: true, enablePushWhitelist: true, "+allowed.String()+"}]", "pushWhitelist")
			f.add(true, "tagProtections: [{namePattern: 'v*', "+allowed.String()+"}]", "whitelist")
		} else {
			f.add(s.users != nil, "branchProtections: [], tagProtections: []")
		}
	case hook:
		// Another signing secret takes another hook.
		f.add(true, "secretRef: {name: values, key: v%d}, authorizationHeaderSecretRef: {name: values, key: header}", s.version/2%2)
		f.add(odd, "events: [push, release]")
	case deployKey:
		f.add(true, "readOnly: %t", !odd)
	case token:
		f.add(true, "scopes: ['%s:repository']", map[bool]string{false: "read", true: "write"}[odd])
	case app:
		f.add(true, "redirectURIs: ['https://app.example.com/v%d']", s.version)
	case secret:
		f.add(true, "valueSecretRef: {name: values, key: v%d}", s.version%2)
	case variable:
		f.add(true, "value: v%d", s.version)
	case mirror:
		f.add(true, "credentialsSecretRef: {name: values}, syncOnCommit: %t", odd)
	}
	return f.String()
}
