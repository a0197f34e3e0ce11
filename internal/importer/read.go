package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// readers is how many requests are open at once.
const readers = 4

const (
	// listMemory is for each list of users, organizations or repositories, and objectListMemory for each list of one object.
	listMemory, objectListMemory = 256 << 20, 64 << 20
	// totalMemory is for the lists of all objects together.
	totalMemory = 1 << 30
	// maxTooLarge is how many lists are left out as too large. More than that are the fault of the server, and not of some objects.
	maxTooLarge = 10
)

// A server is what has been read of one.
type server struct {
	self    forgejo.Account
	version forgejo.Version
	users   []*user
	owners  []*owner
	// runners and hooks are those of the whole server.
	runners []forgejo.Runner
	hooks   []forgejo.Hook

	mu        sync.Mutex // guards the fields below
	omissions []Omission
	// size is that of the objects' lists, and tooLarge counts those that were left out.
	size, tooLarge int
}

// An owner is an organization, or a user who has repositories.
type owner struct {
	name string
	id   int64
	// admin says that it is a site admin, which only a site admin's token shows, and never in a repository.
	admin bool
	// organization is nil for a user.
	organization *forgejo.Organization
	teams        []forgejo.Team
	members      map[int64][]forgejo.Account // by team; a team is missing if they could not be read
	attachments
	applications []forgejo.Application
	repositories []*repository
}

type user struct {
	forgejo.User
	keys         []forgejo.Key
	gpgKeys      []forgejo.GPGKey
	tokens       []forgejo.Token
	hooks        []forgejo.Hook
	variables    []forgejo.ActionsVariable
	applications []forgejo.Application
}

type repository struct {
	forgejo.Repository
	teams         []forgejo.Team
	collaborators []collaborator
	branchRules   []forgejo.BranchProtection
	tagRules      []forgejo.TagProtection
	files         []v1alpha1.RepositoryFile
	attachments
}

type collaborator struct {
	forgejo.Account
	effective string
}

func byName(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

func read(ctx context.Context, api *forgejo.Client, opts Options) (_ *server, err error) {
	s := &server{}
	if s.self, err = api.Self(ctx); err != nil {
		return nil, err
	}
	if s.version, err = api.Version(ctx); err != nil {
		return nil, err
	}
	if len(opts.Owners) == 0 {
		err = s.listAll(ctx, api.WithListMemory(listMemory))
	}
	for _, name := range opts.Owners {
		if err == nil {
			err = s.listOwner(ctx, api.WithListMemory(listMemory), name)
		}
	}
	if err != nil {
		return nil, err
	}
	for name := range opts.Namespaces {
		if o := s.owner(name); o == nil || o.organization == nil {
			return nil, fmt.Errorf("--map-namespace names %s, which is not among the organizations to import; correct it", name)
		}
	}
	slices.SortFunc(s.users, func(a, b *user) int { return byName(a.Login, b.Login) })
	slices.SortFunc(s.owners, func(a, b *owner) int { return byName(a.name, b.name) })

	api = api.WithListMemory(objectListMemory)
	var steps []func(context.Context) error
	if len(opts.Owners) == 0 {
		steps = append(steps, func(ctx context.Context) error { return s.readGlobal(ctx, api) })
	}
	for _, u := range s.users {
		steps = append(steps, func(ctx context.Context) error { return s.readUser(ctx, api, u) })
	}
	if len(s.users) > 0 && !s.version.Has(forgejo.AdminTokenRoutes) {
		s.omissions = append(s.omissions, Omission{Object: "users", Field: "tokens", Reason: s.version.String() + " lists them only for a password"})
	}
	for _, o := range s.owners {
		if o.organization != nil {
			steps = append(steps, func(ctx context.Context) error { return s.readOrganization(ctx, api, o) })
		}
		slices.SortFunc(o.repositories, func(a, b *repository) int { return byName(a.Name, b.Name) })
		for _, repo := range o.repositories {
			steps = append(steps, func(ctx context.Context) error { return s.readRepository(ctx, api, repo, o.organization != nil, opts) })
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	done := 0
	for _, step := range steps {
		group.Go(func() error {
			if err := step(ctx); err != nil {
				return err
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			done++
			opts.Progress("reading users, organizations and repositories", done, len(steps))
			return nil
		})
	}
	return s, group.Wait()
}

func (s *server) owner(name string) *owner {
	if i := slices.IndexFunc(s.owners, func(o *owner) bool { return strings.EqualFold(o.name, name) }); i >= 0 {
		return s.owners[i]
	}
	return nil
}

// distinct drops what a list has twice, because something was added to an earlier page while it was read.
func distinct[T any](items []T, id func(T) int64) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(id(a), id(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return id(a) == id(b) })
}

func (s *server) listAll(ctx context.Context, api *forgejo.Client) error {
	if !s.self.IsAdmin {
		return fmt.Errorf("the token is that of %s, who is no site admin and cannot see the whole server; use an admin's, or name what to import with --owner", s.self.Login)
	}
	// Whatever owns a repository in this list is in those that follow.
	repos, err := api.Repositories(ctx)
	if err != nil {
		return err
	}
	organizations, err := api.Organizations(ctx)
	if err != nil {
		return err
	}
	users, err := api.Users(ctx)
	if err != nil {
		return err
	}
	for _, has := range distinct(users, func(user forgejo.User) int64 { return user.ID }) {
		s.users = append(s.users, &user{User: has})
	}
	byID := map[int64]*owner{}
	for _, org := range distinct(organizations, func(org forgejo.Organization) int64 { return org.ID }) {
		byID[org.ID] = &owner{name: org.Name, id: org.ID, organization: &org}
		s.owners = append(s.owners, byID[org.ID])
	}
	for _, repo := range repos {
		if byID[repo.Owner.ID] == nil {
			byID[repo.Owner.ID] = &owner{name: repo.Owner.Login, id: repo.Owner.ID}
			s.owners = append(s.owners, byID[repo.Owner.ID])
		}
		byID[repo.Owner.ID].repositories = append(byID[repo.Owner.ID].repositories, &repository{Repository: repo})
	}
	for _, user := range s.users {
		if o := byID[user.ID]; o != nil {
			o.admin = user.IsAdmin
		}
	}
	return nil
}

func (s *server) listOwner(ctx context.Context, api *forgejo.Client, name string) error {
	if s.owner(name) != nil {
		return nil
	}
	account, err := api.User(ctx, name)
	if forgejo.IsNotFound(err) || forgejo.IsRedirect(err) {
		return fmt.Errorf("the token sees no user or organization %q; correct --owner", name)
	} else if err != nil {
		return err
	}
	o := &owner{name: account.Login, id: account.ID, admin: account.IsAdmin}
	switch org, err := api.Organization(ctx, name); {
	case err == nil:
		o.organization = &org
	case !forgejo.IsNotFound(err):
		return err
	case s.self.IsAdmin:
		s.users = append(s.users, &user{User: account})
	default:
		s.omissions = append(s.omissions, Omission{Object: "user " + account.Login, Reason: "only a site admin's token can read a user in full; if this is a site admin, its repositories need the name in a policy's actAsAdmins"})
	}
	repos, err := api.RepositoriesOf(ctx, account.ID)
	for _, repo := range repos {
		o.repositories = append(o.repositories, &repository{Repository: repo})
	}
	s.owners = append(s.owners, o)
	return err
}
