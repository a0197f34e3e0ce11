package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/doctor"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func newDoctor() *cobra.Command {
	var (
		cluster cluster
		server  server
		opts    doctor.Options
		verbose bool
		output  format
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with an installation, and say what to do",
		Long: `Check the CRDs, the operator's permissions, the webhook and its certificate, the members and shards,
each instance, the request budgets, the resources that are stuck or have no slot, and those in a site admin's
repositories without actAsAdmins. For that last check it reads the server. It changes nothing.

It prints nothing if all is well. The exit code is 2 if there are findings.`,
		Example: `  forgefleet doctor
  forgefleet doctor -o json | jq -r '.findings[].remedy'`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range opts.Only {
				if !slices.Contains(doctor.Checks(), name) {
					return fmt.Errorf("--only: there is no check %q; choose from %s", name, strings.Join(doctor.Checks(), ", "))
				}
			}
			if err := server.fill(&opts.Access); err != nil {
				return err
			}
			kube, err := cluster.connect()
			if err != nil {
				return err
			}
			if name := opts.Access.Instance; opts.Access.URL != "" {
				if _, err := kube.resource(cmd.Context(), "ForgejoInstance", client.ObjectKey{Name: name}); apierrors.IsNotFound(err) {
					return fmt.Errorf("--url is for ForgejoInstance %s, which does not exist; name another with --instance", name)
				}
			}
			progress := newProgress(cmd.ErrOrStderr())
			opts.Progress, opts.QPS = progress.step, server.qps
			result, err := doctor.Examine(cmd.Context(), kube, kube.config, opts)
			if progress.end(); err != nil {
				return kube.failed("reading the CRDs", err)
			}
			err = write(cmd.OutOrStdout(), output, result, func(out *lines, r doctor.Result) { printFindings(out, r, verbose) })
			if err == nil && len(result.Findings) > 0 {
				return exitFindings
			}
			return err
		},
	}
	flags := cmd.Flags()
	cluster.addNamespaceFlag(cmd, &opts.Namespace, "the operator's namespace (default: the one that the ShardPool names)")
	flags.StringSliceVar(&opts.Only, "only", nil, "run only these checks and those that they build on: "+strings.Join(doctor.Checks(), ", "))
	flags.DurationVar(&opts.Patience, "stuck-after", 2*time.Minute, "how long a resource may be unready before it is reported")
	flags.StringVar(&opts.User, "operator-user", "", "the user that the replicas are (default: the Deployment's ServiceAccount, or the one named forgefleet)")
	flags.StringVar(&opts.Webhook, "webhook-configuration", operator.FleetName, "the replicas' ValidatingWebhookConfiguration")
	flags.BoolVarP(&verbose, "verbose", "v", false, "also list the checks that passed or did not apply")
	cluster.addFlags(cmd)
	server.addAccessFlags(cmd, &opts.Access)
	output.addFlag(cmd)
	return cmd
}

func printFindings(out *lines, r doctor.Result, verbose bool) {
	for _, f := range r.Findings {
		out.addf("[%s] %s", f.Check, f.Problem)
		for _, example := range f.Examples {
			out.addf("    %s", example)
		}
		out.addf("  → %s", f.Remedy)
		out.addBlank()
	}
	for _, check := range r.Checks {
		if verbose {
			out.addf("%-10s %s", check.Name, check.Outcome)
		}
	}
}
