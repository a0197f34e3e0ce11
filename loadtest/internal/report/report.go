// Package report renders a load test's results as one HTML page that needs no other file.
package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

// mostOpen is how many trials a page can have before all their details start closed.
const mostOpen = 6

//go:embed templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"number":    number,
	"seconds":   seconds,
	"size":      size,
	"quantile":  quantile,
	"deviation": deviation,
	"verdict":   newVerdict,
	"timeline":  timeline,
}).ParseFS(files, "templates/*"))

type page struct {
	result.Results
	Simulated bool
	Open      bool
	Sections  []section
}

// A section shows one scenario.
type section struct {
	First      result.Trial
	Simulated  bool
	Rows       []row
	Throughput plot
	Latency    plot
}

// Write renders the results.
func Write(w io.Writer, results result.Results) error {
	p := page{Results: results}
	p.Simulated = simulated(results.Trials) ||
		slices.ContainsFunc(results.Verdicts, func(v result.Verdict) bool { return v.Simulated })
	trials := 0
	for _, all := range groupBy(results.Trials, func(t result.Trial) string { return t.Scenario }) {
		s := section{First: all[0], Simulated: simulated(all)}
		for _, runs := range groupBy(all, func(t result.Trial) string { return t.Name }) {
			s.Rows = append(s.Rows, newRow(runs))
		}
		s.Throughput, s.Latency = throughputPlot(s.Rows), latencyPlot(s.Rows)
		p.Sections = append(p.Sections, s)
		trials += len(s.Rows)
	}
	p.Open = trials <= mostOpen
	if err := templates.ExecuteTemplate(w, "page.html", p); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

func simulated(trials []result.Trial) bool {
	return slices.ContainsFunc(trials, func(t result.Trial) bool { return t.Simulated })
}

// groupBy keeps the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
