// Package cli is the forgefleet command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/version"
)

// Main runs the command line and returns the exit code. A first SIGTERM or Ctrl-C
// stops the command in good order, and a second one at once.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "forgefleet:", err)
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "forgefleet",
		Short:         "Keep a Forgejo server in line with Kubernetes resources, on every replica at once",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(), newStatus(), &cobra.Command{
		Use:     "crds",
		Short:   "Print the CustomResourceDefinitions",
		Example: "  " + operator.InstallCRDs,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(crds.YAML())
			return err
		},
	}, &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "forgefleet", version.String())
			return err
		},
	})
	return root
}

// cluster holds the flags of every command that talks to a cluster.
type cluster struct{ kubeconfig, context string }

func (c *cluster) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&c.context, "context", "", "kubeconfig context (default: the current one)")
}

func (c *cluster) config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no cluster to talk to; name a kubeconfig file with --kubeconfig or $KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w; check --kubeconfig and --context", err)
	}
	config.UserAgent = "forgefleet/" + version.String()
	return config, nil
}
