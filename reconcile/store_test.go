package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func configMap(name, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
}

var everywhere = []string{metav1.NamespaceAll}

func TestListOfOneNamespaceLeavesTheOthers(t *testing.T) {
	in := func(namespace, name string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: "1"}}
	}
	var deleted []string
	s := newStore([]string{"a", "b"}, nil, keepWhole, func(key types.NamespacedName, _, is client.Object) {
		if is == nil {
			deleted = append(deleted, key.String())
		}
	})
	err := errors.Join(section{s, "a"}.Replace([]any{in("a", "old")}, "1"), section{s, "a"}.Replace([]any{in("a", "old")}, "1"))
	select {
	case <-s.loaded:
		t.Error("the store counts as loaded before each namespace is")
	default:
	}
	err = errors.Join(err, section{s, "b"}.Replace([]any{in("b", "other")}, "2"), section{s, "a"}.Replace([]any{in("a", "new")}, "3"))
	<-s.loaded
	if err != nil || s.size() != 2 || s.get(types.NamespacedName{Namespace: "b", Name: "other"}) == nil || !slices.Equal(deleted, []string{"a/old"}) {
		t.Errorf("it has %d objects, has deleted %q, and says %v", s.size(), deleted, err)
	}
}

func TestNewListReportsOnlyWhatDiffers(t *testing.T) {
	var changes []string
	s := section{store: newStore(everywhere, nil, keepWhole, func(key types.NamespacedName, was, is client.Object) {
		changes = append(changes, fmt.Sprint(key.Name, " ", was != nil, " ", is != nil))
	})}
	err := s.Replace([]any{configMap("same", "1"), configMap("edited", "2"), configMap("deleted", "3")}, "3")
	changes = nil
	err = errors.Join(err, s.Replace([]any{configMap("same", "1"), configMap("edited", "4"), configMap("new", "5")}, "6"), s.Delete(configMap("same", "7")))
	if want := []string{"edited true true", "new false true", "deleted true false", "same true false"}; err != nil || !slices.Equal(changes, want) || s.size() != 2 {
		t.Errorf("got %q and %v, want %q", changes, err, want)
	}
}

func TestInformerIsBackSoonAfterALongOutage(t *testing.T) {
	// The stock handlers pace themselves by a time that was read outside the bubble.
	stock := utilruntime.ErrorHandlers
	defer func() { utilruntime.ErrorHandlers = stock }()
	utilruntime.ErrorHandlers = nil
	for range 10 {
		synctest.Test(t, func(t *testing.T) {
			var up atomic.Bool
			source := listSource{&cache.ListWatch{
				ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
					if !up.Load() {
						return nil, errors.New("the API server is down")
					}
					return &corev1.ConfigMapList{Items: []corev1.ConfigMap{*configMap("edited", "1")}}, nil
				},
				WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
			}}
			i := newInformer(everywhere, func(string) cache.ListerWatcher { return source }, &corev1.ConfigMap{}, nil, keepWhole, func(types.NamespacedName, client.Object, client.Object) {})
			var wg sync.WaitGroup
			defer wg.Wait()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			wg.Go(func() { i.reflectors[0].RunWithContext(ctx) })

			time.Sleep(100 * time.Second)
			up.Store(true)
			time.Sleep(7 * time.Second)
			if i.size() != 1 {
				t.Error("the cache is still empty")
			}
		})
	}
}

func keepWhole(obj client.Object) client.Object { return obj }
