package integration

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
)

func TestSteeringCommands(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "--shards", "2")
	replica := f.start(t)
	x := bareTenant(t, f).withOrganization()
	in := " -n " + x.name
	repo := x.readyRepository("site", "")
	key := x.applyReady("DeployKey", "ci", "repositoryRef: {name: site}")

	// What hangs on a repository is in that one's slot.
	var status struct {
		Slot               int
		Shard, Holder, Why string
	}
	check(t, json.Unmarshal([]byte(f.forgefleet(t, 0, "status -o json fjdeploykey/ci"+in)), &status))
	if strconv.Itoa(status.Slot) != key.GetLabels()[reconcile.SlotLabel] || status.Holder != replica.Member() || status.Shard != []string{"000-127", "128-255"}[status.Slot/128] {
		t.Errorf("got %+v for the labels %v", status, key.GetLabels())
	}
	x.reason(x.createRepository("waits", "organizationRef: {name: missing}"), v1alpha1.ReasonDependencyNotReady)
	says(t, f.forgefleet(t, 2, "status ForgejoRepository/waits"+in), "as soon as ForgejoOrganization "+x.name+"/missing")
	says(t, f.forgefleet(t, 1, "status repo/site"), "no ForgejoRepository site in namespace default", "-n")

	// A mistyped name changes nothing.
	says(t, f.forgefleet(t, 1, "pause repo/site repo/sight"+in), "no ForgejoRepository sight")
	x.staysQuiet(repo)
	says(t, f.forgefleet(t, 0, "pause --wait instance/"+x.name), "paused")
	x.reason(repo, v1alpha1.ReasonPaused)
	says(t, f.forgefleet(t, 2, "status repo/site"+in), "forgefleet resume instance/"+x.name)
	f.forgefleet(t, 0, "resume --wait instance/"+x.name)
	x.ready(repo)

	x.change(repo, "description: ours")
	x.byHand("PATCH", "/repos/~/site", "description: theirs")
	says(t, f.forgefleet(t, 2, "resync repositories --all -A --wait"), "site asked to resync: Ready", "waits asked to resync: DependencyNotReady")
	x.has("/repos/~/site", "description: ours")

	before := x.secret("ci-forgejodeploykey")["ssh-publickey"]
	if f.forgefleet(t, 0, "rotate deploykey/ci --wait"+in); x.secret("ci-forgejodeploykey")["ssh-publickey"] == before {
		t.Error("the key is the same")
	}
	says(t, f.forgefleet(t, 1, "rotate users --all"+in), "name each user")
	says(t, f.forgefleet(t, 1, "rotate repo/site"+in), "not a kind that this command takes", "accesstoken")
	says(t, run(t, 0, "KUBECONFIG="+f.Kubeconfig, "__complete", "resync", "-n", x.name, "repo/"), "repo/site\nrepo/waits\n")

	began := time.Now()
	says(t, f.forgefleet(t, 0, "scale --shards 5 --warm 1 --wait"), "shards 5", "no effect until", "every shard is held")
	f.level(t, 5, replica)
	x.wrote(began)
	says(t, f.forgefleet(t, 1, "scale --shards 0"), "spec.shards")
	says(t, f.forgefleet(t, 1, "release"), replica.Member(), "uninstall the operator first")
}
