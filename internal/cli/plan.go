package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
)

type planCommand struct {
	cluster              cluster
	server               server
	opts                 plan.Options
	files                []string
	recursive, noCluster bool
	output               format
}

func newPlan() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f FILE_OR_FOLDER",
		Short: "Show what applying manifests would create, change or refuse",
		Long: `Show what applying manifests would create, change or refuse on the server, field by field.
It runs the operator's own reconciles as far as their first write, and writes nothing.

It reads the cluster's resources and the Secrets that they name, and reaches each server as its
ForgejoInstance says. Resources that are not among the manifests are left out, as kubectl apply leaves them.

The exit code is 0 if nothing would change, 2 if something would, 3 if anything would be refused
or have to wait, and 1 for a mistake in the manifests or any other failure.`,
		Example: `  forgefleet plan -f forgejo
  kustomize build . | forgefleet plan -f - -o json

  # Before the operator is installed, or through a port-forward:
  FORGEJO_TOKEN=… forgefleet plan -f forgejo --url https://git.example.com --no-cluster
  forgefleet plan -f forgejo --url http://127.0.0.1:3000`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&c.files, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	flags.BoolVarP(&c.recursive, "recursive", "R", false, "read the folders within a folder too")
	c.cluster.addNamespaceFlag(cmd, &c.opts.Namespace, "namespace for the manifests that name none (default: the kubeconfig's)")
	c.cluster.addFlags(cmd)
	flags.BoolVar(&c.noCluster, "no-cluster", false, "plan for an empty cluster, and talk to none")
	c.server.addFlags(cmd, "reach the server of --instance here instead, with the token in "+tokenVariable+" if that is set")
	flags.StringVar(&c.opts.Access.Instance, "instance", "default", "the ForgejoInstance that --url is for")
	c.output.addFlag(cmd)
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // The flag is there.
	return cmd
}

func (c *planCommand) prepare() (err error) {
	access := &c.opts.Access
	if access.Token, err = c.server.check(); err != nil {
		return err
	}
	if access.URL, c.opts.QPS = c.server.url, c.server.qps; c.server.caFile != "" || c.server.insecure {
		if access.Transport, err = c.server.transport(); err != nil {
			return err
		}
	}
	if c.noCluster {
		if c.opts.Namespace = cmp.Or(c.opts.Namespace, "default"); access.URL == "" {
			return errors.New("--no-cluster needs the server's address in --url")
		}
		return nil
	}
	kube, err := c.cluster.connect()
	if errors.Is(err, errNoCluster) {
		return fmt.Errorf("%w, or plan with --no-cluster", err)
	} else if err != nil {
		return err
	}
	c.opts.Cluster, c.opts.Namespace = kube, cmp.Or(c.opts.Namespace, kube.namespace)
	return nil
}

func (c *planCommand) run(cmd *cobra.Command) error {
	if len(c.files) == 0 {
		return errors.New("name the manifests with -f")
	}
	documents, err := manifest.Read(c.files, c.recursive, cmd.InOrStdin())
	if err != nil {
		return err
	} else if len(documents) == 0 {
		return errors.New("there is no object in those files; check -f, and whatever wrote them")
	}
	if err := c.prepare(); err != nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr())
	c.opts.Progress = progress.step
	result, err := plan.Make(cmd.Context(), documents, c.opts)
	if progress.end(); err != nil {
		return err
	}
	if err := write(cmd.OutOrStdout(), c.output, result, printPlan); err != nil {
		return err
	}
	switch n := tally(result); {
	case slices.ContainsFunc(result.Resources, func(r plan.Resource) bool { return r.Reason != "" }):
		return exitRefusals
	case n[controller.ActionCreate]+n[controller.ActionChange] > 0:
		return exitFindings
	default:
		return nil
	}
}

func tally(result *plan.Result) map[controller.Action]int {
	n := map[controller.Action]int{}
	for _, r := range result.Resources {
		n[r.Action]++
	}
	return n
}

var signs = map[controller.Action]string{controller.ActionCreate: "+", controller.ActionChange: "~", controller.ActionRefuse: "!", controller.ActionWait: "?"}

func printPlan(out *strings.Builder, result *plan.Result) {
	adopted := 0
	for _, r := range result.Resources {
		action := string(r.Action)
		if r.Replaces {
			action = "replace"
		}
		if r.Adopts {
			adopted, action = adopted+1, "adopt and "+action
		}
		if r.Action == controller.ActionNone {
			continue
		}
		fmt.Fprintf(out, "%s %s %s   (%s %s/%s, %s:%d)\n", signs[r.Action], action, r.Object, r.Kind, r.Namespace, r.Name, r.File, r.Line)
		for _, d := range r.Differences {
			fmt.Fprintf(out, "    %s: %s\n", d.Field, describe(d, r.Action))
		}
		if r.Reason != "" {
			fmt.Fprintf(out, "    %s: %s\n", r.Reason, r.Message)
		} else if r.Action == controller.ActionChange && len(r.Differences) == 0 {
			out.WriteString("    a former or duplicate object would be removed\n")
		}
		out.WriteString("\n")
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(out, "Note: %s.\n", warning)
	}
	n := tally(result)
	switch same := n[controller.ActionNone]; {
	case len(result.Resources) == 0:
		out.WriteString("Nothing was compared: no resource here stands for an object on a server")
	case same == len(result.Resources):
		fmt.Fprintf(out, "No changes: the server matches %s", count(same, "resource"))
	default:
		fmt.Fprintf(out, "%d to create, %d to change, %d refused, %d waiting, %d unchanged",
			n[controller.ActionCreate], n[controller.ActionChange], n[controller.ActionRefuse], n[controller.ActionWait], same)
	}
	if adopted > 0 {
		fmt.Fprintf(out, "; %d would be adopted", adopted)
	}
	if result.Ignored > 0 {
		fmt.Fprintf(out, "; %s of other kinds ignored", count(result.Ignored, "object"))
	}
	out.WriteString(".\n")
}

// unescaped undoes what JSON does for HTML's sake.
var unescaped = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func describe(d controller.Difference, action controller.Action) string {
	text := func(value json.RawMessage) string { return unescaped.Replace(string(value)) }
	switch {
	case d.Has == nil && d.Wants == nil:
		return "(not shown)"
	case action == controller.ActionCreate:
		return text(d.Wants)
	case d.Has == nil:
		return "add " + text(d.Wants)
	case d.Wants == nil:
		return "remove " + text(d.Has)
	default:
		return text(d.Has) + " → " + text(d.Wants)
	}
}
