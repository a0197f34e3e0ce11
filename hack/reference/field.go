package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// unwrap returns what is inside any lists and maps, with those in words and as a part of a path.
func unwrap(s schema) (inner schema, words, path string) {
	for {
		switch {
		case s.Items != nil && s.Items.Schema != nil:
			s, words, path = *s.Items.Schema, words+"list of ", path+"[]"
		case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
			s, words, path = *s.AdditionalProperties.Schema, words+"map of ", path+"{}"
		default:
			return s, words, path
		}
	}
}

// expands leaves out Kubernetes' conditions, which are the same in every API.
func expands(name string, field schema) bool {
	inner, _, _ := unwrap(field)
	_, isCondition := inner.Properties["lastTransitionTime"]
	return len(inner.Properties) > 0 && (name != "conditions" || !isCondition)
}

// shape identifies an object by what its own table shows; the rest is in the row that links to it.
func shape(object schema) string {
	return canonical(schema{Properties: object.Properties, Required: object.Required})
}

func canonical(s schema) string {
	data, _ := json.Marshal(s) // It was read from JSON.
	return string(data)
}

func typeName(s schema) string {
	switch {
	case s.XIntOrString:
		return "integer or string"
	case s.Format == "date-time":
		return "time"
	}
	return cmp.Or(s.Type, "any")
}

func limits(s schema) (all []string) {
	if slices.ContainsFunc(s.XValidations, func(v apiextensionsv1.ValidationRule) bool { return v.Rule == "self == oldSelf" }) {
		all = append(all, "immutable")
	}
	if s.Default != nil {
		all = append(all, "default "+literal(*s.Default))
	}
	if len(s.Enum) > 0 {
		var values []string
		for _, value := range s.Enum {
			values = append(values, literal(value))
		}
		all = append(all, "one of "+strings.Join(values, ", "))
	}
	bound := func(value *float64, exclusive bool, including, excluding string) {
		if exclusive {
			including = excluding
		}
		if value != nil {
			all = append(all, including+strconv.FormatFloat(*value, 'f', -1, 64))
		}
	}
	bound(s.Minimum, s.ExclusiveMinimum, "at least ", "above ")
	bound(s.Maximum, s.ExclusiveMaximum, "at most ", "below ")
	// A type has only one of these.
	if size := cmp.Or(s.MaxLength, s.MaxItems, s.MaxProperties); size != nil {
		all = append(all, fmt.Sprintf("up to %d %s", *size, map[string]string{"array": "items", "object": "entries", "string": "characters", "": "characters"}[s.Type]))
	}
	return all
}

func literal(value apiextensionsv1.JSON) string {
	var s string
	if json.Unmarshal(value.Raw, &s) != nil || s == "" {
		s = string(value.Raw)
	}
	return code(s)
}

// code escapes only |, which ends a cell even there; any other backslash would be shown.
func code(s string) string { return "`" + strings.ReplaceAll(s, "|", `\|`) + "`" }

var (
	markup      = regexp.MustCompile("`[^`]+`|[\\\\|<*_]")
	notInAnchor = regexp.MustCompile("[^a-z0-9_ -]")
)

// text returns one line on which only code spans are Markdown.
func text(s string) string {
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(s), " "), func(match string) string {
		if match[0] == '`' {
			return code(strings.Trim(match, "`"))
		}
		return `\` + match
	})
}

func anchor(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func link(title string) string { return "[" + title + "](#" + anchor(title) + ")" }
