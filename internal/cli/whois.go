package cli

import (
	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/internal/whois"
)

func newWhois() *cobra.Command {
	var (
		c                   cluster
		namespace, instance string
		output              format
	)
	cmd := &cobra.Command{
		Use:   "whois NAME",
		Short: "List every resource that names a person",
		Long: `List every resource that names a user of the server, and the field that does: by remoteName, or through a ForgejoUser.
NAME is the user's name on the server, or the e-mail address in a ForgejoUser. It asks no server, so access
that was given there by hand, in a list that no resource sets, is not shown.

The exit code is 2 if any resource names the user.`,
		Example: `  forgefleet whois ada
  forgefleet whois ada@example.com -o json`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			kube, err := c.connect()
			if err != nil {
				return err
			}
			result, err := whois.Find(cmd.Context(), kube, whois.Query{Name: args[0], Namespace: namespace, Instance: instance})
			if err != nil {
				return kube.failed("reading the resources", err)
			}
			if err := write(cmd.OutOrStdout(), output, result, printWhois); err != nil || len(result.Mentions) == 0 {
				return err
			}
			return exitFindings
		},
	}
	c.addNamespaceFlag(cmd, &namespace, "only this namespace (default: all)")
	cmd.Flags().StringVar(&instance, "instance", "", "only this ForgejoInstance (default: all)")
	output.addFlag(cmd)
	c.addFlags(cmd)
	return cmd
}

func printWhois(out *lines, result whois.Result) {
	rows := [][]string{{"KIND", "NAMESPACE", "NAME", "INSTANCE", "FIELD"}}
	for _, m := range result.Mentions {
		rows = append(rows, []string{m.Kind, m.Namespace, m.Name, m.Instance, m.Field})
	}
	if len(result.Mentions) == 0 {
		out.addf("No resource names that user.")
	} else {
		out.addTable(3, rows)
	}
	for _, note := range result.Notes {
		out.addf("Note: %s.", note)
	}
}
