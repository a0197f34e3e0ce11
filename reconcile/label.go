package reconcile

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/ring"
)

// SlotLabel holds an object's slot, in decimal, unless [Options.SlotLabel] names another label.
const SlotLabel = "forgefleet.io/slot"

func (k *kind) slotOf(obj client.Object) int {
	key := client.ObjectKeyFromObject(obj)
	if k.isChild() {
		if owner, ok := k.ownerOf(obj); ok {
			key = owner.key
		}
	}
	if k.key == nil {
		return ring.Slot(key.Namespace, key.Name)
	}
	if malformed(obj) == nil {
		key = k.key(obj)
	} else if slot := labelledSlot(obj, k.slotLabel); slot >= 0 && slot < ring.Slots {
		// Kind.Key cannot read a malformed object, so the object keeps the slot in its label.
		return slot
	}
	return ring.Slot(key.Namespace, key.Name)
}

// inSlots returns a label selector for the kind's objects in the shards; the operator is "in" or "notin".
func (k *kind) inSlots(operator string, shards ...ring.Shard) string {
	var slots []string
	for slot := range ring.Slots {
		if slices.ContainsFunc(shards, func(s ring.Shard) bool { return s.Contains(slot) }) {
			slots = append(slots, strconv.Itoa(slot))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s),%s", k.slotLabel, operator, strings.Join(slots, ","), k.selector), ",")
}

// selects reports whether the kind's Selector matches the object. An object that is only metadata
// always matches: the cache drops its labels, but the watch has already applied the Selector.
func (k *kind) selects(obj client.Object) bool {
	_, metadataOnly := obj.(*metav1.PartialObjectMetadata)
	return metadataOnly || k.selector.Matches(labels.Set(obj.GetLabels()))
}

// labelFor returns the value that the object's label should have, or "" for an object of a child kind that has no owner in the fleet.
func (k *kind) labelFor(obj client.Object) string {
	if _, owned := k.ownerOf(obj); k.isChild() && !owned {
		return ""
	}
	return strconv.Itoa(k.slotOf(obj))
}

// needsLabelling reports whether the object lacks the correct label or the kind's finalizer.
func (k *kind) needsLabelling(obj client.Object) bool {
	return obj.GetLabels()[k.slotLabel] != k.labelFor(obj) || k.lacksFinalizer(obj)
}

func (k *kind) lacksFinalizer(obj client.Object) bool {
	return k.finalizer != "" && obj.GetDeletionTimestamp() == nil && !slices.Contains(obj.GetFinalizers(), k.finalizer)
}

// mustFinalize reports whether a malformed object goes to the reconciler all the same.
func (k *kind) mustFinalize(obj client.Object) bool {
	return k.finalizesMalformed && obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), k.finalizer)
}

// fightAfter is how often an object may need its label within a minute of the last time before that is logged.
const fightAfter = 5

// noteLabelling reports a fight with another writer, which would otherwise be a silent loop.
func (f *Fleet) noteLabelling(ctx context.Context, obj client.Object) {
	known, _ := f.labellings.Get(obj.GetUID())
	times, _ := known.(int)
	f.labellings.Add(obj.GetUID(), times+1, time.Minute)
	if times+1 == fightAfter {
		logr.FromContextOrDiscard(ctx).Error(nil, "Something keeps removing or changing this object's slot label; have it keep the labels that it did not set", "label", f.opts.SlotLabel)
	}
}

// label writes the slot and the finalizer in one patch, and returns the whole object.
func (k *kind) label(ctx context.Context, c client.Client, obj client.Object) (client.Object, error) {
	key := client.ObjectKeyFromObject(obj)
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion,omitempty"`
			// A nil value removes the label.
			Labels     map[string]*string `json:"labels"`
			Finalizers []string           `json:"finalizers,omitempty"`
		} `json:"metadata"`
	}
	patch.Metadata.Labels = map[string]*string{k.slotLabel: nil}
	if slot := k.labelFor(obj); slot != "" {
		patch.Metadata.Labels[k.slotLabel] = &slot
	}
	if k.lacksFinalizer(obj) {
		// A merge patch replaces the whole list, so it must apply to the version it was read from.
		patch.Metadata.ResourceVersion = obj.GetResourceVersion()
		patch.Metadata.Finalizers = append(slices.Clone(obj.GetFinalizers()), k.finalizer)
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	labelled := k.emptyWithKey(key)
	if err := c.Patch(ctx, labelled, client.RawPatch(types.MergePatchType, data), AllowMalformed); err != nil {
		return nil, fmt.Errorf("labelling the object: %w", err)
	}
	return labelled, nil
}

func (k *kind) emptyWithKey(key types.NamespacedName) client.Object {
	obj := k.empty.DeepCopyObject().(client.Object)
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return obj
}
