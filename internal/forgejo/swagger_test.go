package forgejo

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type swagger struct {
	Info        Version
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
	// Headers is where a description puts the fields of a reply whose type does not wrap them in a body.
	Headers map[string]schema
}

func (s swagger) resolve(of schema) schema {
	switch {
	case strings.HasPrefix(of.Ref, "#/responses/"):
		return s.resolve(s.Responses[path.Base(of.Ref)])
	case of.Ref != "":
		return s.resolve(s.Definitions[path.Base(of.Ref)])
	case of.Schema != nil:
		return s.resolve(*of.Schema)
	case of.Headers != nil:
		return schema{Type: "object", Properties: of.Headers}
	default:
		return of
	}
}

// lacks returns whether the capability table says that the document's server lacks a route or
// a field, and a mismatch if the document has it all the same.
func (s swagger) lacks(where string, c Capability, optional, present bool) (bool, []string) {
	if !optional || s.Info.Has(c) {
		return false, nil
	}
	if present {
		return true, []string{fmt.Sprintf("%s: %s has it, but the table says only %s", where, s.Info, c)}
	}
	return true, nil
}

// mismatches returns where the document and these endpoints disagree.
func (s swagger) mismatches(endpoints []signature) (found []string) {
	for _, e := range endpoints {
		route, query, _ := strings.Cut(e.pattern, "?")
		name := e.method + " " + route
		op, ok := s.Paths[route][strings.ToLower(e.method)]
		if needs, limited := unusedRoutes[e.method+" "+e.pattern]; limited && !s.Info.Has(needs) {
			continue
		}
		capability, optional := optionalRoutes[e.method+" "+e.pattern]
		if lacks, wrong := s.lacks(name, capability, optional, ok); lacks {
			found = append(found, wrong...)
			continue
		}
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
		if strings.HasSuffix(route, "/actions/runners") && s.Info.Has(GiteaRunnerList) {
			clear(unknown) // It is paged, which its description leaves out.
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
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		property, present := of.Properties[name]
		capability, optional := optionalFields[jsonField{declarerOf(goType, field), name}]
		if lacks, wrong := s.lacks(where+"."+name, capability, optional, present); lacks {
			found = append(found, wrong...)
			continue
		}
		found = append(found, s.compare(where+"."+name, field.Type, property, sent)...)
		missing = slices.DeleteFunc(missing, func(required string) bool { return required == name })
	}
	if sent && len(missing) > 0 {
		found = append(found, fmt.Sprintf("%s: needs %q", where, missing))
	}
	return found
}

// declarerOf returns the struct in which a field is written, which may be an embedded one.
func declarerOf(outer reflect.Type, field reflect.StructField) reflect.Type {
	if len(field.Index) == 1 {
		return outer
	}
	return outer.FieldByIndex(field.Index[:len(field.Index)-1]).Type
}

// CheckSwagger fails the test if the client and the document disagree, and returns the version
// that the document states. The tests that have a document call it from outside the package.
func CheckSwagger(t *testing.T, document []byte) Version {
	var s swagger
	if err := json.Unmarshal(document, &s); err != nil || s.Info.Version == "" {
		t.Fatalf("this is no API description that states its version: %v", err)
	}
	// The servers escape their version as HTML, so that "+" may be "&#43;".
	s.Info.Version = html.UnescapeString(s.Info.Version)
	t.Logf("the description is that of %s", s.Info)
	for _, mismatch := range s.mismatches(catalog) {
		t.Error(mismatch)
	}
	return s.Info
}

func TestSwaggerCheckFindsMistakes(t *testing.T) {
	type embedded struct {
		Present bool `json:"present"`
		Absent  bool `json:"absent"`
	}
	type reply struct {
		ID   string `json:"id"`
		Nome string `json:"nome"`
		embedded
	}
	fieldsOnlyWith[embedded](ForcePush, "present", "absent")
	nothing := reflect.TypeFor[none]()
	endpoints := []signature{{"GET", "/thing?colour=red", nothing, reflect.TypeFor[reply]()}, {"GET", "/nothing", nothing, nothing}}
	for _, route := range []string{"/present", "/absent"} {
		endpoint[none, none]{method: "GET", pattern: route}.onlyWith(ForcePush)
		endpoints = append(endpoints, signature{"GET", route, nothing, nothing})
	}
	var s swagger
	if err := json.Unmarshal([]byte(`{"paths": {"/present": {"get": {}}, "/thing": {"get": {"responses": {"200":
		{"type": "object", "properties": {"id": {"type": "integer"}, "present": {"type": "boolean"}}}}}}}}`), &s); err != nil {
		t.Fatal(err)
	}
	for version, want := range map[string][]string{
		"1.25.5": {`GET /thing reply.absent: is "", not boolean`, "GET /nothing: no such route", "GET /absent: no such route"},
		"16.0.1+gitea-1.22.0": {
			"GET /thing reply.present: Forgejo 16.0.1 has it, but the table says only Gitea 1.23 or later",
			"GET /nothing: no such route",
			"GET /present: Forgejo 16.0.1 has it, but the table says only Gitea 1.23 or later",
		},
	} {
		s.Info.Version = version
		want = append([]string{"GET /thing: no parameter colour", `GET /thing reply.id: is "integer", not string`, `GET /thing reply.nome: is "", not string`}, want...)
		if diff := cmp.Diff(want, s.mismatches(endpoints)); diff != "" {
			t.Errorf("%s:\n%s", version, diff)
		}
	}
}
