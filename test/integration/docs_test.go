package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestDocsCoverEveryReasonMetricAndFlag(t *testing.T) {
	read := func(path string) string { return string(must(os.ReadFile("../../" + path))(t)) }
	for _, tc := range []struct{ page, source, pattern string }{
		{"docs/troubleshooting.md", read("api/v1alpha1/conditions.go"), `Reason\w+ += "(\w+)"`},
		{"docs/metrics.md", read("reconcile/metrics.go") + read("internal/controller/metrics.go"), `(?:gaugeDesc\("|counter\("|Name: "forgefleet_)(\w+)"`},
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
