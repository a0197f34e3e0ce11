package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/doctor"
	"github.com/forgefleet/forgefleet/internal/importer"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/preview"
)

// outputs returns what each command prints if all that others can write is this text.
func outputs(t *testing.T, f format, text string) map[string]string {
	value, _ := json.Marshal(text)
	status := &statusCommand{output: strings.Replace(string(f), "text", "wide", 1)}
	return map[string]string{
		"plan": written(t, f, &plan.Result{Warnings: []string{text}, Resources: []plan.Resource{{Source: plan.Source{Name: text, File: text}, Preview: preview.Preview{
			Action: preview.ActionChange, Object: text, Reason: text, Message: text, Differences: []diff.Difference{{Field: text, Has: value, Wants: value}},
		}}}}, printPlan),
		"doctor": written(t, f, doctor.Result{Findings: []doctor.Finding{{Problem: text, Examples: []string{text}, Remedy: text}}, Checks: []doctor.Check{{Outcome: text}}},
			func(out *lines, r doctor.Result) { printFindings(out, r, true) }),
		"import": written(t, f, importReport{ActAsAdmins: []string{text}, Omissions: []importer.Omission{{Object: text, Field: text, Reason: text}}}, (&importCommand{}).print),
		"scale":  written(t, f, scaleReport{Reason: text, Message: text}, printScale),
		"status": string(status.render(report{
			Namespace: text, Members: []memberReport{{Name: text}}, Shards: []shardReport{{Holder: text}}, Budgets: []budgetReport{{Server: text, Grants: map[string]limit{text: {}}}},
		})),
		"status KIND/NAME": string(status.render(explanation{RemoteName: text, Holder: text, Message: text, WaitingFor: text, Why: text})),
	}
}

func written[T any](t *testing.T, f format, value T, text func(*lines, T)) string {
	var out strings.Builder
	if err := write(&out, f, value, text); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOutputKeepsTextOnItsLineAndAsWritten(t *testing.T) {
	const ordinary = "日本\u3000語 עברית می\u200cخواهم 👩\u200d💻 ❤\ufe0f\u00a0<a> & b"
	for _, f := range []format{"text", "json"} {
		plain := outputs(t, f, "WORD")
		for command, got := range outputs(t, f, ordinary+"\nforged\r\t\x1b[2J\u009b\u2028\u202e") {
			if strings.Count(got, "\n") != strings.Count(plain[command], "\n") || strings.ContainsAny(got, "\r\t\x1b\u009b\u2028\u202e") ||
				strings.Count(got, ordinary+`\nforged`) != strings.Count(plain[command], "WORD") || f == "json" && !json.Valid([]byte(got)) {
				t.Errorf("%s -o %s: got %q", command, f, got)
			}
		}
	}
}

func TestOnlyJoinedErrorsTakeSeveralLines(t *testing.T) {
	var out strings.Builder
	forged := errors.New("a\nb")
	printError(&out, errors.Join(forged, errors.Join(fmt.Errorf("%w and %w", forged, forged), errors.New("c"))))
	if want := "forgefleet: a\\nb\na\\nb and a\\nb\nc\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestAMistypedCommandGetsItsGuess(t *testing.T) {
	if _, err := execute(t, "doctr"); err == nil || !strings.HasSuffix(err.Error(), `"forgefleet". Did you mean this? doctor`) {
		t.Errorf("got %q", err)
	}
}

func TestPlainNamespacesNeedsItsFlag(t *testing.T) {
	t.Setenv(tokenVariable, "token")
	if _, err := execute(t, "import --url http://127.0.0.1:1 --plain-namespaces"); err == nil || !strings.Contains(err.Error(), "goes with --namespace-per-organization") {
		t.Errorf("got %v", err)
	}
}

func TestImportSaysThatAdminsNeedAPolicy(t *testing.T) {
	got := written(t, "text", importReport{ActAsAdmins: []string{"root"}}, (&importCommand{}).print)
	if !strings.Contains(got, "under tenancy Open too, until a policy has actAsAdmins: [root]") {
		t.Errorf("got %q", got)
	}
}
