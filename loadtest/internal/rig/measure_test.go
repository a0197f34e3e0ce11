package rig

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/ring"
)

func TestLatencyRunsFromDueUntilReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &object{NamespacedName: types.NamespacedName{Name: "a"}}
		tr, start := newTracker([]*object{o}), time.Now()
		overtaken, early, lost, refused := tr.begin(o, start), tr.begin(o, start), tr.begin(o, start), tr.begin(o, start)

		time.Sleep(time.Second)
		tr.written(overtaken, 2, nil)
		tr.seen(o.NamespacedName, 1, "")
		time.Sleep(time.Second)
		// The watch is ahead of the answer to the write.
		tr.seen(o.NamespacedName, 3, "")
		time.Sleep(time.Second)
		tr.written(early, 3, nil)
		tr.written(lost, 4, nil)
		tr.seen(o.NamespacedName, 0, "ServerError")
		tr.written(refused, 0, errors.New("refused"))

		edits := tr.copies([]*edit{overtaken, early, lost, refused})
		sum, refusal := summarizeEdits(edits, window{start, start.Add(4 * time.Second)}, start.Add(time.Minute))
		if sum.Due != 4 || sum.Failed != 2 || sum.PerSecond != 0.5 || refusal == nil || tr.outstanding() != 1 ||
			sum.Latency.P50 != (result.Quantile{Seconds: 2}) || sum.Latency.P99 != (result.Quantile{Seconds: 60, AtLeast: true}) {
			t.Errorf("got %+v, %v", sum, refusal)
		}
	})
}

func TestOutageLastsUntilEveryLostShardHasServed(t *testing.T) {
	k := &killing{at: time.Now(), held: map[ring.Shard]bool{}}
	var edits []edit
	for _, e := range []struct {
		name        string
		held        bool
		due, landed int
	}{{"a", true, -5, 1}, {"a", true, 1, 13}, {"a", true, 2, 10}, {"b", true, 0, 11}, {"other", false, 3, 5}} {
		o := &object{NamespacedName: types.NamespacedName{Name: e.name}}
		k.held[ring.Shard{First: o.slot(), Last: o.slot()}] = e.held
		edits = append(edits, edit{object: o, due: k.at.Add(time.Duration(e.due) * time.Second), landed: k.at.Add(time.Duration(e.landed) * time.Second)})
	}
	end := k.at.Add(time.Minute)
	if got := k.failover(edits, end); got.Outage != (result.Quantile{Seconds: 11}) || got.Others.Count != 1 || got.Others.Max.Seconds != 2 {
		t.Errorf("got %+v", got)
	}
	edits[3].landed = time.Time{}
	if got := k.failover(edits, end); got.Outage != (result.Quantile{Seconds: 60, AtLeast: true}) {
		t.Errorf("with a shard that never served: %+v", got)
	}
}
