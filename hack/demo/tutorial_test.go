//go:build scenario

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// command matches a block to run, and the block that shows its output if one follows. Blocks that are marked "shell" are not run.
var command = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")

// TestTutorial follows the tutorial, and the guides that carry on from it, against make demo.
func TestTutorial(t *testing.T) {
	demo, err := testenv.StartProcess(exec.Command("../../bin/demo"), filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatalf("%v; make scenario-test builds it", err)
	}
	defer demo.Stop()
	var source string
	if err := testenv.Await(t.Context(), 5*time.Minute, func() error {
		if source = regexp.MustCompile(`source ".*"`).FindString(demo.Log()); source == "" {
			return fmt.Errorf("the demo has said:\n%s", demo.Log())
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	dir := t.TempDir()
	for _, page := range []string{"tutorial.md", "guides/move.md", "guides/offboard.md", "guides/tenants.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		blocks := command.FindAllStringSubmatch(string(text), -1)
		if len(blocks) < 2 {
			t.Fatalf("%s has %d commands (%v)", page, len(blocks), err)
		}
		for _, block := range blocks {
			// Where the page shows the output, that decides: plan and its like exit with 2 when they find something.
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			cmd := exec.CommandContext(ctx, "bash", "-e", "-c", source+"\n"+block[1])
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			cancel()
			if shown := block[2]; shown == "" && err != nil || !shows(string(out), shown) {
				t.Fatalf("%s:\n%s\nended with %v, and printed:\n%s\nThe page shows:\n%s", page, block[1], err, out, shown)
			}
		}
	}
}

// shows reports whether the output has the lines in their order. In those, … stands for any text, and spaces for any number of them.
func shows(output, lines string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(lines), "…", ".*")
	pattern = regexp.MustCompile(` +`).ReplaceAllString(pattern, ` +`)
	return regexp.MustCompile(`(?s)` + strings.ReplaceAll(pattern, "\n", `.*`)).MatchString(output)
}
