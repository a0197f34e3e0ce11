package shard

import "github.com/forgefleet/forgefleet/shard/member"

// reshardingCases are about the ranges of an old and a new number of shards.
var reshardingCases = map[string]planCase{
	"new ranges have no Leases": {
		reason: "The old Lease covers their slots, so they are new and not deleted, and need no wait.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "self"}},
			targets: targets{low: "self", high: "other"},
			serving: flags{whole: true},
		},
		want: steps{
			low:   {load: true, lease: writeLease, holder: "self"},
			high:  {},
			whole: {load: true, work: keepWork},
		},
	},
	"a new range is loaded and has no Lease": {
		reason: "Nothing holds its slots, so its Lease may have been deleted under a holder that is still at work.",
		given: snapshot{
			members: members{"self": active, "other": peer(member.Active, low)},
			records: records{whole: {}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, lease: replaceLease, holder: "self"}, high: {}, whole: {}},
	},
	"a new range is loaded before it has a Lease": {
		reason: "The old range is held, so nobody can be at work on the new one.",
		given: snapshot{
			members: members{"self": active, "other": peer(member.Active, low)},
			records: records{whole: {Holder: "other"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, lease: writeLease, holder: "self"}, high: {}, whole: {}},
	},
	"another range is loaded and has no Lease": {
		reason: "Its holder may still be at work on these slots.",
		given: snapshot{
			members: members{"self": peer(member.Active, whole), "other": peer(member.Active, low)},
			records: records{whole: {Holder: "self"}, high: {}},
			targets: targets{whole: "self"},
		},
		want: steps{whole: {load: true, work: keepWork}, high: {}},
	},
	"the load is not announced yet": {
		reason: "If the Lease were deleted now, nothing would show a new member that there is work on it.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {}},
	},
	"a new range is not loaded": {
		reason: "The old range is served until every new range could start.",
		given: snapshot{
			members: members{"self": peer(member.Active, low), "other": active},
			records: records{whole: {Holder: "self"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
			serving: flags{whole: true},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {load: true, work: keepWork}},
	},
	"new ranges loaded, work running": {
		reason: "The old range winds down, and the new ranges wait for its Lease.",
		given: snapshot{
			members: members{"self": peer(member.Active, low), "other": peer(member.Active, high)},
			records: records{whole: {Holder: "self"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
			serving: flags{whole: true},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {load: true, work: finishWork}},
	},
	"old range not being served": {
		reason: "Work never begins on an old range, so its Lease is freed at once.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "self"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{
			low:   {load: true, work: keepWork},
			high:  {},
			whole: {load: true, work: finishWork, lease: writeLease, holder: ""},
		},
	},
	"draining": {
		reason: "A draining member does not wait for the new ranges.",
		given: snapshot{
			members: members{"self": draining, "other": active},
			records: records{whole: {Holder: "self"}},
			targets: targets{low: "other", high: "other"},
			serving: flags{whole: true},
		},
		want: steps{low: {}, high: {}, whole: {load: true, work: finishWork}},
	},
	"another old range is unheld": {
		reason: "Its slots are unserved until the switch, so the switch does not wait for loading.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{low: {Holder: "self"}, high: {}, whole: {Holder: "other"}},
			targets: targets{whole: "other"},
			serving: flags{low: true},
		},
		want: steps{low: {load: true, work: finishWork}, high: {}, whole: {}},
	},
	"old range held elsewhere": {
		reason: "Its holder may still be working, so the new range waits and the old Lease is left alone.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "other"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {}},
	},
	"old range's holder evicted": {
		reason: "The holder has stopped, so the new range starts and the old Lease is freed.",
		given: snapshot{
			members: members{"self": peer(member.Active, low), "other": active, "third": gone},
			records: records{whole: {Holder: "third"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {}, whole: {lease: writeLease}},
	},
	"old range's holder has no member Lease": {
		reason: "The holder may still be working, so the new range waits and the old Lease is freed with a wait.",
		given: snapshot{
			members: members{"self": active, "other": active},
			records: records{whole: {Holder: "third"}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {lease: replaceLease}},
	},
	"old range free but unconfirmed": {
		reason: "An unanswered write may still land, so the Lease is written again and not deleted.",
		given: snapshot{
			members:         members{"self": peer(member.Active, low), "other": active},
			records:         records{whole: {Unconfirmed: true}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets:         targets{low: "self", high: "other"},
			unheldPastLease: flags{whole: true},
		},
		want: steps{low: {load: true, work: startWork}, high: {}, whole: {lease: writeLease}},
	},
	"old range just freed": {
		reason: "The new range starts. The old Lease stays until every member has seen that it is free.",
		given: snapshot{
			members: members{"self": peer(member.Active, low), "other": active},
			records: records{whole: {}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets: targets{low: "self", high: "other"},
		},
		want: steps{low: {load: true, work: startWork}, high: {}, whole: {}},
	},
	"old range long free": {
		reason: "Every member has seen that the Lease is free, so it is deleted.",
		given: snapshot{
			members:         members{"self": peer(member.Active, low), "other": active},
			records:         records{whole: {}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets:         targets{low: "self", high: "other"},
			unheldPastLease: flags{whole: true},
		},
		want: steps{low: {load: true, work: startWork}, high: {}, whole: {lease: deleteLease}},
	},
	"old range long free but settling": {
		reason: "The Lease carries the wait that holds back the new range, so it stays.",
		given: snapshot{
			members:         members{"self": active, "other": active},
			records:         records{whole: {Settling: true}, low: {Holder: "self"}, high: {Holder: "other"}},
			targets:         targets{low: "self", high: "other"},
			unheldPastLease: flags{whole: true},
		},
		want: steps{low: {load: true, work: keepWork}, high: {}, whole: {}},
	},
	"old range long free, a new Lease missing": {
		reason: "Deleting the old Lease would leave a gap that looks like a deletion by hand.",
		given: snapshot{
			members:         members{"self": peer(member.Active, low), "other": active},
			records:         records{whole: {}, low: {Holder: "self"}},
			targets:         targets{low: "self", high: "other"},
			unheldPastLease: flags{whole: true},
		},
		want: steps{low: {load: true, work: startWork}, high: {}, whole: {}},
	},
}
