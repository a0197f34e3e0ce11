package operator

import (
	"context"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// InstallCRDs is the command that installs the CRDs.
const InstallCRDs = "forgefleet crds | kubectl apply --server-side -f -"

// preflight turns what would be an endless retry into an error that says what to do.
func preflight(ctx context.Context, kube client.Client, host, namespace string) error {
	var missing []string
	for _, kind := range Kinds() {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		switch err := kube.List(ctx, &list, client.Limit(1)); {
		case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
			missing = append(missing, kind)
		case apierrors.IsForbidden(err):
			return fmt.Errorf("%w; docs/running.md lists the permissions that a replica needs", err)
		case err != nil:
			return fmt.Errorf("cannot use the Kubernetes API server at %s; check --kubeconfig and --context: %w", host, err)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the CRDs for %s are not installed; run: %s", strings.Join(missing, ", "), InstallCRDs)
	}

	if err := kube.List(ctx, &corev1.NamespaceList{}, client.Limit(1)); err != nil {
		return fmt.Errorf("cannot list namespaces; docs/running.md lists the permissions that a replica needs: %w", err)
	}

	trial := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "trial-"}}
	switch err := kube.Create(ctx, trial, client.DryRunAll); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the namespace for the fleet's Leases does not exist; name another with --namespace, or run: kubectl create namespace %s", namespace)
	case err != nil:
		return fmt.Errorf("cannot create Leases in namespace %s; docs/running.md lists the permissions that a replica needs: %w", namespace, err)
	}
	return nil
}
