// Package reconcile runs reconcilers on every replica of an operator at once.
//
// A [Fleet] joins the other replicas, holds its share of the shards, and caches only
// the objects in them. Objects are labelled once, with their slot. The label never names a
// replica, so moving shards or changing their number writes to no object.
//
// To shard an existing controller-runtime operator, use [NewManagedBy], [For] and
// [Fleet.CachedClient]. Its reconcilers stay as they are.
//
// [Register] is for an operator that is written for a fleet. Each [Kind] then says from an object's
// own state whether it needs work, so nothing is lost or repeated when a shard moves.
//
// Requests sent through [Fleet.Transport] share one budget across the fleet, edits first,
// and are sent only while this replica holds the shard of the object that they are for.
package reconcile
