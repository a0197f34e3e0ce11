package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// An object is one on the server, of a kind that there are resources for.
type object struct {
	kind string
	// name is such as "repository acme/website".
	name string
	// id is 0 for the kinds that have none, which go by their position in the parent.
	id       int64
	parent   parentKey
	position string
	// created is zero if it is not known.
	created time.Time
}

// A parentKey says whether the id is a repository's, since those are counted apart from accounts'.
type parentKey struct {
	repository bool
	id         int64
}

type inParent struct {
	kind   string
	parent parentKey
}

type objectKey struct {
	inParent
	id       int64
	position string
}

// Existing is what a cluster has resources for. Nil has nothing.
type Existing struct {
	byObject map[objectKey]*existing
	// names has every resource, whatever its instance.
	names map[string]bool
}

type existing struct {
	types.NamespacedName
	owns    bool
	created time.Time
}

// ErrNoInstance starts the error for an instance that does not exist.
var ErrNoInstance = errors.New("the cluster has no ForgejoInstance")

// ReadExisting takes the resources of the named instance, and of any other with the same address.
func ReadExisting(ctx context.Context, kube client.Reader, instance string) (*Existing, error) {
	servers := map[string]string{}
	if err := operator.Each(ctx, kube, &v1alpha1.ForgejoInstanceList{}, func(obj client.Object) error {
		servers[obj.GetName()], _ = forgejo.NormalizeURL(obj.(*v1alpha1.ForgejoInstance).Spec.URL) // One that cannot be used has no objects.
		return nil
	}); err != nil {
		return nil, err
	}
	server, ok := servers[instance]
	if !ok {
		return nil, fmt.Errorf("%w %s; name the server's with --instance", ErrNoInstance, instance)
	}
	e := &Existing{byObject: map[objectKey]*existing{}, names: map[string]bool{}}
	for _, kind := range operator.Kinds() {
		if operator.IsClusterScoped(kind) {
			continue
		}
		if err := operator.Each(ctx, kube, operator.NewList(kind), func(obj client.Object) error {
			e.names[kind+" "+client.ObjectKeyFromObject(obj).String()] = true
			if m := commonFields(obj); servers[m.Spec.InstanceRef.Name] == server && m.Status.ID != 0 && !m.Copied() && !standard.IsGenerated(obj) {
				e.add(kind, m)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func commonFields(obj client.Object) resource.Managed {
	var common struct {
		Spec   v1alpha1.ManagedSpec
		Status v1alpha1.ManagedStatus
	}
	data, _ := json.Marshal(obj) // It is plain data.
	_ = json.Unmarshal(data, &common)
	return resource.Managed{Object: obj, Spec: &common.Spec, Status: &common.Status}
}

// add files the resource both ways, whichever its kind goes by. One that owns the object comes before one that observes it.
func (e *Existing) add(kind string, m resource.Managed) {
	found, status := &existing{NamespacedName: client.ObjectKeyFromObject(m.Object), owns: m.Owns()}, m.Status
	if status.CreatedAt != nil {
		found.created = status.CreatedAt.Time
	}
	keys := []objectKey{object{kind: kind, id: status.ID}.key()}
	for _, old := range status.Superseded {
		keys = append(keys, object{kind: kind, id: old.ID}.key())
	}
	if parent := status.Parent; parent != nil {
		in := parentKey{parent.Kind == resource.Repository.Name, parent.ID}
		keys = append(keys, object{kind: kind, parent: in, position: strings.ToUpper(resource.BaseName(status.RemoteName))}.key())
	}
	for _, key := range keys {
		if e.byObject[key] == nil || found.owns {
			e.byObject[key] = found
		}
	}
}

func (o object) key() objectKey {
	if o.id != 0 {
		return objectKey{inParent: inParent{kind: o.kind}, id: o.id}
	}
	return objectKey{inParent: inParent{o.kind, o.parent}, position: o.position}
}

// find returns the resource that manages or observes the object, or nil.
func (e *Existing) find(o object) *existing {
	if e == nil {
		return nil
	}
	found := e.byObject[o.key()]
	if found != nil && !o.created.IsZero() && found.created.Unix() != o.created.Unix() {
		return nil // A restored server has given the id to another.
	}
	return found
}

// owner is find for a resource that manages the object.
func (e *Existing) owner(o object) *existing {
	if found := e.find(o); found != nil && found.owns {
		return found
	}
	return nil
}

func (e *Existing) has(kind string, key types.NamespacedName) bool {
	return e != nil && e.names[kind+" "+key.String()]
}
