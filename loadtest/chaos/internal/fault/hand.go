package fault

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/workload"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// handFaults are what people with kubectl do. Those to Leases come while one replica is cut off, and cannot notice.
var handFaults = []kind{
	{name: "leases-deleted", inject: func(t *turn) error {
		return t.unnoticed(func() error {
			return t.World.Client.DeleteAllOf(t.ctx, &coordinationv1.Lease{}, client.InNamespace(testenv.Namespace))
		})
	}},
	{name: "lease-deleted", inject: func(t *turn) error {
		return t.onLeases(oneOf(t.rand, "member", "shard", "budget"), func(lease *coordinationv1.Lease) error { return t.World.Client.Delete(t.ctx, lease) })
	}},
	{name: "shard-lease-edited", inject: editing("shard", func(t *turn, lease *coordinationv1.Lease) {
		members, _ := t.leases("member")
		lease.Spec.HolderIdentity = new(oneOf(t.rand, append(members, coordinationv1.Lease{}, coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "nobody"}})...).Name)
	})},
	{name: "ledger-edited", inject: editing("budget", func(t *turn, lease *coordinationv1.Lease) {
		const key = "forgefleet.io/data"
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, key, oneOf(t.rand, "", "{", `{"members":{}}`, strings.ReplaceAll(lease.Annotations[key], `"microQPS":`, `"microQPS":9`)))
	})},
	{name: "member-lease-edited", inject: editing("member", func(t *turn, lease *coordinationv1.Lease) {
		switch t.rand.IntN(4) {
		case 0:
			lease.Labels = nil
		case 1:
			metav1.SetMetaDataAnnotation(&lease.ObjectMeta, "forgefleet.io/state", "evicted")
		default:
			lease.Spec.LeaseDurationSeconds = new(oneOf[int32](t.rand, 1, 3600))
		}
	})},
	{name: "leases-restored", inject: restoreLeases},
	{name: "labels-removed", inject: mishap((*workload.Workload).RemoveLabels)},
	{name: "labels-wrong", inject: mishap((*workload.Workload).SpoilLabels)},
	{name: "kubectl-replace", inject: mishap((*workload.Workload).Replace)},
	{name: "deleted-and-made-again", inject: remaking((*workload.Workload).Remake)},
	{name: "orphaned-and-adopted-again", inject: remaking((*workload.Workload).Readopt)},
}

func mishap(do func(*workload.Workload, context.Context) error) func(*turn) error {
	return func(t *turn) error {
		t.hit()
		return do(t.Workload, t.ctx)
	}
}

func remaking(do func(*workload.Workload, context.Context) (bool, error)) func(*turn) error {
	return func(t *turn) error {
		done, err := do(t.Workload, t.ctx)
		if done {
			t.hit()
		}
		return err
	}
}

func (t *turn) leases(kind string) ([]coordinationv1.Lease, error) {
	var list coordinationv1.LeaseList
	err := t.World.Client.List(t.ctx, &list, client.InNamespace(testenv.Namespace), client.MatchingLabels{"forgefleet.io/lease": kind})
	return list.Items, err
}

// unnoticed does something while the victim hears nothing of Leases, and so works on until its deadline.
func (t *turn) unnoticed(do func() error) error {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer t.World.Intercept(func(x *world.Exchange) bool {
		return x.Pod == t.pod && x.Call != nil && x.Call.Resource() == "leases" && hang(x, ctx.Done())
	})()
	t.say("unknown to pod %d", t.pod.Index)
	if err := world.Persist(t.ctx, do); err != nil {
		return err
	}
	t.hit()
	world.Sleep(t.ctx, t.between(0, t.pod.Flags().Timings.LeaseDuration))
	return nil
}

// onLeases acts on about half of the Leases of a kind, and on at least one.
func (t *turn) onLeases(kind string, act func(*coordinationv1.Lease) error) error {
	t.say("of kind %s", kind)
	return t.unnoticed(func() error {
		leases, err := t.leases(kind)
		if err != nil || len(leases) == 0 {
			return cmp.Or(err, errors.New("there is no such Lease"))
		}
		for _, i := range t.rand.Perm(len(leases))[len(leases)/2:] {
			if err := act(&leases[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func editing(kind string, edit func(*turn, *coordinationv1.Lease)) func(*turn) error {
	return func(t *turn) error {
		return t.onLeases(kind, func(lease *coordinationv1.Lease) error {
			before := lease.DeepCopy()
			edit(t, lease)
			return t.World.Client.Patch(t.ctx, lease, client.MergeFrom(before))
		})
	}
}

// restoreLeases puts back copies from before shards moved, as kubectl replace would from a backup.
func restoreLeases(t *turn) error {
	var backup []coordinationv1.Lease
	if err := world.Persist(t.ctx, func() error {
		shards, errShards := t.leases("shard")
		ledgers, errLedgers := t.leases("budget")
		backup = slices.Concat(shards, ledgers)
		return cmp.Or(errShards, errLedgers)
	}); err != nil {
		return err
	}
	if err := t.stir(); err != nil {
		return err
	}
	t.sleep(0, 2*time.Second)
	return t.unnoticed(func() error {
		for _, lease := range backup {
			now := &coordinationv1.Lease{}
			err := t.World.Client.Get(t.ctx, client.ObjectKeyFromObject(&lease), now)
			if lease.UID, lease.ResourceVersion = now.UID, now.ResourceVersion; err == nil {
				err = t.World.Client.Update(t.ctx, &lease)
			}
			if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})
}
