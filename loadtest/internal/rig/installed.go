package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// Installed names a fleet that is running already. One of Instance and Serve is set.
type Installed struct {
	Config *rest.Config
	// Namespace is the fleet's.
	Namespace string
	// Instance is a ForgejoInstance whose server takes the load, within the budget that it has.
	Instance string
	// Serve is the address at which the replicas can reach a backend of the harness's.
	Serve string
	// MetricsURLs stand in for the pods.
	MetricsURLs []string
}

// An installedFleet is only watched.
type installedFleet struct {
	all []*replica
	// fixed puts what the harness cannot choose over a trial's settings.
	fixed []func(*scenario.Settings)
}

func (f *installedFleet) replicas() []*replica        { return f.all }
func (*installedFleet) fits(scenario.Settings) bool   { return true }
func (*installedFleet) start(scenario.Settings) error { return nil }
func (*installedFleet) stop(context.Context) error    { return nil }
func (*installedFleet) await(context.Context) error   { return nil }
func (*installedFleet) check() error                  { return nil }

// join gives the world a namespace in a running cluster. All the tenants share it.
func (w *world) join(ctx context.Context, in *Installed) error {
	if err := w.connect(in.Config); err != nil {
		return err
	}
	name, fleet := "loadtest-"+strings.ToLower(rand.Text()[:6]), &installedFleet{}
	w.fleet, w.leases, w.namespace, w.instance = fleet, in.Namespace, name, in.Instance
	w.lay(name, func(int) string { return name })
	if err := w.discover(ctx, in, fleet); err != nil {
		return err
	}
	if in.Serve != "" {
		if err := w.startBackend(ctx, in.Serve); err != nil {
			return err
		}
	} else if err := w.readInstance(ctx, fleet); err != nil {
		return err
	}

	w.progress.say("Using the namespace %s. If this is killed, clean up with: %s", name, w.cleanUpCommand())
	if err := w.kube.Create(context.WithoutCancel(ctx), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
		return fmt.Errorf("creating a namespace: %w", err)
	}
	w.atEnd(func() error { return w.cleanUp(context.WithoutCancel(ctx)) })
	if in.Serve != "" {
		w.instance = name
		if err := w.createInstance(ctx, name); err != nil {
			return err
		}
	}
	return w.createPolicy(ctx, name, name)
}

// discover finds the replicas and their settings.
func (w *world) discover(ctx context.Context, in *Installed, fleet *installedFleet) error {
	status, err := w.inspect(ctx)
	if err != nil {
		return fmt.Errorf("reading the fleet's Leases: %w", err)
	} else if len(status.Members) == 0 {
		return fmt.Errorf("no fleet runs in the namespace %s; name the right one with --namespace", in.Namespace)
	}
	fleet.fixed = append(fleet.fixed, func(s *scenario.Settings) { s.Replicas, s.Shards = len(status.Members), len(status.Shards) })
	for i, url := range in.MetricsURLs {
		fleet.all = append(fleet.all, &replica{name: fmt.Sprint("replica-", i+1), fetch: fetchFrom(url)})
	}
	if fleet.all == nil {
		pods, err := w.core.Pods(in.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=forgefleet", FieldSelector: "status.phase=Running"})
		if err != nil {
			return fmt.Errorf("listing the fleet's pods: %w; or name their metrics with --metrics-url", err)
		}
		for _, pod := range slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }) {
			container := pod.Spec.Containers[0]
			at := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == "metrics" })
			if at < 0 || slices.Contains(container.Args, "--metrics-secure") {
				return fmt.Errorf("the pod %s has no open port named metrics; turn metrics.secure off for the test, or name a proxy with --metrics-url", pod.Name)
			}
			port := fmt.Sprint(container.Ports[at].ContainerPort)
			fleet.all = append(fleet.all, &replica{name: pod.Name, fetch: w.core.Pods(in.Namespace).ProxyGet("http", pod.Name, port, "/metrics", nil).DoRaw})
			fleet.fixed = append(fleet.fixed, func(s *scenario.Settings) { readPod(container, in.Serve == "", s) })
		}
	}
	if fleet.all == nil {
		return errors.New("the fleet has no pods of the chart's; name each replica's metrics with --metrics-url")
	}
	for _, r := range fleet.all {
		if _, err := r.scrape(ctx); err != nil {
			return fmt.Errorf("%w; that takes the permission to get pods/proxy, or a --metrics-url for each replica", err)
		}
	}
	return nil
}

// readPod takes the period too if ownPeriod says that the harness does not set one.
func readPod(container corev1.Container, ownPeriod bool, s *scenario.Settings) {
	s.MemoryMiB = int(container.Resources.Limits.Memory().Value() >> 20)
	for _, arg := range container.Args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--workers":
			s.Workers, _ = strconv.Atoi(value)
		case "--kube-api-qps":
			s.KubeQPS, _ = strconv.ParseFloat(value, 64)
		case "--resync-period":
			if ownPeriod {
				_ = s.ResyncPeriod.UnmarshalText([]byte(value)) // The replica runs, so it is one.
			}
		}
	}
}

func (w *world) readInstance(ctx context.Context, fleet *installedFleet) error {
	if err := w.kube.Get(ctx, client.ObjectKey{Name: w.instance}, &v1alpha1.ForgejoInstance{}); err != nil {
		return fmt.Errorf("--instance: %w; kubectl get forgejoinstances lists them", err)
	}
	instance, err := w.awaitInstance(ctx)
	if err != nil {
		return err
	}
	w.server = fmt.Sprint(instance.Status.Flavour, " ", instance.Status.Version)
	fleet.fixed = append(fleet.fixed, func(s *scenario.Settings) {
		limit := instance.Spec.RateLimit
		if s.QPS, s.Burst, s.ResyncPercent, s.Latency.Duration = limit.QPS, int(limit.Burst), int(limit.ResyncPercent), 0; instance.Spec.ResyncPeriod != nil {
			s.ResyncPeriod.Duration = instance.Spec.ResyncPeriod.Duration
		}
	})
	return nil
}
