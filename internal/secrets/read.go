// Package secrets reads the Secrets that resources name, and writes those that they own.
// It only ever gets a Secret by name.
package secrets

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// An Error is something about a Secret that its users must put right. It never quotes a value.
type Error struct {
	Secret client.ObjectKey
	// Problem continues a sentence whose subject is the Secret, and ends with the way out.
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("Secret %s %s", e.Secret, e.Problem) }

// A Source is a Secret that has been read.
type Source struct {
	secret corev1.Secret
	// partial means that it has only the keys which the operator wrote.
	partial bool
}

// Read returns any Secret. It is for those that cluster-scoped resources name.
func Read(ctx context.Context, kube client.Reader, key client.ObjectKey) (*Source, error) {
	var s Source
	switch err := kube.Get(ctx, key, &s.secret); {
	case apierrors.IsNotFound(err):
		return nil, &Error{key, "does not exist; create it"}
	case apierrors.IsForbidden(err):
		return nil, &Error{key, "cannot be read; allow the operator to get it, as by a RoleBinding to the ClusterRole forgefleet-secrets in that namespace"}
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	return &s, nil
}

// ReadLabelled returns a Secret that is meant for the operator. Without the label, the right
// to create a resource would be the right to send any Secret in its namespace anywhere.
func ReadLabelled(ctx context.Context, kube client.Reader, key client.ObjectKey, layoutOf func(kind string) Layout) (*Source, error) {
	s, err := Read(ctx, kube, key)
	if err != nil {
		return nil, err
	}
	if s.secret.Labels[v1alpha1.LabelCredential] != "true" {
		return nil, &Error{key, fmt.Sprintf("lacks the label %s=true; add it to let resources read the Secret", v1alpha1.LabelCredential)}
	}
	if s.partial = labelledByTarget(&s.secret); s.partial {
		kind, _, _ := strings.Cut(s.secret.Annotations[annotationOwner], "/")
		maps.DeleteFunc(s.secret.Data, func(key string, _ []byte) bool { return !wrote(&s.secret, layoutOf(kind), key) })
	}
	return s, nil
}

// Has reports whether there is a value under the key.
func (s *Source) Has(key string) bool { return len(bytes.TrimSpace(s.secret.Data[key])) > 0 }

// Value returns what is under the key, without the byte order mark and the line ending
// that editors and echo add.
func (s *Source) Value(key string) (string, error) {
	if !s.Has(key) {
		if s.partial {
			return "", s.Invalid(fmt.Sprintf("has its label from a resource's secretTargets, which opens only the keys that the operator wrote, "+
				"and %q is not among them; put that value into a Secret of its own", key))
		}
		return "", s.Invalid(fmt.Sprintf("has nothing under the key %q; add it", key))
	}
	if value := s.secret.Data[key]; !utf8.Valid(value) || bytes.Contains(value, []byte{0}) {
		return "", s.Invalid(fmt.Sprintf("has something other than UTF-8 text under the key %q; if it was saved as UTF-16, save it again as UTF-8", key))
	}
	return string(bytes.TrimRight(bytes.TrimPrefix(s.secret.Data[key], []byte("\ufeff")), "\r\n")), nil
}

// Text is Value for what may be a file, such as a PEM key. One of several lines keeps its last line ending.
func (s *Source) Text(key string) (string, error) {
	value, err := s.Value(key)
	if strings.Contains(value, "\n") {
		value = strings.TrimPrefix(string(s.secret.Data[key]), "\ufeff")
	}
	return value, err
}

// Word is Value for what cannot have spaces around it, such as a token, a name or an address.
func (s *Source) Word(key string) (string, error) {
	value, err := s.Value(key)
	return strings.TrimSpace(value), err
}

// Invalid returns an [Error] about the Secret.
func (s *Source) Invalid(problem string) error {
	return &Error{client.ObjectKeyFromObject(&s.secret), problem}
}
