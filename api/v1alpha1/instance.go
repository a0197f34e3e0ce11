package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Tenancy says which namespaces may use an instance.
// +kubebuilder:validation:Enum=Restricted;Open
type Tenancy string

// The tenancy modes.
const (
	TenancyRestricted Tenancy = "Restricted"
	TenancyOpen       Tenancy = "Open"
)

// ForgejoInstanceSpec says how to reach a server, and how hard it may be used.
type ForgejoInstanceSpec struct {
	// URL is the server's address, such as https://git.example.com. A trailing / or
	// /api/v1 is ignored. Redirects are never followed.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)https?://[^/@?#\\\\s]+(/[^?#\\\\s]*)?$')",message="must be an http or https address such as https://git.example.com, with no credentials, query or fragment"
	URL string `json:"url"`

	// TokenSecretRef names an access token, as a rule a site admin's. The key defaults to "token".
	TokenSecretRef SecretKeyReference `json:"tokenSecretRef"`

	// BasicAuthSecretRef names a Secret with a site admin's "username" and "password". Gitea, and
	// Forgejo before 16, issue access tokens only for those.
	// +optional
	BasicAuthSecretRef *SecretReference `json:"basicAuthSecretRef,omitempty"`

	// TLS says how to verify the server.
	// +optional
	TLS TLS `json:"tls,omitzero"`

	// SSHKnownHosts are the server's host keys, as lines of a known_hosts file. The Secrets of generated
	// deploy keys and users' keys get them under the key known_hosts.
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule="self.matches('^(\\\\s*(#[^\\\\n]*|(@\\\\S+[ \\\\t]+)?\\\\S+[ \\\\t]+(ssh|ecdsa|sk)-\\\\S+[ \\\\t]+[A-Za-z0-9+/=]+([ \\\\t\\\\r][^\\\\n]*)?)(\\\\n|$))*\\\\s*$')",message="must be lines as ssh-keyscan prints them: a host, a key type and a key"
	// +optional
	SSHKnownHosts string `json:"sshKnownHosts,omitempty"`

	// Tenancy Restricted, the default, allows a namespace only what a ForgejoNamespacePolicy
	// allows. Open allows whatever no policy denies.
	// +kubebuilder:default=Restricted
	// +optional
	Tenancy Tenancy `json:"tenancy,omitempty"`

	// ResyncPeriod is how often each object is checked for drift, such as 90m. It
	// defaults to the operator's --resync-period.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 5m or 1h30m"
	// +optional
	ResyncPeriod *metav1.Duration `json:"resyncPeriod,omitempty"`

	// ResyncPeriods gives parts of that check periods of their own.
	// +optional
	ResyncPeriods *ResyncPeriods `json:"resyncPeriods,omitempty"`

	// RateLimit caps the requests of all replicas together. Instances with one URL
	// share the lowest of their limits.
	// +kubebuilder:default={}
	// +optional
	RateLimit RateLimit `json:"rateLimit,omitzero"`

	// MaxDeletionsPerHour is how many objects the deletion of resources may delete on the server in an
	// hour, for all replicas together. Past it, deletions wait until they are released. 0 is no limit.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxDeletionsPerHour *int32 `json:"maxDeletionsPerHour,omitempty"`

	// Migrations bounds the imports of repositories.
	// +kubebuilder:default={}
	// +optional
	Migrations MigrationLimits `json:"migrations,omitzero"`
}

// MigrationLimits bound the imports of repositories.
type MigrationLimits struct {
	// MaxConcurrent is how many run at once on the server, for all replicas together.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`

	// Timeout is how long one may take. It should be no less than the server's own limit.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 15m"
	// +kubebuilder:default="15m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// SecretReference names a Secret.
type SecretReference struct {
	// Namespace is the Secret's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Name is the Secret's.
	Name SecretName `json:"name"`
}

// SecretKeyReference names one value in a Secret.
type SecretKeyReference struct {
	// Namespace is the Secret's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Name is the Secret's.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Key is the value's key in the Secret.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}

// TLS says how to verify a server's certificate.
// +kubebuilder:validation:XValidation:rule="!(has(self.caSecretRef) && has(self.insecureSkipVerify) && self.insecureSkipVerify)",message="insecureSkipVerify would ignore caSecretRef; set only one"
type TLS struct {
	// CASecretRef names PEM certificates to trust in place of the system's. The key defaults to "ca.crt".
	// +optional
	CASecretRef *SecretKeyReference `json:"caSecretRef,omitempty"`

	// InsecureSkipVerify accepts any certificate, and so shows the token to whoever intercepts the connection.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// RateLimit caps requests: in any T seconds there are at most qps·T + max(burst, replicas).
type RateLimit struct {
	// QPS is the sustained number of requests per second. It may be a fraction.
	// +kubebuilder:default=50
	// +kubebuilder:validation:XValidation:rule="self >= 0.01 && self <= 1000000.0",message="must be from 0.01 to 1000000"
	// +optional
	QPS float64 `json:"qps,omitempty"`

	// Burst is how many requests may be sent at once after a quiet spell.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	Burst int32 `json:"burst,omitempty"`

	// WriteQPS is how much of qps may be requests that change something. By default all of it may.
	// +kubebuilder:validation:XValidation:rule="self >= 0.01 && self <= 1000000.0",message="must be from 0.01 to 1000000"
	// +optional
	WriteQPS float64 `json:"writeQPS,omitempty"`

	// MaxInFlight is how many requests may be open at once, though each replica may
	// always have one. By default only the workers limit it.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxInFlight int32 `json:"maxInFlight,omitempty"`

	// ResyncPercent is how much of qps the checks for drift may use. If that cannot cover
	// the resync period, the period is multiplied and the ShardPool says so.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	ResyncPercent int32 `json:"resyncPercent,omitempty"`
}

// ResyncPeriods override resyncPeriod. If the budget cannot cover them all, they are stretched from the last to the first.
type ResyncPeriods struct {
	// Settings is for the settings and topics of repositories, and for users and organizations.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 5m or 1h30m"
	// +optional
	Settings *metav1.Duration `json:"settings,omitempty"`

	// Access is for the teams and collaborators of repositories, and for teams.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 5m or 1h30m"
	// +optional
	Access *metav1.Duration `json:"access,omitempty"`

	// Protections is for branch and tag protections.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 5m or 1h30m"
	// +optional
	Protections *metav1.Duration `json:"protections,omitempty"`

	// Attached is for webhooks, keys, tokens, applications, Actions secrets and variables, push mirrors, runners, labels, files and exclusive kinds.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 5m or 1h30m"
	// +optional
	Attached *metav1.Duration `json:"attached,omitempty"`
}

// ForgejoInstanceStatus is what the server said when it last answered.
type ForgejoInstanceStatus struct {
	ReconcileStatus `json:",inline"`

	// Flavour is Forgejo or Gitea.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Flavour string `json:"flavour,omitempty"`

	// Version is the server's own.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Version string `json:"version,omitempty"`

	// Account is the user whose token the operator has.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Account string `json:"account,omitempty"`

	// Admin says whether the token has a site admin's rights. A limited token of a site admin may lack them.
	// +optional
	Admin *bool `json:"admin,omitempty"`
}

// ForgejoInstance is a Forgejo server that resources can refer to.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=forgejo
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ForgejoInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ForgejoInstanceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ForgejoInstanceStatus `json:"status,omitzero"`
}

// ForgejoInstanceList is a list of ForgejoInstance.
// +kubebuilder:object:root=true
type ForgejoInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ForgejoInstance `json:"items"`
}
