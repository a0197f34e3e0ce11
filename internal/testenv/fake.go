package testenv

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// fake is an in-memory server with just enough of the API to create, edit and list
// organizations and repositories. It checks nothing, and is for scale alone.
type fake struct {
	mu     sync.Mutex // guards everything below
	orgs   map[string]*fakeOrganization
	repos  []*forgejo.Repository // by id, from 1
	byName map[string]*forgejo.Repository
}

type fakeOrganization struct {
	forgejo.Organization
	account forgejo.Account
}

// NewFake starts a simulated server that takes this long to answer.
func NewFake(latency time.Duration) *httptest.Server {
	f, mux := &fake{orgs: map[string]*fakeOrganization{}, byName: map[string]*forgejo.Repository{}}, http.NewServeMux()
	// A handler returns what to send as JSON, or nil for a 404.
	for pattern, handle := range map[string]func(*http.Request) any{
		"GET /version":             func(*http.Request) any { return forgejo.Version{Version: "0.0.0+fake"} },
		"GET /user":                func(*http.Request) any { return forgejo.Account{ID: 1, Login: AdminUser, IsAdmin: true} },
		"POST /orgs":               f.createOrganization,
		"/orgs/{owner}":            f.organization,
		"GET /users/{owner}":       f.account,
		"POST /orgs/{owner}/repos": f.createRepository,
		"/repos/{owner}/{name}":    f.repository,
		"GET /repositories/{id}":   f.repositoryByID,
		"GET /repos/search":        f.search,
	} {
		mux.HandleFunc(strings.Replace(pattern, "/", "/api/v1/", 1), func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(latency)
			f.mu.Lock()
			reply := handle(r)
			data, _ := json.Marshal(reply)
			if r.URL.Query().Has("page") && !r.URL.Query().Has("q") {
				w.Header().Set("X-Total-Count", strconv.Itoa(len(f.repos)))
			}
			f.mu.Unlock()
			if reply == nil {
				http.Error(w, `{"message":"not found","url":""}`, http.StatusNotFound)
				return
			}
			_, _ = w.Write(data)
		})
	}
	return httptest.NewServer(mux)
}

// overlay copies the body's fields, if there is a body, over an object's.
func overlay[T any](r *http.Request, object *T) *T {
	_ = json.NewDecoder(r.Body).Decode(object)
	return object
}

func (f *fake) createOrganization(r *http.Request) any {
	request := overlay(r, &struct {
		Username string
		forgejo.OrganizationProfile
	}{})
	id := int64(len(f.orgs) + 2)
	f.orgs[request.Username] = &fakeOrganization{
		forgejo.Organization{ID: id, Name: request.Username, OrganizationProfile: request.OrganizationProfile},
		forgejo.Account{ID: id, Login: request.Username, Created: time.Now()},
	}
	return f.orgs[request.Username].Organization
}

func (f *fake) organization(r *http.Request) any {
	if org := f.orgs[r.PathValue("owner")]; org != nil {
		return overlay(r, &org.Organization)
	}
	return nil
}

func (f *fake) account(r *http.Request) any {
	if org := f.orgs[r.PathValue("owner")]; org != nil {
		return org.account
	}
	return nil
}

func (f *fake) createRepository(r *http.Request) any {
	org := f.orgs[r.PathValue("owner")]
	if org == nil {
		return nil
	}
	repo := overlay(r, &forgejo.Repository{ID: int64(len(f.repos) + 1), Owner: org.account, CreatedAt: time.Now(), Empty: true})
	repo.FullName = org.Name + "/" + repo.Name
	f.repos, f.byName[repo.FullName] = append(f.repos, repo), repo
	return repo
}

func (f *fake) repository(r *http.Request) any {
	if repo := f.byName[r.PathValue("owner")+"/"+r.PathValue("name")]; repo != nil {
		return overlay(r, repo)
	}
	return nil
}

func (f *fake) repositoryByID(r *http.Request) any {
	if id, _ := strconv.Atoi(r.PathValue("id")); id >= 1 && id <= len(f.repos) {
		return f.repos[id-1]
	}
	return nil
}

func (f *fake) search(r *http.Request) any {
	matching := f.repos
	if text := r.URL.Query().Get("q"); text != "" {
		matching = slices.DeleteFunc(slices.Clone(matching), func(repo *forgejo.Repository) bool { return !strings.Contains(repo.Description, text) })
	}
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	from := min(max(page-1, 0)*forgejo.PageSize, len(matching))
	return struct {
		OK   bool                  `json:"ok"`
		Data []*forgejo.Repository `json:"data"`
	}{true, matching[from:min(from+forgejo.PageSize, len(matching))]}
}
