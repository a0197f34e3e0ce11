package integration

import (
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
	}
	remember(gitea.Token, gitea.Password)

	code = m.Run()
	if common != nil {
		err = common.stop()
	}
	return code, err
}
