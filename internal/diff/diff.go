// Package diff describes how an object compares with its spec, and tells drift from an edit.
// The guard, the record, Events and forgefleet plan all work from a [Diff].
package diff

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A Difference is one way in which an object is not as its spec says.
type Difference struct {
	Field string `json:"field"`
	// Has and Wants are in JSON. An entry that a list gains or loses has only one of them, and
	// a value that is secret or cannot be read has neither.
	Has   json.RawMessage `json:"has,omitempty"`
	Wants json.RawMessage `json:"wants,omitempty"`
	Risk  Risk            `json:"risk,omitempty"`
	// SideEffect is what else the server does on this change, where the values alone do not explain the risk.
	SideEffect string `json:"sideEffect,omitempty"`
}

// Name is the field whose change is a rename.
const Name = "name"

// An Item is one managed value as the server has it, whether or not that is as the spec says.
type Item struct {
	Difference
	Differs bool
	// Entry tells several items of one field apart.
	Entry string
	// Listed means that the item is about whether a list has an entry.
	Listed bool
	// Withheld means that the value is not as the spec says, and is left so for now.
	Withheld bool
	// Spared has those who stay on a list only because one of its entries cannot be resolved.
	Spared []string
	// Deactivated is set for the item that stands for a whole list of users, and has those in it who are wanted and cannot sign in.
	Deactivated *[]string
	// Secret is the server's value, if that can be read but must not be shown.
	Secret *string
	// Exposes means that the difference makes a private repository public.
	Exposes bool
	// Rotates means that the difference is a credential which is due.
	Rotates bool
	// Hint is the usual reason why the server accepts a value and does not apply it.
	Hint string
}

// Is reports whether both are about one value. The spec and the server may differ in an entry's letter case.
func (i Item) Is(other Item) bool {
	return i.Field == other.Field && strings.EqualFold(i.Entry, other.Entry)
}

// Unreadable reports whether the server does not show the value, so that only the spec or a Secret can have changed.
func (i Item) Unreadable() bool { return i.Has == nil && i.Secret == nil && !i.Listed }

// A Diff is all that a comparison looked at, in order.
type Diff []Item

// Items returns the diff itself. A kind's changes get this method by embedding a Diff.
func (d Diff) Items() Diff { return d }

// Differs reports whether any item does.
func (d Diff) Differs() bool {
	return slices.ContainsFunc(d, func(item Item) bool { return item.Differs })
}

// Differing returns the items that differ.
func (d Diff) Differing() Diff {
	return slices.DeleteFunc(slices.Clone(d), func(item Item) bool { return !item.Differs })
}

// Differences returns what can be shown of the items that differ.
func (d Diff) Differences() (all []Difference) {
	for _, item := range d.Differing() {
		all = append(all, item.Difference)
	}
	return all
}

// Fields names the fields that differ.
func (d Diff) Fields() (names []string) {
	for _, item := range d {
		if item.Differs && !slices.Contains(names, item.Field) {
			names = append(names, item.Field)
		}
	}
	return names
}

// Without leaves out the items of these fields.
func (d Diff) Without(fields ...string) Diff {
	return slices.DeleteFunc(slices.Clone(d), func(item Item) bool { return slices.Contains(fields, item.Field) })
}

// String names the fields that differ.
func (d Diff) String() string { return strings.Join(d.Fields(), ", ") }

// Hint returns that of the first difference which has one.
func (d Diff) Hint() string {
	for _, item := range d {
		if item.Differs && item.Hint != "" {
			return item.Hint
		}
	}
	return ""
}

// Of returns the field's first item, to be changed in place, or nil.
func (d Diff) Of(field string) *Item {
	if i := slices.IndexFunc(d, func(item Item) bool { return item.Field == field }); i >= 0 {
		return &d[i]
	}
	return nil
}

// JSON returns plain data as an item has it.
func JSON[V any](value V) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is plain data.
	return bytes.TrimSpace(data.Bytes())
}
