// Command loadtest measures forgefleet under load, compares it with single-leader operators, and sizes a fleet.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() { os.Exit(execute()) }

// execute lets a first Ctrl-C clean up, and a second one end the process.
func execute() int {
	// Ctrl-C also ends the other side of a pipe, and that must not cut the cleaning short.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() { stop(); signal.Ignore(syscall.SIGHUP) })
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "loadtest:", err)
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{Use: "loadtest", Short: "Measure forgefleet under load, and size a fleet", SilenceUsage: true, SilenceErrors: true}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(), newPlan(), newBaseline())
	return root
}
