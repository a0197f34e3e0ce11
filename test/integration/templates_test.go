package integration

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// checkTemplatedExamples uses the Secrets of examples/secret-*.yaml as their consumers would.
func (x *tenant) checkTemplatedExamples() {
	team := *x
	team.name = "team-a"
	signIn := func(path, username, password string) {
		x.Helper()
		req := must(http.NewRequestWithContext(x.Context(), http.MethodGet, gitea.URL+path, nil))(x.T)
		req.SetBasicAuth(username, password)
		must(testenv.Fetch(req))(x.T)
	}

	argo, secret := team.secret("website-argocd"), team.secretNamed("website-argocd")
	check(x.T, team.reload(secret))
	must(ssh.ParsePrivateKey([]byte(argo["sshPrivateKey"])))(x.T)
	if secret.Labels["argocd.argoproj.io/secret-type"] != "repository" || argo["type"] != "git" || !strings.HasSuffix(argo["url"], "acme/website.git") {
		x.Errorf("Argo CD's Secret has the labels %v, the type %q and the url %q", secret.Labels, argo["type"], argo["url"])
	}

	flux := team.secret("flux-git")
	x.byHand(http.MethodPut, "/repos/acme/api/collaborators/ada", "permission: read")
	signIn("/acme/api.git/info/refs?service=git-upload-pack", flux["username"], flux["password"])

	var config struct {
		Auths map[string]struct{ Auth string }
	}
	check(x.T, json.Unmarshal([]byte(team.secret("forgejo-pull")[corev1.DockerConfigJsonKey]), &config))
	auth := must(base64.StdEncoding.DecodeString(config.Auths[strings.TrimPrefix(x.proxy.URL, "http://")].Auth))(x.T)
	username, token, _ := strings.Cut(string(auth), ":")
	signIn("/v2/token", username, token)
}

func TestTemplatesFollowTheCredential(t *testing.T) {
	x := newTenant(t)
	x.applyReady("User", "~-bot", "type: Bot")
	target := func(fields string) string { return "secretTargets: [{name: out, " + fields + "}]" }
	expectKeys := func(want ...string) map[string]string {
		t.Helper()
		data := x.secret("out")
		if got := slices.Sorted(maps.Keys(data)); !slices.Equal(got, want) {
			t.Errorf("the Secret has the keys %q, want %q", got, want)
		}
		return data
	}

	// Nothing is issued that could not be stored.
	began := time.Now()
	token := x.apply("AccessToken", "ci", "userRef: {name: ~-bot}, scopes: ['read:user'], gracePeriod: 0s, "+target(`templates: {a: '{{ .password }}'}`))
	x.stalled(token, v1alpha1.ReasonInvalidSpec, "secretTargets[out].templates[a]", ".password", ".token")
	x.edit(token, target(`type: kubernetes.io/dockerconfigjson, templates: {.dockerconfigjson: '{{ .token }}'}`))
	x.reason(token, v1alpha1.ReasonInvalidSecret, "keys which its type needs")
	x.wrote(began)

	x.change(token, target(`labels: {team: web}, templates: {url: '{{ .url }}/acme.git', header: 'token {{ .token }}'}`))
	x.staysQuiet(token)
	x.annotate(token, v1alpha1.AnnotationRotate, "1")
	x.ready(token)
	if data := expectKeys("header", "token", "url", "username"); data["header"] != "token "+data["token"] || data["url"] != x.proxy.URL+"/acme.git" {
		t.Error("the templates' keys do not follow the token")
	}

	// What leaves the target leaves the Secret, with no new token, and what others have added stays.
	secret := x.secretNamed("out")
	x.patch(secret, `{"metadata":{"labels":{"theirs":"1"}},"stringData":{"theirs":"1"}}`)
	began = time.Now()
	x.change(token, "secretTargets: [{name: out}]")
	check(t, x.reload(secret))
	if data := expectKeys("theirs", "token", "url", "username"); data["url"] != x.proxy.URL || secret.Labels["team"] != "" || secret.Labels["theirs"] != "1" {
		t.Errorf("the Secret has the url %s and the labels %v", data["url"], secret.Labels)
	}
	x.edit(token, target("type: kubernetes.io/basic-auth"))
	x.reason(token, v1alpha1.ReasonInvalidSecret, "another name")
	x.wrote(began)
}
