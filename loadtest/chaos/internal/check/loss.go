package check

import (
	"net/http"
	"strings"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
)

func (c *checker) nothingLost() {
	var (
		attribution = attribute(c.Requests)
		managers    = map[string]string{}
		imports     = map[string]history.Request{}
	)
	for _, r := range c.Requests {
		if !r.IsWrite() {
			continue
		}
		name := attribution.resource(r)
		switch running, imported := imports[name]; {
		case r.Server != history.Server, strings.Contains(r.Path+r.Name, history.Theirs):
			c.report(NothingLost, r.From, "%s on %s, where no resource owns that", r, r.Server)
		case strings.Contains(name, history.Contested) && r.Description != "":
			// Each resource gives it its own name as the description.
			if first := managers[name]; first != "" && first != r.Description {
				c.report(NothingLost, r.From, "both %s and %s manage %s", first, r.Description, name)
			}
			managers[name] = r.Description
		case imported && (r.IsMigration() || r.Method == http.MethodDelete) && r.From.Before(running.Served) && r.From.Sub(running.From) < c.MigrationTimeout/2:
			c.report(NothingLost, r.From, "%s, while the server was still at work on %s", r, running)
		}
		if r.IsMigration() && r.Status/100 == 2 {
			imports[name] = r
		}
	}
	for _, difference := range c.Differences {
		c.report(NothingLost, time.Time{}, "%s", difference)
	}
}

func (c *checker) staysUp() {
	for i, life := range c.Lives {
		if life.Failure != "" {
			c.report(StaysUp, life.To, "process %d of pod %d %s", i, life.Pod, life.Failure)
		} else if within(c.Outages, life.To) {
			c.report(StaysUp, life.To, "an outage of the API server ended process %d of pod %d", i, life.Pod)
		}
	}
	holders := map[string]string{}
	for _, call := range c.Calls {
		for _, lease := range call.Listed {
			if _, isShard := shardOf(lease); isShard && holders[lease.Name] != lease.Holder && within(c.Outages, call.From) {
				c.report(StaysUp, call.From, "an outage of the API server moved %s from %s to %s", lease.Name, holders[lease.Name], lease.Holder)
			}
			holders[lease.Name] = lease.Holder
		}
	}
}
