package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/ring"
)

// shardPath is followed by a shard's name, and serves its repositories' resources.
const shardPath = "/v1/repositories/"

// Served returns the repositories' resources in a shard, if this replica serves that.
type Served func(ring.Shard) ([]*v1alpha1.ForgejoRepository, bool)

var errNotServed = errors.New("a shard is not served where its Lease says")

// EachShard visits all repositories' resources, shard by shard, as their holders have them cached. That spares the API server
// a list, which costs it several times as much. It fails if a shard is moving, or its holder cannot be asked.
func (p *Peers) EachShard(ctx context.Context, own Served, visit func([]*v1alpha1.ForgejoRepository) error) error {
	next := 0
	for _, s := range p.fleet.Status().Shards {
		// During resharding they overlap.
		if s.Shard.First != next || s.Holder == "" {
			continue
		}
		repos, served := own(s.Shard)
		if !served {
			var err error
			if repos, err = p.askForShard(ctx, s.Holder, s.Shard); err != nil {
				return err
			}
		}
		if err := visit(repos); err != nil {
			return err
		}
		next = s.Shard.Last + 1
	}
	if next != ring.Slots {
		return errNotServed
	}
	return nil
}

func (p *Peers) askForShard(ctx context.Context, member string, shard ring.Shard) (repos []*v1alpha1.ForgejoRepository, _ error) {
	address := parseCard(p.readers()[member]).Address
	if address == "" {
		return nil, fmt.Errorf("%s cannot be asked", member)
	}
	resp, err := p.send(ctx, member, http.MethodGet, address+shardPath+shard.String(), nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, errNotServed
	}
	err = json.NewDecoder(resp.Body).Decode(&repos)
	return repos, err
}

func serveShard(own Served) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		shard, err := ring.ParseShard(req.PathValue("shard"))
		repos, served := own(shard)
		if err != nil || !served {
			http.Error(w, errNotServed.Error(), http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(repos) // The asker may have gone.
	}
}
