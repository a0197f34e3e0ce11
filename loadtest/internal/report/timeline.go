package report

import (
	"fmt"
	"slices"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
)

// headroom is how many times the peak a limit can be before drawing it would flatten the data.
const headroom = 3

// A clock is the time axis that a trial's plots share.
type clock struct {
	x       scale
	marks   []mark
	samples []result.Sample
}

func newClock(t result.Trial) clock {
	first, last := t.Samples[0].At, t.Samples[len(t.Samples)-1].At
	c := clock{x: between(min(0, first), last, 1), samples: t.Samples}
	add := func(class, label string, at float64) {
		if at > c.x.low && at <= c.x.high {
			c.marks = append(c.marks, mark{key{class, label}, c.x.percent(at)})
		}
	}
	add("end", "load ends", t.Settings.Duration.Seconds())
	if t.Failover != nil {
		add("kill", "replica killed", t.Failover.At)
	}
	return c
}

func (c clock) plot(title, unit string) plot {
	return plot{Title: title, XTitle: "seconds since the warm-up", YTitle: unit, X: c.x.Ticks, Marks: c.marks, Empty: "Nothing was measured."}
}

func (c clock) series(class, label string, value func(result.Sample) float64) series {
	s := series{key: key{class, label}}
	for _, sample := range c.samples {
		s.points = append(s.points, point{sample.At, value(sample)})
	}
	return s
}

func timeline(t result.Trial) []plot {
	if len(t.Samples) == 0 {
		return nil
	}
	c := newClock(t)
	landed := c.series("c0", "landed", func(s result.Sample) float64 { return s.Landed })
	rate := t.Settings.EditsPerSecond
	offered := series{key{"dashed plain", "offered"}, []point{{c.x.low, rate}, {t.Settings.Duration.Seconds(), rate}}}
	waiting := c.series("c0", "due and not landed", func(s result.Sample) float64 { return float64(s.Waiting) })
	return []plot{
		c.plot("Edits landed", "edits/s").draw(c.x, upTo(peak(landed, offered), 0), landed, offered),
		c.plot("Edits waiting", "edits").draw(c.x, upTo(peak(waiting), 1), waiting),
		c.slowest(),
		c.requests(t.Settings.QPS),
		c.replicas("CPU per replica", "cores", func(r result.Replica) float64 { return r.Cores }),
		c.replicas("Memory per replica", "MiB resident", func(r result.Replica) float64 { return r.RSS / mib }),
		c.heatmap(),
	}
}

func (c clock) slowest() plot {
	var values []float64
	s := c.series("c0", "slowest that landed", func(s result.Sample) float64 {
		if s.Slowest <= 0 {
			return gap
		}
		values = append(values, s.Slowest)
		return s.Slowest
	})
	p := c.plot("Slowest edit", "latency (log scale)")
	p.Empty = "No edit landed."
	return p.draw(c.x, decades(values), s)
}

func (c clock) requests(limit float64) plot {
	p := c.plot("Requests to the server", "requests/s")
	all := []series{c.series("c0", "requests", func(s result.Sample) float64 { return s.Requests })}
	if highest := peak(all...); limit > headroom*highest {
		p.Caption = fmt.Sprintf("The cap of %s/s is far above the peak of %s/s, and is not drawn.", number(limit), number(highest))
	} else if limit > 0 {
		all = append(all, series{key{"dashed c3", "cap of " + number(limit) + "/s"}, []point{{c.x.low, limit}, {c.x.high, limit}}})
	}
	return p.draw(c.x, upTo(peak(all...), 0), all...)
}

func (c clock) replicas(title, unit string, value func(result.Replica) float64) plot {
	var all []series
	seen := map[string]bool{}
	for _, sample := range c.samples {
		for _, r := range sample.Replicas {
			if seen[r.Name] {
				continue
			}
			seen[r.Name] = true
			all = append(all, c.series(colour(len(all)), r.Name, func(s result.Sample) float64 {
				if i := slices.IndexFunc(s.Replicas, func(o result.Replica) bool { return o.Name == r.Name }); i >= 0 {
					return value(s.Replicas[i])
				}
				return gap
			}))
		}
	}
	return c.plot(title, unit).draw(c.x, upTo(peak(all...), 0), all...)
}
