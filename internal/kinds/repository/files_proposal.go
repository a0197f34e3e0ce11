package repository

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/pattern"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// Files that may not be committed are proposed in one pull request, which the operator's account opens.
// A change of the spec is a further commit there. The API cannot rebase, so a pull request that would conflict, or that
// has a file which is no longer wanted, is closed and opened anew.
//
// Each has a branch of its own, and none is deleted: people may have added to it, and a moment after a branch is deleted the
// server closes every pull request from that name.

const (
	pullRequestField = "files.pullRequest"
	// proposalBranches starts the names of the branches. Its slash keeps them out of a protection for *.
	proposalBranches = "forgefleet-files/"

	proposalBody = "These files are managed by a ForgejoRepository, which is not ready until they are merged.\n\n" +
		"To change them, edit that resource or its ForgejoRepositoryStandard: this pull request is kept in line with it. " +
		"If you close it, it is not opened again for the same changes."
)

// A proposal is what has to happen to the pull request.
type proposal struct {
	// pull is nil if there is none.
	pull *forgejo.PullRequest
	// closes, opens and updates are carried out in this order.
	closes, opens bool
	updates       []forgejo.FileEdit
}

// readPullRequest reads the one that the status has.
func (c *fileChanges) readPullRequest(ctx context.Context) error {
	recorded := c.status.PullRequest
	if recorded == nil {
		return nil
	}
	pull, err := c.repo.req.API().PullRequest(ctx, c.repo.has.Scope(), recorded.Number)
	switch {
	case problem.IsAbsent(err):
		c.status.PullRequest = nil
	case err != nil:
		return err
	case pull.Merged:
		// A file that was to be created once has been, even if it is gone by now.
		for _, file := range recorded.Files {
			c.status.Created = append(c.status.Created, file.Path)
		}
		c.status.PullRequest = nil
	default:
		c.pull = &pull
	}
	return nil
}

func (c *fileChanges) isOpen() bool { return c.pull != nil && c.pull.IsOpen() }

func (c *fileChanges) need(step string) {
	c.items = append(c.items, diff.Gains(pullRequestField, step))
}

// isLeft reports whether a proposed file's standard has gone, or is paused. That is no order to close the pull request.
func (c *fileChanges) isLeft(file v1alpha1.ProposedFile) bool {
	return file.Standard != "" && !c.repo.wantsFile(file.Path)
}

// withdrawProposal is for files that need no pull request.
func (c *fileChanges) withdrawProposal() {
	if c.closes = c.isOpen() && !slices.ContainsFunc(c.status.PullRequest.Files, c.isLeft); c.closes {
		c.items = append(c.items, diff.Loses(pullRequestField, c.pull.HTMLURL))
	} else {
		c.status.PullRequest = nil
	}
}

func (c *fileChanges) digest() string {
	parts := []string{c.branch.Name}
	for _, file := range c.due {
		parts = append(parts, string(file.Path)+" "+file.has+" "+file.wants)
	}
	slices.Sort(parts)
	return digest.Of(parts)
}

// wasProposed reports whether the pull request on record has just the changes that are due.
func (c *fileChanges) wasProposed() bool {
	proposed := c.status.PullRequest.Files
	return c.pull.Base.Branch == c.branch.Name && len(proposed) == len(c.due) && !slices.ContainsFunc(c.due, func(file dueFile) bool {
		return !slices.ContainsFunc(proposed, func(p v1alpha1.ProposedFile) bool { return file.isAs(p) && p.From == file.has })
	})
}

func (f dueFile) isAs(proposed v1alpha1.ProposedFile) bool {
	return proposed.Path == f.Path && proposed.To == f.wants
}

func (c *fileChanges) record(pull forgejo.PullRequest) {
	c.status.PullRequest = &v1alpha1.FilesPullRequest{Number: pull.Number, URL: pull.HTMLURL}
	for _, file := range c.due {
		proposed := v1alpha1.ProposedFile{Path: file.Path, From: file.has, To: file.wants}
		if given := c.repo.effective.Giver(standard.Entry(standard.Files, string(file.Path))); given != nil {
			proposed.Standard = given.Standard
		}
		c.status.PullRequest.Files = append(c.status.PullRequest.Files, proposed)
	}
}

func (c *fileChanges) compareProposal(ctx context.Context) error {
	o := c.repo
	switch {
	case o.has.Empty:
		c.withhold(problem.Stalled(v1alpha1.ReasonNotApplied, "%s is empty, so there is no branch for a pull request; push a first commit, or leave out spec.fileDelivery", o.has.FullName))
		return nil
	case !o.takesMergeSettings():
		c.withhold(problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.files need a pull request, and those are off in %s; set spec.hasPullRequests: true", o.has.FullName))
		return nil
	case !c.isOpen() && o.has.HasPullRequests:
		if err := c.findOpen(ctx); err != nil {
			return err
		}
	}
	if c.isOpen() {
		return c.compareOpen(ctx)
	}
	if c.pull != nil && c.wasProposed() && !o.req.Conditions().IsNew(v1alpha1.AnnotationResync) {
		c.withhold(problem.Stalled(v1alpha1.ReasonPullRequestClosed, "the pull request for spec.files was closed without being merged (%s); "+
			"reopen it, make spec.files agree with the branch, or, to have another opened, set the annotation %s to any new value", c.pull.HTMLURL, v1alpha1.AnnotationResync))
		return nil
	}
	c.opens = true
	c.need("a new one")
	return nil
}

func (o *object) isProposal(pull forgejo.PullRequest) bool {
	return strings.HasPrefix(pull.Head.Branch, proposalBranches) && pull.Head.RepositoryID == o.has.ID
}

// findOpen finds a pull request that a crash has kept out of the status, or that an earlier resource left.
func (c *fileChanges) findOpen(ctx context.Context) error {
	o := c.repo
	open, err := o.req.API().OpenPullRequests(ctx, o.has.Scope(), o.req.Instance().Status.Account)
	if i := slices.IndexFunc(open, o.isProposal); i >= 0 {
		c.pull, c.status.PullRequest = &open[i], &v1alpha1.FilesPullRequest{Number: open[i].Number, URL: open[i].HTMLURL}
	}
	return err
}

func (c *fileChanges) compareOpen(ctx context.Context) error {
	recorded := c.status.PullRequest
	var paths []string
	for _, file := range recorded.Files {
		if !c.isLeft(file) {
			paths = append(paths, string(file.Path))
		}
	}
	for _, file := range c.due {
		paths = append(paths, string(file.Path))
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	head, err := c.repo.filesAt(ctx, "head", c.pull.Head.Commit, paths)
	if err != nil {
		return err
	}
	if stale, err := c.isStale(ctx, paths, head); err != nil || stale {
		c.closes, c.opens = true, true
		c.need("a new one in place of " + c.pull.HTMLURL)
		return err
	}
	for _, file := range c.due {
		has := head[string(file.Path)].SHA
		// Reviewers may edit what will be theirs anyway.
		if edited := file.Policy == v1alpha1.FileCreate && has != "" && slices.ContainsFunc(recorded.Files, file.isAs); has != file.wants && !edited {
			c.updates = append(c.updates, file.editOver(has))
		}
	}
	if len(c.updates) > 0 {
		c.need("a commit to " + c.pull.HTMLURL)
		return nil
	}
	c.record(*c.pull)
	c.withhold(problem.Waiting(v1alpha1.ReasonPullRequestOpen, "spec.files wait in a pull request; review and merge %s", c.pull.HTMLURL))
	return nil
}

// isStale reports whether merging the pull request could conflict, or would change a file that is not to be changed.
func (c *fileChanges) isStale(ctx context.Context, paths []string, head map[string]forgejo.TreeEntry) (bool, error) {
	if c.pull.Base.Branch != c.branch.Name {
		return true, nil
	}
	start, err := c.repo.filesAt(ctx, "merge base", c.pull.MergeBase, paths)
	return slices.ContainsFunc(paths, func(path string) bool {
		if i := slices.IndexFunc(c.due, func(file dueFile) bool { return string(file.Path) == path }); i >= 0 {
			return start[path].SHA != c.due[i].has
		}
		return start[path].SHA != head[path].SHA
	}), err
}

// change describes a write that leaves the default branch as it is.
func (c *fileChanges) change(step string) managed.Change {
	var paths []v1alpha1.FilePath
	for _, file := range c.due {
		paths = append(paths, file.Path)
	}
	change := managed.Change{Object: c.repo, Fields: diff.Sets(pullRequestField+"."+step, paths, nil)}
	if because := c.items.Without(pullRequestField); because.Differs() {
		change.Because = because
	}
	return change
}

func (c *fileChanges) send(ctx context.Context, step string, write forgejo.PlainWrite) error {
	_, err := managed.Send(ctx, c.repo.req, c.change(step), write)
	return err
}

func (c *fileChanges) applyProposal(ctx context.Context) error {
	repo := c.repo.has.Scope()
	if c.closes {
		if err := c.send(ctx, "close", forgejo.ClosePullRequest(repo, c.pull.Number)); err != nil {
			return err
		}
		c.status.PullRequest = nil
	}
	if c.opens {
		return c.open(ctx)
	}
	if len(c.updates) == 0 {
		return nil
	}
	err := c.send(ctx, "commit", forgejo.CommitFiles(repo, forgejo.Commit{Branch: c.pull.Head.Branch, Message: commitSubject}, c.updates))
	if err == nil {
		c.record(*c.pull)
	}
	return err
}

func (c *fileChanges) open(ctx context.Context) error {
	o := c.repo
	// From here on, a closed one that the status has must not pass for a refusal of this one.
	c.status.PullRequest = nil
	branch, err := c.prepareBranch(ctx)
	if err != nil {
		return err
	}
	request := forgejo.NewPullRequest{Head: branch, Base: c.branch.Name, Title: commitSubject, Body: proposalBody}
	pull, err := managed.Send(ctx, o.req, c.change("open"), forgejo.OpenPullRequest(o.has.Scope(), request))
	if err == nil {
		c.record(pull)
		o.req.Event(corev1.EventTypeNormal, "PullRequestOpened", "spec.files are proposed in %s", pull.HTMLURL)
	}
	return err
}

// prepareBranch returns a branch that starts at the default one, and has one commit for the files.
func (c *fileChanges) prepareBranch(ctx context.Context) (string, error) {
	api, repo := c.repo.req.API(), c.repo.has.Scope()
	closed, err := api.LatestClosedPullRequests(ctx, repo, c.repo.req.Instance().Status.Account)
	if err != nil {
		return "", err
	}
	var latest int64
	for _, pull := range closed {
		latest = max(latest, pull.Number)
	}
	// After a crash the name is the same, and the branch may be there already.
	name := fmt.Sprintf("%s%.8s", proposalBranches, digest.Of(latest, c.digest()))
	if _, err := api.Branch(ctx, repo, name); !problem.IsAbsent(err) {
		return name, err
	}
	err = c.send(ctx, "commit", forgejo.CommitFiles(repo, forgejo.Commit{Branch: c.branch.Name, NewBranch: name, Message: commitSubject}, c.edits()))
	if forgejo.IsSettled(err) {
		err = cmp.Or(c.repo.blameProtection(ctx, name), err)
	}
	return name, err
}

// blameProtection returns a problem if a rule covers a branch that the server has refused. Gitea's own answer is a server error.
func (o *object) blameProtection(ctx context.Context, branch string) error {
	rules, _ := o.req.API().BranchProtections(ctx, o.has.Owner.Login, o.has.Name) // The refusal itself will do then.
	var budget pattern.Budget
	budget.Refill()
	for _, rule := range rules {
		if covered, _ := budget.OfRule(o.server(), rule.RuleName); covered.Overlaps(pattern.Named(branch)) {
			if isOn(rule.EnablePush) && !isOn(rule.EnablePushWhitelist) && !isOn(rule.RequireSignedCommits) {
				return nil // Only the first rule counts, and it lets the commit through.
			}
			return problem.Stalled(v1alpha1.ReasonRefused, "the protection %q of %s covers the branch %s, which the pull request for spec.files needs and the server has refused; "+
				"put a rule for %s* before it that allows pushes", rule.RuleName, o.has.FullName, branch, proposalBranches)
		}
	}
	return nil
}
