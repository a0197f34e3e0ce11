package scenario

// A Kind is a kind of object that a population can have.
type Kind string

// A Mix gives each kind's weight.
type Mix map[Kind]float64
