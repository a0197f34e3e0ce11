package main

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/forgefleet/forgefleet/loadtest/internal/baseline"
)

// newBaseline is the command that a trial of a baseline starts. Its flags are those of forgefleet run.
func newBaseline() *cobra.Command {
	var kubeconfig string
	var opts baseline.Options
	cmd := &cobra.Command{
		Use: "baseline", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
			if err != nil {
				return err
			}
			log := logr.FromSlogHandler(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			klog.SetLogger(log)
			ctrllog.SetLogger(log)
			return baseline.Run(cmd.Context(), config, opts, log)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig", "", "")
	flags.StringVar((*string)(&opts.Queue), "queue", "", "")
	flags.StringVar(&opts.Namespace, "namespace", "", "")
	flags.IntVar(&opts.Workers, "workers", 0, "")
	flags.Float32Var(&opts.KubeQPS, "kube-api-qps", 0, "")
	flags.IntVar(&opts.KubeBurst, "kube-api-burst", 0, "")
	flags.StringVar(&opts.MetricsAddress, "metrics-bind-address", "0", "")
	flags.StringVar(&opts.HealthAddress, "health-probe-bind-address", "0", "")
	flags.StringVar(&opts.PprofAddress, "pprof-bind-address", "0", "")
	return cmd
}
