package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--shards", "4")
	f.level(t, 4, f.start(t), f.start(t))
	x := bareTenant(t, f)
	check(t, f.StoreAdmin(t.Context(), gitea))
	awaitReady := func(namespace string) {
		t.Helper()
		if _, err := f.Kubectl(t.Context(), nil, "wait", "forgejo", "--all", "-n", namespace, "--for=condition=Ready", "--timeout", patience.String()); err != nil {
			t.Fatalf("%v\n%s", err, must(f.Kubectl(t.Context(), nil, "get", "forgejo", "-A", "-o", "wide"))(t))
		}
	}
	// The examples' own policies must be all that they need.
	examples := func(pattern string) []string {
		documents := must(testenv.Examples(pattern, x.proxy.URL))(t)
		for i := range documents {
			documents[i] = strings.ReplaceAll(documents[i], "tenancy: Open", "tenancy: Restricted")
		}
		return documents
	}

	// Each resource has had its try before what it needs is applied. Only the namespace and the instance come first.
	onboarding := examples("onboarding.yaml")
	check(t, f.Apply(t.Context(), append(examples("instance.yaml"), onboarding[0])))
	for _, document := range slices.Backward(onboarding[1:]) {
		check(t, f.Apply(t.Context(), []string{document}))
		if strings.Contains(document, "kind: Forgejo") {
			must(f.Kubectl(t.Context(), []byte(document), "wait", "-f", "-", "--for=jsonpath={.status.observedGeneration}=1", "--timeout", patience.String()))(t)
		}
	}
	awaitReady("payments")
	x.has("/repos/payments/ledger/branch_protections/main", "approvals_whitelist_teams: [reviewers]")

	// In this order the policy of team-a comes after most of what it allows.
	all := examples("*.yaml")
	check(t, f.Apply(t.Context(), all))
	awaitReady("team-a")
	for _, kind := range operator.Kinds() {
		if kind != "ShardPool" && len(must(testenv.Examples(strings.ToLower(strings.TrimPrefix(kind, "Forgejo"))+".yaml", ""))(t)) == 0 {
			t.Errorf("%s has no example", kind)
		}
	}

	x.checkTemplatedExamples()
	file := filepath.Join(t.TempDir(), "examples.yaml")
	check(t, os.WriteFile(file, []byte(strings.Join(all, "\n---\n")), 0o600))
	says(t, f.forgefleet(t, 0, "plan --qps 500 -f "+file), "No changes")

	// The standard's counts may be from before the last repository was made.
	f.forgefleet(t, 0, "resync standard/baseline --wait")
	awaitReady("team-a")

	// Real resyncs write nothing, anywhere.
	began := time.Now()
	must(f.Kubectl(t.Context(), nil, "patch", "forgejoinstance", "default", "--type=merge", "-p", `{"spec":{"resyncPeriod":"2s"}}`))(t)
	await(t, func() error {
		for _, path := range []string{"/repos/payments/ledger/hooks", "/repos/payments/ledger/tag_protections", "/users/pay-bot/tokens", "/users/pay-bot/keys", "/users/pay-lead"} {
			// Whether a user is read by itself depends on how many its replica holds.
			reads := func(r testenv.Request) bool {
				return r.Path == path || path == "/users/pay-lead" && r.Path == "/admin/users"
			}
			if len(x.proxy.Requests(func(r testenv.Request) bool { return r.At.After(began) && reads(r) })) < 2 {
				return expect(false, "%s has not been resynced twice", path)
			}
		}
		return nil
	})
	x.wrote(began)
	for object, n := range f.writes(t, began) {
		if object != "/default" {
			t.Errorf("%s was written %d times at rest", object, n)
		}
	}

	controller := must(f.StartNamespaceController())(t)
	if controller == nil {
		t.Skip("deleting the namespace needs kube-controller-manager in KUBEBUILDER_ASSETS")
	}
	defer controller.Kill()
	must(f.Kubectl(t.Context(), nil, "delete", "namespace", "payments", "--timeout", patience.String()))(t)
	x.has("/repos/payments/ledger", "archived: true")
	x.has("/users/pay-bot", "active: false")
	x.names("/orgs/payments/members", "login", gitea.Admin, "pay-lead", "pay-developer")
	x.names("/repos/payments/ledger/teams", "name", "Owners", "engineers", "reviewers")
	for _, list := range []string{"/repos/payments/ledger/hooks", "/repos/payments/ledger/keys", "/users/pay-bot/tokens", "/users/pay-bot/keys", "/user/applications/oauth2?sudo=payments"} {
		x.names(list, "id")
	}
}
