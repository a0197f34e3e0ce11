package importer

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
)

// SecretSuffix ends the name of each file that holds credentials.
const SecretSuffix = ".secret.yaml"

func (h *home) addHooks(in parent, all []forgejo.Hook) {
	all = distinct(all, func(hook forgejo.Hook) int64 { return hook.ID })
	for _, has := range all {
		o, url := in.numbered(attached.Webhook, fmt.Sprintf("webhook %s/hooks/%d", in.name, has.ID), has.ID), has.Config["url"]
		switch {
		case !h.Webhooks:
			h.leaveOut(o, "its address needs a Secret file; use --dir or --secrets-dir")
		case marker.IsCreating(has.BranchFilter):
			h.leaveOut(o, beingCreated)
		case !fitsAResource(url, has.AuthorizationHeader):
			h.leaveOut(o, "its address or its Authorization header is not one that a resource can have")
		case slices.ContainsFunc(all, func(other forgejo.Hook) bool { return other.ID > has.ID && other.Config["url"] == url }):
			h.leaveOut(o, "a newer webhook has the same address, by which a resource finds its own")
		default:
			hook, secret := h.hook(fmt.Sprintf("%s.hook-%d", in.resource, has.ID), has)
			hook.Spec.OrganizationRef, hook.Spec.RepositoryRef = in.organization, in.repository
			if h.add(o, hook, policy.Item{List: policy.Hosts, Name: address.Host(url)}) {
				h.put(h.secretFile, secret)
			}
		}
	}
}

// fitsAResource reports whether a resource can have a webhook's address and header just as they are. It would trim them.
func fitsAResource(url, header string) bool {
	return address.CheckHook(url) == nil && address.CheckHeader(header) == nil && strings.TrimSpace(url) == url && strings.TrimSpace(header) == header
}

func (h *home) hook(name string, has forgejo.Hook) (*v1alpha1.ForgejoWebhook, *corev1.Secret) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: name, Labels: map[string]string{v1alpha1.LabelCredential: "true"}},
		StringData: map[string]string{"url": has.Config["url"]},
	}
	ref := &v1alpha1.CredentialReference{CredentialSecret: v1alpha1.CredentialSecret{Name: v1alpha1.SecretName(name)}}
	hook := &v1alpha1.ForgejoWebhook{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ForgejoWebhookSpec{
		Type: &has.Type, URLSecretRef: ref, ContentType: nonEmpty(has.Config["content_type"]), BranchFilter: unless(h.Strict, "", has.BranchFilter), Active: &has.Active,
	}}
	hook.Spec.ManagedSpec, hook.Spec.DeletionPolicy = h.managed()
	for _, event := range has.Events {
		hook.Spec.Events = append(hook.Spec.Events, v1alpha1.WebhookEvent(event))
	}
	if has.AuthorizationHeader != "" {
		hook.Spec.AuthorizationHeaderSecretRef, secret.StringData["authorization"] = ref, has.AuthorizationHeader
	}
	if has.Config["content_type"] == "form" && !slices.Contains([]string{"forgejo", "gitea", "gogs"}, has.Type) {
		// The other types send JSON whatever they say.
		hook.Spec.ContentType = nil
	}
	if has.Type == "slack" {
		hook.Spec.Slack = &v1alpha1.SlackOptions{
			Channel: has.Config["channel"], Username: unless(h.Strict, "", has.Config["username"]), IconURL: unless(h.Strict, "", has.Config["icon_url"]), Color: unless(h.Strict, "", has.Config["color"]),
		}
	}
	return hook, secret
}
