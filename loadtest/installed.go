package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/spf13/pflag"

	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/loadtest/internal/rig"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

type installedFlags struct {
	rig.Installed
	kubeconfig, context string
}

func (f *installedFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Instance, "instance", "", "drive an installed fleet, against the server of this ForgejoInstance")
	flags.StringVar(&f.Serve, "serve", "", "drive an installed fleet, against a backend served at this host:port, which its pods must reach")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "its cluster's kubeconfig file (default: $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&f.context, "context", "", "its kubeconfig context (default: the current one)")
	flags.StringVarP(&f.Namespace, "namespace", "n", operator.FleetName, "its namespace")
	flags.StringSliceVar(&f.MetricsURLs, "metrics-url", nil, "each replica's /metrics (default: the pods', through the API server)")
}

// resolve returns nil unless the flags ask for an installed fleet.
func (f *installedFlags) resolve(flags *pflag.FlagSet, scenarios []scenario.Scenario) (_ *rig.Installed, err error) {
	refuse := func(why string, names ...string) {
		for _, name := range names {
			if flags.Changed(name) {
				err = errors.Join(err, fmt.Errorf("--%s %s", name, why))
			}
		}
	}
	if f.Instance == "" && f.Serve == "" {
		refuse("is for an installed fleet; choose its server with --instance or --serve", "kubeconfig", "context", "namespace", "metrics-url")
		return nil, err
	}
	refuse("cannot be set for an installed fleet; leave it out", "replicas", "shards", "workers", "memory-mib", "kube-qps", "profile", "forgefleet")
	if f.Instance != "" {
		refuse("cannot be set with --instance, whose server and budget are used as they are; leave it out", "serve", "backend", "latency", "qps", "burst", "resync-percent", "resync-period",
			"settings-period", "access-period", "protections-period", "attached-period")
	} else if host, _, invalid := net.SplitHostPort(f.Serve); invalid != nil || host == "" || net.ParseIP(host).IsUnspecified() {
		err = errors.Join(err, fmt.Errorf("--serve must be the one host:port at which the pods reach this machine, such as 10.0.0.5:3000; not %q", f.Serve))
	}
	for _, address := range f.MetricsURLs {
		// It is not quoted, and the report has the command line: it might hold a password.
		if u, invalid := url.Parse(address); invalid != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
			err = errors.Join(err, errors.New("each --metrics-url must be like http://10.0.0.7:8080/metrics, with no credentials or query"))
		}
	}
	for _, s := range scenarios {
		for _, trial := range s.Trials {
			if f.fixedPart(trial.Settings) != f.fixedPart(s.Trials[0].Settings) {
				err = errors.Join(err, fmt.Errorf("trials %q and %q differ in what an installed fleet or its instance has of its own; change that between two runs instead", s.Trials[0].Name, trial.Name))
			}
			if trial.Drifts > 0 && f.Instance != "" {
				err = errors.Join(err, fmt.Errorf("trial %q: drifts are made only on the harness's own backend; use --serve", trial.Name))
			}
			if trial.Standard != "" {
				return nil, errors.New("a standard is measured only on a cluster of the harness's own, since it covers a whole server; leave out standard, or --context")
			}
			if trial.Operator != scenario.Forgefleet || trial.Fault != scenario.NoFault || s.MeasureIdle {
				err = errors.Join(err, fmt.Errorf("trial %q: an installed fleet is never restarted, so it takes no baseline, fault or measureIdle", trial.Name))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	f.Config, err = readKubeconfig(f.kubeconfig, f.context)
	return &f.Installed, err
}

// fixedPart returns the settings that the harness cannot choose.
func (f *installedFlags) fixedPart(s scenario.Settings) scenario.Settings {
	part := scenario.Settings{Replicas: s.Replicas, Shards: s.Shards, Workers: s.Workers, MemoryMiB: s.MemoryMiB, KubeQPS: s.KubeQPS}
	if f.Instance != "" {
		part.QPS, part.Burst, part.ResyncPercent, part.ResyncPeriod, part.Latency = s.QPS, s.Burst, s.ResyncPercent, s.ResyncPeriod, s.Latency
		part.ResyncPeriods = s.ResyncPeriods
	}
	return part
}
