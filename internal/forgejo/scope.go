package forgejo

// A Scope is an account, or one of its repositories.
type Scope struct {
	Owner string
	// Repository is empty for the account itself.
	Repository string
}

// WholeServer is the scope of what belongs to no account. No account can have its name.
var WholeServer = Scope{Owner: "(server)"}

// Scope returns the repository as one.
func (r Repository) Scope() Scope { return Scope{r.Owner.Login, r.Name} }

// IsRepository reports whether the scope is a repository.
func (s Scope) IsRepository() bool { return s.Repository != "" }

// segments returns what names the scope in a route, and then the rest of the route's arguments.
func (s Scope) segments(more ...string) []string {
	switch {
	case s == WholeServer:
		return more
	case s.IsRepository():
		return append([]string{s.Owner, s.Repository}, more...)
	default:
		return append([]string{s.Owner}, more...)
	}
}

// itself is the target of a write that changes the account or the repository.
func (s Scope) itself() Target {
	if s.IsRepository() {
		return named(s.Owner, s.Repository)
	}
	return named("", s.Owner)
}

// String returns the full name.
func (s Scope) String() string {
	if s.IsRepository() {
		return s.Owner + "/" + s.Repository
	}
	return s.Owner
}
