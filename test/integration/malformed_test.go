package integration

import (
	"regexp"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/reconcile"
)

// newLaxFleet has the CRDs of an imagined release, in which a repository's hasProjects is a string.
func newLaxFleet(t *testing.T, flags ...string) *fleet {
	f := newCluster(t, flags...)
	lax := regexp.MustCompile(`(?s)( hasProjects:\n.*? type: )boolean`).ReplaceAll(crds.YAML(), []byte("${1}string"))
	must(f.Kubectl(t.Context(), lax, "apply", "--server-side", "--validate=false", "-f", "-"))(t)
	await(t, func() error {
		_, err := f.Kubectl(t.Context(), nil, "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
	f.Client = must(reconcile.NewClient(f.Config, f.Client.Scheme()))(t)
	return f
}

func (x *tenant) spoil(repo *v1alpha1.ForgejoRepository) {
	x.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"hasProjects":"maybe"}}`))
	check(x.T, x.fleet.Client.Patch(x.Context(), repo, patch, reconcile.AllowMalformed))
}

func TestAMalformedResourceIsSkippedNamedAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	f := newLaxFleet(t, "--shards", "1")
	f.start(t)
	x := bareTenant(t, f).withOrganization()
	source := x.newSource()
	release := source.keep()
	doomed, importing := x.readyRepository("doomed", "deletionPolicy: Delete"), x.createRepository("importing", source.migrate(""))
	source.awaitClones(1)
	x.spoil(doomed)
	x.spoil(importing)
	says(t, x.event(doomed, "Malformed"), "spec.hasProjects")

	// Both are in the lists that these read: of the running imports, and of the claims on a repository.
	began, other := time.Now(), x.createRepository("other", source.migrate(""))
	source.awaitClones(2)
	release(true)
	x.ready(other)
	rival := x.createRepository("rival", "name: doomed, adoptionPolicy: IfExists, deletionPolicy: Delete")
	x.stalled(rival, v1alpha1.ReasonAlreadyExists, x.name+"/doomed", "cannot be decoded")
	x.remove(rival)
	x.gone(rival)

	named := "ForgejoRepository " + x.name + "/doomed"
	says(t, f.forgefleet(t, 2, "doctor"), "2 resources are malformed", named+": spec.hasProjects")
	says(t, f.forgefleet(t, 2, "status repo/doomed -n "+x.name), "Malformed", "spec.hasProjects")
	says(t, f.forgefleet(t, 2, "resync repo/doomed --wait -n "+x.name), "Malformed", "spec.hasProjects")
	says(t, f.forgefleet(t, 2, "plan -o json -f "+x.manifests("Repository importing organizationRef: {name: ~}, description: Corrected, "+source.migrate(""))),
		named+" cannot be decoded", "this plan holds if")

	must(f.Kubectl(t.Context(), nil, "delete", "fjrepo", "doomed", "-n", x.name, "--wait=false"))(t)
	await(t, func() error {
		err := f.Client.Get(t.Context(), client.ObjectKeyFromObject(doomed), doomed, reconcile.AllowMalformed)
		return expect(apierrors.IsNotFound(err), "it is still there: %v", err)
	})
	says(t, x.event(doomed, "Orphaned"), "deletionPolicy Delete was not carried out", "spec.hasProjects")
	x.has("/repos/~/doomed", "name: doomed")

	x.event(importing, "Migrated")
	x.edit(importing, `{"hasProjects":null}`)
	x.ready(importing)
	if writes := strings.Join(x.written(began), "\n"); x.migrations(began) != 1 || strings.Contains(writes, "doomed") {
		t.Errorf("Gitea got the writes:\n%s", writes)
	}
}
