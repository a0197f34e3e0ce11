package simulated

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

type tagRule struct {
	id      int64
	pattern string
	allowlist
}

func (s *Server) viewTagRule(r *request, rule *tagRule) forgejo.TagProtection {
	users, teams := s.allowed(r, rule.allowlist)
	return forgejo.TagProtection{ID: rule.id, TagRules: forgejo.TagRules{NamePattern: rule.pattern, WhitelistUsernames: users, WhitelistTeams: teams}}
}

func (d *details) findTagRule(id int64) int {
	return slices.IndexFunc(d.tagRules, func(rule *tagRule) bool { return rule.id == id })
}

func (s *Server) listTagProtections(r *request) *reply {
	return ok(views(r.repo.details().tagRules, func(rule *tagRule) forgejo.TagProtection { return s.viewTagRule(r, rule) }))
}

func (s *Server) createTagProtection(r *request, in forgejo.TagRules) *reply {
	d, rule := r.repo.details(), &tagRule{id: s.nextID(), pattern: in.NamePattern}
	switch {
	case r.repo.Archived:
		return archived()
	case in.NamePattern == "" || len(in.WhitelistUsernames)+len(in.WhitelistTeams) == 0:
		return refuse(http.StatusBadRequest, "a rule needs a pattern, and a user or a team")
	case slices.ContainsFunc(d.tagRules, func(other *tagRule) bool { return other.pattern == in.NamePattern }):
		return refuse(http.StatusForbidden, "there is a rule with this pattern")
	case !s.allow(r, &rule.allowlist, in.WhitelistUsernames, in.WhitelistTeams, none):
		return unknownName()
	}
	d.tagRules = append(d.tagRules, rule)
	return created(s.viewTagRule(r, rule))
}

func (s *Server) editTagProtection(r *request, in forgejo.TagRules) *reply {
	if r.repo.Archived {
		return archived()
	}
	d := r.repo.details()
	i := d.findTagRule(r.number("id"))
	if i < 0 {
		return notFound()
	}
	edited := *d.tagRules[i]
	if !s.allow(r, &edited.allowlist, in.WhitelistUsernames, in.WhitelistTeams, none) {
		return unknownName()
	}
	edited.pattern, d.tagRules[i] = cmp.Or(in.NamePattern, edited.pattern), &edited
	return ok(s.viewTagRule(r, &edited))
}

func deleteTagProtection(r *request) *reply {
	d := r.repo.details()
	return deleteAt(&d.tagRules, d.findTagRule(r.number("id")))
}
