package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// A fact describes one object, as "kind owner/name: details". The part before the colon is its
// subject, and has the names that renames leave alone. Resources and the server each give a list of facts.

func fact(kind, owner, name string, details ...any) string {
	return fmt.Sprintf("%s %s/%s: %s", kind, history.Base(owner), history.Base(name), strings.TrimSpace(fmt.Sprintln(append([]any{name}, details...)...)))
}

// dashed spells the name of an Actions secret or variable as that of its resource.
func dashed(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

func subjectOf(fact string) string {
	subject, _, _ := strings.Cut(fact, ":")
	return subject
}

// These are the server's JSON. They share no code with the operator's client.
type (
	account struct {
		ID                    int64
		Username, Description string
		FullName              string `json:"full_name"`
		collection            string
	}
	repository struct {
		ID                int64
		Name, Description string
		FullName          string `json:"full_name"`
		Owner             account
		Empty             bool
		Topics            []string
	}
	// An item is anything that lives in an account or a repository.
	item struct {
		ID                                    int64
		Name, Title, Description, Fingerprint string
		Active                                bool
		Config                                map[string]string
		Scopes                                []string
		ReadOnly                              bool     `json:"read_only"`
		BranchFilter                          string   `json:"branch_filter"`
		RedirectURIs                          []string `json:"redirect_uris"`
		Data                                  string
		RemoteAddress                         string `json:"remote_address"`
		RuleName                              string `json:"rule_name"`
		// KeyID is a text for a GPG key, and a number for a deploy key.
		KeyID json.RawMessage `json:"key_id"`
	}
)

// list reads every page. The path may have a query.
func list[T any](ctx context.Context, g *testenv.Gitea, path string) (all []T, _ error) {
	const size = 50
	if !strings.Contains(path, "?") {
		path += "?"
	}
	for number := 1; ; number++ {
		var (
			body json.RawMessage
			page struct{ Data []T }
		)
		if err := g.Call(ctx, http.MethodGet, fmt.Sprintf("%s&limit=%d&page=%d", path, size, number), "", &body); err != nil {
			return nil, err
		}
		// A search wraps its results.
		if json.Unmarshal(body, &page) != nil {
			if err := json.Unmarshal(body, &page.Data); err != nil {
				return nil, err
			}
		}
		if all = append(all, page.Data...); len(page.Data) < size {
			return all, nil
		}
	}
}

func accountsOf(ctx context.Context, g *testenv.Gitea) (map[int64]account, error) {
	accounts := map[int64]account{}
	for path, collection := range map[string]string{"/admin/users": "/admin/users", "/admin/orgs": "/orgs"} {
		listed, err := list[account](ctx, g, path)
		if err != nil {
			return nil, err
		}
		for _, a := range listed {
			if a.collection = collection; a.Username != g.Admin {
				accounts[a.ID] = a
			}
		}
	}
	return accounts, nil
}

// lasting is what tokens and keys keep in their names.
var lasting = regexp.MustCompile(` \(forgefleet-.*\)$`)

// A survey gathers a server's facts, and keeps the first error.
type survey struct {
	ctx    context.Context
	server *testenv.Gitea
	facts  []string
	err    error
}

func (s *survey) add(fact string) { s.facts = append(s.facts, fact) }

func (s *survey) items(path string) []item {
	items, err := list[item](s.ctx, s.server, path)
	s.err = cmp.Or(s.err, err)
	return items
}

func (s *survey) users(path string) (names []string) {
	users, err := list[account](s.ctx, s.server, path)
	s.err = cmp.Or(s.err, err)
	for _, user := range users {
		names = append(names, history.Base(user.Username))
	}
	return names
}

func inventory(ctx context.Context, g *testenv.Gitea) ([]string, error) {
	accounts, errAccounts := accountsOf(ctx, g)
	repositories, errRepositories := list[repository](ctx, g, "/repos/search")
	s := &survey{ctx: ctx, server: g, err: cmp.Or(errAccounts, errRepositories)}
	for _, a := range accounts {
		if a.collection == "/orgs" {
			s.organization(a)
		} else {
			s.user(a)
		}
	}
	for _, repo := range repositories {
		path := "/repos/" + repo.FullName
		var rules, labels []string
		for _, label := range s.items(path + "/labels") {
			labels = append(labels, label.Name)
		}
		for _, rule := range s.items(path + "/branch_protections") {
			rules = append(rules, rule.RuleName)
		}
		s.add(fact("repository", repo.Owner.Username, repo.Name, repo.Description, repo.Topics, !repo.Empty, s.users(path+"/collaborators"), rules, labels, s.files(repo)))
		s.hooks(path, repo.Name)
		for _, key := range s.items(path + "/keys") {
			s.add(fact("key", repo.Name, lasting.ReplaceAllString(key.Title, ""), key.ReadOnly))
		}
		for _, secret := range s.items(path + "/actions/secrets") {
			s.add(fact("secret", repo.Name, dashed(secret.Name)))
		}
		for _, variable := range s.items(path + "/actions/variables") {
			s.add(fact("variable", repo.Name, dashed(variable.Name), variable.Data))
		}
		for _, mirror := range s.items(path + "/push_mirrors") {
			s.add(fact("mirror", repo.Name, strings.TrimPrefix(mirror.RemoteAddress, hookAddress)))
		}
	}
	return s.facts, s.err
}

// files returns the content of the managed file, if the repository has that.
func (s *survey) files(repo repository) []string {
	path := "/repos/" + repo.FullName + "/contents"
	if repo.Empty || !slices.ContainsFunc(s.items(path), func(entry item) bool { return entry.Name == managedFile }) {
		return nil
	}
	var file struct{ Content []byte }
	s.err = cmp.Or(s.err, s.server.Call(s.ctx, http.MethodGet, path+"/"+managedFile, "", &file))
	return []string{string(file.Content)}
}

func (s *survey) organization(org account) {
	s.add(fact("organization", "", org.Username, org.Description))
	s.hooks("/orgs/"+org.Username, org.Username)
	for _, team := range s.items("/orgs/" + org.Username + "/teams") {
		if team.Name != "Owners" {
			s.add(fact("team", org.Username, team.Name, team.Description, s.users(fmt.Sprint("/teams/", team.ID, "/members"))))
		}
	}
}

func (s *survey) hooks(path, owner string) {
	for _, hook := range s.items(path + "/hooks") {
		s.add(fact("webhook", owner, strings.TrimPrefix(hook.Config["url"], hookAddress), hook.Active, hook.BranchFilter))
	}
}

func (s *survey) user(user account) {
	s.add(fact("user", "", user.Username, user.FullName))
	for _, key := range s.items("/users/" + user.Username + "/keys") {
		s.add(fact("key", user.Username, lasting.ReplaceAllString(key.Title, "")))
	}
	for _, key := range s.items("/users/" + user.Username + "/gpg_keys") {
		s.add(fact("GPG key", user.Username, strings.Trim(string(key.KeyID), `"`)))
	}
	for _, token := range s.items("/users/" + user.Username + "/tokens") {
		s.add(fact("token", user.Username, lasting.ReplaceAllString(token.Name, ""), token.Scopes))
	}
	for _, app := range s.items("/user/applications/oauth2?sudo=" + user.Username) {
		s.add(fact("application", user.Username, app.Name, app.RedirectURIs))
	}
}
