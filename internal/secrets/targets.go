package secrets

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	KeyKnownHosts   = "known_hosts"
	KeyName         = "name"
	KeyUUID         = "uuid"
)

const (
	labelManagedBy, managedBy = "app.kubernetes.io/managed-by", "forgefleet"
	annotationOwner           = "forgefleet.io/owner"
	annotationIssue           = "forgefleet.io/issue"
	// These list what the target has added, so that it can be taken out again.
	annotationKeys, annotationLabels = "forgefleet.io/keys", "forgefleet.io/labels"
)

// An Owner is a resource that writes Secrets. It has no UID, and the Secrets have no owner
// reference: they must outlive an orphaning, and be found again after a restore from a backup.
type Owner struct {
	Kind, Namespace, Name string
	Layout                Layout
}

func (o Owner) String() string { return o.Kind + "/" + o.Name }

// Content is what the operator keeps in a Secret. Other keys are left alone.
type Content struct {
	Data map[string]string
	// Optional keys give way to a template, and to a key that somebody else has added.
	Optional map[string]string
	// Issue tells one credential from another where the server cannot.
	Issue string
}

// Targets are one resource's Secrets, as they were when they were opened.
type Targets struct {
	kube  client.Client
	owner Owner
	// A wanted Secret that does not exist has no resourceVersion.
	wanted, former []*corev1.Secret
	specs          map[string]v1alpha1.SecretTarget // by name
}

// Open reads the Secrets that are wanted, which must be the owner's if they exist, and
// those that it wrote before and wants no longer.
func Open(ctx context.Context, kube client.Client, owner Owner, targets []v1alpha1.SecretTarget, written []v1alpha1.SecretName) (*Targets, error) {
	t := &Targets{kube: kube, owner: owner, specs: map[string]v1alpha1.SecretTarget{}}
	var wanted []v1alpha1.SecretName
	for _, target := range targets {
		wanted, t.specs[string(target.Name)] = append(wanted, target.Name), target
	}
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
	return len(t.former) == 0 && !slices.ContainsFunc(t.wanted, func(secret *corev1.Secret) bool { return !t.holds(secret, content) })
}

func (t *Targets) holds(secret *corev1.Secret, content Content) bool {
	filled := secret.DeepCopy()
	return secret.ResourceVersion != "" && t.fill(filled, content) == nil &&
		maps.EqualFunc(filled.Data, secret.Data, bytes.Equal) && maps.Equal(filled.Labels, secret.Labels) && maps.Equal(filled.Annotations, secret.Annotations)
}

// Try finds out, by a dry run, whether a new credential could be stored. One that cannot should not be issued.
func (t *Targets) Try(ctx context.Context, layout Layout) error {
	for _, secret := range t.wanted {
		if err := t.put(ctx, client.NewDryRunClient(t.kube), secret.DeepCopy(), Content{Data: layout.trial()}); err != nil {
			return err
		}
	}
	return nil
}

// Write stores the content in the wanted Secrets, and only then takes it out of the former ones.
func (t *Targets) Write(ctx context.Context, content Content) error {
	for _, secret := range t.wanted {
		if !t.holds(secret, content) {
			if err := t.put(ctx, t.kube, secret, content); err != nil {
				return err
			}
		}
	}
	for _, secret := range t.former {
		if err := t.vacate(ctx, secret); err != nil {
			return err
		}
	}
	t.former = nil
	return nil
}

// Readable returns the names of the Secrets that resources may read, or will be able to once they are written.
func (t *Targets) Readable() (names []string) {
	for _, secret := range slices.Concat(t.wanted, t.former) {
		if secret.Labels[v1alpha1.LabelCredential] == "true" || t.specs[secret.Name].Labels[v1alpha1.LabelCredential] == "true" {
			names = append(names, secret.Name)
		}
	}
	return names
}

// GiveTo makes the Secrets that exist those of another resource in the namespace.
func (t *Targets) GiveTo(ctx context.Context, heir Owner) error {
	for _, secret := range slices.Concat(t.wanted, t.former) {
		if secret.ResourceVersion == "" {
			continue
		}
		secret.Annotations[annotationOwner] = heir.String()
		if err := t.kube.Update(ctx, secret); err != nil {
			return explain(secret, "written", err)
		}
	}
	return nil
}

// fill makes a Secret what the content and its target ask for.
func (t *Targets) fill(secret *corev1.Secret, content Content) error {
	spec, name := t.specs[secret.Name], client.ObjectKeyFromObject(secret)
	if wanted := corev1.SecretType(spec.Type); secret.ResourceVersion == "" {
		secret.Type = wanted
	} else if wanted != "" && wanted != secret.Type {
		return &Error{name, "has the type " + string(secret.Type) + ", which cannot be changed; give the target another name, and the credential moves there"}
	}
	rendered, err := render(spec.Templates, content.Data)
	if err != nil {
		return &Error{name, "cannot be filled: " + err.Error()}
	}

	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	labels := maps.Clone(spec.Labels)
	strip(secret, t.owner.Layout)
	for _, key := range slices.Sorted(maps.Keys(rendered)) {
		if _, theirs := secret.Data[key]; theirs {
			return &Error{name, "has a key " + key + " that somebody else added, and which is never overwritten; give the template another key"}
		}
	}
	for key, value := range content.Optional {
		_, theirs := secret.Data[key]
		if _, templated := rendered[key]; !theirs && !templated {
			rendered[key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value, theirs := secret.Labels[key]; theirs && value != string(labels[key]) {
			return &Error{name, "has a label " + key + " that somebody else added, and which is never overwritten; take it out of spec.secretTargets"}
		} else if theirs {
			delete(labels, key)
		}
	}
	for _, data := range []map[string]string{content.Data, rendered} {
		for key, value := range data {
			secret.Data[key] = []byte(value)
		}
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, key, string(value))
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, labelManagedBy, managedBy)
	for key, value := range map[string]string{
		annotationOwner: t.owner.String(), annotationIssue: content.Issue,
		annotationKeys: strings.Join(slices.Sorted(maps.Keys(rendered)), " "), annotationLabels: strings.Join(slices.Sorted(maps.Keys(labels)), " "),
	} {
		if delete(secret.Annotations, key); value != "" {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
		}
	}
	return nil
}

func (t *Targets) put(ctx context.Context, kube client.Writer, secret *corev1.Secret, content Content) error {
	if err := t.fill(secret, content); err != nil {
		return err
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
		return &Error{key, fmt.Sprintf("cannot be %s (%s); check its name, that it has the keys which its type needs, that it is not immutable, "+
			"the namespace's quota and admission policies, and the operator's permissions, which a RoleBinding to the ClusterRole forgefleet-secrets gives", action, apierrors.ReasonForError(err))}
	default:
		return fmt.Errorf("the Secret %s was not %s: %w", key, action, err)
	}
}
