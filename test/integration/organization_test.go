package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestOrganizationSettings(t *testing.T) {
	x := parallelTenant(t).withInstance()
	org := x.createOrganization(x.name, `{"fullName":"Acme","description":"Ours","website":"https://acme.example","location":"Here",
		"email":"Team@Acme.example","visibility":"private","repoAdminChangeTeamAccess":true}`)
	x.ready(org)
	x.has("/orgs/~", fmt.Sprintf(`{"id":%d,"full_name":"Acme","description":"Ours","website":"https://acme.example","location":"Here",
		"visibility":"private","repo_admin_change_team_access":true}`, org.Status.ID))
	began := time.Now()
	x.resync(org)
	x.ready(org)
	x.wrote(began)

	// The server blanks what an edit leaves out, and what is unset must survive that.
	x.edit(org, `{"fullName":null,"website":null,"location":"","visibility":"public","repoAdminChangeTeamAccess":false}`)
	x.ready(org)
	x.has("/orgs/~", `{"full_name":"Acme","description":"Ours","website":"https://acme.example","location":"","visibility":"public","repo_admin_change_team_access":false}`)

	x.edit(org, `{"email":""}`)
	x.stalled(org, v1alpha1.ReasonNotApplied, "email")
}

func TestOrganizationRename(t *testing.T) {
	x := newTenant(t)
	org, repo := x.organization(x.name), x.readyRepository("site", `{}`)
	for _, name := range []string{"~-new", "~-NEW"} {
		x.edit(org, x.expand(`{"name":"`+name+`"}`))
		x.ready(org)
		x.has("/orgs/~-new", fmt.Sprintf(`{"id":%d,"name":%q}`, org.Status.ID, name))
	}
	x.edit(repo, `{"description":"still ours"}`)
	x.ready(repo)
	x.has("/repos/~-new/site", `{"description":"still ours"}`)

	// A rename in Forgejo is drift, and a stranger under the old name gets no repository.
	x.byHand(http.MethodPost, "/orgs/~-new/rename", `{"new_name":"~-moved"}`)
	x.byHand(http.MethodPost, "/orgs", `{"username":"~-new"}`)
	second := x.createRepository("second", `{}`)
	x.reason(second, v1alpha1.ReasonDependencyNotReady, "no longer on the server as")
	x.resync(org)
	x.stalled(org, v1alpha1.ReasonAlreadyExists, "choose another spec.name")
	x.lacks("/repos/~-new/second")

	x.byHand(http.MethodDelete, "/orgs/~-new", "")
	x.resync(org)
	x.ready(org)
	x.ready(second)
	x.has("/repos/~-new/second", `{"name":"second"}`)

	x.answer(func(r testenv.Request) bool { return strings.HasSuffix(r.Path, "/rename") }, http.StatusNotFound, "404 page not found")
	x.edit(org, x.expand(`{"name":"~-unsupported"}`))
	x.stalled(org, v1alpha1.ReasonNotApplied, "name")
}

// The server keeps the redirect from the former name, which then leads nowhere.
func TestOrganizationThatWasRenamedAndDeletedHoldsUpNothing(t *testing.T) {
	x := newTenant(t)
	org := x.applyReady("Organization", "~-old", "deletionPolicy: Delete")
	team := x.applyReady("Team", "crew", "organizationRef: {remoteName: ~-old}, deletionPolicy: Delete")
	x.change(org, "name: ~-new")
	x.delete(org)
	x.delete(team)
	x.applyReady("Organization", "~-old", "description: again")
}

func TestOrganizationCannotTakeAUsersName(t *testing.T) {
	x := parallelTenant(t).withInstance()
	x.stalled(x.createOrganization(testenv.AdminUser, `{"adoptionPolicy":"IfExists"}`), v1alpha1.ReasonAlreadyExists, "a user")
	x.stalled(x.createOrganization("api", `{}`), v1alpha1.ReasonInvalidSpec, "reserved")
}

func TestDeletedOrganizationIsMadeAgain(t *testing.T) {
	x := newTenant(t)
	org := x.organization(x.name)
	x.ready(org)
	id := org.Status.ID
	x.byHand(http.MethodDelete, "/orgs/~", "")
	x.resync(org)
	if x.ready(org); org.Status.ID == id {
		t.Error("the id is the deleted organization's")
	}
	x.has("/orgs/~", fmt.Sprintf(`{"id":%d}`, org.Status.ID))
}

func TestSharing(t *testing.T) {
	x := newTenant(t)
	other := x.neighbour()
	x.byHand(http.MethodPost, "/admin/users/"+testenv.AdminUser+"/repos", `{"name":"~"}`)
	other.ready(other.createOrganization("spy", x.expand(`{"name":"~","managementPolicy":"Observe"}`)))

	began := time.Now()
	var repos []*v1alpha1.ForgejoRepository
	for name, ref := range map[string]string{
		"by-resource":    x.expand(`{"name":"~","namespace":"~"}`),
		"by-remote-name": `{"name":"","remoteName":"` + strings.ToUpper(x.name) + `"}`,
		"by-observing":   `{"name":"spy"}`,
	} {
		repo := other.createRepository(name, `{"organizationRef":`+ref+`}`)
		x.stalled(repo, v1alpha1.ReasonNamespaceNotAllowed, "sharedWith", other.name)
		repos = append(repos, repo)
	}
	if got := x.sent(began); len(got) > 0 {
		t.Errorf("refused resources sent %q", got)
	}
	personal := other.createRepository(x.name, `{"adoptionPolicy":"IfExists","organizationRef":{"name":"","remoteName":"`+testenv.AdminUser+`"}}`)
	x.reason(personal, v1alpha1.ReasonDependencyNotReady, "has no organization")

	x.edit(x.organization(x.name), `{"sharedWith":["nobody","other*"]}`)
	for _, repo := range repos {
		x.ready(repo)
	}
}
