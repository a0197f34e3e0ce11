package forgejomode

import (
	"slices"
	"strings"
)

var droppedEvents = []string{"package", "status", "workflow_job", "workflow_run"}

func hookEventsDropped(c *call) *reply {
	fields := c.fields()
	events, _ := fields["events"].([]any)
	for i, event := range events {
		if name, _ := event.(string); slices.Contains(droppedEvents, strings.ToLower(name)) {
			// Gitea ignores an unknown event, whereas it would take an emptied list for push.
			events[i] = "unknown"
			c.setFields(fields)
		}
	}
	return c.next()
}
