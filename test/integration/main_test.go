package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

var (
	scratch string
	program string
	// gitea is shared. Each test keeps to organizations of its own.
	gitea *testenv.Gitea
)

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if scratch, err = os.MkdirTemp("", "forgefleet-test-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	program = filepath.Join(scratch, "forgefleet")
	build := []string{"build", "-o", program}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build = append(build, "-race")
	}
	if out, err := exec.Command("go", append(build, "../../cmd/forgefleet")...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building forgefleet: %w\n%s", err, out)
	}
	if conformance {
		if gitea, err = namedServer(); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, removeLeftovers()) }()
	} else {
		if gitea, err = testenv.StartGitea(context.Background(), filepath.Join(scratch, "gitea")); err != nil {
			return 0, err
		}
		defer gitea.Kill()
	}
	remember(gitea.Token, gitea.Password)

	code = m.Run()
	if common != nil {
		err = common.stop()
	}
	return code, err
}
