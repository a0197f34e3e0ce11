package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/crds"
)

func definition(name, spec, status string) string {
	return fmt.Sprintf(`---
spec:
  names: {kind: %s}
  scope: Namespaced
  versions:
  - storage: true
    schema:
      openAPIV3Schema: {description: A thing., properties: {spec: {required: [owner], properties: {%s}}, status: {properties: {%s}}}}
`, name, spec, status)
}

func generate(t *testing.T, stream string) string {
	t.Helper()
	kinds, err := parse([]byte(stream))
	if err != nil {
		t.Fatal(err)
	}
	return render(kinds)
}

func checkLinks(t *testing.T, page string) {
	t.Helper()
	headings := map[string]int{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(page, -1) {
		headings[anchor(heading[1])]++
	}
	for _, target := range regexp.MustCompile(`\]\(#(.*?)\)`).FindAllStringSubmatch(page, -1) {
		if n := headings[target[1]]; n != 1 {
			t.Errorf("#%s has %d headings", target[1], n)
		}
	}
}

func TestRender(t *testing.T) {
	const (
		ref        = `type: object, properties: {name: {type: string}, key: {type: object, properties: {deep: {type: boolean}}}}`
		otherRef   = `type: object, properties: {name: {type: integer}, key: {type: string}}`
		conditions = `conditions: {type: array, items: {type: object, properties: {lastTransitionTime: {type: string}}}}`
		status     = conditions + `, id: {type: integer}`
	)
	page := generate(t, definition("Pear", `owner: {`+ref+`, x-kubernetes-validations: [{rule: self == oldSelf}]}`, status)+
		definition("Apple", strings.Join([]string{
			`friends: {type: array, description: Others., items: {` + ref + `}}`,
			`rules: {type: array, maxItems: 8, items: {type: object, required: [ruleName], properties: {ruleName: {type: string, maxLength: 9}}}}`,
			`quotas: {type: object, additionalProperties: {type: object, properties: {size: {type: number, minimum: 0.5, exclusiveMinimum: true, maximum: 1000000}}}}`,
			`events: {type: array, default: [push], items: {type: string, enum: [push, "a|b", ""]}}`,
			`spare: {x-kubernetes-int-or-string: true, description: "a|b <c>\n*d* ` + "`<e|*>`" + `"}`,
		}, ", "), status)+
		definition("Plum", `a: {`+otherRef+`}, b: {`+otherRef+`}`, conditions+`, id: {type: string}`))

	for want, times := range map[string]int{
		"- [Apple](#apple)\n- [Pear](#pear)\n- [Plum](#plum)\n":                           1,
		"## Apple\n\nA thing.\n\nScope: Namespaced.\n":                                    1,
		"| `rules` | list of object | up to 8 items |":                                    1,
		"| `rules[].ruleName` | string | required; up to 9 characters |":                  1,
		"| `quotas{}.size` | number | above 0.5; at most 1000000 |":                       1,
		"| list of string | default `[\"push\"]`; each: one of `push`, `a\\|b`, `\"\"` |": 1,
		"| `spare` | integer or string |  | a\\|b \\<c> \\*d\\* `<e\\|*>` |":              1,
		"| `friends` | list of [{key, name}](#key-name) |  | Others. |":                   1,
		"| `owner` | [{key, name}](#key-name) | required; immutable |":                    1,
		"| [{key, name} (2)](#key-name-2) |":                                              2,
		"| `key.deep` |":                                                                  1,
		"owner.":                                                                          0,
		"| `conditions` |":                                                                1,
		"lastTransitionTime":                                                              0,
		"| `id` | integer |":                                                              1,
		"| `id` | string |":                                                               1,
		"[Common status fields](#common-status-fields) of this kind: `conditions`, `id`.": 2,
		"[Common status fields](#common-status-fields) of this kind: `conditions`.":       1,
	} {
		if got := strings.Count(page, want); got != times {
			t.Errorf("found %d times, want %d: %s", got, times, want)
		}
	}
	checkLinks(t, page)
	if t.Failed() {
		t.Log(page)
	}
}

func TestRealDefinitions(t *testing.T) {
	stream := string(crds.YAML())
	page := generate(t, stream)
	if !strings.HasPrefix(page, "# Field reference\n") {
		t.Errorf("the page starts with %.30q", page)
	}
	if got, want := strings.Count(page, "\nScope: "), strings.Count(stream, "\nkind: CustomResourceDefinition\n"); got != want || want == 0 {
		t.Errorf("got %d kinds, want %d", got, want)
	}
	for line := range strings.Lines(page) {
		if line[0] == '|' && strings.Count(line, "|")-strings.Count(line, `\|`) != 5 {
			t.Errorf("not four cells: %s", line)
		}
	}
	checkLinks(t, page)
	for range 5 {
		if generate(t, stream) != page {
			t.Fatal("the output differs between runs")
		}
	}
}

func TestParseRefusesBadYAML(t *testing.T) {
	if _, err := parse([]byte("spec: [")); err == nil {
		t.Error("got no error")
	}
}
