package forgejo

import (
	"context"
	"net/http"
)

// A TreeEntry is a file, a link, a folder or a submodule in a commit.
type TreeEntry struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
	Size int64  `json:"size"`
	SHA  string `json:"sha"`
}

// IsFolder reports whether it is a folder.
func (e TreeEntry) IsFolder() bool { return e.Mode == "040000" }

// IsFile reports whether it is a regular file, executable or not.
func (e TreeEntry) IsFile() bool { return e.Mode == "100644" || e.Mode == "100755" }

type treePage struct {
	Entries []TreeEntry `json:"tree"`
	Total   int64       `json:"total_count"`
}

func (t treePage) page(http.Header) listPage[TreeEntry] {
	// A page past the end states no total.
	return listPage[TreeEntry]{t.Entries, int(t.Total), len(t.Entries) > 0}
}

// A FileEdit gives a file new content at Path, unless it has changed since it had its SHA. Without a SHA it adds a file that does not exist.
type FileEdit struct {
	File
	Path     string `json:"path"`
	FromPath string `json:"from_path,omitempty"`
}

// A Commit goes on top of a branch, by default the default branch. With NewBranch, only that new branch gets it.
type Commit struct {
	Branch    string `json:"branch,omitempty"`
	NewBranch string `json:"new_branch,omitempty"`
	Message   string `json:"message"`
}

type fileOperation struct {
	Operation string `json:"operation"`
	FileEdit
}

type commit struct {
	Commit
	Files []fileOperation `json:"files"`
}

var (
	getTree     = define[none, treePage](http.MethodGet, "/repos/{owner}/{repo}/git/trees/{sha}?recursive=true&page={page}").long()
	getFolder   = define[none, treePage](http.MethodGet, "/repos/{owner}/{repo}/git/trees/{sha}?page={page}").long()
	getBlob     = define[none, File](http.MethodGet, "/repos/{owner}/{repo}/git/blobs/{sha}")
	changeFiles = define[commit, none](http.MethodPost, "/repos/{owner}/{repo}/contents")
)

// Tree returns all that is at the top of the default branch.
func (c *Client) Tree(ctx context.Context, owner, name string) ([]TreeEntry, error) {
	return collect(ctx, c, getTree, treePage.page, nil, owner, name, "HEAD")
}

// Folder returns what is directly in a folder. It takes that folder's SHA, or a commit's for the top.
func (c *Client) Folder(ctx context.Context, repo Scope, sha string) ([]TreeEntry, error) {
	return collect(ctx, c, getFolder, treePage.page, nil, repo.segments(sha)...)
}

// Blob returns the version of a file that has this SHA.
func (c *Client) Blob(ctx context.Context, owner, name, sha string) (File, error) {
	return getBlob.call(ctx, c, none{}, owner, name, sha)
}

// CommitFiles makes one commit.
func CommitFiles(repo Scope, to Commit, edits []FileEdit) PlainWrite {
	request := commit{Commit: to}
	for _, edit := range edits {
		operation := fileOperation{"update", edit}
		if edit.SHA == "" {
			operation.Operation = "create"
		}
		request.Files = append(request.Files, operation)
	}
	return changeFiles.write(Changes, repo.itself(), request, repo.segments()...)
}

// EditFiles makes one commit on the default branch of a new copy of a template.
func EditFiles(owner, name string, edits []FileEdit, message string) PlainWrite {
	repo := Scope{owner, name}
	return CommitFiles(repo, Commit{Message: message}, edits).around(func(ctx context.Context, c *Client, w PlainWrite) (none, error) {
		if err := c.discoverBranches(ctx, repo); err != nil {
			return none{}, err
		}
		return w.send(ctx, c)
	})
}
