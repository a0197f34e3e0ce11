package simulated

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// An issue's number is its place in the repository's list, from 1. A pull request is one with a head.
type issue struct {
	labels []int64

	poster, head, base string
	// last is the head's commit at the time when it was closed or merged, and nil while it is open.
	last   *commit
	merged bool
}

func (pull *issue) tip(repo *repository) *commit {
	return cmp.Or(pull.last, repo.git().branches[pull.head])
}

func (pull *issue) close(repo *repository) { pull.last = pull.tip(repo) }

func (pull *issue) state() string {
	if pull.last != nil {
		return "closed"
	}
	return "open"
}

func (pull *issue) mergeBase(repo *repository) *commit {
	onBase, onHead := repo.git().branches[pull.base].history(), pull.tip(repo).history()
	return onHead[slices.IndexFunc(onHead, func(c *commit) bool { return slices.Contains(onBase, c) })]
}

func (s *Server) asPull(r *request, pull *issue) forgejo.PullRequest {
	repo := r.repo
	number := int64(slices.Index(repo.details().issues, pull) + 1)
	// As on Gitea, the head follows the branch even once the pull request is closed.
	head := cmp.Or(repo.git().branches[pull.head], pull.last)
	return forgejo.PullRequest{
		Number: number, HTMLURL: fmt.Sprintf("%s/%s/%s/pulls/%d", s.site, r.account.Login, repo.name, number), State: pull.state(), Merged: pull.merged,
		MergeBase: pull.mergeBase(repo).id,
		Base:      forgejo.PullSide{Branch: pull.base, Commit: repo.git().branches[pull.base].id, RepositoryID: repo.id},
		Head:      forgejo.PullSide{Branch: pull.head, Commit: head.id, RepositoryID: repo.id},
	}
}

func (s *Server) listPulls(r *request) *reply {
	if !r.repo.HasPullRequests {
		return notFound()
	}
	var found []*issue
	query := r.URL.Query()
	for _, pull := range slices.Backward(r.repo.details().issues) {
		if pull.head != "" && slices.Contains([]string{"all", pull.state()}, query.Get("state")) && cmp.Or(query.Get("poster"), pull.poster) == pull.poster {
			found = append(found, pull)
		}
	}
	return page(r, found, func(pull *issue) forgejo.PullRequest { return s.asPull(r, pull) })
}

func (s *Server) createPull(r *request, in forgejo.NewPullRequest) *reply {
	d := r.repo.details()
	switch {
	case !r.repo.HasPullRequests || d.git.branches[in.Head] == nil || d.git.branches[in.Base] == nil:
		return notFound()
	case slices.ContainsFunc(d.issues, func(pull *issue) bool { return pull.last == nil && pull.head == in.Head && pull.base == in.Base }):
		return refuse(http.StatusConflict, "such a pull request is open")
	}
	pull := &issue{poster: r.caller.Login, head: in.Head, base: in.Base}
	d.issues = append(d.issues, pull)
	return created(s.asPull(r, pull))
}

func withPull(handle func(*request, *issue) *reply) handler {
	return func(r *request) *reply {
		all, number := r.repo.details().issues, int(r.number("index"))
		if !r.repo.HasPullRequests || number < 1 || number > len(all) || all[number-1].head == "" {
			return notFound()
		}
		return handle(r, all[number-1])
	}
}

func editPull(r *request, pull *issue) *reply {
	var in forgejo.PullRequest
	if overlay(r, &in); in.IsOpen() {
		pull.last = nil
	} else {
		pull.close(r.repo)
	}
	return created(struct{}{})
}

// mergePull squashes, whatever the protections ask for.
func mergePull(r *request, pull *issue) *reply {
	git := r.repo.git()
	start, merged := pull.mergeBase(r.repo).files, maps.Clone(git.branches[pull.base].files)
	for name, content := range pull.tip(r.repo).files {
		if was, had := start[name]; had && was == content {
			continue
		}
		if pull.last != nil || merged[name] != start[name] && merged[name] != content {
			return refuse(http.StatusMethodNotAllowed, "the pull request is closed, or has a conflict")
		}
		merged[name] = content
	}
	pull.close(r.repo)
	pull.merged = true
	git.add(pull.base, git.branches[pull.base], "Merge", merged)
	return ok(struct{}{})
}
