package certificate

import (
	"bytes"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A configuration that does not exist has no webhooks, so it asks for nothing.
type configuration struct {
	*admissionv1.ValidatingWebhookConfiguration
}

// names returns the names under which the API server calls the webhooks.
func (c configuration) names() (names []string) {
	for _, webhook := range c.Webhooks {
		if service := webhook.ClientConfig.Service; service != nil {
			names = append(names, service.Name+"."+service.Namespace+".svc")
		} else if address, err := url.Parse(*webhook.ClientConfig.URL); err == nil {
			names = append(names, strings.TrimSuffix(address.Hostname(), "."))
		}
	}
	return names
}

func (c configuration) bundles() (bundles [][]byte) {
	for _, webhook := range c.Webhooks {
		bundles = append(bundles, webhook.ClientConfig.CABundle)
	}
	return bundles
}

func (c configuration) holds(bundle []byte) bool {
	return !slices.ContainsFunc(c.bundles(), func(held []byte) bool { return !bytes.Equal(held, bundle) })
}

func (s *shared) readConfiguration(ctx context.Context) (configuration, error) {
	config := configuration{&admissionv1.ValidatingWebhookConfiguration{}}
	err := s.kube.Get(ctx, client.ObjectKey{Name: s.opts.Configuration}, config.ValidatingWebhookConfiguration)
	if client.IgnoreNotFound(err) != nil {
		return config, explain(err, "reading ValidatingWebhookConfiguration "+s.opts.Configuration, "get and update")
	}
	absent := apierrors.IsNotFound(err)
	if absent && !s.absent {
		logr.FromContextOrDiscard(ctx).Info("The webhook is not called until its ValidatingWebhookConfiguration is installed", "configuration", s.opts.Configuration)
	}
	s.absent = absent
	return config, nil
}

// settled notes whether the configuration holds the bundle, and reports whether it has for
// long enough. Each replica counts on its own clock, so skew cannot shorten the wait.
func (s *shared) settled(config configuration, m material, now time.Time) bool {
	bundle := encode(m.bundle)
	if !config.holds(bundle) {
		s.published = nil
		return false
	}
	if !bytes.Equal(bundle, s.published) {
		s.published, s.publishedAt = bundle, now
	}
	return now.Sub(s.publishedAt) >= settleTime
}

func (s *shared) publish(ctx context.Context, config configuration, m material) error {
	bundle := encode(m.bundle)
	if config.holds(bundle) {
		return nil
	}
	for i := range config.Webhooks {
		config.Webhooks[i].ClientConfig.CABundle = bundle
	}
	if err := s.kube.Update(ctx, config.ValidatingWebhookConfiguration); err != nil {
		return explain(err, "writing the caBundle of ValidatingWebhookConfiguration "+s.opts.Configuration, "get and update")
	}
	logr.FromContextOrDiscard(ctx).Info("Wrote the webhook's caBundle", "configuration", s.opts.Configuration)
	return nil
}
