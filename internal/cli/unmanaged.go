package cli

import (
	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/internal/importer"
)

// An unmanagedReport's JSON form is public: add to it, and change nothing.
type unmanagedReport struct {
	Objects []importer.Unmanaged `json:"objects"`
	// Unlisted are the lists that the server did not show, which may hold more.
	Unlisted []importer.Omission `json:"unlisted"`
	// WithoutKind are the objects for which no resource could stand.
	WithoutKind []importer.Omission `json:"withoutKind"`
}

func newUnmanaged() *cobra.Command {
	c := importCommand{onlyNew: true, opts: importer.Options{Namespace: "default"}}
	cmd := &cobra.Command{
		Use:   "unmanaged --url URL",
		Short: "List what a server has and no resource manages",
		Long: `Read a server, with the token in ` + tokenVariable + `, and list the objects that no resource in the cluster
manages or observes. These are the ones that import --only-new writes or leaves out.

The exit code is 0 if there are none, 2 if there are, and 1 for a failure.`,
		Example: `  export FORGEJO_TOKEN=…
  forgefleet unmanaged --url https://git.example.com
  forgefleet unmanaged --url https://git.example.com --owner acme -o json`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.opts.Webhooks = true
			result, err := c.read(cmd)
			if err != nil {
				return err
			}
			r := unmanagedReport{
				append([]importer.Unmanaged{}, result.Unmanaged...), append([]importer.Omission{}, result.Unlisted...), append([]importer.Omission{}, result.WithoutKind...),
			}
			if err := write(cmd.OutOrStdout(), c.output, r, printUnmanaged); err != nil || len(r.Objects) == 0 {
				return err
			}
			return exitFindings
		},
	}
	c.addReadingFlags(cmd)
	c.output.addFlag(cmd)
	return cmd
}

func printUnmanaged(out *lines, r unmanagedReport) {
	byKind := map[string]int{}
	for _, o := range r.Objects {
		if byKind[o.Kind]++; o.LeftOut == "" {
			out.addf("%s", o.Object)
		} else {
			out.addf("%s   (not imported: %s)", o.Object, o.LeftOut)
		}
	}
	for _, o := range r.Unlisted {
		out.addf("Note: %s was not checked: %s.", describeOmitted(o), o.Reason)
	}
	for _, o := range r.WithoutKind {
		out.addf("Note: %s cannot have a resource: %s.", o.Object, o.Reason)
	}
	if len(r.Objects) == 0 {
		out.addf("Every object that can have a resource has one.")
		return
	}
	out.addBlank()
	out.addf("%s without a resource. It would take %s.", count(len(r.Objects), "object"), countByKind(byKind))
}
