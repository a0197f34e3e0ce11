package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/prometheus/procfs"

	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/version"
	"github.com/forgefleet/forgefleet/loadtest/internal/report"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

func newResults() result.Results {
	words := append([]string{"loadtest"}, os.Args[1:]...)
	return result.Results{Format: result.Format, StartedAt: time.Now().UTC().Truncate(time.Second), Command: strings.Join(words, " "), Version: version.String(), Machine: machine()}
}

func machine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
			text += " of " + cpus[0].ModelName
		}
		if memory, err := fs.Meminfo(); err == nil && memory.MemTotalBytes != nil {
			text += fmt.Sprintf(", %.0f GiB", float64(*memory.MemTotalBytes)/(1<<30))
		}
	}
	return text
}

func printTrial(out io.Writer, t result.Trial) {
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(out, "  "+format+"\n", args...) }
	_, _ = fmt.Fprintf(out, "%s (run %d, %s)\n", t.Name, t.Run, t.Server)
	if e := t.Edits; e.Due > 0 {
		line("edits:      %.1f/s, p50 %s, p99 %s; %d of %d failed", e.PerSecond, e.Latency.P50, e.Latency.P99, e.Failed, e.Due)
	}
	line("requests:   %.1f/s of %g; %.0f checks each second", t.Requests.PerSecond, t.Settings.QPS, t.Requests.Verified)
	costs := func(of string, kinds map[string]float64) {
		var all []string
		for _, kind := range slices.Sorted(maps.Keys(kinds)) {
			all = append(all, fmt.Sprintf("%s %.3g", strings.TrimPrefix(kind, "Forgejo"), kinds[kind]))
		}
		if all != nil {
			line("%-11s %s requests", of, strings.Join(all, ", "))
		}
	}
	costs("an edit:", t.Requests.Edit)
	costs("a resync:", t.Requests.Resync)
	if most := result.Most(t.Replicas); len(t.Replicas) > 0 {
		line("a replica:  up to %.0f mCPU and %.0f MiB", 1000*most.Cores, most.RSS/result.MiB)
	}
	if t.ColdStart > 0 {
		line("cold start: %.1fs, in which the API server scanned %.0f resources", t.ColdStart, t.Scanned)
	}
	if h := t.Handovers; h != nil {
		line("handovers:  %d, paused p50 %s, p99 %s", h.Count, h.P50, h.P99)
	}
	if r := t.Rollout; r != nil {
		line("standard:   %d of %d repositories in line after %s, %d of them undeclared", r.InLine, r.Repositories, r.Took, r.Generated)
	}
	if f := t.Failover; f != nil {
		if line("kill:       its shards were out for %s", f.Outage); f.Others.Count > 0 {
			line("meanwhile:  the slowest of %d edits in other shards took %s", f.Others.Count, f.Others.Max)
		}
	}
	for _, part := range resource.Parts() {
		if r, ok := t.Repairs[part]; ok {
			line("repairs:    %d of %s, p50 %s, the slowest %s", r.Count, part, r.P50, r.Max)
		}
	}
	for _, p := range t.Predictions {
		line("predicted:  %s %.4g, measured %.4g (%+.0f%%)", p.Name, p.Predicted, p.Measured, 100*(p.Predicted/p.Measured-1))
	}
	line("bottleneck: %s. %s", t.Bottleneck.Name, strings.TrimSpace(t.Bottleneck.Evidence+" "+t.Bottleneck.Advice))
	for _, note := range t.Notes {
		line("note:       %s", note)
	}
}

func printVerdicts(out io.Writer, verdicts []result.Verdict) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	for _, v := range verdicts {
		var values, words []string
		for _, value := range v.Values {
			values = append(values, v.Bound+strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64))
		}
		if v.AtLeast != nil {
			words = append(words, fmt.Sprintf("at least %g", *v.AtLeast))
		}
		if v.AtMost != nil {
			words = append(words, fmt.Sprintf("at most %g", *v.AtMost))
		}
		if v.Met != nil {
			words = append(words, map[bool]string{true: "met", false: "MISSED"}[*v.Met])
		}
		if v.Simulated {
			words = append(words, "simulated server")
		}
		measured := "not measured"
		if values != nil {
			measured = strings.Join(values, ", ") + " " + v.Unit
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", v.Name, measured, strings.Join(words, ", "))
	}
}

func save(out io.Writer, folder string, results result.Results) error {
	var page bytes.Buffer
	data, err := json.Marshal(results)
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "results.json"), append(data, '\n'), 0o600)
	}
	path, errPath := filepath.Abs(filepath.Join(folder, "report.html"))
	if err := errors.Join(err, errPath, report.Write(&page, results)); err != nil {
		return fmt.Errorf("saving the results: %w", err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		return fmt.Errorf("saving the report: %w", err)
	}
	_, err = fmt.Fprintf(out, "The report is %s, with results.json beside it.\n", &url.URL{Scheme: "file", Path: path})
	return err
}
