package standard

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
)

// The generators draw from few names and values, so that standards and resources often meet.

func optional[T any](t *rapid.T, label string, values ...T) *T {
	if rapid.IntRange(0, 3).Draw(t, label+" is set") > 0 {
		return nil
	}
	return new(rapid.SampledFrom(values).Draw(t, label))
}

func some[T any](t *rapid.T, keys []string, entry func(key string) T) (list []T) {
	for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom(keys), rapid.ID).Draw(t, "keys") {
		list = append(list, entry(key))
	}
	return list
}

func drawProtection(t *rapid.T, name string) v1alpha1.BranchProtection {
	return v1alpha1.BranchProtection{
		RuleName: v1alpha1.RefPattern(name), EnablePush: optional(t, "enablePush", true, false), RequireSignedCommits: optional(t, "signed", true, false),
		RequiredApprovals: optional[int64](t, "approvals", 0, 1, 2), StatusCheckContexts: optional(t, "checks", []string{"a"}, []string{"b", "a"}),
		PushWhitelistUsers: optional(t, "pushers", []v1alpha1.Reference{{RemoteName: "ada"}}, []v1alpha1.Reference{{RemoteName: "bot"}}),
	}
}

func drawRules(t *rapid.T) (rules v1alpha1.RepositoryRules) {
	for _, field := range settings {
		switch to := fieldOf(&rules, field).Addr().Interface().(type) {
		case **bool:
			*to = optional(t, field, true, false)
		case **string:
			*to = optional(t, field, "merge", "rebase")
		}
	}
	if style := rules.DefaultMergeStyle; style != nil {
		fieldOf(&rules, allowedBy[*style]).SetZero()
	}
	if !ptr.Deref(rules.HasPullRequests, true) {
		for _, field := range mergeSettings {
			fieldOf(&rules, field).SetZero()
		}
	}
	rules.Teams = some(t, []string{"devs", "ops"}, func(name string) v1alpha1.TeamReference {
		return v1alpha1.TeamReference{RemoteName: v1alpha1.TeamName(name)}
	})
	rules.BranchProtections = some(t, []string{"main", "dev"}, func(name string) v1alpha1.BranchProtection { return drawProtection(t, name) })
	rules.Labels = some(t, []string{"bug", "security"}, func(name string) v1alpha1.Label {
		return v1alpha1.Label{Name: name, Color: rapid.SampledFrom([]string{"000000", "ffffff"}).Draw(t, "color"), Description: optional(t, "description", "a", "b")}
	})
	rules.Files = some(t, []string{"A", "B"}, func(path string) v1alpha1.RepositoryFile {
		return v1alpha1.RepositoryFile{Path: v1alpha1.FilePath(path), Content: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "content"), Policy: v1alpha1.FileEnforce}
	})
	return rules
}

func drawSpec(t *rapid.T) (spec v1alpha1.ForgejoRepositorySpec) {
	rules := drawRules(t)
	for _, field := range settings {
		fieldOf(&spec, field).Set(fieldOf(&rules, field))
	}
	spec.Teams, spec.BranchProtections = optional(t, "teams", rules.Teams), optional(t, "protections", rules.BranchProtections)
	spec.Labels, spec.Files = optional(t, "labels", rules.Labels), optional(t, "files", rules.Files)
	spec.Description, spec.InternalTracker = optional(t, "description", "text"), optional(t, "tracker", v1alpha1.InternalTracker{})
	return spec
}

func drawStandards(t *rapid.T) (all []*v1alpha1.ForgejoRepositoryStandard) {
	for i := range rapid.IntRange(0, 3).Draw(t, "standards") {
		all = append(all, &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}, Spec: v1alpha1.ForgejoRepositoryStandardSpec{
			Match: v1alpha1.StandardMatch{Repositories: []v1alpha1.RepositoryPattern{"*/*"}}, Mode: v1alpha1.StandardEnforce, Defaults: drawRules(t), Required: drawRules(t),
		}})
	}
	return all
}

func merge(own v1alpha1.ForgejoRepositorySpec, standards []*v1alpha1.ForgejoRepositoryStandard) *Effective {
	return Compile(standards...).Bind(Subject{Names: []string{"acme/site"}}, time.Now()).Merge(&own, nil, Facts{})
}

// ruleFor returns what a branch that has no rule on the server gets.
func ruleFor(e *Effective, branch v1alpha1.RefPattern) v1alpha1.BranchProtection {
	g := Guarded{Rule: v1alpha1.BranchProtection{RuleName: branch}, Within: func(name v1alpha1.RefPattern) bool { return name == branch }}
	for _, rule := range ptr.Deref(e.Spec.BranchProtections, nil) {
		if rule.RuleName == branch {
			g.Rule, g.IsOwn = rule, e.IsComplete(BranchProtections)
		}
	}
	return e.Guard(g)
}

// meaning returns all that the server is to have, with the lists in one order.
func meaning(e *Effective) string {
	spec := e.Spec.DeepCopy()
	spec.Teams, spec.BranchProtections = teamSet(spec.Teams), &[]v1alpha1.BranchProtection{ruleFor(e, "main"), ruleFor(e, "dev")}
	slices.SortFunc(ptr.Deref(spec.Labels, nil), func(a, b v1alpha1.Label) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(ptr.Deref(spec.Files, nil), func(a, b v1alpha1.RepositoryFile) int { return cmp.Compare(a.Path, b.Path) })
	return string(diff.JSON(spec))
}

func TestOrderOfStandardsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, standards := drawSpec(t), drawStandards(t)
		// A set is sorted by name, so it is the names that are shuffled.
		var renamed []*v1alpha1.ForgejoRepositoryStandard
		for i, s := range rapid.Permutation(standards).Draw(t, "order") {
			renamed = append(renamed, &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}, Spec: s.Spec})
		}
		if first, second := meaning(merge(own, standards)), meaning(merge(own, renamed)); first != second {
			t.Fatalf("one order gives\n%s\nand another\n%s", first, second)
		}
	})
}

func TestRequiredAlwaysHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, standards := drawSpec(t), drawStandards(t)
		e := merge(own, standards)
		for _, s := range standards {
			check := func(field string, holds bool) {
				contested := slices.ContainsFunc(e.Violations, func(v v1alpha1.StandardViolation) bool { return v.Field == field && v.ContestedBy != "" })
				if !holds && !contested {
					t.Fatalf("%s of %s does not hold in %s", field, s.Name, meaning(e))
				}
			}
			required := s.Spec.Required
			for _, field := range settings {
				meaningless := slices.Contains(mergeSettings, field) && !ptr.Deref(e.Spec.HasPullRequests, true)
				check(field, fieldOf(&required, field).IsNil() || meaningless || same(fieldOf(&required, field), fieldOf(&e.Spec, field)))
			}
			check("hasIssues", ptr.Deref(required.HasIssues, true) || e.Spec.InternalTracker == nil)
			for _, team := range required.Teams {
				check(Teams, slices.Contains(*e.Spec.Teams, team))
			}
			for _, file := range required.Files {
				check(Entry(Files, string(file.Path)), slices.Contains(ptr.Deref(e.Spec.Files, nil), file))
			}
			for _, label := range required.Labels {
				check(Entry(Labels, label.Name), slices.ContainsFunc(ptr.Deref(e.Spec.Labels, nil), func(has v1alpha1.Label) bool {
					return has.Name == label.Name && has.Color == label.Color && (label.Description == nil || ptr.Equal(label.Description, has.Description))
				}))
			}
			for _, want := range required.BranchProtections {
				has, path := ruleFor(e, want.RuleName), Entry(BranchProtections, string(want.RuleName))+"."
				check(path+"requiredApprovals", ptr.Deref(has.RequiredApprovals, 0) >= ptr.Deref(want.RequiredApprovals, 0))
				check(path+"statusCheckContexts", diff.Includes(ptr.Deref(has.StatusCheckContexts, nil), ptr.Deref(want.StatusCheckContexts, nil)))
				check(path+"requireSignedCommits", want.RequireSignedCommits == nil || ptr.Equal(want.RequireSignedCommits, has.RequireSignedCommits))
				check(path+"enablePush", want.EnablePush == nil || ptr.Equal(want.EnablePush, has.EnablePush))
				check(path+"pushWhitelistUsers", ptr.Deref(want.EnablePush, true) || has.PushWhitelistUsers == nil)
				check(path+"unprotectedFilePatterns", ptr.Equal(has.UnprotectedFilePatterns, new("")))
			}
		}
	})
}

func TestOptingIntoAStandardUndoesNoRequirement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, standards := drawSpec(t), drawStandards(t)
		optional := &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: "optional"}, Spec: v1alpha1.ForgejoRepositoryStandardSpec{
			Match: v1alpha1.StandardMatch{Repositories: []v1alpha1.RepositoryPattern{"*/*"}, Topics: []string{"oss"}}, Mode: v1alpha1.StandardEnforce, Required: drawRules(t),
		}}
		without := merge(own, standards)
		with := Compile(append(standards, optional)...).Bind(Subject{Names: []string{"acme/site"}, Topics: []string{"oss"}}, time.Now()).Merge(&own, nil, Facts{})
		for _, field := range settings {
			meaningless := slices.Contains(mergeSettings, field) && !ptr.Deref(with.Spec.HasPullRequests, true)
			if without.Requirer(field) != "" && !meaningless && !same(fieldOf(&without.Spec, field), fieldOf(&with.Spec, field)) {
				t.Fatalf("%s is lost in %s", field, meaning(with))
			}
		}
		if slices.ContainsFunc(without.Protections, func(p Protection) bool { return p.RuleName == "main" && len(p.Open) == 0 }) {
			if was, is := ruleFor(without, "main").EnablePush, ruleFor(with, "main").EnablePush; !ptr.Equal(was, is) {
				t.Fatalf("enablePush has changed in %s", meaning(with))
			}
		}
	})
}

func TestWhatNothingMentionsStaysUnmanaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, standards := drawSpec(t), drawStandards(t)
		before := own.DeepCopy()
		e := merge(own, standards)
		if !reflect.DeepEqual(before, &own) {
			t.Fatal("the merge has changed the resource's own spec")
		}
		for field := range reflect.TypeFor[v1alpha1.ForgejoRepositorySpec]().Fields() {
			name := jsonName(field)
			mentioned := func(rules v1alpha1.RepositoryRules) bool {
				value := fieldOf(&rules, name)
				return value.IsValid() && !value.IsZero() || name == allowedBy[ptr.Deref(rules.DefaultMergeStyle, "")]
			}
			if field.Type.Kind() == reflect.Pointer && fieldOf(&own, name).IsNil() && !fieldOf(&e.Spec, name).IsNil() &&
				!slices.ContainsFunc(standards, func(s *v1alpha1.ForgejoRepositoryStandard) bool {
					return mentioned(s.Spec.Required) || mentioned(s.Spec.Defaults)
				}) {
				t.Fatalf("%s is set in %s", name, meaning(e))
			}
		}
		for _, list := range []string{Teams, BranchProtections, Labels, Files} {
			if fieldOf(&own, list).IsNil() && !e.Spares(list, "made by hand") {
				t.Fatalf("%s has become complete", list)
			}
		}
	})
}

func TestResourceWinsOverDefaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, standards := drawSpec(t), drawStandards(t)
		for _, s := range standards {
			s.Spec.Required = v1alpha1.RepositoryRules{}
		}
		e := merge(own, standards)
		for _, name := range slices.Concat(settings, []string{Teams, BranchProtections, Labels, Files, "internalTracker"}) {
			if has := fieldOf(&own, name); !has.IsNil() && !equality.Semantic.DeepEqual(has.Interface(), fieldOf(&e.Spec, name).Interface()) || len(e.Contradictions()) > 0 {
				t.Fatalf("the resource's %s is lost in %s", name, meaning(e))
			}
		}
	})
}

func TestRulesHaveTheFieldsOfASpec(t *testing.T) {
	for field := range reflect.TypeFor[v1alpha1.RepositoryRules]().Fields() {
		inSpec := fieldOf(&v1alpha1.ForgejoRepositorySpec{}, jsonName(field))
		if !inSpec.IsValid() || inSpec.Type() != field.Type && inSpec.Type().Elem() != field.Type {
			t.Errorf("a repository's spec has no %s of the type %s", jsonName(field), field.Type)
		}
	}
	for _, field := range slices.Concat(mergeSettings, slices.Collect(maps.Values(allowedBy))) {
		if !slices.Contains(settings, field) {
			t.Errorf("%s is no setting", field)
		}
	}
	if !diff.Includes(protectionFields, strictWhenOn) {
		t.Errorf("a protection lacks one of %q", strictWhenOn)
	}
	for _, s := range switches {
		if !diff.Includes(protectionFields, append([]string{s.name}, s.dependents...)) {
			t.Errorf("a protection lacks %s, or one of %q", s.name, s.dependents)
		}
	}
}
