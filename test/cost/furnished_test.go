package cost

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

var defaultInstance = metav1.ObjectMeta{Name: "default"}

func addOrganization(b *bench.Bench) {
	b.AddCredential("values", "secret: signing-secret, value: actions-value")
	b.Add("Organization", "a/acme", "")
	for _, team := range []string{"devs", "ops", "guests"} {
		b.AddReady("Team", "a/"+team, "organizationRef: {name: acme}, permission: write")
	}
}

func addFurnished(b *bench.Bench, name string) {
	b.Add("Repository", "a/"+name, `organizationRef: {name: acme}, private: true, teams: [{name: devs}, {name: ops}],
		branchProtections: [{ruleName: main, requiredApprovals: 1}, {ruleName: "release/*", requiredApprovals: 2}]`)
	in := "repositoryRef: {name: " + name + "}"
	b.Add("DeployKey", "a/"+name, in)
	for _, hook := range []string{"ci", "chat"} {
		b.Add("Webhook", "a/"+name+"-"+hook, in+", url: 'https://"+hook+".example.com', secretRef: {name: values}")
	}
	for _, secret := range []string{"one", "two", "three"} {
		b.Add("ActionsSecret", "a/"+name+"-"+secret, in+", name: "+secret+", valueSecretRef: {name: values}")
	}
}

func TestRequestsToCreateAFurnishedRepository(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		addOrganization(b)
		addFurnished(b, "site")
		if c := measure(b, b.Settle); c.Requests > 39 {
			t.Errorf("it takes %d: %q", c.Requests, b.Requests)
		}
	})
}

func TestAPeriodOfFurnishedRepositories(t *testing.T) {
	const repositories = 40
	bench.Run(t, func(b *bench.Bench) {
		addOrganization(b)
		for i := range repositories {
			addFurnished(b, fmt.Sprint("r", i))
		}
		b.Settle()
		b.Period()
		// The organization and its teams take 8 requests. Each key has a Secret, all else share one, and the instance's is read now and then.
		if c := measure(b, b.Period); float64(c.Requests-8) > 4.3*repositories || c.SecretReads > repositories+1+5 || c.KubeCalls != c.SecretReads {
			t.Errorf("a period takes %+v", c)
		}
		b.ExpectWrites()

		id := func(path string) int64 { return bench.Read[[]struct{ ID int64 }](b, path)[0].ID }
		b.ByHand(http.MethodPatch, "/repos/acme/r1", "private: false")
		teams := bench.Read[[]forgejo.Team](b, "/orgs/acme/teams")
		team := func(name string) string {
			return fmt.Sprint("/teams/", teams[slices.IndexFunc(teams, func(team forgejo.Team) bool { return team.Name == name })].ID)
		}
		b.ByHand(http.MethodDelete, team("devs")+"/repos/acme/r2", "")
		b.ByHand(http.MethodPut, team("guests")+"/repos/acme/r3", "")
		b.ByHand(http.MethodPatch, "/repos/acme/r4/branch_protections/main", "required_approvals: 0")
		b.ByHand(http.MethodDelete, fmt.Sprint("/repos/acme/r5/hooks/", id("/repos/acme/r5/hooks")), "")
		b.ByHand(http.MethodDelete, fmt.Sprint("/repos/acme/r6/keys/", id("/repos/acme/r6/keys")), "")
		b.ByHand(http.MethodDelete, "/repos/acme/r7/actions/secrets/TWO", "")
		b.Period()
		writes := b.Writes()
		for _, want := range []string{
			"PATCH /repos/acme/r1", "PUT " + team("devs") + "/repos/acme/r2", "DELETE " + team("guests") + "/repos/acme/r3",
			"PATCH /repos/acme/r4/branch_protections/main", "POST /repos/acme/r5/hooks", "PUT /repos/acme/r7/actions/secrets/TWO",
		} {
			if !slices.Contains(writes, want) {
				t.Errorf("%s is not among the repairs %q", want, writes)
			}
		}
		b.Expect(&v1alpha1.ForgejoDeployKey{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "r6"}}, v1alpha1.ReasonRemoteDeleted)

		b.AddCredential("values", "secret: signing-secret, value: another")
		b.Period()
		if sent := slices.DeleteFunc(b.Writes(), func(write string) bool { return !strings.Contains(write, "/actions/secrets/") }); len(sent) != 3*repositories {
			t.Errorf("a period after their Secret has changed, %d Actions secrets have been written", len(sent))
		}
	})
}

func TestAPartHasItsOwnPeriod(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.Edit(&v1alpha1.ForgejoInstance{ObjectMeta: defaultInstance}, "resyncPeriods: {settings: 1m, attached: 10000h}")
		addOrganization(b)
		for i := range 6 {
			addFurnished(b, fmt.Sprint("r", i))
		}
		b.Settle()
		measure(b, b.Period)
		count := func(suffix string) int {
			return len(slices.DeleteFunc(slices.Clone(b.Requests), func(r bench.Request) bool { return !strings.HasSuffix(r.Path, suffix) }))
		}
		if count("/repos/search") != 10 || count("/branch_protections") != 6 || count("/hooks") != 0 {
			t.Errorf("ten minutes take %q", b.Requests)
		}
	})
}
