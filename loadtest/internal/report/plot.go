package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// colours is how many the style sheet has. Further series repeat them, dotted.
	colours = 8
	// mostPoints bounds a line, and with it the size of the page.
	mostPoints = 300
)

// A plot has Lines, Cells or Bars. With none of them, only its title and Empty are shown.
//
// Its positions are relative, so that it fits any width while its text keeps its size.
type plot struct {
	Title, Caption, Empty string
	XTitle, YTitle        string
	X, Y                  []tick
	Marks                 []mark
	Legend                []key

	Lines []path
	Dots  []dot
	// Cells are a heatmap's, which has so many Rows and is Height pixels high.
	Cells        []path
	Rows, Height int
	Bars         []bar
}

// A key is an entry in the legend.
type key struct{ Class, Label string }

// A mark is a moment, at a percentage of the time axis.
type mark struct {
	key
	At float64
}

// A path is drawn in a box that is 1000 units wide.
type path struct{ Class, Data string }

// A dot marks a measured point of a line, in percent from the left and from the top.
type dot struct {
	Class string
	X, Y  float64
}

// A bar is a trial's row in a plot, filled up to Length or with dots.
type bar struct {
	Label, Text string
	Length      float64
	Dots        []mark
}

// A point whose y is gap interrupts its line.
type point struct{ x, y float64 }

var gap = math.NaN()

type series struct {
	key
	points []point
}

func colour(i int) string {
	if i/colours%2 == 1 {
		return fmt.Sprint("dotted c", i%colours)
	}
	return fmt.Sprint("c", i%colours)
}

func peak(all ...series) float64 {
	highest := 0.0
	for _, s := range all {
		for _, p := range s.points {
			if finite(p.y) {
				highest = max(highest, p.y)
			}
		}
	}
	return highest
}

// draw adds the series to the plot, and to its legend those that have a label.
func (p plot) draw(x, y scale, all ...series) plot {
	p.X, p.Y = x.Ticks, y.upwards()
	for _, s := range all {
		data := trace(thin(s.points), x, y)
		if data == "" {
			continue
		}
		p.Lines = append(p.Lines, path{s.Class, data})
		if s.Label != "" {
			p.Legend = append(p.Legend, s.key)
		}
	}
	return p
}

func trace(points []point, x, y scale) string {
	var data strings.Builder
	// A stretch begins with a stroke of no length, which shows a lone point as a dot.
	format := "M%.0f %.0fh0"
	for _, p := range points {
		if !finite(p.y) {
			format = "M%.0f %.0fh0"
			continue
		}
		fmt.Fprintf(&data, format, 10*x.percent(p.x), 1000-10*y.percent(p.y))
		format = "L%.0f %.0f"
	}
	return data.String()
}

// thin keeps the lowest and the highest point of each stretch, since a mean would hide spikes and stalls.
func thin(points []point) []point {
	if len(points) <= mostPoints {
		return points
	}
	var kept []point
	byY := func(a, b point) int { return cmp.Compare(a.y, b.y) }
	for stretch := range slices.Chunk(points, ceilDiv(len(points), mostPoints/2)) {
		known := slices.DeleteFunc(slices.Clone(stretch), func(p point) bool { return !finite(p.y) })
		if len(known) == 0 {
			kept = append(kept, stretch[0])
			continue
		}
		a, b := slices.MinFunc(known, byY), slices.MaxFunc(known, byY)
		if a.x > b.x {
			a, b = b, a
		}
		kept = append(kept, a, b)
	}
	return kept
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
