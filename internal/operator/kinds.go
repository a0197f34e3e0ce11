package operator

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/paging"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/ring"
)

// Kinds returns the names of the operator's own kinds, in order.
func Kinds() (kinds []string) {
	for name := range Scheme().KnownTypes(v1alpha1.GroupVersion) {
		if kind, ok := strings.CutSuffix(name, "List"); ok {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// IsClusterScoped reports whether the kind is one of the operator's that have no namespace.
// A test holds it against the CRDs, which take too long to parse for this.
func IsClusterScoped(kind string) bool {
	return kind == "ForgejoInstance" || kind == "ForgejoNamespacePolicy" || kind == "ForgejoRepositoryStandard" || kind == "ShardPool"
}

// NewList returns an empty list of one of the [Kinds].
func NewList(kind string) client.ObjectList {
	list, err := Scheme().New(v1alpha1.GroupVersion.WithKind(kind + "List"))
	if err != nil {
		panic(err) // It is not one of them.
	}
	return list.(client.ObjectList)
}

// Each visits the objects in a list, which it reads page by page. They are the visitor's to keep.
// A malformed resource comes as a placeholder; see [reconcile.AllowMalformed].
func Each(ctx context.Context, kube client.Reader, empty client.ObjectList, visit func(client.Object) error, opts ...client.ListOption) error {
	return paging.Each(ctx, kube, empty, 500, func(page client.ObjectList) error {
		return meta.EachListItem(page, func(item runtime.Object) error { return visit(item.(client.Object)) })
	}, opts...)
}

// A Resource is one of any of the [Kinds], with the fields that they have in common.
type Resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		v1alpha1.ManagedSpec `json:",inline"`
		RepositoryRef        *v1alpha1.RepositoryReference `json:"repositoryRef"`
	} `json:"spec"`
	Status v1alpha1.ManagedStatus `json:"status"`
}

// Common returns those fields of an object.
func Common(kind string, obj client.Object) *Resource {
	r := &Resource{}
	data, _ := json.Marshal(obj) // It is plain data.
	_ = json.Unmarshal(data, r)
	r.Kind = kind
	return r
}

func (r *Resource) String() string {
	return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// Slot returns the slot that it belongs in, whatever its label says.
func (r *Resource) Slot() int {
	key := placement.Key(r, r.Spec.RepositoryRef)
	if r.Kind == resource.StandardKind {
		key = placement.Standards
	}
	return ring.Slot(key.Namespace, key.Name)
}

// Ready returns that condition, which may be about an earlier spec, or an empty one.
func (r *Resource) Ready() metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady), metav1.Condition{})
}

// Edited reports whether its spec or its annotations ask for something that has not been attempted to the end.
func (r *Resource) Edited() bool {
	if r.Kind == "ShardPool" {
		return r.Status.ObservedGeneration != r.Generation
	}
	return conditions.Of(&metav1.PartialObjectMetadata{ObjectMeta: r.ObjectMeta}, &r.Status.ReconcileStatus).Edited()
}
