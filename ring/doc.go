// Package ring decides where work belongs: an object's key gives its slot, a
// shard is a range of slots, and [Assign] spreads shards over members.
//
// Everything here is a pure function, so members that see the same input reach
// the same answer without talking to each other.
package ring
