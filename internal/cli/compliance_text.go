package cli

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/forgefleet/forgefleet/internal/printable"
	"github.com/forgefleet/forgefleet/internal/standard"
)

func (c compliance) groupRows() [][]string {
	rows := [][]string{{strings.ToUpper(c.By), "COMPLIANT", "VIOLATING", "PENDING", "EXCEPTED"}}
	for _, g := range c.Groups {
		rows = append(rows, []string{g.Name, strconv.Itoa(g.Compliant), strconv.Itoa(g.Violating), strconv.Itoa(g.Pending), strconv.Itoa(g.Excepted)})
	}
	return rows
}

func (c compliance) findingRows() [][]string {
	rows := [][]string{{"REPOSITORY", "STANDARD", "STATE", "RESOURCE", "DETAIL"}}
	for _, f := range c.Findings {
		resource := f.Namespace + "/" + f.Resource
		if f.Undeclared {
			resource = "<undeclared>"
		}
		rows = append(rows, []string{f.Repository, f.Standard, string(f.State), resource, f.detail()})
	}
	return rows
}

const noMatches = "No standard matches any of these repositories."

func printCompliance(out *lines, c compliance) {
	if len(c.Groups) == 0 {
		out.addf(noMatches)
		return
	}
	out.addTable(3, c.groupRows())
	if len(c.Findings) > 0 {
		out.addBlank()
		out.addTable(3, c.findingRows())
	}
}

func printComplianceMarkdown(out *lines, c compliance) {
	out.addf("### forgefleet compliance")
	out.addBlank()
	if len(c.Groups) == 0 {
		out.addf(noMatches)
		return
	}
	out.addMarkdownTable(c.groupRows())
	if len(c.Findings) > 0 {
		out.addBlank()
		out.addMarkdownTable(c.findingRows())
	}
}

// addMarkdownTable puts each cell below the heading into a code span, where it can neither format, link nor mention anybody.
func (l *lines) addMarkdownTable(rows [][]string) {
	l.addf("| %s |", strings.Join(rows[0], " | "))
	l.addf("|%s", strings.Repeat("---|", len(rows[0])))
	for _, row := range rows[1:] {
		var cells []string
		for _, cell := range row {
			fence := "`"
			for _, run := range backticks.FindAllString(cell, -1) {
				fence = max(fence, run+"`")
			}
			// Renderers disagree on a backslash before a bar, so the bar gives way to a broken one.
			cells = append(cells, fence+" "+strings.ReplaceAll(cell, "|", "¦")+" "+fence)
		}
		l.addf("| %s |", strings.Join(cells, " | "))
	}
}

// writeCSV has a row for each violation, and one for each exception.
func (c compliance) writeCSV(out io.Writer) error {
	rows := [][]string{{"standard", "mode", "state", "owner", "repository", "namespace", "resource", "undeclared", "detail", "until"}}
	for _, f := range c.Findings {
		details := f.Problems
		if f.State == standard.Excepted {
			details = []string{f.Reason}
		}
		for _, detail := range details {
			row := []string{f.Standard, string(f.Mode), string(f.State), f.groupBy("owner"), f.Repository, f.Namespace, f.Resource, strconv.FormatBool(f.Undeclared), detail, f.Until}
			for i, cell := range row {
				row[i] = asText(printable.Line(cell))
			}
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// asText keeps a spreadsheet from taking a cell for a formula.
func asText(cell string) string {
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
