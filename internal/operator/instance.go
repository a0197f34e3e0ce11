package operator

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// applyInstance stands in for the chart, which cannot render a resource in the release that installs its CRD.
// The spec stays JSON, so that the API server refuses unknown fields, and only the fields that it has are taken over.
func applyInstance(ctx context.Context, kube client.Client, spec string) error {
	if spec == "" {
		return nil
	}
	instance := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	instance.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ForgejoInstance"))
	manifest, err := json.Marshal(struct {
		*metav1.PartialObjectMetadata
		Spec json.RawMessage `json:"spec"`
	}{instance, json.RawMessage(spec)})
	if err == nil {
		err = kube.Patch(ctx, instance, client.RawPatch(types.ApplyPatchType, manifest), client.FieldOwner("forgefleet-instance-spec"), client.ForceOwnership)
	}
	if err != nil {
		return fmt.Errorf("applying the chart's value instance (--instance-spec) to ForgejoInstance default: %w", err)
	}
	return nil
}
