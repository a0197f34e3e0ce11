package reconcile

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// isChild reports whether the kind's objects live in their owners' shards. Such an object has an entry only while it is being labelled.
func (k *kind) isChild() bool { return k.plain != nil && k.plain.isChild }

// ownerOf returns the object's controller, if that is of a kind that owns this one. The object may be nil.
func (k *kind) ownerOf(obj client.Object) (objectID, bool) {
	if k.plain == nil || obj == nil {
		return objectID{}, false
	}
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return objectID{}, false
	}
	named := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	i := slices.IndexFunc(k.plain.owners, func(owner *kind) bool { return owner.mapping.GroupVersionKind.GroupKind() == named })
	if i < 0 {
		return objectID{}, false
	}
	owner := objectID{k.plain.owners[i], types.NamespacedName{Name: ref.Name}}
	if owner.kind.namespaced() {
		owner.key.Namespace = obj.GetNamespace()
	}
	return owner, true
}

// indexKey is that of the object's children in indexOwner.
func (id objectID) indexKey() string { return id.kind.ownLane + "/" + id.key.String() }

func (k *kind) ownerNames(obj client.Object) []string {
	if owner, ok := k.ownerOf(obj); ok {
		return []string{owner.indexKey()}
	}
	return nil
}

func (k *kind) namespaceOfChild(obj client.Object) []string {
	if !k.isChild() {
		return nil
	}
	return []string{obj.GetNamespace()}
}

// wakeOwners takes an object before and after a change, which may have given it another owner. Either may be nil.
func (f *Fleet) wakeOwners(k *kind, was, is client.Object) {
	former, hadOwner := k.ownerOf(was)
	present, hasOwner := k.ownerOf(is)
	wake := func(owner objectID) { f.eachShardOf(owner.kind, owner.key, func(s *loadedShard) { s.wake(owner) }) }
	if hasOwner {
		wake(present)
	}
	if hadOwner && former != present {
		wake(former)
	}
}
