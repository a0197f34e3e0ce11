package simulated

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// These are a few of the many that Gitea has.
var (
	licenses   = []string{"AGPL-3.0", "Apache-2.0", "BSD-3-Clause", "GPL-3.0", "MIT", "MPL-2.0"}
	gitignores = []string{"C", "Go", "Java", "Node", "Python", "Rust"}
)

// A named is all that is simulated of a template.
type named struct {
	Name string `json:"name"`
}

func getTemplate(names []string) handler {
	return func(r *request) *reply {
		if !slices.Contains(names, r.PathValue("name")) {
			return notFound()
		}
		return ok(named{r.PathValue("name")})
	}
}

// initialize makes the first commit, or returns the refusal.
func (repo *repository) initialize(in forgejo.NewRepository) *reply {
	if in.Readme != "" && in.Readme != "Default" {
		return refuse(http.StatusBadRequest, "there is no README template "+in.Readme)
	}
	if in.License != "" && !slices.Contains(licenses, in.License) {
		return failed("there is no licence template " + in.License)
	}
	for name := range strings.SplitSeq(in.Gitignores, ",") {
		if name != "" && !slices.Contains(gitignores, name) {
			return failed("there is no .gitignore template " + name)
		}
	}
	repo.start(files{readmePath: "# " + in.Name + "\n\n" + in.Description})
	return nil
}

const readmePath = "README.md"

func archived() *reply { return refuse(http.StatusLocked, "the repository is archived") }

func getFile(r *request) *reply {
	tip := r.repo.git().branches[cmp.Or(r.URL.Query().Get("ref"), r.repo.DefaultBranch)]
	if content, found := tip.contents()[r.PathValue("path")]; found {
		return ok(blobOf(content))
	}
	return notFound()
}

func updateFile(r *request, in forgejo.File) *reply {
	if _, found := r.repo.git().branches[r.repo.DefaultBranch].contents()[r.PathValue("path")]; !found && !r.repo.Archived {
		return notFound()
	}
	answer := commitFiles(r, fileEdits{Files: []fileEdit{{Operation: "update", FileEdit: forgejo.FileEdit{File: in, Path: r.PathValue("path")}}}})
	if answer.status == http.StatusCreated {
		return ok(struct{}{})
	}
	return answer
}

type fileEdit struct {
	Operation string `json:"operation"`
	forgejo.FileEdit
}

type fileEdits struct {
	forgejo.Commit
	Files []fileEdit `json:"files"`
}

func commitFiles(r *request, in fileEdits) *reply {
	git, from := r.repo.git(), cmp.Or(in.Branch, r.repo.DefaultBranch)
	parent, to := git.branches[from], cmp.Or(in.NewBranch, from)
	switch {
	case r.repo.Archived:
		return archived()
	case parent == nil && !r.repo.isEmpty():
		return notFound()
	case to != from && git.branches[to] != nil:
		return invalid("the branch exists")
	case !r.repo.takesPush(to, in.Files):
		return refuse(http.StatusForbidden, "user cannot commit to repo")
	}
	all := maps.Clone(parent.contents())
	for _, edit := range in.Files {
		if refusal := all.apply(edit); refusal != nil {
			return refusal
		}
	}
	if parent == nil {
		r.repo.DefaultBranch = to
	}
	git.add(to, parent, in.Message, all)
	r.repo.encoded = nil
	return created(struct{}{})
}

// apply returns the refusal, or nil.
func (all files) apply(edit fileEdit) *reply {
	from := cmp.Or(edit.FromPath, edit.Path)
	content, exists := all[from]
	switch _, parentIsFile := all[path.Dir(edit.Path)]; {
	case edit.Operation == "create" && (exists || parentIsFile || len(all.in(edit.Path)) > 0):
		return invalid("something has that path")
	case edit.Operation != "create" && (!exists || blobOf(content).SHA != edit.SHA):
		return invalid("the file has changed")
	}
	if delete(all, from); edit.Operation != "delete" {
		all[edit.Path] = string(edit.Content)
	}
	return nil
}
