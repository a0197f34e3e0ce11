package diff

// A Risk is what a reviewer must not overlook in a difference.
type Risk string

// The risks, as forgefleet plan spells them.
const (
	DestroysData Risk = "destroysData"
	WidensAccess Risk = "widensAccess"
)

// Flag gives the risk to those items of the fields that differ.
func (d Diff) Flag(risk Risk, fields ...string) {
	for i, item := range d {
		for _, field := range fields {
			if item.Differs && item.Field == field {
				d[i].Risk = risk
			}
		}
	}
}

// WidensIf flags a field that differs, if its wanted value gives more access than the present one.
func (d Diff) WidensIf(widens bool, field string) {
	if widens {
		d.Flag(WidensAccess, field)
	}
}

// With returns the item with a risk.
func (i Item) With(risk Risk) Item {
	i.Risk = risk
	return i
}

// Explain adds the side effect, if there is one, to a description of the difference.
func (d Difference) Explain(description string) string {
	if d.SideEffect == "" {
		return description
	}
	return description + " (" + d.SideEffect + ")"
}

// Withhold returns the items with their differences left as they are for now.
func (d Diff) Withhold() (withheld Diff) {
	for _, item := range d {
		item.Withheld, item.Differs = item.Withheld || item.Differs, false
		withheld = append(withheld, item)
	}
	return withheld
}
