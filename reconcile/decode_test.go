package reconcile

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
)

func TestOneMalformedItemSpoilsNoList(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	decoder, err := runtime.NewClientNegotiator(newCodecs(scheme), corev1.SchemeGroupVersion).Decoder(runtime.ContentTypeJSON, nil)
	if err != nil {
		t.Fatal(err)
	}
	obj, err := runtime.Decode(decoder, []byte(`{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"resourceVersion":"7"},"items":[
		{"metadata":{"name":"bad","resourceVersion":"5"},"immutable":"perhaps"},
		{"metadata":{"name":"good"},"data":{"a":"b"}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	list := obj.(*corev1.ConfigMapList)
	if list.ResourceVersion != "7" || len(list.Items) != 2 {
		t.Fatalf("got %+v", list)
	}
	if bad := &list.Items[0]; bad.ResourceVersion != "5" || malformed(bad) == nil || !strings.Contains(malformed(bad).Error(), "immutable") {
		t.Errorf("the malformed item is %+v", bad)
	}
	if good := &list.Items[1]; malformed(good) != nil || good.Data["a"] != "b" {
		t.Errorf("the good item is %+v", good)
	}
	if _, err := runtime.Decode(decoder, []byte(`<html>`)); err == nil {
		t.Error("what is not JSON was decoded")
	}
}

func TestPeekingFindsTheSameKind(t *testing.T) {
	for _, text := range []string{
		`{"apiVersion":"forgefleet.io/v1alpha1","kind":"ForgejoTeam","spec":{"kind":"other"}}`,
		`{"apiVersion":"forgefleet.io/v1alpha1","items":[{"kind":"ForgejoTeam"}],"kind":"ForgejoTeamList"}`,
		`{"kind":"Status","apiVersion":"v1"}`,
		`{"type":"MODIFIED","object":{"apiVersion":"forgefleet.io/v1alpha1","kind":"ForgejoTeam"}}`,
	} {
		want, _ := jsonserializer.DefaultMetaFactory.Interpret([]byte(text))
		if got, err := (kindPeeker{}).Interpret([]byte(text)); err != nil || *got != *want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
