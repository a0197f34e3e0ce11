// Package baseline runs the operator's kinds as most operators are run: in a stock
// controller-runtime manager, on one elected leader.
//
// It is set up as well as its users could. Caches drop managed fields and hand out no
// needless copies, standbys keep theirs warm, only events that give an object work are
// queued, and a start spreads the resyncs over the period instead of sweeping.
package baseline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/shard/member"
)

// Options are a process's settings.
type Options struct {
	Queue                                       scenario.Operator
	Namespace                                   string
	Workers                                     int
	KubeQPS                                     float32
	KubeBurst                                   int
	MetricsAddress, HealthAddress, PprofAddress string
}

// Run works, or stands by, until ctx ends. Its Lease has forgefleet's default timings.
func Run(ctx context.Context, kubeconfig *rest.Config, opts Options, log logr.Logger) error {
	limited, timings := rest.CopyConfig(kubeconfig), member.DefaultTimings()
	limited.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(opts.KubeQPS, opts.KubeBurst)
	limited.DisableCompression = true
	mgr, err := manager.New(limited, manager.Options{
		Scheme: operator.Scheme(), Logger: log,
		Cache:   cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Metrics: metricsserver.Options{BindAddress: opts.MetricsAddress}, HealthProbeBindAddress: opts.HealthAddress, PprofBindAddress: opts.PprofAddress,
		LeaderElection: true, LeaderElectionID: "baseline", LeaderElectionNamespace: opts.Namespace, LeaderElectionReleaseOnCancel: true,
		LeaderElectionConfig: kubeconfig, LeaseDuration: &timings.LeaseDuration, RenewDeadline: &timings.RenewDeadline, RetryPeriod: &timings.RetryPeriod,
		Controller: config.Controller{
			MaxConcurrentReconciles: opts.Workers, UsePriorityQueue: new(opts.Queue == scenario.Priority),
			EnableWarmup: new(true), CacheSyncTimeout: time.Hour,
		},
	})
	if err != nil {
		return fmt.Errorf("making the manager: %w", err)
	}
	direct, err := client.New(limited, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return fmt.Errorf("making a Kubernetes client: %w", err)
	}

	core, err := coreclient.NewForConfig(limited)
	if err != nil {
		return fmt.Errorf("making a Kubernetes client: %w", err)
	}
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events("")})

	h := newHost(mgr, direct, opts.Queue == scenario.LimitedFIFO)
	if _, err := controller.Register(h, controller.Options{
		Recorder: events.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: "baseline"}),
		Registry: metrics.Registry, Namespace: opts.Namespace, ResyncPeriod: reconcile.DefaultResyncPeriod,
	}); err != nil {
		return err
	}
	if err := h.connect(); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("caches", func(req *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(req.Context()) {
			return errors.New("the caches are loading")
		}
		return nil
	}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
