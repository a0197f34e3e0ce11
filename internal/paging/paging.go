// Package paging lists Kubernetes objects a page at a time.
package paging

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/reconcile"
)

// Each visits the pages of a list, which are the visitor's to keep. The empty list only gives their type.
// A malformed resource comes as a placeholder; see [reconcile.AllowMalformed].
func Each[L client.ObjectList](ctx context.Context, kube client.Reader, empty L, size int64, visit func(L) error, opts ...client.ListOption) error {
	for next := ""; ; {
		page := empty.DeepCopyObject().(L)
		if err := kube.List(ctx, page, append(slices.Clip(opts), client.Limit(size), client.Continue(next), reconcile.AllowMalformed)...); err != nil {
			return err
		}
		next = page.GetContinue()
		if err := visit(page); err != nil || next == "" {
			return err
		}
	}
}
