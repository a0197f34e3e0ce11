// Package integration tests the forgefleet binary as real processes, against a real
// API server and a real Gitea. What it asserts comes from the servers' side: the
// audit log, a recording proxy, and Gitea's own API.
package integration
