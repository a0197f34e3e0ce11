package world

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// watches are those that a pod has open.
type watches struct {
	mu   sync.Mutex // guards open and held
	open map[*Exchange]context.CancelFunc
	// held keeps events back until all its channels are closed.
	held []<-chan struct{}
}

func (w *watches) with(use func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == nil {
		w.open = map[*Exchange]context.CancelFunc{}
	}
	use()
}

func (w *watches) count() (n int) {
	w.with(func() { n = len(w.open) })
	return n
}

// HoldWatches keeps the pod's events back until ctx ends. It returns how many watches are open.
func (p *Pod) HoldWatches(ctx context.Context) int {
	p.watches.with(func() { p.watches.held = append(slices.Clip(p.watches.held), ctx.Done()) })
	return p.watches.count()
}

// BreakWatches ends the pod's watches, and returns how many there were.
func (p *Pod) BreakWatches() (n int) {
	p.watches.with(func() {
		for _, cancel := range p.watches.open {
			cancel()
		}
		n = len(p.watches.open)
	})
	return n
}

func (p *Pod) relayWatch(x *Exchange) {
	ctx, cancel := context.WithCancel(x.req.Context())
	defer cancel()
	resp, err := x.upstream(ctx, p.world.toKube, strings.TrimSuffix(p.world.Config.Host, "/"))
	if err != nil {
		x.Drop()
	}
	defer func() { _ = resp.Body.Close() }()
	p.watches.with(func() { p.watches.open[x] = cancel })
	defer p.watches.with(func() { delete(p.watches.open, x) })

	maps.Copy(x.Header(), resp.Header)
	x.WriteHeader(resp.StatusCode)
	for buffer := make([]byte, 16<<10); err == nil && http.NewResponseController(x.ResponseWriter).Flush() == nil; {
		var n int
		n, err = resp.Body.Read(buffer)
		var held []<-chan struct{}
		p.watches.with(func() { held = p.watches.held })
		for _, released := range held {
			select {
			case <-released:
			case <-ctx.Done():
				return
			}
		}
		_, _ = x.Write(buffer[:n])
	}
}
