package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (w *world) saveProfile(trial, kind string, profile []byte) error {
	if w.opts.Profiles == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(w.opts.Profiles, unsafeInFileName.ReplaceAllString(trial, "-")+"."+kind+".pprof"), profile, 0o600)
}

// profileCPU profiles the first replica, if profiles are wanted.
func (w *world) profileCPU(ctx context.Context, trial string, length time.Duration) error {
	if w.opts.Profiles == "" {
		return nil
	}
	profile, err := testenv.Get(ctx, fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", w.fleet.replicas()[0].pprof, length.Seconds()))
	if err != nil {
		return fmt.Errorf("taking a CPU profile: %w", err)
	}
	return w.saveProfile(trial, "cpu", profile)
}
