package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"k8s.io/utils/lru"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A plan is of one moment, so it asks for nothing twice. Where list pages take fewer requests than the
// resources' own reads would, it answers those from the pages, whose items equal a single GET's.

const (
	// rememberedReplies of at most largestRemembered bytes are kept of each server.
	rememberedReplies, largestRemembered = 512, 256 << 10
	// fewestForPages is the number of resources below which not even the first page is worth a request.
	fewestForPages = 10
	pageMemory     = 256 << 20
)

// A memory has what one server has answered.
type memory struct {
	replies *lru.Cache
	// listed has the items of its pages, by the lower-case path that each has below /api/v1.
	listed map[string]func() ([]byte, error)
}

func newMemory() *memory {
	return &memory{replies: lru.New(rememberedReplies), listed: map[string]func() ([]byte, error){}}
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) response() *http.Response {
	return &http.Response{StatusCode: r.status, Header: r.header, Body: io.NopCloser(bytes.NewReader(r.body))}
}

type remembering struct {
	*memory
	base http.RoundTripper
}

func (r remembering) RoundTrip(req *http.Request) (*http.Response, error) {
	_, path, _ := strings.Cut(req.URL.RequestURI(), "/api/v1")
	// The account is asked for to see whether the server is still up.
	if req.Method != http.MethodGet || path == "/user" {
		return r.base.RoundTrip(req)
	}
	if encode := r.listed[strings.ToLower(path)]; encode != nil {
		body, err := encode()
		return reply{http.StatusOK, http.Header{}, body}.response(), err
	}
	key := [...]string{path, req.Header.Get("Authorization"), req.Header.Get("Sudo")}
	if known, ok := r.replies.Get(key); ok {
		return known.(reply).response(), nil
	}
	resp, err := r.base.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound {
		return resp, err
	}
	start, err := io.ReadAll(io.LimitReader(resp.Body, largestRemembered))
	if err == nil && len(start) < largestRemembered {
		r.replies.Add(key, reply{resp.StatusCode, resp.Header, start})
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return resp, nil
}

// readPages reports no failure, since each resource can still be read by itself.
func (r *run) readPages(ctx context.Context) {
	repositories, users := map[string]int{}, map[string]int{}
	for _, a := range r.resources {
		if counts := map[string]map[string]int{resource.Repository.Name: repositories, resource.User.Name: users}[a.Kind]; counts != nil && !a.unchanged {
			counts[steeringOf(a.obj).InstanceRef.Name]++
		}
	}
	for _, obj := range r.world.of(resource.InstanceKind).List() {
		instance := obj.(*v1alpha1.ForgejoInstance)
		if max(repositories[instance.Name], users[instance.Name]) < fewestForPages {
			continue
		}
		api, err := r.instances.Connections.Client(ctx, instance, resource.InstanceKind)
		if err != nil {
			continue
		}
		m := r.memoryOf(api.URL)
		if repositories[instance.Name] >= fewestForPages {
			m.listRepositories(ctx, api.WithListMemory(pageMemory), repositories[instance.Name])
		}
		if users[instance.Name] >= fewestForPages && remote.SeesEverything(instance) {
			m.listUsers(ctx, api.WithListMemory(pageMemory), users[instance.Name])
		}
	}
}

// worthPages allows for a page taking the server longer than a single read.
func worthPages(wanted, total int) bool { return wanted > 2*total/forgejo.PageSize }

func (m *memory) listRepositories(ctx context.Context, api *forgejo.Client, wanted int) {
	if _, total, err := api.RepositoryPage(ctx, 1); err != nil || !worthPages(wanted, total) {
		return
	}
	all, _ := api.Repositories(ctx)
	m.keepRepositories(all)
}

func (m *memory) keepRepositories(all []forgejo.Repository) {
	for i := range all {
		encode := func() ([]byte, error) { return json.Marshal(all[i]) }
		m.listed["/repositories/"+strconv.FormatInt(all[i].ID, 10)], m.listed["/repos/"+strings.ToLower(all[i].FullName)] = encode, encode
	}
}

func (m *memory) listUsers(ctx context.Context, api *forgejo.Client, wanted int) {
	if total, err := api.CountUsers(ctx); err != nil || !worthPages(wanted, total) {
		return
	}
	all, _ := api.Users(ctx)
	for i := range all {
		m.listed["/users/"+strings.ToLower(all[i].Login)] = func() ([]byte, error) { return json.Marshal(all[i]) }
	}
}

func (p *planner) memoryOf(server string) *memory {
	if p.memories[server] == nil {
		p.memories[server] = newMemory()
	}
	return p.memories[server]
}
