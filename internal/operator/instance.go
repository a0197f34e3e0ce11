package operator

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// SignIn returns an error unless the server answers to the instance's address, token and CA.
type SignIn func(context.Context, client.Client, *v1alpha1.ForgejoInstance) error

// applyInstance stands in for the chart, which cannot render a resource in the release that installs its CRD.
// The spec stays JSON, so that the API server refuses unknown fields, and only the fields that it has are taken over.
func applyInstance(ctx context.Context, kube client.Client, spec string, signIn SignIn) error {
	if spec == "" {
		return nil
	}
	instance := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	instance.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ForgejoInstance"))
	manifest, err := json.Marshal(struct {
		*metav1.PartialObjectMetadata
		Spec json.RawMessage `json:"spec"`
	}{instance, json.RawMessage(spec)})
	apply := func(into client.Object, opts ...client.PatchOption) error {
		return kube.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, manifest), append(opts, client.FieldOwner("forgefleet-instance-spec"), client.ForceOwnership)...)
	}
	next := &v1alpha1.ForgejoInstance{ObjectMeta: instance.ObjectMeta}
	if err == nil {
		err = apply(next, client.DryRunAll)
	}
	if err == nil {
		err = checkNewConnection(ctx, kube, next, signIn)
	}
	if err == nil {
		err = apply(instance)
	}
	if err != nil {
		return fmt.Errorf("applying the chart's value instance (--instance-spec) to ForgejoInstance default: %w", err)
	}
	return nil
}

// checkNewConnection keeps one new replica with a mistyped value from taking a working instance away from all the others.
func checkNewConnection(ctx context.Context, kube client.Client, next *v1alpha1.ForgejoInstance, signIn SignIn) error {
	var present v1alpha1.ForgejoInstance
	if err := kube.Get(ctx, client.ObjectKeyFromObject(next), &present); err != nil {
		return client.IgnoreNotFound(err)
	}
	same := present.Spec.URL == next.Spec.URL && present.Spec.TokenSecretRef == next.Spec.TokenSecretRef && equality.Semantic.DeepEqual(present.Spec.TLS, next.Spec.TLS)
	if same || !meta.IsStatusConditionTrue(present.Status.Conditions, v1alpha1.ConditionReady) {
		return nil
	}
	if err := signIn(ctx, kube, next); err != nil {
		return fmt.Errorf("it is Ready and stays as it is, because the new address, token or CA does not work: %w; correct the value", err)
	}
	return nil
}
