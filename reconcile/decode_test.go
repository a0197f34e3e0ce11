package reconcile

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// Servers that cannot stream a list send it whole, which the tests against a real one do not reach.
func TestOneMalformedItemSpoilsNoList(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	codecs := lenientCodecs{serializer.NewCodecFactory(scheme).WithoutConversion()}
	decoder, err := runtime.NewClientNegotiator(codecs, corev1.SchemeGroupVersion).Decoder(runtime.ContentTypeJSON, nil)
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
