// Package leases keeps Leases in memory, for the examples of the packages that use them.
package leases

import (
	"context"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	clienttesting "k8s.io/client-go/testing"
)

// InMemory returns a client that is good for one member: it detects no conflicts, and cannot watch.
func InMemory() coordinationclient.LeaseInterface {
	api, version := &clienttesting.Fake{}, 0
	api.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok {
			version++
			lease := write.GetObject().(*coordinationv1.Lease)
			lease.UID, lease.ResourceVersion = types.UID(lease.Name), strconv.Itoa(version)
		}
		return false, nil, nil
	})
	api.AddReactor("*", "*", clienttesting.ObjectReaction(clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder())))
	return (&fake.FakeCoordinationV1{Fake: api}).Leases("default")
}

// FirstInstall is a member.History in which no Lease has ever existed, so that a member starts without a wait.
type FirstInstall struct{}

// Longest returns zero.
func (FirstInstall) Longest(context.Context, string) (time.Duration, error) { return 0, nil }

// Remember stores nothing.
func (FirstInstall) Remember(context.Context, string, time.Duration) error { return nil }
