package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// MetricsOptions say how the metrics are served.
type MetricsOptions struct {
	Address string
	// Secure means over TLS, and only to those whom the API server authorizes. CertDir is empty for a self-signed certificate.
	Secure  bool
	CertDir string
}

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

func (s *servers) serveMetrics(ctx context.Context, config *rest.Config, opts MetricsOptions, registry *prometheus.Registry) error {
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	if opts.Secure && opts.Address != "0" {
		return s.serveSecureMetrics(ctx, config, opts, handler)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", handler)
	_, err := s.listen(ctx, "--metrics-bind-address", opts.Address, mux, nil)
	return err
}

// serveSecureMetrics returns once the server listens.
func (s *servers) serveSecureMetrics(ctx context.Context, config *rest.Config, opts MetricsOptions, handler http.Handler) error {
	if opts.CertDir != "" {
		// The server would quietly sign its own certificate instead.
		if _, err := tls.LoadX509KeyPair(filepath.Join(opts.CertDir, "tls.crt"), filepath.Join(opts.CertDir, "tls.key")); err != nil {
			return fmt.Errorf("--metrics-cert-dir: %w", err)
		}
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	listening := make(chan error, 2)
	server, err := metricsserver.NewServer(metricsserver.Options{
		BindAddress: opts.Address, SecureServing: true, CertDir: opts.CertDir,
		// The filter is given controller-runtime's global registry once the server listens. It serves the replica's own instead.
		FilterProvider: func(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
			authorize, err := filters.WithAuthenticationAndAuthorization(config, httpClient)
			return func(log logr.Logger, _ http.Handler) (http.Handler, error) {
				listening <- nil
				return authorize(log, handler)
			}, err
		},
	}, config, httpClient)
	if err != nil {
		return fmt.Errorf("--metrics-secure: %w", err)
	}
	ctx, s.stopMetrics = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() { listening <- server.Start(ctx) })
	if err := <-listening; err != nil {
		return fmt.Errorf("--metrics-bind-address: %w; give a free host:port, or 0 to turn it off", err)
	}
	return nil
}
