package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// A place is where an object stands in a file.
type place struct {
	File string
	// first is the object's own line, and top the one from which its node's lines count.
	first, top int
	// node returns nil if the lines are unknown.
	node func() *yamlv3.Node
}

// placeOf does not keep the node, which takes many times the memory of its text. Only a mistake needs it again.
func placeOf(s source, node *yamlv3.Node) place {
	return place{File: s.file, top: s.top}.at(node, sync.OnceValue(func() *yamlv3.Node {
		node, _ := nodeOf(s.text) // It has been parsed before.
		return node
	}))
}

// at returns the place of a node in the same document. again finds that node anew.
func (p place) at(node *yamlv3.Node, again func() *yamlv3.Node) place {
	p.first, p.node = p.top, again
	if node != nil {
		p.first += node.Line - 1
	}
	return p
}

// Line returns the line of a field such as spec.teams[1].name, or else of the closest one above it that is there.
func (p place) Line(field string) int {
	if field == "" || p.node() == nil {
		return p.first
	}
	node := p.node()
	line := node.Line
	for step := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		label, next := child(node, step)
		if next == nil {
			break
		}
		node, line = next, label.Line
	}
	return p.top + line - 1
}

// child returns what is under a key or at an index, and the node on whose line that starts.
func child(node *yamlv3.Node, step string) (label, value *yamlv3.Node) {
	if node == nil {
		return nil, nil
	}
	if i, err := strconv.Atoi(step); err == nil && node.Kind == yamlv3.SequenceNode && i >= 0 && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	// Of two equal keys the last counts.
	for i := len(node.Content) - 2; i >= 0 && node.Kind == yamlv3.MappingNode; i -= 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

type piece struct {
	place
	data []byte
}

// A Document is one object, of any kind.
type Document struct {
	piece
	schema.GroupVersionKind
	Name string
}

// flatten adds the object, or the items of a list. depth counts the lists around it.
func (r *reader) flatten(p piece, node *yamlv3.Node, depth int) {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name json.RawMessage `json:"name"`
		} `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}
	_ = kjson.UnmarshalCaseSensitivePreserveInts(p.data, &head) // What has the wrong type is missed below, or found by Decode.
	if head.APIVersion == "" || head.Kind == "" {
		field := map[bool]string{true: "apiVersion", false: "kind"}[head.APIVersion == ""]
		r.note(fmt.Errorf("%s:%d: %s: is missing; add it, or keep this out of the manifests if it is no Kubernetes object", p.File, p.Line(field), field))
		return
	}
	if !strings.HasSuffix(head.Kind, "List") {
		name := string(head.Metadata.Name)
		_ = json.Unmarshal(head.Metadata.Name, &name) // A name that is no text is shown as it stands.
		r.documents = append(r.documents, Document{p, schema.FromAPIVersionAndKind(head.APIVersion, head.Kind), name})
		return
	}
	if depth == maxListDepth {
		r.note(fmt.Errorf("%s:%d: Lists are nested more than %d deep; put the objects into one", p.File, p.first, maxListDepth))
		return
	}
	list := p.place // The items must not keep the list's data alive.
	_, items := child(node, "items")
	itemsAgain := sync.OnceValue(func() *yamlv3.Node {
		_, items := child(list.node(), "items")
		return items
	})
	for i, item := range head.Items {
		at := list.at(itemOf(items, i), func() *yamlv3.Node { return itemOf(itemsAgain(), i) })
		if !r.count(source{file: p.File, top: at.first}) {
			return
		}
		r.flatten(piece{at, item}, itemOf(items, i), depth+1)
	}
}

func itemOf(items *yamlv3.Node, i int) *yamlv3.Node {
	_, item := child(items, strconv.Itoa(i))
	return item
}

// Errorf returns an error that names the file, the line, the object and the field.
func (d Document) Errorf(field, format string, args ...any) error {
	subject := strings.TrimSpace(fmt.Sprintf("%.100s %.300s", d.Kind, d.Name))
	return fmt.Errorf("%s:%d: %s: %s", d.File, d.Line(field), subject, strings.TrimPrefix(field+": "+fmt.Sprintf(format, args...), ": "))
}

// Decode returns the object with its schema's defaults, and without any status. Its errors quote no value.
func (d Document) Decode(scheme *runtime.Scheme) (client.Object, error) {
	empty, err := scheme.New(d.GroupVersionKind)
	obj, ok := empty.(client.Object)
	switch {
	case d.Version != v1alpha1.GroupVersion.Version && d.Group == v1alpha1.GroupVersion.Group:
		return nil, d.Errorf("apiVersion", "must be %s", v1alpha1.GroupVersion)
	case err != nil || !ok:
		return nil, d.Errorf("kind", "is not one of %s; check its spelling", d.GroupVersion())
	case len(d.data) > maxObject:
		return nil, d.Errorf("", "is larger than the %d MiB that Kubernetes takes; make it smaller", maxObject>>20)
	}
	data, problems := conform(d.Kind, d.data)
	if len(problems) == 0 {
		problems = decodeStrictly(data, obj)
	}
	if len(problems) == 0 {
		problems = checkName(obj)
	}
	var errs []error
	for _, problem := range problems[:min(len(problems), maxMistakes)] {
		errs = append(errs, d.Errorf(problem.Field, "%s", problem.Message))
	}
	return obj, errors.Join(errs...)
}

// JSON returns the object as it was given. It must not be modified.
func (d Document) JSON() []byte { return d.data }

// Stub returns an object with only the name and the namespace of one that Decode refuses.
func (d Document) Stub(scheme *runtime.Scheme) client.Object {
	var head struct{ Metadata struct{ Namespace string } }
	_ = json.Unmarshal(d.data, &head) // What has the wrong type is left empty.
	empty, _ := scheme.New(schema.GroupVersionKind{Group: d.Group, Version: map[bool]string{true: "v1", false: v1alpha1.GroupVersion.Version}[d.Group == ""], Kind: d.Kind})
	obj, known := empty.(client.Object)
	if !known {
		obj = &metav1.PartialObjectMetadata{}
	}
	obj.SetName(d.Name)
	obj.SetNamespace(head.Metadata.Namespace)
	return obj
}

func decodeStrictly(data []byte, obj client.Object) (problems []Problem) {
	unknown, err := kjson.UnmarshalStrict(data, obj, kjson.DisallowUnknownFields)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		got, _, _ := strings.Cut(mismatch.Value, " ")
		return []Problem{{strings.TrimPrefix(mismatch.Field, "ObjectMeta."), fmt.Sprintf("cannot be a %s; put quotes around a text", got)}}
	} else if err != nil {
		return []Problem{{"", err.Error()}}
	}
	for _, err := range unknown {
		if field, ok := errors.AsType[kjson.FieldError](err); ok {
			problems = append(problems, Problem{field.FieldPath(), "is not a field; check its spelling and its indentation"})
		}
	}
	return problems
}
