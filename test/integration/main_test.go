package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	code, err := runAll(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runAll(m *testing.M) (code int, err error) {
	if scratch, err = os.MkdirTemp("", "forgefleet-test-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	// The servers and replicas that the tests start can spare memory better than CPU time.
	if err := os.Setenv("GOGC", cmp.Or(os.Getenv("GOGC"), "300")); err != nil {
		return 0, err
	}
	if program, err = testenv.Build(context.Background(), scratch); err != nil {
		return 0, err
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
		gitea.UseQuickToken(context.Background())
	}
	remember(gitea.Token, gitea.Password)

	code = m.Run()
	if common != nil {
		err = common.stop()
	}
	return code, err
}
