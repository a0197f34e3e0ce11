package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

var variable = regexp.MustCompile(`\$\([^)]*\)`)

// A variable of either kind starts with anyVariable.
const anyVariable, labelVariable = "$(", "$(label:"

func (r placedRule) patterns() []*[]v1alpha1.NamePattern {
	return []*[]v1alpha1.NamePattern{&r.Instances, &r.Organizations, &r.TemplateRepositories, &r.Users, &r.ActAsUsers}
}

// has reports whether any of the rule's patterns has the text.
func (r placedRule) has(text string) bool {
	return contains(r.Hosts, text) || slices.ContainsFunc(r.patterns(), func(list *[]v1alpha1.NamePattern) bool { return contains(*list, text) })
}

func contains[P ~string](patterns []P, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern P) bool { return strings.Contains(string(pattern), text) })
}

// in returns the rule with a namespace's values in place of its variables.
func (r placedRule) in(namespace string, labels map[string]string) placedRule {
	if !r.has(anyVariable) {
		return r
	}
	r.PolicyRule = r.DeepCopy()
	for _, list := range r.patterns() {
		substitute(*list, namespace, labels)
	}
	substitute(r.Hosts, namespace, labels)
	return r
}

var literal = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// substitute leaves a variable that has no value, and no name matches that. To drop it would
// turn $(label:team)* into *, and to drop its pattern could leave a Deny rule with an empty list.
func substitute[P ~string](patterns []P, namespace string, labels map[string]string) {
	for i, pattern := range patterns {
		patterns[i] = P(variable.ReplaceAllStringFunc(string(pattern), func(name string) string {
			value := namespace
			if key, isLabel := strings.CutPrefix(name, labelVariable); isLabel {
				value = labels[strings.TrimSuffix(key, ")")]
			}
			if value == "" {
				return name
			}
			return literal.Replace(value)
		}))
	}
}
