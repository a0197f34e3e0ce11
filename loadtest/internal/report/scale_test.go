package report

import (
	"math"
	"strings"
	"testing"
)

func TestScalesHaveRoundTicks(t *testing.T) {
	for _, tc := range []struct {
		scale scale
		want  string
	}{
		{upTo(87, 0), "0,20,40,60,80,100"},
		{upTo(0.3, 0), "0,0.05,0.1,0.15,0.2,0.25,0.3"},
		{upTo(12001, 0), "0,5000,10000,15000"},
		{upTo(2, 1), "0,1,2"},
		{upTo(0, 1), "0,1"},
		{between(-12, 65, 1), "0,20,40,60"},
		{between(0, 0, 1), "0,1"},
		{decades([]float64{0.03, 0, 42}), "10 ms,100 ms,1 s,10 s,100 s"},
		{decades([]float64{0.001}), "1 ms,2 ms,5 ms,10 ms"},
		{decades(nil), "100 ms,200 ms,500 ms,1 s"},
	} {
		var labels []string
		for _, tick := range tc.scale.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, ","); got != tc.want {
			t.Errorf("ticks are %s, want %s", got, tc.want)
		}
	}
}

func TestPercentStaysOnTheAxis(t *testing.T) {
	linear, log := between(-10, 30, 1), decades([]float64{0.01, 100})
	for _, tc := range []struct {
		scale       scale
		value, want float64
	}{
		{linear, 0, 25}, {linear, 99, 100}, {linear, -99, 0}, {linear, math.NaN(), 0},
		{log, 1, 50}, {log, 0, 0}, {log, -1, 0},
	} {
		if got := tc.scale.percent(tc.value); got != tc.want {
			t.Errorf("%v on %+v is at %v%%, want %v%%", tc.value, tc.scale, got, tc.want)
		}
	}
}
