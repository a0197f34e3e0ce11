package reconcile_test

import (
	"context"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// An existing operator's reconciler runs on every replica, with its children in its shard.
func ExampleFor() {
	mgr, err := manager.New(config.GetConfigOrDie(), manager.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fleet, err := reconcile.NewManagedBy(mgr, "counter", reconcile.Options{Workers: 4})
	if err != nil {
		log.Fatal(err)
	}
	kube := fleet.CachedClient()
	countPods := ctrl.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		var pods corev1.PodList
		err := kube.List(ctx, &pods, client.InNamespace(req.Namespace), client.MatchingLabels{"app": req.Name})
		log.Printf("%s has %d pods", req, len(pods.Items))
		return ctrl.Result{}, err
	})
	if err := reconcile.For(fleet, &appsv1.ReplicaSet{}).Owns(&corev1.Pod{}).Complete(countPods); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(signals.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

type greeter struct {
	kube client.Client
	done func()
}

func (g greeter) Reconcile(ctx context.Context, cm *corev1.ConfigMap) (ctrl.Result, error) {
	defer g.done()
	fmt.Printf("%s of %s, in slot %s\n", reconcile.ClassOf(ctx), cm.Name, cm.Labels[reconcile.SlotLabel])
	cm.Data = map[string]string{"greeting": "hello"}
	return ctrl.Result{}, g.kube.Update(ctx, cm)
}

// The object itself tells whether it has work, so a replica that takes its shard over needs to repeat nothing.
func ExampleRegister() {
	ctx, stop := context.WithCancel(context.Background())
	fleet := reconcile.NewInMemory() // In a cluster, use reconcile.New.
	if _, err := reconcile.Register(fleet, &corev1.ConfigMap{}, reconcile.Kind[*corev1.ConfigMap]{
		Reconciler: greeter{fleet.Client(), stop},
		// This puts all of a namespace's objects into one shard.
		Key: func(cm *corev1.ConfigMap) types.NamespacedName { return types.NamespacedName{Name: cm.Namespace} },
		Due: func(cm *corev1.ConfigMap) queue.Class {
			if cm.Data["greeting"] == "" {
				return queue.Edit
			}
			return queue.None
		},
	}); err != nil {
		log.Fatal(err)
	}
	if err := fleet.Client().Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "website"}}); err != nil {
		log.Fatal(err)
	}
	if err := fleet.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: edit of website, in slot 201
}
