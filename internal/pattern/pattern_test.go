package pattern

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gobwas/glob"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

var onGitea, onForgejo = forgejo.Version{Version: "1.25.5"}, forgejo.Version{Version: "16.0.1+gitea-1.22.0"}

func read(t *testing.T, server forgejo.Version, name string) Branches {
	t.Helper()
	branches, err := new(Budget).OfRule(server, name)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return branches
}

func TestOverlaps(t *testing.T) {
	for pair, want := range map[string]bool{
		"main **": true, "main *": true, "main MAIN": true, "release/* **": true, "release/* */1": true, "v[0-4]* v[3-9]": true, "{a,b}* *c": true,
		"main release/*": false, "main develop": false, "* release/*": false, "release/* hotfix/*": false, "v[0-4]* v[5-9]*": false, "v[!0-9]* v1": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if got := read(t, onGitea, a).Overlaps(read(t, onGitea, b)); got != want {
			t.Errorf("%s: got %v", pair, got)
		}
	}
}

func TestMayGovern(t *testing.T) {
	for pair, want := range map[string]bool{
		"REL-1 rel-*": true, "Main [a-z]*": true, "\u212a1 k?": true, "MAIN main": true, "*-stable rel-*": true,
		"M* main": false, "REL-* rel-*": false, "DEV-1 rel-*": false,
	} {
		rule, wanted, _ := strings.Cut(pair, " ")
		if got := read(t, onGitea, rule).MayGovern(read(t, onGitea, wanted)); got != want {
			t.Errorf("%s: got %v", pair, got)
		}
	}
}

func TestWithin(t *testing.T) {
	for names, want := range map[string]bool{
		"main **": true, "Main main": true, "release/* release/**": true, "{a,b} a b": true, "** * */**": true, "v[1-2] v?": true,
		"main": false, "** main": false, "release/** release/*": false, "{a,b} a": false, "v? v[1-2]": false,
		// This one is too hard to tell.
		"**a???????????????????? **a????????????????????": false,
	} {
		var all []Branches
		for name := range strings.FieldsSeq(names) {
			all = append(all, read(t, onGitea, name))
		}
		if got := all[0].Within(all[1:]); got != want {
			t.Errorf("%s: got %v", names, got)
		}
	}
}

// Forgejo matches with this library.
func TestGlobsAndTheirAliasesMatchAsOnForgejo(t *testing.T) {
	for _, name := range []string{"*", "**", "a*", "a/**", "?/?", "[a-b]*", "[!a]", "[ba-c]", "[^a]", "{a,b/*}", "a,*", "a]", `a\*`, "a.*", Quote("a{b}")} {
		for _, branch := range []string{"a", "b", "c", "-", "ab", "a/b", "a/b/c", "b/c", "a,b", "a]", "a*", "a.b", "a{b}"} {
			want := glob.MustCompile(name, '/').Match(branch)
			for _, rule := range []string{name, Alias(name), Alias(Alias(name))} {
				if read(t, onForgejo, rule).Overlaps(Named(branch)) != want || glob.MustCompile(rule, '/').Match(branch) != want {
					t.Errorf("%s and %s: want %v", rule, branch, want)
				}
			}
		}
		if !IsAlias(Alias(Alias(name)), name) || IsAlias(name, name) {
			t.Errorf("the aliases of %s are not recognized", name)
		}
	}
}

func TestInvalidPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"v*": "true true", `/^v\d+$/`: "true true", "/": "true true", "v[a-z0-9]": "true false",
		"v[": "false false", "v[9-0]": "false false", "v[]": "false false", "{a": "false false", `v\`: "false false", "/v(/": "false false", "/v(?!x)/": "false false",
	} {
		if got := fmt.Sprint(CheckTags(onGitea, pattern) == nil, CheckTags(onForgejo, pattern) == nil); got != want {
			t.Errorf("%s is valid on Gitea and Forgejo: %s, want %s", pattern, got, want)
		}
	}
}

func TestOverlapsOfTags(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"v*", "v1.*"}: true, {"v*", "release-*"}: false, {"v*", `/^v\d+$/`}: true, {"v*", "/^release-/"}: false,
		{"v*", "/rc/"}: true, {"v1", `/^v\d\d$/`}: false, {"v*", "/(/"}: true,
	} {
		budget := new(Budget)
		if got := budget.OfTags(onGitea, pair[0]).Overlaps(budget.OfTags(onGitea, pair[1])); got != want {
			t.Errorf("%q overlap: %v", pair, got)
		}
	}
}
