package integration

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/operator"
)

func TestDocsCoverEveryReasonMetricAndFlag(t *testing.T) {
	read := func(path string) string { return string(must(os.ReadFile("../../" + path))(t)) }
	for _, tc := range []struct{ page, source, pattern string }{
		{"docs/troubleshooting.md", read("api/v1alpha1/conditions.go"), `Reason\w+ += "(\w+)"`},
		{"docs/metrics.md", read("reconcile/metrics.go") + read("internal/metrics/metrics.go") + read("internal/pool/metrics.go"), `(?:gaugeDesc\("|counter\("|"forgefleet_)(\w+)"`},
		{"docs/running.md", string(must(command(t, "help", "run").Output())(t)), `(?m)^ +(?:-\w, )?(--[a-z-]+) `},
	} {
		found := regexp.MustCompile(tc.pattern).FindAllStringSubmatch(tc.source, -1)
		if len(found) < 10 {
			t.Errorf("found only %d names for %s", len(found), tc.page)
		}
		for _, match := range found {
			if name := match[1]; name != "Ready" && name != "--help" && !strings.Contains(read(tc.page), "`"+name+"`") {
				t.Errorf("%s does not mention %s", tc.page, name)
			}
		}
	}
}

func TestDocsLinksLeadSomewhereAndEveryKindHasAPage(t *testing.T) {
	for _, kind := range operator.Kinds() {
		must(os.Stat("../../docs/kinds/" + strings.ToLower(strings.TrimPrefix(kind, "Forgejo")) + ".md"))(t)
	}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		for _, page := range must(filepath.Glob("../../" + pattern))(t) {
			for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))(t)), -1) {
				target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
				if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchorsIn(t, target), link[2]) {
					t.Errorf("%s links to %s", page, link[0][1:])
				}
			}
		}
	}
}

// anchorsIn returns those that a Markdown page's headings get.
func anchorsIn(t *testing.T, page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(must(os.ReadFile(page))(t)), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
