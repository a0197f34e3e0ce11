package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// slotLabelPrefix starts the default label of each fleet that a manager runs.
const slotLabelPrefix = "slot.forgefleet.io/"

// NewManagedBy returns a fleet that the manager runs on every replica, whether or not it elects a leader.
// The name must be a DNS label that no other fleet in the cluster has. The manager serves the fleet's
// metrics, with the name in the label "fleet". These options have other defaults than in [New]:
//
//   - Scheme and Logger are the manager's.
//   - Namespace is $POD_NAMESPACE, or else the pod's.
//   - SlotLabel is slot.forgefleet.io/NAME, so that fleets can watch the same kind.
//   - Workers is 1, like a controller's MaxConcurrentReconciles.
//   - Member.Host is the host's name.
//   - Member.History is kept in the ConfigMap NAME-fleet, so that a first start does not wait.
func NewManagedBy(mgr manager.Manager, name string, opts Options) (*Fleet, error) {
	inPod, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace") // There is none outside a cluster.
	opts.Namespace = cmp.Or(opts.Namespace, os.Getenv("POD_NAMESPACE"), strings.TrimSpace(string(inPod)))
	if opts.Namespace == "" {
		return nil, errors.New("outside a pod, a fleet needs a namespace for its Leases; set Options.Namespace or $POD_NAMESPACE")
	}
	hostname, _ := os.Hostname() // Without one, members are named after the fleet.
	opts.Member.Fleet, opts.Member.Host = name, cmp.Or(opts.Member.Host, hostname)
	opts.Scheme, opts.Workers = cmp.Or(opts.Scheme, mgr.GetScheme()), cmp.Or(opts.Workers, 1)
	opts.SlotLabel = cmp.Or(opts.SlotLabel, slotLabelPrefix+name)
	if opts.Logger.IsZero() {
		opts.Logger = mgr.GetLogger().WithValues("fleet", name)
	}
	if opts.Member.History == nil {
		core, err := coreclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
		if err != nil {
			return nil, fmt.Errorf("making a Kubernetes client: %w", err)
		}
		opts.Member.History = &configMapHistory{configMaps: core.ConfigMaps(opts.Namespace), name: name + "-fleet"}
	}

	f, err := New(mgr.GetConfig(), opts)
	if err != nil {
		return nil, err
	}
	f.cachedClient.Client = mgr.GetClient()
	f.registry = prometheus.WrapRegistererWith(prometheus.Labels{"fleet": name}, ctrlmetrics.Registry)
	return f, mgr.Add(f)
}

var _ interface {
	manager.Runnable
	manager.LeaderElectionRunnable
} = (*Fleet)(nil)

// Start implements [manager.Runnable] with [Fleet.Run].
func (f *Fleet) Start(ctx context.Context) error {
	if f.registry != nil {
		if err := f.registry.Register(f.metrics); err != nil {
			return fmt.Errorf("registering the metrics of fleet %s: %w", f.opts.Member.Fleet, err)
		}
		defer f.registry.Unregister(f.metrics)
	}
	return f.Run(ctx)
}

// NeedLeaderElection returns false, so that a manager starts the fleet on every replica.
func (*Fleet) NeedLeaderElection() bool { return false }
