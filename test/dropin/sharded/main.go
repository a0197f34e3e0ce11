// Command main runs the operator for sites.
package main

import (
	"flag"
	"log"
	"log/slog"
	"os"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/test/dropin/site"
)

func main() {
	metricsAddress := flag.String("metrics-bind-address", "0", "address for /metrics")
	watched := flag.String("namespaces", "default", "namespaces to watch, separated by commas")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))

	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(site.AddToScheme(scheme))
	namespaces := map[string]cache.Config{}
	for name := range strings.SplitSeq(*watched, ",") {
		namespaces[name] = cache.Config{}
	}

	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:                  scheme,
		Cache:                   cache.Options{DefaultNamespaces: namespaces},
		Metrics:                 metricsserver.Options{BindAddress: *metricsAddress},
		LeaderElection:          true,
		LeaderElectionID:        "sites.example.com",
		LeaderElectionNamespace: os.Getenv("POD_NAMESPACE"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fleet, err := reconcile.NewManagedBy(mgr, "sites", reconcile.Options{Namespaces: strings.Split(*watched, ",")})
	if err != nil {
		log.Fatal(err)
	}
	reconciler := &site.Reconciler{Client: fleet.CachedClient(), Scheme: mgr.GetScheme()}
	if err := reconcile.For(fleet, &site.Site{}).Owns(&corev1.ConfigMap{}).Complete(reconciler); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
