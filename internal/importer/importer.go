// Package importer reads a server, and makes the resources that would take it over without a write.
//
// A field is left out where the server has its usual default or nothing, and so stays unmanaged, unless the import is strict.
package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// Options say what to import, and where to.
type Options struct {
	// Owners are the users and organizations to import. With none, all are.
	Owners []string
	// Instance is the name of the ForgejoInstance that the resources will use.
	Instance string
	// OperatorAccount is the user whose token that has, by default the one whose token this has.
	OperatorAccount string
	// Namespace takes the users, and the organizations that have none of their own.
	Namespace string
	// Namespaces has those, by the organization's name in lower case. With NamespacePerOrganization, the rest get one too.
	Namespaces               map[string]string
	NamespacePerOrganization bool
	// PlainNamespaces names those just as their organizations, and so trusts whoever named these.
	PlainNamespaces bool
	// Observe makes resources that only report. Members includes who is in teams and who owns organizations.
	Observe, Members, Policy bool
	// CreateNamespaces includes their manifests, whose deletion would take everything else in them along.
	CreateNamespaces bool
	// Webhooks is false if there is no place for their Secrets.
	Webhooks bool
	// Strict also writes empty lists and default values, and makes the kinds exclusive that are imported in full.
	Strict bool
	// Files are the paths of the files to import from each repository.
	Files []string
	// Existing, if set, has the resources whose objects are not imported again.
	Existing *Existing
	// Progress is told after each step of a stage, from any goroutine.
	Progress func(stage string, done, total int)
}

// A File is some manifests that belong together.
type File struct {
	Name    string
	Objects []client.Object
	// Secret files hold credentials.
	Secret bool
}

// An Omission is something on the server that the manifests leave unmanaged.
type Omission struct {
	Object string `json:"object"`
	// Field is empty if it is the whole object.
	Field  string `json:"field,omitempty"`
	Reason string `json:"reason"`
	// Kind is set for a whole object, if there is a kind for it.
	Kind string `json:"kind,omitempty"`
}

// An Unmanaged is an object that has no resource, and could have one.
type Unmanaged struct {
	Kind   string `json:"kind"`
	Object string `json:"object"`
	// LeftOut is why an import makes no resource for it.
	LeftOut string `json:"leftOut,omitempty"`
}

// A Result has its files in the order in which to apply them, which is that of their names.
type Result struct {
	Files []*File
	// Namespaces are those that the resources are in.
	Namespaces []string
	Omissions  []Omission
	// Unmanaged has each object that is imported or left out. Unlisted are the lists that the server did not show.
	Unmanaged []Unmanaged
	Unlisted  []Omission
	// WithoutKind are the omissions for which no resource could stand.
	WithoutKind []Omission
	// Admins are the site admins whose repositories the resources would adopt, which takes actAsAdmins.
	Admins []string
}

type importer struct {
	Options
	server *server
	result Result
	// users are those that have a resource, by its name. unshareable are those that get none, because too many namespaces name them.
	users       map[string]*v1alpha1.ForgejoUser
	unshareable map[string]bool
	// needs are what each resource asks of the policies.
	needs []*need
	// incomplete has the kinds of which an object was left out of a parent.
	incomplete map[inParent]bool
}

// Import only reads.
func Import(ctx context.Context, api *forgejo.Client, opts Options) (*Result, error) {
	s, err := read(ctx, api, opts)
	if err != nil {
		return nil, err
	}
	if opts.OperatorAccount != "" {
		if _, err := api.Account(ctx, opts.OperatorAccount); forgejo.IsNotFound(err) {
			return nil, fmt.Errorf("the server has no user %q; correct --operator-account", opts.OperatorAccount)
		}
	}
	opts.OperatorAccount = cmp.Or(opts.OperatorAccount, s.self.Login)
	if err := opts.checkNamespaces(s.owners); err != nil {
		return nil, err
	}
	m := convert(s, opts, nil)
	if unshareable := m.overshared(); len(unshareable) > 0 {
		m = convert(s, opts, unshareable)
	}
	m.result.Admins = m.admins()
	m.addNamespaces()
	if m.Policy {
		m.addPolicies()
	}
	slices.SortFunc(m.result.Files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	slices.SortStableFunc(m.result.Omissions, func(a, b Omission) int {
		return cmp.Or(strings.Compare(a.Object, b.Object), strings.Compare(a.Field, b.Field))
	})
	slices.SortStableFunc(m.result.Unmanaged, func(a, b Unmanaged) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Object, b.Object))
	})
	return &m.result, nil
}

// convert makes the resources for the server's users and owners.
func convert(s *server, opts Options, unshareable map[string]bool) *importer {
	m := &importer{Options: opts, server: s, users: map[string]*v1alpha1.ForgejoUser{}, unshareable: unshareable, incomplete: map[inParent]bool{}}
	m.result = Result{Omissions: slices.Clone(s.omissions), Unlisted: s.omissions}
	for _, user := range s.users {
		m.addUser(user)
	}
	for _, o := range s.owners {
		m.addOwner(o)
	}
	m.leaveOutRunners(forgejo.WholeServer.String(), s.runners)
	for _, hook := range s.hooks {
		m.omitWithoutKind(fmt.Sprint("system webhook ", hook.ID), "a ForgejoWebhook is for a repository or an organization")
	}
	return m
}

func (m *importer) omitWithoutKind(object, reason string) {
	m.omit(object, "", reason)
	m.result.WithoutKind = append(m.result.WithoutKind, Omission{Object: object, Reason: reason})
}

func (m *importer) omit(object, field, reason string) {
	m.result.Omissions = append(m.result.Omissions, Omission{Object: object, Field: field, Reason: reason})
}

// leaveOut reports an object that gets no resource, unless it has one.
func (m *importer) leaveOut(o object, reason string) {
	if m.Existing.find(o) != nil {
		return
	}
	m.incomplete[inParent{o.kind, o.parent}] = true
	m.result.Omissions = append(m.result.Omissions, Omission{Object: o.name, Reason: reason, Kind: o.kind})
	m.result.Unmanaged = append(m.result.Unmanaged, Unmanaged{o.kind, o.name, reason})
}

func (m *importer) file(name string) *File {
	for _, file := range slices.Backward(m.result.Files) {
		if file.Name == name {
			return file
		}
	}
	m.result.Files = append(m.result.Files, &File{Name: name, Secret: strings.HasSuffix(name, SecretSuffix)})
	return m.file(name)
}

func (m *importer) put(file string, obj client.Object) {
	version := v1alpha1.GroupVersion
	switch obj.(type) {
	case *corev1.Secret, *corev1.Namespace:
		version = corev1.SchemeGroupVersion
	}
	obj.GetObjectKind().SetGroupVersionKind(version.WithKind(kindOf(obj)))
	m.file(file).Objects = append(m.file(file).Objects, obj)
}

func kindOf(obj client.Object) string { return reflect.TypeOf(obj).Elem().Name() }

// managed returns what all specs have in common.
func (m *importer) managed() (spec v1alpha1.ManagedSpec, deletion v1alpha1.DeletionPolicy) {
	if m.Instance != "default" {
		spec.InstanceRef.Name = m.Instance
	}
	if m.Observe {
		spec.ManagementPolicy = v1alpha1.Observe
	} else {
		spec.AdoptionPolicy = v1alpha1.AdoptIfExists
	}
	return spec, v1alpha1.DeletionOrphan
}

// identifying are the fields without which a resource would not find its object.
var identifying = []string{"name", "organizationRef", "userRef", "key", "sourceID", "slack", "value", "remoteAddress", "redirectURIs"}

// add puts a resource into a file, without the fields that its schema would refuse or that no rule could cover.
// It reports whether there is one left.
func (m *importer) add(file string, o object, obj client.Object, asks ...policy.Item) bool {
	if m.Existing.find(o) != nil {
		return false
	} else if m.Existing.has(kindOf(obj), client.ObjectKeyFromObject(obj)) {
		m.leaveOut(o, fmt.Sprintf("its resource would be %s, and one of that name exists already; see that one's status, or write one under another name", client.ObjectKeyFromObject(obj)))
		return false
	}
	obj.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kindOf(obj)))
	var dropped []Omission
	// A list goes as a whole, because one that is present is complete.
	drop := func(field, reason string) {
		if !slices.ContainsFunc(dropped, func(other Omission) bool { return other.Field == field }) {
			dropped = append(dropped, Omission{Object: o.name, Field: field, Reason: reason})
			_ = json.Unmarshal(fmt.Appendf(nil, `{"spec":{%q:%s}}`, field, cmp.Or(emptyText[field], "null")), obj)
		}
	}
	for _, problem := range manifest.Check(obj) {
		field := strings.FieldsFunc(problem.Field+".spec", func(r rune) bool { return r == '.' || r == '[' })[1]
		reason := fmt.Sprintf("a resource cannot have the server's value: %s %s", problem.Field, problem.Message)
		if slices.Contains(identifying, field) {
			m.leaveOut(o, reason)
			return false
		}
		drop(field, reason)
	}
	if field, users := grantees(obj); m.Policy && len(users) > longestList {
		drop(field, fmt.Sprintf("one rule of a policy must cover its %d users, and can list %d; to have the list, import without --policy and write a rule with a glob", len(users), longestList))
	}
	asks = slices.Concat(asks, m.granteeItems(obj), mirrorItems(obj))
	if i := slices.IndexFunc(asks, func(item policy.Item) bool { return !isLiteral(item) }); i >= 0 {
		m.leaveOut(o, fmt.Sprintf("a policy's %s cannot have the name that it needs, or would take that for a glob", asks[i].List))
		return false
	}
	m.share(obj)
	m.result.Omissions = append(m.result.Omissions, dropped...)
	m.needs = append(m.needs, &need{obj.GetNamespace(), kindOf(obj), asks})
	m.put(file, obj)
	m.result.Unmanaged = append(m.result.Unmanaged, Unmanaged{Kind: o.kind, Object: o.name})
	return true
}

// emptyText has the fields that are no pointers, and so are not cleared by a null.
var emptyText = map[string]string{"title": `""`}

// unless returns nil for the usual value, but not if the import is strict.
func unless[V comparable](strict bool, usual, value V) *V {
	if value == usual && !strict {
		return nil
	}
	return &value
}

// nonEmpty is for a field that cannot be empty in a resource.
func nonEmpty[S ~string](value S) *S { return unless(false, "", value) }

// listed returns nil for an empty list, but not if the import is strict.
func listed[V any](strict bool, entries []V) *[]V {
	if len(entries) == 0 && !strict {
		return nil
	}
	return new(append([]V{}, entries...))
}
