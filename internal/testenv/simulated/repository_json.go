package simulated

import (
	"encoding/json"
	"net/http"
	"time"
)

// repositoryJSON has every field that Gitea sends, also those that the operator skips:
// skipping them is part of its cost.
type repositoryJSON struct {
	ID       int64   `json:"id"`
	Owner    profile `json:"owner"`
	Name     string  `json:"name"`
	FullName string  `json:"full_name"`
	settings
	merging
	// These take the place of merging's, since not every server shows them.
	AllowManualMerge      *bool           `json:"allow_manual_merge,omitempty"`
	AutodetectManualMerge *bool           `json:"autodetect_manual_merge,omitempty"`
	Empty                 bool            `json:"empty"`
	Fork                  bool            `json:"fork"`
	Mirror                bool            `json:"mirror"`
	Size                  int             `json:"size"`
	Language              string          `json:"language"`
	LanguagesURL          string          `json:"languages_url"`
	HTMLURL               string          `json:"html_url"`
	URL                   string          `json:"url"`
	Link                  string          `json:"link"`
	SSHURL                string          `json:"ssh_url"`
	CloneURL              string          `json:"clone_url"`
	OriginalURL           string          `json:"original_url"`
	StarsCount            int             `json:"stars_count"`
	ForksCount            int             `json:"forks_count"`
	WatchersCount         int             `json:"watchers_count"`
	OpenIssuesCount       int             `json:"open_issues_count"`
	OpenPRCounter         int             `json:"open_pr_counter"`
	ReleaseCounter        int             `json:"release_counter"`
	CreatedAt             time.Time       `json:"created_at"`
	UpdatedAt             time.Time       `json:"updated_at"`
	ArchivedAt            time.Time       `json:"archived_at"`
	Permissions           json.RawMessage `json:"permissions"`
	HasCode               bool            `json:"has_code"`
	shownUnits
	ProjectsMode     string    `json:"projects_mode"`
	AvatarURL        string    `json:"avatar_url"`
	Internal         bool      `json:"internal"`
	MirrorInterval   string    `json:"mirror_interval"`
	ObjectFormatName string    `json:"object_format_name"`
	MirrorUpdated    time.Time `json:"mirror_updated"`
	Topics           []string  `json:"topics"`
	Licenses         []string  `json:"licenses"`
}

var adminPermissions = json.RawMessage(`{"admin":true,"push":true,"pull":true}`)

func (s *Server) encoded(repo *repository) []byte {
	if owner := s.accounts[repo.owner]; repo.encoded == nil || repo.ownerRevision != owner.revision {
		repo.encoded, repo.ownerRevision = encode(s.view(repo, owner)), owner.revision
	}
	return repo.encoded
}

func (s *Server) view(repo *repository, owner *account) *repositoryJSON {
	fullName, createdAt := owner.Login+"/"+repo.name, time.Unix(repo.createdAt, 0).UTC()
	site := s.site
	api := site + prefix + "/repos/" + fullName
	view := &repositoryJSON{
		ID: repo.id, Owner: owner.profile, Name: repo.name, FullName: fullName, settings: repo.settings, merging: repo.merging,
		URL: api, LanguagesURL: api + "/languages", HTMLURL: site + "/" + fullName,
		CloneURL: site + "/" + fullName + ".git", SSHURL: "git@" + host + ":" + fullName + ".git",
		Empty: repo.isEmpty(), CreatedAt: createdAt, UpdatedAt: createdAt, Permissions: adminPermissions, HasCode: true,
		ProjectsMode: "all", ObjectFormatName: "sha1", Topics: []string{}, Licenses: []string{},
	}
	// Gitea leaves these out of a repository's owner, even for a site admin.
	view.Owner.IsAdmin, view.Owner.Active, view.Owner.LoginName = false, false, ""
	view.showUnits(repo, s.version)
	if repo.sha256 {
		view.ObjectFormatName = "sha256"
	}
	if repo.extra != nil {
		view.Topics = append(view.Topics, repo.extra.topics...)
		view.OriginalURL, view.Mirror, view.MirrorInterval = repo.extra.origin.address, repo.extra.origin.mirror, repo.extra.origin.interval
		view.MirrorUpdated = repo.extra.origin.pulledAt
	}
	return view
}

func (s *Server) show(status int, repo *repository) *reply {
	return &reply{status: status, body: s.encoded(repo)}
}

// showPage joins the JSON of the requested page's repositories, between opening and closing.
func (s *Server) showPage(r *request, all idList, opening, closing string) *reply {
	items := views(window(r, all), func(id int64) []byte { return s.encoded(s.repository(id)) })
	size := len(opening) + len(items) + len(closing)
	for _, item := range items {
		size += len(item)
	}
	body := append(make([]byte, 0, size), opening...)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	return (&reply{status: http.StatusOK, body: append(body, closing...)}).of(len(all))
}
