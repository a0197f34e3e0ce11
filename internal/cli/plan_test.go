package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

func planWith(text string, resources int) *plan.Result {
	value, _ := json.Marshal(text)
	source, d := plan.Source{Name: text, File: text}, diff.Difference{Field: text, Has: value, Wants: value}
	result := &plan.Result{}
	for range resources {
		result.Warnings = append(result.Warnings, text)
		result.Risks = append(result.Risks, plan.Risk{Source: source, Risk: diff.WidensAccess, Difference: &d}, plan.Risk{Source: source, Risk: diff.DestroysData, Text: text})
		result.Resources = append(result.Resources, plan.Resource{Source: source, Preview: preview.Preview{
			Action: preview.ActionChange, Object: text, Reason: text, Message: text, Differences: []diff.Difference{d}, Notes: []preview.Note{{Text: text}},
		}})
	}
	return result
}

// outsideFences follows CommonMark: a block ends at a line of at least as many backticks as began it.
func outsideFences(document string) (outside string) {
	fence := ""
	for line := range strings.Lines(document) {
		switch bare := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = backticks.FindString(bare)
		case fence == "":
			outside += line
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			fence = ""
		}
	}
	return outside
}

func TestMarkdownKeepsUsersTextInFences(t *testing.T) {
	want := outsideFences(written(t, markdown, planWith("word", 1), printMarkdown))
	for _, text := range []string{"```", "`````\n@everyone <img src=x> [a](b) #1", "a\r```\r# b", "-->\n\n| a |", "~~~"} {
		document := written(t, markdown, planWith(text, 1), printMarkdown)
		if got := outsideFences(document); got != want || strings.Contains(document, "\r") {
			t.Errorf("%q gets out:\n%s", text, document)
		}
	}
}

func TestMarkdownFitsIntoAComment(t *testing.T) {
	for _, text := range []string{"a", strings.Repeat("語`", 300), strings.Repeat("`", 600)} {
		document := written(t, markdown, planWith(text, 50+2000/len(text)), printMarkdown)
		if len(document) > 64<<10 || !strings.Contains(document, "did not fit") || !strings.Contains(document, "Destroys data") {
			t.Errorf("%d bytes, which begin %.300s", len(document), document)
		}
	}
}

func TestPlanAsACheck(t *testing.T) {
	forge := simulated.New("token", "password")
	server := httptest.NewServer(forge)
	defer server.Close()
	t.Setenv(tokenVariable, "token")
	for _, call := range [][2]string{{"/orgs", `{"username":"acme"}`}, {"/orgs/acme/repos", `{"name":"site","private":true}`}} {
		req := httptest.NewRequest(http.MethodPost, "/api/v1"+call[0], strings.NewReader(call[1]))
		req.SetBasicAuth(simulated.Admin, "password")
		forge.ServeHTTP(httptest.NewRecorder(), req)
	}
	folder := func(spec string) string {
		dir := t.TempDir()
		text := "{apiVersion: forgefleet.io/v1alpha1, kind: ForgejoRepository, metadata: {name: site}, spec: {organizationRef: {remoteName: acme}, deletionPolicy: Delete, " + spec + "}}"
		if spec != "" && os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(text), 0o600) != nil {
			t.Fatal("the manifest cannot be written")
		}
		return dir
	}
	base := folder("private: true")
	for _, c := range []struct {
		spec, flags, words string
		want               error
	}{
		{"private: true", "--fail-on-risk", "No changes; 1 resource as in the base", nil},
		{"private: true, description: New", "--fail-on-risk", "1 to change", exitFindings},
		{"private: false", "", "Widens access:\n  repository acme/site: private: true → false", exitFindings},
		{"private: false", "--fail-on-risk -o markdown", planMarker, exitRisks},
		{"", "--fail-on-risk", "- delete repository acme/site", exitRisks},
	} {
		out, err := execute(t, fmt.Sprintf("plan --no-cluster --qps 1000 --url %s --base %s -f %s %s", server.URL, base, folder(c.spec), c.flags))
		if !errors.Is(err, c.want) || !strings.Contains(out, c.words) {
			t.Errorf("{%s} %s: got %v and\n%s", c.spec, c.flags, err, out)
		}
	}
	for flags, want := range map[string]string{
		"--prune": "go together", "-l a=b": "go together", "--prune -l a=b --no-cluster": "use --base", "--prune -l a=(": "as for kubectl",
		"--base " + base + "/missing": "name an empty folder", "-o html": "text, json or markdown",
	} {
		if _, err := execute(t, "plan --kubeconfig "+base+"/missing -f "+base+" "+flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}
