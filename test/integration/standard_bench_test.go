//go:build bench

package integration

import (
	"testing"
	"time"
)

func TestBenchAStandardOn300Repositories(t *testing.T) { rollOutStandard(t, 300, time.Minute) }
