package importer

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// These are in users' Git repositories, and must never change.
func TestSlugsAreStable(t *testing.T) {
	for name, want := range map[string]string{"Website": "website", "my-repo-js": "my-repo-js", "My_Repo.js": "my-repo-js--8cd5891e", "_": "x--d2e2adf7"} {
		if got := slug(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestSlugsAreValidAndDistinct(t *testing.T) {
	name := rapid.OneOf(rapid.StringMatching(`[-._aA]{1,4}`), rapid.StringMatching(`a{50,70}[-._b]{0,3}`))
	rapid.Check(t, func(t *rapid.T) {
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		if problems := validation.IsDNS1123Label(slug(a)); len(problems) > 0 || (slug(a) == slug(b)) != strings.EqualFold(a, b) || slug(a) != strings.ToLower(a) && slug(slug(a)) == slug(a) {
			t.Fatalf("got %s and %s: %v", slug(a), slug(b), problems)
		}
	})
}

func TestKubectlReadsBackAnyText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"no", "On", "y", "~", "1e3", "0x1F", "1_000", "12:30", "2026-01-02", "a\n---\nb", " a\n\tb\n\n", "=", "<<", ".inf", "\u2028", "\u0085"}))
	rapid.Check(t, func(t *rapid.T) {
		m, want := &importer{}, text.Draw(t, "text")
		m.put("a", &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: v1alpha1.ForgejoRepositorySpec{Description: &want}})
		data, err := m.file("a").YAML()
		documents, errParse := manifest.Parse("a", data)
		var got v1alpha1.ForgejoRepository
		if errRead := yaml.UnmarshalStrict(data, &got); err != nil || errParse != nil || errRead != nil || len(documents) != 1 || *got.Spec.Description != want {
			t.Fatalf("%v, %v, %v:\n%s", err, errParse, errRead, data)
		}
	})
}

func TestPoliciesCoverWhatIsNeededWithinTheirBounds(t *testing.T) {
	m := &importer{Options: Options{Instance: "default"}}
	team := &need{namespace: "a", kind: "ForgejoTeam"}
	for i := range 1000 {
		name := fmt.Sprint("User-", i)
		m.needs = append(m.needs, &need{"a", "ForgejoUser", []policy.Item{{List: policy.ActAsUsers, Name: name}}})
		if i < longestList {
			team.items = append(team.items, policy.Item{List: policy.Users, Name: name})
		}
	}
	m.needs = append(m.needs, team)
	m.addPolicies()
	var policies []*v1alpha1.ForgejoNamespacePolicy
	for _, obj := range m.result.Files[0].Objects {
		if policies = append(policies, obj.(*v1alpha1.ForgejoNamespacePolicy)); len(manifest.Check(obj)) > 0 {
			t.Error(manifest.Check(obj))
		}
	}
	allowed := func(n *need) bool {
		return policy.Compile(policies...).For(n.namespace, nil).Check(policy.Request{Namespace: n.namespace, Instance: "default", Kind: n.kind, Adoption: true, Items: n.items}) == nil
	}
	for _, n := range m.needs {
		if !allowed(n) {
			t.Fatalf("%v is refused", n)
		}
	}
	if allowed(&need{"a", "ForgejoUser", []policy.Item{{List: policy.ActAsUsers, Name: "other"}}}) || allowed(&need{"b", "ForgejoUser", m.needs[0].items}) {
		t.Error("more is allowed than is needed")
	}
}
