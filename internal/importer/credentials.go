package importer

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
)

// addCredentials adds what acts as a user.
func (h *home) addCredentials(has *user) {
	in := parent{name: has.Login, id: has.ID, resource: slug(has.Login), user: h.userRef}
	for _, key := range has.keys {
		obj := &v1alpha1.ForgejoUserKey{}
		if in.user != nil {
			obj.Spec.UserRef = *in.user
		}
		h.addKey(in, in.numbered("ForgejoUserKey", fmt.Sprintf("key %s/keys/%d", in.name, key.ID), key.ID), key, obj, &obj.Spec.KeySpec)
	}
	for _, key := range has.gpgKeys {
		h.leaveOut(in.numbered("ForgejoGPGKey", "GPG key "+in.name+"/"+key.KeyID, key.ID), "the API does not return the whole key; take it from /"+in.name+".gpg on the server")
	}
	for _, token := range has.tokens {
		h.leaveOut(in.numbered("ForgejoAccessToken", "token "+in.name+"/"+marker.PlainTitle(token.Name), token.ID), "the server does not show its value")
	}
	h.addApplications(in, has.applications)
}

func (h *home) addDeployKey(in parent, has forgejo.Key) {
	key := &v1alpha1.ForgejoDeployKey{Spec: v1alpha1.ForgejoDeployKeySpec{RepositoryRef: *in.repository, ReadOnly: &has.ReadOnly}}
	h.addKey(in, in.numbered(attached.DeployKey, fmt.Sprintf("deploy key %s/keys/%d", in.name, has.ID), has.ID), has, key, &key.Spec.KeySpec)
}

// addKey completes a resource, given its spec.
func (h *home) addKey(in parent, o object, has forgejo.Key, obj client.Object, spec *v1alpha1.KeySpec) {
	obj.SetName(fmt.Sprintf("%s.key-%d", in.resource, has.ID))
	spec.ManagedSpec, spec.DeletionPolicy = h.managed()
	spec.Title, spec.Key = marker.PlainTitle(has.Title), strings.TrimSpace(has.Key)
	if spec.Key == "" {
		// Without one, the resource would generate its own.
		h.leaveOut(o, "the server does not show its public key")
		return
	}
	h.add(o, obj)
}

func (h *home) addApplications(in parent, all []forgejo.Application) {
	all = distinct(all, func(application forgejo.Application) int64 { return application.ID })
	for _, has := range all {
		o := in.numbered("ForgejoOAuth2Application", "OAuth2 application "+in.name+"/"+has.Name, has.ID)
		switch {
		case marker.IsCreating(has.Name):
			h.leaveOut(o, beingCreated)
		case slices.ContainsFunc(all, func(other forgejo.Application) bool {
			return other.ID > has.ID && strings.EqualFold(other.Name, has.Name)
		}):
			h.leaveOut(o, "a newer application has the same name, by which a resource finds its own")
		default:
			application := &v1alpha1.ForgejoOAuth2Application{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.app-%d", in.resource, has.ID)}}
			spec := &application.Spec
			spec.ManagedSpec, spec.DeletionPolicy = h.managed()
			spec.OrganizationRef, spec.UserRef, spec.Name, spec.RedirectURIs = in.organization, in.user, has.Name, has.RedirectURIs
			spec.ConfidentialClient = unless(h.Strict, true, has.ConfidentialClient)
			h.add(o, application)
		}
	}
}
