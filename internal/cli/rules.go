package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
)

// reportPatience is how long the operator gets to fill in a new report.
const reportPatience = 15 * time.Second

func newRules() *cobra.Command {
	var (
		c         cluster
		namespace string
		output    format
	)
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Show the policies' rules and the standards that bind a namespace",
		Long: `Show the rules, quotas and standards that bind a namespace. It needs no right outside that namespace.
It reads the ForgejoNamespaceReport "forgefleet" there, and creates that if it is missing.`,
		Example: "  forgefleet rules -n team-a",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kube, err := c.connect()
			if err != nil {
				return err
			}
			report, err := kube.readReport(cmd.Context(), cmp.Or(namespace, kube.namespace))
			if err != nil {
				return err
			}
			report.Status.ReconcileStatus = v1alpha1.ReconcileStatus{}
			return write(cmd.OutOrStdout(), output, report.Status, printRules)
		},
	}
	c.addNamespaceFlag(cmd, &namespace, "the namespace (default: the kubeconfig's)")
	output.addFlag(cmd)
	c.addFlags(cmd)
	return cmd
}

func (c *connection) readReport(ctx context.Context, namespace string) (*v1alpha1.ForgejoNamespaceReport, error) {
	report := &v1alpha1.ForgejoNamespaceReport{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.NamespaceReportName}}
	key := client.ObjectKeyFromObject(report)
	err := c.Get(ctx, key, report)
	if apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(c.Create(ctx, report))
	}
	if err != nil {
		return nil, c.failed("reading or creating the namespace's ForgejoNamespaceReport", err)
	}
	state := conditions.Of(report, &report.Status.ReconcileStatus)
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, reportPatience, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, key, report)
		return state.IsReady(), err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return nil, fmt.Errorf("the operator has not filled in the report: %s", cmp.Or(state.Ready().Message, "it may not be running; ask an administrator to run forgefleet doctor"))
	}
	return report, err
}

func printRules(out *lines, status v1alpha1.ForgejoNamespaceReportStatus) {
	if len(status.Instances) == 0 {
		out.addf("The namespace may use no ForgejoInstance.")
	}
	for _, instance := range status.Instances {
		out.addf("ForgejoInstance %s allows %s.", instance.Name, map[bool]string{
			true: "whatever no rule denies", false: "only what a single Allow rule covers, and no rule denies",
		}[instance.Tenancy == v1alpha1.TenancyOpen])
	}
	for _, rule := range status.Rules {
		addYAML(out, fmt.Sprintf("rules[%d] of ForgejoNamespacePolicy %s:", rule.Index, rule.Policy), rule.Rule)
	}
	for _, s := range status.Standards {
		addYAML(out, "ForgejoRepositoryStandard "+s.Name+map[bool]string{true: ", which is paused"}[s.Paused]+":", s.Spec)
	}
}

func addYAML[T any](out *lines, heading string, value T) {
	out.addBlank()
	out.addf("%s", heading)
	text, _ := yaml.Marshal(value) // It is plain data.
	for line := range strings.Lines(string(text)) {
		out.addf("  %s", strings.TrimSuffix(line, "\n"))
	}
}
