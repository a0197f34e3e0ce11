// Package cli is the forgefleet command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/version"
)

// The exit codes besides 0, and 1 for a command that could not do its work.
const (
	exitFindings exitCode = 2
	exitRefusals exitCode = 3
	exitRisks    exitCode = 4
)

// An exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// Main runs the command line and returns the exit code. A first SIGTERM or Ctrl-C
// stops the command in good order, and a second one at once.
func Main() int { return runMain(newRoot(), os.Args[1:], os.Getpid()) }

func runMain(root *cobra.Command, args []string, pid int) int {
	// The runtime's own exit code for a panic or a lack of memory is 2, which would pass for findings. A replica has none.
	if cmd, _, _ := root.Find(args); cmd == nil || cmd.Name() != "run" {
		abortOnCrash()
		if pid == 1 {
			code, err := runInChild()
			if err != nil {
				printError(os.Stderr, err)
			}
			return code
		}
	}
	root.SetArgs(args)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err := runRoot(ctx, root)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		printError(os.Stderr, err)
		return 1
	}
	return 0
}

func runRoot(ctx context.Context, root *cobra.Command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			_, _ = root.ErrOrStderr().Write(debug.Stack()) // The error follows.
			err = fmt.Errorf("forgefleet has a bug (%v); report it with the lines above", cause)
		}
	}()
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && cmd == root {
		// Cobra spreads its guesses at a mistyped command over several lines.
		return errors.New(strings.Join(strings.Fields(strings.Replace(err.Error(), "\n\n", ". ", 1)), " "))
	}
	return err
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
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Moving in:", []*cobra.Command{newImport(), newUnmanaged(), newPlan()}},
		{"Looking:", []*cobra.Command{newStatus(), newCompliance(), newRules(), newWhois(), newDoctor()}},
		{"Steering:", append(newSteering(), newScale(), newRelease())},
		{"Running:", []*cobra.Command{newRun(), newCRDs()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, cmd.Flags().SortFlags = group.title, false
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  forgefleet version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "forgefleet", version.String())
			return err
		},
	})
	return root
}

func newCRDs() *cobra.Command {
	return &cobra.Command{
		Use:     "crds",
		Short:   "Print the CustomResourceDefinitions",
		Example: "  " + operator.InstallCRDs,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(crds.YAML())
			return err
		},
	}
}
