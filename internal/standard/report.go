package standard

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// Reported returns the standards in a namespace's report. They hold for that namespace alone.
func Reported(report *v1alpha1.ForgejoNamespaceReport) (all []*v1alpha1.ForgejoRepositoryStandard) {
	for _, s := range report.Status.Standards {
		obj := &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: s.Spec}
		obj.Spec.Match.Namespaces = &v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(report.Namespace)}}
		if s.Paused {
			obj.Annotations = map[string]string{v1alpha1.AnnotationPaused: ""}
		}
		all = append(all, obj)
	}
	return all
}
