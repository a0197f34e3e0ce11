package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/internal/doctor"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func newDoctor() *cobra.Command {
	var (
		cluster cluster
		opts    doctor.Options
		verbose bool
		output  format
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with an installation, and say what to do",
		Long: `Check the CRDs, the operator's permissions, the webhook and its certificate, the members and shards,
each instance, the request budgets, and the resources that are stuck or have no slot. It changes nothing.

It prints nothing if all is well. The exit code is 2 if there are findings.`,
		Example: `  forgefleet doctor
  forgefleet doctor -o json | jq -r '.findings[].remedy'`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kube, err := cluster.connect()
			if err != nil {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			opts.Progress = progress.step
			result, err := doctor.Examine(cmd.Context(), kube, kube.config, opts)
			if progress.end(); err != nil {
				return kube.failed("reading the CRDs", err)
			}
			err = write(cmd.OutOrStdout(), output, result, func(out *strings.Builder, r doctor.Result) { printFindings(out, r, verbose) })
			if err == nil && len(result.Findings) > 0 {
				return exitFindings
			}
			return err
		},
	}
	flags := cmd.Flags()
	cluster.addNamespaceFlag(cmd, &opts.Namespace, "the operator's namespace (default: the one that the ShardPool names)")
	flags.DurationVar(&opts.Patience, "stuck-after", 2*time.Minute, "how long a resource may be unready before it is reported")
	flags.StringVar(&opts.User, "operator-user", "", "the user that the replicas are (default: the ServiceAccount forgefleet in their namespace, if there is one)")
	flags.StringVar(&opts.Webhook, "webhook-configuration", operator.FleetName, "the replicas' ValidatingWebhookConfiguration")
	flags.BoolVarP(&verbose, "verbose", "v", false, "also list the checks that passed or did not apply")
	cluster.addFlags(cmd)
	output.addFlag(cmd)
	return cmd
}

func printFindings(out *strings.Builder, r doctor.Result, verbose bool) {
	for _, f := range r.Findings {
		fmt.Fprintf(out, "[%s] %s\n", f.Check, f.Problem)
		for _, example := range f.Examples {
			fmt.Fprintf(out, "    %s\n", example)
		}
		fmt.Fprintf(out, "  → %s\n\n", f.Remedy)
	}
	for _, check := range r.Checks {
		if verbose {
			fmt.Fprintf(out, "%-10s %s\n", check.Name, check.Outcome)
		}
	}
}
