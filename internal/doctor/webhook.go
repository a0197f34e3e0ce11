package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/operator"
)

// expiryWarning is well within the time at which the replicas, and cert-manager, renew a certificate.
const expiryWarning = 3 * 24 * time.Hour

const renewCertificate = "replicas that keep their own certificate mend this within a minute, so see their logs; renew one that you or cert-manager provide"

func (e *examination) checkWebhook(ctx context.Context) error {
	var config admissionv1.ValidatingWebhookConfiguration
	if err := e.kube.Get(ctx, client.ObjectKey{Name: e.Webhook}, &config); apierrors.IsNotFound(err) {
		deployment, err := e.deployment(ctx)
		if err != nil {
			return err
		}
		if deployment == nil || !slices.ContainsFunc(deployment.Spec.Template.Spec.Containers[0].Ports, func(port corev1.ContainerPort) bool { return port.Name == "webhook" }) {
			return skipped("there is no ValidatingWebhookConfiguration " + e.Webhook)
		}
		e.report("the replicas serve a webhook, but ValidatingWebhookConfiguration "+e.Webhook+" is missing, so refusals show only in statuses", "run helm upgrade to put it back")
		return nil
	} else if err != nil {
		return err
	}
	for _, webhook := range config.Webhooks {
		if err := e.checkEndpoint(ctx, webhook); err != nil {
			return err
		}
	}
	return nil
}

func (e *examination) checkEndpoint(ctx context.Context, webhook admissionv1.ValidatingWebhook) (err error) {
	effect := "; refusals show only in statuses meanwhile"
	if ptr.Deref(webhook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail {
		effect = "; no resource can be created or edited meanwhile"
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(webhook.ClientConfig.CABundle) {
		e.report("webhook "+webhook.Name+" has no certificate in its caBundle"+effect, renewCertificate)
		return nil
	}

	var (
		host  string
		chain []*x509.Certificate
	)
	if service := webhook.ClientConfig.Service; service == nil {
		if host, chain, err = dial(ctx, *webhook.ClientConfig.URL); err != nil {
			e.report(fmt.Sprintf("webhook %s does not answer from here (%v)%s", webhook.Name, err, effect), "start a replica with --webhook-bind-address there, or correct the webhook's url")
			return nil
		}
	} else {
		if ready, err := e.hasEndpoints(ctx, service); err != nil {
			return err
		} else if !ready {
			e.report(fmt.Sprintf("Service %s/%s of webhook %s has no ready endpoint%s", service.Namespace, service.Name, webhook.Name, effect),
				"see why no replica is ready; after an uninstall, run: kubectl delete validatingwebhookconfiguration "+e.Webhook)
		}
		host = service.Name + "." + service.Namespace + ".svc"
		if chain, err = e.storedCertificate(ctx); err != nil {
			return err
		}
	}
	if problem := judge(chain, host, roots, e.now); problem != "" {
		e.report("the certificate of webhook "+webhook.Name+" "+problem, renewCertificate)
	}
	return nil
}

func judge(chain []*x509.Certificate, host string, roots *x509.CertPool, now time.Time) (problem string) {
	if len(chain) == 0 {
		return "is missing from its Secret"
	}
	options := x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: x509.NewCertPool(), CurrentTime: now}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return fmt.Sprintf("is not one that the API server accepts (%v)", err)
	}
	// One that is meant to be short-lived is renewed when a third of its life is left.
	if leaf := chain[0]; leaf.NotAfter.Sub(now) < min(expiryWarning, leaf.NotAfter.Sub(leaf.NotBefore)/4) {
		return "expires at " + leaf.NotAfter.UTC().Format(time.RFC3339)
	}
	return ""
}

func dial(ctx context.Context, address string) (host string, _ []*x509.Certificate, _ error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", nil, err
	}
	port := u.Port()
	if port == "" {
		port = "443"
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // Nothing is sent, and the caller verifies.
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = conn.Close() }()
	return u.Hostname(), conn.(*tls.Conn).ConnectionState().PeerCertificates, nil
}

func (e *examination) hasEndpoints(ctx context.Context, service *admissionv1.ServiceReference) (bool, error) {
	var all discoveryv1.EndpointSliceList
	err := e.kube.List(ctx, &all, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	return slices.ContainsFunc(all.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) })
	}), err
}

// storedCertificate returns what the replicas serve: the one that is mounted, or else their own.
func (e *examination) storedCertificate(ctx context.Context) (chain []*x509.Certificate, _ error) {
	name := operator.CertificateSecret
	deployment, err := e.deployment(ctx)
	if deployment != nil {
		for _, volume := range deployment.Spec.Template.Spec.Volumes {
			if volume.Name == "tls" && volume.Secret != nil {
				name = volume.Secret.SecretName
			}
		}
	}
	var secret corev1.Secret
	if err := errors.Join(err, client.IgnoreNotFound(e.kube.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: name}, &secret))); err != nil {
		return nil, err
	}
	pair, _ := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]) // One that cannot be served is as good as none.
	for _, der := range pair.Certificate {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			chain = append(chain, certificate)
		}
	}
	return chain, nil
}
