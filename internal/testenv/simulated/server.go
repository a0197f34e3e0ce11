// Package simulated is an in-memory server with the part of the API that the operator
// calls, for sizes that a real one cannot reach on a test machine.
//
// Its model is Gitea 1.25.5 as a site admin sees it, and one contract test runs against
// both. Its Git data is plain files in commits. It delivers no webhooks, syncs no mirrors and enforces no scopes.
package simulated

import (
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// Admin is the site admin of a [Server].
const Admin = "forge-admin"

const (
	host   = "forgejo.test"
	prefix = "/api/v1"
)

// A Server serves /api/v1. It is safe for concurrent use.
type Server struct {
	mux *http.ServeMux

	mu            sync.Mutex // guards everything below, and all that it points to
	version       forgejo.Version
	site          string // the address by which it names itself
	lastID        int64  // of everything but repositories
	loginSources  int64  // their ids count from 1
	users, orgs   roll
	accounts      map[int64]*account
	formerNames   map[string]int64 // of accounts, in lower case
	emails        map[string]bool  // of users
	bearers       map[string]*account
	teams         map[int64]*team
	keyUses       map[string]keyUse // by fingerprint
	clientSecrets map[string]string // by client id
	random        io.Reader
	// global has the runners of the whole server.
	global attachments
	// repos has the id n at n-1. Its growth moves them, so no pointer to one outlives a request.
	repos   []repository
	repoIDs idList // of those that are not deleted
}

// New returns a server whose only account is [Admin], with these credentials.
func New(token, password string) *Server {
	s := &Server{
		version: forgejo.Version{Version: "1.25.5+simulated"}, site: "https://" + host, mux: http.NewServeMux(), accounts: map[int64]*account{}, formerNames: map[string]int64{}, emails: map[string]bool{},
		bearers: map[string]*account{}, teams: map[int64]*team{}, keyUses: map[string]keyUse{},
		clientSecrets: map[string]string{}, random: rand.Reader,
	}
	admin := s.addUser(forgejo.NewUser{Name: Admin, Email: Admin + "@" + host, Password: password})
	admin.IsAdmin, s.bearers[token] = true, admin
	for pattern, handle := range s.routes() {
		s.mux.HandleFunc(strings.Replace(pattern, " ", " "+prefix, 1), func(w http.ResponseWriter, req *http.Request) {
			// The body is read before the lock and the reply sent after it, so a slow client holds up no other.
			if body, err := io.ReadAll(req.Body); err == nil {
				s.answer(&request{Request: req, body: body}, handle).send(w)
			}
		})
	}
	return s
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) answer(r *request, handle handler) *reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dispatch(r, handle).from(s.site)
}

func (s *Server) dispatch(r *request, handle handler) *reply {
	if refusal := s.authenticate(r); refusal != nil {
		return refusal
	}
	if refusal := s.resolve(r); refusal != nil {
		return refusal
	}
	return handle(r)
}

// SkipIDs leaves the next n ids of accounts unused. Two servers that make an account with one id in one second pass for the same.
func (s *Server) SkipIDs(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID += n
}

// SetVersion changes the version that the server reports, and with that its capabilities. At first it is Gitea 1.25.5.
func (s *Server) SetVersion(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version.Version = version
	for i := range s.repos {
		s.repos[i].encoded = nil
	}
}

// SetRootURL changes the address by which the server names itself in its errors and in every html_url,
// as Gitea's ROOT_URL does. At first it is https://forgejo.test.
func (s *Server) SetRootURL(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.site = strings.TrimSuffix(address, "/")
	for _, a := range s.accounts {
		a.locate(s.site)
	}
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// now is in whole seconds, like every time that Gitea stores.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
