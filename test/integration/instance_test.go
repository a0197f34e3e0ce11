package integration

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestInstanceStatus(t *testing.T) {
	x := parallelTenant(t).withInstance()
	var server struct{ Version string }
	check(t, gitea.Call(t.Context(), http.MethodGet, "/version", "", &server))
	if s := x.instance.Status; s.Version != server.Version || s.Flavour == "" || s.Account != testenv.AdminUser || s.Admin == nil || !*s.Admin {
		t.Errorf("the status is %+v", s)
	}
}

func TestWrongURLClearsOnceCorrected(t *testing.T) {
	x := parallelTenant(t)
	right, closed := x.instance.Spec.URL, must(testenv.FreeAddress())(t)
	redirector := httptest.NewServer(http.RedirectHandler(gitea.URL+"/api/v1/version", http.StatusMovedPermanently))
	defer redirector.Close()
	x.instance.Spec.URL = "http://" + closed
	x.create(x.instance)
	x.reason(x.instance, v1alpha1.ReasonInstanceUnreachable, "connection refused", "check the instance's url")
	org := x.createOrganization(x.name, `{}`)
	x.reason(org, v1alpha1.ReasonInstanceUnreachable, "ForgejoInstance "+x.name)

	for url, wayOut := range map[string]string{
		x.proxy.URL + "/explore":                           "the server's base address",
		strings.Replace(x.proxy.URL, "http:", "https:", 1): "check the scheme",
		redirector.URL:                                     "must be the final address",
	} {
		x.edit(x.instance, fmt.Sprintf(`{"url":%q}`, url))
		x.reason(x.instance, v1alpha1.ReasonInstanceUnreachable, wayOut)
	}
	x.edit(x.instance, fmt.Sprintf(`{"url":%q}`, right))
	x.ready(org)
}

func TestWrongTokenClearsOnceCorrected(t *testing.T) {
	x := parallelTenant(t)
	x.instance.Spec.TokenSecretRef.Name = "later"
	x.create(x.instance)
	x.edit(x.instance, `{"resyncPeriod":"1s"}`)
	org := x.createOrganization(x.name, `{}`)
	x.reason(x.instance, v1alpha1.ReasonInvalidSecret, x.name+"/later", "does not exist")

	for _, wrong := range []struct{ key, value, reason, word string }{
		{"password", gitea.Token, v1alpha1.ReasonInvalidSecret, `key "token"`},
		{"token", "Your token:\n" + gitea.Token, v1alpha1.ReasonInvalidSecret, "more than a token"},
		{"token", must(gitea.IssueToken(t.Context(), testenv.AdminUser, "read:issue"))(t), v1alpha1.ReasonUnauthorized, "read:user"},
		{"token", strings.Repeat("5ec2e7", 7)[:40], v1alpha1.ReasonUnauthorized, "tokenSecretRef"},
	} {
		x.setSecret("later", wrong.key, wrong.value)
		x.reason(x.instance, wrong.reason, wrong.word)
		if status := fmt.Sprint(x.instance.Status); strings.Contains(status, wrong.value[len(wrong.value)-40:]) {
			t.Errorf("the status shows the token: %s", status)
		}
	}
	x.reason(org, v1alpha1.ReasonUnauthorized)
	x.setSecret("later", "token", "\ufeff"+gitea.Token+"\r\n")
	x.ready(org)
}

func TestRotatedTokenIsPickedUpOnA401(t *testing.T) {
	x := parallelTenant(t)
	x.byHand(http.MethodPost, "/admin/users", `{"username":"~-bot","email":"~@example.test","password":"s3cret-enough","must_change_password":false}`)
	x.byHand(http.MethodPatch, "/admin/users/~-bot", `{"login_name":"~-bot","source_id":0,"admin":true}`)
	x.setSecret("token", "token", must(gitea.IssueToken(t.Context(), x.name+"-bot", "all"))(t))
	repo := x.withOrganization().readyRepository("site", `{}`)

	x.setSecret("token", "token", gitea.Token)
	x.byHand(http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", x.ownersTeam(), testenv.AdminUser), "")
	x.byHand(http.MethodDelete, "/admin/users/~-bot?purge=true", "")
	began := time.Now()
	x.edit(repo, `{"description":"after"}`)
	x.ready(repo)
	if n := x.fleet.writes(t, began)[x.name+"/site"]; n > 1 {
		t.Errorf("the edit took %d writes, so the 401 showed in the status", n)
	}
}

func (x *tenant) ownersTeam() int64 {
	var teams []struct{ ID int64 }
	check(x.T, gitea.Call(x.Context(), http.MethodGet, x.expand("/orgs/~/teams"), "", &teams))
	return teams[0].ID
}

func TestWrongCAClearsOnceCorrected(t *testing.T) {
	x := parallelTenant(t)
	x.proxy = x.newProxy(gitea.URL)
	x.proxy.StartTLS()
	x.instance.Spec.URL = x.proxy.URL
	x.create(x.instance)
	org := x.createOrganization(x.name, `{}`)
	x.reason(x.instance, v1alpha1.ReasonInstanceUnreachable, "unknown authority", "tls.caSecretRef")

	x.setSecret("ca", "ca.crt", "not a certificate")
	x.edit(x.instance, x.expand(`{"resyncPeriod":"1s","tls":{"caSecretRef":{"namespace":"~","name":"ca"}}}`))
	x.reason(x.instance, v1alpha1.ReasonInvalidSecret, "no PEM certificate")
	x.setSecret("ca", "ca.crt", string(x.fleet.Config.CAData))
	x.reason(x.instance, v1alpha1.ReasonInstanceUnreachable, "unknown authority")
	if got := x.proxy.Requests(everything); len(got) > 0 {
		t.Errorf("the token went to a server that was not trusted: %q", got)
	}

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: x.proxy.Certificate().Raw})
	x.setSecret("ca", "ca.crt", strings.ReplaceAll(string(certificate), "\n", "\r\n"))
	x.ready(org)
	x.edit(x.instance, `{"tls":{"caSecretRef":null,"insecureSkipVerify":true}}`)
	x.ready(x.instance)
}

func TestOutageLeavesObjectsAtRestAlone(t *testing.T) {
	x := newTenant(t)
	resting, edited := x.readyRepository("resting", `{}`), x.readyRepository("edited", `{}`)
	version := resting.ResourceVersion
	x.edit(x.instance, `{"resyncPeriod":"1s"}`)

	// First only its own requests fail, then the instance's too.
	began, path := time.Now(), fmt.Sprint("/repositories/", resting.Status.ID)
	x.answer(func(r testenv.Request) bool { return r.Path == path }, http.StatusBadGateway, "")
	await(t, func() error {
		failed := x.proxy.Requests(func(r testenv.Request) bool { return r.Path == path && r.At.After(began) })
		return expect(len(failed) >= 3, "it has been resynced %d times", len(failed))
	})
	x.answer(everything, http.StatusServiceUnavailable, "")
	x.reason(x.instance, v1alpha1.ReasonInstanceUnreachable, "503")
	x.edit(edited, `{"description":"during"}`)
	x.reason(edited, v1alpha1.ReasonInstanceUnreachable)

	x.proxy.Inject(nil)
	x.ready(edited)
	if x.ready(resting); resting.ResourceVersion != version {
		t.Error("the outage wrote to an object at rest")
	}
}

// To an ordinary user's token, what is private looks deleted.
func TestTokenThatSeesLessLosesNothing(t *testing.T) {
	x := newTenant(t)
	org, repo := x.organization(x.name), x.readyRepository("site", `{"deletionPolicy":"Delete"}`)
	x.edit(org, `{"visibility":"private"}`)
	x.ready(org)
	id, began := org.Status.ID, time.Now()
	x.byHand(http.MethodPost, "/admin/users", `{"username":"~-user","email":"~@example.test","password":"s3cret-enough","must_change_password":false}`)
	x.setSecret("other", "token", must(gitea.IssueToken(t.Context(), x.name+"-user", "all"))(t))
	x.edit(x.instance, `{"tokenSecretRef":{"name":"other"},"resyncPeriod":"1s"}`)
	x.ready(x.instance)
	x.reason(org, v1alpha1.ReasonRemoteDeleted, "hidden from the instance's token")
	x.annotate(org, v1alpha1.AnnotationAllowDisruptiveUpdate, "recreate:1")
	x.stalled(org, v1alpha1.ReasonInvalidSpec)
	x.reason(repo, v1alpha1.ReasonRemoteDeleted)
	deleted := repo.DeepCopy()
	x.remove(repo)
	x.gone(repo)
	x.event(deleted, v1alpha1.ReasonNotFound)

	x.edit(x.instance, `{"tokenSecretRef":{"name":"token"}}`)
	if x.ready(org); org.Status.ID != id || org.Status.UsedConsent != "" {
		t.Errorf("the status is %+v", org.Status)
	}
	for _, write := range x.written(began) {
		if !strings.HasPrefix(write, "POST /orgs {") {
			t.Errorf("Forgejo got %s", write)
		}
	}
}

func TestMissingScopeClearsOnceCorrected(t *testing.T) {
	x := parallelTenant(t)
	x.setSecret("token", "token", must(gitea.IssueToken(t.Context(), testenv.AdminUser, "read:user"))(t))
	org := x.withInstance().createOrganization(x.name, `{}`)
	x.reason(org, v1alpha1.ReasonForbidden, "scope")
	x.setSecret("token", "token", gitea.Token)
	x.resync(x.instance)
	x.ready(org)
}
