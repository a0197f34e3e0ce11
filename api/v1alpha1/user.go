package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UserType says how a user signs in.
// +kubebuilder:validation:Enum=Local;Bot;External
type UserType string

// The types of user.
const (
	UserLocal    UserType = "Local"
	UserBot      UserType = "Bot"
	UserExternal UserType = "External"
)

// ForgejoUserSpec describes a user.
// +kubebuilder:validation:XValidation:rule="has(self.sourceID) == (self.type == 'External')",fieldPath=".sourceID",message="must be set if type is External, and only then"
// +kubebuilder:validation:XValidation:rule="!has(self.loginName) || self.type == 'External'",fieldPath=".loginName",message="needs type External"
// +kubebuilder:validation:XValidation:rule="!has(self.secretTargets) || self.type == 'Local'",fieldPath=".secretTargets",message="only a user of type Local has a password to write"
// +kubebuilder:validation:XValidation:rule="!has(self.passwordSecretRef) || self.type == 'Local' && !has(self.secretTargets)",fieldPath=".passwordSecretRef",message="needs type Local, and is not written to secretTargets"
// +kubebuilder:validation:XValidation:rule="!has(self.mustChangePassword) || self.type == 'Local'",fieldPath=".mustChangePassword",message="needs type Local"
type ForgejoUserSpec struct {
	ManagedSpec `json:",inline"`

	// DeletionPolicy says what becomes of the user when the resource is deleted: Orphan (the default)
	// leaves it, Deactivate locks it, and Delete deletes it once it owns no repositories.
	// +kubebuilder:validation:Enum=Orphan;Delete;Deactivate
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// SharedWith lists the other namespaces whose resources may refer to this user.
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +optional
	SharedWith []NamespacePattern `json:"sharedWith,omitempty"`

	// Name is the name in Forgejo, by default metadata.name. Changing it renames the user.
	// +optional
	Name AccountName `json:"name,omitempty"`

	// Type Local has a password, which is generated and written to a Secret unless passwordSecretRef gives it. Bot has one that nobody
	// knows, and uses tokens and keys. External signs in through a login source.
	// +kubebuilder:default=Local
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed; delete the resource and apply it again"
	// +optional
	Type UserType `json:"type,omitempty"`

	// SourceID is the id of an External user's login source.
	// +kubebuilder:validation:Minimum=1
	// +optional
	SourceID *int64 `json:"sourceID,omitempty"`

	// LoginName is an External user's name at the login source. At creation it defaults to the name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	LoginName *string `json:"loginName,omitempty"`

	// Email is the primary address. At creation it defaults to <name>@noreply.invalid.
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^[:space:]@<>]+@[^[:space:]@<>]+$')",message="must be an e-mail address such as ada@example.com"
	// +optional
	Email *string `json:"email,omitempty"`

	// FullName is the name shown to people.
	// +kubebuilder:validation:MaxLength=100
	// +optional
	FullName *string `json:"fullName,omitempty"`

	// Description is shown on the user's page.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Description *string `json:"description,omitempty"`

	// Website is an http or https address, or empty.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('^(?i)https?://\\\\S+$')",message="must start with http:// or https://"
	// +optional
	Website *string `json:"website,omitempty"`

	// Location is free text.
	// +kubebuilder:validation:MaxLength=50
	// +optional
	Location *string `json:"location,omitempty"`

	// Visibility is public, limited (to signed-in users) or private.
	// +optional
	Visibility *Visibility `json:"visibility,omitempty"`

	// Admin makes the user a site admin, which needs the name in a policy's actAsAdmins.
	// +optional
	Admin *bool `json:"admin,omitempty"`

	// Active is false for an account that has not been activated, and so cannot be used.
	// +optional
	Active *bool `json:"active,omitempty"`

	// Restricted hides everything that the user was not given access to.
	// +optional
	Restricted *bool `json:"restricted,omitempty"`

	// ProhibitLogin keeps the user from signing in and from using tokens.
	// +optional
	ProhibitLogin *bool `json:"prohibitLogin,omitempty"`

	// MaxRepoCreation is how many repositories the user may own; -1 is the server's default. It cannot be read back.
	// +kubebuilder:validation:Minimum=-1
	// +optional
	MaxRepoCreation *int64 `json:"maxRepoCreation,omitempty"`

	// AllowCreateOrganization lets the user create organizations. It cannot be read back.
	// +optional
	AllowCreateOrganization *bool `json:"allowCreateOrganization,omitempty"`

	// AllowGitHook lets the user write Git hooks, which run on the server. True needs the name in a policy's actAsAdmins. It cannot be read back.
	// +optional
	AllowGitHook *bool `json:"allowGitHook,omitempty"`

	// AllowImportLocal lets the user import repositories from the server's own disk. True needs the name in a policy's actAsAdmins. It cannot be read back.
	// +optional
	AllowImportLocal *bool `json:"allowImportLocal,omitempty"`

	// PasswordSecretRef names the password. It is set at creation, and again when the value changes. The key defaults to "password".
	// +optional
	PasswordSecretRef *CredentialReference `json:"passwordSecretRef,omitempty"`

	// MustChangePassword has the user choose another password at the next sign-in, and refuses the user's tokens until then.
	// It is sent when it changes, and with every new password.
	// +optional
	MustChangePassword *bool `json:"mustChangePassword,omitempty"`

	// SendNotify has the server tell a new user of the account by e-mail. It applies only at creation.
	// +optional
	SendNotify bool `json:"sendNotify,omitempty"`

	// SecretTargets are the Secrets to write, by default one named <name>-<kind> in lower case.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +optional
	SecretTargets []SecretTarget `json:"secretTargets,omitempty"`
}

// ForgejoUserStatus is the state of a user.
type ForgejoUserStatus struct {
	ManagedStatus `json:",inline"`

	CredentialStatus `json:",inline"`

	// PasswordHash is a keyed hash of the password from passwordSecretRef that was last set.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	PasswordHash string `json:"passwordHash,omitempty"`

	// SentMustChangePassword is the value of mustChangePassword that was last sent.
	// +optional
	SentMustChangePassword *bool `json:"sentMustChangePassword,omitempty"`
}

// ForgejoUser is a user in Forgejo.
// +kubebuilder:resource:categories=forgejo;fj,shortName=fjuser
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.id`
// +kubebuilder:selectablefield:JSONPath=`.status.brake.held`
// +kubebuilder:selectablefield:JSONPath=`.status.waitingFor`
// +kubebuilder:selectablefield:JSONPath=`.spec.passwordSecretRef.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.instanceRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Remote",type=string,JSONPath=`.status.remoteName`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="has(self.spec.name) || self.metadata.name.size() <= 40 && !self.metadata.name.contains('--')",fieldPath=".spec.name",message="must be set, because Forgejo does not take metadata.name: it has over 40 characters or contains '--'"
type ForgejoUser struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:default={type: Local}
	// +optional
	Spec ForgejoUserSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoUserStatus `json:"status,omitzero"`
}

// ForgejoUserList is a list of ForgejoUser.
// +kubebuilder:object:root=true
type ForgejoUserList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoUser `json:"items"`
}
