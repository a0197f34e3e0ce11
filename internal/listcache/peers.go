package listcache

import (
	"context"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// Peers are the replicas that read pages for one another, so that the fleet reads each page once.
type Peers interface {
	// Count returns how many take part. This replica is one.
	Count() int
	// Read returns a page from the replica whose job it is. It calls send if that is this one, or cannot help.
	Read(ctx context.Context, page PageRequest, send func(context.Context) (forgejo.Reply, error)) (Reading, error)
}

// A PageRequest asks a replica for a page.
type PageRequest struct {
	Instance string `json:"instance"`
	// Server is the instance's normalized URL, as the asker knows it.
	Server string `json:"server"`
	Path   string `json:"path"`
	// Kind and Part say whose resync it is.
	Kind   string        `json:"kind"`
	Part   string        `json:"part"`
	MaxAge time.Duration `json:"maxAge"`
}

// A source reads the pages of one list.
type source struct {
	api *forgejo.Client
	// readAt is when the oldest of those pages was asked for, by whichever replica.
	readAt time.Time
}

func (l Lists) source(part string) *source {
	s := &source{api: l.API, readAt: time.Now()}
	if l.replicas() > 1 {
		page := PageRequest{Instance: l.Instance, Server: l.API.URL, Kind: l.Kind, Part: part, MaxAge: Lifetime(l.Period)}
		s.api = l.API.ReadingThrough(func(ctx context.Context, read forgejo.Read) (forgejo.Reply, error) {
			page.Path = read.Path
			reading, err := l.Peers.Read(ctx, page, read.Send)
			if err == nil && reading.At.Before(s.readAt) {
				s.readAt = reading.At
			}
			return reading.Reply, err
		})
	}
	return s
}

// replicas returns how many would be served by a page that this one has read.
func (l Lists) replicas() int {
	if l.Peers == nil {
		return 1
	}
	return l.Peers.Count()
}
