package repository

import (
	"context"
	"crypto/sha1" //nolint:gosec // It is Git's name for a file's content.
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
)

const (
	filesField = "files"
	// commitSubject has none of the spec's text, in which the server would act on "closes #1".
	commitSubject = "Update the files that forgefleet manages"
)

// fileChanges are the result of comparing spec.files with the default branch. The zero value changes nothing.
type fileChanges struct {
	repo  *object
	items diff.Diff
	unmet error
	// status is what the resource's should be.
	status v1alpha1.FilesStatus

	// branch has no commit if the repository is empty.
	branch forgejo.Branch
	// due are the files that the branch lacks or has otherwise.
	due []dueFile
	// commits means that they go straight to the branch.
	commits bool
	proposal
}

type dueFile struct {
	v1alpha1.RepositoryFile
	// has and wants are the SHAs of its content. The first is empty for a file that is missing.
	has, wants string
}

func (f dueFile) editOver(sha string) forgejo.FileEdit {
	return forgejo.FileEdit{Path: string(f.Path), File: forgejo.File{SHA: sha, Content: []byte(f.Content)}}
}

// blobSHA uses the hash function that made the commit's id.
func blobSHA(content, commit string) string {
	blob := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	if len(commit) == 2*sha256.Size {
		return fmt.Sprintf("%x", sha256.Sum256(blob))
	}
	return fmt.Sprintf("%x", sha1.Sum(blob)) //nolint:gosec // As above.
}

func (o *object) compareFiles(ctx context.Context) (c fileChanges, err error) {
	if !o.req.Compares(filesPiece) {
		return c, nil
	}
	c.repo, c.status = o, ptr.Deref(o.obj.Status.Files.DeepCopy(), v1alpha1.FilesStatus{})
	if err := c.readPullRequest(ctx); err != nil {
		return c, err
	}
	if err := c.compareBranch(ctx); err != nil {
		return c, err
	}
	obstacle := o.checkTakesCommits()
	switch {
	case o.req.Observing():
	case obstacle != nil && len(c.due) > 0:
		c.withhold(obstacle)
	case obstacle != nil:
		c.status.PullRequest = nil // Not even that can be closed.
	case len(c.due) > 0 && (c.branch.Protected || o.spec.FileDelivery == v1alpha1.DeliverPullRequest):
		return c, c.compareProposal(ctx)
	default:
		c.commits = len(c.due) > 0
		c.withdrawProposal()
	}
	return c, nil
}

func (c *fileChanges) withhold(why error) { c.items, c.unmet = c.items.Withhold(), why }

func (o *object) checkTakesCommits() error {
	switch {
	case o.has.Mirror:
		return problem.Stalled(v1alpha1.ReasonInvalidSpec, "%s is a mirror, which takes no commits; put the files into its source, and leave out spec.files", o.has.FullName)
	case o.has.Archived && ptr.Deref(o.spec.Archived, true):
		return problem.Stalled(v1alpha1.ReasonRepositoryArchived, "%s is archived, and takes no commits; unarchive it, or make spec.files agree with it", o.has.FullName)
	default:
		return nil
	}
}

// compareBranch sends no request if every file is one that was only to be created.
func (c *fileChanges) compareBranch(ctx context.Context) (err error) {
	o, created := c.repo, c.status.Created
	var files []v1alpha1.RepositoryFile
	var paths []string
	c.status.Created = nil
	if len(o.req.Standards().Paused) > 0 {
		// A file that people have deleted must not come back when its standard is resumed.
		c.status.Created = slices.DeleteFunc(slices.Clone(created), func(path v1alpha1.FilePath) bool { return o.wantsFile(path) })
	}
	for _, file := range ptr.Deref(o.spec.Files, nil) {
		if file.Policy == v1alpha1.FileCreate && slices.Contains(created, file.Path) {
			c.status.Created = append(c.status.Created, file.Path)
		} else {
			files, paths = append(files, file), append(paths, string(file.Path))
		}
	}
	var found map[string]forgejo.TreeEntry
	c.branch.Name = ptr.Deref(o.spec.DefaultBranch, o.has.DefaultBranch)
	if len(files) > 0 && !o.has.Empty {
		name := c.branch.Name
		if c.branch, err = o.branch(ctx, name); problem.IsAbsent(err) {
			c.unmet = problem.Stalled(v1alpha1.ReasonNotApplied, "%s has no branch %q for spec.files; create it, or correct spec.defaultBranch", o.has.FullName, name)
			return nil
		} else if err != nil {
			return err
		}
		if found, err = o.filesAt(ctx, "default", c.branch.Commit.ID, paths); err != nil {
			return err
		}
		o.read.files = lookup{c.branch.Commit.ID, paths, found}
	}
	for _, file := range files {
		c.compareFile(file, found[string(file.Path)], paths)
	}
	slices.Sort(c.status.Created)
	return nil
}

func (o *object) wantsFile(path v1alpha1.FilePath) bool {
	return slices.ContainsFunc(ptr.Deref(o.spec.Files, nil), func(file v1alpha1.RepositoryFile) bool { return file.Path == path })
}

func (o *object) filesAt(ctx context.Context, role, commit string, paths []string) (map[string]forgejo.TreeEntry, error) {
	return o.req.Files().At(ctx, o.req.API(), listcache.Revision{Repository: &o.has, Role: role, Commit: commit}, paths)
}

func (c *fileChanges) compareFile(file v1alpha1.RepositoryFile, has forgejo.TreeEntry, others []string) {
	path, wants := string(file.Path), blobSHA(file.Content, c.branch.Commit.ID)
	folder := slices.IndexFunc(others, func(other string) bool { return len(path) > len(other) && path[:len(other)+1] == other+"/" })
	switch {
	case folder >= 0:
		c.unmet = problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.files has both %q and %q, which needs a folder of that name; remove one", others[folder], path)
	case has.SHA == "":
		c.items, c.due = append(c.items, diff.Gains(filesField, path)), append(c.due, dueFile{file, "", wants})
	case has.Path == path && file.Policy == v1alpha1.FileCreate:
		c.status.Created = append(c.status.Created, file.Path)
	case has.Path != path || !has.IsFile():
		c.unmet = problem.Stalled(v1alpha1.ReasonAlreadyExists, "%q in %s stands in the way of the file %q, and is never replaced; remove it, or choose another path",
			has.Path, c.repo.has.FullName, path)
	default:
		c.items = append(c.items, diff.Keeps(filesField, path))
		field := filesField + "[" + path + "].content"
		if diff.Value(&c.items, has.SHA != wants, field, describeBlob(wants), describeBlob(has.SHA)) {
			c.items.Of(field).Hint = "a path that .gitattributes gives to LFS holds only a pointer"
			c.due = append(c.due, dueFile{file, has.SHA, wants})
		}
	}
}

// describeBlob stands for content, which is neither read nor logged.
func describeBlob(sha string) string { return fmt.Sprintf("blob %.12s", sha) }

func (c *fileChanges) describe() {
	if c.repo == nil {
		return
	}
	if !c.items.Differs() {
		c.status.Sent = ""
	}
	c.repo.obj.Status.Files = nil
	if len(c.status.Created) > 0 || c.status.PullRequest != nil || c.status.Sent != "" {
		c.repo.obj.Status.Files = c.status.DeepCopy()
	}
}

// applyFiles compares once more, because the writes before it may have moved or protected the branch.
func (o *object) applyFiles(ctx context.Context) error {
	c, err := o.compareFiles(ctx)
	if err != nil {
		return err
	}
	defer c.describe()
	if c.status.Sent == c.wantedDigest() && o.req.RepeatsNotApplied() {
		// The server made something else of the last commit, and each resync would add another.
		return nil
	}
	if c.commits {
		if err := c.commit(ctx); err != nil {
			return err
		}
	}
	if err := c.applyProposal(ctx); err != nil {
		return err
	}
	c.status.Sent = c.wantedDigest()
	return nil
}

func (c *fileChanges) wantedDigest() string { return digest.Of(c.repo.spec.Files) }

func (c *fileChanges) edits() (all []forgejo.FileEdit) {
	for _, file := range c.due {
		all = append(all, file.editOver(file.has))
	}
	return all
}

func (c *fileChanges) commit(ctx context.Context) error {
	o := c.repo
	write := forgejo.CommitFiles(o.has.Scope(), forgejo.Commit{Branch: c.branch.Name, Message: commitSubject}, c.edits())
	err := o.req.Write(ctx, o, c.items.Without(pullRequestField), write)
	switch {
	case !o.has.Empty:
		return err
	case forgejo.IsForbidden(err):
		return problem.Stalled(v1alpha1.ReasonRefused, "%s is empty, so there is no branch for a pull request, and the server refuses the commit (%v); push a first commit", o.has.FullName, err)
	case err != nil:
		return err
	default:
		return o.reload(ctx)
	}
}
