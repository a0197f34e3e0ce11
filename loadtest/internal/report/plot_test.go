package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

func TestThinKeepsSpikesAndStalls(t *testing.T) {
	var points []point
	for i := range 3601 {
		points = append(points, point{float64(i), 5})
	}
	points[1234].y, points[1235].y = 99, 0
	kept := thin(points)
	if len(kept) > mostPoints || !slices.Contains(kept, points[1234]) || !slices.Contains(kept, points[1235]) {
		t.Errorf("kept %v", kept)
	}
}

func TestTraceBreaksAtAGap(t *testing.T) {
	s := upTo(4, 1)
	if got, want := trace([]point{{0, 0}, {1, 4}, {2, gap}, {4, 2}}, s, s), "M0 1000h0L250 0M1000 500h0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestThroughputIdealStartsAtTheSmallestFleet(t *testing.T) {
	p := throughputPlot([]row{newRow([]result.Trial{madeUp("four", 4, 1, 1, 75)}), newRow([]result.Trial{madeUp("two", 2, 1, 1, 50)})})
	want := []path{{"dashed c0", "M500 500h0L1000 0"}, {"c0", "M500 500h0L1000 250"}}
	if diff := cmp.Diff(want, p.Lines); diff != "" {
		t.Error(diff)
	}
}

func TestRequestsLeaveOutADistantCap(t *testing.T) {
	c := newClock(result.Trial{Samples: []result.Sample{{At: 1, Requests: 100}}})
	if p := c.requests(300); len(p.Lines) != 2 || p.Caption != "" {
		t.Errorf("a near cap gives %+v", p)
	}
	if p := c.requests(301); len(p.Lines) != 1 || !strings.Contains(p.Caption, "301/s") {
		t.Errorf("a distant cap gives %+v", p)
	}
}

func TestHeatmapMergesCellsAndLeavesOutAMissingShard(t *testing.T) {
	p := newClock(result.Trial{Samples: []result.Sample{
		{At: 1, Backlog: map[string]int{"a": 0, "b": 1}},
		{At: 2, Backlog: map[string]int{"a": 0}},
		{At: 4, Backlog: map[string]int{"a": 3, "b": 1}},
	}}).heatmap()
	cells := []path{{"cell h0", "M0 0H500"}, {"cell h1", "M0 1H250M500 1H1000"}, {"cell h2", "M500 0H1000"}}
	if diff := cmp.Diff(cells, p.Cells); diff != "" {
		t.Error(diff)
	}
	legend := []key{{"cell h0", "0"}, {"cell h1", "1"}, {"cell h2", "2–3"}, {"unserved", "nobody serves it"}}
	if diff := cmp.Diff(legend, p.Legend); diff != "" {
		t.Error(diff)
	}
}
