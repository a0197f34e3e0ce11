// Package connection gives out clients for the instances' servers. It keeps each instance's
// credentials and open connections, and its clients send no write that lacks a [Permit].
package connection

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/version"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A Pool has one replica's connections to all servers.
type Pool struct {
	host     host.Host
	network  http.RoundTripper
	requests *prometheus.CounterVec

	mu      sync.RWMutex // guards everything below
	byName  map[string]*connection
	servers map[string]string // by instance name
	lists   map[listsKey]*listcache.Cache
}

type listsKey struct{ server, instance string }

// NewPool takes the counter of requests. If network is not nil, it carries the requests in place of real connections.
func NewPool(h host.Host, network http.RoundTripper, requests *prometheus.CounterVec) *Pool {
	return &Pool{host: h, network: network, requests: requests, byName: map[string]*connection{}, lists: map[listsKey]*listcache.Cache{}}
}

// Follow gives each server its budget, and forgets the instances that are gone.
func (p *Pool) Follow(instances []*v1alpha1.ForgejoInstance) {
	limits, servers := map[string]ratelimit.Limit{}, map[string]string{}
	for _, instance := range instances {
		server, err := forgejo.NormalizeURL(instance.Spec.URL)
		if err != nil {
			continue
		}
		spec := instance.Spec.RateLimit
		limit := ratelimit.Limit{
			QPS: spec.QPS, Burst: int(spec.Burst), WriteQPS: spec.WriteQPS, InFlight: int(spec.MaxInFlight),
			PeriodicQPS: spec.QPS * float64(spec.ResyncPercent) / 100,
		}
		if other, shared := limits[server]; shared {
			limit = limit.Lowest(other)
		}
		limits[server], servers[instance.Name] = limit, server
	}
	p.host.SetLimits(limits)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.servers = servers
	maps.DeleteFunc(p.lists, func(key listsKey, _ *listcache.Cache) bool { return servers[key.instance] != key.server })
	for name := range p.byName {
		if servers[name] == "" {
			delete(p.byName, name)
			p.requests.DeletePartialMatch(prometheus.Labels{"forgejo_instance": name})
		}
	}
}

// Server returns an instance's normalized URL, or "" if it has none.
func (p *Pool) Server(instance string) string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.servers[instance]
}

// Lists returns what has been read of the lists of an instance at this server.
func (p *Pool) Lists(server, instance string) *listcache.Cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := listsKey{server, instance}
	if p.lists[key] == nil {
		p.lists[key] = listcache.New()
	}
	return p.lists[key]
}

func (p *Pool) connection(instance string) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName[instance] == nil {
		p.byName[instance] = &connection{}
	}
	return p.byName[instance]
}

// Expire makes the instance's next client read its Secrets again.
func (p *Pool) Expire(instance string) { p.connection(instance).expire() }

// Clock returns the time of the instance's server.
func (p *Pool) Clock(instance string) Clock { return p.connection(instance).clock() }

// ClientFor is [Pool.Client] for a resource in a namespace. Its edits share the reads that wait for the budget together, and so do its retries.
func (p *Pool) ClientFor(ctx context.Context, instance *v1alpha1.ForgejoInstance, kind, namespace string) (*forgejo.Client, error) {
	api, err := p.Client(ctx, instance, kind)
	class, _ := p.host.Schedule(ctx)
	if err != nil || class != queue.Edit && class != queue.Retry {
		return api, err
	}
	return api.Joining(&p.connection(instance.Name).waiting, namespace+" "+class.String()), nil
}

// Client returns a client for one reconcile of a resource of the named kind.
func (p *Pool) Client(ctx context.Context, instance *v1alpha1.ForgejoInstance, kind string) (*forgejo.Client, error) {
	server, err := forgejo.NormalizeURL(instance.Spec.URL)
	if err != nil {
		return nil, problem.Stalled(v1alpha1.ReasonInvalidSpec, "the url of %s cannot be used: %v", resource.Instance(instance.Name), err).AsOutage()
	}
	conn, kube := p.connection(instance.Name), p.host.Client()
	token, transport, err := conn.credentials(ctx, kube, instance, "")
	if err != nil {
		return nil, err
	}
	var network http.RoundTripper = clockTransport{&conn.reading, cmp.Or(p.network, http.RoundTripper(transport))}
	network = recordingTransport{instance.Name, countingTransport{p, instance.Name, kind, network}}
	return &forgejo.Client{
		URL:              server,
		Transport:        guardedTransport{p.host.Transport(server, recheckingTransport{forgejo.Departing{Next: network}})},
		UserAgent:        func() string { return fmt.Sprintf("forgefleet/%s (%s)", version.String(), p.host.Member()) },
		BasicAuth:        func(ctx context.Context) (string, string, error) { return basicAuth(ctx, kube, instance) },
		LacksTokenRoutes: &conn.lacksTokenRoutes,
		// The client keeps its token, so that a token meant for the instance's next url never goes to this url.
		Token: func(ctx context.Context, rejected string) (string, error) {
			if rejected != "" {
				fresh, _, err := conn.credentials(ctx, kube, instance, rejected)
				if err != nil {
					return "", err
				}
				token = fresh
			}
			return token, nil
		},
	}, nil
}
