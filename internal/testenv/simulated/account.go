package simulated

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// A profile is an account as /users shows it, and as every repository of its repeats it.
type profile struct {
	forgejo.User
	AvatarURL         string    `json:"avatar_url"`
	Language          string    `json:"language"`
	LastLogin         time.Time `json:"last_login"`
	FollowersCount    int       `json:"followers_count"`
	FollowingCount    int       `json:"following_count"`
	StarredReposCount int       `json:"starred_repos_count"`
	Username          string    `json:"username"`
}

// attachments are what accounts and repositories can both have.
type attachments struct {
	hooks             []forgejo.Hook
	keys              []key
	labels            []forgejo.Label
	runners           []runner
	registrationToken string

	secrets, variables actionsValues
}

// An account is a user or an organization. They share their names and their ids.
type account struct {
	profile
	attachments
	lowerName      string
	isOrganization bool
	// revision counts the changes to the profile. Each outdates the JSON of all the account's repositories.
	revision int

	repoIDs                    idList
	repoNames, formerRepoNames map[string]int64 // in lower case
	applications               []forgejo.Application
	packages                   []packageVersion

	password           string
	mustChangePassword bool
	tokens             []forgejo.Token
	gpgKeys            []forgejo.GPGKey

	repoAdminChangeTeamAccess bool
	teams                     []*team
}

func (a *account) asUser() profile { return a.profile }

// A roll is accounts in the order of their names.
type roll []*account

func (l roll) search(name string) (int, bool) {
	return slices.BinarySearchFunc(l, strings.ToLower(name), func(a *account, name string) int { return cmp.Compare(a.lowerName, name) })
}

func (l roll) find(name string) *account {
	if i, found := l.search(name); found {
		return l[i]
	}
	return nil
}

func (l *roll) add(a *account) {
	if i, found := l.search(a.Login); !found {
		*l = slices.Insert(*l, i, a)
	}
}

// remove reports whether the account was there.
func (l *roll) remove(a *account) bool {
	i, found := l.search(a.Login)
	if found {
		*l = slices.Delete(*l, i, i+1)
	}
	return found
}

func (s *Server) named(name string) *account { return cmp.Or(s.orgs.find(name), s.users.find(name)) }

func (s *Server) rollOf(a *account) *roll {
	if a.isOrganization {
		return &s.orgs
	}
	return &s.users
}

var (
	accountName  = regexp.MustCompile(`^[a-z0-9]+([-._][a-z0-9]+)*$`)
	reservedName = regexp.MustCompile(`^(api|assets|explore|ghost|issues|login|metrics|org|pulls|repo|user|v2)$|\.(keys|gpg|rss|atom|png)$`)
)

// checkName refuses a name that the account, or a new one if that is nil, cannot take.
func (s *Server) checkName(name string, a *account) *reply {
	if lower := strings.ToLower(name); len(name) > 40 || !accountName.MatchString(lower) || reservedName.MatchString(lower) {
		return invalid(fmt.Sprintf("the name %q is not allowed", name))
	}
	if holder := s.named(name); holder != nil && holder != a {
		return invalid(fmt.Sprintf("the name %q is taken", name))
	}
	return nil
}

func (s *Server) addAccount(name string, isOrganization bool) *account {
	a := &account{isOrganization: isOrganization, repoNames: map[string]int64{}, formerRepoNames: map[string]int64{}}
	a.ID, a.Created, a.Visibility = s.nextID(), now(), "public"
	s.accounts[a.ID] = a
	s.giveName(a, name)
	return a
}

func (s *Server) giveName(a *account, name string) {
	a.Login, a.Username, a.lowerName = name, name, strings.ToLower(name)
	a.locate(s.site)
	delete(s.formerNames, a.lowerName)
	s.rollOf(a).add(a)
}

func (a *account) locate(site string) {
	a.HTMLURL, a.AvatarURL = site+"/"+a.Login, fmt.Sprintf("%s/avatars/%032x", site, a.ID)
	a.revision++
}

func (s *Server) renameAccount(a *account, name string) *reply {
	if refusal := s.checkName(name, a); refusal != nil {
		return refusal
	}
	// The members of a team are in the order of their names too.
	var teams []*team
	for _, t := range s.teams {
		if t.members.remove(a) {
			teams = append(teams, t)
		}
	}
	s.rollOf(a).remove(a)
	s.formerNames[a.lowerName] = a.ID
	s.giveName(a, name)
	for _, t := range teams {
		t.members.add(a)
	}
	return done()
}

func (s *Server) removeAccount(a *account) {
	s.rollOf(a).remove(a)
	delete(s.accounts, a.ID)
	s.releaseKeys(a.keys...)
	for _, app := range a.applications {
		delete(s.clientSecrets, app.ClientID)
	}
	for _, token := range a.tokens {
		delete(s.bearers, token.Value)
	}
}
