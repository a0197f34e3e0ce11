package importer

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A home is where an owner's resources go, and how they name the owner.
type home struct {
	*importer
	*owner
	namespace, file, secretFile string
	// One of these is set.
	organizationRef, userRef *v1alpha1.Reference
	// asks is what a policy must allow for anything that it owns.
	asks []policy.Item
	// teamResources are the names of the teams' resources, by their own in lower case.
	teamResources map[string]string
	// leftOut, if set, is why nothing in it gets a resource.
	leftOut string
}

// add is that of the importer, for an object in this home.
func (h *home) add(o object, obj client.Object, asks ...policy.Item) bool {
	if h.leftOut != "" {
		h.leaveOut(o, h.leftOut)
		return false
	}
	obj.SetNamespace(h.namespace)
	return h.importer.add(h.file, o, obj, slices.Concat(h.asks, asks)...)
}

// addParent returns what the resource needs of the policies. If it cannot be added, that is nil, and what lives in it is left out too.
func (h *home) addParent(noun string, o object, obj client.Object) *need {
	if !h.add(o, obj) {
		h.leftOut = "its " + noun + " is left out"
		return nil
	}
	return h.needs[len(h.needs)-1]
}

func (m *importer) addOwner(o *owner) {
	h := &home{importer: m, owner: o, namespace: m.Namespace, file: "owner-" + slug(o.name) + ".yaml", secretFile: "owner-" + slug(o.name) + SecretSuffix}
	switch {
	case o.organization != nil:
		h.addOrganization()
	case strings.EqualFold(o.name, m.OperatorAccount):
		h.leftOut = "no resource may act as the operator's own account; transfer it to an organization"
	default:
		h.userRef, h.asks = new(h.referToUser(o.name)), []policy.Item{{List: policy.ActAsUsers, Name: o.name}}
		if existing := m.Existing.owner(object{kind: resource.User.Name, id: o.id}); existing != nil {
			h.namespace, h.userRef = existing.Namespace, &v1alpha1.Reference{Name: existing.Name}
		}
		if o.admin && !m.Observe {
			h.asks = append(h.asks, policy.Item{List: policy.ActAsAdmins, Name: o.name})
		}
	}
	for _, repo := range o.repositories {
		h.addRepository(repo)
	}
}
