package managed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// parents looks up the account or the repository that an object lives in. The server's routes go by
// the parent's name, so the parent is read first, and checked against its identity.
//
// The status records the parent too. The object can thus be deleted after the parent's resource is gone.
type parents struct {
	*guard
	// seen are the places that this reconcile has read.
	seen []*remote.Place
}

// Parent returns the parent in the status, whatever it is called now.
func (r *Request) Parent(ctx context.Context) (*remote.Place, error) {
	return r.parents.find(ctx, r.Status.Parent)
}

// moved reports whether the resource that the spec names now has another object than the recorded parent.
func (p *parents) moved() bool {
	wanted, recorded := p.wantedParent(), p.Status.Parent
	return p.declared.livesInParent() && wanted.ID != 0 && recorded != nil && !remote.Same(wanted, recorded.ID, recorded.CreatedAt.Time)
}

// wanted returns the parent that the spec names, if tenancy allows it. While the recorded parent
// exists, a remoteName goes on meaning that one, even if somebody else has the name by now.
func (p *parents) wanted(ctx context.Context) (at *remote.Place, err error) {
	if p.Owns() && !p.moved() {
		if at, err := p.find(ctx, p.Status.Parent); err == nil {
			return at, p.authorizePlace(at)
		} else if !problem.IsLost(err) {
			return nil, err
		}
	}
	switch {
	case p.declared.Owner != nil:
		at, err = p.wantedAccount(ctx)
	case p.declared.OnServer:
		at = p.server()
	default:
		at, err = p.wantedRepository(ctx)
	}
	if err == nil {
		err = p.authorizePlace(at)
	}
	if err == nil && !p.Owns() {
		p.Status.Parent = new(at.Parent)
	}
	return at, err
}

func (p *parents) server() *remote.Place {
	if i := slices.IndexFunc(p.seen, (*remote.Place).IsServer); i >= 0 {
		return p.seen[i]
	}
	return p.see(remote.ServerPlace(p.api.URL))
}

func (p *parents) wantedAccount(ctx context.Context) (*remote.Place, error) {
	owner := p.declared.Owner
	if i := slices.IndexFunc(p.seen, func(at *remote.Place) bool { return at.Kind == owner.Kind.Name && owner.Is(at.Owner) }); i >= 0 {
		return p.seen[i], nil
	}
	account, err := p.Confirm(ctx, owner)
	if err != nil {
		return nil, err
	}
	return p.see(remote.AccountPlace(owner.Kind.Name, account)), nil
}

func (p *parents) wantedRepository(ctx context.Context) (*remote.Place, error) {
	ref := p.kind.repository(p.Object)
	if ref == nil {
		return nil, fmt.Errorf("%s has no Declaration.Owner, and Kind.Repository gives no repository either; this is a bug", p.kind.Name)
	}
	at, err := p.repositoryByID(ctx, p.wantedParent())
	if problem.IsLost(err) {
		name := resource.Repository.WithKey(placement.Key(p.Object, ref))
		return nil, problem.Transient(v1alpha1.ReasonDependencyNotReady, "the repository of %s is no longer on the server; that resource's next resync tells more", name).On(name)
	}
	return at, err
}

// latest returns where the last create went: to a parent in the status, or else to the wanted one. With neither, it is absent.
func (p *parents) latest(ctx context.Context) (*remote.Place, error) {
	at, err := p.find(ctx, cmp.Or(p.Status.NextParent, p.Status.Parent))
	if problem.IsLost(err) && p.resolved.missing == nil {
		at, err = p.wanted(ctx)
	}
	if problem.IsMismatch(err) || problem.HasReason(err, v1alpha1.ReasonDependencyNotReady) {
		return nil, problem.ErrAbsent
	}
	return at, err
}

// find returns a parent that a status has recorded.
func (p *parents) find(ctx context.Context, known *v1alpha1.Parent) (*remote.Place, error) {
	if known == nil {
		return nil, problem.ErrAbsent
	}
	identity := remote.IdentityOf(known)
	switch known.Kind {
	case resource.Repository.Name:
		return p.repositoryByID(ctx, identity)
	case resource.InstanceKind:
		return p.server(), nil
	}
	if at := p.seenWith(identity); at != nil {
		return at, nil
	}
	account, err := p.Directory().AccountByID(ctx, known)
	if err != nil {
		return nil, err
	}
	if !remote.Same(identity, account.ID, account.Created) {
		return nil, p.mismatch("the id of " + known.RemoteName + " belongs to one that was created at another time")
	}
	return p.see(remote.AccountPlace(known.Kind, account)), nil
}

func (p *parents) repositoryByID(ctx context.Context, identity v1alpha1.RemoteIdentity) (*remote.Place, error) {
	if at := p.seenWith(identity); at != nil {
		return at, nil
	}
	repo, err := p.api.RepositoryByID(ctx, identity.ID)
	if err != nil {
		return nil, err
	}
	return p.seeRepository(ctx, identity, repo)
}

// seeRepository checks a repository against its identity, and finds out the kind of its owner.
func (p *parents) seeRepository(ctx context.Context, identity v1alpha1.RemoteIdentity, repo forgejo.Repository) (*remote.Place, error) {
	if !remote.Same(identity, repo.ID, repo.CreatedAt) {
		return nil, p.mismatch("the id of its repository belongs to one that was created at another time")
	}
	ownerKind, err := remote.KindOfOwner(ctx, p.api, repo, p.resolved.repository.Parent)
	if err != nil {
		return nil, err
	}
	return p.see(remote.RepositoryPlace(ownerKind, repo)), nil
}

func (p *parents) see(at *remote.Place) *remote.Place {
	p.seen = append(p.seen, at)
	return at
}

func (p *parents) seenWith(identity v1alpha1.RemoteIdentity) *remote.Place {
	if i := slices.IndexFunc(p.seen, func(at *remote.Place) bool { return remote.Same(identity, at.ID, at.CreatedAt.Time) }); i >= 0 {
		return p.seen[i]
	}
	return nil
}
