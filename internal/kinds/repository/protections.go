package repository

import (
	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
)

func (o *object) server() forgejo.Version { return remote.VersionOf(o.req.Instance()) }

func (o *object) invalidPattern(field, pattern string, why error) error {
	return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.%s: %s cannot read the pattern %q (%v); correct it, and until then the protections that it may replace stay",
		field, o.server(), pattern, why)
}

// removal describes a protection that the spec does not have, and that goes now or stays for the time being.
func removal(field, name string, now bool) diff.Item {
	if now {
		return diff.Loses(field, name).With(diff.WidensAccess)
	}
	item := diff.Keeps(field, name)
	item.Withheld = true
	return item
}
