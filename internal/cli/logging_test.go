package cli

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr"
)

func TestACancelledCallIsNoError(t *testing.T) {
	for level, want := range map[slog.Level]int{slog.LevelInfo: 1, debugLevel: 2} {
		var out strings.Builder
		log := logr.FromSlogHandler(quietCancellations{slog.NewTextHandler(&out, &slog.HandlerOptions{Level: level})}).WithValues("shard", "000-007")
		log.Error(fmt.Errorf("reading: %w", context.Canceled), "cancelled")
		log.Error(context.DeadlineExceeded, "timed out")
		if text := out.String(); strings.Count(text, "\n") != want || strings.Count(text, "level=ERROR") != 1 || !strings.Contains(text, `ERROR msg="timed out"`) {
			t.Errorf("at the level %s, the log has:\n%s", level, text)
		}
	}
}
