package rig

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/reconcile"
)

// offline is a [host.Host] for new resources that have no rivals. It reads the cluster once, and writes nothing to it.
type offline struct {
	host.Alone
	kube   *offlineClient
	caches map[reflect.Type]*offlineCache
}

func (w *world) newOffline(ctx context.Context) (*offline, error) {
	h := &offline{kube: &offlineClient{Client: w.kube, secrets: map[client.ObjectKey]*corev1.Secret{}}, caches: map[reflect.Type]*offlineCache{}}
	_, err := controller.Register(h, controller.Options{
		Recorder: &record.FakeRecorder{}, Registry: prometheus.NewRegistry(), Namespace: w.leases, ResyncPeriod: time.Hour, Network: direct{w.backend.server},
	})
	for t, c := range h.caches {
		if !c.Shared && c.Reconciler != nil {
			continue
		}
		var list client.ObjectList = &corev1.NamespaceList{}
		if c.Reconciler != nil {
			list = operator.NewList(t.Elem().Name())
		}
		err = errors.Join(err, operator.Each(ctx, w.kube, list, func(obj client.Object) error {
			c.objects = append(c.objects, obj.DeepCopyObject().(client.Object))
			return nil
		}))
	}
	for _, c := range h.caches {
		if c.OnChange != nil {
			c.OnChange()
		}
	}
	return h, err
}

// reconcile leaves the outcome in the resource's status. Until the next of its kind, others can refer to it.
func (h *offline) reconcile(ctx context.Context, obj client.Object) error {
	c := h.caches[reflect.TypeOf(obj)]
	c.objects = []client.Object{obj}
	if _, err := c.Reconciler.Reconcile(logr.NewContext(ctx, logr.Discard()), obj); err != nil {
		return err
	}
	if !c.Ready(obj) {
		return errors.New(operator.Common(reflect.TypeOf(obj).Elem().Name(), obj).Ready().Message)
	}
	return nil
}

// takeSecrets returns those that have been created since the last call.
func (h *offline) takeSecrets() (created []*corev1.Secret) {
	created, h.kube.created = h.kube.created, nil
	return created
}

func (h *offline) Add(empty client.Object, kind reconcile.Kind[client.Object]) (host.Cache, error) {
	h.caches[reflect.TypeOf(empty)] = &offlineCache{Kind: kind}
	return h.caches[reflect.TypeOf(empty)], nil
}

func (h *offline) Client() client.Client                                      { return h.kube }
func (*offline) Transport(_ string, base http.RoundTripper) http.RoundTripper { return base }
func (*offline) Member() string                                               { return "loadtest" }

type offlineCache struct {
	reconcile.Kind[client.Object]
	objects []client.Object
}

func (c *offlineCache) List() []client.Object   { return slices.Clone(c.objects) }
func (*offlineCache) Held(string) int           { return 0 }
func (*offlineCache) Wake(types.NamespacedName) {}

func (c *offlineCache) Get(key types.NamespacedName) (client.Object, bool) {
	if i := slices.IndexFunc(c.objects, func(obj client.Object) bool { return client.ObjectKeyFromObject(obj) == key }); i >= 0 {
		return c.objects[i], true
	}
	return nil, false
}

func (c *offlineCache) Find(name string) []client.Object {
	return slices.DeleteFunc(c.List(), func(obj client.Object) bool { return c.Provides == nil || !slices.Contains(c.Provides(obj), name) })
}

// An offlineClient has the calls that the creation of a repository and its contents makes.
type offlineClient struct {
	client.Client
	// secrets are those that have been read from the cluster.
	secrets map[client.ObjectKey]*corev1.Secret
	created []*corev1.Secret
}

func (c *offlineClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	secret, isSecret := obj.(*corev1.Secret)
	switch i := slices.IndexFunc(c.created, func(s *corev1.Secret) bool { return client.ObjectKeyFromObject(s) == key }); {
	case !isSecret:
		return c.Client.Get(ctx, key, obj)
	case i >= 0:
		c.created[i].DeepCopyInto(secret)
	case c.secrets[key] != nil:
		c.secrets[key].DeepCopyInto(secret)
	case key.Name != valuesSecret && key.Namespace != operator.FleetName:
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	default:
		if err := c.Client.Get(ctx, key, secret); err != nil {
			return err
		}
		c.secrets[key] = secret.DeepCopy()
	}
	return nil
}

func (*offlineClient) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return nil
}

func (c *offlineClient) Create(_ context.Context, obj client.Object, opts ...client.CreateOption) error {
	if len((&client.CreateOptions{}).ApplyOptions(opts).DryRun) == 0 {
		secret := obj.(*corev1.Secret).DeepCopy()
		secret.APIVersion, secret.Kind, secret.UID, secret.CreationTimestamp = "v1", "Secret", uuid.NewUUID(), metav1.Now()
		c.created = append(c.created, secret)
		obj.SetResourceVersion("1")
	}
	return nil
}

func (*offlineClient) Status() client.SubResourceWriter { return keptInPlace{} }

type keptInPlace struct{ client.SubResourceWriter }

func (keptInPlace) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
}
