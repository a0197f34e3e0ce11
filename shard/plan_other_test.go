package shard

import "github.com/forgefleet/forgefleet/shard/member"

// otherShardCases are about a wanted shard whose Lease is missing, is free, or names another member.
var otherShardCases = map[string]planCase{
	"held and assigned elsewhere": {
		reason: "A member neither loads nor touches another member's shard, and stops any work on it.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "other"}},
			targets: targets{whole: "other"},
			loaded:  flags{whole: true},
			serving: flags{whole: true},
		},
		want: steps{whole: {work: abortWork}},
	},
	"held elsewhere, assigned here": {
		reason: "The receiver only loads. The holder writes the Lease.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "other"}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true}},
	},
	"held by a draining member": {
		reason: "A draining member is still working, so its shard is not taken.",
		given: snapshot{
			members: members{"self": active, "other": draining},
			records: records{whole: {Holder: "other"}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true}},
	},
	"free, assigned here": {
		reason: "A free Lease proves that nobody is working, so there is no wait.",
		given: snapshot{
			members: members{"self": active},
			records: records{whole: {}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true, lease: writeLease, holder: "self"}},
	},
	"holder evicted": {
		reason: "An eviction proves that the holder has stopped, so there is no wait.",
		given: snapshot{
			members: members{"self": active, "other": gone},
			records: records{whole: {Holder: "other"}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true, lease: writeLease, holder: "self"}},
	},
	"holder's member Lease missing": {
		reason: "A deleted member Lease is no eviction: the holder may still be working.",
		given: snapshot{
			members: members{"self": active},
			records: records{whole: {Holder: "other"}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true, lease: replaceLease, holder: "self"}},
	},
	"shard Lease missing": {
		reason: "The Lease may have been deleted under a holder that is still working.",
		given: snapshot{
			members: members{"self": active},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true, lease: replaceLease, holder: "self"}},
	},
	"free, assigned elsewhere": {
		reason: "The assigned member gets the first chance to take the shard.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {}},
			targets: targets{whole: "other"},
		},
		want: steps{whole: {}},
	},
	"free past the grace": {
		reason: "The assigned member may have crashed, so any member takes the Lease. It loads once it holds it.",
		given: snapshot{
			members:         members{"self": active, "other": active},
			records:         records{whole: {}},
			targets:         targets{whole: "other"},
			unheldPastGrace: flags{whole: true},
		},
		want: steps{whole: {lease: writeLease, holder: "self"}},
	},
	"free past the grace, draining": {
		reason: "A draining member takes no shard.",
		given: snapshot{
			members:         members{"self": draining, "other": active},
			records:         records{whole: {}},
			targets:         targets{whole: "other"},
			unheldPastGrace: flags{whole: true},
		},
		want: steps{whole: {}},
	},
}

// loadingCases are about which shards are loaded late or early.
var loadingCases = map[string]planCase{
	"own share not loaded": {
		reason: "A shard that is about to move away is not loaded before the shards that stay.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{low: {Holder: "self"}, high: {Holder: "self"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: false, work: startWork}},
	},
	"own share loaded": {
		reason: "With its own share loaded, the holder also loads a shard whose receiver is not ready.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{low: {Holder: "self"}, high: {Holder: "self"}},
			targets: targets{low: "self", high: "other"},
			loaded:  flags{low: true},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: true, work: startWork}},
	},
	"leaving shard already loaded": {
		reason: "A shard that is already loaded stays loaded until it has moved.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{low: {Holder: "self"}, high: {Holder: "self"}},
			targets: targets{low: "self", high: "other"},
			loaded:  flags{high: true},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: true, work: startWork}},
	},
	"one member silent": {
		reason: "The silent member's shard is loaded before the eviction, but its Lease is left alone.",
		given: snapshot{
			members: members{"self": active, "other": silent},
			records: records{low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: true}},
	},
	"one member silent, its shard goes to a third": {
		reason: "Only the member that would get the shard loads it.",
		given: snapshot{
			members: members{"self": active, "other": silent, "third": active},
			records: records{low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: false}},
	},
	"one member silent, a third draining": {
		reason: "A draining member gets no shard, so the shard would come here.",
		given: snapshot{
			members: members{"self": active, "other": silent, "third": draining},
			records: records{low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: true}},
	},
	"two members silent": {
		reason: "The API server is the likelier cause, and more loading would add to its load.",
		given: snapshot{
			members: members{"self": active, "other": silent, "third": silent},
			records: records{low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {load: false}},
	},
}

// leaving has a member that serves both halves and drains, and gives high to "self".
func leaving(receiverOfLow string, change func(*snapshot)) snapshot {
	s := snapshot{
		members: members{"self": active, receiverOfLow: active, "leaver": peer(member.Draining, low, high)},
		records: records{low: {Holder: "leaver"}, high: {Holder: "leaver"}},
		targets: targets{low: receiverOfLow, high: "self"},

		receiversTakeTurns: true,
	}
	change(&s)
	return s
}

// turnCases are about receivers that load one after another.
var turnCases = map[string]planCase{
	"an earlier name is loading": {
		reason: "Both shards are being served, so there is time to spare the API server.",
		given:  leaving("other", func(*snapshot) {}),
		want:   steps{low: {}, high: {}},
	},
	"a later name is loading": {
		reason: "Somebody has to go first.",
		given:  leaving("third", func(*snapshot) {}),
		want:   steps{low: {}, high: {load: true}},
	},
	"the earlier name has loaded": {
		reason: "It is this member's turn.",
		given:  leaving("other", func(s *snapshot) { s.members["other"] = peer(member.Active, low) }),
		want:   steps{low: {}, high: {load: true}},
	},
	"the load has begun": {
		reason: "To give it up would waste it.",
		given:  leaving("other", func(s *snapshot) { s.begun = flags{high: true} }),
		want:   steps{low: {}, high: {load: true}},
	},
	"the turns have taken too long": {
		reason: "A receiver that is stuck holds up the others only for a while.",
		given:  leaving("other", func(s *snapshot) { s.receiversTakeTurns = false }),
		want:   steps{low: {}, high: {load: true}},
	},
	"the holder serves nothing": {
		reason: "In a cold start, edits wait for the load.",
		given:  leaving("other", func(s *snapshot) { s.members["leaver"] = active }),
		want:   steps{low: {}, high: {load: true}},
	},
	"the holder is cut off": {
		reason: "Its server's work waits for the load.",
		given: leaving("other", func(s *snapshot) {
			aside := s.members["leaver"]
			aside.Aside = true
			s.members["leaver"] = aside
		}),
		want: steps{low: {}, high: {load: true}},
	},
}
