package secrets

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// The keys of written Secrets.
const (
	KeyURL          = "url"
	KeyUsername     = "username"
	KeyPassword     = "password"
	KeyToken        = "token"
	KeyClientID     = "client-id"
	KeyClientSecret = "client-secret"
	KeyPrivateKey   = corev1.SSHAuthPrivateKey
	KeyPublicKey    = "ssh-publickey"
)

const (
	labelManagedBy, managedBy = "app.kubernetes.io/managed-by", "forgefleet"
	annotationOwner           = "forgefleet.io/owner"
	annotationIssue           = "forgefleet.io/issue"
)

// An Owner is a resource that writes Secrets. It has no UID, and the Secrets have no owner
// reference: they must outlive an orphaning, and be found again after a restore from a backup.
type Owner struct{ Kind, Namespace, Name string }

func (o Owner) String() string { return o.Kind + "/" + o.Name }

// Content is what the operator keeps in a Secret. Other keys are left alone.
type Content struct {
	Data map[string]string
	// Issue tells one credential from another where the server cannot.
	Issue string
}

// Targets are one resource's Secrets, as they were when they were opened.
type Targets struct {
	kube  client.Client
	owner Owner
	// A wanted Secret that does not exist has no resourceVersion.
	wanted, former []*corev1.Secret
}

// Open reads the Secrets that are wanted, which must be the owner's if they exist, and
// those that it wrote before and wants no longer.
func Open(ctx context.Context, kube client.Client, owner Owner, wanted, written []v1alpha1.SecretName) (*Targets, error) {
	t := &Targets{kube: kube, owner: owner}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, written)))) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: string(name)}}
		if err := kube.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
			return nil, explain(secret, "read", err)
		}
		ours := secret.Annotations[annotationOwner] == owner.String()
		switch isWanted := slices.Contains(wanted, name); {
		case isWanted && (ours || secret.ResourceVersion == ""):
			t.wanted = append(t.wanted, secret)
		case isWanted:
			return nil, &Error{client.ObjectKeyFromObject(secret), "was not made for this resource and is never overwritten; delete it, or name another in spec.secretTargets"}
		case ours:
			t.former = append(t.former, secret)
		}
	}
	return t, nil
}

// Find returns the first content that matches.
func (t *Targets) Find(matches func(Content) bool) (Content, bool) {
	for _, secret := range slices.Concat(t.wanted, t.former) {
		content := Content{Data: map[string]string{}, Issue: secret.Annotations[annotationIssue]}
		for key, value := range secret.Data {
			content.Data[key] = string(value)
		}
		if secret.ResourceVersion != "" && matches(content) {
			return content, true
		}
	}
	return Content{}, false
}

// Hold reports whether Write would have nothing to do.
func (t *Targets) Hold(content Content) bool {
	return len(t.former) == 0 && !slices.ContainsFunc(t.wanted, func(secret *corev1.Secret) bool { return !holds(secret, content) })
}

func holds(secret *corev1.Secret, content Content) bool {
	for key, value := range content.Data {
		if string(secret.Data[key]) != value {
			return false
		}
	}
	return secret.ResourceVersion != "" && secret.Annotations[annotationIssue] == content.Issue
}

// Try finds out, by a dry run, whether a new credential under the key could be stored. One
// that cannot should not be issued.
func (t *Targets) Try(ctx context.Context, key string) error {
	for _, secret := range t.wanted {
		if err := t.put(ctx, client.NewDryRunClient(t.kube), secret.DeepCopy(), Content{Data: map[string]string{key: "trial"}}); err != nil {
			return err
		}
	}
	return nil
}

// Write stores the content in the wanted Secrets, and only then deletes the former ones.
func (t *Targets) Write(ctx context.Context, content Content) error {
	for _, secret := range t.wanted {
		if !holds(secret, content) {
			if err := t.put(ctx, t.kube, secret, content); err != nil {
				return err
			}
		}
	}
	for _, secret := range t.former {
		if err := t.kube.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}); client.IgnoreNotFound(err) != nil {
			return explain(secret, "deleted", err)
		}
	}
	t.former = nil
	return nil
}

// Remove deletes those of the Secrets that are the owner's.
func Remove(ctx context.Context, kube client.Client, owner Owner, names []v1alpha1.SecretName) error {
	t, err := Open(ctx, kube, owner, nil, names)
	if err != nil {
		return err
	}
	return t.Write(ctx, Content{})
}

func (t *Targets) put(ctx context.Context, kube client.Writer, secret *corev1.Secret, content Content) error {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, labelManagedBy, managedBy)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationOwner, t.owner.String())
	if delete(secret.Annotations, annotationIssue); content.Issue != "" {
		secret.Annotations[annotationIssue] = content.Issue
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range content.Data {
		secret.Data[key] = []byte(value)
	}
	if secret.ResourceVersion == "" {
		return explain(secret, "written", kube.Create(ctx, secret))
	}
	return explain(secret, "written", kube.Update(ctx, secret))
}

// explain leaves out the API server's own words, in which an admission policy may quote the data.
func explain(secret *corev1.Secret, action string, err error) error {
	switch key := client.ObjectKeyFromObject(secret); {
	case err == nil:
		return nil
	case len(key.Name) > validation.DNS1123SubdomainMaxLength:
		return &Error{key, "has too long a name; choose a shorter one in spec.secretTargets"}
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		return &Error{key, fmt.Sprintf("cannot be %s (%s); check its name, that it is not immutable, "+
			"the namespace's quota and admission policies, and the operator's permissions", action, apierrors.ReasonForError(err))}
	default:
		return fmt.Errorf("the Secret %s was not %s: %w", key, action, err)
	}
}
