package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

const (
	// mostCells and mostColumns bound a heatmap, and with it the size of the page.
	mostCells   = 12288
	mostColumns = 240
	mostLabels  = 16
	// shades is how many the style sheet has, besides the one for no backlog.
	shades = 5
	// unserved is the shade of a missing shard. Its cells are left out, and a hatched background shows through.
	unserved = -1
)

func (c clock) heatmap() plot {
	p := c.plot("Backlog per shard", "objects that wait for a worker, by shard")
	seen, highest := map[string]bool{}, 0
	for _, s := range c.samples {
		for shard, n := range s.Backlog {
			seen[shard], highest = true, max(highest, n)
		}
	}
	if len(seen) == 0 {
		return p
	}
	p.Rows, p.Height = len(seen), min(max(16*len(seen), 48), 512)
	merged := ceilDiv(len(c.samples), min(mostColumns, ceilDiv(mostCells, p.Rows)))
	if merged > 1 {
		p.Caption = fmt.Sprintf("A cell has the highest backlog of %d samples, and is hatched if nobody served the shard in one of them.", merged)
	}
	columns := slices.Collect(slices.Chunk(c.samples, merged))
	floors := shadeFloors(highest)
	data := make([]strings.Builder, len(floors))
	for y, shard := range slices.Sorted(maps.Keys(seen)) {
		if y%ceilDiv(p.Rows, mostLabels) == 0 {
			p.Y = append(p.Y, tick{hundredths(100 * (float64(y) + 0.5) / float64(p.Rows)), shard})
		}
		row := make([]int, len(columns))
		for i, column := range columns {
			row[i] = shade(column, shard, floors)
		}
		left := 0.0
		for i, s := range row {
			right := 1000.0
			if i+1 < len(row) {
				if row[i+1] == s {
					continue
				}
				right = 10 * c.x.percent(columns[i][merged-1].At)
			}
			if s != unserved {
				fmt.Fprintf(&data[s], "M%.0f %dH%.0f", left, y, right)
			}
			left = right
		}
	}
	for i := range floors {
		class := fmt.Sprint("cell h", i)
		p.Cells = append(p.Cells, path{class, data[i].String()})
		p.Legend = append(p.Legend, key{class, shadeLabel(floors, i, highest)})
	}
	p.Legend = append(p.Legend, key{"unserved", "nobody serves it"})
	return p
}

// shadeFloors gives each shade's lowest backlog. They grow by a factor, so that a short queue shows beside a long one.
func shadeFloors(highest int) []int {
	for factor := 2; ; factor++ {
		floors := []int{0}
		floor := 1
		for ; floor <= highest && len(floors) <= shades; floor *= factor {
			floors = append(floors, floor)
		}
		if floor > highest || factor == 10 {
			return floors
		}
	}
}

func shadeLabel(floors []int, i, highest int) string {
	if i+1 < len(floors) {
		highest = floors[i+1] - 1
	}
	if highest == floors[i] {
		return fmt.Sprint(highest)
	}
	return fmt.Sprintf("%d–%d", floors[i], highest)
}

func shade(column []result.Sample, shard string, floors []int) int {
	highest := 0
	for _, s := range column {
		n, served := s.Backlog[shard]
		if !served {
			return unserved
		}
		highest = max(highest, n)
	}
	above, _ := slices.BinarySearch(floors, highest+1)
	return above - 1
}
