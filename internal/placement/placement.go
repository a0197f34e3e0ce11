// Package placement says which name decides a resource's slot.
package placement

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// Key returns the name that is hashed to the resource's slot. A resource that lives in a repository gets
// the repository's name, because only the replica that holds the repository's shard has it in its cache.
// For any other resource, repository is nil.
func Key(resource metav1.Object, repository *v1alpha1.RepositoryReference) types.NamespacedName {
	if repository != nil {
		return types.NamespacedName{Namespace: resource.GetNamespace(), Name: repository.Name}
	}
	return types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()}
}

// Standards is hashed to the slot of every standard. They share one, because they share one survey of the repositories.
var Standards = types.NamespacedName{Name: "standards"}
