// Package testenv runs the real things that the demo and the tests need, all on
// loopback: a Kubernetes API server with etcd, Gitea, a recording proxy, and replicas.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Root returns the top of the checkout that the process runs in.
func Root() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, "hack", "install-tools.sh")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("this must run inside a checkout of forgefleet")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}

// tool returns the path of a program: the user's own if there is one, or else the pinned one.
func tool(name string) (string, error) {
	if own := os.Getenv("FORGEJO_BIN"); name == "gitea" && own != "" {
		if _, err := os.Stat(own); err != nil {
			return "", fmt.Errorf("FORGEJO_BIN must be the path of a Forgejo or Gitea binary: %w", err)
		}
		return filepath.Abs(own)
	}
	if own := os.Getenv("HELM_BIN"); name == "helm" && own != "" {
		return own, nil
	}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); name != "gitea" && assets != "" {
		if _, err := os.Stat(filepath.Join(assets, name)); err == nil {
			return filepath.Abs(filepath.Join(assets, name))
		}
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".tools", "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed; run: make tools", name)
	}
	return path, nil
}

var handedOut sync.Map // of addresses

// FreeAddress returns a loopback address for another process to listen on. The port
// is below the range from which the kernel picks, so no connection takes it meanwhile.
func FreeAddress() (address string, err error) {
	for range 1000 {
		address = fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("found no free port: %w", err)
}

// Await calls check until it returns nil. If time runs out, it returns check's last error.
func Await(ctx context.Context, timeout time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}
