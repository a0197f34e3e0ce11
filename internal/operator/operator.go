// Package operator assembles and runs one replica.
package operator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/peer"
	"github.com/forgefleet/forgefleet/internal/pool"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/version"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/shard/member"
)

// FleetName starts the names of the fleet's shard and budget Leases.
const FleetName = "forgefleet"

// Options are a replica's settings. An address of "0" turns that server off.
type Options struct {
	Namespace     string
	Shards        int32
	Workers       int
	ResyncPeriod  time.Duration
	Timings       member.Timings
	KubeQPS       float32
	KubeBurst     int
	Metrics       MetricsOptions
	HealthAddress string
	PprofAddress  string
	// PeerAddress is also what the other replicas are told.
	PeerAddress string
	// PoolValues and Deployment name objects in the namespace; see [pool.Options].
	PoolValues, Deployment string
	Autoscaled             bool
	// InstanceSpec, if set, is the JSON of a spec that is applied to the default instance at the start.
	InstanceSpec string
	// SignIn is required with InstanceSpec.
	SignIn SignIn
	// Drain is the least time for which the servers go on answering after ctx has ended.
	Drain   time.Duration
	Webhook WebhookOptions
}

// Scheme returns the kinds that the operator reads and writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	if err := errors.Join(
		admissionregistrationv1.AddToScheme(scheme), appsv1.AddToScheme(scheme), autoscalingv1.AddToScheme(scheme),
		coordinationv1.AddToScheme(scheme), corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme),
	); err != nil {
		panic(err) // Only a conflict between them could cause it.
	}
	return scheme
}

// Run works until ctx ends, and then hands its shards over.
func Run(ctx context.Context, config *rest.Config, opts Options, log logr.Logger) error {
	ctx = logr.NewContext(ctx, log)
	servers := &servers{}
	defer servers.close()
	health, err := servers.listen(ctx, "--health-probe-bind-address", opts.HealthAddress, servers.health(), nil)
	if err != nil {
		return err
	}
	registry := newRegistry()
	if err := servers.serveMetrics(ctx, config, opts.Metrics, registry); err != nil {
		return err
	}
	if _, err := servers.listen(ctx, "--pprof-bind-address", opts.PprofAddress, profiles(), nil); err != nil {
		return err
	}

	scheme := Scheme()
	direct := rest.CopyConfig(config)
	direct.QPS, direct.Burst, direct.Timeout = 50, 100, 30*time.Second
	kube, err := reconcile.NewClient(direct, scheme)
	if err != nil {
		return fmt.Errorf("making a Kubernetes client: %w", err)
	}
	if err := preflight(ctx, kube, config.Host, opts.Namespace); err != nil {
		return unlessStopped(ctx, err)
	}
	shardPool, err := pool.Open(ctx, kube, pool.Options{
		Namespace: opts.Namespace, Shards: opts.Shards, Values: opts.PoolValues, Deployment: opts.Deployment, Autoscaled: opts.Autoscaled,
	})
	if err != nil {
		return unlessStopped(ctx, err)
	}

	if err := applyInstance(ctx, kube, opts.InstanceSpec, opts.SignIn); err != nil {
		return unlessStopped(ctx, err)
	}

	config = rest.CopyConfig(config)
	// The API server is near, and its CPU time is what a list of shards waits for.
	config.DisableCompression = true
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(opts.KubeQPS, opts.KubeBurst)
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a Kubernetes client: %w", err)
	}
	events := record.NewBroadcaster(record.WithContext(context.WithoutCancel(ctx)))
	defer events.Shutdown()
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events("")})
	recorder := events.NewRecorder(scheme, corev1.EventSource{Component: FleetName})

	hostname, _ := os.Hostname() // Without one, members are named after the fleet.
	fleet, err := reconcile.New(config, reconcile.Options{
		Scheme: scheme, Namespace: opts.Namespace, Shards: shardPool.Shards(), Workers: opts.Workers, ResyncPeriod: opts.ResyncPeriod, Parts: resource.Parts(),
		Member:   member.Options{Fleet: FleetName, Host: hostname, Seat: seat(health), Timings: opts.Timings, History: shardPool},
		Recorder: recorder, Logger: log,
	})
	if err != nil {
		return err
	}
	poolController, err := shardPool.Register(fleet, config, registry)
	if err != nil {
		return err
	}
	peers, err := peer.New(fleet, registry)
	if err != nil {
		return err
	}
	controllers, err := controller.Register(host.Fleet{Fleet: fleet}, controller.Options{
		Recorder: recorder, Registry: registry, Namespace: opts.Namespace, ResyncPeriod: opts.ResyncPeriod, Peers: peers,
	})
	if err != nil {
		return err
	}
	pages := peers.Handler(func(ctx context.Context, page listcache.PageRequest) (forgejo.Reply, error) {
		return controllers.ReadPage(fleet.WithSharedRead(logr.NewContext(ctx, log), page.Part), page)
	}, controllers.ServedRepositories)
	if address, err := servers.listen(ctx, "--peer-address", opts.PeerAddress, pages, peers.TLS()); err != nil {
		return err
	} else if address != nil {
		peers.Announce(address.String())
	}
	keepCertificate, err := servers.serveWebhook(ctx, kube, opts, controllers.Engine)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	registry.MustRegister(fleet.Collector())
	live := &liveness{ready: fleet.Ready, grace: shardPool.UnreadyGracePeriod, ask: func(ctx context.Context) error {
		return kube.Get(ctx, client.ObjectKey{Name: v1alpha1.ShardPoolName}, &v1alpha1.ShardPool{}, reconcile.AllowMalformed)
	}}
	servers.fleet.Store(fleet)
	servers.liveness.Store(live)

	log.Info("Starting", "version", version.String(), "namespace", opts.Namespace, "shards", shardPool.Shards(), "workers", opts.Workers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return fleet.Run(ctx) })
	group.Go(func() error { return poolController.Run(ctx) })
	group.Go(func() error { return keepCertificate(ctx) })
	group.Go(func() error {
		live.run(ctx)
		// The API server goes on calling the webhook until it hears that this pod is ending.
		time.Sleep(opts.Drain)
		return nil
	})
	return group.Wait()
}

// unlessStopped drops an error that only says that start-up was interrupted.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is this function's purpose.
	}
	return err
}

// seat identifies this container across restarts. Only one process in a pod can bind
// the health port, so having it proves that any other with this seat is dead.
func seat(health net.Addr) string {
	if pod := os.Getenv("POD_UID"); pod != "" && health != nil {
		return pod + "/" + health.String()
	}
	return ""
}
