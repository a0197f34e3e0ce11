package integration

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// joinAsRunner makes a runner's first call: with a uuid it declares itself, and without one it registers.
func joinAsRunner(ctx context.Context, server string, secret map[string]string) error {
	call, body := "Register", fmt.Sprintf(`{"name":%q,"token":%q,"version":"v1","labels":["test"]}`, secret["name"], secret["token"])
	if secret["uuid"] != "" {
		call, body = "Declare", `{"version":"v1","labels":["test"]}`
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server+"/api/actions/runner.v1.RunnerService/"+call, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "X-Runner-Uuid": {secret["uuid"]}, "X-Runner-Token": {secret["token"]}}
	_, err = testenv.Fetch(req)
	return err
}

// The proxy that plays Forgejo cannot register a runner, so this runs only against the server as it is.
func TestKindsARunnersSecretIsAccepted(t *testing.T) {
	x := newTenant(t)
	x.readyRepository("site", "")
	global := x.apply("Runner", "~-global", "global: true")
	x.stalled(global, v1alpha1.ReasonNamespaceNotAllowed, "globalRunners: true")
	policy := &v1alpha1.ForgejoNamespacePolicy{}
	policy.Name = x.name
	add(x, policy, "rules: [{effect: Allow, namespaces: {names: [~]}, instances: [~], kinds: [ForgejoRunner], globalRunners: true}]")
	x.ready(global)
	x.applyReady("Runner", "~-org", "organizationRef: {name: ~}")
	x.staysQuiet(x.applyReady("Runner", "~-repo", "repositoryRef: {name: site}"))

	for name, parent := range map[string]string{"~-repo": "/repos/~/site", "~-org": "/orgs/~", "~-global": "/admin"} {
		secret := x.secret(x.expand(name) + "-forgejorunner")
		remember(secret["token"])
		check(t, joinAsRunner(t.Context(), gitea.URL, secret))
		if secret["token"] = "wrong"; joinAsRunner(t.Context(), gitea.URL, secret) == nil {
			t.Error("the server takes any token")
		}
		if !conformance { // Forgejo lists runners in another form, or not at all.
			var listed struct{ Runners []struct{ Name string } }
			check(t, gitea.Call(t.Context(), http.MethodGet, x.expand(parent+"/actions/runners"), "", &listed))
			says(t, fmt.Sprint(listed.Runners), x.expand(name))
		}
	}
	x.delete(global)
}

func TestKindsGPGKeyAndGivenPassword(t *testing.T) {
	onBothServers(t, func(x *tenant) {
		const password = "Given-pässword 1"
		remember(password)
		x.credential("given", map[string]string{"password": password})
		x.staysQuiet(x.applyReady("User", "~-ada", "email: ~-ada@example.test, passwordSecretRef: {name: given}, allowGitHook: false"))
		req := must(http.NewRequestWithContext(x.Context(), http.MethodGet, gitea.URL+"/api/v1/user", nil))(x.T)
		req.SetBasicAuth(x.expand("~-ada"), password)
		must(testenv.Fetch(req))(x.T)

		gpg := testenv.GPGKey{Seed: x.name, Email: x.expand("~-ada@example.test")}
		key := x.applyReady("GPGKey", "signing", fmt.Sprintf("userRef: {name: ~-ada}, key: %q", gpg.Public()))
		x.staysQuiet(key)
		gpg.ExtraSubkeys++
		x.change(key, fmt.Sprintf("key: %q", gpg.Public()))
		x.names("/users/~-ada/gpg_keys", "key_id", gpg.ID())
		x.staysQuiet(key)
		x.delete(key)
		x.names("/users/~-ada/gpg_keys", "key_id")
	})
}
