package simulated

import (
	"net/http"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

var knownScopes = append(forgejo.ExpandScopes([]string{"all"}), "all", "public-only")

func needingPassword(handle handler) handler {
	return func(r *request) *reply {
		if _, _, basic := r.BasicAuth(); !basic {
			return refuse(http.StatusUnauthorized, "tokens are managed with a password")
		}
		return handle(r)
	}
}

func listTokens(r *request) *reply {
	return page(r, r.account.tokens, func(token forgejo.Token) forgejo.Token {
		token.Value = ""
		return token
	})
}

func (s *Server) createToken(r *request, in forgejo.NewToken) *reply {
	switch {
	case in.Name == "":
		return invalid("a token needs a name")
	case slices.ContainsFunc(r.account.tokens, func(token forgejo.Token) bool { return token.Name == in.Name }):
		return refuse(http.StatusBadRequest, "the token's name is taken")
	case len(in.Scopes) == 0 || slices.ContainsFunc(in.Scopes, func(scope string) bool { return !slices.Contains(knownScopes, scope) }):
		return refuse(http.StatusBadRequest, "a token needs scopes that exist")
	}
	if !s.version.Has(forgejo.TokenRepositories) {
		in.Repositories = nil
	}
	for _, repo := range in.Repositories {
		if owner := s.named(repo.Owner); owner == nil || owner.repoNames[strings.ToLower(repo.Name)] == 0 {
			return refuse(http.StatusBadRequest, "repository "+repo.Owner+"/"+repo.Name+" does not exist")
		}
	}
	value := s.randomText(40)
	token := forgejo.Token{ID: s.nextID(), Value: value, LastEight: value[len(value)-8:], NewToken: in}
	r.account.tokens, s.bearers[value] = append(r.account.tokens, token), r.account
	return created(token)
}

func (s *Server) deleteToken(r *request) *reply {
	i := slices.IndexFunc(r.account.tokens, func(token forgejo.Token) bool { return token.ID == r.number("id") })
	if i >= 0 {
		delete(s.bearers, r.account.tokens[i].Value)
	}
	return deleteAt(&r.account.tokens, i)
}
