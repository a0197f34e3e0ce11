// Package whois finds the resources that name a user.
package whois

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Query says whom to look for, and where. Namespace and Instance are empty for all.
type Query struct{ Name, Namespace, Instance string }

// A Result is what was found. Its JSON form is public: add to it, and change nothing.
type Result struct {
	Mentions []Mention `json:"mentions"`
	// Notes say where the search was incomplete.
	Notes []string `json:"notes,omitempty"`
}

// A Mention is one field that names the user.
type Mention struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Instance  string `json:"instance,omitempty"`
	Field     string `json:"field"`
}

type search struct {
	Query
	// names are those that the user has on the servers, in lower case, and resources are the ForgejoUsers that stand for the user.
	names     sets.Set[string]
	resources sets.Set[client.ObjectKey]
	// known has all ForgejoUsers.
	known  sets.Set[client.ObjectKey]
	result Result
}

// Find reads each kind once, page by page.
func Find(ctx context.Context, kube client.Reader, q Query) (Result, error) {
	s := &search{Query: q, names: sets.New(strings.ToLower(q.Name)), resources: sets.New[client.ObjectKey](), known: sets.New[client.ObjectKey]()}
	s.result.Mentions = []Mention{}
	// A resource may refer to a user in another namespace, so all are read if they may be.
	err := operator.Each(ctx, kube, &v1alpha1.ForgejoUserList{}, s.identify)
	if apierrors.IsForbidden(err) && q.Namespace != "" {
		s.notef("you may not list the users of every namespace, so a reference to one elsewhere is matched by that resource's name")
		err = operator.Each(ctx, kube, &v1alpha1.ForgejoUserList{}, s.identify, client.InNamespace(q.Namespace))
	} else if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w; name your namespace with -n", err)
	}
	if err != nil {
		return Result{}, err
	}
	for _, kind := range operator.Kinds() {
		if kind == resource.ReportKind || q.Namespace != "" && operator.IsClusterScoped(kind) {
			continue
		}
		err := operator.Each(ctx, kube, operator.NewList(kind), func(obj client.Object) error {
			s.visit(kind, obj)
			return nil
		}, client.InNamespace(q.Namespace))
		if apierrors.IsForbidden(err) {
			s.notef("you may not list the kind %s", kind)
		} else if err != nil {
			return Result{}, err
		}
	}
	return s.result, nil
}

func (s *search) notef(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

func (s *search) identify(obj client.Object) error {
	user, key := obj.(*v1alpha1.ForgejoUser), client.ObjectKeyFromObject(obj)
	s.known.Insert(key)
	names := diff.LowerSet([]string{resource.WantedName(user.Spec.Name, user, ""), user.Status.RemoteName})
	isWanted := slices.Contains(names, strings.ToLower(s.Name)) || strings.EqualFold(ptr.Deref(user.Spec.Email, ""), s.Name)
	if isWanted && cmp.Or(s.Instance, user.Spec.InstanceRef.Name) == user.Spec.InstanceRef.Name {
		s.resources.Insert(key)
		s.names.Insert(names...).Delete("")
	}
	return nil
}

func (s *search) visit(kind string, obj client.Object) {
	spec, instance := reflect.ValueOf(obj).Elem().FieldByName("Spec"), ""
	if ref := spec.FieldByName("InstanceRef"); ref.IsValid() {
		instance = ref.Interface().(v1alpha1.InstanceReference).Name
	}
	if instance != "" && cmp.Or(s.Instance, instance) != instance {
		return
	}
	found := func(field string) {
		s.result.Mentions = append(s.result.Mentions, Mention{kind, obj.GetNamespace(), obj.GetName(), instance, field})
	}
	if resource.IsMalformed(obj) {
		s.notef("%s cannot be decoded (%s), and may name the user there", operator.Common(kind, obj), resource.Misfits(obj))
	}
	if kind == resource.User.Name && s.resources.Has(client.ObjectKeyFromObject(obj)) {
		found("spec")
	}
	s.walk(obj.GetNamespace(), "spec", "", spec, found)
}

// namesUsers are the fields that name users by plain text. A glob names nobody in particular.
var namesUsers = []string{"users", "actAsUsers", "actAsAdmins", "owner"}

// walk takes the path of a value, and the name of the field that it is or lies in.
func (s *search) walk(namespace, path, name string, value reflect.Value, found func(field string)) {
	switch ref, isReference := reflect.TypeAssert[v1alpha1.Reference](value); {
	case isReference:
		if name != "organizationRef" && s.isMeantBy(namespace, ref) {
			found(path)
		}
	case value.Kind() == reflect.String:
		if slices.Contains(namesUsers, name) && s.names.Has(strings.ToLower(value.String())) {
			found(path)
		}
	case value.Kind() == reflect.Pointer && !value.IsNil():
		s.walk(namespace, path, name, value.Elem(), found)
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			s.walk(namespace, fmt.Sprintf("%s[%d]", path, i), name, value.Index(i), found)
		}
	case value.Kind() == reflect.Struct:
		for field, inner := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() {
				s.walk(namespace, strings.TrimSuffix(path+"."+name, "."), name, inner, found)
			}
		}
	}
}

// isMeantBy takes a ForgejoUser that is gone, or cannot be read, to have had the default name.
func (s *search) isMeantBy(namespace string, ref v1alpha1.Reference) bool {
	if ref.Name == "" {
		return s.names.Has(strings.ToLower(string(ref.RemoteName)))
	}
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}
	return s.resources.Has(key) || !s.known.Has(key) && s.names.Has(ref.Name)
}
