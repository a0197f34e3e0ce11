// Package plan tells what applying manifests would do on the servers. It runs the operator's own
// controllers against a copy of the cluster, with clients that cannot write.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/kinds/instance"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/reconcile"
)

// Options say what the manifests would be applied to.
type Options struct {
	// Cluster is nil for an empty one.
	Cluster client.Client
	// Namespace is for the manifests that name none.
	Namespace string
	Access    Access
	// Base, if set, limits the plan to what differs from it, and adds the deletion of what it alone has.
	Base *Base
	// Prune, if set, adds the deletion of the cluster's resources that it matches and the manifests lack.
	Prune labels.Selector
	// QPS caps the requests to each server.
	QPS float64
	// Progress is told after each step of a stage.
	Progress func(stage string, done, total int)
}

type planner struct {
	Options
	world     *world
	instances *instance.Reconciler
	previewer managed.Previewer
	sight     sight
	// These are by server.
	limiters       map[string]*rate.Limiter
	memories       map[string]*memory
	changedSecrets map[client.ObjectKey]bool
	// redirected is the server that the Access leads to, as its instance names it.
	redirected string
	// malformed has the placeholders among the cluster's resources.
	malformed []client.Object
	result    Result
}

func (p *planner) warn(warning string) {
	if !slices.Contains(p.result.Warnings, warning) {
		p.result.Warnings = append(p.result.Warnings, warning)
	}
}

// Make returns the plan, or an error with a line for each mistake in the documents.
func Make(ctx context.Context, documents []manifest.Document, opts Options) (*Result, error) {
	p := &planner{
		Options: opts, limiters: map[string]*rate.Limiter{}, memories: map[string]*memory{}, changedSecrets: map[client.ObjectKey]bool{}, result: Result{Resources: []Resource{}},
	}
	p.world = &world{scheme: operator.Scheme(), cluster: opts.Cluster, kinds: map[string]*objects{}, transport: p.transport}
	all, err := p.decode(documents)
	if err != nil {
		return nil, err
	}
	dropped := p.compareWithBase(all)
	if err := p.open(ctx, slices.Concat(all, dropped)); err != nil {
		return nil, err
	}
	deleted := p.deletions(all, dropped)
	all = append(slices.DeleteFunc(all, func(a *applied) bool { return a.deleted }), deleted...)

	// The namespaces come first, then the other kinds that stand for nothing on a server, and then the rest in their order.
	kinds := managedKinds()
	rank := func(a *applied) int {
		if a.Kind == "Namespace" {
			return -2
		}
		return slices.Index(kinds, a.Kind)
	}
	slices.SortStableFunc(all, func(a, b *applied) int { return cmp.Compare(rank(a), rank(b)) })
	resources := slices.DeleteFunc(slices.Clone(all), func(a *applied) bool { return rank(a) < 0 })
	if err := p.applyAll(ctx, all, resources); err != nil {
		return nil, err
	}
	p.warnOfMalformed()
	standards := p.changedStandards(all)
	if err := p.connectAll(ctx, slices.Concat(resources, standards), all); err != nil {
		return nil, err
	}
	if err := p.previewAll(ctx, resources); err != nil {
		return nil, err
	}
	if err := p.previewStandards(ctx, standards); err != nil {
		return nil, err
	}
	return &p.result, nil
}

// applyAll makes the world what the manifests say. The resources that are deleted stay, until it is their turn.
func (p *planner) applyAll(ctx context.Context, all, resources []*applied) error {
	ownersNames := p.ownersNames()
	for _, a := range resources {
		if was, ok := p.world.of(a.Kind).Get(client.ObjectKeyFromObject(a.obj)); ok && a.unchanged && len(p.sight.only) == 0 {
			a.outlook = p.previewer.Outlook(a.Kind, was)
		}
	}
	var errs []error
	for i, a := range all {
		if !a.deleted {
			errs = append(errs, p.apply(ctx, a))
		} else if !slices.Contains(managedKinds(), a.Kind) {
			p.remove(a)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.Progress("checking the manifests", i+1, len(all))
	}
	for _, a := range resources {
		p.replaceUnseen(a, ownersNames)
	}
	return errors.Join(errs...)
}

// open sets the controllers up on the cluster as it is.
func (p *planner) open(ctx context.Context, wanted []*applied) error {
	var pool v1alpha1.ShardPool
	if p.Cluster != nil {
		// Whoever may not read it may not read the Secrets in its namespace either.
		_ = p.Cluster.Get(ctx, client.ObjectKey{Name: v1alpha1.ShardPoolName}, &pool, reconcile.AllowMalformed)
	}
	controllers, err := controller.Register(p.world, controller.Options{
		Recorder: &record.FakeRecorder{}, Registry: prometheus.NewRegistry(), Namespace: cmp.Or(pool.Status.Namespace, operator.FleetName),
	})
	if err != nil {
		return err
	}
	p.instances, p.previewer = controllers.Instances, managed.Previewer{Engine: controllers.Engine, Doubts: p.sight.doubts}
	return p.load(ctx, wanted)
}

func (p *planner) connectAll(ctx context.Context, resources, all []*applied) error {
	used := map[string]*applied{}
	for _, a := range resources {
		used[steeringOf(a.obj).InstanceRef.Name] = nil
	}
	if _, ok := used[p.Access.Instance]; !ok && p.Access.URL != "" && len(used) > 0 {
		return fmt.Errorf("--url is for ForgejoInstance %s, which these resources do not use; name one of %q with --instance", p.Access.Instance, slices.Sorted(maps.Keys(used)))
	}
	for _, a := range all {
		if _, ok := used[a.obj.GetName()]; ok && a.Kind == resource.InstanceKind && (!a.deleted || a.was != nil) {
			used[a.obj.GetName()] = a
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if err := p.connect(ctx, name, used[name]); err != nil {
			return err
		}
	}
	return nil
}
