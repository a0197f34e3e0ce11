package simulated

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// settings have the same names in an edit and in a reply.
type settings struct {
	Description     string `json:"description"`
	Website         string `json:"website"`
	DefaultBranch   string `json:"default_branch"`
	Private         bool   `json:"private"`
	Template        bool   `json:"template"`
	Archived        bool   `json:"archived"`
	HasIssues       bool   `json:"has_issues"`
	HasPullRequests bool   `json:"has_pull_requests"`
	HasWiki         bool   `json:"has_wiki"`
	HasProjects     bool   `json:"has_projects"`
	HasReleases     bool   `json:"has_releases"`
	HasPackages     bool   `json:"has_packages"`
	HasActions      bool   `json:"has_actions"`
}

// merging is the settings that exist only while pull requests are on.
type merging struct {
	DefaultMergeStyle             string `json:"default_merge_style"`
	AllowMergeCommits             bool   `json:"allow_merge_commits"`
	AllowRebase                   bool   `json:"allow_rebase"`
	AllowRebaseExplicit           bool   `json:"allow_rebase_explicit"`
	AllowSquashMerge              bool   `json:"allow_squash_merge"`
	AllowFastForwardOnlyMerge     bool   `json:"allow_fast_forward_only_merge"`
	AllowRebaseUpdate             bool   `json:"allow_rebase_update"`
	AllowManualMerge              bool   `json:"allow_manual_merge"`
	AutodetectManualMerge         bool   `json:"autodetect_manual_merge"`
	DefaultDeleteBranchAfterMerge bool   `json:"default_delete_branch_after_merge"`
	DefaultAllowMaintainerEdit    bool   `json:"default_allow_maintainer_edit"`
	IgnoreWhitespaceConflicts     bool   `json:"ignore_whitespace_conflicts"`
}

var defaultMerging = merging{
	DefaultMergeStyle: "merge", AllowMergeCommits: true, AllowRebase: true, AllowRebaseExplicit: true,
	AllowSquashMerge: true, AllowFastForwardOnlyMerge: true, AllowRebaseUpdate: true,
}

func (s *Server) editRepository(r *request, in forgejo.RepositoryEdit) *reply {
	repo, before := r.repo, r.repo.settings
	if name := ptr.Deref(in.Name, repo.name); name != repo.name {
		if holder := r.account.repoNames[strings.ToLower(name)]; !isRepositoryName(name) || holder != 0 && holder != repo.id {
			return invalid("the repository's name is not allowed or taken")
		}
		r.account.vacate(repo)
		r.account.hold(repo, name)
	}
	overlay(r, &repo.settings)
	if !repo.isEmpty() && repo.git().branches[repo.DefaultBranch] == nil {
		// A branch that does not exist is ignored.
		repo.DefaultBranch = before.DefaultBranch
	}
	if !repo.HasPullRequests {
		repo.merging = merging{DefaultMergeStyle: defaultMerging.DefaultMergeStyle}
	} else if in.HasPullRequests != nil {
		if !before.HasPullRequests {
			repo.merging = defaultMerging
		}
		overlay(r, &repo.merging)
	}
	repo.editUnits(in, before)
	repo.encoded = nil
	if refusal := repo.editMirror(in); refusal != nil {
		return refusal
	}
	return s.show(http.StatusOK, repo)
}

const maxTopics = 25

var topicName = regexp.MustCompile(`^[a-z0-9][-.a-z0-9]{0,34}$`)

type topicList struct {
	Topics []string `json:"topics"`
}

func setTopics(r *request, in topicList) *reply {
	topics := slices.Compact(slices.Sorted(slices.Values(views(in.Topics, strings.ToLower))))
	if len(topics) > maxTopics || slices.ContainsFunc(topics, func(topic string) bool { return !topicName.MatchString(topic) }) {
		return invalid("the topics are malformed or too many")
	}
	r.repo.details().topics, r.repo.encoded = topics, nil
	return done()
}
