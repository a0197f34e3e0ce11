package forgejo

import (
	"context"
	"net/http"
)

// A Branch is as the server returns it.
type Branch struct {
	Name      string `json:"name"`
	Protected bool   `json:"protected"`
	Commit    struct {
		ID string `json:"id"`
	} `json:"commit"`
}

func (b Branch) identified() bool { return b.Commit.ID != "" }

var (
	listBranches = define[none, []none](http.MethodGet, "/repos/{owner}/{repo}/branches?"+paging)
	getBranch    = define[none, Branch](http.MethodGet, "/repos/{owner}/{repo}/branches/{branch}")
)

// Branch returns the one of this name.
func (c *Client) Branch(ctx context.Context, repo Scope, name string) (Branch, error) {
	return getBranch.call(ctx, c, none{}, repo.segments(name)...)
}

// KnownBranch is [Client.Branch] for one that should exist.
func (c *Client) KnownBranch(ctx context.Context, repo Scope, name string) (Branch, error) {
	branch, err := c.Branch(ctx, repo, name)
	if !IsNotFound(err) {
		return branch, err
	}
	if err := c.discoverBranches(ctx, repo); err != nil {
		return branch, err
	}
	return c.Branch(ctx, repo, name)
}

// discoverBranches is for a new copy of a template, whose branch Gitea does not know until somebody lists the branches.
func (c *Client) discoverBranches(ctx context.Context, repo Scope) error {
	_, err := count(ctx, c, listBranches, repo.segments()...)
	return err
}
