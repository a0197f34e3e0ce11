package repository

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// Files that may not be committed are proposed in one pull request, which the operator's account opens from one branch.
// A change of the spec is a further commit there. The API cannot rebase, so a pull request that would conflict, or that
// has a file which is no longer wanted, is closed and opened anew.

const (
	pullRequestField = "files.pullRequest"
	proposalBranch   = "forgefleet/files"
	// proposalTrailer, with a digest, ends the message of each commit on that branch.
	proposalTrailer = "\n\nForgefleet-Proposal: "

	proposalBody = "These files are managed by a ForgejoRepository, which is not ready until they are merged.\n\n" +
		"To change them, edit that resource: this pull request is kept in line with it. " +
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
		c.status.Created, c.status.PullRequest = append(c.status.Created, recorded.Paths...), nil
	default:
		c.pull = &pull
	}
	return nil
}

func (c *fileChanges) isOpen() bool { return c.pull != nil && c.pull.IsOpen() }

func (c *fileChanges) need(step string) {
	c.items = append(c.items, diff.Gains(pullRequestField, step))
}

// withdrawProposal is for files that need no pull request.
func (c *fileChanges) withdrawProposal() {
	if c.closes = c.isOpen(); c.closes {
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

func (c *fileChanges) record(pull forgejo.PullRequest) {
	c.status.PullRequest = &v1alpha1.FilesPullRequest{Number: pull.Number, URL: pull.HTMLURL, Digest: c.digest()}
	for _, file := range c.due {
		c.status.PullRequest.Paths = append(c.status.PullRequest.Paths, file.Path)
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
	if c.pull != nil && c.status.PullRequest.Digest == c.digest() && !o.req.Conditions().IsNew(v1alpha1.AnnotationResync) {
		c.withhold(problem.Stalled(v1alpha1.ReasonPullRequestClosed, "the pull request for spec.files was closed without being merged (%s); "+
			"reopen it, make spec.files agree with the branch, or, to have another opened, set the annotation %s to any new value", c.pull.HTMLURL, v1alpha1.AnnotationResync))
		return nil
	}
	c.opens = true
	c.need("a new one")
	return nil
}

func (o *object) isProposal(pull forgejo.PullRequest) bool {
	return pull.Head.Branch == proposalBranch && pull.Head.RepositoryID == o.has.ID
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
	paths := diff.Strings(recorded.Paths)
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
		if edited := file.Policy == v1alpha1.FileCreate && has != "" && recorded.Digest == c.digest(); has != file.wants && !edited {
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

func (c *fileChanges) commitMessage() string { return commitSubject + proposalTrailer + c.digest() }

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
	err := c.send(ctx, "commit", forgejo.CommitFiles(repo, forgejo.Commit{Branch: proposalBranch, Message: c.commitMessage()}, c.updates))
	if err == nil {
		c.record(*c.pull)
	}
	return err
}

func (c *fileChanges) open(ctx context.Context) error {
	o := c.repo
	// From here on, a closed one that the status has must not pass for a refusal of this one.
	c.status.PullRequest = nil
	if err := c.prepareBranch(ctx); err != nil {
		return err
	}
	request := forgejo.NewPullRequest{Head: proposalBranch, Base: c.branch.Name, Title: commitSubject, Body: proposalBody}
	pull, err := managed.Send(ctx, o.req, c.change("open"), forgejo.OpenPullRequest(o.has.Scope(), request))
	if err == nil {
		c.record(pull)
		o.req.Event(corev1.EventTypeNormal, "PullRequestOpened", "spec.files are proposed in %s", pull.HTMLURL)
	}
	return err
}

// prepareBranch has the branch start at the default one, with one commit for the files.
func (c *fileChanges) prepareBranch(ctx context.Context) error {
	repo := c.repo.has.Scope()
	if leftover, err := c.repo.req.API().Branch(ctx, repo, proposalBranch); err == nil {
		if usable, err := c.clearLeftover(ctx, leftover); err != nil || usable {
			return err
		}
	} else if !problem.IsAbsent(err) {
		return err
	}
	err := c.send(ctx, "commit", forgejo.CommitFiles(repo, forgejo.Commit{Branch: c.branch.Name, NewBranch: proposalBranch, Message: c.commitMessage()}, c.edits()))
	if p := problem.Of(err); p != nil && forgejo.IsSettled(err) && !p.Outage {
		p.Message += "; the pull request for spec.files needs the branch " + proposalBranch + ", which no protection may close to the operator"
		return p
	}
	return err
}

// clearLeftover deletes the branch if that loses no work. It keeps one that a crash has left with the right commit, and reports that.
func (c *fileChanges) clearLeftover(ctx context.Context, leftover forgejo.Branch) (usable bool, _ error) {
	o := c.repo
	kept, err := o.keptByPullRequest(ctx, leftover.Commit.ID)
	switch message := leftover.Commit.Message; {
	case err != nil:
		return false, err
	case !kept && strings.HasPrefix(message, c.commitMessage()):
		return true, nil
	case !kept && !strings.HasPrefix(message, commitSubject+proposalTrailer):
		return false, problem.Stalled(v1alpha1.ReasonAlreadyExists, "the pull request for spec.files needs the branch %s, which has somebody else's commits in %s; rename or delete that branch",
			proposalBranch, o.has.FullName)
	default:
		return false, c.send(ctx, "deleteBranch", forgejo.DeleteBranch(o.has.Scope(), proposalBranch))
	}
}

// keptByPullRequest reports whether the commit is the last of the latest proposal, which keeps it when the branch is gone.
func (o *object) keptByPullRequest(ctx context.Context, commit string) (bool, error) {
	closed, err := o.req.API().LatestClosedPullRequests(ctx, o.has.Scope(), o.req.Instance().Status.Account)
	i := slices.IndexFunc(closed, o.isProposal)
	if i < 0 {
		return false, err
	}
	last, err := o.req.API().LastCommitOf(ctx, o.has.Scope(), closed[i].Number)
	return last == commit, err
}
