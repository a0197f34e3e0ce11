package rig

import (
	"context"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A scrape takes CPU time from what is measured, so only one sample in this many has them.
const scrapeEvery = 5

// A sampler records a trial's course.
type sampler struct {
	*world
	settings scenario.Settings
	began    time.Time

	samples   []result.Sample
	sampledAt time.Time
	usages    map[*replica]usage
	sent      map[*replica]scrape
}

// run samples once a second until ctx ends.
func (s *sampler) run(ctx context.Context) {
	s.tracker.take()
	s.usages, s.sent, s.sampledAt = map[*replica]usage{}, map[*replica]scrape{}, s.began
	s.measureReplicas(ctx)
	for at := s.began.Add(time.Second); sleepUntil(ctx, at); at = at.Add(time.Second) {
		sample := s.sample(ctx)
		if ctx.Err() != nil {
			return
		}
		s.samples = append(s.samples, sample)
		s.progress.show("%.0f of %.0f s: %.0f edits/s, %d waiting, %.0f requests/s", sample.At, s.settings.Duration.Seconds(), sample.Landed, sample.Waiting, sample.Requests)
	}
}

func (s *sampler) sample(ctx context.Context) (sample result.Sample) {
	if len(s.samples) > 0 {
		sample = s.samples[len(s.samples)-1]
	}
	now := time.Now()
	landed, waiting := s.tracker.take()
	seconds := now.Sub(s.sampledAt).Seconds()
	sample.At, sample.Landed, sample.Waiting, sample.Slowest = now.Sub(s.began).Seconds(), float64(len(landed))/seconds, waiting, 0
	for _, e := range landed {
		sample.Slowest = max(sample.Slowest, e.landed.Sub(e.due).Seconds())
	}
	if s.backend != nil {
		sample.Requests = float64(len(s.backend.between(s.sampledAt, now))) / seconds
	}
	s.sampledAt = now

	scraping := len(s.samples)%scrapeEvery == 0
	if s.cluster != nil || scraping {
		sample.Replicas = s.measureReplicas(ctx)
	}
	if s.backend == nil && scraping {
		sample.Requests = s.requestRate(ctx)
	}
	if s.settings.Operator == scenario.Forgefleet {
		sample.Backlog = s.backlog(ctx)
	} else if scraping {
		sample.Backlog = map[string]int{}
		for _, r := range s.fleet.replicas() {
			if metrics, err := r.scrape(ctx); err == nil && metrics.sum("leader_election_master_status") > 0 {
				sample.Backlog["all"] = int(metrics.sum("workqueue_depth"))
			}
		}
	}
	return sample
}

func (s *sampler) measureReplicas(ctx context.Context) (all []result.Replica) {
	for _, r := range s.fleet.replicas() {
		now, err := r.usage(ctx)
		if err != nil {
			continue
		}
		if before, ok := s.usages[r]; ok {
			all = append(all, result.Replica{Name: r.name, Cores: now.coresSince(before), RSS: now.rss})
		}
		s.usages[r] = now
	}
	return all
}

// requestRate is for a server that the harness is not in front of.
func (s *sampler) requestRate(ctx context.Context) (perSecond float64) {
	for _, r := range s.fleet.replicas() {
		now, err := r.scrape(ctx)
		if err != nil {
			continue
		}
		if before, ok := s.sent[r]; ok {
			perSecond += now.rateSince(before, "forgefleet_requests_total", "forgejo_instance", s.instance)
		}
		s.sent[r] = now
	}
	return perSecond
}

func (s scrape) rateSince(before scrape, name string, labels ...string) float64 {
	return max(0, s.sum(name, labels...)-before.sum(name, labels...)) / s.at.Sub(before.at).Seconds()
}
