package secrets

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// HashKeySecret holds the key of every [Hasher] in the fleet, in the operator's namespace.
	HashKeySecret = "forgefleet-hash-key" //nolint:gosec // It is a name.
	hashKeyTTL    = 30 * time.Second
)

// A Hasher tells whether a secret value has changed, in a way that can be shown in a status:
// without the key, nobody can test a guess against the hash.
type Hasher struct {
	Kube      client.Client
	Namespace string

	mu     sync.Mutex // guards everything below, and is held while the key is read
	key    []byte
	readAt time.Time
}

// Sum returns the keyed hash of the values.
func (h *Hasher) Sum(ctx context.Context, values ...string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.readAt) > hashKeyTTL {
		if err := h.load(ctx); err != nil {
			return "", err
		}
	}
	mac := hmac.New(sha256.New, h.key)
	_, _ = fmt.Fprintf(mac, "%q", values)
	return hex.EncodeToString(mac.Sum(nil)[:16]), nil
}

// load reads the key. If there is none, it stores the one that it knew, or else a new one.
func (h *Hasher) load(ctx context.Context) error {
	name := client.ObjectKey{Namespace: h.Namespace, Name: HashKeySecret}
	secret := &corev1.Secret{}
	err := h.Kube.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, Labels: map[string]string{labelManagedBy: managedBy}}
		if secret.Data = map[string][]byte{"key": h.key}; h.key == nil {
			secret.Data["key"] = []byte(rand.Text() + rand.Text())
		}
		if err = h.Kube.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
			err = h.Kube.Get(ctx, name, secret)
		}
	}
	if err != nil {
		secret.Namespace, secret.Name = name.Namespace, name.Name
		return explain(secret, "read or made", err)
	}
	if len(secret.Data["key"]) < 32 {
		return &Error{name, `has fewer than 32 bytes under "key"; delete it, and it is made again`}
	}
	h.key, h.readAt = secret.Data["key"], time.Now()
	return nil
}
