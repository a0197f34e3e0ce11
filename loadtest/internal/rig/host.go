package rig

import (
	"os"
	"time"

	"github.com/prometheus/procfs"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

// hostUsage is the CPU time that this machine has spent so far.
type hostUsage struct {
	cores                    int
	busy, apiServer, harness usage
}

// readHost returns nil where there is no /proc.
func readHost() *hostUsage {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	stat, errStat := fs.Stat()
	processes, errProcesses := fs.AllProcs()
	harness, errSelf := usageOf(os.Getpid())
	if errStat != nil || errProcesses != nil || errSelf != nil {
		return nil
	}
	now, cpu := time.Now(), stat.CPUTotal
	h := &hostUsage{
		cores: len(stat.CPU), harness: harness, apiServer: usage{at: now},
		busy: usage{at: now, cpu: cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal},
	}
	for _, process := range processes {
		if s, err := process.Stat(); err == nil && s.PPID == os.Getpid() && (s.Comm == "kube-apiserver" || s.Comm == "etcd") {
			h.apiServer.cpu += s.CPUTime()
		}
	}
	return h
}

func (h *hostUsage) since(before *hostUsage) *result.Host {
	if h == nil || before == nil {
		return nil
	}
	return &result.Host{
		Cores: float64(h.cores), Busy: h.busy.coresSince(before.busy),
		APIServer: h.apiServer.coresSince(before.apiServer), Harness: h.harness.coresSince(before.harness),
	}
}
