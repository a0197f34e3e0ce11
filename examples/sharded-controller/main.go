// Command sharded-controller runs an ordinary reconciler on every replica at once. This file is
// all that it takes to shard it, to put edits first, and to cap the requests of all replicas together.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"net/http"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/shard/member"
)

var (
	url       = flag.String("url", "http://127.0.0.1:8000", "server that takes GET and PUT under /NAMESPACE/NAME")
	namespace = flag.String("namespace", "default", "namespace for the replicas' Leases")
	qps       = flag.Float64("qps", 10, "requests per second to the server, for all replicas together")
	resync    = flag.Duration("resync-period", time.Minute, "how often each copy is checked")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	kubeconfig, err := config.GetConfig()
	if err != nil {
		return err
	}
	fleet, err := reconcile.New(kubeconfig, reconcile.Options{
		Scheme: scheme.Scheme, Namespace: *namespace, Member: member.Options{Fleet: "publisher"}, ResyncPeriod: *resync,
		Logger: logr.FromSlogHandler(slog.Default().Handler()),
	})
	if err != nil {
		return err
	}
	fleet.SetLimits(map[string]ratelimit.Limit{"web": {QPS: *qps, Burst: 6}})
	web := &http.Client{Transport: fleet.Transport("web", http.DefaultTransport), Timeout: time.Minute}

	if _, err := reconcile.Register(fleet, &corev1.ConfigMap{}, reconcile.Kind[*corev1.ConfigMap]{
		Reconciler: &publisher{kube: fleet.Client(), web: web, url: *url},
		Selector:   labels.SelectorFromSet(labels.Set{"example.com/publish": "true"}),
		// The object itself tells an edit from a resync, so that survives a move of its shard.
		Due: func(cm *corev1.ConfigMap) queue.Class {
			if edited(cm) {
				return queue.Edit
			}
			return queue.None
		},
	}); err != nil {
		return err
	}
	return fleet.Run(ctx)
}
