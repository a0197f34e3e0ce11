//go:build mutation

package model

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A cut makes one function of the operator return at once. It is made in a copy that the compiler
// gets as an overlay, so the shipped program has no way to turn a step off.
type cut struct {
	name, signature, returns string
	breaks                   rule
}

var cuts = []cut{
	{"proof of a create", "func (g *guard) made(object Object) bool {", "g.marks(object)", ruleProof},
	{"proof of a copied status", "func (m Managed) Copied() bool {", "false", ruleStatus},
	{"proof of a restored status", "func (m Managed) Restored() bool {", "false", ruleStatus},
	{"rivals before destroying", "func (g *guard) checkRivalsOnce(ctx context.Context, id remote.Identity) error {", "nil", ruleRivals},
	{"rivals before adopting", "func (a *attempt) checkRivals(ctx context.Context, id remote.Identity) error {", "nil", ruleAdoption},
	{
		"rivals before removing what is undeclared",
		"func (a *attempt) withoutResources(ctx context.Context, k *kind, at *remote.Place, objects []attached.Object) (_ []attached.Object, claimant *view, _ error) {", "objects, nil, nil", ruleRivals,
	},
	{"tenancy", "func (g *guard) checkTenancy(ctx context.Context, c Change, effect forgejo.Effect) error {", "nil", ruleTenancy},
	{"brake", "func (g *guard) checkBrake(ctx context.Context, object string) error {", "nil", ruleBrake},
	{"record", "func (t recordingTransport) RoundTrip(req *http.Request) (*http.Response, error) {", "t.next.RoundTrip(req)", ruleRecord},
}

func TestTheModelFailsWithoutEachStepOfTheGuard(t *testing.T) {
	// A failure shows something only if the same seeds pass with the whole guard.
	if out, err := goTest(t); err != nil {
		t.Fatalf("the model fails with nothing cut out: %v\n%s", err, out)
	}
	for _, c := range cuts {
		t.Run(c.name, func(t *testing.T) {
			out, err := goTest(t, "-overlay", c.overlay(t), "-failfast", "-args", "-only", string(c.breaks))
			for line := range strings.Lines(out) {
				if err != nil && strings.Contains(line, fmt.Sprintf("breaks the rule [%s]", c.breaks)) {
					t.Log(strings.TrimSpace(line))
					return
				}
			}
			t.Errorf("no seed broke the rule %q without this step (%v):\n%s", c.breaks, err, out)
		})
	}
}

func goTest(t *testing.T, args ...string) (string, error) {
	args = append([]string{"test", ".", "-count=1", "-vet=off", "-run=^TestModel$"}, args...)
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	return string(out), err
}

func (c cut) overlay(t *testing.T) (path string) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.Abs("../../internal")
	check(err)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.go"))
	check(err)
	altered, replaced := filepath.Join(t.TempDir(), "cut.go"), map[string]string{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		check(err)
		if before, after, found := strings.Cut(string(source), "\n"+c.signature); found {
			check(os.WriteFile(altered, []byte(before+"\n"+c.signature+" return "+c.returns+";"+after), 0o600))
			replaced[file] = altered
		}
	}
	if len(replaced) != 1 {
		t.Fatalf("%s no longer has %q exactly once; update test/model/mutation_test.go", dir, c.signature)
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replaced})
	check(err)
	path = filepath.Join(t.TempDir(), "overlay.json")
	check(os.WriteFile(path, data, 0o600))
	return path
}
