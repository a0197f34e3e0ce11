package planner

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A Census makes a [Load] of real resources.
type Census struct {
	Load
	// Instance is the spec of the one named default, which a plan's command patches, or nil.
	Instance *v1alpha1.ForgejoInstanceSpec

	namespaces, counted sets.Set[string]
}

// NewCensus returns an empty one.
func NewCensus() *Census {
	return &Census{Load{scenario.Population{Backend: scenario.Simulated, Mix: scenario.Mix{}}, map[string]float64{}}, nil, sets.New[string](), sets.New[string]()}
}

// Count adds a resource of the named kind, unless that stands for nothing on a server or has been counted.
func (c *Census) Count(kindName string, obj client.Object) {
	name := kindName + " " + client.ObjectKeyFromObject(obj).String()
	if c.counted.Has(name) {
		return
	}
	c.counted.Insert(name)
	if instance, ok := obj.(*v1alpha1.ForgejoInstance); ok && instance.Name == "default" {
		c.Instance = &instance.Spec
	}
	for _, kind := range scenario.Kinds() {
		if !strings.EqualFold(kindName, "Forgejo"+string(kind)) {
			continue
		}
		switch obj := obj.(type) {
		case *v1alpha1.ForgejoRepository:
			kind = c.countLists(&obj.Spec)
		case *v1alpha1.ForgejoTeam:
			c.More[resource.Access] += pagesOf(obj.Spec.Members)
		case *v1alpha1.ForgejoOrganization:
			// The team of the owners has to be found first.
			c.More[resource.Settings] += 2 * pagesOf(obj.Spec.Owners)
		}
		c.Mix[kind]++
		c.Objects, c.Tenants = c.Objects+1, c.namespaces.Insert(obj.GetNamespace()).Len()
	}
}

// countLists returns the kind that is most like the repository, and adds what it has beyond that.
func (c *Census) countLists(spec *v1alpha1.ForgejoRepositorySpec) scenario.Kind {
	c.More[resource.Protections] += pagesOf(spec.TagProtections)
	if spec.Collaborators != nil {
		c.More[resource.Access] += pagesOf(spec.Collaborators) + float64(len(*spec.Collaborators))
	}
	if spec.Teams != nil {
		c.More[resource.Access] += float64(len(*spec.Teams)) / forgejo.PageSize
	}
	if spec.Teams == nil || spec.BranchProtections == nil {
		c.More[resource.Protections] += pagesOf(spec.BranchProtections)
		return scenario.Repository
	}
	c.More[resource.Access] -= 1.0 / forgejo.PageSize
	return scenario.ProtectedRepository
}

// pagesOf returns 0 for a list that is unmanaged.
func pagesOf[T any](list *[]T) float64 {
	if list == nil {
		return 0
	}
	return float64(1 + len(*list)/forgejo.PageSize)
}
