package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// annotationPublished plays the part of status.observedGeneration, which a ConfigMap lacks.
const annotationPublished = "example.com/published"

// A publisher keeps a copy of each ConfigMap's data on a web server. It is an ordinary
// controller-runtime reconciler, and knows nothing of shards, priorities or budgets.
type publisher struct {
	kube client.Client
	web  *http.Client
	url  string
}

func document(cm *corev1.ConfigMap) (body []byte, checksum string) {
	body, _ = json.Marshal(cm.Data) // Strings always marshal.
	return body, fmt.Sprintf("%x", sha256.Sum256(body))
}

// edited reports whether the data has changed since it was last published.
func edited(cm *corev1.ConfigMap) bool {
	_, checksum := document(cm)
	return cm.Annotations[annotationPublished] != checksum
}

func (p *publisher) Reconcile(ctx context.Context, cm *corev1.ConfigMap) (result reconcile.Result, _ error) {
	want, checksum := document(cm)
	has, err := p.send(ctx, http.MethodGet, cm, nil)
	if err == nil && !bytes.Equal(has, want) {
		_, err = p.send(ctx, http.MethodPut, cm, want)
	}
	if err != nil || !edited(cm) {
		return result, err
	}
	metav1.SetMetaDataAnnotation(&cm.ObjectMeta, annotationPublished, checksum)
	return result, p.kube.Update(ctx, cm)
}

func (p *publisher) send(ctx context.Context, method string, cm *corev1.ConfigMap, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, p.url+"/"+cm.Namespace+"/"+cm.Name, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	resp, err := p.web.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 && (resp.StatusCode != http.StatusNotFound || method != http.MethodGet) {
		return nil, fmt.Errorf("%s %s: %s", method, req.URL.Path, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, 2<<20))
}
