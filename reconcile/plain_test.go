package reconcile

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile/queue"
)

func TestWhichObjectsGoFirstAfterAMove(t *testing.T) {
	second := metav1.ObjectMeta{Generation: 2}
	withConditions := func(conditions ...metav1.Condition) client.Object {
		return &corev1.Service{ObjectMeta: second, Status: corev1.ServiceStatus{Conditions: conditions}}
	}
	for name, c := range map[string]struct {
		obj   client.Object
		first bool
	}{
		"an earlier observedGeneration":   {&appsv1.Deployment{ObjectMeta: second, Status: appsv1.DeploymentStatus{ObservedGeneration: 1}}, true},
		"the same observedGeneration":     {&appsv1.Deployment{ObjectMeta: second, Status: appsv1.DeploymentStatus{ObservedGeneration: 2}}, false},
		"no conditions yet":               {withConditions(), true},
		"an earlier condition":            {withConditions(metav1.Condition{ObservedGeneration: 1}), true},
		"a current one beside it":         {withConditions(metav1.Condition{ObservedGeneration: 1}, metav1.Condition{ObservedGeneration: 2}), false},
		"conditions without a generation": {withConditions(metav1.Condition{}), false},
		"conditions of another type":      {&corev1.Node{ObjectMeta: second}, false},
		"a status with neither":           {&networkingv1.Ingress{ObjectMeta: second}, false},
		"no status":                       {&corev1.ConfigMap{}, false},
		"a deletion":                      {&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}}, true},
	} {
		if got := isUnobserved(c.obj); got != c.first {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestHandoverGivesAPlainReconcilerAMomentAndThenFencesIt(t *testing.T) {
	for wait, want := range map[time.Duration]error{handoverGrace / 2: nil, 2 * handoverGrace: errHandover} {
		withReplica(t, oneObject(queue.Edit), func(t *testing.T, r *replica) {
			c := r.callNow(queue.Edit)
			r.kind.plain = &plainKind{hasDue: true}
			r.fleet.cachedClient.Client = r.api
			r.beginHandover()
			advance(wait)
			if err := r.fleet.CachedClient().Update(c.ctx, c.obj); !errors.Is(err, want) {
				t.Errorf("a write after %s has ended with %v, want %v", wait, err, want)
			}
			c.returns(nil)
		})
	}
}
