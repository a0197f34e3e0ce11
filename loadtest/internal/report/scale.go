package report

import "math"

// A scale maps the values from low to high onto an axis.
type scale struct {
	low, high float64
	log       bool
	Ticks     []tick
}

// A tick is a label, at a percentage of its axis from the left or from the top.
type tick struct {
	At    float64
	Label string
}

// slack keeps a rounding error from adding or dropping a tick.
const slack = 1e-9

// roundStep is the smallest of 1, 2 and 5 times a power of ten that covers the span in six steps.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/6)))
	for _, factor := range []float64{1, 2, 5} {
		if 6*factor*power >= span*(1-slack) {
			return factor * power
		}
	}
	return 10 * power
}

// between spans exactly from low to high, with ticks at multiples of a step of at least minStep.
func between(low, high, minStep float64) scale {
	if high <= low {
		high = low + 1
	}
	s := scale{low: low, high: high}
	step := max(minStep, roundStep(high-low))
	for i := math.Ceil(low/step - slack); i <= high/step+slack; i++ {
		s.Ticks = append(s.Ticks, tick{s.percent(i * step), number(i * step)})
	}
	return s
}

// upTo spans from 0 to the first tick that the peak does not exceed.
func upTo(peak, minStep float64) scale {
	if peak <= 0 || !finite(peak) {
		peak = 1
	}
	step := max(minStep, roundStep(peak))
	return between(0, step*math.Ceil(peak/step-slack), step)
}

// decades is a logarithmic scale of seconds, between the powers of ten around the positive values.
func decades(values []float64) scale {
	first, last := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v > 0 && finite(v) {
			first, last = min(first, math.Floor(math.Log10(v)+slack)), max(last, math.Ceil(math.Log10(v)-slack))
		}
	}
	if !finite(first) {
		first, last = -1, 0
	}
	last = max(last, first+1)
	s := scale{low: math.Pow(10, first), high: math.Pow(10, last), log: true}
	factors := []float64{1}
	if last-first <= 2 {
		factors = []float64{1, 2, 5}
	}
	for e := first; e <= last; e++ {
		for _, factor := range factors {
			if v := factor * math.Pow(10, e); v <= s.high {
				s.Ticks = append(s.Ticks, tick{s.percent(v), seconds(v)})
			}
		}
	}
	return s
}

// upwards turns the ticks over, because SVG counts from the top.
func (s scale) upwards() []tick {
	var ticks []tick
	for _, t := range s.Ticks {
		ticks = append(ticks, tick{hundredths(100 - t.At), t.Label})
	}
	return ticks
}

// percent places a value on the axis. One outside the scale goes to the nearer end.
func (s scale) percent(v float64) float64 {
	share := (v - s.low) / (s.high - s.low)
	if s.log {
		share = math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	if math.IsNaN(share) {
		return 0
	}
	return hundredths(100 * min(max(share, 0), 1))
}

func hundredths(v float64) float64 { return math.Round(100*v) / 100 }
