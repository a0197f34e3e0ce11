package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
)

const (
	// SecretTTL is how long an instance's Secrets are used before they are read again. They are never watched.
	SecretTTL = 30 * time.Second
	// requestTimeout bounds one exchange with a server.
	requestTimeout = 30 * time.Second
)

// A connection is one instance's.
type connection struct {
	// lacksTokenRoutes is forgotten with the Secrets, so that an upgrade of the server is noticed.
	lacksTokenRoutes atomic.Bool
	reading          atomic.Pointer[Clock]
	waiting          forgejo.WaitingReads

	mu sync.Mutex // guards everything below, and is held while the Secrets are read
	// version is the instance's resourceVersion when the Secrets were read. A change in its status
	// may be another replica's finding that they have changed.
	version   string
	readAt    time.Time
	token     string
	ca        string
	insecure  bool
	transport *forgejo.Transport
}

// clock takes this replica's time for the server's until a reply has had a date.
func (conn *connection) clock() Clock { return ptr.Deref(conn.reading.Load(), Clock{Date: time.Now()}) }

func (conn *connection) expire() {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.readAt = time.Time{}
}

// credentials returns the token and the transport. It reads the Secrets again if they are old, or if the token is the rejected one.
func (conn *connection) credentials(ctx context.Context, kube client.Client, instance *v1alpha1.ForgejoInstance, rejected string) (string, *forgejo.Transport, error) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if conn.version == instance.ResourceVersion && time.Since(conn.readAt) < SecretTTL && conn.token != rejected {
		return conn.token, conn.transport, nil
	}

	value, err := readSecret(ctx, kube, instance.Spec.TokenSecretRef, "tokenSecretRef", "token")
	if err != nil {
		return "", nil, err
	}
	token := strings.TrimSpace(value)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", nil, invalidSecret(instance.Spec.TokenSecretRef, "tokenSecretRef", "holds more than a token; it must be one word of plain ASCII")
	}
	if err := conn.trust(ctx, kube, instance.Spec.TLS); err != nil {
		return "", nil, err
	}
	conn.version, conn.readAt, conn.token = instance.ResourceVersion, time.Now(), token
	conn.lacksTokenRoutes.Store(false)
	return conn.token, conn.transport, nil
}

// trust replaces the transport if what it should trust has changed.
func (conn *connection) trust(ctx context.Context, kube client.Client, spec v1alpha1.TLS) (err error) {
	var ca string
	if spec.CASecretRef != nil {
		if ca, err = readSecret(ctx, kube, *spec.CASecretRef, "tls.caSecretRef", "ca.crt"); err != nil {
			return err
		}
	}
	if conn.transport != nil && ca == conn.ca && spec.InsecureSkipVerify == conn.insecure {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: spec.InsecureSkipVerify} //nolint:gosec // The user asked for it.
	if ca != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return invalidSecret(*spec.CASecretRef, "tls.caSecretRef", "holds no PEM certificate; put the CA's certificate there")
		}
	}
	// The former transport's connections close by themselves once they are idle.
	conn.ca, conn.insecure, conn.transport = ca, spec.InsecureSkipVerify, forgejo.NewTransport(config, requestTimeout)
	return nil
}

func readSecret(ctx context.Context, kube client.Client, ref v1alpha1.SecretKeyReference, field, defaultKey string) (value string, _ error) {
	source, err := secrets.Read(ctx, kube, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
	if err == nil {
		value, err = source.Value(cmp.Or(ref.Key, defaultKey))
	}
	if invalid, ok := errors.AsType[*secrets.Error](err); ok {
		return "", invalidSecret(ref, field, invalid.Problem)
	}
	return value, err
}

// basicAuth is read for each request. What is wrong with it holds up only tokens, and so is no outage.
func basicAuth(ctx context.Context, kube client.Client, instance *v1alpha1.ForgejoInstance) (username, password string, _ error) {
	ref := instance.Spec.BasicAuthSecretRef
	if ref == nil {
		return "", "", problem.Stalled(v1alpha1.ReasonInvalidSpec, "this server manages tokens only for a password; set spec.basicAuthSecretRef of %s "+
			"to a Secret with a site admin's username and password", resource.Instance(instance.Name))
	}
	source, err := secrets.Read(ctx, kube, client.ObjectKey{Namespace: ref.Namespace, Name: string(ref.Name)})
	if err != nil {
		return "", "", err
	}
	username, errUsername := source.Word(secrets.KeyUsername)
	password, errPassword := source.Value(secrets.KeyPassword)
	return username, password, cmp.Or(errUsername, errPassword)
}

func invalidSecret(ref v1alpha1.SecretKeyReference, field, what string) *problem.Problem {
	return problem.Transient(v1alpha1.ReasonInvalidSecret, "Secret %s/%s, the instance's %s, %s", ref.Namespace, ref.Name, field, what).AsOutage()
}
