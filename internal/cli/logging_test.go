package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/problem"
)

func TestACancelledCallIsNoError(t *testing.T) {
	for level, want := range map[slog.Level]int{slog.LevelInfo: 1, debugLevel: 2} {
		var out strings.Builder
		log := logr.FromSlogHandler(demoteExpected{slog.NewTextHandler(&out, &slog.HandlerOptions{Level: level})}).WithValues("shard", "000-007")
		log.Error(fmt.Errorf("reading: %w", context.Canceled), "cancelled")
		log.Error(context.DeadlineExceeded, "timed out")
		if text := out.String(); strings.Count(text, "\n") != want || strings.Count(text, "level=ERROR") != 1 || !strings.Contains(text, `ERROR msg="timed out"`) {
			t.Errorf("at the level %s, the log has:\n%s", level, text)
		}
	}
}

func TestWaitingForAnotherResourceIsNoError(t *testing.T) {
	for reason, want := range map[string]string{
		v1alpha1.ReasonDependencyNotReady: "INFO", v1alpha1.ReasonDeletionBlocked: "INFO", v1alpha1.ReasonConflict: "INFO",
		v1alpha1.ReasonServerError: "ERROR", v1alpha1.ReasonUnauthorized: "ERROR",
	} {
		var out strings.Builder
		log := logr.FromSlogHandler(demoteExpected{slog.NewTextHandler(&out, nil)})
		log.Error(problem.Transient(reason, "this is retried"), "Reconcile failed")
		if !strings.Contains(out.String(), "level="+want) {
			t.Errorf("%s is logged as %s", reason, out.String())
		}
	}
}
