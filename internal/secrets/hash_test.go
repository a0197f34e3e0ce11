package secrets

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestHashersShareOneKeyAndRestoreIt(t *testing.T) {
	kube := fake.NewClientBuilder().Build()
	sum := func(h *Hasher, values ...string) string {
		hash, err := h.Sum(t.Context(), values...)
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	first := &Hasher{Kube: kube, Namespace: "fleet"}
	want := sum(first, "a", "b")
	if sum(first, "ab") == want || sum(&Hasher{Kube: kube, Namespace: "elsewhere"}, "a", "b") == want {
		t.Error("the hash depends neither on where values end nor on the key")
	}

	if err := kube.Delete(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: HashKeySecret}}); err != nil {
		t.Fatal(err)
	}
	first.readAt = time.Time{}
	if sum(first, "a", "b") != want || sum(&Hasher{Kube: kube, Namespace: "fleet"}, "a", "b") != want {
		t.Error("the key was not restored for the other replicas")
	}
}
