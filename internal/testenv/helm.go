package testenv

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Helm runs helm, and returns what it printed to standard output.
func Helm(ctx context.Context, args ...string) (string, error) {
	program, err := tool("helm")
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("helm %v: %w: %s", args, err, stderr.Bytes())
	}
	return string(out), nil
}

// Render returns the chart's manifests for the operator's namespace. The flags are helm template's.
func Render(ctx context.Context, flags ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	return Helm(ctx, append([]string{"template", "forgefleet", filepath.Join(root, "charts", "forgefleet"), "-n", Namespace, "--kube-version", "1.34.0"}, flags...)...)
}
