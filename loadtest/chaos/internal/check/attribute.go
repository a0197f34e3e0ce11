package check

import (
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

// An attribution tells which resource a request is for. It has the names of repositories and teams by their paths.
type attribution map[string]string

func attribute(requests []history.Request) attribution {
	a := attribution{}
	for _, r := range requests {
		switch made := path.Base(r.Path); {
		case r.Created == 0 || r.Server != history.Server:
		case made == "repos" || made == "migrate":
			a[fmt.Sprint("repositories/", r.Created)] = r.Name
		case made == "teams":
			a[fmt.Sprint("teams/", r.Created)] = r.Name
		}
	}
	return a
}

// resource returns "" for what many resources read, such as an owner or a list. What lives in a
// repository counts as the repository, whose slot it shares.
func (a attribution) resource(r history.Request) string {
	parts := append(strings.Split(strings.TrimPrefix(strings.TrimPrefix(r.Path, "/admin"), "/"), "/"), "", "", "", "")
	top, name, child := parts[0], history.Base(parts[1]), parts[2]
	// An account has one child of each kind, with the account's number.
	childOf := func(account, role string) string { return role + account[strings.LastIndex(account, "-")+1:] }
	switch {
	case r.Method == http.MethodPost && (r.IsMigration() || name == "" || child == "repos" || child == "teams"):
		return history.Base(r.Name)
	case top == "repos" && child != "":
		return history.Base(child)
	case top == "teams" && child == "repos":
		return history.Base(parts[4])
	case top == "repositories", top == "teams" && (r.IsWrite() || child == "members"):
		return history.Base(a[top+"/"+name])
	case top == "user" && name == "applications":
		return childOf(history.Base(r.Sudo), "app-")
	case top == "user" && name == "gpg_keys":
		return childOf(history.Base(r.Sudo), "gpgkey-")
	case child == "gpg_keys":
		return childOf(name, "gpgkey-")
	case child == "hooks":
		return childOf(name, "orghook-")
	case child == "tokens":
		return childOf(name, "token-")
	case child == "keys":
		return childOf(name, "userkey-")
	case !r.IsWrite():
		return ""
	case top == "orgs" && child == "members":
		return history.Base(parts[3])
	default:
		return name
	}
}
