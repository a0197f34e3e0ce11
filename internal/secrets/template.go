package secrets

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A Layout names the keys that a kind writes.
type Layout struct {
	// Kept keys are how the credential is found again, so no template may replace them.
	Kept   []string
	Others []string
}

func (l Layout) trial() map[string]string {
	data := map[string]string{}
	for _, key := range slices.Concat(l.Kept, l.Others) {
		data[key] = "trial"
	}
	return data
}

// Check returns the first thing that is wrong with the targets' labels and templates.
func (l Layout) Check(targets []v1alpha1.SecretTarget) error {
	for _, target := range targets {
		at := fmt.Sprintf("spec.secretTargets[%s]", target.Name)
		for _, key := range slices.Sorted(maps.Keys(target.Labels)) {
			if len(validation.IsQualifiedName(key)) > 0 || key == labelManagedBy {
				return fmt.Errorf("%s.labels: %.100q is no label that can be set; correct it", at, key)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(target.Templates)) {
			if len(validation.IsConfigMapKey(key)) > 0 {
				return fmt.Errorf("%s.templates: %.100q is no key of a Secret; use letters, digits, '-', '_' and '.'", at, key)
			} else if slices.Contains(l.Kept, key) {
				return fmt.Errorf("%s.templates: the key %s holds the credential itself; choose another", at, key)
			}
		}
		if _, err := render(target.Templates, l.trial()); err != nil {
			return fmt.Errorf("%s.%w", at, err)
		}
	}
	return nil
}

// fieldNames are the keys as a template spells them, where they differ.
var fieldNames = map[string]string{KeyClientID: "clientID", KeyClientSecret: "clientSecret", KeyPrivateKey: "sshPrivateKey", KeyPublicKey: "sshPublicKey"}

func fieldsOf(data map[string]string) map[string]string {
	fields := map[string]string{"host": hostOf(data[KeyURL])}
	for key, value := range data {
		if name, renamed := fieldNames[key]; renamed {
			key = name
		}
		fields[key] = value
	}
	return fields
}

// hostOf also takes Git's user@host:path.
func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	host, _, _ := strings.Cut(address[strings.Index(address, "@")+1:], ":")
	return host
}

// Tenants write the templates, and the operator runs them. They have no loops, and nothing in them can grow past maxValue.
const maxValue = 64 << 10

var errTooLong = fmt.Errorf("its value would be longer than %d KiB", maxValue>>10)

func bounded(convert func(string) string) func(...string) (string, error) {
	return func(parts ...string) (string, error) {
		size := 0
		for _, part := range parts {
			if size += len(part); size > maxValue {
				return "", errTooLong
			}
		}
		return convert(strings.Join(parts, "")), nil
	}
}

var functions = template.FuncMap{
	"print":  bounded(func(text string) string { return text }),
	"b64enc": bounded(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
	"toJson": bounded(func(text string) string {
		quoted, _ := json.Marshal(text) // A string always marshals.
		return string(quoted)
	}),
}

type boundedText struct{ text []byte }

func (b *boundedText) Write(more []byte) (int, error) {
	if len(b.text)+len(more) > maxValue {
		return 0, errTooLong
	}
	b.text = append(b.text, more...)
	return len(more), nil
}

// render returns the templates' values. Its errors quote no value.
func render(templates map[string]v1alpha1.SecretTemplate, data map[string]string) (map[string]string, error) {
	rendered, fields := map[string]string{}, fieldsOf(data)
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		var value boundedText
		t, err := template.New("").Funcs(functions).Parse(string(templates[key]))
		if err == nil {
			err = checkPlain(t, fields)
		}
		if err == nil {
			err = t.Execute(&value, fields)
		}
		if err != nil {
			return nil, fmt.Errorf("templates[%s]: %.200s; a template may use quoted text, the functions print, b64enc and toJson, and the fields .%s",
				key, strings.TrimPrefix(err.Error(), "template: :"), strings.Join(slices.Sorted(maps.Keys(fields)), ", ."))
		}
		rendered[key] = string(value.text)
	}
	return rendered, nil
}

func checkPlain(t *template.Template, fields map[string]string) error {
	if len(t.Templates()) > 1 {
		return errors.New("define cannot be used")
	}
	for _, node := range t.Root.Nodes {
		if !plain(node, fields) {
			return fmt.Errorf("%.80s cannot be used", node)
		}
	}
	return nil
}

func plain(node parse.Node, fields map[string]string) bool {
	all := func(nodes []parse.Node) bool {
		return !slices.ContainsFunc(nodes, func(child parse.Node) bool { return !plain(child, fields) })
	}
	switch node := node.(type) {
	case *parse.TextNode, *parse.StringNode:
		return true
	case *parse.ActionNode:
		return plain(node.Pipe, fields)
	case *parse.PipeNode:
		return len(node.Decl) == 0 && !slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return !all(command.Args) })
	case *parse.IdentifierNode:
		return functions[node.Ident] != nil
	case *parse.FieldNode:
		_, known := fields[node.Ident[0]]
		return known && len(node.Ident) == 1
	default:
		return false
	}
}
