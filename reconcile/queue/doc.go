// Package queue orders work: edits before retries before resyncs, with tenants
// taking turns within a class. It also says when a retry or a resync falls due.
package queue
