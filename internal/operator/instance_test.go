package operator_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/doctor"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func TestReadyInstanceTakesOnlyAConnectionThatWorks(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/api/v1/user" || !strings.HasSuffix(r.Header.Get("Authorization"), " good") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte(`{"id": 1, "login": "admin"}`))
	}))
	defer server.Close()
	instance := func(path, secret string) *v1alpha1.ForgejoInstance {
		return &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Spec: v1alpha1.ForgejoInstanceSpec{
			URL: server.URL + path, TokenSecretRef: v1alpha1.SecretKeyReference{Namespace: "fleet", Name: secret},
		}}
	}
	secret := func(token string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: token}, Data: map[string][]byte{"token": []byte(token)}}
	}
	for name, c := range map[string]struct {
		ready   metav1.ConditionStatus
		next    *v1alpha1.ForgejoInstance
		refused bool
	}{
		"another token that works": {metav1.ConditionTrue, instance("", "good"), false},
		"no change":                {metav1.ConditionTrue, instance("", "present"), false},
		"a Secret that is missing": {metav1.ConditionTrue, instance("", "typo"), true},
		"a token that is rejected": {metav1.ConditionTrue, instance("", "revoked"), true},
		"a wrong address":          {metav1.ConditionTrue, instance("/typo", "good"), true},
		"an instance that is down": {metav1.ConditionFalse, instance("", "typo"), false},
	} {
		present := instance("", "present")
		present.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: c.ready}}
		kube := fake.NewClientBuilder().WithScheme(operator.Scheme()).WithObjects(present, secret("good"), secret("revoked")).Build()
		if err := operator.CheckNewConnection(t.Context(), kube, c.next, doctor.SignIn); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
