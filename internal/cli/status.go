package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/reconcile"
)

type statusCommand struct {
	cluster           cluster
	namespace, output string
	watch             bool
}

func newStatus() *cobra.Command {
	var s statusCommand
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the fleet's members, shards, backlog and request budgets",
		Long: `Show the fleet's members, shards, backlog and request budgets, as its Leases tell them.
Counts are as of each member's last heartbeat.`,
		Example: `  forgefleet status --watch
  forgefleet status -o json | jq '.shards[] | select(.backlog.edit > 0)'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	s.cluster.addFlags(cmd.Flags())
	cmd.Flags().StringVarP(&s.namespace, "namespace", "n", "", "namespace of the fleet's Leases (default: the one that the ShardPool names)")
	cmd.Flags().StringVarP(&s.output, "output", "o", "table", "table, wide (a row for each shard) or json")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "print again on every change, until interrupted; json is then one line each")
	return cmd
}

func (s *statusCommand) run(ctx context.Context, out, errOut io.Writer) error {
	if s.output != "table" && s.output != "wide" && s.output != "json" {
		return fmt.Errorf("--output must be table, wide or json, not %q", s.output)
	}
	config, err := s.cluster.config()
	if err != nil {
		return err
	}
	config.Timeout = 15 * time.Second
	kube, err := client.New(config, client.Options{Scheme: operator.Scheme()})
	if err != nil {
		return fmt.Errorf("making a Kubernetes client: %w", err)
	}

	var shown []byte
	for {
		report, err := s.read(ctx, config, kube)
		switch {
		case err == nil:
			if text := s.render(report); !bytes.Equal(text, shown) {
				if _, err := out.Write(append(s.separator(out, shown == nil), text...)); err != nil {
					return err
				}
				shown = text
			}
		case shown == nil:
			return err
		case ctx.Err() == nil:
			// A watch is most wanted just when the cluster is in trouble.
			_, _ = fmt.Fprintln(errOut, "forgefleet:", err)
		}
		if !s.watch {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

func (s *statusCommand) read(ctx context.Context, config *rest.Config, kube client.Client) (report, error) {
	var pool v1alpha1.ShardPool
	switch err := kube.Get(ctx, client.ObjectKey{Name: v1alpha1.ShardPoolName}, &pool); {
	case meta.IsNoMatchError(err):
		return report{}, fmt.Errorf("the CRDs are not installed; run: %s", operator.InstallCRDs)
	case err != nil && !apierrors.IsNotFound(err):
		return report{}, fmt.Errorf("reading the ShardPool from %s: %w", config.Host, err)
	}
	namespace := cmp.Or(s.namespace, pool.Status.Namespace)
	if namespace == "" {
		return report{}, errors.New("no fleet has run in this cluster; start one with: forgefleet run")
	}
	status, err := reconcile.Inspect(ctx, config, namespace, operator.FleetName)
	return newReport(namespace, &pool, status, time.Now()), err
}

func (s *statusCommand) render(r report) []byte {
	var text bytes.Buffer
	if s.output != "json" {
		r.print(&text, s.output == "wide")
		return text.Bytes()
	}
	encoder := json.NewEncoder(&text)
	if !s.watch {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(r) // Nothing in a report can fail to marshal.
	return text.Bytes()
}

// separator goes before a table: a watch redraws a terminal, and appends to anything else.
func (s *statusCommand) separator(out io.Writer, first bool) []byte {
	file, ok := out.(*os.File)
	switch {
	case !s.watch || s.output == "json":
		return nil
	case ok && term.IsTerminal(int(file.Fd())):
		return []byte("\x1b[H\x1b[2J")
	case first:
		return nil
	default:
		return []byte("\n")
	}
}
