package repository

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
)

// An allowList is who may do one thing under a protection. Being on it gives nobody access, so no policy has to name them.
type allowList struct{ users, teams *reference.List }

// newAllowList takes the start of the names of the two fields.
func newAllowList(obj metav1.Object, owner *reference.Reference, field string, users *[]v1alpha1.Reference, teams *[]v1alpha1.TeamReference) allowList {
	return allowList{reference.Users(obj, field+"Users", "", users), reference.Teams(obj, field+"Teams", owner, teams)}
}

// compare returns the names to send for each list, or nil for one that is unmanaged or as it should be.
func (l allowList) compare(ctx context.Context, lists reference.Comparer, d *diff.Diff, hasUsers, hasTeams []string) (users, teams []string, err error) {
	const hint = "it lists only users and teams that can write to the repository"
	if users, err = lists.CompareWhole(ctx, d, l.users, hasUsers, hint); err != nil {
		return nil, nil, err
	}
	teams, err = lists.CompareWhole(ctx, d, l.teams, hasTeams, hint)
	return users, teams, err
}

// namesAnybody reports whether either list has an entry.
func (l allowList) namesAnybody() bool { return hasEntries(l.users) || hasEntries(l.teams) }

func hasEntries(list *reference.List) bool { return list != nil && len(list.Entries) > 0 }

// field names the list that has entries.
func (l allowList) field() string {
	if hasEntries(l.users) {
		return l.users.Field
	}
	return l.teams.Field
}

// allowListComparer leaves out a name that cannot be looked up, as it does one that the server lacks. The protection is then only stricter.
func (o *object) allowListComparer() reference.Comparer {
	lists := o.req.Comparer()
	checkExists := lists.CheckExists
	lists.CheckExists = func(ctx context.Context, entry *reference.Reference) error {
		err := checkExists(ctx, entry)
		if err == nil && entry.Pending == nil && o.req.CannotSignIn(entry) {
			// Somebody who has left has most likely lost the access without which the server drops them from the list.
			entry.Pending = problem.Transient(v1alpha1.ReasonDependencyNotReady, "user %s cannot sign in, and is left out of a protection; take them out of the spec, or activate the user", entry.Name()).On(entry.Need())
		}
		if err == nil || endsAll(err) {
			return err
		}
		entry.Pending = problem.Of(err)
		return nil
	}
	return lists
}
