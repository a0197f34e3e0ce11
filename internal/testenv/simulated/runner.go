package simulated

import (
	"cmp"
	"slices"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

type runner struct {
	forgejo.Runner
	token string
}

func (s *Server) runnerRoutes() map[string]handler {
	// in gives a handler the runners' parent, on a server that has the route.
	in := func(needs forgejo.Capability, handle func(*request, *attachments) *reply) handler {
		return func(r *request) *reply {
			switch {
			case !s.version.Has(needs):
				return notFound()
			case r.account == nil:
				return handle(r, &s.global)
			default:
				return handle(r, r.attachments())
			}
		}
	}
	all := map[string]handler{"GET /admin/runners/registration-token": in(forgejo.ReadableRegistrationToken, s.registrationToken)}
	for _, parent := range []string{repoPath, "/orgs/{org}", "/admin"} {
		runners := parent + "/actions/runners"
		all["GET "+runners] = func(r *request) *reply {
			if s.version.Has(forgejo.GiteaRunnerList) {
				return ok(map[string][]runner{"runners": {}}) // None ever registers itself.
			}
			return in(forgejo.RunnerRegistration, listRunners)(r)
		}
		all["POST "+runners] = in(forgejo.RunnerRegistration, s.registerRunner)
		all["DELETE "+runners+"/{id}"] = in(forgejo.RunnerRegistration, deleteRunner)
		all["GET "+runners+"/registration-token"] = in(forgejo.ReadableRegistrationToken, s.registrationToken)
		all["POST "+runners+"/registration-token"] = in(forgejo.RequestedRegistrationToken, s.registrationToken)
	}
	return all
}

func (s *Server) registrationToken(_ *request, parent *attachments) *reply {
	if parent.registrationToken == "" {
		parent.registrationToken = s.randomText(40)
	}
	return ok(forgejo.RegistrationToken{Token: parent.registrationToken})
}

// ResetRegistrationToken does what the web form of an organization can.
func (s *Server) ResetRegistrationToken(organization string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named(organization).registrationToken = ""
}

func listRunners(r *request, parent *attachments) *reply {
	return page(r, parent.runners, func(has runner) forgejo.Runner { return has.Runner })
}

func (s *Server) registerRunner(r *request, parent *attachments) *reply {
	made := runner{forgejo.Runner{ID: s.nextID(), UUID: s.randomText(32)}, s.randomText(40)}
	if overlay(r, &made.NewRunner); made.Name == "" {
		return invalid("a runner needs a name")
	}
	parent.runners = append(parent.runners, made)
	return created(forgejo.Registration{ID: made.ID, UUID: made.UUID, Token: made.token})
}

func deleteRunner(r *request, parent *attachments) *reply {
	return deleteAt(&parent.runners, slices.IndexFunc(parent.runners, func(has runner) bool { return has.ID == r.number("id") }))
}

// AcceptsRunner reports whether a runner with these credentials could work for the scope. Without a uuid, the token is one to register with.
func (s *Server) AcceptsRunner(in forgejo.Scope, uuid, token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := &s.global
	if owner := s.named(in.Owner); in.IsRepository() {
		parent = &cmp.Or(s.repository(owner.repoNames[in.Repository]), &repository{}).details().attachments
	} else if owner != nil {
		parent = &owner.attachments
	}
	if uuid == "" {
		return token != "" && token == parent.registrationToken
	}
	return slices.ContainsFunc(parent.runners, func(has runner) bool { return has.UUID == uuid && has.token == token })
}
