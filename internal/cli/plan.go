package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/preview"
)

// A planFormat is the value of plan's --output.
type planFormat struct{ format }

const markdown format = "markdown"

func (f *planFormat) Set(value string) error {
	if f.format = format(value); f.format != markdown && f.format.Set(value) != nil {
		return errors.New("it must be text, json or markdown")
	}
	return nil
}

type planCommand struct {
	cluster                                 cluster
	server                                  server
	opts                                    plan.Options
	files, base                             []string
	selector                                string
	recursive, noCluster, prune, failOnRisk bool
	output                                  planFormat
}

func newPlan() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f FILE_OR_FOLDER",
		Short: "Show what applying manifests would create, change, delete or refuse",
		Long: `Show what applying manifests would create, change or refuse on the server, field by field.
It runs the operator's own reconciles as far as their first write, and writes nothing.

It reads the cluster's resources and the Secrets that they name, and reaches each server as its
ForgejoInstance says. What you may not read becomes a note. Deletions are shown with --base or --prune.

The exit code is 0 if nothing would change, 2 if something would, 3 if anything would be refused
or have to wait, 4 with --fail-on-risk if anything destroys data or widens access, and 1 for a mistake
in the manifests or any other failure. A resource that fails is shown beside the plan for the rest.`,
		Example: `  forgefleet plan -f forgejo
  kustomize build . | forgefleet plan -f - -o json

  # In a pull request, with the target branch checked out in ../base:
  forgefleet plan -f forgejo --base ../base/forgejo -o markdown --fail-on-risk
  forgefleet plan -f forgejo --prune -l app.kubernetes.io/part-of=forgejo

  # Before the operator is installed, or through a port-forward:
  FORGEJO_TOKEN=… forgefleet plan -f forgejo --url https://git.example.com --no-cluster
  forgefleet plan -f forgejo --url http://127.0.0.1:3000`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&c.files, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	flags.BoolVarP(&c.recursive, "recursive", "R", false, "read the folders within a folder too")
	flags.StringArrayVar(&c.base, "base", nil, "a file or a folder with the manifests as they were: compare only what differs, and delete what is gone; may be repeated")
	flags.BoolVar(&c.prune, "prune", false, "delete the cluster's resources that match --selector and are not among the manifests")
	flags.StringVarP(&c.selector, "selector", "l", "", "the label selector for --prune")
	flags.BoolVar(&c.failOnRisk, "fail-on-risk", false, "exit with 4 if anything destroys data or widens access")
	c.cluster.addNamespaceFlag(cmd, &c.opts.Namespace, "namespace for the manifests that name none (default: the kubeconfig's)")
	c.cluster.addFlags(cmd)
	flags.BoolVar(&c.noCluster, "no-cluster", false, "plan for an empty cluster, and talk to none")
	c.server.addAccessFlags(cmd, &c.opts.Access)
	c.output.format = "text"
	flags.VarP(&c.output, "output", "o", "text, json or markdown")
	completeWith(cmd, "output", "text", "json", "markdown")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // The flag is there.
	return cmd
}

func (c *planCommand) prepare() error {
	if err := c.server.fill(&c.opts.Access); err != nil {
		return err
	}
	c.opts.QPS = c.server.qps
	if c.noCluster {
		if c.opts.Namespace = cmp.Or(c.opts.Namespace, "default"); c.opts.Access.URL == "" {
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

func (c *planCommand) checkPrune() (err error) {
	switch {
	case !c.prune && c.selector == "":
		return nil
	case !c.prune || strings.TrimSpace(c.selector) == "":
		return errors.New("--prune and -l go together, such as --prune -l app.kubernetes.io/part-of=forgejo")
	case c.noCluster:
		return errors.New("--prune looks for resources in the cluster; with --no-cluster, use --base")
	}
	if c.opts.Prune, err = labels.Parse(c.selector); err != nil {
		return fmt.Errorf("-l: %w; write it as for kubectl, such as team=a,tier!=test", err)
	}
	return nil
}

// readBase gets past mistakes in the base's files, which the change may well be there to correct. It returns a warning of them.
func (c *planCommand) readBase(stdin io.Reader) (warning string, _ error) {
	for _, path := range c.base {
		if path == manifest.Stdin && slices.Contains(c.files, manifest.Stdin) {
			return "", errors.New("only one of -f and --base can be standard input; put the other into a file")
		} else if _, err := os.Stat(path); err != nil && path != manifest.Stdin {
			return "", fmt.Errorf("--base: %w; if there were no manifests before, name an empty folder", err)
		}
	}
	documents, err := manifest.Read(slices.DeleteFunc(c.base, manifest.IsEmpty), c.recursive, stdin)
	if err != nil && len(documents) == 0 {
		return "", fmt.Errorf("--base: %w", unjoin(err)[0])
	} else if err != nil {
		warning = fmt.Sprintf("a part of the base cannot be read, so the deletion of what stood there is not shown: %v", unjoin(err)[0])
	}
	c.opts.Base = &plan.Base{Documents: documents}
	return warning, nil
}

func (c *planCommand) readManifests(stdin io.Reader) ([]manifest.Document, error) {
	if c.opts.Base != nil {
		// A change may well drop the last manifest.
		return manifest.Read(slices.DeleteFunc(c.files, manifest.IsEmpty), c.recursive, stdin)
	}
	documents, err := manifest.Read(c.files, c.recursive, stdin)
	if err == nil && len(documents) == 0 {
		return nil, errors.New("there is no object in those files; check -f, and whatever wrote them")
	}
	return documents, err
}

func (c *planCommand) run(cmd *cobra.Command) (err error) {
	if len(c.files) == 0 {
		return errors.New("name the manifests with -f")
	}
	if err := c.checkPrune(); err != nil {
		return err
	}
	var baseWarning string
	if len(c.base) > 0 {
		if baseWarning, err = c.readBase(cmd.InOrStdin()); err != nil {
			return err
		}
	}
	documents, err := c.readManifests(cmd.InOrStdin())
	if err != nil {
		return err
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
	if baseWarning != "" {
		result.Warnings = append(result.Warnings, baseWarning)
	}
	render := printPlan
	if c.output.format == markdown {
		render = printMarkdown
	}
	if err := write(cmd.OutOrStdout(), c.output.format, result, render); err != nil {
		return err
	}
	return c.verdict(result)
}

func (c *planCommand) verdict(result *plan.Result) error {
	switch n := tally(result); {
	case n[preview.ActionFail] > 0:
		return fmt.Errorf("%s could not be compared, so the plan is incomplete; each says why", count(n[preview.ActionFail], "resource"))
	case slices.ContainsFunc(result.Standards, func(s plan.Standard) bool { return s.Failed > 0 }):
		return errors.New("some repositories could not be compared with a standard, so the plan is incomplete")
	case c.failOnRisk && len(result.Risks) > 0:
		return exitRisks
	case slices.ContainsFunc(result.Resources, func(r plan.Resource) bool { return r.Reason != "" }):
		return exitRefusals
	case n[preview.ActionCreate]+n[preview.ActionChange]+n[preview.ActionDelete] > 0,
		slices.ContainsFunc(result.Resources, func(r plan.Resource) bool { return len(r.Differences) > 0 }),
		slices.ContainsFunc(result.Standards, func(s plan.Standard) bool { return s.Changing > 0 }):
		return exitFindings
	default:
		return nil
	}
}
