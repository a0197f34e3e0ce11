//go:build bench

package integration

import "testing"

func TestBenchAStandardOn300Repositories(t *testing.T) { rollOutStandard(t, 300) }
