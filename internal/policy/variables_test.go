package policy

import (
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

func TestOneRuleServesManyNamespaces(t *testing.T) {
	everywhere := v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{"*"}}
	set := Compile(&v1alpha1.ForgejoNamespacePolicy{Spec: v1alpha1.ForgejoNamespacePolicySpec{Rules: []v1alpha1.PolicyRule{
		{
			Effect: v1alpha1.Allow, Namespaces: everywhere, Instances: []v1alpha1.NamePattern{"*"}, Kinds: []v1alpha1.KindName{"*"},
			Organizations: []v1alpha1.NamePattern{"$(namespace)", "$(label:example.com/team)*"}, Hosts: []v1alpha1.HostPattern{"*.$(namespace).example.com"},
		},
		{Effect: v1alpha1.Deny, Namespaces: everywhere, Organizations: []v1alpha1.NamePattern{"$(label:barred)"}},
	}}})
	if !set.UsesLabels() {
		t.Error("the verdicts depend on labels")
	}
	team := func(value string) map[string]string { return map[string]string{"example.com/team": value} }
	for _, c := range []struct {
		labels  map[string]string
		item    Item
		allowed bool
	}{
		{nil, Item{Organizations, "Web"}, true},
		{nil, Item{Organizations, "db"}, false},
		{nil, Item{Hosts, "ci.web.example.com"}, true},
		{nil, Item{Hosts, "ci.db.example.com"}, false},
		{team("blue"), Item{Organizations, "blue-tools"}, true},
		{team("blue"), Item{Organizations, "red"}, false},
		{team(""), Item{Organizations, "red"}, false},
		{team("*"), Item{Organizations, "red"}, false},
		{team("[a-z]?"), Item{Organizations, "red"}, false},
		{team("$(namespace)"), Item{Organizations, "web-tools"}, false},
		{map[string]string{"barred": "web"}, Item{Organizations, "web"}, false},
	} {
		err := set.For("web", c.labels).Check(Request{Namespace: "web", Instance: "default", Kind: "ForgejoRepository", Items: []Item{c.item}})
		if (err == nil) != c.allowed {
			t.Errorf("with the labels %v, %s gives %v", c.labels, c.item, err)
		}
	}
}
