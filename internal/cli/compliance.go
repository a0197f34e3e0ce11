package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/printable"
	"github.com/forgefleet/forgefleet/internal/standard"
)

type complianceCommand struct {
	cluster                    cluster
	standard, owner, namespace string
	by, output                 string
}

var (
	groupings         = []string{"standard", "owner", "namespace"}
	complianceFormats = []string{"text", "json", "csv", "markdown"}
)

func newCompliance() *cobra.Command {
	var c complianceCommand
	cmd := &cobra.Command{
		Use:   "compliance",
		Short: "List the repositories that violate a standard, and those that are excepted",
		Long: `List each repository that violates a ForgejoRepositoryStandard, with what is wrong, and each that an exception exempts.
It goes by the resources' statuses, and asks no server. An undeclared repository appears once it has its generated resource.

The exit code is 2 if any repository is violating.`,
		Example: `  forgefleet compliance
  forgefleet compliance --by owner --standard baseline -o markdown
  forgefleet compliance -n team-a -o csv`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.by, "by", "standard", "what to count and sort by: standard, owner or namespace")
	flags.StringVar(&c.standard, "standard", "", "only this standard")
	flags.StringVar(&c.owner, "owner", "", "only the repositories of this organization or user")
	c.cluster.addNamespaceFlag(cmd, &c.namespace, "only the repositories whose resources are there (default: all, or the kubeconfig's if you may read no more)")
	flags.StringVarP(&c.output, "output", "o", "text", "text, json, csv or markdown")
	c.cluster.addFlags(cmd)
	completeWith(cmd, "by", groupings...)
	completeWith(cmd, "output", complianceFormats...)
	return cmd
}

// A compliance is the command's result. Its JSON form is public: add to it, and change nothing.
type compliance struct {
	By       string    `json:"by"`
	Groups   []group   `json:"groups"`
	Findings []finding `json:"findings"`
	// Notes say why the counts may be stale or incomplete.
	Notes []string `json:"notes,omitempty"`
}

// A group counts verdicts, so a repository under two standards counts twice for its owner.
type group struct {
	Name      string `json:"name"`
	Compliant int    `json:"compliant"`
	Violating int    `json:"violating"`
	Pending   int    `json:"pending"`
	Excepted  int    `json:"excepted"`
}

type finding struct {
	standing
	Repository string `json:"repository"`
	Namespace  string `json:"namespace"`
	Resource   string `json:"resource"`
	Undeclared bool   `json:"undeclared"`
}

func (f finding) groupBy(by string) string {
	return map[string]string{"standard": f.Standard, "owner": path.Dir(f.Repository), "namespace": f.Namespace}[by]
}

func (c *complianceCommand) run(ctx context.Context, out, errOut io.Writer) error {
	if !slices.Contains(groupings, c.by) {
		return fmt.Errorf("--by must be standard, owner or namespace, not %q", c.by)
	} else if !slices.Contains(complianceFormats, c.output) {
		return fmt.Errorf("--output must be text, json, csv or markdown, not %q", c.output)
	}
	kube, err := c.cluster.connect()
	if err != nil {
		return err
	}
	census, err := c.takeCensus(ctx, kube)
	if err != nil {
		return err
	}
	result := c.summarize(census)
	switch c.output {
	case "csv":
		err = result.writeCSV(out)
		for _, note := range result.Notes {
			_, _ = fmt.Fprintf(errOut, "Note: %s.\n", printable.Line(note)) // Nothing can be done if that fails.
		}
	case "markdown":
		err = write(out, markdown, result, printComplianceMarkdown)
	default:
		err = write(out, format(c.output), result, printCompliance)
	}
	if err == nil && slices.ContainsFunc(result.Groups, func(g group) bool { return g.Violating > 0 }) {
		return exitFindings
	}
	return err
}

func (c *complianceCommand) takeCensus(ctx context.Context, kube *connection) (*standard.Census, error) {
	own := cmp.Or(c.namespace, kube.namespace)
	census, whole, err := kube.newCensus(ctx, own)
	if err != nil {
		return nil, err
	}
	if c.standard != "" && census.Standards.Named(c.standard) == nil {
		return nil, fmt.Errorf("there is no ForgejoRepositoryStandard %q; leave --standard out to see all", c.standard)
	}
	// Another namespace may own what this one only observes.
	if whole {
		own = ""
	}
	err = operator.Each(ctx, kube, &v1alpha1.ForgejoRepositoryList{}, func(obj client.Object) error {
		census.Add(obj.(*v1alpha1.ForgejoRepository))
		return nil
	}, client.InNamespace(own))
	if err != nil {
		return nil, kube.failed("reading the repositories", err)
	}
	return census, nil
}

func (c *complianceCommand) summarize(census *standard.Census) compliance {
	result, groups := compliance{By: c.by, Groups: []group{}, Findings: []finding{}}, map[string]*group{}
	for found := range census.Findings() {
		f := finding{standingOf(found.Verdict), found.Repository, found.Resource.Namespace, found.Resource.Name, found.Undeclared}
		if cmp.Or(c.standard, f.Standard) != f.Standard || cmp.Or(c.namespace, f.Namespace) != f.Namespace || c.owner != "" && !strings.EqualFold(c.owner, f.groupBy("owner")) {
			continue
		}
		name := f.groupBy(c.by)
		g := cmp.Or(groups[name], &group{Name: name})
		groups[name] = g
		*map[standard.State]*int{standard.Compliant: &g.Compliant, standard.Violating: &g.Violating, standard.Pending: &g.Pending, standard.Excepted: &g.Excepted}[f.State]++
		if f.State == standard.Violating || f.State == standard.Excepted {
			result.Findings = append(result.Findings, f)
		}
	}
	for _, s := range census.Standards {
		switch ready := conditions.Of(s.ForgejoRepositoryStandard, &s.Status.ReconcileStatus).Ready(); {
		case cmp.Or(c.standard, s.Name) != s.Name:
		case s.Paused:
			result.Notes = append(result.Notes, "standard "+s.Name+" is paused, so its repositories are not being checked, and are counted as they last were")
		case ready.Status == metav1.ConditionFalse && ready.Reason != v1alpha1.ReasonStandardsConflict:
			result.Notes = append(result.Notes, fmt.Sprintf("standard %s shows %s, so undeclared repositories may be missing here: %s", s.Name, ready.Reason, ready.Message))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		result.Groups = append(result.Groups, *groups[name])
	}
	slices.SortFunc(result.Findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.groupBy(c.by), b.groupBy(c.by)), cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Standard, b.Standard))
	})
	return result
}
