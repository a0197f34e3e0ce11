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
		rows = append(rows, []string{f.Repository, f.Standard, string(f.State), f.Namespace + "/" + f.Resource, f.detail()})
	}
	return rows
}

func printCompliance(out *lines, c compliance) {
	c.print(out, func(rows [][]string) { out.addTable(3, rows) })
}

func printComplianceMarkdown(out *lines, c compliance) {
	out.addf("### forgefleet compliance")
	out.addBlank()
	c.print(out, out.addMarkdownTable)
}

func (c compliance) print(out *lines, addTable func([][]string)) {
	if len(c.Groups) == 0 {
		out.addf("No standard matches any of these repositories.")
	} else {
		addTable(c.groupRows())
	}
	notes := [][]string{{"NOTE"}}
	for _, note := range c.Notes {
		notes = append(notes, []string{note})
	}
	for _, rows := range [][][]string{c.findingRows(), notes} {
		if len(rows) > 1 {
			out.addBlank()
			addTable(rows)
		}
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
