package doctor

import (
	"slices"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

const secondShardIsUnheld = "shards: 1 of 2 shards have no working holder, so their resources are not reconciled [128-255] => a replica takes a free shard"

func TestMembers(t *testing.T) {
	cases{
		"one is silent": func(in *installation) {
			in.fleet.Members[1] = member("two", 2*time.Hour)
			in.shows("members: members have stopped renewing their Leases, and have not been evicted [two, last heard at 1999-12-31T22:00:00Z] => if they are still listed",
				"members: 1 of the Deployment's 2 replicas are members [] => kubectl -n ops get pods", secondShardIsUnheld)
		},
		"all are silent": func(in *installation) {
			in.fleet.Members = []reconcile.MemberStatus{member("one", 2*time.Hour)}
			in.shows("members: no replica is working in namespace ops, so nothing is reconciled [one, last heard at 1999-12-31T22:00:00Z] => install or start the operator",
				"shards: 2 of 2 shards have no working holder, so their resources are not reconciled [000-127; 128-255] => start a replica")
		},
		"one is cut off": func(in *installation) {
			in.fleet.CutOff, in.fleet.Members[1].Aside = map[string][]string{"two": {"https://git.test"}}, true
			in.shows("members: member two gets no answer from a server that other replicas reach; it has handed its shards to them, " +
				"and takes them again once it has got through for a while [https://git.test] => check the network policies")
		},
		"one is cut off, and no other is better": func(in *installation) {
			in.fleet.CutOff = map[string][]string{"two": {"https://git.test"}}
			in.shows("members: member two gets no answer from a server that other replicas reach; it keeps its shards, " +
				"because no other replica reaches all that it does, so that server's resources in them wait [https://git.test] => check the network policies")
		},
		"a replica has not joined": func(in *installation) {
			in.deployment.Spec.Replicas = new(int32(3))
			in.shows("members: 2 of the Deployment's 3 replicas are members [] => kubectl -n ops get pods")
		},
		"there are more than shards": func(in *installation) {
			in.fleet.Members = append(in.fleet.Members, member("three", 0))
			in.shows("members: 3 replicas share 2 shards, so some have nothing to do [] => run fewer, or: forgefleet scale --shards 12")
		},
	}.run(t)
}

func TestShards(t *testing.T) {
	cases{
		"one stays free": func(in *installation) {
			in.fleet.Shards[1].Holder = ""
			in.shows(secondShardIsUnheld)
		},
		"only they are checked": func(in *installation) {
			in.options.Only, in.account, in.fleet.Shards[1].Holder = []string{"shards"}, nil, ""
			in.shows(secondShardIsUnheld)
		},
		"one is free during a handover": func(in *installation) {
			during, ends := in.fleet, time.Now().Add(2*time.Second)
			during.Shards = slices.Clone(during.Shards[:1])
			in.readFleet = func() (reconcile.Status, error) {
				if time.Now().Before(ends) {
					return during, nil
				}
				return in.fleet, nil
			}
			in.shows()
		},
		"former ranges cover the slots": func(in *installation) {
			in.pool.Spec.Shards = 4
			in.shows()
		},
		"a former range covers part of one": func(in *installation) {
			in.fleet.Shards[1].Shard = ring.Shard{First: 128, Last: 191}
			in.shows(secondShardIsUnheld)
		},
		"the pool is degraded": func(in *installation) {
			in.pool.Status.Conditions = unready(v1alpha1.ReasonDegraded, day)
			in.shows("shards: the ShardPool shows Degraded [] => its message")
		},
		"the pool is at its cap": func(in *installation) {
			in.pool.Status.Conditions = unready(v1alpha1.ReasonReplicaCapReached, day)
			in.shows("shards: the ShardPool shows ReplicaCapReached [] => its message")
		},
		"there is no pool": func(in *installation) {
			in.pool, in.options.Namespace = nil, "ops"
			in.shows("shards: skipped: there is no fleet to look at")
		},
	}.run(t)
}

func TestBudgets(t *testing.T) {
	cases{
		"the server has slowed the fleet": func(in *installation) {
			in.fleet.Budgets[0].Slowed = true
			in.shows("budget: https://forgejo.test is refusing or failing requests, so the fleet uses less than its budget [] => see the server's log")
		},
		"resyncs need more than their part": func(in *installation) {
			in.fleet.Demands[serverURL] = reconcile.Demand{Resync: 16}
			in.shows("budget: resyncs of https://forgejo.test would take 16 requests a second, and may have 10 less what edits take [] => raise the instance's rateLimit.qps to 40,")
		},
		"edits crowd them out": func(in *installation) {
			in.fleet.Demands[serverURL] = reconcile.Demand{Resync: 8, Other: 17}
			in.pool.Status.Overloaded = []v1alpha1.Overload{{Server: serverURL, ResyncMultiplier: 4}}
			in.shows("budget: resyncs of https://forgejo.test would take 8 requests a second, and may have 10 less what edits take, " +
				"so drift is found up to 4 times later than asked for [] => raise the instance's rateLimit.qps to 27,")
		},
	}.run(t)
}
