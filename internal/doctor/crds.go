package doctor

import (
	"context"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/operator"
)

func (e *examination) checkCRDs(ctx context.Context) error {
	var missing, outdated, going []string
	for _, wanted := range crds.Definitions() {
		var has apiextensionsv1.CustomResourceDefinition
		switch err := e.kube.Get(ctx, client.ObjectKeyFromObject(wanted), &has); {
		case apierrors.IsNotFound(err):
			missing = append(missing, wanted.Name)
		case err != nil:
			return err
		case has.DeletionTimestamp != nil:
			going = append(going, wanted.Name)
		default:
			if lacks := lackOf(&has, &wanted.Spec.Versions[0]); lacks != "" {
				outdated = append(outdated, wanted.Name+" lacks "+lacks)
			}
		}
	}
	if len(missing) > 0 {
		e.report("CRDs are missing, so no replica can start", "run: "+operator.InstallCRDs, missing...)
	}
	if len(outdated) > 0 {
		e.report("CRDs are older than this command, and the API server drops the fields that they lack",
			"if the operator is this release too, run: "+operator.InstallCRDs, outdated...)
	}
	if len(going) > 0 {
		e.report("CRDs are being deleted", "if no replica is left to let their resources go, run forgefleet release; to go on using them, install them again afterwards", going...)
	}
	return nil
}

// lackOf names the first thing that the definition lacks of a version. One that has more is newer, which does no harm.
func lackOf(has *apiextensionsv1.CustomResourceDefinition, wanted *apiextensionsv1.CustomResourceDefinitionVersion) string {
	i := slices.IndexFunc(has.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == wanted.Name && v.Served })
	if i < 0 {
		return "the version " + wanted.Name
	}
	version := &has.Spec.Versions[i]
	if version.Subresources == nil || version.Subresources.Status == nil {
		return "the status subresource"
	}
	for _, field := range wanted.SelectableFields {
		if !slices.Contains(version.SelectableFields, field) {
			return "the selectable field " + field.JSONPath + ", which needs Kubernetes 1.32"
		}
	}
	return missingField("", version.Schema.OpenAPIV3Schema, wanted.Schema.OpenAPIV3Schema)
}

func missingField(path string, has, wanted *apiextensionsv1.JSONSchemaProps) string {
	if wanted.Items != nil && has.Items != nil {
		return missingField(path, has.Items.Schema, wanted.Items.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		property, ok := has.Properties[name]
		if !ok {
			return path + "." + name
		}
		if missing := missingField(path+"."+name, &property, new(wanted.Properties[name])); missing != "" {
			return missing
		}
	}
	return ""
}
