package bench

import (
	"context"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubefields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
)

// A cluster is a fake client, with what the controllers need of an API server besides: UIDs,
// generations and the CRDs' selectable fields.
type cluster struct {
	client client.WithWatch
	// listed has the objects of each kind, in order, and stale the keys of those that may have been written since.
	listed map[string][]client.Object
	stale  map[string][]client.ObjectKey
	// selectable has the names of each kind's selectable fields, and fields their values in the objects that have been listed.
	selectable map[string][]string
	fields     map[client.Object]kubefields.Set
}

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	for gvk, t := range operator.Scheme().AllKnownTypes() {
		s.AddKnownTypeWithName(gvk, reflect.New(t).Interface().(runtime.Object))
	}
	utilruntime.Must(apiextensionsv1.AddToScheme(s))
	return s
}()

func kindOf(obj runtime.Object) string {
	gvk, err := apiutil.GVKForObject(obj, scheme)
	utilruntime.Must(err)
	return gvk.Kind
}

func newCluster() *cluster {
	c := &cluster{listed: map[string][]client.Object{}, stale: map[string][]client.ObjectKey{}, selectable: map[string][]string{}, fields: map[client.Object]kubefields.Set{}}
	builder := fake.NewClientBuilder().WithScheme(scheme).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder()))
	for _, crd := range crds.Definitions() {
		empty := newObject(crd.Spec.Names.Kind)
		builder.WithObjects(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}}).WithStatusSubresource(empty)
		for _, field := range crd.Spec.Versions[0].SelectableFields {
			c.selectable[crd.Spec.Names.Kind] = append(c.selectable[crd.Spec.Names.Kind], field.JSONPath[1:])
		}
	}
	c.client = builder.WithInterceptorFuncs(interceptor.Funcs{
		List: c.list,
		Create: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
			if obj.GetUID() == "" {
				obj.SetUID(uuid.NewUUID())
				obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
				obj.SetGeneration(1)
			}
			return kube.Create(ctx, c.written(obj), opts...)
		},
		Update: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			if was := c.find(obj); was != nil && strings.HasPrefix(kindOf(obj), "Forgejo") && !equality.Semantic.DeepEqual(field(was, "Spec").Interface(), field(obj, "Spec").Interface()) {
				obj.SetGeneration(was.GetGeneration() + 1)
			}
			return kube.Update(ctx, c.written(obj), opts...)
		},
		Patch: func(ctx context.Context, kube client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return kube.Patch(ctx, c.written(obj), patch, opts...)
		},
		Delete: func(ctx context.Context, kube client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			only := ptr.Deref((&client.DeleteOptions{}).ApplyOptions(opts).Preconditions, metav1.Preconditions{}).ResourceVersion
			if was := c.find(obj); was != nil && was.GetDeletionTimestamp() == nil && len(was.GetFinalizers()) > 0 && (only == nil || *only == was.GetResourceVersion()) {
				was = was.DeepCopyObject().(client.Object)
				was.SetGeneration(was.GetGeneration() + 1)
				utilruntime.Must(kube.Update(ctx, was))
				opts = nil
			}
			return kube.Delete(ctx, c.written(obj), opts...)
		},
		SubResourceUpdate: func(ctx context.Context, kube client.Client, name string, obj client.Object, opts ...client.SubResourceUpdateOption) error {
			return kube.SubResource(name).Update(ctx, c.written(obj), opts...)
		},
	}).Build()
	return c
}

// list selects by field itself. The fake client would decode every object for that, and would not find the field in a list of metadata.
func (c *cluster) list(ctx context.Context, kube client.WithWatch, into client.ObjectList, opts ...client.ListOption) error {
	o := (&client.ListOptions{}).ApplyOptions(opts)
	if o.FieldSelector == nil {
		return kube.List(ctx, into, opts...)
	}
	kind := strings.TrimSuffix(kindOf(into), "List")
	for _, requirement := range o.FieldSelector.Requirements() {
		if !slices.Contains(c.selectable[kind], requirement.Field) {
			return apierrors.NewBadRequest("field label not supported: " + requirement.Field)
		}
	}
	var items []runtime.Object
	for _, obj := range c.all(newObject(kind)) {
		if c.fields[obj] == nil {
			c.fields[obj] = crds.SelectableFields(obj)
		}
		labelled := o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(obj.GetLabels()))
		if o.Namespace != "" && o.Namespace != obj.GetNamespace() || !labelled || !o.FieldSelector.Matches(c.fields[obj]) {
			continue
		}
		item := obj.DeepCopyObject()
		if _, partial := into.(*metav1.PartialObjectMetadataList); partial {
			item = meta.AsPartialObjectMetadata(item.(client.Object))
			item.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		}
		items = append(items, item)
	}
	return meta.SetList(into, items)
}

func newObject(kind string) client.Object {
	version := corev1.SchemeGroupVersion
	if scheme.Recognizes(v1alpha1.GroupVersion.WithKind(kind)) {
		version = v1alpha1.GroupVersion
	}
	obj, err := scheme.New(version.WithKind(kind))
	utilruntime.Must(err)
	return obj.(client.Object)
}

func field(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func (c *cluster) written(obj client.Object) client.Object {
	c.stale[kindOf(obj)] = append(c.stale[kindOf(obj)], client.ObjectKeyFromObject(obj))
	if secret, ok := obj.(*corev1.Secret); ok && secret.StringData != nil {
		secret.Data = map[string][]byte{}
		for key, value := range secret.StringData {
			secret.Data[key] = []byte(value)
		}
		secret.StringData = nil
	}
	return obj
}

// all returns the objects of the same kind, by namespace and name. They must not be modified.
func (c *cluster) all(like client.Object) []client.Object {
	gvk, err := apiutil.GVKForObject(like, scheme)
	utilruntime.Must(err)
	stale := slices.Compact(c.stale[gvk.Kind])
	delete(c.stale, gvk.Kind)
	// A generated name is not known before the write.
	if _, ok := c.listed[gvk.Kind]; ok && !slices.ContainsFunc(stale, func(key client.ObjectKey) bool { return key.Name == "" }) {
		for _, key := range stale {
			c.reload(gvk, key)
		}
		return c.listed[gvk.Kind]
	}
	list, err := scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	utilruntime.Must(err)
	utilruntime.Must(c.client.List(context.Background(), list.(client.ObjectList)))
	var objects []client.Object
	utilruntime.Must(meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))
		return nil
	}))
	slices.SortFunc(objects, func(a, b client.Object) int { return compareKey(a, client.ObjectKeyFromObject(b)) })
	c.listed[gvk.Kind] = objects
	return objects
}

func compareKey(obj client.Object, key client.ObjectKey) int {
	return strings.Compare(client.ObjectKeyFromObject(obj).String(), key.String())
}

// reload leaves alone the slices that have been given out.
func (c *cluster) reload(gvk schema.GroupVersionKind, key client.ObjectKey) {
	objects := slices.Clone(c.listed[gvk.Kind])
	i, found := slices.BinarySearchFunc(objects, key, compareKey)
	if found {
		objects = slices.Delete(objects, i, i+1)
	}
	obj, err := scheme.New(gvk)
	utilruntime.Must(err)
	if err = c.client.Get(context.Background(), key, obj.(client.Object)); err == nil {
		objects = slices.Insert(objects, i, obj.(client.Object))
	}
	utilruntime.Must(client.IgnoreNotFound(err))
	c.listed[gvk.Kind] = objects
}

// find returns nil if there is no such object.
func (c *cluster) find(obj client.Object) client.Object {
	for _, other := range c.all(obj) {
		if client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(obj) {
			return other
		}
	}
	return nil
}

// nameOf is such as "ForgejoTeam a/devs".
func nameOf(obj client.Object) string {
	return kindOf(obj) + " " + strings.TrimPrefix(client.ObjectKeyFromObject(obj).String(), "/")
}
