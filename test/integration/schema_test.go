package integration

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// The objects here are unstructured, because many of them do not fit the Go types.
func TestSchemaNamesTheField(t *testing.T) {
	x := parallelTenant(t)
	const instance, org, repo = "ForgejoInstance", "ForgejoOrganization", "ForgejoRepository"
	const token, owner = "tokenSecretRef: {namespace: a, name: b}, ", "organizationRef: {name: a}, "
	for _, tc := range []struct{ kind, name, spec, want string }{
		{instance, "a", token + "url: HTTPS://Git.example.com:3000/sub/api/v1/, resyncPeriod: 90m, rateLimit: {qps: 3.3}", ""},
		{instance, "a", token + "url: 'http://[::1]:3000', resyncPeriod: 1.5h", ""},
		{instance, "a", token + "url: git.example.com", "spec.url"},
		{instance, "a", token + "url: https://user:password@git.example.com", "spec.url"},
		{instance, "a", token + "url: 'https://git.example.com/?x=1'", "spec.url"},
		{instance, "a", token + "url: 'https://git example.com'", "spec.url"},
		{instance, "a", token + "url: https://a, resyncPeriod: 1d", "must be a duration"},
		{instance, "a", token + "url: https://a, resyncPeriod: 0s", "must be a duration"},
		{instance, "a", token + "url: https://a, maxDeletionsPerHour: 2147483648", "maxDeletionsPerHour"},
		{repo, "a", owner + "migrate: {cloneAddr: 'https://a/b', mirror: true}, mirrorInterval: 2592000s", ""},
		{repo, "a", owner + "migrate: {cloneAddr: 'https://a/b', mirror: true}, mirrorInterval: 999999h999999h999999h", "spec.mirrorInterval"},
		{repo, "a", owner + `branchProtections: [{ruleName: '{main,v{1,2}}'}, {ruleName: 'a\{b'}]`, ""},
		{"ForgejoAccessToken", "a", "userRef: {name: a}, scopes: [all], gracePeriod: 999999h999999h999999h", "spec.gracePeriod"},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'https://a/b', interval: 999999h999999h999999h", "spec.interval"},
		{instance, "a", token + "url: https://a, rateLimit: {qps: 0}", "spec.rateLimit.qps"},
		{instance, "a", token + "url: https://a, rateLimit: {burst: 0}", "spec.rateLimit.burst"},
		{instance, "a", token + "url: https://a, tls: {insecureSkipVerify: true, caSecretRef: {namespace: a, name: b}}", "spec.tls"},
		{instance, "a", "url: https://a", "spec.tokenSecretRef"},
		{instance, "a", token + "url: https://a, maxDeletionsPerHour: -1", "spec.maxDeletionsPerHour"},
		{"ForgejoActionsVariable", "a.b-c", owner + "value: x", ""},
		{"ForgejoActionsVariable", "1a", owner + "value: x", "spec.name"},
		{"ForgejoActionsVariable", "a", owner + "value: x, name: github_token", "spec.name"},
		{"ForgejoActionsVariable", "a", owner + "value: x, name: a/../b", "spec.name"},
		{"ForgejoActionsVariable", "a", owner + "value: ''", "spec.value"},
		{"ForgejoActionsSecret", "a", "valueSecretRef: {name: a}", "exactly one"},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'https://user:password@a/b'", "credentialsSecretRef"},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: /var/lib/a.git", "spec.remoteAddress"},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'ssh://git@a:2222/~b/c.git', useSSH: true, branchFilter: 'main, release/*'", ""},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'ssh://git:password@a/b'", "spec.remoteAddress"},
		// Git reads this as the host b, and a policy would see a.
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'ssh://a/@[b]/c'", "spec.remoteAddress"},
		{"ForgejoPushMirror", "a", "repositoryRef: {name: a}, remoteAddress: 'https://a/b', branchFilter: 'release/**'", "spec.branchFilter"},
		{"ForgejoUser", "a", "secretTargets: [{name: a, type: kubernetes.io/service-account-token}]", "spec.secretTargets[0].type"},
		{org, "a--b", "name: A_b.c, email: a.b+c@example.com, website: https://sites.example/s, sharedWith: ['team-*']", ""},
		{org, "a--b", "", "spec.name"},
		{org, strings.Repeat("a", 41), "", "spec.name"},
		{org, "a", "name: a/../b", "spec.name"},
		{org, "a", "email: nobody", "spec.email"},
		{org, "a", "website: example.com", "spec.website"},
		{org, "a", "visibility: secret", "spec.visibility"},
		{org, "a", "deletionPolicy: Archive", "spec.deletionPolicy"},
		{org, "a", "sharedWith: ['[']", "spec.sharedWith"},
		{repo, "a.git", owner + "name: .github", ""},
		{repo, "a.git", owner, "spec.name"},
		{repo, "a", owner + "name: 'x?y'", "spec.name"},
		{repo, "a", owner + "name: '..'", "spec.name"},
		{repo, "a", owner + "name: b.WIKI", "spec.name"},
		{repo, "a", "", "spec.organizationRef"},
		{repo, "a", "organizationRef: {}", "exactly one"},
		{repo, "a", "organizationRef: {name: a, remoteName: b}", "exactly one"},
		{repo, "a", "organizationRef: {namespace: a, remoteName: b}", "namespace goes with name"},
		{repo, "a", owner + "userRef: {name: a}", "exactly one"},
		{repo, "a", "userRef: {name: a}, teams: []", "spec.teams"},
		{repo, "a", owner + "init: {}, migrate: {cloneAddr: 'https://a/b'}", "at most one"},
		{repo, "a", owner + "migrate: {cloneAddr: 'git://[::1]:9418/b.git', mirror: true}, mirrorInterval: '0'", ""},
		{repo, "a", owner + "migrate: {cloneAddr: /var/lib/forgejo/repositories/a/b.git}", "spec.migrate.cloneAddr"},
		{repo, "a", owner + "migrate: {cloneAddr: 'https://user:password@a/b'}", "credentialsSecretRef"},
		{repo, "a", owner + "migrate: {cloneAddr: 'https://a/b', issues: true}", "need a service"},
		{repo, "a", owner + "fromTemplate: {owner: a, name: a/../b}", "spec.fromTemplate.name"},
		{repo, "a", owner + "hasPullRequests: false, allowRebase: true", "spec.hasPullRequests"},
		{repo, "a", owner + "branchProtections: [{ruleName: 'v[0-9]*/{a,b}'}]", ""},
		{repo, "a", owner + "branchProtections: [{ruleName: '..'}]", "ruleName"},
		{repo, "a", owner + "deletionPolicy: Archive, migrate: {cloneAddr: 'https://a/b', mirror: true}", "spec.deletionPolicy"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {names: [a]}, organizations: []}]", "would count as absent"},
		{"ShardPool", "forgefleet", "shards: 1, maxDegraded: 25%", "already exists"},
		{"ShardPool", "forgefleet", "shards: 1, maxDegraded: half", "spec.maxDegraded"},
		{"ShardPool", "forgefleet", "shards: 1, maxDegraded: -1", "spec.maxDegraded"},
		{repo, "a", owner + "branchProtections: [{ruleName: '['}]", "ruleName"},
		{repo, "a", owner + "branchProtections: [{ruleName: a, enablePushWhitelist: true}]", "needs enablePush"},
		{repo, "a", owner + "tagProtections: [{namePattern: 'v*'}]", "at least one"},
		{repo, "a", owner + "teams: [{remoteName: 'release/*'}]", "spec.teams[0].remoteName"},
		{repo, "a", owner + "topics: ['a b']", "spec.topics"},
		{org, "a", "owners: []", "spec.owners"},
		{org, "a", "labels: [{name: 'kind/bug, \"small\"', color: '#D73A4A'}], exclusive: [ForgejoWebhook]", ""},
		{org, "a", "labels: [{name: a, color: red}]", "spec.labels[0].color"},
		{org, "a", "labels: [{name: a, color: d73a4a}, {name: a, color: d73a4a}]", "Duplicate value"},
		{org, "a", "exclusive: [ForgejoDeployKey]", "spec.exclusive"},
		{repo, "a", owner + "files: [{path: '.forgejo/a b.yaml', content: ''}], exclusive: [ForgejoDeployKey], exclusiveGracePeriod: 0s", ""},
		{repo, "a", owner + "files: [{path: -a, content: a}]", "must not start with"},
		{repo, "a", owner + "files: [{path: /a, content: a}]", "spec.files[0].path"},
		{repo, "a", owner + "files: [{path: a/../b, content: a}]", "must have no part"},
		{repo, "a", owner + "files: [{path: .GIT/config, content: a}]", "must have no part"},
		{repo, "a", owner + "hasPullRequests: false, fileDelivery: PullRequest", "spec.hasPullRequests"},
		{repo, "a", owner + "internalTracker: {}, externalTracker: {url: 'https://a'}", "at most one"},
		{repo, "a", owner + "hasIssues: false, internalTracker: {}", "spec.hasIssues"},
		{repo, "a", owner + "externalWiki: {url: 'javascript:a'}", "spec.externalWiki.url"},
		{repo, "a", owner + "migrate: {cloneAddr: 'https://a/b', lfsEndpoint: 'https://a/lfs'}", "lfs"},
		{"ForgejoUser", "a", "type: Bot, passwordSecretRef: {name: a}", "spec.passwordSecretRef"},
		{"ForgejoAccessToken", "a", "userRef: {name: a}, scopes: ['read:user'], repositories: [a/b]", "spec.scopes"},
		{"ForgejoGPGKey", "a", "userRef: {name: a}, key: '-----BEGIN PGP PRIVATE KEY BLOCK-----'", "never the private one"},
		{"ForgejoRunner", "a", "global: true", ""},
		{"ForgejoRunner", "a", "", "exactly one"},
		{"ForgejoRunner", "a", owner + "global: true", "exactly one"},
		{instance, "a", token + "url: https://a, sshKnownHosts: \"# a comment\\n[a]:22 ssh-ed25519 AAAA\\n\"", ""},
		{instance, "a", token + "url: https://a, sshKnownHosts: 'ssh-ed25519 AAAA'", "as ssh-keyscan prints them"},
		{"ForgejoUser", "a", "", ""},
		{"ForgejoUser", "a", "name: 'x?y'", "spec.name"},
		{"ForgejoUser", "a", "type: External", "spec.sourceID"},
		{"ForgejoUser", "a", "type: Bot, secretTargets: [{name: a}]", "spec.secretTargets"},
		{"ForgejoUser", "a", "secretTargets: [{name: ../a}]", "spec.secretTargets[0].name"},
		{"ForgejoTeam", "owners", owner, "spec.owners"},
		{"ForgejoTeam", "a", owner + "name: OWNERS", "spec.owners"},
		{"ForgejoTeam", "a", owner + "name: a/../b", "spec.name"},
		{"ForgejoTeam", "a", owner + "permission: owner", "spec.permission"},
		{"ForgejoTeam", "a", owner + "members: [{remoteName: a/../b}]", "spec.members[0].remoteName"},
		{"ForgejoWebhook", "a", owner, "exactly one of url"},
		{"ForgejoWebhook", "a", owner + "url: 'https://user:password@a/'", "urlSecretRef"},
		{"ForgejoWebhook", "a", owner + "url: 'https://a', events: [psuh]", "spec.events"},
		{"ForgejoWebhook", "a", owner + "url: 'https://a', type: slack", "spec.slack"},
		{"ForgejoDeployKey", "a", "repositoryRef: {name: a}, key: '-----BEGIN OPENSSH PRIVATE KEY-----'", "never the private one"},
		{"ForgejoUserKey", "a", "userRef: {name: a}, key: ssh-rsa AAAA, rotationPeriod: 1h", "spec.key"},
		{"ForgejoAccessToken", "a", "userRef: {name: a}, scopes: [repo]", "spec.scopes"},
		{"ForgejoAccessToken", "a", "userRef: {name: a}, scopes: [all], rotationPeriod: 30d", "such as 720h"},
		{"ForgejoOAuth2Application", "a", "redirectURIs: ['https://a']", "exactly one"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Allow, namespaces: {names: [a]}}]", "grants nothing"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {names: [a]}, maxDeletionsPerHour: 5}]", "goes into an Allow rule"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Allow, namespaces: {names: [a]}, instances: [a], maxDeletionsPerHour: 0}]", "maxDeletionsPerHour"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Allow, namespaces: {names: [a]}, maxDeletionsPerHour: 5}]", "without instances"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {}}]", "exactly one"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {selector: {}}, actAsAdmins: ['*']}]", "actAsAdmins"},
		{"ForgejoNamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {names: [a]}, hosts: ['ci.example:8080']}]", "hosts"},
		{"ShardPool", "other", "shards: 8", "its name is forgefleet"},
		{"ShardPool", "forgefleet", "shards: 0", "spec.shards"},
		{"ShardPool", "forgefleet", "shards: 257", "spec.shards"},
	} {
		var obj unstructured.Unstructured
		check(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: forgefleet.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}",
			tc.kind, tc.name, x.name, tc.spec), &obj))
		err := x.fleet.Client.Create(t.Context(), &obj, client.DryRunAll)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s %s {%s}: got %v, want %q", tc.kind, tc.name, tc.spec, err, tc.want)
		}
	}

	with := x.createRepository("with", `{}`)
	for _, tc := range []struct {
		obj        client.Object
		spec, want string
	}{
		{x.apply("Webhook", "a", "repositoryRef: {name: a}, url: 'https://a'"), `{"repositoryRef":{"name":"b"}}`, "spec.repositoryRef"},
		{x.apply("DeployKey", "a", "repositoryRef: {name: a}"), `{"repositoryRef":{"name":"b"}}`, "spec.repositoryRef"},
		{with, `{"instanceRef":{"name":"other"}}`, "stays bound"},
		{with, `{"instanceRef":null}`, "stays bound"},
	} {
		err := x.fleet.Client.Patch(t.Context(), tc.obj, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+tc.spec+`}`)))
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("patching %s: got %v, want %q", tc.spec, err, tc.want)
		}
	}
}
