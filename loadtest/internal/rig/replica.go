package rig

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// A replica is one process of the operator under test.
type replica struct {
	name  string
	fetch func(context.Context) ([]byte, error) // its metrics

	// These are set only if the harness started it.
	process       *testenv.Process
	health, pprof string
}

func fetchFrom(url string) func(context.Context) ([]byte, error) {
	return func(ctx context.Context) ([]byte, error) { return testenv.Get(ctx, url) }
}

// A scrape is a replica's metrics at one time.
type scrape struct {
	at       time.Time
	families map[string]*dto.MetricFamily
}

func (r *replica) scrape(ctx context.Context) (s scrape, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	text, err := r.fetch(ctx)
	if s.at = time.Now(); err == nil {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		s.families, err = parser.TextToMetricFamilies(bytes.NewReader(text))
	}
	if err != nil {
		return s, fmt.Errorf("reading the metrics of %s: %w", r.name, err)
	}
	return s, nil
}

// sum adds up a counter's or a gauge's series that have the labels, which alternate with their values.
func (s scrape) sum(name string, labels ...string) (total float64) {
	for _, metric := range s.families[name].GetMetric() {
		matched := 0
		for _, label := range metric.GetLabel() {
			for pair := range slices.Chunk(labels, 2) {
				if slices.Equal(pair, []string{label.GetName(), label.GetValue()}) {
					matched += 2
				}
			}
		}
		if matched == len(labels) {
			total += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
	}
	return total
}

// A usage is a process's CPU time so far, in seconds, and its memory.
type usage struct {
	at                time.Time
	cpu, rss, peakRSS float64
}

func (u usage) coresSince(before usage) float64 {
	return max(0, u.cpu-before.cpu) / max(u.at.Sub(before.at).Seconds(), 0.001)
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	// This is what clock_getcpuclockid returns. /proc counts in steps of 10 ms, which an idle replica takes seconds to use.
	var cpu unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &cpu); err != nil { //nolint:gosec // A pid has 22 bits.
		return usage{}, err
	}
	status, err := process.NewStatus()
	return usage{time.Now(), time.Duration(cpu.Nano()).Seconds(), float64(status.VmRSS), float64(status.VmHWM)}, err
}

// usage asks the kernel if it can, because a scrape costs the replica CPU time.
func (r *replica) usage(ctx context.Context) (usage, error) {
	if r.process != nil {
		if u, err := usageOf(r.process.PID()); err == nil {
			return u, nil
		}
	}
	s, err := r.scrape(ctx)
	return usage{at: s.at, cpu: s.sum("process_cpu_seconds_total"), rss: s.sum("process_resident_memory_bytes")}, err
}

// liveHeap returns the heap's size after a collection, and its profile.
func (r *replica) liveHeap(ctx context.Context) (size float64, profile []byte, err error) {
	// What is in a sync.Pool survives the first.
	if profile, err = testenv.Get(ctx, r.pprof+"/debug/pprof/heap?gc=1"); err != nil {
		return 0, nil, err
	}
	text, err := testenv.Get(ctx, r.pprof+"/debug/pprof/heap?gc=1&debug=1")
	if err == nil {
		_, figure, _ := bytes.Cut(text, []byte("\n# HeapAlloc = "))
		_, err = fmt.Sscan(string(figure), &size)
	}
	return size, profile, err
}
