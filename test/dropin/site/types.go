// Package site is a small operator in the style of a kubebuilder project. It knows nothing of forgefleet.
package site

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Site has a ConfigMap for each of its pages.
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitzero"`
}

// Spec is what a site should have.
type Spec struct {
	Pages int    `json:"pages"`
	Text  string `json:"text"`
}

// Status says which generation the pages have.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration"`
}

// List is a list of sites.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Site `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (s *Site) DeepCopyObject() runtime.Object {
	return &Site{s.TypeMeta, *s.DeepCopy(), s.Spec, s.Status}
}

// DeepCopyObject implements [runtime.Object].
func (l *List) DeepCopyObject() runtime.Object {
	out := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Site))
	}
	return out
}

// AddToScheme adds the kind.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Site{})
	scheme.AddKnownTypeWithName(version.WithKind("SiteList"), &List{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
