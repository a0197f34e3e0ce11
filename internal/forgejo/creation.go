package forgejo

import (
	"context"
	"net/http"
)

// NewRepository is what a create can set.
type NewRepository struct {
	Name             string `json:"name"`
	Description      string `json:"description"`
	Private          bool   `json:"private"`
	Template         bool   `json:"template,omitempty"`
	DefaultBranch    string `json:"default_branch,omitempty"`
	AutoInit         bool   `json:"auto_init,omitempty"`
	Readme           string `json:"readme,omitempty"`
	License          string `json:"license,omitempty"`
	Gitignores       string `json:"gitignores,omitempty"`
	IssueLabels      string `json:"issue_labels,omitempty"`
	TrustModel       string `json:"trust_model,omitempty"`
	ObjectFormatName string `json:"object_format_name,omitempty"`
}

// A Copy is a new repository from a template.
type Copy struct {
	Owner           string `json:"owner"`
	Name            string `json:"name"`
	Description     string `json:"description"`
	Private         bool   `json:"private"`
	DefaultBranch   string `json:"default_branch,omitempty"`
	GitContent      bool   `json:"git_content"`
	Topics          bool   `json:"topics"`
	Labels          bool   `json:"labels"`
	Avatar          bool   `json:"avatar"`
	ProtectedBranch bool   `json:"protected_branch"`
}

// A Migration is a new repository from another server.
type Migration struct {
	Owner        string `json:"repo_owner"`
	Name         string `json:"repo_name"`
	Description  string `json:"description"`
	Private      bool   `json:"private"`
	CloneAddr    string `json:"clone_addr"`
	Service      string `json:"service"`
	AuthUsername string `json:"auth_username,omitempty"`
	AuthPassword string `json:"auth_password,omitempty"`
	AuthToken    string `json:"auth_token,omitempty"`
	Mirror       bool   `json:"mirror"`
	LFS          bool   `json:"lfs"`
	LFSEndpoint  string `json:"lfs_endpoint,omitempty"`
	Wiki         bool   `json:"wiki"`
	Issues       bool   `json:"issues"`
	Labels       bool   `json:"labels"`
	Milestones   bool   `json:"milestones"`
	PullRequests bool   `json:"pull_requests"`
	Releases     bool   `json:"releases"`

	AccessKeyID     string `json:"aws_access_key_id,omitempty"`
	SecretAccessKey string `json:"aws_secret_access_key,omitempty"`
}

var _ = fieldsOnlyWith[Migration](GiteaServices, "aws_access_key_id", "aws_secret_access_key")

// ServiceNeeds returns what a server must have to import from a kind of source, unless all have that.
// One that lacks it takes the source for plain Git, and does not say so.
func ServiceNeeds(service string) (_ Capability, limited bool) {
	c, limited := map[string]Capability{"forgejo": ForgejoServices, "pagure": PagureService, "codebase": GiteaServices, "codecommit": GiteaServices}[service]
	return c, limited
}

type repositoryFeatures struct {
	LFSDisabled bool `json:"lfs_disabled"`
}

var (
	createRepository     = define[NewRepository, Repository](http.MethodPost, "/orgs/{org}/repos")
	createUserRepository = define[NewRepository, Repository](http.MethodPost, "/admin/users/{username}/repos")
	generateRepository   = define[Copy, Repository](http.MethodPost, "/repos/{template_owner}/{template_repo}/generate")
	migrateRepository    = define[Migration, Repository](http.MethodPost, "/repos/migrate")
	getFeatures          = define[none, repositoryFeatures](http.MethodGet, "/settings/repository")
)

// HasLFS reports whether the server stores large files.
func (c *Client) HasLFS(ctx context.Context) (bool, error) {
	features, err := getFeatures.call(ctx, c, none{})
	return !features.LFSDisabled, err
}

// CreateRepository makes a repository in an organization.
func CreateRepository(org string, repo NewRepository) Write[Repository] {
	return createRepository.write(Creates, named(org, repo.Name), repo, org)
}

// CreateUserRepository makes a repository for a user.
func CreateUserRepository(user string, repo NewRepository) Write[Repository] {
	return createUserRepository.write(Creates, named(user, repo.Name), repo, user)
}

// GenerateRepository copies a template. The reply lacks some of what was copied.
func GenerateRepository(owner, template string, repo Copy) Write[Repository] {
	return generateRepository.write(Creates, named(repo.Owner, repo.Name), repo, owner, template)
}

// Migrate imports a repository, and waits for as long as ctx allows. The server carries
// on without its client, and leaves the repository behind if the import fails.
func Migrate(m Migration) Write[Repository] {
	return migrateRepository.write(Creates, named(m.Owner, m.Name), m).around(func(ctx context.Context, c *Client, w Write[Repository]) (Repository, error) {
		return w.send(context.WithValue(ctx, patientKey{}, true), c.concealing(m.AuthUsername, m.AuthPassword, m.AuthToken, m.AccessKeyID, m.SecretAccessKey))
	})
}
