package simulated

import (
	"cmp"
	"net/http"
	"slices"
)

// A level of access includes those below it.
type level int

const (
	none level = iota
	read
	write
	admin
	owner
)

var levelNames = []string{"none", "read", "write", "admin", "owner"}

func levelOf(name string) level { return max(none, level(slices.Index(levelNames, name))) }

type collaborator struct {
	user  int64
	level level
}

type permission struct {
	Permission string `json:"permission"`
}

func (repo *repository) collaboration(user *account) *collaborator {
	all := repo.details().collaborators
	if i := slices.IndexFunc(all, func(c collaborator) bool { return c.user == user.ID }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (repo *repository) dismiss(user *account) {
	d := repo.details()
	d.collaborators = slices.DeleteFunc(d.collaborators, func(c collaborator) bool { return c.user == user.ID })
}

// granted returns what a user has as the owner, as a collaborator or in a team with admin rights.
func (r *request) granted(user *account) level {
	administers := func(t *team) bool { return t.reaches(r.repo) && t.administers() }
	if user == r.account || slices.ContainsFunc(r.account.teamsOf(user), administers) {
		return owner
	}
	if c := r.repo.collaboration(user); c != nil {
		return c.level
	}
	return none
}

// onCode returns a user's access to the code, to which the other teams add.
func (r *request) onCode(user *account) level {
	best := r.granted(user)
	for _, t := range r.account.teamsOf(user) {
		best = max(best, t.onCode(r.repo))
	}
	return best
}

func (t *team) onCode(repo *repository) level {
	if !t.reaches(repo) {
		return none
	}
	return levelOf(t.Units["repo.code"])
}

func listRepositoryTeams(r *request) *reply {
	if !r.account.isOrganization {
		return refuse(http.StatusMethodNotAllowed, "a user's repository has no teams")
	}
	teams := slices.DeleteFunc(slices.Clone(r.account.teams), func(t *team) bool { return !t.reaches(r.repo) })
	return ok(views(teams, (*team).listed))
}

func linkTeam(r *request) *reply {
	if r.team.org != r.account {
		return notFound()
	}
	r.team.repoIDs.add(r.repo.id)
	return done()
}

func unlinkTeam(r *request) *reply {
	r.team.repoIDs.remove(r.repo.id)
	return done()
}

func (s *Server) listCollaborators(r *request) *reply {
	// A deleted user's grants are dropped here, which spares the deletion a visit to every repository.
	d := r.repo.details()
	d.collaborators = slices.DeleteFunc(d.collaborators, func(c collaborator) bool { return s.accounts[c.user] == nil })
	return page(r, d.collaborators, func(c collaborator) profile { return s.accounts[c.user].profile })
}

func (s *Server) getPermission(r *request) *reply {
	user := s.named(r.PathValue("member"))
	if user == nil {
		return notFound()
	}
	effective := r.granted(user)
	if user.IsAdmin {
		effective = owner
	} else if !r.repo.Private && !user.Restricted {
		effective = max(effective, read)
	}
	return ok(permission{levelNames[effective]})
}

func (s *Server) setCollaborator(r *request, in permission) *reply {
	user, wanted := s.named(r.PathValue("member")), levelOf(cmp.Or(in.Permission, "write"))
	switch {
	case user == nil:
		return invalid("there is no such user")
	case !user.Active && !user.isOrganization || wanted == none || wanted == owner:
		return failed("the user is not active, or there is no such permission")
	}
	if c := r.repo.collaboration(user); c != nil {
		c.level = wanted
	} else {
		r.repo.details().collaborators = append(r.repo.details().collaborators, collaborator{user.ID, wanted})
	}
	return done()
}

func (s *Server) removeCollaborator(r *request) *reply {
	user := s.named(r.PathValue("member"))
	if user == nil {
		return invalid("there is no such user")
	}
	r.repo.dismiss(user)
	return done()
}
