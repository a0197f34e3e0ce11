package dropin

import (
	"errors"
	"os/exec"
	"regexp"
	"testing"
)

func TestShardingTakesAtMostFifteenLines(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "diff", "plain/main.go", "sharded/main.go").Output()
	if exit, differs := errors.AsType[*exec.ExitError](err); !differs || exit.ExitCode() != 1 {
		t.Fatalf("diff found no difference, or failed: %v", err)
	}
	if changed := len(regexp.MustCompile(`(?m)^[<>]`).FindAll(out, -1)); changed > 15 {
		t.Errorf("%d lines are added or removed:\n%s", changed, out)
	}
}
