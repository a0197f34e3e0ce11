package integration

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// inRepositoryAndOrganization runs a test for both kinds of parent, with the reference to it and its path.
func inRepositoryAndOrganization(t *testing.T, test func(x *tenant, ref, path string)) {
	onBothServers(t, func(x *tenant) {
		x.readyRepository("site", "hasActions: true")
		test(x, "repositoryRef: {name: site}, ", "/repos/~/site/actions")
		test(x, "organizationRef: {name: ~}, ", "/orgs/~/actions")
	})
}

func TestKindsActionsVariable(t *testing.T) {
	inRepositoryAndOrganization(t, func(x *tenant, ref, path string) {
		path += "/variables"
		x.onFirstCreate(false, landing)
		v := x.applyReady("ActionsVariable", "build.target-os", ref+`value: "a\r\n<b> & c"`)
		x.proxy.Inject(nil)
		x.has(path+"/BUILD_TARGET_OS", `data: "a\n<b> & c"`)
		if status := v.(*v1alpha1.ForgejoActionsVariable).Status; status.Origin != v1alpha1.OriginCreated || status.Intent != nil {
			x.Errorf("after a lost reply, the status is %+v", status)
		}
		x.staysQuiet(v)

		x.change(v, "value: second")
		x.byHand(http.MethodPut, path+"/BUILD_TARGET_OS", "value: theirs")
		x.resync(v)
		x.event(v, "DriftCorrected")
		x.has(path+"/BUILD_TARGET_OS", "data: second")
		x.byHand(http.MethodDelete, path+"/BUILD_TARGET_OS", "")
		x.resync(v)
		x.ready(v)
		x.has(path+"/BUILD_TARGET_OS", "data: second")

		// A new name is never taken from somebody else.
		x.byHand(http.MethodPost, path+"/THEIRS", "value: theirs")
		x.edit(v, "name: Theirs")
		x.stalled(v, v1alpha1.ReasonAlreadyExists, "THEIRS")
		x.change(v, "name: renamed")
		x.names(path, "name", "RENAMED", "THEIRS")
		x.delete(v)
		x.names(path, "data", "theirs")

		began := time.Now()
		observer := x.apply("ActionsVariable", "look", ref+"name: theirs, value: other, managementPolicy: Observe")
		x.stalled(observer, v1alpha1.ReasonDrifted, "value")
		adopter := x.apply("ActionsVariable", "theirs", ref+"value: theirs")
		x.stalled(adopter, v1alpha1.ReasonAlreadyExists, "adoptionPolicy")
		x.change(adopter, "adoptionPolicy: IfExists")
		rival := x.apply("ActionsVariable", "rival", ref+"name: THEIRS, value: mine, adoptionPolicy: IfExists")
		x.stalled(rival, v1alpha1.ReasonAlreadyExists, "is managed by")
		for _, obj := range []client.Object{rival, observer, adopter} {
			x.delete(obj)
		}
		x.wrote(began)
	})
}

func TestKindsActionsSecret(t *testing.T) {
	inRepositoryAndOrganization(t, func(x *tenant, ref, path string) {
		path += "/secrets"
		first, second := unique("first-actions-value-"), unique("second-actions-value-")
		remember(first, second)
		put := func(name, value string) string {
			return fmt.Sprintf(`PUT %s/%s {"data":%q}`, x.expand(path), name, value)
		}
		x.credential("source", map[string]string{"value": first + "\n"})
		began := time.Now()
		s := x.applyReady("ActionsSecret", "deploy-token", ref+"valueSecretRef: {name: source}")
		x.wrote(began, put("DEPLOY_TOKEN", first))
		x.staysQuiet(s)

		// A file keeps its last line ending, and a rotation writes the value again.
		began = time.Now()
		x.credential("source", map[string]string{"value": "BEGIN\n" + second + "\nEND\n"})
		x.resync(s)
		x.ready(s)
		x.annotate(s, v1alpha1.AnnotationRotate, "again")
		x.ready(s)
		file := put("DEPLOY_TOKEN", "BEGIN\n"+second+"\nEND\n")
		x.wrote(began, file, file)

		x.onFirstCreate(false, landing)
		x.change(s, "name: other")
		x.proxy.Inject(nil)
		x.names(path, "name", "OTHER")
		x.change(s, "deletionPolicy: Orphan")
		x.delete(s)

		// One that exists is not overwritten, not even by adoption.
		began = time.Now()
		s = x.apply("ActionsSecret", "other", ref+"valueSecretRef: {name: source}")
		x.stalled(s, v1alpha1.ReasonAlreadyExists)
		x.change(s, "adoptionPolicy: IfExists, deletionPolicy: Delete")
		x.reason(s, v1alpha1.ReasonReady, "unverified", "valueSecretRef")
		x.edit(s, "name: third")
		x.stalled(s, v1alpha1.ReasonDisruptiveUpdateRefused, "only the server knows")
		x.wrote(began)
		x.delete(s)
		x.names(path, "name")
	})
}

func TestOneOfManyCreatesAnActionsSecret(t *testing.T) {
	x := newTenant(t)
	x.credential("source", map[string]string{"value": "any"})
	began := time.Now()
	var rivals []client.Object
	for i := range 6 {
		rivals = append(rivals, x.apply("ActionsSecret", fmt.Sprint("rival-", i), "organizationRef: {name: ~}, name: ONE, valueSecretRef: {name: source}"))
	}
	await(t, func() error {
		counts := map[string]int{}
		for _, obj := range rivals {
			check(t, x.reload(obj))
			for _, reason := range []string{v1alpha1.ReasonReady, v1alpha1.ReasonAlreadyExists} {
				if shows(obj, reason) == nil {
					counts[reason]++
				}
			}
		}
		return expect(counts[v1alpha1.ReasonReady] == 1 && counts[v1alpha1.ReasonAlreadyExists] == 5, "the rivals show %v", counts)
	})
	if writes := x.written(began); len(writes) != 1 {
		t.Errorf("the server got %q", writes)
	}
}

func TestKindsPushMirror(t *testing.T) {
	onBothServers(t, func(x *tenant) {
		if conformance && !strings.Contains(gitea.URL, "//127.0.0.1") {
			x.Skip("the server must allow mirrors to loopback")
		}
		const path, address = "/repos/~/site/push_mirrors", "http://127.0.0.1:1/copy.git"
		password := unique("mirror-pass word/@")
		remember(password)
		x.readyRepository("site", "")
		x.credential("backup", map[string]string{"username": "backup", "password": password})

		// The first create is never answered, and lands only after the second.
		late := make(chan func(), 1)
		x.onFirstCreate(false, func(r testenv.Request, _ func()) { late <- func() { x.byHand(http.MethodPost, path, r.Body) } })
		m := x.applyReady("PushMirror", "backup", "repositoryRef: {name: site}, remoteAddress: '"+address+"', credentialsSecretRef: {name: backup}, interval: 90m")
		x.proxy.Inject(nil)
		(<-late)()
		x.resync(m)
		x.event(m, "Duplicate")
		x.names(path, "interval", "1h30m0s")
		x.staysQuiet(m)

		// A change replaces it, and one that the server refuses loses nothing.
		x.edit(m, "interval: 1m")
		x.stalled(m, v1alpha1.ReasonInvalidSpec, "interval")
		if !conformance {
			x.edit(m, "interval: 2h, remoteAddress: 'http://127.0.0.2:1/copy.git'")
			x.stalled(m, v1alpha1.ReasonInvalidSpec, "do not allow that host")
		}
		x.names(path, "interval", "1h30m0s")
		x.change(m, "interval: 2h, remoteAddress: '"+address+"', syncOnCommit: true")
		x.names(path, "interval", "2h0m0s")
		began := time.Now()
		x.credential("backup", map[string]string{"username": "backup", "token": "next-" + password})
		x.resync(m)
		x.ready(m)
		if writes := x.written(began); len(writes) != 2 || !strings.Contains(writes[0], "next-") || !strings.HasPrefix(writes[1], "DELETE") {
			x.Errorf("new credentials took the writes %q", writes)
		}
		x.names(path, "sync_on_commit", "true")

		x.byHand(http.MethodDelete, path+"/"+x.field(x.listed(path)[0], "remote_name"), "")
		x.resync(m)
		x.ready(m)
		x.change(m, "deletionPolicy: Orphan")
		x.delete(m)

		// An adopted one is not replaced unasked, since its credentials would go with it.
		began = time.Now()
		m = x.apply("PushMirror", "backup", "repositoryRef: {name: site}, remoteAddress: '"+address+"', interval: 3h, adoptionPolicy: IfExists, deletionPolicy: Delete")
		x.stalled(m, v1alpha1.ReasonDisruptiveUpdateRefused, "interval")
		x.edit(m, "syncOnCommit: false")
		x.stalled(m, v1alpha1.ReasonDisruptiveUpdateRefused, "syncOnCommit")
		x.wrote(began)
		x.annotate(m, v1alpha1.AnnotationAllowDisruptiveUpdate, "replace:1")
		x.ready(m)
		x.names(path, "interval", "3h0m0s")
		x.delete(m)
		x.names(path, "interval")
	})
}

func TestPolicyCoversActionsAndMirrors(t *testing.T) {
	x := newTenant(t)
	x.readyRepository("site", "")
	policy := &v1alpha1.ForgejoNamespacePolicy{}
	policy.Name = x.name
	add(x, policy, `rules: [{effect: Deny, namespaces: {names: [~]}, hosts: [127.0.0.1]}, {effect: Deny, namespaces: {names: [~]}, kinds: [ForgejoActionsSecret], organizations: [~]}]`)
	t.Cleanup(func() { _ = x.fleet.Client.Delete(context.WithoutCancel(t.Context()), policy) })
	x.ready(policy)
	other, began := x.neighbour(), time.Now()
	for _, obj := range []client.Object{
		x.apply("PushMirror", "leak", "repositoryRef: {name: site}, remoteAddress: 'http://127.0.0.1:1/copy.git'"),
		x.apply("ActionsSecret", "denied", "repositoryRef: {name: site}, valueSecretRef: {name: none}"),
		other.apply("ActionsVariable", "unshared", "organizationRef: {remoteName: "+x.name+"}, value: a"),
	} {
		x.stalled(obj, v1alpha1.ReasonNamespaceNotAllowed)
	}
	if i := slices.IndexFunc(x.sent(began), testenv.Request.IsWrite); i >= 0 {
		t.Errorf("the server got %s", x.sent(began)[i])
	}
}
