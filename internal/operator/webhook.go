package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/admission"
	"github.com/forgefleet/forgefleet/internal/certificate"
)

// CertificateSecret holds the webhook's certificate, in the operator's namespace, unless one is mounted.
const CertificateSecret = "forgefleet-webhook-tls" //nolint:gosec // It is a name.

// WebhookOptions are the settings of the validating webhook.
type WebhookOptions struct {
	// Address is "0" for no webhook.
	Address string
	// CertDir, if set, has a certificate that somebody else keeps.
	CertDir string
	// Configuration names the ValidatingWebhookConfiguration.
	Configuration string
}

// serveWebhook starts the webhook, and returns what keeps its certificate.
func (s *servers) serveWebhook(ctx context.Context, kube client.Client, opts Options, judge admission.Judge) (func(context.Context) error, error) {
	if opts.Webhook.Address == "0" {
		return func(context.Context) error { return nil }, nil
	}
	keeper, err := certificate.New(ctx, kube, certificate.Options{
		Namespace: opts.Namespace, Secret: CertificateSecret, Configuration: opts.Webhook.Configuration, Dir: opts.Webhook.CertDir,
	})
	if err != nil {
		return nil, fmt.Errorf("the webhook's certificate (see --webhook-cert-dir): %w", err)
	}
	mux := http.NewServeMux()
	validate := admission.Handler(kube.Scheme(), judge, logr.FromContextOrDiscard(ctx))
	mux.HandleFunc("POST "+admission.Path, func(w http.ResponseWriter, req *http.Request) {
		if ctx.Err() != nil {
			// The API server keeps using an open connection after the Service has dropped this pod, and would lose a request when it closes.
			w.Header().Set("Connection", "close")
		}
		validate.ServeHTTP(w, req)
	})
	_, err = s.listen(ctx, "--webhook-bind-address", opts.Webhook.Address, mux, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: keeper.GetCertificate})
	return keeper.Run, err
}
