package issuelabel

import (
	"context"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// A usage finds out which labels are on an issue or a pull request.
type usage struct {
	*List
	// all are the parent's labels, and once withOwners is set those of a repository's organization too.
	all        []forgejo.Label
	withOwners bool
}

// isUnused asks the repository where that gives a true answer. The search through all of its owner's issues costs the server more.
func (u *usage) isUnused(ctx context.Context, label forgejo.Label) (bool, error) {
	api, owner := u.Request.API(), forgejo.Scope{Owner: u.Scope.Owner}
	if !u.Scope.IsRepository() || u.HidesIssues {
		return api.LabelIsUnused(ctx, owner, label)
	}
	if !u.withOwners {
		inherited, err := api.Labels(ctx, owner)
		if err != nil && !problem.IsAbsent(err) { // A user has none.
			return false, err
		}
		u.all, u.withOwners = slices.Concat(u.all, inherited), true
	}
	if slices.ContainsFunc(u.all, func(other forgejo.Label) bool {
		return other.ID != label.ID && strings.EqualFold(other.Name, label.Name)
	}) {
		return api.LabelIsUnused(ctx, owner, label)
	}
	return api.LabelIsUnused(ctx, u.Scope, label)
}
