package simulated

// An allowlist is those whom a protection lets through. It holds ids, and so follows renames.
type allowlist struct{ users, teams idList }

// allow replaces the lists that are not nil, leaving out users with less than the needed
// access. It reports whether all the names exist.
func (s *Server) allow(r *request, list *allowlist, users, teams []string, needed level) bool {
	if users != nil {
		list.users = nil
	}
	for _, name := range users {
		user := s.named(name)
		if user == nil {
			return false
		}
		if r.onCode(user) >= needed {
			list.users.add(user.ID)
		}
	}
	if !r.account.isOrganization || teams == nil {
		return true
	}
	list.teams = nil
	for _, name := range teams {
		t := r.account.team(name)
		if t == nil {
			return false
		}
		if t.onCode(r.repo) >= min(needed, read) {
			list.teams.add(t.ID)
		}
	}
	return true
}

// allowed returns the names of those on the list who can read the repository now.
func (s *Server) allowed(r *request, list allowlist) (users, teams []string) {
	users, teams = []string{}, []string{}
	for _, id := range list.users {
		if user := s.accounts[id]; user != nil && r.onCode(user) >= read {
			users = append(users, user.Login)
		}
	}
	for _, t := range r.account.teams {
		if list.teams.has(t.ID) && t.onCode(r.repo) >= read {
			teams = append(teams, t.Name)
		}
	}
	return users, teams
}

func unknownName() *reply { return invalid("a listed user or team does not exist") }
