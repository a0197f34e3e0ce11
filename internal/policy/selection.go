package policy

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A Selection is a choice of namespaces, compiled.
type Selection struct {
	// Err is what is wrong with its selector. It then has no namespace.
	Err error

	names    []v1alpha1.NamespacePattern
	selector labels.Selector // nil if it goes by names
}

// Select compiles a selection.
func Select(given v1alpha1.NamespaceSelection) (s Selection) {
	if given.Selector == nil {
		return Selection{names: given.Names}
	}
	s.selector, s.Err = selectorOf(given.Selector)
	return s
}

// Has reports whether a namespace with these labels is chosen.
func (s Selection) Has(namespace string, has labels.Set) bool {
	if s.selector == nil {
		return Matches(s.names, namespace)
	}
	return s.Err == nil && s.selector.Matches(has)
}

// selectorOf goes through the labels in order, so that the error is always the same.
func selectorOf(s *v1alpha1.LabelSelector) (labels.Selector, error) {
	var selector metav1.LabelSelector
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{string(s.MatchLabels[key])}})
	}
	for _, e := range s.MatchExpressions {
		requirement := metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator)}
		for _, value := range e.Values {
			requirement.Values = append(requirement.Values, string(value))
		}
		selector.MatchExpressions = append(selector.MatchExpressions, requirement)
	}
	return metav1.LabelSelectorAsSelector(&selector)
}
