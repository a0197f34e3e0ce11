package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/forgefleet/forgefleet/internal/doctor"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

func newRun() *cobra.Command {
	var (
		cluster cluster
		logging logging
		opts    operator.Options
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run one replica of the operator",
		Long: `Run one replica of the operator. Replicas that share a namespace form a fleet and
share out the shards. On SIGTERM a replica hands its shards over, and lets the migrations
that it started finish, before it exits.`,
		Example: `  # A second replica on one machine needs other ports, or none.
  forgefleet run --shards 32
  forgefleet run --metrics-bind-address 0 --health-probe-bind-address 0`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := logging.setUp(cmd.ErrOrStderr())
			if err := errors.Join(err, validate(opts)); err != nil {
				return err
			}
			config, err := cluster.config()
			if err != nil {
				return err
			}
			return operator.Run(cmd.Context(), config, opts, log)
		},
	}
	flags, timings := cmd.Flags(), member.DefaultTimings()
	flags.SortFlags = false
	cluster.addFlags(cmd)
	flags.StringVarP(&opts.Namespace, "namespace", "n", ownNamespace(), "namespace for the fleet's Leases")
	flags.Int32Var(&opts.Shards, "shards", reconcile.DefaultShards, "number of shards, 1 to 256; used only to make the ShardPool when there is none")
	flags.StringVar(&opts.PoolValues, "pool-values", "", `ConfigMap with a ShardPool's spec under "spec"; it takes the place of --shards, and each change of it is applied`)
	flags.StringVar(&opts.Deployment, "deployment", "", "Deployment that runs the replicas, for the ShardPool's objectsPerReplica and maxDegraded")
	flags.BoolVar(&opts.Autoscaled, "autoscaled", false, "never resize that Deployment, because something else does")
	flags.StringVar(&opts.InstanceSpec, "instance-spec", "", "spec, as JSON, to apply to the ForgejoInstance default at the start")
	opts.SignIn = doctor.SignIn
	flags.IntVar(&opts.Workers, "workers", reconcile.DefaultWorkers, "reconciles that this replica runs at once for each server")
	flags.DurationVar(&opts.ResyncPeriod, "resync-period", reconcile.DefaultResyncPeriod, "how often each object is checked for drift, unless its instance says otherwise")
	flags.DurationVar(&opts.Timings.LeaseDuration, "lease-duration", timings.LeaseDuration, "silence after which others evict this replica")
	flags.DurationVar(&opts.Timings.RenewDeadline, "renew-deadline", timings.RenewDeadline, "how long this replica works on without a successful heartbeat")
	flags.DurationVar(&opts.Timings.RetryPeriod, "retry-period", timings.RetryPeriod, "time between heartbeats")
	flags.Float32Var(&opts.KubeQPS, "kube-api-qps", 200, "requests per second to the Kubernetes API; Leases have their own limit")
	flags.IntVar(&opts.KubeBurst, "kube-api-burst", 400, "burst of requests to the Kubernetes API")
	flags.StringVar(&opts.Metrics.Address, "metrics-bind-address", ":8080", "address for /metrics, or 0 for none")
	flags.BoolVar(&opts.Metrics.Secure, "metrics-secure", false, "serve /metrics over TLS, and only to those whom Kubernetes allows to get it")
	flags.StringVar(&opts.Metrics.CertDir, "metrics-cert-dir", "", "folder with the tls.crt and tls.key for --metrics-secure; without one, each replica signs its own")
	flags.StringVar(&opts.HealthAddress, "health-probe-bind-address", ":8081", "address for /livez and /readyz, or 0 for none")
	flags.StringVar(&opts.PprofAddress, "pprof-bind-address", "0", "address for Go's profiles under /debug/pprof/, such as 127.0.0.1:6060, or 0 for none")
	flags.StringVar(&opts.PeerAddress, "peer-address", "0", "address at which the other replicas get list pages from this one, such as 10.0.0.5:8082, or 0 for none")
	flags.StringVar(&opts.Webhook.Address, "webhook-bind-address", "0", "address for the webhooks, such as :9443, or 0 for none")
	flags.StringVar(&opts.Webhook.CertDir, "webhook-cert-dir", "", "folder with the webhook's tls.crt and tls.key; without one, the replicas keep a certificate in a Secret")
	flags.StringVar(&opts.Webhook.Configuration, "webhook-configuration", operator.FleetName, "name of the Validating- and the MutatingWebhookConfiguration whose caBundle the replicas keep")
	flags.DurationVar(&opts.Drain, "shutdown-drain", 0, "how long to go on answering the webhook after SIGTERM, at least")
	logging.addFlags(flags)
	return cmd
}

// ownNamespace is the pod's namespace, or a fixed one outside a cluster. It is never
// the kubeconfig's, which changes under a user's hands.
func ownNamespace() string {
	inPod, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	return cmp.Or(os.Getenv("POD_NAMESPACE"), strings.TrimSpace(string(inPod)), operator.FleetName)
}

// validate names every flag whose value cannot work.
func validate(opts operator.Options) error {
	var problems []error
	need := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	t := opts.Timings
	need(len(validation.IsDNS1123Label(opts.Namespace)) == 0, "--namespace %q is not the name of a namespace", opts.Namespace)
	need(opts.Shards >= 1 && opts.Shards <= ring.Slots, "--shards must be from 1 to %d, not %d", ring.Slots, opts.Shards)
	need(opts.Workers >= 1, "--workers must be at least 1, not %d", opts.Workers)
	need(opts.ResyncPeriod >= time.Second, "--resync-period must be at least 1s, not %s", opts.ResyncPeriod)
	need(t.RenewDeadline < t.LeaseDuration,
		"--renew-deadline (%s) must be below --lease-duration (%s), or a replica could still be working when its shards are taken", t.RenewDeadline, t.LeaseDuration)
	need(t.RetryPeriod > 0 && t.RetryPeriod < t.RenewDeadline,
		"--retry-period (%s) must be above 0 and below --renew-deadline (%s), or a replica would stop between heartbeats", t.RetryPeriod, t.RenewDeadline)
	peerHost, _, _ := net.SplitHostPort(opts.PeerAddress) // The host is empty then.
	need(opts.PeerAddress == "0" || peerHost != "" && !net.ParseIP(peerHost).IsUnspecified(),
		"--peer-address %q must be a host:port of this replica that the others can reach, or 0", opts.PeerAddress)
	need(opts.Metrics.Secure || opts.Metrics.CertDir == "", "--metrics-cert-dir has no effect without --metrics-secure")
	need(opts.InstanceSpec == "" || json.Valid([]byte(opts.InstanceSpec)), `--instance-spec must be JSON, such as {"url": "https://git.example.com", "tokenSecretRef": {"namespace": "forgefleet", "name": "forgejo-admin"}}`)
	need(opts.Drain >= 0, "--shutdown-drain must not be negative, as %s is", opts.Drain)
	need(opts.KubeQPS > 0, "--kube-api-qps must be above 0, not %g", opts.KubeQPS)
	need(opts.KubeBurst >= 1, "--kube-api-burst must be at least 1, not %d", opts.KubeBurst)
	return errors.Join(problems...)
}
