// Package controller lists the kinds, and puts them on a host.
package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/record"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/kinds/actions"
	"github.com/forgefleet/forgefleet/internal/kinds/credential"
	"github.com/forgefleet/forgefleet/internal/kinds/gpgkey"
	"github.com/forgefleet/forgefleet/internal/kinds/instance"
	"github.com/forgefleet/forgefleet/internal/kinds/namespacepolicy"
	"github.com/forgefleet/forgefleet/internal/kinds/namespacereport"
	"github.com/forgefleet/forgefleet/internal/kinds/oauth2app"
	"github.com/forgefleet/forgefleet/internal/kinds/organization"
	"github.com/forgefleet/forgefleet/internal/kinds/pushmirror"
	"github.com/forgefleet/forgefleet/internal/kinds/repository"
	"github.com/forgefleet/forgefleet/internal/kinds/repositorystandard"
	"github.com/forgefleet/forgefleet/internal/kinds/team"
	"github.com/forgefleet/forgefleet/internal/kinds/user"
	"github.com/forgefleet/forgefleet/internal/kinds/webhook"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/metrics"
	"github.com/forgefleet/forgefleet/internal/peer"
)

// Kinds are those whose resources stand for objects on a server. Apart from users, each comes after the kinds that it can refer to.
var Kinds = []managed.AnyKind{
	organization.Kind,
	user.Kind,
	team.Kind,
	repository.Kind,
	webhook.Kind,
	credential.DeployKey,
	credential.UserKey,
	credential.AccessToken,
	oauth2app.Kind,
	actions.Secret,
	actions.Variable,
	pushmirror.Kind,
	gpgkey.Kind,
	credential.Runner,
}

// Options are what the controllers need besides the host.
type Options struct {
	Recorder record.EventRecorder
	Registry prometheus.Registerer
	// Namespace is the operator's own.
	Namespace    string
	ResyncPeriod time.Duration
	// Peers, if set, share list pages and their caches with this replica.
	Peers *peer.Peers
	// Network, if set, carries the requests in place of real connections.
	Network http.RoundTripper
}

// Controllers are those of one replica.
type Controllers struct {
	*managed.Engine
	Instances *instance.Reconciler
}

// Register adds the instances, the policies, the standards, the [Kinds] and the reports to the host.
func Register(h host.Host, opts Options) (c Controllers, err error) {
	counters := metrics.New(opts.Registry)
	shared := managed.Options{
		Host: h, Namespace: opts.Namespace, Metrics: counters, Connections: connection.NewPool(h, opts.Network, counters.Requests),
		Reporter: conditions.Reporter{Kube: h.Client(), Recorder: opts.Recorder, Reconciles: counters.Reconciles},
	}
	if opts.Peers != nil {
		shared.Peers = opts.Peers
	}
	c.Instances = &instance.Reconciler{Reporter: shared.Reporter, Connections: shared.Connections, ResyncPeriod: opts.ResyncPeriod}
	for _, kind := range Kinds {
		c.Instances.Kinds = append(c.Instances.Kinds, kind.Names())
	}
	if shared.Instances, err = c.Instances.AddTo(h); err != nil {
		return c, err
	}
	policies, err := namespacepolicy.AddTo(h, shared.Reporter)
	if err != nil {
		return c, err
	}
	shared.Policies, shared.Namespaces = policies.Current, policies.Namespaces
	standards := &repositorystandard.Reconciler{
		Reporter: shared.Reporter, Connections: shared.Connections, Peers: shared.Peers, Instances: shared.Instances, Namespaces: shared.Namespaces, ResyncPeriod: opts.ResyncPeriod,
	}
	if err := standards.AddTo(h); err != nil {
		return c, err
	}
	shared.Standards = standards.Current
	if c.Engine, err = managed.New(shared, Kinds); err != nil {
		return c, err
	}
	if opts.Peers != nil {
		standards.EachShard = func(ctx context.Context, visit func([]*v1alpha1.ForgejoRepository) error) error {
			return opts.Peers.EachShard(ctx, c.ServedRepositories, visit)
		}
	}
	reports := &namespacereport.Reconciler{
		Reporter: shared.Reporter, Instances: shared.Instances, Namespaces: shared.Namespaces, Policies: shared.Policies, Standards: shared.Standards, ServerOf: shared.Connections.Server,
	}
	return c, errors.Join(reports.AddTo(h), opts.Registry.Register(c.Instances), opts.Registry.Register(standards))
}
