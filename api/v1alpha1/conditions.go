package v1alpha1

// Finalizer keeps a resource until its deletion policy has been carried out.
const Finalizer = "forgefleet.io/finalizer"

// Annotations by which users steer a resource.
const (
	// AnnotationPaused, with any value, stops all reconciling, deletion included.
	// On a ForgejoInstance it also pauses every resource that refers to it.
	AnnotationPaused = "forgefleet.io/paused"
	// AnnotationResync, with any new value, asks for a reconcile now.
	AnnotationResync = "forgefleet.io/resync"
	// AnnotationRotate, with any new value, asks for a new credential.
	AnnotationRotate = "forgefleet.io/rotate"
	// AnnotationAllowDisruptiveUpdate, as "<action>:<any new value>", consents once
	// to a "transfer", a "replace", a "recreate", to "remove-labels" or to "apply-spec".
	AnnotationAllowDisruptiveUpdate = "forgefleet.io/allow-disruptive-update"
	// AnnotationForceOrphan, as "true", lets a deleted resource go without touching Forgejo.
	AnnotationForceOrphan = "forgefleet.io/force-orphan"
	// AnnotationMoveTo, as "<namespace>" or "<namespace>/<name>", makes the deletion of a resource
	// hand its object to the resource there that is waiting to adopt it.
	AnnotationMoveTo = "forgefleet.io/move-to"
	// AnnotationReleaseDeletions, on a ForgejoInstance and with any new value, lets the
	// deletions go on that are being held, and starts the count again.
	AnnotationReleaseDeletions = "forgefleet.io/release-deletions"
	// AnnotationPrefixReleaseDeletions, followed by a namespace's name, does the same for the
	// deletions that the namespace's own brake holds. It too goes on the ForgejoInstance.
	AnnotationPrefixReleaseDeletions = "release-deletions.forgefleet.io/"
)

// Condition types, in the kstatus convention: the last two are present only while true.
const (
	// ConditionReady says whether the resource is as its spec asks.
	ConditionReady = "Ready"
	// ConditionReconciling means that the resource may yet become ready by itself.
	ConditionReconciling = "Reconciling"
	// ConditionStalled means that somebody has to change something first.
	ConditionStalled = "Stalled"
)

// Condition reasons. docs/troubleshooting.md says what to do about each.
const (
	ReasonReady       = "Ready"
	ReasonProgressing = "Progressing"
	ReasonPaused      = "Paused"

	ReasonInstanceNotFound    = "InstanceNotFound"
	ReasonInstanceUnreachable = "InstanceUnreachable"
	ReasonUnauthorized        = "Unauthorized"
	ReasonInvalidSecret       = "InvalidSecret"
	ReasonDependencyNotReady  = "DependencyNotReady"
	ReasonConflict            = "Conflict"
	ReasonServerError         = "ServerError"
	ReasonRefused             = "Refused"
	ReasonQuotaExceeded       = "QuotaExceeded"
	ReasonDeletionBlocked     = "DeletionBlocked"
	ReasonMigrationQueued     = "MigrationQueued"
	ReasonPullRequestOpen     = "PullRequestOpen"
	ReasonMigrating           = "Migrating"

	ReasonStandardViolated        = "StandardViolated"
	ReasonStandardsConflict       = "StandardsConflict"
	ReasonRollingOut              = "RollingOut"
	ReasonInvalidSpec             = "InvalidSpec"
	ReasonReplyTooLarge           = "ReplyTooLarge"
	ReasonUnsupported             = "Unsupported"
	ReasonForbidden               = "Forbidden"
	ReasonNamespaceNotAllowed     = "NamespaceNotAllowed"
	ReasonDisruptiveUpdateRefused = "DisruptiveUpdateRefused"
	ReasonAlreadyExists           = "AlreadyExists"
	ReasonNotApplied              = "NotApplied"
	ReasonRemoteDeleted           = "RemoteDeleted"
	ReasonIdentityMismatch        = "IdentityMismatch"
	ReasonNotFound                = "NotFound"
	ReasonNotMirroring            = "NotMirroring"
	ReasonRepositoryArchived      = "RepositoryArchived"
	ReasonSignInRefused           = "SignInRefused"
	ReasonDrifted                 = "Drifted"
	ReasonMigrationFailed         = "MigrationFailed"
	ReasonUndeclaredObjects       = "UndeclaredObjects"
	ReasonPullRequestClosed       = "PullRequestClosed"
	ReasonDeletionHeld            = "DeletionHeld"
	ReasonCredentialLost          = "CredentialLost" //nolint:gosec // It is a reason.

	ReasonShardsUnheld      = "ShardsUnheld"
	ReasonDegraded          = "Degraded"
	ReasonReplicaCapReached = "ReplicaCapReached"
	ReasonResharding        = "Resharding"
)
