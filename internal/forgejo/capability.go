package forgejo

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// A Capability is something that only some servers have.
type Capability struct {
	gitea, forgejo releases
}

// The capabilities. They are the only place where a server's flavour or version decides anything.
var (
	// ApplyToAdmins holds a repository's administrators to a protection. BlockAdminMergeOverride is Gitea's nearest.
	ApplyToAdmins           = Capability{forgejo: always}
	BlockAdminMergeOverride = Capability{gitea: since("1.23")}
	// ForcePush lets a protection allow force pushes.
	ForcePush = Capability{gitea: since("1.23")}
	// ProtectionPriority lets the order of protections be set. Without it, the server has an order of its own.
	ProtectionPriority = Capability{gitea: since("1.23")}
	// RegexpClasses means that a glob's brackets hold what those of a regular expression can, such as [a-z0-9].
	// Other servers take one range or a list of characters.
	RegexpClasses = Capability{gitea: since("1.25")}

	// ManualMergeShown means that a repository shows whether it allows manual merges.
	ManualMergeShown = Capability{gitea: since("1.25")}

	// WikiSettings are the wiki's branch, and whether everybody may edit it.
	WikiSettings = Capability{forgejo: always}
	// UpdateStyle is a default for how a pull request's branch is updated.
	UpdateStyle = Capability{forgejo: since("10")}

	// RunnerRegistration lets the API register a runner. Elsewhere a runner registers itself, with a token.
	RunnerRegistration = Capability{forgejo: since("15")}
	// ReadableRegistrationToken means that a GET gives that token, and RequestedRegistrationToken that a POST does.
	ReadableRegistrationToken  = Capability{gitea: always.until("1.26"), forgejo: always}
	RequestedRegistrationToken = Capability{gitea: since("1.24")}
	// GiteaRunnerList is a list of runners that has another form than Forgejo's.
	GiteaRunnerList = Capability{gitea: since("1.24")}
	// TokenRepositories lets a token be limited to some repositories. Other servers ignore that, and issue one for all.
	TokenRepositories = Capability{forgejo: since("15")}

	PushMirrorBranchFilter = Capability{forgejo: since("13")}
	PushMirrorSSH          = Capability{forgejo: always}

	// ForgejoServices are the sources of a migration that Gitea lacks, and GiteaServices those that Forgejo lacks.
	ForgejoServices = Capability{forgejo: always}
	GiteaServices   = Capability{gitea: since("1.23")}
	// PagureService came later than the other [ForgejoServices].
	PagureService = Capability{forgejo: since("13")}
	// ImportKeepsUnits means that an import of only the wiki, or only the releases, does not turn the other off.
	ImportKeepsUnits = Capability{gitea: always}

	// ListedVariableValues means that a repository's list of variables has their values.
	ListedVariableValues = Capability{gitea: always, forgejo: since("14")}
	// CIPrefix lets a variable's name start with CI, and ForgejoPrefix a variable's or a secret's with FORGEJO_.
	CIPrefix      = Capability{gitea: always, forgejo: since("13")}
	ForgejoPrefix = Capability{gitea: always, forgejo: always.until("13")}

	// ForgejoHookTypes are the types of webhook that Gitea lacks.
	ForgejoHookTypes = Capability{forgejo: always}
	// HookMetadata means that a webhook shows the settings that are particular to its type.
	HookMetadata = Capability{forgejo: always}
	// EditsEveryEvent means that an edit of a webhook can change every event that a create can set.
	EditsEveryEvent = Capability{gitea: always}
	// These are the events that only some servers take through their API.
	PackageEvent          = Capability{gitea: always, forgejo: since("13.0.3")}
	ActionRunEvents       = Capability{forgejo: since("13.0.3")}
	ActionRunRecoverEvent = Capability{forgejo: since("13.0.3").until("17")}
	WorkflowStateEvents   = Capability{forgejo: since("17")}
	StatusEvent           = Capability{gitea: since("1.23")}
	WorkflowJobEvent      = Capability{gitea: since("1.24")}
	WorkflowRunEvent      = Capability{gitea: since("1.25")}

	// AdminTokenRoutes let an admin's token manage a user's tokens, which otherwise takes a password.
	AdminTokenRoutes = Capability{forgejo: since("16")}
	// SecondFactorRequirement is a setting that refuses every call by an account without a second factor.
	SecondFactorRequirement = Capability{forgejo: since("13")}
)

// releases are those of one flavour from a first one, and before a last one if that is set. The zero value has none.
type releases struct{ from, before *version.Version }

var always = since("0")

func since(first string) releases { return releases{from: version.MustParseGeneric(first + ".0")} }

func (r releases) until(firstWithout string) releases {
	return releases{from: r.from, before: since(firstWithout).from}
}

// include takes a version that cannot be read for the latest.
func (r releases) include(v Version) bool {
	has, err := version.ParseGeneric(v.Version)
	if r.from == nil || err != nil {
		return r.from != nil && r.before == nil
	}
	return has.AtLeast(r.from) && (r.before == nil || has.LessThan(r.before))
}

func (r releases) describe(flavour string) string {
	short := func(v *version.Version) string { return strings.TrimSuffix(strings.TrimSuffix(v.String(), ".0"), ".0") }
	switch {
	case r.before != nil && r.from == always.from:
		return fmt.Sprintf("%s before %s", flavour, short(r.before))
	case r.before != nil:
		return fmt.Sprintf("%s from %s and before %s", flavour, short(r.from), short(r.before))
	case r.from == always.from:
		return flavour
	default:
		return fmt.Sprintf("%s %s or later", flavour, short(r.from))
	}
}

// Has reports whether a server of this version has the capability.
func (v Version) Has(c Capability) bool {
	if v.Flavour() == flavourForgejo {
		return c.forgejo.include(v)
	}
	return c.gitea.include(v)
}

// String names the flavour and its version, as in "Forgejo 15.0.6".
func (v Version) String() string {
	number, _, _ := strings.Cut(v.Version, "+")
	return v.Flavour() + " " + number
}

// String names the servers that have the capability, as in "Forgejo 13 or later".
func (c Capability) String() string {
	var servers []string
	if c.forgejo.from != nil {
		servers = append(servers, c.forgejo.describe(flavourForgejo))
	}
	if c.gitea.from != nil {
		servers = append(servers, c.gitea.describe(flavourGitea))
	}
	return strings.Join(servers, ", or ")
}
