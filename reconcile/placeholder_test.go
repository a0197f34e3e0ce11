package reconcile

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

func spoil(obj *corev1.ConfigMap) {
	obj.Annotations = map[string]string{MalformedAnnotation: "immutable: it is no bool"}
}

func TestOnlyAKindThatAsksFinalizesAMalformedObject(t *testing.T) {
	for _, asks := range []bool{false, true} {
		withReplica(t, oneObject(queue.None), func(t *testing.T, r *replica) {
			r.kind.finalizesMalformed = asks
			r.update("a", spoil)
			r.syncCaches()
			r.wantNoCallFor(testPeriod)
			r.wantAPICalls()

			r.must(r.api.Delete(t.Context(), r.stored("a")))
			r.syncCaches()
			if !asks {
				r.wantNoCallFor(testPeriod)
				return
			}
			r.callNow(queue.Edit)
			// The cache's placeholder has only the metadata.
			r.wantAPICalls("get")
		})
	}
}

func TestWhatTheCachesKeepOfAMalformedObject(t *testing.T) {
	k, obj := &kind{empty: &corev1.ConfigMap{}, slotLabel: SlotLabel}, labelledObject("a", queue.None)
	spoil(obj)
	summarize := eraseSummary(k, func(obj *corev1.ConfigMap) *corev1.ConfigMap { return &corev1.ConfigMap{Data: obj.Data} })
	if summary, ok := usable[*corev1.ConfigMap](summarize(summarize(obj))); !ok || summary.Data["lane"] != testServer {
		t.Errorf("the summary is %+v", summary)
	}
	if kept := eraseTrim[*corev1.ConfigMap](k, nil)(obj).(*corev1.ConfigMap); malformed(kept) == nil || kept.Data != nil || k.needsLabelling(kept) {
		t.Errorf("a shard keeps %+v", kept)
	}
}

func TestAMalformedObjectIsLabelledAndNotReconciled(t *testing.T) {
	unlabelled := labelledObject("a", queue.Edit)
	unlabelled.Labels = nil
	spoil(unlabelled)
	withReplica(t, []*corev1.ConfigMap{unlabelled}, func(t *testing.T, r *replica) {
		r.wantNoCallFor(testPeriod)
		if r.stored("a").Labels[SlotLabel] == "" || len(r.events.Events) == 0 {
			t.Errorf("there are %d Events about %+v", len(r.events.Events), r.stored("a"))
		}
	})
}
