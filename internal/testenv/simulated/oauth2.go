package simulated

import (
	"crypto/rand"
	"slices"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// withNewSecret is for a reply. The secret is not kept, as nobody can sign in with it.
func withNewSecret(app forgejo.Application) forgejo.Application {
	app.ClientSecret = "gto_" + rand.Text()
	return app
}

func checkApplication(in forgejo.ApplicationSettings) *reply {
	if in.Name == "" || len(in.RedirectURIs) == 0 {
		return invalid("an application needs a name and a redirect URI")
	}
	return nil
}

func (a *account) findApplication(id int64) int {
	return slices.IndexFunc(a.applications, func(app forgejo.Application) bool { return app.ID == id })
}

func listApplications(r *request) *reply { return page(r, r.caller.applications, itself) }

func (s *Server) createApplication(r *request, in forgejo.ApplicationSettings) *reply {
	if refusal := checkApplication(in); refusal != nil {
		return refusal
	}
	app := forgejo.Application{ID: s.nextID(), Created: now(), ClientID: rand.Text(), ApplicationSettings: in}
	// The list has the newest first.
	r.caller.applications = slices.Insert(r.caller.applications, 0, app)
	return created(withNewSecret(app))
}

func editApplication(r *request, in forgejo.ApplicationSettings) *reply {
	if refusal := checkApplication(in); refusal != nil {
		return refusal
	}
	i := r.caller.findApplication(r.number("id"))
	if i < 0 {
		return notFound()
	}
	r.caller.applications[i].ApplicationSettings = in
	return ok(withNewSecret(r.caller.applications[i]))
}

func deleteApplication(r *request) *reply {
	return deleteAt(&r.caller.applications, r.caller.findApplication(r.number("id")))
}
