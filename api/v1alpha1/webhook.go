package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebhookEvent is something that a webhook reports. "issues" and "pull_request" stand for
// all their events, and "issues_only" and "pull_request_only" for opening, editing and closing.
// +kubebuilder:validation:Enum=create;delete;fork;push;wiki;repository;release;package;issues;issues_only;issue_assign;issue_label;issue_milestone;issue_comment;pull_request;pull_request_only;pull_request_assign;pull_request_label;pull_request_milestone;pull_request_comment;pull_request_review;pull_request_review_request;pull_request_sync;status;workflow_run;workflow_job;action_run_failure;action_run_recover;action_run_success;workflow_run_blocked;workflow_run_cancelled;workflow_run_failure;workflow_run_running;workflow_run_skipped;workflow_run_success;workflow_run_waiting;workflow_job_blocked;workflow_job_cancelled;workflow_job_failure;workflow_job_running;workflow_job_skipped;workflow_job_success;workflow_job_waiting
type WebhookEvent string

// ForgejoWebhookSpec describes a webhook.
// +kubebuilder:validation:XValidation:rule="has(self.repositoryRef) != has(self.organizationRef)",fieldPath=".repositoryRef",message="set exactly one of repositoryRef and organizationRef"
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlSecretRef)",fieldPath=".url",message="set exactly one of url and urlSecretRef"
// +kubebuilder:validation:XValidation:rule="has(self.repositoryRef) == has(oldSelf.repositoryRef) && (!has(self.repositoryRef) || self.repositoryRef == oldSelf.repositoryRef)",fieldPath=".repositoryRef",message="cannot be changed; delete the resource and apply it again"
// +kubebuilder:validation:XValidation:rule="has(self.organizationRef) == has(oldSelf.organizationRef) && (!has(self.organizationRef) || self.organizationRef == oldSelf.organizationRef)",fieldPath=".organizationRef",message="cannot be changed; delete the resource and apply it again"
// +kubebuilder:validation:XValidation:rule="has(self.slack) == (has(self.type) && self.type == 'slack')",fieldPath=".slack",message="must be set if type is slack, and only then"
type ForgejoWebhookSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy Orphan leaves the webhook when the resource is deleted. The default is
	// Delete, unless it was adopted.
	// +kubebuilder:validation:Enum=Orphan;Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// RepositoryRef names the repository whose events are reported.
	// +optional
	RepositoryRef *RepositoryReference `json:"repositoryRef,omitempty"`

	// OrganizationRef names the organization whose repositories' events are reported.
	// +optional
	OrganizationRef *Reference `json:"organizationRef,omitempty"`

	// Type is the format of the payload. At creation it defaults to gitea, which Forgejo takes too.
	// Changing it replaces the webhook. The types discord, matrix, packagist and sourcehut_builds can only be adopted.
	// +kubebuilder:validation:Enum=forgejo;gitea;gogs;slack;discord;dingtalk;telegram;msteams;feishu;matrix;wechatwork;packagist;sourcehut_builds
	// +optional
	Type *string `json:"type,omitempty"`

	// URL is where events are sent. Use urlSecretRef for one that holds a credential.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)https?://[^/@?#\\\\s]+([/?]\\\\S*)?$')",message="must be an http or https address with no user name or password; put one that has them into urlSecretRef"
	// +optional
	URL string `json:"url,omitempty"`

	// URLSecretRef names the address instead. The key defaults to "url".
	// +optional
	URLSecretRef *CredentialReference `json:"urlSecretRef,omitempty"`

	// ContentType is the encoding of the payload. At creation it defaults to json. Only the types forgejo, gitea and gogs have form.
	// +kubebuilder:validation:Enum=json;form
	// +optional
	ContentType *string `json:"contentType,omitempty"`

	// Events are all that is reported. At creation they default to push.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Events []WebhookEvent `json:"events,omitempty"`

	// BranchFilter is a glob of the branches whose pushes, creation and deletion are reported.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	BranchFilter *string `json:"branchFilter,omitempty"`

	// Active false keeps the webhook from sending. A new one is active unless this is false.
	// +optional
	Active *bool `json:"active,omitempty"`

	// SecretRef names the secret that signs each payload. The key defaults to "secret".
	// Changing its value replaces the webhook.
	// +optional
	SecretRef *CredentialReference `json:"secretRef,omitempty"`

	// AuthorizationHeaderSecretRef names the value of the Authorization header. The key defaults to "authorization".
	// +optional
	AuthorizationHeaderSecretRef *CredentialReference `json:"authorizationHeaderSecretRef,omitempty"`

	// Slack says how a webhook of that type posts.
	// +optional
	Slack *SlackOptions `json:"slack,omitempty"`
}

// SlackOptions say how a Slack webhook posts.
type SlackOptions struct {
	// Channel is such as #builds.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Channel string `json:"channel"`

	// Username is shown as the sender.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Username *string `json:"username,omitempty"`

	// IconURL is the sender's picture.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	IconURL *string `json:"iconURL,omitempty"`

	// Color marks the message, such as good or #dd4b39.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Color *string `json:"color,omitempty"`
}

// ForgejoWebhookStatus is the state of a webhook.
type ForgejoWebhookStatus struct {
	ManagedStatus `json:",inline"`
}

// ForgejoWebhook reports the events of a repository or an organization in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjhook
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.status.parent.id`
// +kubebuilder:selectablefield:JSONPath=`.spec.urlSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.secretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.authorizationHeaderSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoWebhook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoWebhookSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoWebhookStatus `json:"status,omitzero"`
}

// ForgejoWebhookList is a list of ForgejoWebhook.
// +kubebuilder:object:root=true
type ForgejoWebhookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoWebhook `json:"items"`
}
