package simulated

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// An origin is where a migrated repository came from.
type origin struct {
	address string
	mirror  bool
	// interval is empty until a mirror has its Git data.
	interval string
	pulledAt time.Time
}

// migrate ends at once and contacts nobody. Every source has a README, but for those whose address contains "missing".
func (s *Server) migrate(_ *request, in forgejo.Migration) *reply {
	owner := s.named(in.Owner)
	address, allowed := remoteAddress(in.CloneAddr)
	switch {
	case owner == nil:
		return invalid("there is no such owner")
	case !allowed:
		return invalid("the address must be an http, https or git address")
	}
	repo, refusal := s.addRepository(owner, forgejo.NewRepository{Name: in.Name, Description: in.Description, Private: in.Private})
	if refusal != nil {
		return refusal
	}
	d := repo.details()
	d.origin = origin{address: address, mirror: in.Mirror}
	if in.Mirror {
		repo.HasPullRequests, repo.HasActions, repo.merging = false, false, merging{DefaultMergeStyle: defaultMerging.DefaultMergeStyle}
	}
	if strings.Contains(address, "missing") {
		// The empty repository stays, as on Gitea.
		return invalid("Migration failed: the source repository was not found")
	}
	repo.start(files{readmePath: "# Imported from " + address})
	if (in.Wiki || in.Releases) && !s.version.Has(forgejo.ImportKeepsUnits) {
		repo.HasWiki, repo.HasReleases = in.Wiki, in.Releases
	}
	if in.Mirror {
		d.origin.interval = defaultMirrorInterval.String()
	}
	return s.show(http.StatusCreated, repo)
}

func (s *Server) generate(r *request, in forgejo.Copy) *reply {
	// These are copies, because the template moves when the list of repositories grows.
	owner, template, source := s.named(in.Owner), r.repo.settings, *r.repo.details()
	switch {
	case !template.Template:
		return invalid("the repository is not a template")
	case !in.GitContent && !in.Topics && !in.Labels && !in.Avatar && !in.ProtectedBranch:
		return invalid("nothing is selected to be copied")
	case owner == nil:
		return notFound()
	}
	repo, refusal := s.addRepository(owner, forgejo.NewRepository{Name: in.Name, Description: in.Description, Private: in.Private, DefaultBranch: in.DefaultBranch})
	if refusal != nil {
		return refusal
	}
	d := repo.details()
	repo.DefaultBranch = cmp.Or(in.DefaultBranch, template.DefaultBranch)
	if tip := source.git.branches[template.DefaultBranch]; in.GitContent && tip != nil {
		// The README counts as listed in .gitea/template.
		copied := maps.Clone(tip.files)
		copied[readmePath] = strings.ReplaceAll(copied[readmePath], "$REPO_DESCRIPTION", in.Description)
		repo.start(copied)
	}
	// Gitea's reply lacks the topics, and the default branch unless that was asked for.
	view := s.view(repo, owner)
	view.DefaultBranch = in.DefaultBranch
	if in.Topics {
		d.topics = slices.Clone(source.topics)
	}
	if in.ProtectedBranch {
		d.branchRules = views(source.branchRules, (*branchRule).clone)
	}
	return created(view)
}

func (s *Server) convertMirror(r *request) *reply {
	origin := &r.repo.details().origin
	origin.mirror, origin.interval, r.repo.encoded = false, "", nil
	return s.show(http.StatusOK, r.repo)
}

// editMirror applies what an edit means to a pull mirror, or returns the refusal. The rest of the edit is saved by then.
func (repo *repository) editMirror(in forgejo.RepositoryEdit) *reply {
	if repo.extra == nil || !repo.extra.origin.mirror {
		return nil
	}
	if in.Archived != nil {
		repo.Archived = false
		return invalid("a mirror cannot be archived or unarchived")
	}
	if in.MirrorInterval == nil {
		return nil
	}
	interval, allowed := mirrorInterval(*in.MirrorInterval)
	switch {
	case repo.extra.origin.interval == "":
		return failed("the mirror does not exist")
	case !allowed:
		return invalid("the interval is malformed or too short")
	}
	repo.extra.origin.interval = interval
	return nil
}
