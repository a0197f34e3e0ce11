// Package member makes a process a member of a fleet, through Kubernetes Leases.
//
// A member renews one Lease of its own and then lists the fleet's Leases. Each
// such heartbeat yields a [View], which permits work until a deadline. Members
// that stop renewing are evicted by the others.
//
// What members hold is kept in further Leases, each a [Record], that are written
// only when they change and are valid for as long as their members are. The
// packages shard and ratelimit build on this through [Member.Follow].
package member
