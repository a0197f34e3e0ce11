package managed_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

func TestListThatNamesSomebodyWhoHasLeftSaysSoOnceAndConverges(t *testing.T) {
	lists := map[string]struct{ kind, spec, organization, team string }{
		"members":       {"Team", "organizationRef: {name: acme}, permission: write, members: [%s]", "acme", "subject"},
		"owners":        {"Organization", "name: beta, owners: [%s]", "beta", "Owners"},
		"collaborators": {"Repository", "organizationRef: {name: acme}, collaborators: [%s]", "acme", ""},
	}
	for field, list := range lists {
		for how, c := range map[string]struct{ method, path, body, reason, event string }{
			"deleted":     {http.MethodDelete, "/admin/users/ada", "", v1alpha1.ReasonDependencyNotReady, v1alpha1.ReasonDependencyNotReady},
			"deactivated": {http.MethodPatch, "/admin/users/ada", "login_name: ada, active: false", v1alpha1.ReasonReady, "UserDeactivated"},
			"barred":      {http.MethodPatch, "/admin/users/ada", "login_name: ada, prohibit_login: true", v1alpha1.ReasonReady, "UserDeactivated"},
		} {
			t.Run(field+", "+how, func(t *testing.T) {
				bench.Run(t, func(b *bench.Bench) {
					spec := func(names ...string) string {
						for i, name := range names {
							if names[i] = "{remoteName: " + name + "}"; field == "collaborators" {
								names[i] = "{userRef: " + names[i] + ", permission: write}"
							}
						}
						return fmt.Sprintf(list.spec, strings.Join(names, ", "))
					}
					for _, name := range []string{"ada", "bob", "eve"} {
						b.UserByHand(name)
					}
					b.AddReady("Organization", "a/acme", "")
					obj := b.AddReady(list.kind, "a/subject", spec("ada", "bob"))
					path := "/repos/acme/subject/collaborators"
					var teams []forgejo.Team
					b.Check(json.Unmarshal(b.ByHand(http.MethodGet, "/orgs/"+list.organization+"/teams", ""), &teams))
					if i := slices.IndexFunc(teams, func(team forgejo.Team) bool { return team.Name == list.team }); i >= 0 {
						path = fmt.Sprintf("/teams/%d/members", teams[i].ID)
					}
					b.Forget()
					if how == "deleted" && list.team != "" {
						b.ByHand(http.MethodDelete, path+"/ada", "")
					}
					b.ByHand(c.method, c.path, c.body)
					b.Period()
					b.Expect(obj, c.reason, "ada")

					b.Edit(obj, spec("ada", "eve"))
					b.Expect(obj, c.reason, "ada")
					if has := string(b.ByHand(http.MethodGet, path, "")); !strings.Contains(has, `"eve"`) || strings.Contains(has, `"bob"`) {
						b.Errorf("the rest of the list has not converged: %s", has)
					}
					version := obj.GetResourceVersion()
					b.Period()
					b.Period()
					told := slices.DeleteFunc(b.Events, func(e bench.Event) bool { return !strings.Contains(e.Message, "ada") || e.Reason != c.event })
					if b.Reload(obj); len(told) != 1 || obj.GetResourceVersion() != version {
						b.Errorf("the Events are %q, and the status has gone from version %s to %s", told, version, obj.GetResourceVersion())
					}

					b.Edit(obj, spec("eve"))
					if b.Expect(obj, v1alpha1.ReasonReady); strings.Contains(b.Ready(obj).Message, "ada") {
						b.Errorf("it still says %s", b.Ready(obj).Message)
					}
				})
			})
		}
	}
}

func TestNothingIsSentThatTheServerRefusesForSomebodyWhoHasLeft(t *testing.T) {
	const spec = "collaborators: [{userRef: {remoteName: bob}, permission: write}%s], branchProtections: [{ruleName: main, pushWhitelistUsers: [%s]}]"
	for name, edit := range map[string]string{
		"an allow-list":   fmt.Sprintf(spec, "", "{remoteName: ada}, {remoteName: bob}"),
		"a changed level": fmt.Sprintf(spec, ", {userRef: {remoteName: ada}, permission: read}", "{remoteName: bob}"),
	} {
		t.Run(name, func(t *testing.T) {
			bench.Run(t, func(b *bench.Bench) {
				b.UserByHand("ada")
				b.UserByHand("bob")
				b.AddReady("Organization", "a/acme", "")
				repo := b.AddReady("Repository", "a/site", "organizationRef: {name: acme}, "+fmt.Sprintf(spec, ", {userRef: {remoteName: ada}, permission: write}", ""))
				b.ByHand(http.MethodPatch, "/admin/users/ada", "login_name: ada, active: false")
				b.Edit(repo, edit)
				b.Expect(repo, v1alpha1.ReasonDependencyNotReady, "user ada", "take them out")
				if has := string(b.ByHand(http.MethodGet, "/repos/acme/site/branch_protections", "")); !strings.Contains(has, `"bob"`) {
					b.Errorf("the rest has not converged: %s", has)
				}
				b.Writes()
				b.Period()
				b.ExpectWrites()
			})
		})
	}
}
