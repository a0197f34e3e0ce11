package kinds

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

var (
	changing  = []step{compared, editSent, editStored, restored}
	onServer  = slices.Concat([]step{sent, stored}, changing)
	steering  = slices.Concat(onServer, []step{imported})
	reading   = []step{stored, compared, editStored, restored, imported}
	importing = []step{imported, adopted}
)

const (
	writers            = "collaborators: [{userRef: {remoteName: grace}, permission: write}, {userRef: {remoteName: linus}, permission: write}]"
	exclusiveVariables = "exclusive: [ForgejoActionsVariable]"
	writerTeams        = "teams: [{remoteName: builders}, {remoteName: testers}]"
)

// exceptions has all that cannot be derived from a field's type and schema. The entries that match a field add up.
var exceptions = []entry{
	// These steer the operator and never reach the server, so a probe shows their effect.
	{fields: "*.instanceRef", reason: "it chooses the server", not: steering, setup: setup{steers: usesSpareInstance}},
	{fields: "*.adoptionPolicy", reason: "it says whether to adopt", not: onServer, setup: setup{steers: adoptsObject}},
	{fields: "*.managementPolicy", reason: "under Observe nothing is created, so there is nothing to import", not: steps, setup: setup{steers: createsNothing}},
	{fields: "*.deletionPolicy", reason: "it says what a deletion does", not: steering, setup: setup{steers: deletesObject}},
	{fields: "Organization.sharedWith", reason: "it says who may refer to it", not: steering, setup: setup{steers: admits("Team", "organizationRef: {name: subject, namespace: a}")}},
	{fields: "User.sharedWith", reason: "it says who may refer to it", not: steering, setup: setup{steers: admits("UserKey", "userRef: {name: subject, namespace: a}")}},
	{
		fields: "Team.sharedWith", reason: "it says who may refer to it", not: steering,
		setup: setup{steers: admits("Repository", "organizationRef: {remoteName: acme}, teams: [{name: subject, namespace: a}]")},
	},
	{
		fields: "Repository.sharedWith", reason: "it says who may copy it", not: steering, with: "template: true",
		setup: setup{steers: admits("Repository", "organizationRef: {remoteName: acme}, fromTemplate: {owner: acme, name: subject}")},
	},
	{
		fields: "User.type", reason: "it says whether there is a password", not: onServer, with: "sourceID: 1",
		setup: setup{given: [2]string{"Local", "External"}, steers: writesNoPassword},
	},
	{fields: "*.secretTargets.*", reason: "it shapes a Secret", not: steering, setup: setup{steers: reachesSecret}},
	{fields: "*.rotationPeriod", reason: "it says when to rotate", not: steering, setup: setup{steers: writesInTime}},
	{fields: "*.gracePeriod", reason: "it says when to end a predecessor", not: steering, setup: setup{steers: endsPredecessorInTime}},
	{
		fields: "*tion.exclusive Repository.exclusive", reason: "it says what to look for", not: steering,
		setup: setup{given: [2]string{"ForgejoWebhook", "ForgejoActionsVariable"}, steers: reportsVariable},
	},
	{fields: "*.exclusivePolicy", reason: "it says whether to remove", not: steering, with: exclusiveVariables, setup: setup{steers: removesVariableInTime}},
	{fields: "*.exclusiveGracePeriod", reason: "it says when to remove", not: steering, with: exclusiveVariables + ", exclusivePolicy: Remove", setup: setup{steers: removesVariableInTime}},
	{fields: "*.labels.renamedFrom", reason: "it says which label is meant", not: steering, setup: setup{steers: renamesLabel}},
	{fields: "Repository.files.policy", reason: "it says whether to keep the content", not: steering, setup: setup{steers: leavesFile}},
	{fields: "Repository.fileDelivery", reason: "it says how files get there", not: steering, with: "init: {}, files: [{path: a, content: a}]", setup: setup{steers: opensPullRequest}},
	{fields: "Runner.*", reason: "only Forgejo registers runners", setup: setup{prepare: onForgejo}},
	{fields: "Runner.global", reason: "it chooses the routes", not: steering, setup: setup{prepare: allowGlobalRunners, steers: registersGlobally}},

	// These cannot go through every step.
	{fields: "Repository.files.path", reason: "a comparison goes by hashes, and a file that leaves the list stays", not: []step{stored, editSent, editStored, restored, imported}},
	{fields: "Repository.files.content", reason: "it is sent encoded, and compared by its hash", not: []step{sent, stored, editSent, editStored, restored, imported}, setup: setup{steers: reachesFile}},
	{fields: "GPGKey.key", reason: "the server shows only its id, and another key is another object", not: []step{stored, editStored, restored}, setup: setup{serverKeys: []string{"armored_public_key"}}},
	{fields: "AccessToken.repositories", reason: "another list is another token", not: []step{restored}},
	{fields: "User.sendNotify", reason: "the server acts on it at creation, and keeps nothing", not: append([]step{editSent}, reading...)},
	{fields: "ActionsVariable.name", reason: "the server has it in capitals", setup: setup{given: [2]string{"FIRST", "SECOND"}}},
	{fields: "AccessToken.* ActionsSecret.* GPGKey.* Runner.*", reason: "the server does not show enough for an import, as docs/import.md says", not: importing},
	{
		fields: "AccessToken.userRef UserKey.userRef Team.organizationRef Actions*.organizationRef Webhook.organizationRef OAuth2Application.*[nr]Ref *.repositoryRef " +
			"GPGKey.userRef Runner.organizationRef",
		reason: "only a repository can get another parent", not: changing,
	},
	{fields: "Repository.init.* Repository.fromTemplate.* Repository.migrate.*", reason: "it applies only at creation", not: changing},
	{
		fields: "Repository.init.* Repository.fromTemplate.* Repository.migrate.[^m]* Repository.migrate.milestones",
		reason: "the server shows where content came from only for a mirror", not: []step{imported},
	},
	{
		fields: "AccessToken.name AccessToken.scopes *Key.title *Key.key DeployKey.readOnly Webhook.type PushMirror.remoteAddress PushMirror.interval PushMirror.syncOnCommit Actions*.name Runner.name",
		reason: "an object with another value is another object, so the field cannot drift", not: []step{restored},
	},
	{
		fields: "ActionsSecret.valueSecretRef PushMirror.credentialsSecretRef Webhook.secretRef User.maxRepoCreation User.allowCreateOrganization " +
			"User.allowGitHook User.allowImportLocal User.passwordSecretRef User.mustChangePassword Repository.enablePrune",
		reason: "the server never shows it", not: reading,
	},
	{
		fields: "Repository.fromTemplate.* Repository.init.readme Repository.init.license Repository.init.gitignores Repository.init.issueLabels Repository.init.trustModel " +
			"Repository.migrate.credentialsSecretRef Repository.migrate.service Repository.migrate.lfs Repository.migrate.lfsEndpoint Repository.migrate.wiki Repository.migrate.issues " +
			"Repository.migrate.labels Repository.migrate.milestones Repository.migrate.pullRequests Repository.migrate.releases",
		reason: "it chooses content, and is no setting that the server shows", not: []step{stored},
	},
	{fields: "Repository.init.readme", reason: "the server has no template but the default, and refuses the create", not: []step{adopted}},
	{fields: "Repository.teams", reason: "a request names a team by its id", not: []step{sent, editSent}},
	{fields: "Repository.collaborators.permission", reason: "Observe reports only too little access, since more may come from a team", not: []step{compared}},
	{fields: "User.admin", reason: "the importer leaves out site admins", not: importing, setup: setup{prepare: allowAdmin}},
	{fields: "Webhook.url", reason: "the importer puts every address into a Secret", not: []step{imported}},

	// These need consent.
	{fields: "OAuth2Application.name OAuth2Application.redirectURIs OAuth2Application.confidentialClient", reason: "a repair ends the client secret", setup: setup{consent: annotation{key: v1alpha1.AnnotationRotate}}},
	{fields: "Repository.organizationRef Repository.userRef", reason: "a change is a transfer", setup: setup{consent: annotation{v1alpha1.AnnotationAllowDisruptiveUpdate, "transfer:"}}},

	// These need other fields, or certain values.
	{fields: "AccessToken.scopes", reason: "the schema lists them only in a pattern", setup: setup{given: [2]string{"read:user", "read:issue"}}},
	{fields: "GPGKey.key", reason: "it must be one, and name the user's address", setup: setup{given: [2]string{gpgKey("first"), gpgKey("second")}}},
	{fields: "*.labels.color", reason: "the schema has only a pattern", setup: setup{given: [2]string{"aaaaaa", "bbbbbb"}}},
	{fields: "User.allowGitHook User.allowImportLocal", reason: "it takes what a site admin does", setup: setup{prepare: allowAdmin}},
	{
		fields: "AccessToken.repositories", reason: "only Forgejo has it, and for these scopes", with: "scopes: ['read:repository']",
		setup: setup{given: [2]string{"grace/one", "grace/two"}, prepare: addRepositories, serverKeys: []string{"name", "full_name"}},
	},
	{fields: "Webhook.*", reason: "a CEL rule requires an address", with: "url: 'https://ci.example.com/hook'"},
	{fields: "Webhook.slack.*", reason: "it is for that type", with: "type: slack"},
	{fields: "Webhook.type", reason: "the simulated server is a Gitea", setup: setup{given: [2]string{"gitea", "gogs"}}},
	{fields: "Team.permission", reason: "below admin the server shows only the units", setup: setup{given: [2]string{"read", "admin"}}},
	{fields: "Organization.name User.name", reason: "the importer leaves out a name in lower case", setup: setup{given: [2]string{"First", "Second"}}},
	{fields: "User.sourceID User.loginName", reason: "it is for a user of a login source", with: "type: External, sourceID: 1"},
	{fields: "Repository.defaultBranch", reason: "the importer skips it in an empty repository", with: "init: {}", setup: setup{prepareEdit: addBranch}},
	{fields: "Repository.mirrorInterval Repository.enablePrune", reason: "it is for a mirror", with: "migrate: {cloneAddr: 'https://git.example.com/source.git', mirror: true}"},
	{fields: "Repository.*Protections.*listUsers", reason: "the server lists only those who can write", with: writers},
	{fields: "Repository.*Protections.*listTeams", reason: "the server lists only those who can write", with: writerTeams},
	{fields: "Repository.tagProtections.namePattern", reason: "a rule must list somebody", with: writerTeams + ", tagProtections: [{whitelistTeams: [{remoteName: builders}]}]"},
	{fields: "Repository.branchProtections.enablePushWhitelist", reason: "it counts only beside this", with: "branchProtections: [{enablePush: true}]"},
	{fields: "Repository.branchProtections.pushWhitelistDeployKeys", reason: "it counts only beside these", with: "branchProtections: [{enablePush: true, enablePushWhitelist: true}]"},
	{fields: "Repository.branchProtections.*orcePush*", reason: "it counts only beside this", with: "branchProtections: [{enablePush: true}]"},
	{fields: "Repository.init.license", reason: "the server must have it", setup: setup{given: [2]string{"MIT", "MPL-2.0"}}},
	{fields: "Repository.init.gitignores", reason: "the server must have it", setup: setup{given: [2]string{"Go", "Rust"}}},
	{fields: "Repository.fromTemplate.owner", reason: "the server must have it", setup: setup{given: [2]string{"acme", "guild"}, serverKeys: []string{"route"}}},
	{fields: "Repository.fromTemplate.name", reason: "the server must have it", setup: setup{given: [2]string{"starter", "skeleton"}, serverKeys: []string{"route"}}},
	{fields: "Repository.fromTemplate.gitContent", reason: "the server must be told to copy something", with: "fromTemplate: {labels: true}"},

	// The server has other names for these.
	{fields: "Actions*.name", reason: "it is in the route", setup: setup{serverKeys: []string{"route"}}},
	{
		fields: "Repository.external*.*", reason: "the keys repeat the unit's name",
		setup: setup{serverKeys: []string{"external_tracker_url", "external_tracker_format", "external_tracker_style", "external_tracker_regexp_pattern", "external_wiki_url"}},
	},
	{fields: "*.labels.archived", reason: "it has another key", setup: setup{serverKeys: []string{"is_archived"}}},
	{fields: "ActionsVariable.value", reason: "a reply has another key", setup: setup{serverKeys: []string{"data"}}},
	{fields: "Organization.name User.name", reason: "each request has another key", setup: setup{serverKeys: []string{"username", "new_name", "new_username"}}},
	{fields: "Repository.branchProtections.applyToAdmins", reason: "Gitea has another key", setup: setup{serverKeys: []string{"block_admin_merge_override"}}},
	{fields: "User.admin", reason: "a reply has another key", setup: setup{serverKeys: []string{"is_admin"}}},
	{fields: "Repository.migrate.cloneAddr", reason: "a reply has another key", setup: setup{serverKeys: []string{"original_url"}}},
	{
		fields: "PushMirror.branchFilter PushMirror.useSSH Repository.wikiBranch Repository.globallyEditableWiki Repository.defaultUpdateStyle",
		reason: "only Forgejo has it", setup: setup{prepare: onForgejo},
	},
	{fields: "PushMirror.branchFilter", reason: "the API can give another value only to another mirror", not: []step{restored}},
	{
		fields: "PushMirror.useSSH", reason: "it cannot change without the address, and the server shows only the key",
		with: "remoteAddress: 'ssh://git@git.example.com/copy.git'", not: append([]step{stored}, changing...),
	},
}

func allowAdmin(x *trial) {
	x.Add("NamespacePolicy", "admins", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: [default], kinds: [ForgejoUser], actAsAdmins: [subject]}]")
}

func onForgejo(x *trial) { x.RunVersion(bench.Forgejo16) }

func gpgKey(seed string) string {
	return strconv.Quote(testenv.GPGKey{Seed: seed, Email: "grace@example.com", OtherEmails: []string{"linus@example.com"}}.Public())
}

func allowGlobalRunners(x *trial) {
	onForgejo(x)
	x.Allow("globalRunners: true")
}

func addRepositories(x *trial) {
	onForgejo(x)
	x.ByHand(http.MethodPost, "/admin/users/grace/repos", "name: one")
	x.ByHand(http.MethodPost, "/admin/users/grace/repos", "name: two")
}

func addBranch(x *trial) {
	x.ByHand(http.MethodPost, "/repos/acme/subject/branches", "new_branch_name: first")
}
