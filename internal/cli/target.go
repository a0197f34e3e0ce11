package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
)

// A target is an argument of the form KIND/NAME, or a KIND alone.
type target struct{ kind, name string }

// plainName is what completion offers, such as "repository".
func plainName(kind string) string { return strings.ToLower(strings.TrimPrefix(kind, "Forgejo")) }

// kindCalled takes every name that kubectl does, with or without "forgejo" or "fj" in front.
func kindCalled(name string) string {
	bare := func(name string) string {
		name = strings.TrimSuffix(strings.ToLower(name), "."+v1alpha1.GroupVersion.Group)
		return strings.TrimPrefix(strings.TrimPrefix(name, "forgejo"), "fj")
	}
	for _, crd := range crds.Definitions() {
		names := crd.Spec.Names
		if slices.ContainsFunc(slices.Concat(names.ShortNames, []string{names.Singular, names.Plural}), func(known string) bool { return bare(known) == bare(name) }) {
			return names.Kind
		}
	}
	return ""
}

func parseKind(arg string, allowed []string) (target, error) {
	called, name, _ := strings.Cut(arg, "/")
	if kind := kindCalled(called); slices.Contains(allowed, kind) {
		return target{kind, name}, nil
	}
	var names []string
	for _, kind := range allowed {
		names = append(names, plainName(kind))
	}
	return target{}, fmt.Errorf("%q is not a kind that this command takes; write KIND/NAME with one of: %s", called, strings.Join(names, ", "))
}

func parseTarget(arg string, allowed []string) (target, error) {
	t, err := parseKind(arg, allowed)
	if err == nil && (t.name == "" || strings.Contains(t.name, "/")) {
		err = fmt.Errorf("write %s/NAME, with the resource's own name, and give its namespace with -n", plainName(t.kind))
	}
	return t, err
}

// in returns the namespace in which to look for the target.
func (t target) in(namespace string) string {
	if operator.IsClusterScoped(t.kind) {
		return ""
	}
	return namespace
}

func (t target) notFound(namespace string) error {
	if t.in(namespace) == "" {
		return fmt.Errorf("there is no %s %s; kubectl get %s lists them", t.kind, t.name, strings.ToLower(t.kind))
	}
	return fmt.Errorf("there is no %s %s in namespace %s; name its namespace with -n; kubectl get %s -A lists them", t.kind, t.name, namespace, strings.ToLower(t.kind))
}

// completeResource offers the kinds, and after the slash the names.
func (c *cluster) completeResource(namespace *string, kinds []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		called, _, hasKind := strings.Cut(typed, "/")
		if !hasKind {
			for _, kind := range kinds {
				offers = append(offers, plainName(kind)+"/")
			}
			return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		if kind := kindCalled(called); slices.Contains(kinds, kind) {
			for _, name := range c.names(cmd.Context(), v1alpha1.GroupVersion.WithKind(kind), *namespace) {
				offers = append(offers, called+"/"+name)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}
