package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func fleet(r row) string {
	return fmt.Sprintf("%s, %s", r.Settings.Operator, count(r.Settings.Workers, "worker"))
}

func throughputPlot(rows []row) plot {
	var lines, ideals []series
	most := 0
	for i, group := range groupBy(rows, fleet) {
		best := map[int]float64{}
		for _, r := range group {
			n := r.Settings.Replicas
			best[n], most = max(best[n], r.Landed.median.value), max(most, n)
		}
		line := series{key: key{colour(i), fleet(group[0])}}
		for _, n := range slices.Sorted(maps.Keys(best)) {
			line.points = append(line.points, point{float64(n), best[n]})
		}
		lines = append(lines, line)
		if first, last := line.points[0], line.points[len(best)-1]; first.x > 0 && last.x > first.x {
			ideal := point{last.x, first.y * last.x / first.x}
			ideals = append(ideals, series{key{Class: "dashed " + colour(i)}, []point{first, ideal}})
		}
	}
	if len(ideals) == 0 {
		return throughputBars(rows)
	}
	all := slices.Concat(ideals, lines)
	x, y := upTo(float64(most), 1), upTo(peak(all...), 0)
	p := plot{
		Title: "Throughput by replicas", XTitle: "replicas", YTitle: "edits landed/s",
		Caption: "Medians over the runs. Of trials that fall on the same point of a line, the fastest is shown.",
	}.draw(x, y, all...)
	for _, line := range lines {
		for _, at := range line.points {
			p.Dots = append(p.Dots, dot{line.Class, x.percent(at.x), hundredths(100 - y.percent(at.y))})
		}
	}
	p.Legend = append(p.Legend, key{"dashed plain", "linear ideal, from the smallest fleet"})
	return p
}

func throughputBars(rows []row) plot {
	highest := 0.0
	for _, r := range rows {
		highest = max(highest, r.Landed.median.value)
	}
	x := upTo(highest, 0)
	p := plot{Title: "Throughput by trial", XTitle: "edits landed/s", X: x.Ticks, Caption: "Medians over the runs."}
	for _, r := range rows {
		text := fmt.Sprintf("%s of %s offered", r.Landed.Median, number(r.Settings.EditsPerSecond))
		p.Bars = append(p.Bars, bar{Label: r.Name, Text: text, Length: x.percent(r.Landed.median.value)})
	}
	return p
}

func latencyPlot(rows []row) plot {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.P50.Median == absent })
	var values []float64
	for _, r := range rows {
		values = append(values, r.P50.median.value, r.P99.median.value)
	}
	x := decades(values)
	p := plot{
		Title: "Edit latency by trial", XTitle: "from due until Ready (log scale)", X: x.Ticks,
		Legend:  []key{{"p50 c0", "p50"}, {"p90 c1", "p90"}, {"p99 c2", "p99"}},
		Caption: "Medians over the runs. A figure with ≥ is a lower bound: edits had not landed at the timeout.",
		Empty:   "No edits were measured.",
	}
	for _, r := range rows {
		b := bar{Label: r.Name}
		var texts []string
		for i, f := range []figure{r.P50, r.P90, r.P99} {
			b.Dots = append(b.Dots, mark{p.Legend[i], x.percent(f.median.value)})
			texts = append(texts, f.Median)
		}
		// The largest dot goes underneath, so that equal quantiles all show.
		slices.Reverse(b.Dots)
		b.Text = strings.Join(texts, " / ")
		p.Bars = append(p.Bars, b)
	}
	return p
}
