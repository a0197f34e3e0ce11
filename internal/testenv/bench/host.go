package bench

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A replica is a [host.Host] whose caches never lag.
type replica struct {
	host.Alone
	bench *Bench
	kinds []*cache
	// failed has the resources that a fleet would retry after a back-off.
	failed map[string]bool
	// askedAgain means that the last reconcile has returned a time for the next.
	askedAgain bool
	// detached are the long operations that have yet to run.
	detached []func()
	// slow, if set, gets them instead, by their resources.
	slow   map[string]func()
	limits map[string]ratelimit.Limit
	// notify tells the controllers of a server whose requests fail.
	notify func(server string)
}

func (h *replica) Add(empty client.Object, kind reconcile.Kind[client.Object]) (host.Cache, error) {
	h.kinds = append(h.kinds, &cache{kind, empty, h.bench.cluster, h})
	return h.kinds[len(h.kinds)-1], nil
}

func (h *replica) OnTrouble(notify func(string)) { h.notify = notify }
func (*replica) Member() string                  { return "bench" }

func (h *replica) Working(member string) bool {
	return member == h.Member() && len(h.detached)+len(h.slow) > 0
}

func (h *replica) Transport(_ string, base http.RoundTripper) http.RoundTripper {
	return budget{h.bench, base}
}

// A budget is where a fleet's requests wait for their tokens.
type budget struct {
	bench *Bench
	next  http.RoundTripper
}

func (t budget) RoundTrip(req *http.Request) (*http.Response, error) {
	if wait := t.bench.AwaitToken; wait != nil {
		wait(req)
	}
	return t.next.RoundTrip(req)
}

func (h *replica) SetLimits(limits map[string]ratelimit.Limit) {
	if !maps.Equal(limits, h.limits) {
		h.limits = limits
		h.bench.Tracef("limits %+v", limits)
	}
}

// Trouble reports, as a fleet does, that some replica's requests to the server are failing.
func (b *Bench) Trouble(server string) { b.host.notify(server) }

func (h *replica) Detach(_ context.Context, deadline time.Time, run func(context.Context)) error {
	h.bench.Tracef("  detach until %s", deadline.UTC().Format(time.RFC3339))
	operation := func() { run(h.bench.context()) }
	if h.slow != nil {
		h.slow[h.bench.current] = operation
	} else {
		h.detached = append(h.detached, operation)
	}
	return nil
}

func (h *replica) Client() client.Client {
	unlessRefused := func(verb string, obj client.Object, call func() error) error {
		if h.bench.Refuse != nil {
			if err := h.bench.Refuse(verb, obj); err != nil {
				return err
			}
		}
		return call()
	}
	read := func(verb string, obj client.Object, about func() string, call func() error) error {
		err := unlessRefused(verb, obj, call)
		if h.bench.Trace != nil {
			h.bench.traceCall(verb, about(), err)
		}
		return err
	}
	write := func(verb string, obj client.Object, options string, call func() error) error {
		if h.bench.Trace == nil {
			return unlessRefused(verb, obj, call)
		}
		about := h.bench.describeWrite(verb, obj)
		err := unlessRefused(verb, obj, call)
		h.bench.traceCall(verb+options, about, err)
		return err
	}
	return interceptor.NewClient(h.bench.cluster.client, interceptor.Funcs{
		Get: func(ctx context.Context, kube client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			about := func() string { return kindOf(obj) + " " + strings.TrimPrefix(key.String(), "/") }
			return read("get", obj, about, func() error { return getLikeAFleet(ctx, kube, key, obj, opts) })
		},
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			about := func() string { return describeList(list, opts) }
			defer func() { h.bench.Listed += meta.LenList(list) }()
			return read("list", nil, about, func() error { return listLikeAFleet(ctx, kube, list, opts) })
		},
		Create: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			return write("create", obj, dryRun((&client.CreateOptions{}).ApplyOptions(opts).DryRun), func() error { return kube.Create(ctx, obj, opts...) })
		},
		Update: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			return write("update", obj, dryRun((&client.UpdateOptions{}).ApplyOptions(opts).DryRun), func() error { return kube.Update(ctx, obj, opts...) })
		},
		Patch: func(ctx context.Context, kube client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return write("patch", obj, describePatch(obj, patch, opts), func() error { return kube.Patch(ctx, obj, patch, opts...) })
		},
		Delete: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			return write("delete", obj, describeDelete(opts), func() error { return kube.Delete(ctx, obj, opts...) })
		},
		SubResourceUpdate: func(ctx context.Context, kube client.Client, name string, obj client.Object, opts ...client.SubResourceUpdateOption) error {
			return write("status", obj, "", func() error { return kube.SubResource(name).Update(ctx, obj, opts...) })
		},
	})
}

type cache struct {
	reconcile.Kind[client.Object]
	empty   client.Object
	cluster *cluster
	host    *replica
}

func (c *cache) Held(name string) int { return len(c.Find(name)) }

func (c *cache) List() (all []client.Object) {
	for _, obj := range c.cluster.all(c.empty) {
		if !c.hides(obj) {
			all = append(all, c.summary(obj))
		}
	}
	return all
}

// summary returns what a fleet's cache would have of the object.
func (c *cache) summary(obj client.Object) client.Object {
	if c.Summary == nil {
		return obj
	}
	summary := c.Summary(obj)
	summary.SetNamespace(obj.GetNamespace())
	summary.SetName(obj.GetName())
	summary.SetUID(obj.GetUID())
	return summary
}

func (c *cache) Wake(key types.NamespacedName) {
	name := kindOf(c.empty) + " " + strings.TrimPrefix(key.String(), "/")
	c.host.bench.Tracef("wake %s", name)
	c.host.failed[name] = true
}

func (c *cache) Get(key types.NamespacedName) (client.Object, bool) {
	all := c.cluster.all(c.empty)
	if i := slices.IndexFunc(all, func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == key }); i >= 0 && !c.hides(all[i]) {
		return c.summary(all[i]), true
	}
	return nil, false
}

func (c *cache) Find(name string) []client.Object {
	return slices.DeleteFunc(c.List(), func(obj client.Object) bool { return c.Provides == nil || !slices.Contains(c.Provides(obj), name) })
}

// Settle reconciles until no resource has work that is due. One that fails, or whose time has come, gets three attempts.
func (b *Bench) Settle() {
	b.Helper()
	attempts := map[string]int{}
	for range 50 {
		busy := false
		b.each(func(kind *cache, obj client.Object) {
			name := nameOf(obj)
			woken := kind.WakeAt != nil && !kind.WakeAt(obj).IsZero() && !kind.WakeAt(obj).After(time.Now())
			switch {
			case b.host.failed[name] || woken && kind.Due(obj) == queue.None:
				if attempts[name]++; attempts[name] > 3 {
					return
				}
			case kind.Due(obj) == queue.None:
				return
			}
			busy = true
			_ = b.Reconcile(obj) // The status tells.
		})
		if !busy {
			return
		}
	}
	b.Fatalf("the resources do not come to rest; the last requests are %v", b.Requests[max(0, len(b.Requests)-10):])
}

// Resync reconciles every resource, and then settles.
func (b *Bench) Resync() {
	b.Helper()
	b.each(func(_ *cache, obj client.Object) { _ = b.Reconcile(obj) }) // The status tells.
	b.Settle()
}

func (b *Bench) each(visit func(*cache, client.Object)) {
	for _, kind := range b.host.kinds {
		if kind.OnChange != nil {
			kind.OnChange()
		}
		for _, listed := range slices.Clone(b.cluster.all(kind.empty)) {
			if obj := b.cluster.find(listed); obj != nil && kind.Reconciler != nil && !kind.skips(obj) {
				visit(kind, obj)
			}
		}
	}
}

// Reconcile makes one attempt at a resource, due or not, and runs any long operation that this starts.
func (b *Bench) Reconcile(resource client.Object) error {
	b.Helper()
	return b.reconcile(b.context(), resource)
}

func (b *Bench) reconcile(ctx context.Context, resource client.Object) error {
	b.Helper()
	h := b.host
	kind := h.kinds[slices.IndexFunc(h.kinds, func(kind *cache) bool { return kindOf(kind.empty) == kindOf(resource) })]
	obj := b.cluster.find(resource).DeepCopyObject().(client.Object)
	if kind.Finalizer != "" && obj.GetDeletionTimestamp() == nil && controllerutil.AddFinalizer(obj, kind.Finalizer) {
		b.Check(b.Kube.Update(b.Context(), obj))
	}
	if kind.Trim != nil && checkDecodable(obj) == nil {
		kind.Trim(obj)
	}
	b.current = nameOf(obj)
	defer func() { b.current = "" }()
	b.Tracef("%s", b.current)
	delete(h.failed, b.current) // It may wake itself.
	result, err := kind.Reconciler.Reconcile(ctx, obj)
	b.traceResult(obj, result, err)
	b.traceQueue(kind, obj)
	h.askedAgain = result.RequeueAfter > 0
	h.failed[b.current] = h.failed[b.current] || err != nil && !errors.Is(err, ctrl.TerminalError(nil)) || h.askedAgain
	for ; len(h.detached) > 0; h.detached = h.detached[1:] {
		h.detached[0]()
		b.traceQueue(kind, obj)
	}
	return err
}
