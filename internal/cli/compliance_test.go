package cli

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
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

func TestComplianceSaysWhenItsCountsMayMislead(t *testing.T) {
	with := func(name string, ready metav1.ConditionStatus, reason string) *v1alpha1.ForgejoRepositoryStandard {
		s := &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: name}}
		s.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: ready, Reason: reason}}
		return s
	}
	paused := with("paused", metav1.ConditionTrue, v1alpha1.ReasonReady)
	paused.Annotations = map[string]string{v1alpha1.AnnotationPaused: ""}
	census := &standard.Census{Standards: standard.Compile(
		with("fine", metav1.ConditionTrue, v1alpha1.ReasonReady), paused, with("stuck", metav1.ConditionFalse, v1alpha1.ReasonDependencyNotReady),
	)}
	var text lines
	printCompliance(&text, (&complianceCommand{by: "standard"}).summarize(census))
	if got := text.text.String(); !strings.Contains(got, "paused is paused") || !strings.Contains(got, "stuck shows DependencyNotReady") || strings.Contains(got, "fine") {
		t.Errorf("it prints %s", got)
	}
}
