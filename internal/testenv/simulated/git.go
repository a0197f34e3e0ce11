package simulated

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// files are their contents by their paths.
type files map[string]string

type commit struct {
	id     string
	parent *commit
	files  files
}

type gitData struct {
	branches map[string]*commit
	commits  []*commit
}

func (repo *repository) git() *gitData { return &repo.details().git }

func (repo *repository) start(all files) {
	repo.git().add(repo.DefaultBranch, nil, "Initial commit", all)
}

func hash(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }

func blobOf(content string) forgejo.File {
	return forgejo.File{SHA: hash(fmt.Sprintf("blob %d\x00%s", len(content), content)), Content: []byte(content)}
}

func (g *gitData) add(branch string, parent *commit, message string, all files) {
	c := &commit{id: hash(fmt.Sprint(len(g.commits), message, all)), parent: parent, files: all}
	if g.branches == nil {
		g.branches = map[string]*commit{}
	}
	g.branches[branch], g.commits = c, append(g.commits, c)
}

// contents returns no files for no commit.
func (c *commit) contents() files {
	if c == nil {
		return files{}
	}
	return c.files
}

// history has the commit first.
func (c *commit) history() (all []*commit) {
	for ; c != nil; c = c.parent {
		all = append(all, c)
	}
	return all
}

// in returns what is in a folder, by the paths from there.
func (all files) in(folder string) files {
	inner := files{}
	for name, content := range all {
		if rest, within := strings.CutPrefix(name, folder+"/"); within {
			inner[rest] = content
		}
	}
	return inner
}

func (all files) sha() string { return hash(fmt.Sprint("tree ", all)) }

func (all files) entries(recursive bool) (entries []forgejo.TreeEntry) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry := forgejo.TreeEntry{Path: name, Mode: "100644", Size: int64(len(all[name])), SHA: blobOf(all[name]).SHA}
		if folder, _, nested := strings.Cut(name, "/"); nested && !recursive {
			entry = forgejo.TreeEntry{Path: folder, Mode: "040000", SHA: all.in(folder).sha()}
		}
		entries = append(entries, entry)
	}
	return slices.Compact(entries)
}

// folder takes a commit's id or a folder's SHA, and returns nil if there is no such thing.
func (g *gitData) folder(sha string) files {
	for _, c := range g.commits {
		if c.id == sha {
			return c.files
		}
		for name := range c.files {
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				if inner := c.files.in(dir); inner.sha() == sha {
					return inner
				}
			}
		}
	}
	return nil
}

func getTree(r *request) *reply {
	all := r.repo.git().folder(r.PathValue("sha"))
	if r.PathValue("sha") == "HEAD" && !r.repo.isEmpty() {
		all = r.repo.git().branches[r.repo.DefaultBranch].files
	}
	if all == nil {
		return refuse(http.StatusBadRequest, "there is no such tree")
	}
	entries := all.entries(r.URL.Query().Has("recursive"))
	return ok(struct {
		Entries []forgejo.TreeEntry `json:"tree"`
		Total   int                 `json:"total_count"`
	}{entries, len(entries)})
}

func getBlob(r *request) *reply {
	for _, c := range r.repo.git().commits {
		for _, content := range c.files {
			if blob := blobOf(content); blob.SHA == r.PathValue("sha") {
				return ok(blob)
			}
		}
	}
	return notFound()
}

func (repo *repository) branch(name string) (branch forgejo.Branch) {
	tip := repo.git().branches[name]
	branch.Name, branch.Protected, branch.Commit.ID = name, repo.ruleFor(name) != nil, tip.id
	return branch
}

// ruleFor knows only the globs that [path.Match] does, and **.
func (repo *repository) ruleFor(branch string) *branchRule {
	for _, rule := range repo.details().branchRules {
		if matches, _ := path.Match(rule.Name, branch); matches || rule.Name == "**" {
			return rule
		}
	}
	return nil
}

// takesPush goes by whether the rule allows any push, and by its unprotected files.
func (repo *repository) takesPush(branch string, edits []fileEdit) bool {
	rule := repo.ruleFor(branch)
	return rule == nil || rule.EnablePush || !slices.ContainsFunc(edits, func(edit fileEdit) bool {
		return !slices.Contains(strings.Split(rule.UnprotectedFilePatterns, ";"), edit.Path)
	})
}

func listBranches(r *request) *reply {
	return page(r, slices.Sorted(maps.Keys(r.repo.git().branches)), r.repo.branch)
}

func getBranch(r *request) *reply {
	if r.repo.git().branches[r.PathValue("name")] == nil {
		return notFound()
	}
	return ok(r.repo.branch(r.PathValue("name")))
}

type newBranch struct {
	Name string `json:"new_branch_name"`
}

func createBranch(r *request, in newBranch) *reply {
	branches := r.repo.git().branches
	switch {
	case r.repo.isEmpty():
		return notFound()
	case branches[in.Name] != nil:
		return refuse(http.StatusConflict, "the branch exists")
	}
	branches[in.Name] = branches[r.repo.DefaultBranch]
	return created(r.repo.branch(in.Name))
}

func listCommits(r *request) *reply {
	if r.repo.isEmpty() {
		return refuse(http.StatusConflict, "the repository is empty")
	}
	ref := cmp.Or(r.URL.Query().Get("sha"), r.repo.DefaultBranch)
	tip := r.repo.git().branches[ref]
	return page(r, tip.history(), func(c *commit) map[string]string { return map[string]string{"sha": c.id} })
}
