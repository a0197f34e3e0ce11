package managed

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// The view resolves references from the caches. This file checks them against the server.

// Confirm returns the account that a reference leads to. It must come before a write that goes by the account's name.
func (a *attempt) Confirm(ctx context.Context, r *reference.Reference) (forgejo.Account, error) {
	account, err := a.api.Account(ctx, r.RemoteName)
	if problem.NameIsFree(err) {
		return account, r.Missing()
	} else if err != nil {
		return account, err
	}
	return account, a.verify(ctx, r, account)
}

// Directory returns what finds an account that may have been renamed.
func (a *attempt) Directory() remote.Directory {
	roster := &a.engine.opts.Connections.Lists(a.api.URL, a.instance.Name).Roster
	return remote.Directory{API: a.api, Roster: roster, ServerTime: func() time.Time { return a.serverClock().Date }}
}

// verify checks the account that answered to a reference's name.
func (a *attempt) verify(ctx context.Context, r *reference.Reference, account forgejo.Account) error {
	if !r.Is(account) {
		return r.Missing()
	}
	if r.ID == 0 {
		// Users and organizations answer to the same routes, but are different things to tenancy.
		if kind, err := remote.KindOfAccount(ctx, a.api, account.Login); err != nil && !problem.NameIsFree(err) {
			return err
		} else if err != nil || kind != r.Kind.Name {
			return r.Missing()
		}
	}
	// While an account has a marker, the resource that decides on sharing it may not be found by its id yet.
	// And a user is made a site admin only as the marker goes.
	if marker.IsCreating(account.FullName+account.Description) && (!resource.Owning(r.Origin) || r.PolicyList == policy.ActAsUsers) {
		return beingCreated(r.Kind.Noun, account.Login).On(r.Need())
	}
	return a.checkAccountShared(r.Kind.Name, account).OrNil()
}

func beingCreated(noun, name string) *problem.Problem {
	return problem.Transient(v1alpha1.ReasonDependencyNotReady, "%s %s is still being created by its resource, whose status says more; this is retried", noun, name)
}

// Comparer returns what compares the resource's lists of references with the server's.
func (r *Request) Comparer() reference.Comparer {
	return reference.Comparer{Known: r.drift.Known(), CheckExists: r.checkEntryExists}
}

func (r *Request) checkEntryExists(ctx context.Context, entry *reference.Reference) error {
	// In a dry run, the server lacks what would be created first.
	if entry.Pending != nil || r.dryRun {
		return nil //nolint:nilerr // The entry carries its problem, and holds up no other.
	}
	name := entry.Kind.Called(entry.Name())
	if _, asked := r.ids[name]; !asked {
		if err := r.askForID(ctx, entry); err != nil {
			return err
		}
	}
	if id := r.ids[name]; id == 0 || entry.ID != 0 && id != entry.ID {
		entry.Pending = entry.Missing()
	}
	return nil
}

// CannotSignIn reports whether the check that an entry exists has shown a deactivated user.
func (r *Request) CannotSignIn(entry *reference.Reference) bool {
	return slices.Contains(r.barred, entry.Kind.Called(entry.Name()))
}

func (r *Request) askForID(ctx context.Context, entry *reference.Reference) error {
	name := entry.Kind.Called(entry.Name())
	if entry.Kind == resource.User {
		account, err := r.api.Account(ctx, entry.Name())
		if err != nil && !problem.NameIsFree(err) {
			return err
		}
		if r.ids[name] = account.ID; account.ID != 0 && !account.CanSignIn() && remote.SeesEverything(r.instance) {
			r.barred = append(r.barred, name)
		}
		return nil
	}
	teams, err := r.api.Teams(ctx, entry.Organization.RemoteName)
	if err != nil && !problem.NameIsFree(err) {
		return err
	}
	r.ids[name] = 0
	for _, team := range teams {
		r.ids[resource.Team.Called(team.Name)] = team.ID
	}
	return nil
}

// CheckTemplateShared is CheckUserShared for a repository that is to be copied. One that no resource manages goes with
// its owner. The repository's resource can be in any shard and is not watched, so a refusal is retried with back-off.
func (a *attempt) CheckTemplateShared(ctx context.Context, repo forgejo.Repository) error {
	k := a.engine.kindNamed(resource.Repository.Name)
	claims, err := a.claimsOn(ctx, k, remote.Identity{ID: repo.ID, CreatedAt: repo.CreatedAt, Name: repo.FullName, URL: repo.HTMLURL})
	if err != nil {
		return err
	}
	var owners []client.Object
	for _, claim := range slices.DeleteFunc(claims, func(claim resource.Managed) bool { return !claim.Owns() || standard.IsGenerated(claim.Object) }) {
		owners = append(owners, claim.Object)
	}
	refusal := a.checkShared(k, owners...)
	if len(owners) == 0 {
		refusal = cmp.Or(a.checkAccountShared(resource.Organization.Name, repo.Owner), a.checkAccountShared(resource.User.Name, repo.Owner))
	}
	if refusal != nil {
		refusal.Class = problem.ClassTransient
	}
	return refusal.OrNil()
}
