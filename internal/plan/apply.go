package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/admission"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/reconcile"
)

// An applied is a document of a kind that matters, with its object as it is in the world.
type applied struct {
	manifest.Document
	obj client.Object
	// given is the object with its spec as the document has it.
	given client.Object
	// was is the cluster's, base the base's, and predecessor the resource that hands its object to this one. Each may be nil.
	was, base, predecessor client.Object
	// unchanged means that it is as in the base. deleted means that it is taken out of the cluster, and may have no document.
	unchanged, deleted bool

	// outlook is what an unchanged resource depended on before the change.
	outlook string
	// denied is what the admission webhook has against it, and unseen are notes on references that were not followed.
	denied string
	unseen []string
	// recorded has the status from before any preview, each of which changes that. Only a plan that cannot see everything has it.
	recorded *operator.Resource
	// preview is nil while it has not been compared.
	preview *preview.Preview
}

func keyOf(kind string, obj client.Object) string {
	return kind + " " + strings.TrimPrefix(client.ObjectKeyFromObject(obj).String(), "/")
}

func (a *applied) key() string { return keyOf(a.Kind, a.obj) }

func matters(document manifest.Document) bool {
	return document.Group == v1alpha1.GroupVersion.Group || document.Group == "" && (document.Kind == "Secret" || document.Kind == "Namespace")
}

// place gives the object the namespace that kubectl would.
func (p *planner) place(kind string, obj client.Object) {
	if obj.SetNamespace(cmp.Or(obj.GetNamespace(), p.Namespace)); kind == "Namespace" || operator.IsClusterScoped(kind) {
		obj.SetNamespace("")
	}
}

// decode leaves out the other kinds. Of two documents for one object the later counts, as it does for kubectl.
func (p *planner) decode(documents []manifest.Document) (all []*applied, _ error) {
	var errs []error
	seen := map[string]*applied{}
	for _, document := range documents {
		if !matters(document) {
			if p.result.Ignored++; slices.Contains(operator.Kinds(), document.Kind) {
				p.warn(document.Errorf("apiVersion", "is not %s, so this is ignored", v1alpha1.GroupVersion).Error())
			}
			continue
		}
		obj, err := document.Decode(p.world.scheme)
		if errs = append(errs, err); err != nil {
			continue
		}
		p.place(document.Kind, obj)
		key := keyOf(document.Kind, obj)
		if first := seen[key]; first != nil {
			p.warn(document.Errorf("", "takes the place of the one at %s:%d", first.File, first.Line("")).Error())
			first.Document, first.obj = document, obj
			continue
		}
		seen[key] = &applied{Document: document, obj: obj}
		all = append(all, seen[key])
	}
	return all, errors.Join(errs...)
}

// apply puts the object into the world, with what the cluster's has besides its spec.
func (p *planner) apply(ctx context.Context, a *applied) error {
	if secret, ok := a.obj.(*corev1.Secret); ok {
		return p.applySecret(ctx, secret, a.unchanged)
	}
	kind := p.world.of(a.Kind)
	if was, ok := kind.stored(client.ObjectKeyFromObject(a.obj)); ok && a.unchanged && !resource.IsMalformed(was) {
		a.obj, a.given, a.was = was, was, was
		return nil
	}
	a.given = a.obj
	a.obj.SetUID(uuid.NewUUID())
	a.obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	a.obj.SetGeneration(1)
	a.obj.SetResourceVersion("")
	if was, ok := kind.stored(client.ObjectKeyFromObject(a.obj)); ok {
		a.was = was
		inherit(a.obj, was)
		if err := p.correct(a); err != nil {
			return err
		}
	}
	kind.put(a.obj)
	if a.Kind == "Namespace" {
		a.obj.SetLabels(labels.Merge(a.obj.GetLabels(), labels.Set{corev1.LabelMetadataName: a.obj.GetName()}))
		return nil
	}
	if a.unchanged || a.was != nil && a.obj.GetGeneration() == a.was.GetGeneration() {
		return nil
	}
	if a.Kind == resource.PolicyKind || a.Kind == resource.InstanceKind {
		p.warn(a.Errorf("", "is new or changed, and what that does to resources outside these manifests is not shown").Error())
		p.noteTenancy(a, a.before(), a.obj)
	}
	return p.dryRun(ctx, a)
}

func (p *planner) applySecret(ctx context.Context, secret *corev1.Secret, unchanged bool) error {
	if !unchanged {
		p.changedSecrets[client.ObjectKeyFromObject(secret)] = true
	} else if p.Cluster != nil {
		return nil // It is read if a comparison needs it.
	}
	merged := &corev1.Secret{}
	if p.Cluster != nil {
		// What cannot be read is taken not to exist.
		_ = p.Cluster.Get(ctx, client.ObjectKeyFromObject(secret), merged)
	}
	merged.Namespace, merged.Name, merged.Type, merged.ResourceVersion = secret.Namespace, secret.Name, secret.Type, "applied"
	mergeMetadata(secret, merged)
	merged.Labels, merged.Annotations = secret.Labels, secret.Annotations
	if merged.Data == nil {
		merged.Data = map[string][]byte{}
	}
	maps.Copy(merged.Data, secret.Data)
	for key, value := range secret.StringData {
		merged.Data[key] = []byte(value)
	}
	p.world.of("Secret").put(merged)
	return context.Cause(ctx)
}

type parts struct {
	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

func partsOf(obj client.Object) (of parts) {
	data, _ := json.Marshal(obj) // It is plain data.
	_ = json.Unmarshal(data, &of)
	return of
}

func inheritStatus(obj, was client.Object) {
	status, _ := json.Marshal(parts{Status: partsOf(was).Status})
	_ = json.Unmarshal(status, obj)
}

func inherit(obj, was client.Object) {
	inheritStatus(obj, was)
	// A status counts only for the resource that earned it, which these two tell.
	obj.SetUID(was.GetUID())
	obj.SetCreationTimestamp(was.GetCreationTimestamp())
	obj.SetResourceVersion(was.GetResourceVersion())
	obj.SetFinalizers(was.GetFinalizers())
	obj.SetDeletionTimestamp(was.GetDeletionTimestamp())
	mergeMetadata(obj, was)
	if obj.SetGeneration(was.GetGeneration()); string(partsOf(obj).Spec) != string(partsOf(was).Spec) {
		obj.SetGeneration(was.GetGeneration() + 1)
	}
}

// mergeMetadata keeps the labels and annotations of the cluster's object, but for those that an earlier apply put there.
func mergeMetadata(obj, was client.Object) {
	keptLabels, keptAnnotations := maps.Clone(was.GetLabels()), maps.Clone(was.GetAnnotations())
	var last metav1.PartialObjectMetadata
	_ = json.Unmarshal([]byte(keptAnnotations[corev1.LastAppliedConfigAnnotation]), &last) // Without it nothing is dropped.
	for _, entry := range was.GetManagedFields() {
		var owned struct {
			Metadata struct {
				Labels      map[string]struct{} `json:"f:labels"`
				Annotations map[string]struct{} `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if fields, err := json.Marshal(entry.FieldsV1); err == nil && entry.Operation == metav1.ManagedFieldsOperationApply && json.Unmarshal(fields, &owned) == nil {
			maps.DeleteFunc(keptLabels, func(key, _ string) bool { _, ok := owned.Metadata.Labels["f:"+key]; return ok })
			maps.DeleteFunc(keptAnnotations, func(key, _ string) bool { _, ok := owned.Metadata.Annotations["f:"+key]; return ok })
		}
	}
	maps.DeleteFunc(keptLabels, func(key, _ string) bool { return metav1.HasLabel(last.ObjectMeta, key) })
	maps.DeleteFunc(keptAnnotations, func(key, _ string) bool { return metav1.HasAnnotation(last.ObjectMeta, key) })
	obj.SetLabels(labels.Merge(keptLabels, obj.GetLabels()))
	obj.SetAnnotations(labels.Merge(keptAnnotations, obj.GetAnnotations()))
}

// quotedValue is how the API server's messages begin. A value that was refused may be a misplaced credential.
var quotedValue = regexp.MustCompile(`^Invalid value: ("(\\.|[^"\\])*"|\{.*\}|[^:]*): `)

// dryRun has the API server check the rules that only it can, such as which fields cannot be changed.
func (p *planner) dryRun(ctx context.Context, a *applied) (err error) {
	if p.Cluster == nil {
		return nil
	}
	trial := a.obj.DeepCopyObject().(client.Object)
	if a.was != nil {
		err = p.Cluster.Patch(ctx, trial, client.MergeFrom(a.was), client.DryRunAll, reconcile.AllowMalformed)
	} else if err = p.Cluster.Create(ctx, trial, client.DryRunAll); apierrors.IsNotFound(err) {
		if _, comes := p.world.of("Namespace").Get(client.ObjectKey{Name: trial.GetNamespace()}); !comes {
			return a.Errorf("metadata.namespace", "namespace %s is neither in the cluster nor among the manifests; create it", trial.GetNamespace())
		}
		trial.SetNamespace(metav1.NamespaceDefault)
		err = client.IgnoreAlreadyExists(p.Cluster.Create(ctx, trial, client.DryRunAll))
	}

	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return nil
	case ok && admission.DenialIn(status.Error()) != "":
		// The webhook does not know the policies among the manifests, so it counts only if the preview cannot judge.
		a.denied = admission.DenialIn(status.Error())
		return nil
	case apierrors.IsForbidden(err):
		p.warn("the API server refused a dry run of some resources, so its rules across fields were not checked for those; that takes the right to apply them")
		return nil
	case !apierrors.IsInvalid(err) || !ok || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0:
		return a.Errorf("", "the dry run failed: %v", err)
	}
	var errs []error
	for _, cause := range status.ErrStatus.Details.Causes {
		if cause.Field != "<nil>" || len(status.ErrStatus.Details.Causes) == 1 {
			errs = append(errs, a.Errorf(strings.TrimPrefix(cause.Field, "<nil>"), "%s", quotedValue.ReplaceAllString(cause.Message, "")))
		}
	}
	return errors.Join(errs...)
}
