// Package issuelabel keeps the labels of a repository or an organization in line with a list.
package issuelabel

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
)

const field = "labels"

// A List is one resource's labels, for the length of one reconcile.
type List struct {
	Request *managed.Request
	// Parent is the resource's object, and Scope how the server's routes name that.
	Parent managed.Object
	Scope  forgejo.Scope
	// HidesIssues means that a repository's list of issues may lack some, because a unit is off.
	HidesIssues bool
	Wanted      []v1alpha1.Label
	// Read, if set, returns the server's labels.
	Read func(context.Context) ([]forgejo.Label, error)
	// Spares, if set, reports whether a label stays although it is not wanted.
	Spares func(name string) bool
}

// Changes are the result of a comparison. The zero value changes nothing.
type Changes struct {
	diff.Diff
	list *List
	// writes has a label without an id if that is to be created.
	writes   []write
	removals []forgejo.Label
	// kept are the names of the unwanted labels that wait for consent.
	kept []string
	// needsConsent means that one of the removals loses data.
	needsConsent bool
	// unclear is why nothing was compared.
	unclear error
}

type write struct {
	label  forgejo.Label
	fields diff.Diff
}

// Compare reads the labels, and changes nothing.
func (l *List) Compare(ctx context.Context) (Changes, error) {
	c := Changes{Diff: diff.Diff{diff.Complete(field)}, list: l}
	if c.unclear = l.checkRenames(); c.unclear != nil {
		return c, nil //nolint:nilerr // It holds up only the labels, and Unmet reports it.
	}
	all, err := l.read(ctx)
	if err != nil {
		return c, err
	}
	matches, unwanted := l.match(all)
	for i, want := range l.Wanted {
		label, fields := compare(want, matches[i])
		if c.Diff = append(c.Diff, fields...); fields.Differs() {
			c.writes = append(c.writes, write{label, fields})
		}
	}
	uses := usage{List: l, all: all}
	for _, label := range unwanted {
		if l.Spares != nil && l.Spares(label.Name) {
			continue
		}
		if err := c.addUnwanted(ctx, &uses, label); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (l *List) read(ctx context.Context) ([]forgejo.Label, error) {
	if l.Read != nil {
		return l.Read(ctx)
	}
	return l.Request.API().Labels(ctx, l.Scope)
}

// IsAmong reports whether one of the server's labels is as wanted.
func IsAmong(want v1alpha1.Label, all []forgejo.Label) bool {
	return slices.ContainsFunc(all, func(has forgejo.Label) bool {
		_, d := compare(want, has)
		return !d.Differs()
	})
}

// checkRenames refuses a former name that the list still has, since the server cannot show which of the two a label of that name is.
func (l *List) checkRenames() error {
	for _, want := range l.Wanted {
		if slices.ContainsFunc(l.Wanted, func(other v1alpha1.Label) bool { return other.Name == want.RenamedFrom && other.Name != want.Name }) {
			return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.labels renames %q to %q, and has a label %[1]q too, so no label is changed; "+
				"apply that rename first, and remove its renamedFrom when you use the name again", want.RenamedFrom, want.Name)
		}
	}
	return nil
}

// match returns the server's label for each wanted one, or the zero value, and the labels that are left over.
// It takes the surest evidence first, for the whole list, and of several labels the oldest.
func (l *List) match(all []forgejo.Label) (matches, unwanted []forgejo.Label) {
	matches = make([]forgejo.Label, len(l.Wanted))
	unwanted = slices.SortedFunc(slices.Values(all), func(a, b forgejo.Label) int { return cmp.Compare(a.ID, b.ID) })
	known := l.Request.Comparer().Known
	for _, means := range []func(v1alpha1.Label, forgejo.Label) bool{
		func(want v1alpha1.Label, has forgejo.Label) bool { return has.Name == want.Name },
		func(want v1alpha1.Label, has forgejo.Label) bool { return has.Name == want.RenamedFrom },
		func(want v1alpha1.Label, has forgejo.Label) bool { return strings.EqualFold(has.Name, want.Name) },
		// Somebody has renamed it on the server.
		func(want v1alpha1.Label, has forgejo.Label) bool { return diff.Was(known, pathOf(want)+"id", has.ID) },
	} {
		for i, want := range l.Wanted {
			if matches[i].ID != 0 {
				continue
			}
			if at := slices.IndexFunc(unwanted, func(has forgejo.Label) bool { return means(want, has) }); at >= 0 {
				matches[i] = unwanted[at]
				unwanted = slices.Delete(unwanted, at, at+1)
			}
		}
	}
	return matches, unwanted
}

func pathOf(label v1alpha1.Label) string { return field + "[" + label.Name + "]." }

// compare returns the label as it should be.
func compare(want v1alpha1.Label, has forgejo.Label) (forgejo.Label, diff.Diff) {
	d, path, color := diff.Diff{diff.Keeps(field, want.Name)}, pathOf(want), PlainColor(want.Color)
	diff.Value(&d, false, path+"id", has.ID, has.ID)
	label := forgejo.Label{ID: has.ID, LabelSettings: forgejo.LabelSettings{
		Name:        diff.Overlay(&d, path+"name", &want.Name, has.Name),
		Color:       diff.Overlay(&d, path+"color", &color, PlainColor(has.Color)),
		Description: diff.Overlay(&d, path+"description", want.Description, has.Description),
		Exclusive:   diff.Overlay(&d, path+"exclusive", want.Exclusive, has.Exclusive),
		Archived:    diff.Overlay(&d, path+"archived", want.Archived, has.Archived),
	}}
	if has.ID == 0 {
		return label, diff.Diff{diff.Gains(field, want.Name)}
	}
	return label, d
}

// PlainColor returns a colour as the server shows it.
func PlainColor(color string) string { return strings.ToLower(strings.TrimPrefix(color, "#")) }

// loss tells a label from a wanted one of the same name by its id.
func (l *List) loss(label forgejo.Label) diff.Item {
	item := diff.Loses(field, label.Name)
	if slices.ContainsFunc(l.Wanted, func(want v1alpha1.Label) bool { return strings.EqualFold(want.Name, label.Name) }) {
		item.Entry += " #" + strconv.FormatInt(label.ID, 10)
	}
	return item
}

func (c *Changes) addUnwanted(ctx context.Context, uses *usage, label forgejo.Label) error {
	req, loss := c.list.Request, c.list.loss(label)
	if req.Observing() {
		c.Diff = append(c.Diff, loss)
		return nil
	}
	switch unused, err := uses.isUnused(ctx, label); {
	case err != nil:
		return err
	case unused:
		c.Diff, c.removals = append(c.Diff, loss), append(c.removals, label)
	case req.HasConsent(problem.RemoveLabels):
		c.Diff, c.removals, c.needsConsent = append(c.Diff, loss.With(diff.DestroysData)), append(c.removals, label), true
	default:
		c.Diff, c.kept = append(c.Diff, diff.Diff{loss}.Withhold()...), append(c.kept, strconv.Quote(label.Name))
	}
	return nil
}

// Unmet returns a problem while labels stay for want of consent.
func (c Changes) Unmet() error {
	if len(c.kept) == 0 {
		return c.unclear
	}
	return problem.Stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "%s has labels that spec.labels lacks, and that are or may be on issues or pull requests: %s; "+
		"add each to the list, give it a name that no label has yet with renamedFrom, or, to take it off those for good, %s",
		c.list.Scope, diff.Abridge(c.kept), problem.AskConsent(problem.RemoveLabels))
}

// Apply goes on past a label that the server turns down.
func (c Changes) Apply(ctx context.Context) error {
	var steps []func() error
	for _, w := range c.writes {
		steps = append(steps, func() error { return c.list.put(ctx, w) })
	}
	for _, label := range c.removals {
		steps = append(steps, func() error {
			return c.list.Request.Write(ctx, c.list.Parent, diff.Diff{c.list.loss(label)}, forgejo.DeleteLabel(c.list.Scope, label.ID))
		})
	}
	err := problem.Regardless(steps...)
	if err == nil && c.needsConsent {
		c.list.Request.UseUpConsent(problem.RemoveLabels)
	}
	return err
}

func (l *List) put(ctx context.Context, w write) error {
	if w.label.ID == 0 {
		made, err := managed.Send(ctx, l.Request, managed.Change{Object: l.Parent, Fields: w.fields}, forgejo.CreateLabel(l.Scope, w.label.LabelSettings))
		if err != nil || made.Archived == w.label.Archived {
			return err
		}
		w.label.ID = made.ID
	}
	return l.Request.Write(ctx, l.Parent, w.fields, forgejo.EditLabel(l.Scope, w.label))
}
