package plan

import (
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A tenant's resource may refer to one in a namespace that the tenant cannot read. The plan then goes by the owner's
// name on the server, and leaves out a list that has such an entry.

var ownerFields = map[string]resource.Kind{"OrganizationRef": resource.Organization, "UserRef": resource.User}

func specOf(obj client.Object) reflect.Value { return reflect.ValueOf(obj).Elem().FieldByName("Spec") }

// ownerOf returns nil for a resource that names no account as its owner.
func ownerOf(obj client.Object) (*v1alpha1.Reference, resource.Kind) {
	for name, kind := range ownerFields {
		if field := reflect.Indirect(specOf(obj).FieldByName(name)); field.IsValid() {
			return field.Addr().Interface().(*v1alpha1.Reference), kind
		}
	}
	return nil, resource.Kind{}
}

func (p *planner) cannotSee(kind resource.Kind, namespace, name string) bool {
	_, inManifests := p.world.of(kind.Name).stored(types.NamespacedName{Namespace: namespace, Name: name})
	return namespace != "" && !inManifests && !p.sight.sees(kind.Name, namespace)
}

// ownersNames returns what the statuses say that each reference to an owner has led to.
func (p *planner) ownersNames() map[v1alpha1.Reference]string {
	names := map[v1alpha1.Reference]string{}
	for _, kind := range managedKinds() {
		for _, obj := range p.world.of(kind).List() {
			if owner, ownerKind := ownerOf(obj); owner != nil && p.cannotSee(ownerKind, owner.Namespace, owner.Name) {
				if r := operator.Common(kind, obj); r.Status.Parent != nil && r.Status.ObservedGeneration == obj.GetGeneration() {
					names[*owner] = r.Status.Parent.RemoteName
				}
			}
		}
	}
	return names
}

// replaceUnseen changes the resource's spec in the world.
func (p *planner) replaceUnseen(a *applied, ownersNames map[v1alpha1.Reference]string) {
	if len(p.sight.only) == 0 {
		return
	}
	a.given = a.obj.DeepCopyObject().(client.Object)
	if owner, kind := ownerOf(a.obj); owner != nil && p.cannotSee(kind, owner.Namespace, owner.Name) {
		name, known := ownersNames[*owner]
		if !known {
			name = owner.Name
			a.unseen = append(a.unseen, fmt.Sprintf("you may not read %s %s/%s, so its %s is taken to be called %s", kind.Name, owner.Namespace, owner.Name, kind.Noun, name))
		}
		*owner = v1alpha1.Reference{RemoteName: v1alpha1.AccountName(name)}
	}
	p.dropUnseenLists(a, "spec", specOf(a.obj))
}

// dropUnseenLists reports whether the value itself is such a reference, or an entry that has one.
func (p *planner) dropUnseenLists(a *applied, path string, value reflect.Value) (unseen bool) {
	switch ref := value.Interface().(type) {
	case v1alpha1.Reference:
		return p.cannotSee(resource.User, ref.Namespace, ref.Name)
	case v1alpha1.TeamReference:
		return p.cannotSee(resource.Team, ref.Namespace, ref.Name)
	}
	switch {
	case value.Kind() == reflect.Struct:
		for field, inner := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			unseen = field.IsExported() && p.dropUnseenLists(a, path+"."+name, inner) || unseen
		}
	case value.Kind() == reflect.Pointer && value.Elem().Kind() == reflect.Slice:
		for _, entry := range value.Elem().Seq2() {
			if p.dropUnseenLists(a, path+"[]", entry) {
				a.unseen = append(a.unseen, path+" was not compared, because it names a resource that you may not read")
				value.SetZero()
				break
			}
		}
	}
	return unseen
}
