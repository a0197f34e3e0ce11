package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// Build compiles forgefleet into dir, with the race detector if this program has it. The flags are go build's.
func Build(ctx context.Context, dir string, flags ...string) (program string, _ error) {
	return BuildCommand(ctx, dir, "./cmd/forgefleet", flags...)
}

// BuildCommand is Build for any of the module's commands.
func BuildCommand(ctx context.Context, dir, command string, flags ...string) (program string, _ error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	if program, err = filepath.Abs(filepath.Join(dir, filepath.Base(command))); err != nil {
		return "", err
	}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(slices.Clip(flags), "-race")
	}
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", program}, flags, []string{command})...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", command, err, out)
	}
	return program, nil
}
