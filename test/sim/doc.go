// Package sim holds seeded simulations of the Lease and ledger protocols. The real
// member, shard and ratelimit code runs on a virtual clock against an in-memory
// Lease API that delays, loses and reorders requests and replies.
package sim
