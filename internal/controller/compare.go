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

// differences collects the names of the fields that differ.
type differences []string

func (d *differences) addIf(differs bool, field string) bool {
	if differs && !slices.Contains(*d, field) {
		*d = append(*d, field)
	}
	return differs
}

// differs returns want if it is set and is not what the server has, and otherwise nil.
func differs[V comparable](d *differences, field string, want *V, has V) *V {
	if !d.addIf(want != nil && *want != has, field) {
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

// A plan is the writes that bring an object's lists in line, and the fields that call for them.
type plan struct {
	fields differences
	steps  []func(context.Context) error
}

func (p *plan) add(field string, step func(context.Context) error) {
	p.addAll(differences{field}, step)
}

// addAll adds the step if any field calls for it.
func (p *plan) addAll(fields differences, step func(context.Context) error) {
	for _, field := range fields {
		p.fields.addIf(true, field)
	}
	if len(fields) > 0 {
		p.steps = append(p.steps, step)
	}
}

func (p *plan) run(ctx context.Context) error {
	for _, step := range p.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
