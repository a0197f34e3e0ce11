package v1alpha1_test

import (
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A nil field is unmanaged. An empty list is managed, and so has its entries removed on the server.
func Example() {
	repo := v1alpha1.ForgejoRepository{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "website"},
		Spec: v1alpha1.ForgejoRepositorySpec{
			OrganizationRef: &v1alpha1.Reference{Name: "acme"},
			Private:         new(true),
			Topics:          &[]string{},
		},
	}
	spec, err := yaml.Marshal(repo.Spec)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(spec))
	// Output:
	// organizationRef:
	//   name: acme
	// private: true
	// topics: []
}
