//go:build scenario

package forgejomode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func (s servers) profile(t *testing.T, version int) client {
	return client{url: startProxy(t, s.gitea.url, forgejomode.Options{Version: version})}.withToken(s.token)
}

func (s servers) actionsNames(t *testing.T) {
	v11, v15 := s.profile(t, 11), s.profile(t, 15)
	for _, owner := range []string{"/repos/acme/site", "/orgs/acme", "/user"} {
		city, address := "POST "+owner+`/actions/variables/city {"value":"x"}`, "POST "+owner+`/actions/variables/forgejo_url {"value":"x"}`
		v11.refused(t, 400, city)
		v15.want(t, 204, city)
		v15.refused(t, 400, address)
		v11.want(t, 204, address)
		v11.want(t, 204, "PUT "+owner+`/actions/variables/city {"name":"town","value":"x"}`)
		v11.refused(t, 400, "PUT "+owner+`/actions/variables/town {"name":"city","value":"x"}`)

		secret := "PUT " + owner + `/actions/secrets/forgejo_key {"data":"x"}`
		v15.refused(t, 400, secret)
		s.gitea.want(t, 201, secret)
		v11.want(t, 201, "PUT "+owner+`/actions/secrets/city {"data":"x"}`)
	}
}

func (s servers) listedVariables(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs/acme/repos {"name":"listed"}`)
	const path = "/repos/acme/listed/actions/variables"
	s.gitea.want(t, 201, "POST "+path+`/region {"value":"north"}`)
	for version, want := range map[int]string{11: "", 15: "north"} {
		server := s.profile(t, version)
		equal(t, "listed", parse[[]struct{ Data string }](t, server.want(t, 200, "GET "+path))[0].Data, want)
		equal(t, "by itself", server.want(t, 200, "GET "+path+"/REGION").field(t, "data"), "north")
	}
}

func events(t *testing.T, hook answer) string {
	return strings.Join(parse[struct{ Events []string }](t, hook).Events, " ")
}

func (s servers) hookEvents(t *testing.T) {
	const asked = `"package","status","workflow_job","workflow_run","action_run_recover","workflow_run_failure"`
	for version, want := range map[int]string{11: "", 15: "action_run_recover package", 16: "action_run_recover package", 17: "package workflow_run_failure"} {
		server := s.profile(t, version)
		for _, path := range []string{"/repos/acme/site/hooks", "/orgs/acme/hooks"} {
			what := fmt.Sprint(version, " ", path)
			hook := server.want(t, 201, newHook(path, asked))
			equal(t, what+" created", events(t, hook), want)
			equal(t, what+" kept", events(t, server.want(t, 200, "PATCH "+path+"/"+hook.field(t, "id")+` {"events":["status"]}`)), want)

			patch := "PATCH " + path + "/" + server.want(t, 201, newHook(path, "")).field(t, "id") + ` {"events":["create",` + asked + `]}`
			equal(t, what+" edited", events(t, server.want(t, 200, patch)), "create")
			equal(t, what+" on Gitea", len(strings.Fields(events(t, s.gitea.want(t, 200, patch)))), 5)
		}
	}
}

func (s servers) hookTypeAndReviews(t *testing.T) {
	const path = "/orgs/acme/hooks"
	create := strings.Replace(newHook(path, `"pull_request_comment"`), `"gitea"`, `"forgejo"`, 1)
	s.gitea.want(t, 422, create)
	one := path + "/" + s.forgejo.want(t, 201, create).field(t, "id")
	hook := s.forgejo.want(t, 200, "GET "+one)
	equal(t, "type", hook.field(t, "type"), "forgejo")
	equal(t, "comments", events(t, hook), "pull_request_comment pull_request_review_comment")
	equal(t, "reviews", events(t, s.forgejo.want(t, 200, "PATCH "+one+` {"events":["pull_request_review"]}`)), "pull_request_review_approved pull_request_review_rejected")
}

func (s servers) organizationRename(t *testing.T) {
	s.gitea.want(t, 201, `POST /orgs {"username":"before"}`)
	s.profile(t, 11).want(t, 204, `POST /orgs/before/rename {"new_name":"after"}`)
	s.gitea.want(t, 200, "GET /orgs/after")
}

func (s servers) actor(t *testing.T) {
	v17 := s.profile(t, 17)
	for _, request := range []string{newUser("Actor"), `POST /orgs {"username":"actor"}`, `POST /orgs/acme/rename {"new_name":"actor"}`} {
		equal(t, request, v17.refused(t, 422, request), "name is reserved [name: actor]")
	}
	s.profile(t, 16).want(t, 201, newUser("Actor"))
}
