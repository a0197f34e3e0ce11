package reconcile

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// NewInMemory is New for the examples. Its API server has only ConfigMaps and Leases, and cannot serve metadata alone.
func NewInMemory() *Fleet {
	api := newFakeAPI()
	config := &rest.Config{Host: "http://api.invalid", Transport: roundTripper((&team{api: api}).serve), QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	f, err := New(config, Options{Scheme: scheme.Scheme, Namespace: leaseNamespace, Shards: 2, Member: testMember})
	if err != nil {
		panic(err)
	}
	f.client = api
	return f
}
