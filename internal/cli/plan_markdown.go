package cli

import (
	"regexp"
	"strings"

	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/printable"
)

// All that comes from a manifest or a server stands in fenced blocks, where it can neither format, link nor mention anybody.

const (
	// planMarker lets a workflow find its earlier comment.
	planMarker = "<!-- forgefleet plan -->"
	// These keep a comment below 64 KiB, which is the least that a forge takes. There are at most four blocks.
	longestLine, longestRisks, longestPlan, longestNotes = 500, 12_000, 28_000, 5_000
)

func printMarkdown(out *lines, result *plan.Result) {
	out.addf(planMarker)
	out.addf("### forgefleet plan")
	out.addBlank()
	out.addf("%s.", summarize(result))
	for _, heading := range riskHeadings {
		out.addFenced("⚠️ "+heading.text, "text", describeRisks(result, heading.risk), longestRisks)
	}
	var resources lines
	if printResources(&resources, result); resources.text.Len() > 0 {
		out.addFenced("Changes", "diff", strings.Split(strings.TrimSpace(resources.text.String()), "\n"), longestPlan)
	}
	out.addFenced("Notes", "text", result.Warnings, longestNotes)
}

var backticks = regexp.MustCompile("`+")

// addFenced adds a section with as many of the lines as fit into the size, or nothing if there are none.
func (l *lines) addFenced(heading, language string, all []string, size int) {
	if len(all) == 0 {
		return
	}
	var shown []string
	fence := "```"
	for _, line := range all {
		line = printable.Line(line)
		if runes := []rune(line); len(runes) > longestLine {
			line = string(runes[:longestLine]) + "…"
		}
		if size -= len(line) + 1; size < 0 {
			break
		}
		for _, run := range backticks.FindAllString(line, -1) {
			fence = max(fence, run+"`")
		}
		shown = append(shown, line)
	}
	l.addBlank()
	l.addf("#### %s", heading)
	l.addBlank()
	l.addf("%s%s", fence, language)
	for _, line := range shown {
		l.addf("%s", line)
	}
	l.addf("%s", fence)
	if len(shown) < len(all) {
		l.addBlank()
		l.addf("%s did not fit; the text output has them all.", count(len(all)-len(shown), "more line"))
	}
}
