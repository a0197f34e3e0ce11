//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

func TestLockedDownInstall(t *testing.T) {
	s := newSite(t)
	const metricsHost, metricsPort = "forgefleet.forgefleet.svc", "19080"
	serverURL, serverCA := s.serveOverTLS()
	metricsCert, metricsKey, err := cert.GenerateSelfSignedCertKey(metricsHost, nil, nil)
	s.check(err)

	s.step("it trusts a CA from a ConfigMap, on the host's network and under another account", func() {
		s.storeAdmin()
		named := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: testenv.Namespace, Name: name}
		}
		s.check(s.cluster.Client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: named("roots"), Data: map[string]string{"bundle.pem": serverCA}}))
		s.check(s.cluster.Client.Create(s.Context(), &corev1.Secret{ObjectMeta: named("metrics"), Data: map[string][]byte{"tls.crt": metricsCert, "tls.key": metricsKey}}))
		s.helm("install", "forgefleet", s.chart, "--set", strings.Join([]string{
			"replicaCount=1,serviceAccount.name=operator,rbac.allSecrets=false,caConfigMap.name=roots,caConfigMap.key=bundle.pem",
			"hostNetwork=true,ports.health=19081,ports.peer=19082,ports.webhook=19443,ports.metrics=" + metricsPort,
			"metrics.secure=true,metrics.certSecretName=metrics",
			"instance.secretName=forgejo-admin,instance.spec.tenancy=Open,instance.url=" + serverURL,
		}, ","))
		s.createWebsite()
		s.askDoctor()
	})

	s.step("only a reader gets the metrics", func() {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(metricsCert)
		scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: metricsHost}}}
		defer scraper.CloseIdleConnections()
		s.kubectl("create", "clusterrolebinding", "e2e-metrics", "--clusterrole", "forgefleet-metrics-reader", "--serviceaccount", "forgefleet:default")
		tokenIn := func(namespace string) string {
			return strings.TrimSpace(s.kubectl("create", "token", "default", "-n", namespace))
		}
		for token, want := range map[string]int{"": http.StatusUnauthorized, tokenIn("team-a"): http.StatusForbidden, tokenIn(testenv.Namespace): http.StatusOK} {
			req, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "https://"+net.JoinHostPort(s.pods()[0].Status.PodIP, metricsPort)+"/metrics", nil)
			s.check(err)
			if token != "" {
				req.Header.Set("Authorization", "Bearer "+token)
			}
			s.await(func() error {
				resp, err := scraper.Do(req)
				if err != nil {
					return err
				}
				body, err := io.ReadAll(resp.Body)
				isRight := resp.StatusCode == want && strings.Contains(string(body), "forgefleet_shard_held") == (want == http.StatusOK)
				return errors.Join(err, resp.Body.Close(), errorIf(!isRight, "got %s, want %d: %.200s", resp.Status, want, body))
			})
		}
	})

	s.step("a namespace grants its Secrets without an upgrade", func() {
		s.apply("user")
		s.kubectl("wait", "-n", "team-a", "forgejouser/ada", `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=InvalidSecret`, "--timeout", patience.String())
		s.kubectl("create", "rolebinding", "forgefleet-secrets", "-n", "team-a", "--clusterrole", "forgefleet-secrets", "--serviceaccount", "forgefleet:operator")
		s.awaitReady("team-a")
		s.kubectl("get", "secret", "-n", "team-a", "ada-forgejouser")
	})

	s.step("an upgrade changes the instance, and the chart's test fails for a server that is not there", func() {
		s.check(s.helmTest())
		s.upgrade("instance.spec.rateLimit.qps=17")
		s.kubectl("wait", "forgejoinstance/default", "--for=jsonpath={.spec.rateLimit.qps}=17", "--timeout", patience.String())
		s.kubectl("patch", "forgejoinstance/default", "--type", "merge", "-p", `{"spec": {"url": "http://127.0.0.1:1"}}`)
		if err := s.helmTest(); !strings.Contains(fmt.Sprint(err), "InstanceUnreachable") {
			s.Errorf("the test said: %v", err)
		}
	})
	s.step("it is removed", s.removeEverything)
}

// serveOverTLS puts a server with a certificate of its own in front of Gitea.
func (s *site) serveOverTLS() (url, ca string) {
	host := os.Getenv("NODE_ADDRESS")
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	s.check(err)
	pair, err := tls.X509KeyPair(chain, key)
	s.check(err)
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	s.check(err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.proxy.Config.Handler}, TLS: &tls.Config{Certificates: []tls.Certificate{pair}}}
	server.StartTLS()
	s.Cleanup(server.Close)
	return server.URL, string(chain)
}
