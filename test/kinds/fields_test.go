package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// A step is one thing that must hold for a field, with a value that is not its default.
type step string

const (
	sent       step = "creating the resource sends the value"
	stored     step = "the server shows the value after the create"
	compared   step = "Observe reports a spec with another value"
	editSent   step = "an edit sends the value"
	editStored step = "the server shows the value after an edit"
	restored   step = "drift is reported and restored"
	imported   step = "the importer gives the value"
	adopted    step = "the imported resource is adopted without a write"
)

var steps = []step{sent, stored, compared, editSent, editStored, restored, imported, adopted}

// TestEveryField takes every spec field of every managed kind through all the steps, even those from
// which [exceptions] excuses it. An excused step must fail, so that an excuse cannot outlive its reason.
func TestEveryField(t *testing.T) {
	known := baselines{}
	var fields []*field
	for _, k := range managedKinds() {
		if !k.isReconciled(t) {
			t.Fatalf("no controller reconciles Forgejo%s; see TestEveryKind", k.name)
		}
		fields = append(fields, k.fields...)
	}
	for _, f := range fields {
		t.Run(f.String(), func(t *testing.T) {
			for _, problem := range f.problems(t, known) {
				t.Error(problem)
			}
		})
	}
	t.Run("exceptions", func(t *testing.T) { checkExceptions(t, fields, known) })
}

func (f *field) problems(t *testing.T, known baselines) (problems []string) {
	t.Helper()
	if f.values == [2]string{} {
		return []string{"the schema takes none of the texts in values_test.go; give the field values in exceptions_test.go"}
	}
	results := f.takeSteps(t, known)
	for _, s := range steps {
		switch reason, excused := f.excuses[s]; {
		case results[s] != nil && !excused:
			problems = append(problems, fmt.Sprintf("it is not true that %s: %v\nmend the kind, the client or the importer, or give the reason in exceptions_test.go", s, results[s]))
		case results[s] == nil && excused:
			problems = append(problems, fmt.Sprintf("exceptions_test.go says %q, but %s; remove the excuse", reason, s))
		}
	}
	switch {
	case f.steers != nil:
		problems = append(problems, f.steeringProblems(t)...)
	case f.excuses[sent] != "" && f.excuses[stored] != "":
		problems = append(problems, "nothing shows that the field has any effect; give it a probe in exceptions_test.go")
	}
	return problems
}

// baselines are the effects of creating resources that lack the field under test. Many fields share one.
type baselines map[string]effect

func (known baselines) of(t *testing.T, f *field) effect {
	t.Helper()
	value := ""
	if f.namesParent() {
		value = f.values[0]
	}
	key := asJSON(f.resource(value)) + strings.Join(f.fixtures(), " ")
	if _, ok := known[key]; !ok {
		f.try(t, value, func(x *trial) { known[key] = x.creation })
	}
	return known[key]
}

// takeSteps uses the field's second value, unless that turns out to be its default.
func (f *field) takeSteps(t *testing.T, known baselines) (results map[step]error) {
	t.Helper()
	baseline := known.of(t, f)
	f.try(t, f.values[1], func(x *trial) {
		if !x.createdLike(baseline) {
			results = x.takeSteps(baseline, f.values[1], f.values[0])
		}
	})
	if results == nil {
		f.try(t, f.values[0], func(x *trial) { results = x.takeSteps(baseline, f.values[0], f.values[1]) })
	}
	return results
}

// createdLike reports whether neither the requests nor the server show the second value, beyond what they show of the baseline.
func (x *trial) createdLike(baseline effect) bool {
	f := x.field
	word := f.word(f.values[1])
	return f.steers == nil && f.gained(baseline.sent, x.creation.sent, word) != nil && f.gained(baseline.shown, x.creation.shown, word) != nil
}

var errImmutable = errors.New("the schema forbids a change")

func (x *trial) takeSteps(baseline effect, value, other string) map[step]error {
	x.Helper()
	f, word := x.field, x.field.word(value)
	results := map[step]error{
		sent:   cmp.Or(f.gained(baseline.sent, x.creation.sent, word), x.contradicts(word)),
		stored: cmp.Or(x.creation.err, f.gained(baseline.shown, x.creation.shown, word)),
	}
	results[imported], results[adopted] = x.importAndAdopt(word, false)
	if f.immutable {
		results[compared], results[editSent], results[editStored], results[restored] = errImmutable, errImmutable, errImmutable, errImmutable
		return results
	}
	if f.prepareEdit != nil {
		f.prepareEdit(x)
	}
	results[compared] = x.observe(other)

	away := x.edit(other)
	// A team's level is imported as its units, and a unit that is left out gives no access.
	if isLevel := f.path[0] == "permission" || f.path[0] == "units"; cmp.Or(results[imported], results[adopted], away.err) == nil && f.steers == nil && !isLevel {
		// That value is as a rule the default, which only a strict import gives.
		if err := errors.Join(x.importAndAdopt(f.word(other), true)); err != nil {
			results[imported] = fmt.Errorf("with --strict: %w", err)
		}
	}
	back := x.edit(value)
	results[editSent] = cmp.Or(away.err, back.err, f.gained(away.sent, back.sent, word))
	results[editStored] = cmp.Or(away.err, back.err, f.gained(away.shown, back.shown, word))

	x.replay(away.writes)
	repair := x.resync()
	results[restored] = cmp.Or(repair.err, x.reportedDrift(), f.gained(away.shown, repair.shown, word))
	if results[restored] == nil {
		x.replay(away.writes)
		results[restored] = x.observe(value)
	}
	return results
}

// contradicts finds a flag that the first write sets the wrong way. A later write would hide that, although
// a private repository had been public in between.
func (x *trial) contradicts(word string) error {
	if x.field.schema.Type != "boolean" || len(x.creation.writes) == 0 {
		return nil
	}
	for fact := range sentIn(x.creation.writes[:1]) {
		if x.field.standsUnder(fact.key) && fact.value != word {
			return fmt.Errorf("%s has %s=%s", x.creation.writes[0], fact.key, fact.value)
		}
	}
	return nil
}
