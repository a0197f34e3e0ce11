package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/record"

	"github.com/forgefleet/forgefleet/shard/member"
)

// Defaults for [Options].
const (
	DefaultShards       = 32
	DefaultWorkers      = 16
	DefaultResyncPeriod = 5 * time.Minute
)

// Options configure a [Fleet].
type Options struct {
	// Scheme must know every registered kind.
	Scheme *runtime.Scheme
	// Namespace holds the fleet's Leases. It is required.
	Namespace string
	// Namespaces, if set, are the only ones whose objects the fleet watches, so that it needs no rights in others.
	// Each has lists and watches of its own. Cluster-scoped kinds are not affected. All replicas must have the same.
	Namespaces []string
	// SlotLabel is the key of the label that holds an object's slot. It defaults to [SlotLabel].
	// Fleets that watch the same kind need different labels, and all replicas of a fleet need the same.
	SlotLabel string
	// Member names the fleet and sets the Lease timings. Its Report and Logger are ignored.
	Member member.Options
	// Shards is the number of shards, until [Fleet.SetShards] changes it.
	Shards int
	// Workers is how many reconciles this replica runs at once in each [Kind.Lane].
	Workers int
	// ResyncPeriod is how often an unchanged object is reconciled, unless [Kind.Period] overrides it.
	ResyncPeriod time.Duration
	// Parts name the parts of the resync that a [Check] can belong to. The checks of an earlier part go first.
	Parts []string
	// DrainTimeout bounds the handover at shutdown. It defaults to 25 seconds.
	DrainTimeout time.Duration
	// Recorder, if set, gets an Event for each object that cannot be decoded.
	Recorder record.EventRecorder
	// Logger defaults to none. Reconcilers find it in their context.
	Logger logr.Logger
}

func (o Options) withDefaults() Options {
	o.Namespaces = slices.Compact(slices.Sorted(slices.Values(o.Namespaces)))
	o.SlotLabel = cmp.Or(o.SlotLabel, SlotLabel)
	o.Shards = cmp.Or(o.Shards, DefaultShards)
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	o.ResyncPeriod = cmp.Or(o.ResyncPeriod, DefaultResyncPeriod)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, 25*time.Second)
	return o
}

func (o Options) validate() error {
	switch {
	case o.Scheme == nil || o.Namespace == "":
		return errors.New("a fleet needs a Scheme and a Namespace")
	case o.Workers < 0 || o.ResyncPeriod < 0:
		return errors.New("a fleet's Workers and ResyncPeriod cannot be negative")
	}
	if problems := validation.IsQualifiedName(o.SlotLabel); len(problems) > 0 {
		return fmt.Errorf("the SlotLabel %q cannot be the key of a label: %s", o.SlotLabel, strings.Join(problems, "; "))
	}
	for _, namespace := range o.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q in Namespaces is not the name of a namespace; leave Namespaces empty to watch all", namespace)
		}
	}
	return nil
}
