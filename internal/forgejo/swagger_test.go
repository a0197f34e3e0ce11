package forgejo

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type swagger struct {
	Paths       map[string]map[string]operation
	Responses   map[string]schema
	Definitions map[string]schema
}

type operation struct {
	Parameters []struct {
		Name, In string
		Schema   schema
	}
	Responses map[string]schema
}

// A schema is also a response, which wraps one.
type schema struct {
	Ref        string `json:"$ref"`
	Type       string
	Schema     *schema
	Items      *schema
	Properties map[string]schema
	Required   []string
}

func (s swagger) resolve(of schema) schema {
	switch {
	case strings.HasPrefix(of.Ref, "#/responses/"):
		return s.resolve(s.Responses[path.Base(of.Ref)])
	case of.Ref != "":
		return s.resolve(s.Definitions[path.Base(of.Ref)])
	case of.Schema != nil:
		return s.resolve(*of.Schema)
	default:
		return of
	}
}

// mismatches returns what the document lacks of these endpoints.
func mismatches(t *testing.T, document []byte, endpoints []signature) (found []string) {
	var s swagger
	if err := json.Unmarshal(document, &s); err != nil {
		t.Fatal(err)
	}
	for _, e := range endpoints {
		route, query, _ := strings.Cut(e.pattern, "?")
		name := e.method + " " + route
		op, ok := s.Paths[route][strings.ToLower(e.method)]
		if !ok {
			found = append(found, name+": no such route")
			continue
		}
		unknown, _ := url.ParseQuery(query)
		var body schema
		for _, p := range op.Parameters {
			if delete(unknown, p.Name); p.In == "body" {
				body = p.Schema
			}
		}
		for parameter := range unknown {
			found = append(found, name+": no parameter "+parameter)
		}
		found = append(found, s.compare(name+" request", e.in, body, true)...)
		for status, response := range op.Responses {
			if status[0] == '2' {
				found = append(found, s.compare(name+" reply", e.out, response, false)...)
			}
		}
	}
	return found
}

func (s swagger) compare(where string, goType reflect.Type, of schema, sent bool) (found []string) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType == reflect.TypeFor[none]() {
		return nil
	}
	want := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int64: "integer", reflect.Slice: "array", reflect.Struct: "object", reflect.Map: "object"}[goType.Kind()]
	if goType == reflect.TypeFor[time.Time]() || goType == reflect.TypeFor[[]byte]() {
		want = "string"
	}
	switch of = s.resolve(of); {
	case of.Type != want:
		return []string{fmt.Sprintf("%s: is %q, not %s", where, of.Type, want)}
	case want == "array":
		return s.compare(where+"[]", goType.Elem(), *of.Items, sent)
	case want != "object" || goType.Kind() == reflect.Map:
		return nil
	}
	missing := slices.Clone(of.Required)
	for _, field := range reflect.VisibleFields(goType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous {
			found = append(found, s.compare(where+"."+name, field.Type, of.Properties[name], sent)...)
			missing = slices.DeleteFunc(missing, func(required string) bool { return required == name })
		}
	}
	if sent && len(missing) > 0 {
		found = append(found, fmt.Sprintf("%s: needs %q", where, missing))
	}
	return found
}

// CheckSwagger fails the test if the client and the document disagree. The test with a
// running server calls it from outside the package.
func CheckSwagger(t *testing.T, document []byte) {
	// Not every server has these routes, which the client expects.
	optional := regexp.MustCompile(`^\w+ /(orgs/\{org\}/rename|admin/users/\{username\}/tokens\S*): no such route$`)
	for _, mismatch := range mismatches(t, document, catalog) {
		if !optional.MatchString(mismatch) {
			t.Error(mismatch)
		}
	}

	type wrong struct {
		ID   string `json:"id"`
		Nome string `json:"nome"`
	}
	got := mismatches(t, document, []signature{
		{"GET", "/repositories/{id}?colour=red", reflect.TypeFor[none](), reflect.TypeFor[wrong]()},
		{"GET", "/nothing", reflect.TypeFor[none](), reflect.TypeFor[none]()},
	})
	if diff := cmp.Diff([]string{
		"GET /repositories/{id}: no parameter colour",
		`GET /repositories/{id} reply.id: is "integer", not string`,
		`GET /repositories/{id} reply.nome: is "", not string`,
		"GET /nothing: no such route",
	}, got); diff != "" {
		t.Errorf("the check misses mistakes:\n%s", diff)
	}
}

func TestNamedSwagger(t *testing.T) {
	file := os.Getenv("FORGEJO_SWAGGER")
	if file == "" {
		t.Skip("set FORGEJO_SWAGGER to the absolute path of a swagger file to check the client against it")
	}
	document, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	CheckSwagger(t, document)
}
