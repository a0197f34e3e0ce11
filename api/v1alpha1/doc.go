// Package v1alpha1 holds the custom resources of the group forgefleet.io.
//
// A field that mirrors a setting in Forgejo is unmanaged while it is unset: it is
// neither compared nor reset.
//
// +kubebuilder:object:generate=true
// +groupName=forgefleet.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "forgefleet.io", Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ForgejoInstance{}, &ForgejoInstanceList{},
		&ForgejoOrganization{}, &ForgejoOrganizationList{},
		&ForgejoRepository{}, &ForgejoRepositoryList{},
		&ForgejoNamespacePolicy{}, &ForgejoNamespacePolicyList{},
		&ForgejoUser{}, &ForgejoUserList{},
		&ForgejoUserKey{}, &ForgejoUserKeyList{},
		&ForgejoTeam{}, &ForgejoTeamList{},
		&ForgejoWebhook{}, &ForgejoWebhookList{},
		&ForgejoDeployKey{}, &ForgejoDeployKeyList{},
		&ForgejoOAuth2Application{}, &ForgejoOAuth2ApplicationList{},
		&ForgejoAccessToken{}, &ForgejoAccessTokenList{},
		&ForgejoActionsSecret{}, &ForgejoActionsSecretList{},
		&ForgejoActionsVariable{}, &ForgejoActionsVariableList{},
		&ForgejoPushMirror{}, &ForgejoPushMirrorList{},
		&ForgejoGPGKey{}, &ForgejoGPGKeyList{},
		&ForgejoRunner{}, &ForgejoRunnerList{},
		&ForgejoRepositoryStandard{}, &ForgejoRepositoryStandardList{},
		&ForgejoNamespaceReport{}, &ForgejoNamespaceReportList{},
		&ShardPool{}, &ShardPoolList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
