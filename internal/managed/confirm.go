package managed

import (
	"cmp"
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/reconcile/queue"
	"github.com/forgefleet/forgefleet/ring"
)

// confirm reports whether readings that many resyncs share show an object at rest to be just as its resource wants it.
// They can be old or can miss an object, so any other finding is left to fresh requests. It may return [listcache.Unfinished].
func (f *flow) confirm(ctx context.Context) (bool, error) {
	class, period := f.engine.opts.Host.Schedule(ctx)
	if class != queue.Resync || f.task != taskResync || !mayBeConfirmed(f.Managed) || f.Status.Server != f.api.URL || f.parents.moved() {
		return false, nil
	}
	defer f.forgetShared(f.api)
	f.shared = &sharedReads{period: period, piece: f.pieceNamed(f.engine.opts.Host.Check(ctx)), sources: map[client.ObjectKey]*secrets.Source{}}
	object, err := f.findShared(ctx, f.lists())
	if errors.As(err, &listcache.Unfinished{}) {
		return false, err
	}
	if err != nil || !f.isUpToDate(ctx, object) {
		return false, context.Cause(ctx)
	}
	f.closeCreates(isAssumed)
	f.confirmed = true
	return true, context.Cause(ctx)
}

func mayBeConfirmed(m resource.Managed) bool {
	return m.Conditions().IsReady() && m.Status.SweepUntil == nil
}

// forgetShared sees to it that nothing which follows rests on a shared reading.
func (f *flow) forgetShared(direct *forgejo.Client) {
	f.api, f.shared, f.revealed.allowed, f.parents.seen = direct, nil, nil, nil
	f.siblings.forget()
	clear(f.ids)
	f.finder = f.openFinder()
}

func (r *Request) lists() listcache.Lists {
	opts := &r.engine.opts
	return listcache.Lists{
		Cache: opts.Connections.Lists(r.api.URL, r.instance.Name), API: r.api, Peers: opts.Peers,
		Instance: r.instance.Name, Kind: r.kind.Name, Part: cmp.Or(r.shared.piece.Part, r.kind.part), Period: r.shared.period,
		Held: func(kind resource.Kind, list string) int { return r.engine.kindNamed(kind.Name).cache.Held(list) },
	}
}

func (f *flow) findShared(ctx context.Context, lists listcache.Lists) (Object, error) {
	if f.onlyListed {
		return f.findAmongSiblings(ctx, lists)
	}
	object, err := f.finder.FindOnPage(ctx, lists)
	if err != nil && f.Piece() != "" && !errors.As(err, &listcache.Unfinished{}) {
		// One more request is still cheaper than comparing every piece.
		return f.finder.FindByID(ctx)
	}
	return object, err
}

var errGarbage = errors.New("there is garbage to collect")

// findAmongSiblings takes the object's repository from a page, and shares every request with the parent's other objects.
func (f *flow) findAmongSiblings(ctx context.Context, lists listcache.Lists) (Object, error) {
	known := f.Status.Parent
	if known == nil || !f.Owns() || len(f.Status.Superseded) > 0 {
		return nil, errGarbage
	}
	f.api = lists.ForSiblings()
	if known.Kind == resource.Repository.Name {
		if repo, err := lists.Repository(ctx, known.ID); err == nil {
			if _, err := f.parents.seeRepository(ctx, remote.IdentityOf(known), repo); err != nil {
				return nil, err
			}
		}
	}
	at, err := f.Parent(ctx)
	if err == nil {
		err = f.authorizePlace(at)
	}
	if err != nil {
		return nil, err
	}
	object, err := f.findByID(ctx)
	if err != nil {
		return nil, err
	}
	if duplicates, err := f.duplicates(ctx); err != nil || len(duplicates) > 0 {
		return nil, cmp.Or(err, errGarbage)
	}
	return object, nil
}

func (f *flow) isUpToDate(ctx context.Context, object Object) bool {
	id := object.Identity()
	if !f.identifies(object) || id.Name != f.Status.RemoteName || id.URL != f.Status.URL || f.authorizeItself(ctx, object) != nil {
		return false
	}
	f.noteTopics(object)
	changes, err := object.Compare(ctx)
	if err != nil {
		return false
	}
	f.describe(changes)
	switch {
	case f.latest.Differs() || f.unmet != nil || f.pendingEntry() != nil || !f.standsAsRecorded(ctx, object):
		return false
	case f.Piece() == "":
		return f.NoteDrift(ctx, f.latest) == nil && f.onUpToDate(ctx, object) == nil
	default:
		return f.knowsAlready(ctx, f.latest) && (!f.shared.piece.Main || f.onUpToDate(ctx, object) == nil)
	}
}

// ReadPage reads a page for another replica.
func (e *Engine) ReadPage(ctx context.Context, page listcache.PageRequest) (forgejo.Reply, error) {
	instance, ok := e.opts.Instances.Get(client.ObjectKey{Name: page.Instance})
	if !ok || e.kindNamed(page.Kind) == nil {
		return forgejo.Reply{}, errUnknownHere
	}
	api, err := e.opts.Connections.Client(ctx, instance, page.Kind)
	if err != nil || api.URL != page.Server {
		return forgejo.Reply{}, cmp.Or(err, errUnknownHere)
	}
	return api.SharedPage(ctx, page.Path)
}

// ServedRepositories returns the repositories' resources in a shard, if this replica serves that.
func (e *Engine) ServedRepositories(shard ring.Shard) ([]*v1alpha1.ForgejoRepository, bool) {
	return host.TypedCache[*v1alpha1.ForgejoRepository]{Cache: e.kindNamed(resource.Repository.Name).cache}.Served(shard)
}

var errUnknownHere = errors.New("this replica knows the instance or the kind otherwise")
