// Package admission has the webhooks. They do at `kubectl apply` what the fleet would do
// a moment later, and so nothing depends on them.
package admission

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Path is where the validating webhook is served.
const Path = "/validate"

// patience is how long a refusal waits for the caches. The policy that allows a resource is
// often applied just before it.
const patience = 500 * time.Millisecond

// A Judge returns why tenancy refuses a resource of the named kind, or nil.
type Judge func(kind string, obj client.Object) error

// Handler returns the webhook that tells a tenant what the status would.
func Handler(scheme *runtime.Scheme, judge Judge, log logr.Logger) http.Handler {
	return serve(log, validator{serializer.NewCodecFactory(scheme).UniversalDeserializer(), judge})
}

func serve(log logr.Logger, handler admission.Handler) http.Handler {
	return &admission.Webhook{Handler: handler, LogConstructor: func(logr.Logger, *admission.Request) logr.Logger { return log }}
}

type validator struct {
	decoder runtime.Decoder
	judge   Judge
}

func (v validator) Handle(ctx context.Context, req admission.Request) admission.Response {
	obj, err := decode(v.decoder, req.Object)
	if err != nil && !runtime.IsNotRegisteredError(err) {
		// During an upgrade, the CRDs and the other replicas may be newer than this one.
		return admission.Allowed("").WithWarnings(fmt.Sprintf("forgefleet cannot decode this resource, and skips it until it is corrected: %.160s", err))
	}
	if obj == nil || req.SubResource != "" || obj.GetDeletionTimestamp() != nil {
		return admission.Allowed("")
	}
	// The configuration spares the webhook such updates, but may not be ours. Only a change of the spec raises the generation.
	if old, _ := decode(v.decoder, req.OldObject); req.Operation == admissionv1.Update && old != nil && old.GetGeneration() == obj.GetGeneration() {
		return admission.Allowed("")
	}
	obj.SetNamespace(req.Namespace)

	var refusal error
	_ = wait.PollUntilContextTimeout(ctx, patience/10, patience, true, func(context.Context) (bool, error) {
		refusal = v.judge(req.Kind.Kind, obj)
		return refusal == nil, nil
	})
	if refusal != nil {
		return admission.Denied(refusal.Error())
	}
	return admission.Allowed("")
}

// decode returns nil for what is absent or does not fit this release's types, and an error for the latter.
func decode(decoder runtime.Decoder, raw runtime.RawExtension) (client.Object, error) {
	if len(raw.Raw) == 0 {
		return nil, nil
	}
	decoded, _, err := decoder.Decode(raw.Raw, nil, nil)
	obj, _ := decoded.(client.Object)
	return obj, err
}

// DenialIn returns what the validating webhook has said in a refusal, or "".
func DenialIn(message string) string {
	_, denial, _ := strings.Cut(message, `.forgefleet.io" denied the request: `)
	return denial
}
