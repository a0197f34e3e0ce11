package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	apierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/forgefleet/forgefleet/internal/crds"
)

// Here an object is a plain map, because it is yet to be found to fit its type. Of the schemas' CEL
// rules only those are evaluated that match a text against a pattern. The rest takes an API server.

// A Problem is something that the API server would refuse.
type Problem struct{ Field, Message string }

var schemas = sync.OnceValue(func() map[string]*spec.Schema {
	all := map[string]*spec.Schema{}
	for _, crd := range crds.Definitions() {
		s := &spec.Schema{}
		data, err := json.Marshal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
		if err := cmp.Or(err, json.Unmarshal(data, s)); err != nil {
			panic(err) // They are generated.
		}
		delete(s.Properties, "status")
		all[crd.Spec.Names.Kind] = s
	}
	return all
})

// Check returns what the schema of the object's kind has against it.
func Check(obj client.Object) []Problem {
	data, _ := json.Marshal(obj) // It is plain data.
	_, problems := conform(obj.GetObjectKind().GroupVersionKind().Kind, data)
	return problems
}

// conform returns the object as the API server would store it. One of a foreign kind only loses its status.
func conform(kind string, data []byte) (_ []byte, problems []Problem) {
	var obj map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &obj); err != nil {
		return nil, []Problem{{"", err.Error()}}
	}
	delete(obj, "status")
	if s := schemas()[kind]; s != nil {
		problems = walk(s, "", obj)
		if len(data) > smallObject {
			cutAtFirstMistake(s, obj)
		}
		for _, err := range validate.NewSchemaValidator(s, nil, "", strfmt.Default).Validate(obj).Errors {
			if invalid, ok := errors.AsType[*apierrors.Validation](err); ok {
				_, message, _ := strings.Cut(invalid.Error(), " in body ")
				// A mismatch of types ends with the value or its type.
				message, _, _ = strings.Cut(message, `: "`)
				problems = append(problems, Problem{strings.TrimPrefix(invalid.Name, "."), message})
			}
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(a.Field, b.Field) })
	data, _ = json.Marshal(obj) // It came from JSON.
	return data, problems
}

// smallObject is the size of an object that cannot have enough mistakes to slow the validator.
const smallObject = 8 << 10

// cutAtFirstMistake ends each list in the spec with its first bad item. The validator compares each mistake with all before it.
func cutAtFirstMistake(s *spec.Schema, obj map[string]any) {
	fields, _ := obj["spec"].(map[string]any)
	for name, property := range s.Properties["spec"].Properties {
		list, _ := fields[name].([]any)
		for i := 0; property.Items != nil && i < len(list); i++ {
			if !validate.NewSchemaValidator(property.Items.Schema, nil, "", strfmt.Default).Validate(list[i]).IsValid() {
				fields[name] = list[:i+1]
				break
			}
		}
	}
}

// walk drops nulls, fills in defaults, and holds texts against their patterns. It cuts a list or a map that is too
// long to one item too many, which the validator then refuses without going through the rest.
func walk(s *spec.Schema, path string, value any) (problems []Problem) {
	switch value := value.(type) {
	case string:
		for _, rule := range patternsOf(s) {
			if !rule.allows(value) {
				problems = append(problems, Problem{path, rule.Message})
			}
		}
	case []any:
		for i := 0; s.Items != nil && i < len(value); i++ {
			problems = append(problems, walk(s.Items.Schema, path+"["+strconv.Itoa(i)+"]", value[i])...)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		if s.MaxProperties != nil && int64(len(value)) > *s.MaxProperties {
			for _, name := range slices.Sorted(maps.Keys(value))[*s.MaxProperties+1:] {
				delete(value, name)
			}
		}
		for name, property := range s.Properties {
			if _, set := value[name]; !set && property.Default != nil {
				var copied any
				data, _ := json.Marshal(property.Default) // It came from JSON.
				_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &copied)
				value[name] = copied
			}
			if list, ok := value[name].([]any); ok && property.MaxItems != nil && int64(len(list)) > *property.MaxItems {
				value[name] = list[:*property.MaxItems+1]
			}
			problems = append(problems, walk(&property, strings.TrimPrefix(path+"."+name, "."), value[name])...)
		}
	}
	return problems
}

// NullLists returns the paths of the lists that are null, as a key with nothing after it is. The API server drops them.
func (d Document) NullLists() []string {
	var obj map[string]any
	s := schemas()[d.Kind]
	if s == nil || !bytes.Contains(d.data, []byte("null")) || json.Unmarshal(d.data, &obj) != nil {
		return nil
	}
	return nullLists(new(s.Properties["spec"]), "spec", obj["spec"])
}

func nullLists(s *spec.Schema, path string, value any) (paths []string) {
	switch value := value.(type) {
	case nil:
		if s.Type.Contains("array") {
			return []string{path}
		}
	case []any:
		for i := 0; s.Items != nil && i < len(value); i++ {
			paths = append(paths, nullLists(s.Items.Schema, path+"["+strconv.Itoa(i)+"]", value[i])...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(paths, nullLists(new(s.Properties[name]), path+"."+name, value[name])...)
		}
	}
	return paths
}

type pattern struct{ Rule, Message string }

func patternsOf(s *spec.Schema) (rules []pattern) {
	_ = s.Extensions.GetObject("x-kubernetes-validations", &rules) // Without them there is nothing to check.
	return rules
}

// patternRule also takes a rule that goes on with "&&", of which the pattern is then one half.
var patternRule = regexp.MustCompile(`^(self == '' \|\| )?(!?)self\.matches\('([^']*)'\)($| && )`)

func (p pattern) allows(text string) bool {
	parts := patternRule.FindStringSubmatch(p.Rule)
	if parts == nil || parts[1] != "" && text == "" {
		return true
	}
	matches, err := regexp.MatchString(strings.ReplaceAll(parts[3], `\\`, `\`), text)
	return err != nil || matches == (parts[2] == "")
}

func checkName(obj client.Object) []Problem {
	if obj.GetName() == "" {
		return []Problem{{"metadata.name", "is required"}}
	}
	if len(validation.IsDNS1123Subdomain(obj.GetName())) > 0 {
		return []Problem{{"metadata.name", "must be at most 253 lower-case letters, digits, '-' and '.'; a name in Forgejo that is not goes into spec.name"}}
	}
	return nil
}
