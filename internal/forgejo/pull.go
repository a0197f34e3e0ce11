package forgejo

import (
	"context"
	"net/http"
)

// A PullRequest is as the server returns it.
type PullRequest struct {
	Number  int64  `json:"number"`
	HTMLURL string `json:"html_url"`
	State   string `json:"state"`
	Merged  bool   `json:"merged"`
	// MergeBase is the commit that its branch started from.
	MergeBase string   `json:"merge_base"`
	Base      PullSide `json:"base"`
	Head      PullSide `json:"head"`
}

func (p PullRequest) identified() bool { return p.Number != 0 }

// IsOpen reports whether it is neither merged nor closed.
func (p PullRequest) IsOpen() bool { return p.State == "open" }

// A PullSide is the branch that a pull request comes from or goes to.
type PullSide struct {
	Branch       string `json:"ref"`
	Commit       string `json:"sha"`
	RepositoryID int64  `json:"repo_id"`
}

// NewPullRequest is one between two branches of a repository.
type NewPullRequest struct {
	Head  string `json:"head"`
	Base  string `json:"base"`
	Title string `json:"title"`
	Body  string `json:"body"`
}

type pullState struct {
	State string `json:"state"`
}

var (
	listPulls  = define[none, []PullRequest](http.MethodGet, "/repos/{owner}/{repo}/pulls?state={state}&poster={poster}&"+paging)
	getPull    = define[none, PullRequest](http.MethodGet, "/repos/{owner}/{repo}/pulls/{index}")
	createPull = define[NewPullRequest, PullRequest](http.MethodPost, "/repos/{owner}/{repo}/pulls")
	editPull   = define[pullState, none](http.MethodPatch, "/repos/{owner}/{repo}/pulls/{index}")
)

// OpenPullRequests returns those that a user has opened in a repository.
func (c *Client) OpenPullRequests(ctx context.Context, repo Scope, poster string) ([]PullRequest, error) {
	return list(ctx, c, listPulls, repo.segments("open", poster)...)
}

// LatestClosedPullRequests returns one page of a user's that are merged or closed, the newest first.
func (c *Client) LatestClosedPullRequests(ctx context.Context, repo Scope, poster string) ([]PullRequest, error) {
	return listPulls.call(ctx, c, none{}, repo.segments("closed", poster, "1")...)
}

// PullRequest returns the one with this number.
func (c *Client) PullRequest(ctx context.Context, repo Scope, number int64) (PullRequest, error) {
	return getPull.call(ctx, c, none{}, repo.segments(decimal(number))...)
}

// OpenPullRequest makes one, unless one between those branches is open.
func OpenPullRequest(repo Scope, pull NewPullRequest) Write[PullRequest] {
	return createPull.write(Changes, repo.itself(), pull, repo.segments()...)
}

// ClosePullRequest closes one. The server keeps its commits.
func ClosePullRequest(repo Scope, number int64) PlainWrite {
	return editPull.write(Changes, repo.itself(), pullState{"closed"}, repo.segments(decimal(number))...)
}
