package integration

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

func TestWebhookRefusesWhatContradictsAStandard(t *testing.T) {
	x := newTenant(t)
	x.withWebhook()
	standard := &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: x.name}}
	add(x, standard, `instanceRef: {name: ~}, mode: Enforce, match: {repositories: ["~/*"]}, required: {private: true}`)
	defer x.remove(standard)
	try := func(spec string) error {
		return x.fleet.Client.Create(t.Context(), x.draft("Repository", "site", "organizationRef: {name: ~}, "+spec), client.DryRunAll)
	}
	await(t, func() error {
		err := try("private: false")
		return expect(strings.Contains(fmt.Sprint(err), "contradicts what ForgejoRepositoryStandard "+x.name+" requires, in spec.private"), "a public repository gets %v", err)
	})
	check(t, try("hasWiki: false"))
}

func TestQuotaHoldsAcrossReplicas(t *testing.T) {
	x := newTenant(t)
	const quota = 5
	policy := &v1alpha1.ForgejoNamespacePolicy{ObjectMeta: metav1.ObjectMeta{Name: x.name}}
	add(x, policy, `rules: [{effect: Allow, namespaces: {names: [~]}, instances: ["$(namespace)"], quotas: [{kind: ForgejoRepository, max: `+strconv.Itoa(quota)+`}]}]`)
	x.ready(policy)
	var repos []*v1alpha1.ForgejoRepository
	for i := range 4 * quota {
		repos = append(repos, x.createRepository(fmt.Sprint("repo-", i), ""))
	}
	await(t, func() error {
		ready, refused := 0, 0
		for _, repo := range repos {
			check(t, x.reload(repo))
			if shows(repo, v1alpha1.ReasonReady) == nil {
				ready++
			} else if shows(repo, v1alpha1.ReasonQuotaExceeded, "has reached") == nil {
				refused++
			}
		}
		return expect(ready+refused == len(repos), "%d are ready and %d refused", ready, refused)
	})
	if has := len(x.listed("/orgs/~/repos?limit=50")); has != quota {
		t.Errorf("the server has %d repositories, want %d", has, quota)
	}
}
