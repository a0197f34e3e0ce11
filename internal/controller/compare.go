package controller

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Difference is one way in which an object is not as its spec says.
type Difference struct {
	Field string `json:"field"`
	// Has and Wants are in JSON. An entry that a list gains or loses has only one of them, and
	// a value that is secret or cannot be read has neither.
	Has   json.RawMessage `json:"has,omitempty"`
	Wants json.RawMessage `json:"wants,omitempty"`
}

type differences []Difference

func asJSON[V any](value V) json.RawMessage {
	data, _ := json.Marshal(value) // It is plain data.
	return data
}

func (d differences) fields() (names []string) {
	for _, difference := range d {
		if !slices.Contains(names, difference.Field) {
			names = append(names, difference.Field)
		}
	}
	return names
}

func (d differences) String() string { return strings.Join(d.fields(), ", ") }

// addIf adds a difference without its values.
func (d *differences) addIf(differs bool, field string) bool {
	if differs {
		*d = append(*d, Difference{Field: field})
	}
	return differs
}

// showIf adds a difference with its values, which must not be secret.
func showIf[V any](d *differences, differs bool, field string, want, has V) bool {
	if differs {
		*d = append(*d, Difference{field, asJSON(has), asJSON(want)})
	}
	return differs
}

// differs returns want if it is set and is not what the server has, and otherwise nil.
func differs[V comparable](d *differences, field string, want *V, has V) *V {
	if want == nil || !showIf(d, *want != has, field, *want, has) {
		return nil
	}
	return want
}

// overlay is differs for a request that must be sent whole.
func overlay[V comparable](d *differences, field string, want *V, has V) V {
	return ptr.Deref(differs(d, field, want, has), has)
}

// unlessAlike returns nil for a text that differs only in letter case, which the server does not keep.
func unlessAlike(want *string, has string) *string {
	if want != nil && strings.EqualFold(*want, has) {
		return nil
	}
	return want
}

// sameNames compares two sets of names without regard to letter case.
func sameNames(a, b []string) bool { return slices.Equal(lowerSet(a), lowerSet(b)) }

func lowerSet(names []string) (set []string) {
	for _, name := range names {
		set = append(set, strings.ToLower(name))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func stringsOf[S ~string](values []S) (plain []string) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}

// wantedText returns what the field that carries the marker should hold.
func wantedText(spec *string, has, marker string) *string {
	if spec != nil || !strings.Contains(has, marker) {
		return spec
	}
	return new(strings.TrimSpace(strings.ReplaceAll(has, marker, "")))
}

// wantedName returns the name that an object should have. A default, which is always
// lower-case, leaves the letter case unmanaged.
func wantedName[S ~string](spec S, resource client.Object, has string) string {
	switch {
	case spec != "":
		return string(spec)
	case strings.EqualFold(has, resource.GetName()):
		return has
	default:
		return resource.GetName()
	}
}

// digest stands for values that are not secret. It is stored in statuses, so what goes into
// it cannot change without a migration.
func digest(values ...any) string {
	data, _ := json.Marshal(values) // They are plain data.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// A plan is the writes that bring an object's lists in line, and the differences that call for them.
type plan struct {
	differences differences
	steps       []func(context.Context) error
}

// add adds the step if any difference calls for it.
func (p *plan) add(d differences, step func(context.Context) error) {
	if len(d) > 0 {
		p.differences, p.steps = append(p.differences, d...), append(p.steps, step)
	}
}

func gains(field, entry string) differences { return differences{{Field: field, Wants: asJSON(entry)}} }
func loses(field, entry string) differences { return differences{{Field: field, Has: asJSON(entry)}} }

func (p *plan) run(ctx context.Context) error {
	for _, step := range p.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
