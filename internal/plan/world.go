package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/ratelimit"
	"github.com/forgefleet/forgefleet/reconcile"
)

// A world is the cluster as it would be with the manifests applied. It is the controllers' host,
// and is used by one goroutine.
type world struct {
	scheme *runtime.Scheme
	// cluster is nil if there is none.
	cluster   client.Client
	kinds     map[string]*objects
	transport func(server string, base http.RoundTripper) http.RoundTripper
}

func (w *world) kindOf(obj runtime.Object) string {
	gvk, _ := apiutil.GVKForObject(obj, w.scheme) // The scheme has all that the controllers use.
	return gvk.Kind
}

func (w *world) of(kind string) *objects {
	if w.kinds[kind] == nil {
		w.kinds[kind] = &objects{byKey: map[types.NamespacedName]client.Object{}, names: map[types.NamespacedName][]string{}, byName: map[string][]client.Object{}}
	}
	return w.kinds[kind]
}

func (w *world) Add(empty client.Object, kind reconcile.Kind[client.Object]) (controller.Cache, error) {
	cache := w.of(w.kindOf(empty))
	cache.provides = kind.Provides
	return cache, nil
}

func (w *world) Client() client.Client              { return overlay{world: w} }
func (*world) SetLimits(map[string]ratelimit.Limit) {}
func (*world) OnTrouble(func(string))               {}
func (*world) Member() string                       { return "plan" }
func (*world) Working(string) bool                  { return true }

func (w *world) Transport(server string, base http.RoundTripper) http.RoundTripper {
	return w.transport(server, base)
}

func (*world) Detach(context.Context, time.Time, func(context.Context)) error {
	return forgejo.ErrReadOnly
}

// objects are all of one kind.
type objects struct {
	provides func(client.Object) []string // may be nil
	byKey    map[types.NamespacedName]client.Object
	// names are what each provides, and its selectable fields as field=value.
	names  map[types.NamespacedName][]string
	byName map[string][]client.Object
}

// put adds an object, or takes note of a change in it.
func (o *objects) put(obj client.Object) {
	key := client.ObjectKeyFromObject(obj)
	for _, name := range o.names[key] {
		o.byName[name] = slices.DeleteFunc(o.byName[name], func(other client.Object) bool { return client.ObjectKeyFromObject(other) == key })
	}
	names := selectable(obj)
	if o.provides != nil {
		names = append(names, o.provides(obj)...)
	}
	o.byKey[key], o.names[key] = obj, names
	for _, name := range names {
		o.byName[name] = append(o.byName[name], obj)
	}
}

func selectable(obj client.Object) (fields []string) {
	var has struct {
		Status struct {
			ID        int64                     `json:"id"`
			Intent    *v1alpha1.Intent          `json:"intent"`
			Migration *v1alpha1.MigrationStatus `json:"migration"`
		} `json:"status"`
	}
	data, _ := json.Marshal(obj) // It is plain data.
	_ = json.Unmarshal(data, &has)
	if has.Status.ID != 0 {
		fields = append(fields, fmt.Sprint("status.id=", has.Status.ID))
	}
	if intent := has.Status.Intent; intent != nil && has.Status.ID >= 0 {
		fields = append(fields, "status.intent.key="+intent.Key)
	}
	if migration := has.Status.Migration; migration != nil {
		fields = append(fields, "status.migration.state="+string(migration.State))
	}
	return fields
}

func (o *objects) Get(key types.NamespacedName) (client.Object, bool) {
	obj, ok := o.byKey[key]
	return obj, ok
}

func (o *objects) Find(name string) []client.Object { return slices.Clone(o.byName[name]) }
func (o *objects) List() []client.Object            { return slices.Collect(maps.Values(o.byKey)) }
func (*objects) Held(string) int                    { return 0 }
func (*objects) Wake(types.NamespacedName)          {}
