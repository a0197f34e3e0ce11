// Package peer lets the replicas read list pages for one another. Each page has one reader, which
// keeps it for a while. Nothing depends on that: a replica that gets no page from its peer asks the server.
// They also show one another the repositories' resources that they have cached.
package peer

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/reconcile"
)

const (
	// note is the key under which a replica announces its card.
	note = "peer"
	// pagePath is where pages are served. ageHeader says for how long the reader has had one.
	pagePath, ageHeader, totalHeader = "/v1/page", "Page-Age", "X-Total-Count"
	// patience covers the reader's wait for a token, and the server's answer.
	patience = 10 * time.Second
	// shunFor is for how long a peer that gave no answer is not asked.
	shunFor = time.Minute
	// maxPage bounds a page, like the client's limit on a reply.
	maxPage = 8 << 20
)

// A Fleet carries the replicas' announcements. The methods are [reconcile.Fleet]'s.
type Fleet interface {
	Member() string
	Announce(key, value string)
	Announced(key string) map[string]string
	Status() reconcile.Status
}

// Peers is one replica's side. It implements [listcache.Peers].
type Peers struct {
	fleet    Fleet
	identity identity
	client   *http.Client
	// pages are those that this replica reads, compressed.
	pages    listcache.Replies
	outcomes *prometheus.CounterVec

	mu      sync.Mutex           // guards shunned
	shunned map[string]time.Time // until when, by member
}

// New returns a replica's side, which takes no part until [Peers.Announce] is called.
func New(fleet Fleet, registry prometheus.Registerer) (*Peers, error) {
	id, err := newIdentity()
	if err != nil {
		return nil, fmt.Errorf("making a certificate for the other replicas: %w", err)
	}
	p := &Peers{fleet: fleet, identity: id, shunned: map[string]time.Time{}, outcomes: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "forgefleet_peer_pages_total", Help: "List pages that this replica asked another for, by whether it got them.",
	}, []string{"result"})}
	p.client = &http.Client{Timeout: patience, Transport: p.transport()}
	p.outcomes.WithLabelValues(served)
	p.outcomes.WithLabelValues(failed)
	return p, registry.Register(p.outcomes)
}

const served, failed = "served", "failed"

// Announce tells the others where [Peers.Handler] is served.
func (p *Peers) Announce(address string) {
	text, _ := json.Marshal(card{address, p.identity.fingerprint}) // Strings always marshal.
	p.fleet.Announce(note, string(text))
}

// readers returns the announcements of those that can be asked, by member.
func (p *Peers) readers() map[string]string {
	readers := p.fleet.Announced(note)
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.shunned, func(_ string, until time.Time) bool { return time.Now().After(until) })
	for name := range p.shunned {
		delete(readers, name)
	}
	return readers
}

// Count implements [listcache.Peers].
func (p *Peers) Count() int {
	// The others would refuse one that has not announced itself.
	if readers := p.readers(); readers[p.fleet.Member()] != "" {
		return len(readers)
	}
	return 1
}

func keyOf(page listcache.PageRequest) string {
	return page.Instance + " " + page.Server + " " + page.Path
}

// Read implements [listcache.Peers].
func (p *Peers) Read(ctx context.Context, page listcache.PageRequest, send func(context.Context) (forgejo.Reply, error)) (listcache.Reading, error) {
	self, readers := p.fleet.Member(), p.readers()
	// The highest hash wins, so a replica that comes or goes moves only its own pages.
	weight := func(name string) uint64 { return xxhash.Sum64String(name + " " + keyOf(page)) }
	reader := self
	if len(readers) > 0 {
		reader = slices.MaxFunc(slices.Collect(maps.Keys(readers)), func(a, b string) int { return cmp.Compare(weight(a), weight(b)) })
	}
	if reader != self {
		reading, err := p.ask(ctx, reader, parseCard(readers[reader]).Address, page)
		if err == nil {
			p.outcomes.WithLabelValues(served).Inc()
			return reading, nil
		} else if ctx.Err() != nil {
			return reading, context.Cause(ctx)
		}
		p.outcomes.WithLabelValues(failed).Inc()
	}
	reading, err := p.keep(ctx, page, send)
	if err != nil {
		return reading, err
	}
	return unpack(reading)
}

// keep returns the compressed page. Pages of repositories shrink to a twentieth.
func (p *Peers) keep(ctx context.Context, page listcache.PageRequest, send func(context.Context) (forgejo.Reply, error)) (listcache.Reading, error) {
	return p.pages.Get(ctx, keyOf(page), page.MaxAge, func(ctx context.Context) (forgejo.Reply, error) {
		reply, err := send(ctx)
		if err != nil {
			return reply, err
		}
		var packed bytes.Buffer
		packer := packers.Get().(*gzip.Writer)
		defer packers.Put(packer)
		packer.Reset(&packed)
		_, _ = packer.Write(reply.Body) // A buffer takes everything.
		_ = packer.Close()
		return forgejo.Reply{Body: bytes.Clone(packed.Bytes()), Total: reply.Total}, nil
	})
}

// packers are kept because each takes a megabyte.
var packers = sync.Pool{New: func() any {
	packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return packer
}}

func unpack(reading listcache.Reading) (listcache.Reading, error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(reading.Body))
	if err == nil {
		// One byte more makes the client refuse the page as too large.
		reading.Body, err = io.ReadAll(io.LimitReader(unpacker, maxPage+1))
	}
	return reading, err
}

func (p *Peers) ask(ctx context.Context, member, address string, page listcache.PageRequest) (reading listcache.Reading, _ error) {
	body, _ := json.Marshal(page) // Strings and integers always marshal.
	resp, err := p.send(ctx, member, http.MethodPost, address+pagePath, bytes.NewReader(body))
	if err != nil {
		return reading, err
	}
	defer func() { _ = resp.Body.Close() }()
	age, err := time.ParseDuration(resp.Header.Get(ageHeader))
	if err != nil || resp.StatusCode != http.StatusOK {
		return reading, fmt.Errorf("%s has no page: status %d", member, resp.StatusCode)
	}
	reading.At, reading.Total = time.Now().Add(-age), resp.Header.Get(totalHeader)
	if reading.Body, err = io.ReadAll(io.LimitReader(resp.Body, maxPage)); err != nil {
		return reading, err
	}
	return unpack(reading)
}

func (p *Peers) send(ctx context.Context, member, method, target string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, "https://"+target, body)
	if err != nil {
		return nil, err
	}
	resp, err := p.client.Do(req)
	if err != nil && ctx.Err() == nil {
		p.shun(ctx, member, err)
	}
	return resp, err
}

func (p *Peers) shun(ctx context.Context, member string, cause error) {
	logr.FromContextOrDiscard(ctx).Info("Another replica does not answer, so this one reads its list pages itself for a while", "peer", member, "cause", cause)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shunned[member] = time.Now().Add(shunFor)
}

// Handler serves the pages that read gets from a server, and the shards. It must be served with [Peers.TLS].
func (p *Peers) Handler(read func(context.Context, listcache.PageRequest) (forgejo.Reply, error), shards Served) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+shardPath+"{shard}", serveShard(shards))
	mux.HandleFunc("POST "+pagePath, func(w http.ResponseWriter, req *http.Request) {
		var page listcache.PageRequest
		if err := json.NewDecoder(http.MaxBytesReader(w, req.Body, 16<<10)).Decode(&page); err != nil {
			http.Error(w, "this is no request for a page", http.StatusBadRequest)
			return
		}
		reading, err := p.keep(req.Context(), page, func(ctx context.Context) (forgejo.Reply, error) { return read(ctx, page) })
		if err != nil {
			// The asker finds out why for itself.
			http.Error(w, "the page could not be read", http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/gzip")
		w.Header().Set(ageHeader, time.Since(reading.At).String())
		w.Header().Set(totalHeader, reading.Total)
		_, _ = w.Write(reading.Body) // The asker may have gone.
	})
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		// A connection can outlast its member.
		if req.TLS == nil || p.verify(*req.TLS) != nil {
			http.Error(w, errStranger.Error(), http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, req)
	})
}
