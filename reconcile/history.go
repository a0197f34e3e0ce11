package reconcile

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// A configMapHistory is a [member.History] in a ConfigMap, which has the longest lease duration under each topic.
type configMapHistory struct {
	configMaps coreclient.ConfigMapInterface
	name       string
	// remembered has the time.Duration of each topic that this replica has stored, in case the ConfigMap is deleted.
	remembered sync.Map
}

// read returns a ConfigMap without a resourceVersion if there is none.
func (h *configMapHistory) read(ctx context.Context, topic string) (*corev1.ConfigMap, time.Duration, error) {
	stored, err := h.configMaps.Get(ctx, h.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: h.name}}, 0, nil
	} else if err != nil || stored.Data[topic] == "" {
		return stored, 0, err
	}
	longest, err := time.ParseDuration(stored.Data[topic])
	if err != nil {
		return nil, 0, fmt.Errorf("the key %s of ConfigMap %s must be the fleet's lease duration, such as 10s: %w", topic, h.name, err)
	}
	return stored, longest, nil
}

func (h *configMapHistory) Longest(ctx context.Context, topic string) (time.Duration, error) {
	_, longest, err := h.read(ctx, topic)
	if own, ok := h.remembered.Load(topic); ok {
		longest = max(longest, own.(time.Duration))
	}
	return longest, err
}

func (h *configMapHistory) Remember(ctx context.Context, topic string, leaseDuration time.Duration) error {
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, lostRace, func() error {
		stored, longest, err := h.read(ctx, topic)
		if err != nil || longest >= leaseDuration {
			return err
		}
		if stored.Data == nil {
			stored.Data = map[string]string{}
		}
		stored.Data[topic] = leaseDuration.String()
		if stored.ResourceVersion == "" {
			_, err = h.configMaps.Create(ctx, stored, metav1.CreateOptions{})
		} else {
			_, err = h.configMaps.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	})
	if err == nil {
		h.remembered.Store(topic, leaseDuration)
	}
	return err
}
