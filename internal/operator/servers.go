package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/forgefleet/forgefleet/reconcile"
)

// servers are a replica's HTTP servers. They start first and stop last.
type servers struct {
	fleet    atomic.Pointer[reconcile.Fleet] // nil during start-up
	liveness atomic.Pointer[liveness]        // likewise
	all      []*http.Server
	// stopMetrics is nil unless controller-runtime serves them.
	stopMetrics context.CancelFunc
	running     sync.WaitGroup
}

// listen serves the handler and returns its address, or nil if that is "0".
func (s *servers) listen(ctx context.Context, flag, address string, handler http.Handler, tlsConfig *tls.Config) (net.Addr, error) {
	if address == "0" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a free host:port, or 0 to turn it off", flag, err)
	}
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
	}
	// Failed handshakes are all that it reports, and any port scan causes those.
	errorLog := slog.NewLogLogger(logr.ToSlogHandler(logr.FromContextOrDiscard(ctx)), slog.LevelDebug)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ErrorLog: errorLog}
	s.all = append(s.all, server)
	s.running.Go(func() { _ = server.Serve(listener) }) // It ends with close.
	return listener.Addr(), nil
}

func (s *servers) close() {
	// A request that has arrived gets its answer.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, server := range s.all {
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}
	if s.stopMetrics != nil {
		s.stopMetrics()
	}
	s.running.Wait()
}

func (s *servers) health() http.Handler {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") }
	live := func(w http.ResponseWriter, req *http.Request) {
		if l := s.liveness.Load(); l != nil && l.check() != nil {
			http.Error(w, fmt.Sprint(l.check()), http.StatusServiceUnavailable)
		} else {
			ok(w, req)
		}
	}
	ready := func(w http.ResponseWriter, req *http.Request) {
		if fleet := s.fleet.Load(); fleet == nil {
			http.Error(w, "this replica is starting", http.StatusServiceUnavailable)
		} else if err := fleet.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			ok(w, req)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /livez", live)
	mux.HandleFunc("GET /readyz", ready)
	mux.HandleFunc("GET /healthz", ready)
	return mux
}

func profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	return mux
}
