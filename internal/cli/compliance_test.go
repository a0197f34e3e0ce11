package cli

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/standard"
)

func TestComplianceKeepsUsersTextAsText(t *testing.T) {
	const hostile = "=cmd|' /C calc'!A0 `` @everybody <b>\nnext line"
	result := compliance{By: "standard", Groups: []group{{Name: "baseline", Violating: 1, Excepted: 1}}, Findings: []finding{
		{standing: standing{Standard: "baseline", State: standard.Excepted, Reason: hostile}, Repository: "acme/site"},
		{standing: standing{Standard: "baseline", State: standard.Violating, Problems: []string{"private", "labels[a,b]"}}, Repository: "acme/tools", Undeclared: true},
	}}
	var out bytes.Buffer
	if err := result.writeCSV(&out); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&out).ReadAll()
	if err != nil || len(rows) != 4 || !strings.HasPrefix(rows[1][8], "'=cmd") || rows[3][8] != "labels[a,b]" {
		t.Errorf("the CSV has the rows %q (%v)", rows, err)
	}

	var text lines
	printComplianceMarkdown(&text, result)
	all := strings.Split(strings.TrimSpace(text.text.String()), "\n")
	if row := all[len(all)-2]; strings.Count(row, "|") != 6 || !strings.Contains(row, "| ``` =cmd") || !strings.HasSuffix(row, "next line ``` |") {
		t.Errorf("the exception's row is %q", row)
	}
}
