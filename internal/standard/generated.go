package standard

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/digest"
)

// A standard gives each undeclared repository a resource. That is known by its shape and by no label: its name follows from the
// repository's id and from where it stands, so two replicas cannot make two, and its spec asks for nothing. A copy in
// another namespace, or one with a field added, is an ordinary resource. One that no standard wants where it stands is deleted.

const generatedPrefix = "undeclared-"

// A Repository is one on a server, as far as generating its resource needs it.
type Repository struct {
	ID          int64
	FullName    string
	OwnedByUser bool
}

func generatedName(id int64, namespace, instance string) string {
	return fmt.Sprintf("%s%d-%.6s", generatedPrefix, id, digest.Of(namespace, instance))
}

// Generate returns the resource that the standard makes for a repository.
func (s *Standard) Generate(repo Repository) *v1alpha1.ForgejoRepository {
	namespace, instance := s.Spec.Undeclared.Namespace, s.Spec.InstanceRef
	return &v1alpha1.ForgejoRepository{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: generatedName(repo.ID, namespace, instance.Name), Labels: map[string]string{v1alpha1.LabelUndeclared: "true"},
		},
		Spec: GeneratedSpec(instance, repo, s.Undeclared()),
	}
}

// GeneratedSpec returns the spec of a generated resource.
func GeneratedSpec(instance v1alpha1.InstanceReference, repo Repository, policy v1alpha1.UndeclaredPolicy) v1alpha1.ForgejoRepositorySpec {
	spec := v1alpha1.ForgejoRepositorySpec{Name: v1alpha1.RepositoryName(path.Base(repo.FullName))}
	spec.InstanceRef = instance
	if policy == v1alpha1.UndeclaredAdopt {
		spec.AdoptionPolicy = v1alpha1.AdoptIfExists
	} else {
		spec.ManagementPolicy = v1alpha1.Observe
	}
	if owner := (&v1alpha1.Reference{RemoteName: v1alpha1.AccountName(path.Dir(repo.FullName))}); repo.OwnedByUser {
		spec.UserRef = owner
	} else {
		spec.OrganizationRef = owner
	}
	return spec
}

// GeneratedFor returns the repository that a generated resource stands for.
func GeneratedFor(obj *v1alpha1.ForgejoRepository) (repo Repository) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(obj.Name, generatedPrefix), "-")
	repo.ID, _ = strconv.ParseInt(digits, 10, 64) // Without an id, the name is no generated one.
	owner := obj.Spec.OrganizationRef
	if repo.OwnedByUser = obj.Spec.UserRef != nil; repo.OwnedByUser {
		owner = obj.Spec.UserRef
	}
	if owner != nil {
		repo.FullName = string(owner.RemoteName) + "/" + string(obj.Spec.Name)
	}
	return repo
}

// GeneratedPolicy returns the policy that a generated resource's spec has.
func GeneratedPolicy(obj *v1alpha1.ForgejoRepository) v1alpha1.UndeclaredPolicy {
	if obj.Spec.ManagementPolicy == v1alpha1.Observe {
		return v1alpha1.UndeclaredObserve
	}
	return v1alpha1.UndeclaredAdopt
}

// IsGenerated reports whether the object is a resource such as standards make.
func IsGenerated(obj metav1.Object) bool {
	repo, ok := obj.(*v1alpha1.ForgejoRepository)
	if !ok || !strings.HasPrefix(repo.Name, generatedPrefix) {
		return false
	}
	of, instance := GeneratedFor(repo), repo.Spec.InstanceRef
	return repo.Name == generatedName(of.ID, repo.Namespace, instance.Name) && reflect.DeepEqual(repo.Spec, GeneratedSpec(instance, of, GeneratedPolicy(repo)))
}

// Generator returns the standard that makes an undeclared repository's resource, or nil. One that adopts comes first.
func (b Binding) Generator() *Standard {
	if active := b.Active(); len(active) > 0 {
		return active[0]
	}
	return nil
}

// PolicyFor returns the policy that a generated resource should have. With Ignore, it should not exist. A paused standard changes neither.
func (b Binding) PolicyFor(obj *v1alpha1.ForgejoRepository) v1alpha1.UndeclaredPolicy {
	wantsItThere := func(s *Standard) bool { return s.Spec.Undeclared.Namespace == obj.Namespace }
	has := GeneratedPolicy(obj)
	switch topicsUnknown := obj.Status.ID == 0 && b.LacksTopic(); {
	case topicsUnknown && slices.ContainsFunc(b.ByName, wantsItThere):
		return has
	case !slices.ContainsFunc(slices.Concat(b.Active(), b.Paused), wantsItThere):
		return v1alpha1.UndeclaredIgnore
	case len(b.Enforced) > 0:
		return v1alpha1.UndeclaredAdopt
	case len(b.Resumed().Enforced) > 0:
		return has
	default:
		return v1alpha1.UndeclaredObserve
	}
}
