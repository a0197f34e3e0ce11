package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

const (
	head     = "apiVersion: forgefleet.io/v1alpha1\nkind: ForgejoRepository\nmetadata:\n  name: site\n"
	site     = head + "spec:\n  organizationRef: {name: acme}\n  description: Zoë\n  private: no\n  website:\n"
	siteJSON = `{"apiVersion": "forgefleet.io/v1alpha1", "kind": "ForgejoRepository", "metadata": {"name": "site"},
	"spec": {"organizationRef": {"name": "acme"}, "description": "Zo\u00eb", "private": false}, "status": {"id": "stale"}}`
)

// load returns each repository as "line description private instance".
func load(text string) (got []string, _ error) {
	scheme := runtime.NewScheme()
	documents, err := Read([]string{Stdin}, false, strings.NewReader(text))
	errs := []error{err, v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)}
	for _, d := range documents {
		obj, err := d.Decode(scheme)
		if repo, ok := obj.(*v1alpha1.ForgejoRepository); ok && err == nil {
			got = append(got, fmt.Sprint(d.Line(""), " ", *repo.Spec.Description, " ", *repo.Spec.Private, " ", repo.Spec.InstanceRef.Name))
		}
		errs = append(errs, err)
	}
	return got, errors.Join(errs...)
}

func TestReadsWhatKubectlReads(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(site)
	for name, c := range map[string]struct {
		text  string
		lines []int
	}{
		"plain":             {site, []int{1}},
		"several documents": {"# first\n---\n" + site + "--- # next\n\n---\n" + site + "---", []int{3, 15}},
		"CRLF and a BOM":    {"\ufeff" + strings.ReplaceAll("---\n"+site+"---\n"+site, "\n", "\r\n"), []int{2, 12}},
		"UTF-16":            {utf16, []int{1}},
		"other kinds":       {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n" + site, []int{5}},
		"a List":            {"apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(site, "\n", "\n  ") + "\n- " + strings.ReplaceAll(siteJSON, "\n\t", " "), []int{4, 14}},
		"JSON, twice":       {"\n" + siteJSON + "\n" + siteJSON, []int{2, 4}},
		"a List in JSON":    {`{"apiVersion": "v1", "kind": "List", "items": [` + "\n" + siteJSON + "]}", []int{2}},
		"JSON, then YAML":   {siteJSON + "\n---\n" + site, []int{1, 4}},
	} {
		var want []string
		for _, line := range c.lines {
			want = append(want, fmt.Sprint(line, " Zoë false default"))
		}
		if got, err := load(c.text); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestErrorsNameTheLineAndTheField(t *testing.T) {
	for text, want := range map[string]string{
		site + "---\n" + site + "  summary: x\n":                                            ":20: ForgejoRepository site: spec.summary: is not a field",
		site + "  topics:\n  - go\n  - s3cret value\n":                                      ":12: ForgejoRepository site: spec.topics[1]: should match",
		site + "  teams:\n  - name: a\n  - nome: b\n":                                       ":12: ForgejoRepository site: spec.teams[1].nome: is not a field",
		site + "  name: s3cret.git\n":                                                       ":10: ForgejoRepository site: spec.name: must not be",
		site + "  mirrorInterval: s3cret\n":                                                 ":10: ForgejoRepository site: spec.mirrorInterval: must be a duration",
		site + "  archived: s3cret\n":                                                       ":10: ForgejoRepository site: spec.archived: must be of type boolean",
		site + "  collaborators:\n  - userRef: {name: a}\n":                                 ":11: ForgejoRepository site: spec.collaborators[0].permission: is required",
		site + "---\n" + head + "spec:\n\tname: a\n":                                        ":16: this is not valid YAML",
		site + "  name: *s3cret\n":                                                          ":1: this is not valid YAML: unknown anchor",
		site + "  name: {{s3cret}}\n":                                                       ":1: this is not valid YAML: invalid map key",
		site + "--- {a: b}\n":                                                               ":10: only a comment may follow ---",
		strings.ReplaceAll(site+"---\n"+site, "\n", "\r"):                                   ":1: a line ends in CR alone",
		strings.Replace(site, "name: site", "name: My_Repo", 1):                             ":4: ForgejoRepository My_Repo: metadata.name: must be",
		strings.Replace(site, "Repository", "Repo", 1):                                      ":2: ForgejoRepo site: kind: is not one of",
		strings.Replace(site, "v1alpha1", "v1", 1):                                          ":1: ForgejoRepository site: apiVersion: must be forgefleet.io/v1alpha1",
		site + "---\nreplicas: 3\n":                                                         ":11: apiVersion: is missing",
		siteJSON + "\n{\n\"kind\": s3cret}":                                                 ":4: this is not valid JSON",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  pin: 53535353\n": ":4: Secret a: stringData: cannot be a number",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), "standard input"+want) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "5353") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.yaml": site, "b.yml": site, "c.json": siteJSON, "README.md": "# no", "more/d.yaml": site} {
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, "more"), 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for recursive, want := range map[bool]int{false: 3, true: 4} {
		if documents, err := Read([]string{dir}, recursive, nil); err != nil || len(documents) != want {
			t.Errorf("recursive %t: got %d documents and %v", recursive, len(documents), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(site)
	f.Add(siteJSON)
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := Parse("a", []byte(text))
		for _, d := range documents {
			if d.Kind == "" || d.Line("spec.a[0]") < 1 {
				t.Errorf("got %+v", d)
			}
		}
	})
}
