package pool

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

func parse(t *testing.T, spec string) *v1alpha1.ShardPoolSpec {
	values, err := parseValues(&corev1.ConfigMap{Data: map[string]string{valuesKey: "{" + spec + "}"}})
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestOnlyChangedValuesOverwriteTheSpec(t *testing.T) {
	const every = "shards: 2, objectsPerReplica: 2, warm: 2, maxReplicas: 2, maxReconcilesPerTenant: 2, maxDegraded: 2%, unreadyGracePeriod: 2m"
	for field, value := range reflect.ValueOf(*parse(t, every)).Fields() {
		if value.IsZero() {
			t.Errorf("the test does not cover %s", field.Name)
		}
	}
	for _, tc := range []struct{ spec, applied, values, want string }{
		{"shards: 1", "shards: 1", every, every},
		{every, "shards: 1", "shards: 1", every},
		{"shards: 64, warm: 1", "shards: 32, warm: 1", "shards: 32, warm: 2", "shards: 64, warm: 2"},
		{"shards: 64, maxDegraded: 1", "shards: 32, maxDegraded: 1", "shards: 5", "shards: 5"},
		{"shards: 1, unreadyGracePeriod: 1s", "shards: 1, unreadyGracePeriod: 90m", "shards: 1, unreadyGracePeriod: 1h30m", "shards: 1, unreadyGracePeriod: 1s"},
	} {
		if diff := cmp.Diff(*parse(t, tc.want), withChanges(*parse(t, tc.spec), parse(t, tc.applied), parse(t, tc.values))); diff != "" {
			t.Errorf("%+v:\n%s", tc, diff)
		}
	}
}

func TestValuesThatAreNoSpecAreRefused(t *testing.T) {
	for _, text := range []string{"", "shards: many", "shrads: 4"} {
		if _, err := parseValues(&corev1.ConfigMap{Data: map[string]string{valuesKey: text}}); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
