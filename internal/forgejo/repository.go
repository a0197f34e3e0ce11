package forgejo

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// A Repository is as the server returns it.
type Repository struct {
	ID        int64     `json:"id"`
	Owner     Account   `json:"owner"`
	Name      string    `json:"name"`
	FullName  string    `json:"full_name"`
	CreatedAt time.Time `json:"created_at"`
	HTMLURL   string    `json:"html_url"`
	CloneURL  string    `json:"clone_url"`
	SSHURL    string    `json:"ssh_url"`
	Empty     bool      `json:"empty"`
	Fork      bool      `json:"fork"`
	Mirror    bool      `json:"mirror"`
	Topics    []string  `json:"topics"`
	Stars     int64     `json:"stars_count"`
	Forks     int64     `json:"forks_count"`
	// MirrorInterval is empty until a mirror has all its Git data.
	MirrorInterval string `json:"mirror_interval"`
	// MirrorUpdated is when a mirror last tried to pull. Whether that worked is not shown.
	MirrorUpdated time.Time `json:"mirror_updated"`
	// OriginalURL is the source of an import. It follows a mirror's address, and has no credentials.
	OriginalURL string `json:"original_url"`
	// ExternalTracker and ExternalWiki are set while a link takes the place of the built-in one.
	ExternalTracker *ExternalTracker `json:"external_tracker"`
	ExternalWiki    *ExternalWiki    `json:"external_wiki"`
	// InternalTracker is set while the built-in one is on.
	InternalTracker      *InternalTracker `json:"internal_tracker"`
	WikiBranch           string           `json:"wiki_branch"`
	GloballyEditableWiki bool             `json:"globally_editable_wiki"`

	Description     string `json:"description"`
	Website         string `json:"website"`
	Private         bool   `json:"private"`
	DefaultBranch   string `json:"default_branch"`
	Template        bool   `json:"template"`
	Archived        bool   `json:"archived"`
	HasIssues       bool   `json:"has_issues"`
	HasPullRequests bool   `json:"has_pull_requests"`
	HasWiki         bool   `json:"has_wiki"`
	HasProjects     bool   `json:"has_projects"`
	HasReleases     bool   `json:"has_releases"`
	HasPackages     bool   `json:"has_packages"`
	HasActions      bool   `json:"has_actions"`

	AllowMergeCommits             bool   `json:"allow_merge_commits"`
	AllowRebase                   bool   `json:"allow_rebase"`
	AllowRebaseExplicit           bool   `json:"allow_rebase_explicit"`
	AllowSquashMerge              bool   `json:"allow_squash_merge"`
	AllowFastForwardOnlyMerge     bool   `json:"allow_fast_forward_only_merge"`
	AllowRebaseUpdate             bool   `json:"allow_rebase_update"`
	DefaultDeleteBranchAfterMerge bool   `json:"default_delete_branch_after_merge"`
	DefaultAllowMaintainerEdit    bool   `json:"default_allow_maintainer_edit"`
	IgnoreWhitespaceConflicts     bool   `json:"ignore_whitespace_conflicts"`
	DefaultMergeStyle             string `json:"default_merge_style"`
	DefaultUpdateStyle            string `json:"default_update_style"`
	// These are nil if the server does not show them.
	AllowManualMerge      *bool `json:"allow_manual_merge"`
	AutodetectManualMerge *bool `json:"autodetect_manual_merge"`
}

// An InternalTracker is always sent whole, because the server turns off what an edit leaves out.
type InternalTracker struct {
	EnableTimeTracker                bool `json:"enable_time_tracker"`
	AllowOnlyContributorsToTrackTime bool `json:"allow_only_contributors_to_track_time"`
	EnableIssueDependencies          bool `json:"enable_issue_dependencies"`
}

// DefaultTracker is what the built-in tracker is given when it is turned on.
var DefaultTracker = InternalTracker{true, true, true}

// DefaultTrackerStyle is what an external tracker without a style has.
const DefaultTrackerStyle = "numeric"

// An ExternalTracker is always sent whole too.
type ExternalTracker struct {
	URL           string `json:"external_tracker_url"`
	Format        string `json:"external_tracker_format"`
	Style         string `json:"external_tracker_style"`
	RegexpPattern string `json:"external_tracker_regexp_pattern"`
}

// An ExternalWiki is a link.
type ExternalWiki struct {
	URL string `json:"external_wiki_url"`
}

var (
	_ = fieldsOnlyWith[Repository](ManualMergeShown, "allow_manual_merge", "autodetect_manual_merge")
	_ = fieldsOnlyWith[Repository](WikiSettings, "wiki_branch", "globally_editable_wiki")
	_ = fieldsOnlyWith[RepositoryEdit](WikiSettings, "wiki_branch", "globally_editable_wiki")
	_ = fieldsOnlyWith[Repository](UpdateStyle, "default_update_style")
	_ = fieldsOnlyWith[MergeEdit](UpdateStyle, "default_update_style")
)

// MergeStyleManual only records a merge that was made elsewhere.
const MergeStyleManual = "manually-merged"

// AllowsMergeStyle reports whether pull requests can be merged in this style, as far as the server shows.
func (r Repository) AllowsMergeStyle(style string) bool {
	return r.HasPullRequests && map[string]bool{
		"merge": r.AllowMergeCommits, "rebase": r.AllowRebase, "rebase-merge": r.AllowRebaseExplicit, "squash": r.AllowSquashMerge,
		"fast-forward-only": r.AllowFastForwardOnlyMerge, MergeStyleManual: r.AllowManualMerge == nil || *r.AllowManualMerge,
	}[style]
}

func (r Repository) identified() bool { return r.ID != 0 }

// A RepositoryEdit changes the fields that are not nil. It is not atomic.
type RepositoryEdit struct {
	Name            *string `json:"name,omitempty"`
	Description     *string `json:"description,omitempty"`
	Website         *string `json:"website,omitempty"`
	Private         *bool   `json:"private,omitempty"`
	DefaultBranch   *string `json:"default_branch,omitempty"`
	Template        *bool   `json:"template,omitempty"`
	Archived        *bool   `json:"archived,omitempty"`
	HasIssues       *bool   `json:"has_issues,omitempty"`
	HasPullRequests *bool   `json:"has_pull_requests,omitempty"`
	HasWiki         *bool   `json:"has_wiki,omitempty"`
	HasProjects     *bool   `json:"has_projects,omitempty"`
	HasReleases     *bool   `json:"has_releases,omitempty"`
	HasPackages     *bool   `json:"has_packages,omitempty"`
	HasActions      *bool   `json:"has_actions,omitempty"`
	MirrorInterval  *string `json:"mirror_interval,omitempty"`
	EnablePrune     *bool   `json:"enable_prune,omitempty"`
	// A tracker takes effect only with HasIssues, and a wiki's link only with HasWiki. Those alone bring back the built-in one.
	InternalTracker      *InternalTracker `json:"internal_tracker,omitempty"`
	ExternalTracker      *ExternalTracker `json:"external_tracker,omitempty"`
	ExternalWiki         *ExternalWiki    `json:"external_wiki,omitempty"`
	WikiBranch           *string          `json:"wiki_branch,omitempty"`
	GloballyEditableWiki *bool            `json:"globally_editable_wiki,omitempty"`
	MergeEdit
}

// A MergeEdit takes effect on Gitea only if HasPullRequests is sent too.
type MergeEdit struct {
	AllowMergeCommits             *bool   `json:"allow_merge_commits,omitempty"`
	AllowRebase                   *bool   `json:"allow_rebase,omitempty"`
	AllowRebaseExplicit           *bool   `json:"allow_rebase_explicit,omitempty"`
	AllowSquashMerge              *bool   `json:"allow_squash_merge,omitempty"`
	AllowFastForwardOnlyMerge     *bool   `json:"allow_fast_forward_only_merge,omitempty"`
	AllowRebaseUpdate             *bool   `json:"allow_rebase_update,omitempty"`
	DefaultDeleteBranchAfterMerge *bool   `json:"default_delete_branch_after_merge,omitempty"`
	DefaultAllowMaintainerEdit    *bool   `json:"default_allow_maintainer_edit,omitempty"`
	IgnoreWhitespaceConflicts     *bool   `json:"ignore_whitespace_conflicts,omitempty"`
	DefaultMergeStyle             *string `json:"default_merge_style,omitempty"`
	DefaultUpdateStyle            *string `json:"default_update_style,omitempty"`
	AllowManualMerge              *bool   `json:"allow_manual_merge,omitempty"`
	AutodetectManualMerge         *bool   `json:"autodetect_manual_merge,omitempty"`
}

type topics struct {
	Topics []string `json:"topics"`
}

type searchResults struct {
	OK   bool         `json:"ok"`
	Data []Repository `json:"data"`
}

func (r searchResults) identified() bool { return r.OK }

func (r searchResults) page(header http.Header) listPage[Repository] {
	return plainPage(r.Data, header)
}

// A File is one version of a file in a repository.
type File struct {
	SHA     string `json:"sha"`
	Content []byte `json:"content"`
}

func (f File) identified() bool { return f.SHA != "" }

type fileUpdate struct {
	File
	Message string `json:"message"`
}

type newOwner struct {
	NewOwner string `json:"new_owner"`
}

var (
	getRepository      = define[none, Repository](http.MethodGet, "/repos/{owner}/{repo}")
	getRepositoryByID  = define[none, Repository](http.MethodGet, "/repositories/{id}")
	searchRepositories = define[none, searchResults](http.MethodGet, "/repos/search?q={q}&includeDesc=true&sort=id&order=asc&"+paging)
	listRepositories   = define[none, searchResults](http.MethodGet, "/repos/search?sort=id&order=asc&"+paging).long()
	listOwned          = define[none, searchResults](http.MethodGet, "/repos/search?uid={uid}&exclusive=true&sort=id&order=asc&"+paging).long()
	listCommits        = define[none, []none](http.MethodGet, "/repos/{owner}/{repo}/commits?stat=false&verification=false&files=false&"+paging)
	getFile            = define[none, File](http.MethodGet, "/repos/{owner}/{repo}/contents/{filepath}")
	updateFile         = define[fileUpdate, none](http.MethodPut, "/repos/{owner}/{repo}/contents/{filepath}")
	setTopics          = define[topics, none](http.MethodPut, "/repos/{owner}/{repo}/topics")
	editRepository     = define[RepositoryEdit, Repository](http.MethodPatch, "/repos/{owner}/{repo}")
	transferRepository = define[newOwner, none](http.MethodPost, "/repos/{owner}/{repo}/transfer")
	deleteRepository   = define[none, none](http.MethodDelete, "/repos/{owner}/{repo}")
)

// Repository returns the repository of this name.
func (c *Client) Repository(ctx context.Context, owner, name string) (Repository, error) {
	return getRepository.call(ctx, c, none{}, owner, name)
}

// RepositoryByID returns a repository, whatever it is called now.
func (c *Client) RepositoryByID(ctx context.Context, id int64) (Repository, error) {
	return getRepositoryByID.call(ctx, c, none{}, decimal(id))
}

// SearchRepositories returns those with the text in their name or description, oldest first.
func (c *Client) SearchRepositories(ctx context.Context, text string) ([]Repository, error) {
	return collect(ctx, c, searchRepositories, searchResults.page, nil, text)
}

// Repositories returns all that the token can see, oldest first.
func (c *Client) Repositories(ctx context.Context) ([]Repository, error) {
	return collect(ctx, c, listRepositories, searchResults.page, nil)
}

// RepositoriesOf returns those of them that the user or organization with this id owns.
func (c *Client) RepositoriesOf(ctx context.Context, owner int64) ([]Repository, error) {
	return collect(ctx, c, listOwned, searchResults.page, nil, decimal(owner))
}

// RepositoryPage returns one page, counted from 1, of all that the token can see in
// the order of their ids, and how many there are in all. Items equal a single GET's.
func (c *Client) RepositoryPage(ctx context.Context, number int) ([]Repository, int, error) {
	page, header, err := listRepositories.exchange(ctx, c, none{}, []string{strconv.Itoa(number)})
	total, _ := totalOf(header)
	return page.Data, total, err
}

// HasOneCommit reports whether a repository has a single branch with a single commit.
func (c *Client) HasOneCommit(ctx context.Context, owner, name string) (bool, error) {
	branches, err := count(ctx, c, listBranches, owner, name)
	if err != nil || branches != 1 {
		return false, err
	}
	commits, err := count(ctx, c, listCommits, owner, name)
	return commits == 1, err
}

// File returns a file at the top of the default branch.
func (c *Client) File(ctx context.Context, owner, name, path string) (File, error) {
	return getFile.call(ctx, c, none{}, owner, name, path)
}

// UpdateFile commits new content for a file, unless it has changed since it had that SHA.
func UpdateFile(owner, name, path string, file File, message string) PlainWrite {
	return updateFile.write(Changes, named(owner, name), fileUpdate{file, message}, owner, name, path)
}

// SetTopics replaces a repository's topics.
func SetTopics(owner, name string, all []string) PlainWrite {
	return setTopics.write(Changes, named(owner, name), topics{append([]string{}, all...)}, owner, name)
}

// EditRepository changes a repository, and returns it as the server then reads it from its database.
func EditRepository(owner, name string, edit RepositoryEdit) Write[Repository] {
	return editRepository.write(Changes, named(owner, name), edit, owner, name)
}

// TransferRepository gives a repository to another owner, who may have to accept it first.
func TransferRepository(owner, name, to string) PlainWrite {
	return transferRepository.write(Transfers, named(owner, name), newOwner{to}, owner, name)
}

// DeleteRepository deletes a repository.
func DeleteRepository(owner, name string) PlainWrite {
	return deleteRepository.write(Deletes, named(owner, name), none{}, owner, name)
}
