package shard

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/forgefleet/forgefleet/ring"
	"github.com/forgefleet/forgefleet/shard/member"
)

// The planning member is always "self". Resharding goes from whole to low and high, or back.
var (
	whole = ring.Shard{First: 0, Last: 255}
	low   = ring.Shard{First: 0, Last: 127}
	high  = ring.Shard{First: 128, Last: 255}
)

type (
	members = map[string]member.Peer
	records = map[ring.Shard]member.Record
	targets = map[ring.Shard]string
	flags   = map[ring.Shard]bool
	steps   = map[ring.Shard]step
)

type planCase struct {
	reason string
	// given needs no self, and no wanted: those are the shards in its targets.
	given snapshot
	want  steps
}

// peer returns a member that has announced these shards as loaded.
func peer(state member.State, loaded ...ring.Shard) member.Peer {
	var names []string
	for _, shard := range loaded {
		names = append(names, shard.String())
	}
	return member.Peer{State: state, Notes: map[string]string{noteLoaded: strings.Join(names, ",")}}
}

var (
	active   = peer(member.Active)
	draining = peer(member.Draining)
	gone     = peer(member.Gone)
	silent   = member.Peer{State: member.Active, Silent: true}
)

func TestPlan(t *testing.T) {
	for group, cases := range map[string]map[string]planCase{
		"own": ownShardCases, "other": otherShardCases, "loading": loadingCases, "turns": turnCases, "resharding": reshardingCases,
	} {
		for name, tc := range cases {
			t.Run(group+"/"+name, func(t *testing.T) {
				s := tc.given
				s.self = "self"
				for _, shard := range []ring.Shard{whole, low, high} {
					if _, wanted := s.targets[shard]; wanted {
						s.wanted = append(s.wanted, shard)
					}
				}
				if diff := cmp.Diff(tc.want, s.plan(), cmp.AllowUnexported(step{})); diff != "" {
					t.Errorf("%s\nplan() (-want +got):\n%s", tc.reason, diff)
				}
			})
		}
	}
}
