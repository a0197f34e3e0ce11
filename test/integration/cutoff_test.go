package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/reconcile"
)

// cutOff drops the connections of one member.
func (x *tenant) cutOff(member string) {
	x.proxy.Inject(func(_ http.ResponseWriter, r testenv.Request, _ forward) bool {
		return r.Member == member && testenv.Drop()
	})
}

func TestReplicaThatAloneCannotReachTheServerHoldsUpNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--shards", "4")
	replicas := []*testenv.Replica{f.start(t), f.start(t)}
	holders := f.level(t, 4, replicas...)
	x := bareTenant(t, f).withOrganization()
	if holders.Of("", x.instance.Name) != replicas[0].Member() {
		replicas[0], replicas[1] = replicas[1], replicas[0]
	}
	// It holds the instance, whose verdict all resources go by.
	member := replicas[0].Member()
	own, others := x.readyRepository(x.repositoryOn(holders, member), `{}`), x.readyRepository(x.repositoryOn(holders, replicas[1].Member()), `{}`)

	began := time.Now()
	x.cutOff(member)
	x.resync(x.instance)
	for _, repo := range []*v1alpha1.ForgejoRepository{own, others} {
		x.edit(repo, `{"description":"meanwhile"}`)
	}
	for _, repo := range []*v1alpha1.ForgejoRepository{own, others} {
		x.ready(repo)
		x.has("/repos/~/"+repo.Name, `{"description":"meanwhile"}`)
	}
	x.ready(x.instance)
	if writes := f.writes(t, began); writes["/"+x.instance.Name] > 1 || writes[x.name+"/"+others.Name] > 1 {
		t.Errorf("the instance or the other replica's repository showed an outage; the writes were %v", writes)
	}

	says(t, f.forgefleet(t, 0, "status"), "Aside", member+" gets no answer from "+x.proxy.URL)
	says(t, f.forgefleet(t, 2, "doctor"), "member "+member+" gets no answer", x.proxy.URL)
	if own, others := sum(t, replicas[:1], "cut_off{"), sum(t, replicas[1:], "cut_off{"); own != 1 || others != 0 {
		t.Errorf("forgefleet_cut_off is %g on it, and %g on the other", own, others)
	}
	must(testenv.Get(t.Context(), replicas[0].Health+"/readyz"))(t)

	x.proxy.Inject(nil)
	f.level(t, 4, replicas...)
	if status := f.forgefleet(t, 0, "status"); replicas[0].Member() != member || strings.Contains(status, "no answer") {
		t.Errorf("it is back as %s, and the status is:\n%s", replicas[0].Member(), status)
	}
}

func TestGatewayTimeoutsOfOneNamespaceSlowNoOther(t *testing.T) {
	x := fakeTenant(t).withOrganization()
	broken := x.createMany(12, `{}`)
	x.allReady(broken)
	x.answer(func(r testenv.Request) bool { return strings.HasPrefix(r.Path, "/repos") }, http.StatusGatewayTimeout, "")
	for _, repo := range broken {
		x.edit(repo, `{"description":"lost"}`)
	}
	for _, repo := range broken {
		x.reason(repo, v1alpha1.ReasonInstanceUnreachable, "504")
		for _, budget := range must(reconcile.Inspect(t.Context(), x.fleet.Config, testenv.Namespace, operator.FleetName))(t).Budgets {
			if budget.Server == x.proxy.URL && budget.Slowed {
				t.Fatal("the whole fleet has been slowed")
			}
		}
	}
}
