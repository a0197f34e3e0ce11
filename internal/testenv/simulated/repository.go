package simulated

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// A repository has ids and numbers in place of pointers where it can: the garbage
// collector follows every one, on the cores of whatever is being measured.
type repository struct {
	id, owner int64
	createdAt int64 // in Unix seconds
	name      string
	settings
	merging merging
	sha256  bool

	// encoded is nil after a change, and is never written to. It shows the owner at ownerRevision.
	encoded       []byte
	ownerRevision int
	extra         *details
}

// details are what most repositories of a large server do without.
type details struct {
	attachments
	topics        []string
	collaborators []collaborator
	branchRules   []*branchRule
	tagRules      []*tagRule
	pushMirrors   []forgejo.PushMirror
	origin        origin
	git           gitData
	issues        []*issue
	units         units
}

func (repo *repository) details() *details {
	if repo.extra == nil {
		repo.extra = &details{}
	}
	return repo.extra
}

func (repo *repository) isEmpty() bool { return repo.extra == nil || len(repo.extra.git.branches) == 0 }

func (s *Server) repository(id int64) *repository {
	if id < 1 || id > int64(len(s.repos)) || s.repos[id-1].id == 0 {
		return nil
	}
	return &s.repos[id-1]
}

var (
	repositoryName         = regexp.MustCompile(`^[-.\w]{1,100}$`)
	reservedRepositoryName = regexp.MustCompile(`(?i)^(\.|\.\.|-)$|\.(git|wiki|rss|atom)$`)
)

func isRepositoryName(name string) bool {
	return repositoryName.MatchString(name) && !reservedRepositoryName.MatchString(name)
}

func (a *account) hold(repo *repository, name string) {
	repo.owner, repo.name, repo.encoded = a.ID, name, nil
	a.repoIDs.add(repo.id)
	a.repoNames[strings.ToLower(name)] = repo.id
	delete(a.formerRepoNames, strings.ToLower(name))
}

// vacate frees a repository's name, which redirects to it until another takes that.
func (a *account) vacate(repo *repository) {
	delete(a.repoNames, strings.ToLower(repo.name))
	a.formerRepoNames[strings.ToLower(repo.name)] = repo.id
}

func (a *account) release(repo *repository) {
	a.vacate(repo)
	a.repoIDs.remove(repo.id)
	for _, t := range a.teams {
		t.repoIDs.remove(repo.id)
	}
}

func (s *Server) createRepository(r *request, in forgejo.NewRepository) *reply {
	repo, refusal := s.addRepository(r.account, in)
	if refusal != nil {
		return refusal
	}
	return s.show(http.StatusCreated, repo)
}

// addRepository returns the new repository, or else the refusal.
func (s *Server) addRepository(owner *account, in forgejo.NewRepository) (*repository, *reply) {
	switch {
	case !isRepositoryName(in.Name):
		return nil, invalid("the repository's name is not allowed")
	case owner.repoNames[strings.ToLower(in.Name)] != 0:
		return nil, refuse(http.StatusConflict, "the repository's name is taken")
	}
	repo := repository{
		id: int64(len(s.repos) + 1), createdAt: now().Unix(), merging: defaultMerging, sha256: in.ObjectFormatName == "sha256",
		settings: settings{
			Description: in.Description, Private: in.Private, Template: in.Template, DefaultBranch: cmp.Or(in.DefaultBranch, "main"),
			HasIssues: true, HasPullRequests: true, HasWiki: true, HasProjects: true, HasReleases: true, HasPackages: true, HasActions: true,
		},
	}
	if in.AutoInit {
		if refusal := repo.initialize(in); refusal != nil {
			return nil, refusal
		}
	}
	owner.hold(&repo, in.Name)
	s.repos = append(s.repos, repo)
	s.repoIDs.add(repo.id)
	return s.repository(repo.id), nil
}

func (s *Server) getRepositoryByID(r *request) *reply {
	if repo := s.repository(r.number("id")); repo != nil {
		return s.show(http.StatusOK, repo)
	}
	return notFound()
}

func (s *Server) listRepositories(r *request) *reply {
	return s.showPage(r, r.account.repoIDs, "[", "]")
}

// searchRepositories answers in the order of the ids, whichever is asked for.
func (s *Server) searchRepositories(r *request) *reply {
	found := s.repoIDs
	if id, _ := strconv.ParseInt(r.URL.Query().Get("uid"), 10, 64); id != 0 {
		found = cmp.Or(s.accounts[id], &account{}).repoIDs
	}
	if text := strings.ToLower(r.URL.Query().Get("q")); text != "" {
		described := r.URL.Query().Get("includeDesc") == "true"
		found = slices.DeleteFunc(slices.Clone(found), func(id int64) bool {
			repo := s.repository(id)
			return !mentions(text, repo.name) && (!described || !mentions(text, repo.Description))
		})
	}
	return s.showPage(r, found, `{"ok":true,"data":[`, "]}")
}

type newOwner struct {
	Name string `json:"new_owner"`
}

// transferRepository never waits for the recipient, because a site admin asks.
func (s *Server) transferRepository(r *request, in newOwner) *reply {
	to := s.named(in.Name)
	switch {
	case to == nil:
		return notFound()
	case to.repoNames[strings.ToLower(r.repo.name)] != 0:
		return invalid(to.Login + " has a repository of this name")
	}
	r.account.release(r.repo)
	to.hold(r.repo, r.repo.name)
	r.repo.dismiss(to)
	return s.show(http.StatusAccepted, r.repo)
}

func (s *Server) deleteRepository(r *request) *reply {
	r.account.release(r.repo)
	delete(r.account.formerRepoNames, strings.ToLower(r.repo.name))
	s.repoIDs.remove(r.repo.id)
	s.releaseKeys(r.attachments().keys...)
	*r.repo = repository{}
	return done()
}
