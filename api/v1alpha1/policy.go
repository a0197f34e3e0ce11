package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Effect says whether a rule allows or denies.
// +kubebuilder:validation:Enum=Allow;Deny
type Effect string

// The effects. Deny wins.
const (
	Allow Effect = "Allow"
	Deny  Effect = "Deny"
)

// NamePattern is a name in any letter case, in which * stands for any text and ? for one character. $(namespace) stands for
// the namespace's name, and $(label:KEY) for the value of one of its labels. Without that label, the pattern matches nothing.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^([-._:/*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+$`
type NamePattern string

// KindName is a namespaced kind, or * for all.
// +kubebuilder:validation:Enum="*";ForgejoUser;ForgejoUserKey;ForgejoOrganization;ForgejoTeam;ForgejoRepository;ForgejoWebhook;ForgejoDeployKey;ForgejoOAuth2Application;ForgejoAccessToken;ForgejoActionsSecret;ForgejoActionsVariable;ForgejoPushMirror;ForgejoGPGKey;ForgejoRunner
type KindName string

// ForgejoNamespacePolicySpec is a set of rules.
type ForgejoNamespacePolicySpec struct {
	// Rules count together with those of all other policies, in no order.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Rules []PolicyRule `json:"rules"`
}

// PolicyRule allows or denies something to some namespaces.
//
// An Allow rule must cover all that a resource asks for, and a list that it omits grants
// nothing. A Deny rule is narrowed by instances and kinds. It then refuses whatever any of
// its other lists names, or everything if it has none. Denying an account also denies its templates, and
// denying users also denies acting as them.
// +kubebuilder:validation:XValidation:rule="self.effect == 'Deny' || has(self.instances) && has(self.kinds) || has(self.instances) && (has(self.maxDeletionsPerHour) || has(self.quotas))",message="an Allow rule without instances and kinds grants nothing; list them, or use ['*']"
// +kubebuilder:validation:XValidation:rule="self.effect == 'Allow' || !(has(self.instances) && size(self.instances) == 0 || has(self.kinds) && size(self.kinds) == 0 || has(self.organizations) && size(self.organizations) == 0 || has(self.templateRepositories) && size(self.templateRepositories) == 0 || has(self.hosts) && size(self.hosts) == 0 || has(self.users) && size(self.users) == 0 || has(self.actAsUsers) && size(self.actAsUsers) == 0 || has(self.actAsAdmins) && size(self.actAsAdmins) == 0)",message="an empty list in a Deny rule would count as absent, and so deny more; fill it, or remove the rule"
// +kubebuilder:validation:XValidation:rule="!has(self.maxDeletionsPerHour) || self.effect == 'Allow'",fieldPath=".maxDeletionsPerHour",message="goes into an Allow rule, which then needs no kinds and grants nothing without them"
// +kubebuilder:validation:XValidation:rule="!has(self.quotas) || self.effect == 'Allow'",fieldPath=".quotas",message="go into an Allow rule, which then needs no kinds and grants nothing without them"
type PolicyRule struct {
	// Effect is Allow or Deny.
	Effect Effect `json:"effect"`

	// Namespaces are those that the rule applies to.
	Namespaces NamespaceSelection `json:"namespaces"`

	// Instances are ForgejoInstances.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Instances []NamePattern `json:"instances,omitempty"`

	// Kinds are the kinds of resource.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Kinds []KindName `json:"kinds,omitempty"`

	// Organizations may be managed, and own whatever can live in one.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Organizations []NamePattern `json:"organizations,omitempty"`

	// TemplateRepositories may be copied, and are named as owner/name.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	TemplateRepositories []NamePattern `json:"templateRepositories,omitempty"`

	// Hosts may be named by webhooks, migrations and push mirrors. They have no port, and stand for every port.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Hosts []HostPattern `json:"hosts,omitempty"`

	// Users may be observed, and made members, owners or collaborators.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Users []NamePattern `json:"users,omitempty"`

	// ActAsUsers may be managed, own repositories, and be issued credentials.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	ActAsUsers []NamePattern `json:"actAsUsers,omitempty"`

	// ActAsAdmins may be managed and issued credentials although they are site admins, and their repositories
	// may be created, adopted and added to. Their resources may allow Git hooks and local imports. These are exact names, and are needed under tenancy Open too.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +optional
	ActAsAdmins []AccountName `json:"actAsAdmins,omitempty"`

	// Adoption says that the rule covers taking over objects that exist already.
	// +optional
	Adoption bool `json:"adoption,omitempty"`

	// GlobalRunners says that the rule covers runners for the whole server, which get the jobs and the secrets
	// of every repository. It is needed under tenancy Open too.
	// +optional
	GlobalRunners bool `json:"globalRunners,omitempty"`

	// MaxDeletionsPerHour, in an Allow rule, gives each of the namespaces a brake of its own on each of the
	// instances. It counts every kind, whatever the rule's kinds are. Of several limits the lowest binds.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxDeletionsPerHour *int32 `json:"maxDeletionsPerHour,omitempty"`

	// Quotas, in an Allow rule, cap how many objects each of the namespaces manages on each of the instances.
	// They hold whatever the rule's kinds are. Of several for one kind the lowest binds.
	// +listType=map
	// +listMapKey=kind
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Quotas []Quota `json:"quotas,omitempty"`

	// DeletionPolicies are those that a resource may have, by its spec or by its kind's default. An Allow rule that omits them covers all.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:MaxLength=16
	// +kubebuilder:validation:items:Enum=Orphan;Delete;Archive;Deactivate
	// +optional
	DeletionPolicies []DeletionPolicy `json:"deletionPolicies,omitempty"`

	// TokenScopes are those that a ForgejoAccessToken may have. An Allow rule that omits them covers all. To allow a write scope
	// allows its read scope too, and to deny a scope denies those that include it.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +optional
	TokenScopes []Scope `json:"tokenScopes,omitempty"`
}

// Quota caps the objects of one kind.
type Quota struct {
	// Kind is the kind of resource. With *, the cap is for each kind by itself.
	Kind KindName `json:"kind"`

	// Max is how many objects the namespace's resources may have created or adopted. One that has been orphaned no longer counts.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Max int32 `json:"max"`
}

// HostPattern is a host name or an IP address with no port, in which *, ? and the variables are as in a [NamePattern].
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^(([-._*?A-Za-z0-9]|\$\((namespace|label:[-._/A-Za-z0-9]+)\))+|[0-9A-Fa-f*?]*:[0-9A-Fa-f*?]*:[.:0-9A-Fa-f*?]*)$`
type HostPattern string

// NamespaceSelection chooses namespaces by name or by label.
// +kubebuilder:validation:XValidation:rule="has(self.names) != has(self.selector)",fieldPath=".names",message="set exactly one of names and selector"
type NamespaceSelection struct {
	// Names are names or globs.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:MinItems=1
	// +optional
	Names []NamespacePattern `json:"names,omitempty"`

	// Selector chooses by label. Whoever can label a namespace can put it under the rule, or take it out.
	// +optional
	Selector *LabelSelector `json:"selector,omitempty"`
}

// LabelSelector is Kubernetes' label selector. An empty one matches every namespace.
type LabelSelector struct {
	// MatchLabels must all be present.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// MatchExpressions must all hold.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelValue is the value of a label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$`
type LabelValue string

// LabelRequirement is a condition on one label.
// +kubebuilder:validation:XValidation:rule="has(self.values) == (self.operator in ['In', 'NotIn'])",fieldPath=".values",message="must be set for In and NotIn, and only for them"
type LabelRequirement struct {
	// Key is the label's.
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// Operator relates it to the values.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator string `json:"operator"`

	// Values go with In and NotIn.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Values []LabelValue `json:"values,omitempty"`
}

// ForgejoNamespacePolicyStatus says whether the rules are valid.
type ForgejoNamespacePolicyStatus struct {
	ReconcileStatus `json:",inline"`
}

// ForgejoNamespacePolicy says what namespaces may do on which servers.
// +kubebuilder:resource:scope=Cluster,categories=forgejo,shortName=fjpolicy
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoNamespacePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoNamespacePolicySpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoNamespacePolicyStatus `json:"status,omitzero"`
}

// ForgejoNamespacePolicyList is a list of ForgejoNamespacePolicy.
// +kubebuilder:object:root=true
type ForgejoNamespacePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoNamespacePolicy `json:"items"`
}
