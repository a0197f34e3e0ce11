package bench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// ResyncPeriod is the bench's resync period.
const ResyncPeriod = 10 * time.Minute

// onSchedule is the key under which the context of a resync has its [reconcile.Check].
type onSchedule struct{}

// ResyncOnSchedule is [Bench.Reconcile] as a fleet makes it when the resource's period is up.
// Only such a reconcile may go by a page of a list.
func (b *Bench) ResyncOnSchedule(resource client.Object) error {
	b.Helper()
	return b.reconcile(context.WithValue(b.context(), onSchedule{}, reconcile.Check{}), resource)
}

// Period lets one pass, with each check of each resource when it falls due, and then settles.
func (b *Bench) Period() {
	b.Helper()
	type job struct {
		obj   client.Object
		check reconcile.Check
		at    time.Time
	}
	var jobs []job
	end := time.Now().Add(ResyncPeriod)
	b.each(func(kind *cache, obj client.Object) {
		if kind.Checks == nil {
			return
		}
		for _, check := range kind.Checks(obj) {
			phase := cmp.Or(check.Phase, queue.Phase(nameOf(obj)))
			for at := time.Now(); ; {
				if at = queue.NextResync(phase, cmp.Or(check.Period, ResyncPeriod), at); at.After(end) {
					break
				}
				jobs = append(jobs, job{obj, check, at})
			}
		}
	})
	slices.SortStableFunc(jobs, func(x, y job) int { return x.at.Compare(y.at) })
	for _, j := range jobs {
		time.Sleep(time.Until(j.at))
		for !b.Gone(j.obj) {
			err := b.reconcile(context.WithValue(b.context(), onSchedule{}, j.check), j.obj)
			// A named check that asks to be repeated is unfinished.
			if err != nil || j.check.Name == "" || !b.host.askedAgain {
				break
			}
		}
	}
	time.Sleep(time.Until(end))
	b.Settle()
}

func (*replica) Schedule(ctx context.Context) (queue.Class, time.Duration) {
	check, ok := ctx.Value(onSchedule{}).(reconcile.Check)
	if !ok {
		return queue.None, 0
	}
	return queue.Resync, cmp.Or(check.Period, ResyncPeriod)
}

func (*replica) Check(ctx context.Context) string {
	check, _ := ctx.Value(onSchedule{}).(reconcile.Check)
	return check.Name
}
