package baseline

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/ratelimit"
)

// A leader is a manager as a host.Host. Its reconciles have no class, so the kinds
// check each object with its own GET.
type leader struct {
	host.Alone
	manager manager.Manager
	client  client.Client
	kinds   []*kind
	// requeues, if set, spaces out the resyncs of all kinds.
	requeues *rate.Limiter

	mu      sync.Mutex // guards buckets
	buckets map[string]*rate.Limiter
}

func newHost(mgr manager.Manager, direct client.Client, limitRequeues bool) *leader {
	h := &leader{manager: mgr, client: direct, buckets: map[string]*rate.Limiter{}}
	if limitRequeues {
		// These are Config Connector's figures.
		h.requeues = rate.NewLimiter(5, 50)
	}
	return h
}

func (h *leader) Client() client.Client { return h.client }
func (h *leader) Member() string        { return "baseline" }

func (h *leader) SetLimits(limits map[string]ratelimit.Limit) {
	for server, limit := range limits {
		bucket := h.bucket(server)
		bucket.SetLimit(rate.Limit(limit.QPS))
		bucket.SetBurst(limit.Burst)
	}
}

func (h *leader) bucket(server string) *rate.Limiter {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.buckets[server] == nil {
		h.buckets[server] = rate.NewLimiter(0, 0)
	}
	return h.buckets[server]
}

func (h *leader) Transport(server string, base http.RoundTripper) http.RoundTripper {
	return capped{h.bucket(server), base}
}

type capped struct {
	bucket *rate.Limiter
	next   http.RoundTripper
}

func (t capped) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.bucket.Wait(req.Context()); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(req)
}
