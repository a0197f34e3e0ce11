package plan

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/reconcile"
)

// A world is the cluster as it would be with the manifests applied. It is the controllers' host,
// and is used by one goroutine.
type world struct {
	host.Alone
	scheme *runtime.Scheme
	// cluster is nil if there is none. The controllers reach it only through the world, so they cannot write to it.
	cluster   client.Reader
	kinds     map[string]*objects
	transport func(server string, base http.RoundTripper) http.RoundTripper
}

func (w *world) kindOf(obj runtime.Object) string {
	gvk, _ := apiutil.GVKForObject(obj, w.scheme) // The scheme has all that the controllers use.
	return gvk.Kind
}

func (w *world) of(kind string) *objects {
	if w.kinds[kind] == nil {
		w.kinds[kind] = newObjects()
	}
	return w.kinds[kind]
}

func (w *world) Add(empty client.Object, kind reconcile.Kind[client.Object]) (host.Cache, error) {
	cache := w.of(w.kindOf(empty))
	cache.provides, cache.summarized = kind.Provides, kind.Summary != nil
	return cache, nil
}

func (w *world) Client() client.Client { return newOverlay(w) }
func (*world) Member() string          { return "plan" }

func (w *world) Transport(server string, base http.RoundTripper) http.RoundTripper {
	return w.transport(server, base)
}

func (*world) Detach(context.Context, time.Time, func(context.Context)) error {
	return forgejo.ErrReadOnly
}
