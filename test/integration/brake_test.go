package integration

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestMassDeletionIsHeldUntilItIsReleased(t *testing.T) {
	x := parallelTenant(t)
	x.instance.Spec.MaxDeletionsPerHour = new(int32(4))
	x.withOrganization()
	// The count is the fleet's, so the replicas take turns.
	holders := x.fleet.level(t, 4, x.fleet.replicas...)
	var repos []client.Object
	for i := range 16 {
		repos = append(repos, x.createRepository(x.repositoryOn(holders, x.fleet.replicas[i%2].Member()), "deletionPolicy: Delete"))
	}
	for _, repo := range repos {
		x.ready(repo)
	}
	// deleteAll returns those that are held.
	deleteAll := func(doomed []client.Object) (held []client.Object) {
		for _, repo := range doomed {
			x.remove(repo)
		}
		await(t, func() error {
			held = slices.DeleteFunc(slices.Clone(doomed), func(repo client.Object) bool { return x.reload(repo) != nil })
			return expect(!slices.ContainsFunc(held, func(repo client.Object) bool { return shows(repo, v1alpha1.ReasonDeletionHeld) != nil }), "%d are left", len(held))
		})
		return held
	}
	remain := func(n int) {
		t.Helper()
		if got := x.repositories(); len(got) != n {
			t.Fatalf("the server has %q, want %d", got, n)
		}
	}

	began := time.Now()
	held := deleteAll(repos[:10])
	remain(12)
	members := map[string]bool{}
	for _, r := range x.sent(began) {
		members[r.Member] = true
	}
	if len(held) != 6 || len(members) != 2 {
		t.Fatalf("%d are held after requests from %v", len(held), members)
	}
	x.stalled(held[0], v1alpha1.ReasonDeletionHeld, "maxDeletionsPerHour", v1alpha1.AnnotationReleaseDeletions, v1alpha1.AnnotationForceOrphan)

	// Neither a higher limit, nor the loss of the count, nor a resync ends it, and waiting costs the server nothing.
	var leases coordinationv1.LeaseList
	check(t, x.fleet.Client.List(t.Context(), &leases, client.InNamespace(testenv.Namespace)))
	i := slices.IndexFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return len(lease.OwnerReferences) == 1 && lease.OwnerReferences[0].UID == x.instance.UID
	})
	x.change(x.instance, "maxDeletionsPerHour: 5")
	x.remove(&leases.Items[i])
	held = append(held, deleteAll(repos[10:11])...)
	began = time.Now()
	x.resync(held[0])
	x.stalled(held[0], v1alpha1.ReasonDeletionHeld)
	if sent := x.sent(began); len(sent) > 0 || len(held) != 7 {
		t.Errorf("%d are held, and the server got %q", len(held), sent)
	}

	// One is saved, and the others are released although they are more than the limit.
	x.edit(held[0], "deletionPolicy: Orphan")
	x.gone(held[0])
	x.change(x.instance, "maxDeletionsPerHour: 3")
	x.annotate(x.instance, v1alpha1.AnnotationReleaseDeletions, "1")
	for _, repo := range held {
		x.gone(repo)
	}
	remain(6)

	// The release does not cover what is deleted after it.
	if held = deleteAll(repos[11:]); len(held) != 2 {
		t.Errorf("%d are held after the release, want 2", len(held))
	}
	remain(3)

	// With nothing held and the count below the limit, the brake lets go by itself.
	last := x.readyRepository("last", "deletionPolicy: Delete")
	for _, repo := range held {
		x.annotate(repo, v1alpha1.AnnotationForceOrphan, "true")
		x.gone(repo)
	}
	x.change(x.instance, "maxDeletionsPerHour: 4")
	x.delete(last)
	remain(3)
}

// limitDeletions gives the tenant's namespace a brake of its own.
func (x *tenant) limitDeletions(limit int32) {
	policy := &v1alpha1.ForgejoNamespacePolicy{ObjectMeta: metav1.ObjectMeta{Name: x.name}}
	policy.Spec.Rules = []v1alpha1.PolicyRule{{
		Effect: v1alpha1.Allow, Namespaces: v1alpha1.NamespaceSelection{Names: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(x.name)}},
		Instances: []v1alpha1.NamePattern{v1alpha1.NamePattern(x.instance.Name)}, MaxDeletionsPerHour: &limit,
	}}
	x.create(policy)
	x.Cleanup(func() { check(x.T, x.fleet.Client.Delete(context.WithoutCancel(x.Context()), policy)) })
	x.ready(policy)
}

// awaitHeld waits until just so many repositories are left in the namespace, all of them held.
func (x *tenant) awaitHeld(n int) {
	x.Helper()
	await(x.T, func() error {
		var left v1alpha1.ForgejoRepositoryList
		err := x.fleet.Client.List(x.Context(), &left, client.InNamespace(x.name))
		for i := range left.Items {
			err = cmp.Or(err, shows(&left.Items[i], v1alpha1.ReasonDeletionHeld, v1alpha1.AnnotationPrefixReleaseDeletions+x.name))
		}
		return cmp.Or(err, expect(len(left.Items) == n, "%d repositories are left, not %d", len(left.Items), n))
	})
}

func TestNamespaceHasABrakeOfItsOwn(t *testing.T) {
	x := parallelTenant(t)
	x.instance.Spec.MaxDeletionsPerHour = new(int32(4))
	x.withOrganization().limitDeletions(2)
	y := x.neighbour()
	y.ready(y.createOrganization(y.name, "{}"))
	before, after := y.readyRepository("before", "deletionPolicy: Delete"), y.readyRepository("after", "deletionPolicy: Delete")
	x.applyMany(7, "Repository", "repo-#", "organizationRef: {name: ~}, deletionPolicy: Delete")

	check(t, x.fleet.Client.DeleteAllOf(t.Context(), &v1alpha1.ForgejoRepository{}, client.InNamespace(x.name)))
	x.awaitHeld(5)
	y.delete(before)
	if left := x.repositories(); len(left) != 5 {
		t.Errorf("the server has %q, want 5", left)
	}

	x.annotate(x.instance, v1alpha1.AnnotationPrefixReleaseDeletions+x.name, "1")
	x.awaitHeld(0)
	x.hasRepositories()
	y.delete(after)
	y.hasRepositories()
}
