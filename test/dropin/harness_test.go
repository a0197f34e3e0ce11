//go:build scenario

package dropin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/test/dropin/site"
)

// All tests share one API server, and have namespaces of their own.
var (
	cluster *testenv.Cluster
	scheme  = runtime.NewScheme()
	kube    client.Client
)

func TestMain(m *testing.M) {
	code, err := runAll(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runAll(m *testing.M) (int, error) {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "dropin-")
	if err := errors.Join(err, clientgoscheme.AddToScheme(scheme), site.AddToScheme(scheme)); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if cluster, err = testenv.StartCluster(ctx, dir); err != nil {
		return 0, err
	}
	defer cluster.Stop()
	if _, err := cluster.Kubectl(ctx, nil, "apply", "-f", "testdata/cluster.yaml"); err != nil {
		return 0, err
	}
	if kube, err = client.New(cluster.Config, client.Options{Scheme: scheme}); err != nil {
		return 0, err
	}
	if err := testenv.Await(ctx, time.Minute, func() error { return kube.List(ctx, &site.List{}) }); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, condition func() error) {
	t.Helper()
	check(t, testenv.Await(t.Context(), time.Minute, condition))
}

func expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func createNamespace(t *testing.T, name string) {
	t.Helper()
	check(t, kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

func newSite(namespace, name string, spec site.Spec) *site.Site {
	return &site.Site{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec}
}

func patch(t *testing.T, obj client.Object, text string) {
	t.Helper()
	check(t, kube.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(text))))
}
