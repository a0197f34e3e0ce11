package forgejo

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Version is a server's version.
type Version struct {
	Version string `json:"version"`
}

func (v Version) identified() bool { return v.Version != "" }

const flavourForgejo, flavourGitea = "Forgejo", "Gitea"

// Flavour returns "Forgejo" or "Gitea". Their version numbers overlap, so only Forgejo's suffix tells.
func (v Version) Flavour() string {
	if strings.Contains(v.Version, "+gitea-") {
		return flavourForgejo
	}
	return flavourGitea
}

// An Account is a user, or an organization seen as one.
type Account struct {
	ID      int64     `json:"id"`
	Login   string    `json:"login"`
	IsAdmin bool      `json:"is_admin"`
	HTMLURL string    `json:"html_url"`
	Created time.Time `json:"created"`

	FullName    string `json:"full_name"`
	Description string `json:"description"`
	// These are false unless a site admin asks.
	Active        bool `json:"active"`
	ProhibitLogin bool `json:"prohibit_login"`
}

// CanSignIn is true only if the account was read with a site admin's token.
func (a Account) CanSignIn() bool { return a.Active && !a.ProhibitLogin }

func (a Account) identified() bool { return a.ID != 0 }

// A Template is one of the server's sets of templates for new repositories.
type Template struct{ get endpoint[none, none] }

var (
	getVersion = define[none, Version](http.MethodGet, "/version")
	getSelf    = define[none, Account](http.MethodGet, "/user")
	getAccount = define[none, Account](http.MethodGet, "/users/{username}")

	// Licenses holds the licence templates.
	Licenses = Template{define[none, none](http.MethodGet, "/licenses/{name}")}
	// Gitignores holds the .gitignore templates.
	Gitignores = Template{define[none, none](http.MethodGet, "/gitignore/templates/{name}")}
)

// Version returns the server's version.
func (c *Client) Version(ctx context.Context) (Version, error) {
	return getVersion.call(ctx, c, none{})
}

// OwnAddress returns an address that the server is configured to give as its own. Unlike the links
// in its objects, it does not depend on how the server is reached. Only its errors have it.
func (c *Client) OwnAddress(ctx context.Context) (string, error) {
	_, err := c.RepositoryByID(ctx, 0)
	if failure, ok := errors.AsType[*Error](err); ok && failure.fromAPI {
		return failure.docs, nil
	}
	return "", err
}

// Self returns the account that the token belongs to.
func (c *Client) Self(ctx context.Context) (Account, error) { return getSelf.call(ctx, c, none{}) }

// Account returns a user or an organization; the reply does not say which. It is the
// only call that gives an organization's creation time.
func (c *Client) Account(ctx context.Context, name string) (Account, error) {
	return lookUp(ctx, c, getAccount, unshadowed(name))
}

// unshadowed spells the one name that is also a route, /users/search, so that it reaches its account.
// Routes mind letter case, and names do not.
func unshadowed(name string) string {
	if name == "search" {
		return "Search"
	}
	return name
}

// lookUp reads an account by its name. Forgejo tells only site admins why it answers 500, so a former name of a deleted
// organization has to be known by its being the only thing that fails. Nothing is removed on the word of such a token.
func lookUp[Out any](ctx context.Context, c *Client, e endpoint[none, Out], name string) (Out, error) {
	out, err := e.call(ctx, c, none{}, name)
	if blankFailure(err) == nil {
		return out, err
	}
	if _, err := c.Self(ctx); err != nil {
		return out, err
	}
	out, err = e.call(ctx, c, none{}, name)
	if failure := blankFailure(err); failure != nil {
		failure.markDangling()
	}
	return out, err
}

func blankFailure(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusInternalServerError && e.fromAPI && e.Message == "" {
		return e
	}
	return nil
}

// CheckTemplate returns nil if the server has a template of this name.
func (c *Client) CheckTemplate(ctx context.Context, set Template, name string) error {
	return set.get.do(ctx, c, none{}, name)
}
