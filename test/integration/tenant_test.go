package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

// A tenant is one test's corner: a namespace, and an instance behind a proxy of its own.
// They, and its organization in Gitea, all have its name.
type tenant struct {
	*testing.T
	fleet    *fleet
	name     string
	proxy    *testenv.Proxy
	instance *v1alpha1.ForgejoInstance
}

var serial atomic.Int64

func unique(prefix string) string { return fmt.Sprintf("%s%d", prefix, serial.Add(1)) }

// tenantPrefix starts the name of everything that the tests make on the server.
var tenantPrefix = "team"

// bareTenant has a namespace, a token and a proxy. Its instance is yet to be created.
func bareTenant(t *testing.T, f *fleet) *tenant { return tenantOn(t, f, gitea.URL) }

func tenantOn(t *testing.T, f *fleet, server string) *tenant {
	x := &tenant{T: t, fleet: f, name: unique(tenantPrefix)}
	x.proxy = x.newProxy(server)
	x.proxy.Start()
	x.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: x.name}})
	x.setSecret("token", "token", gitea.Token+"\n")
	x.instance = &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: x.name}, Spec: v1alpha1.ForgejoInstanceSpec{
		URL: x.proxy.URL + "/api/v1/", Tenancy: v1alpha1.TenancyOpen, RateLimit: v1alpha1.RateLimit{QPS: 500, Burst: 100},
		TokenSecretRef:     v1alpha1.SecretKeyReference{Namespace: x.name, Name: "token"},
		BasicAuthSecretRef: &v1alpha1.SecretReference{Namespace: x.name, Name: "admin"},
	}}
	x.create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: "admin"}, StringData: map[string]string{"username": gitea.Admin, "password": gitea.Password + "\r\n"},
	})
	if f == common {
		t.Cleanup(func() {
			if t.Failed() {
				f.dumpLogs(t, `"`+x.name+`"`)
			}
			// Every instance that stayed would add a ledger to each heartbeat, and its retries to the log.
			ctx, force := context.WithoutCancel(t.Context()), `{"metadata":{"annotations":{"`+v1alpha1.AnnotationForceOrphan+`":"true"}}}`
			instance := &v1alpha1.ForgejoInstance{ObjectMeta: metav1.ObjectMeta{Name: x.name}}
			if err := f.Client.Patch(ctx, instance, client.RawPatch(types.MergePatchType, []byte(force))); !apierrors.IsNotFound(err) {
				check(t, errors.Join(err, client.IgnoreNotFound(f.Client.Delete(ctx, instance))))
			}
		})
	}
	return x
}

// parallelTenant is a bareTenant in the common fleet.
func parallelTenant(t *testing.T) *tenant {
	t.Parallel()
	return bareTenant(t, commonFleet(t))
}

// newTenant is a parallelTenant whose instance and organization are ready.
func newTenant(t *testing.T) *tenant { return parallelTenant(t).withOrganization() }

func (x *tenant) withInstance() *tenant {
	x.create(x.instance)
	x.ready(x.instance)
	return x
}

func (x *tenant) withOrganization() *tenant {
	org := x.withInstance().organization(x.name)
	x.create(org)
	x.ready(org)
	return x
}

// neighbour returns another namespace that uses the same instance.
func (x *tenant) neighbour() *tenant {
	other := *x
	other.name = unique("other")
	x.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: other.name}})
	return &other
}

func (x *tenant) newProxy(target string) *testenv.Proxy {
	proxy := must(testenv.NewProxy(target))(x.T)
	x.Cleanup(proxy.Close)
	return proxy
}

func (x *tenant) setSecret(name, key, value string) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: name}, StringData: map[string]string{key: value}}
	if err := x.fleet.Client.Update(x.Context(), secret); apierrors.IsNotFound(err) {
		x.create(secret)
	} else {
		check(x.T, err)
	}
}

func (x *tenant) managed() v1alpha1.ManagedSpec {
	return v1alpha1.ManagedSpec{InstanceRef: v1alpha1.InstanceReference{Name: x.instance.Name}}
}

func (x *tenant) organization(name string) *v1alpha1.ForgejoOrganization {
	return &v1alpha1.ForgejoOrganization{
		ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: name},
		Spec:       v1alpha1.ForgejoOrganizationSpec{ManagedSpec: x.managed()},
	}
}

// repositoryOn returns a name for a repository in the member's shards.
func (x *tenant) repositoryOn(holders testenv.Holders, member string) string {
	for {
		if name := unique("repo"); holders.Of(x.name, name) == member {
			return name
		}
	}
}

func (x *tenant) repository(name string) *v1alpha1.ForgejoRepository {
	return &v1alpha1.ForgejoRepository{
		ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: name},
		Spec:       v1alpha1.ForgejoRepositorySpec{ManagedSpec: x.managed(), OrganizationRef: &v1alpha1.Reference{Name: x.name}},
	}
}

// readyRepository creates a repository with these spec fields, given as JSON.
func (x *tenant) readyRepository(name, spec string) *v1alpha1.ForgejoRepository {
	x.Helper()
	repo := x.createRepository(name, spec)
	x.ready(repo)
	return repo
}

func (x *tenant) createRepository(name, spec string) *v1alpha1.ForgejoRepository {
	x.Helper()
	return add(x, x.repository(name), spec)
}

func (x *tenant) createOrganization(name, spec string) *v1alpha1.ForgejoOrganization {
	x.Helper()
	return add(x, x.organization(name), spec)
}

func (x *tenant) create(obj client.Object) {
	x.Helper()
	check(x.T, x.fleet.Client.Create(x.Context(), obj))
}

func (x *tenant) patch(obj client.Object, patch string) {
	x.Helper()
	check(x.T, x.fleet.Client.Patch(x.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (x *tenant) edit(obj client.Object, spec string) {
	x.Helper()
	x.patch(obj, `{"spec":`+string(x.asJSON(spec))+`}`)
}

// annotate sets an annotation, or removes it if the value is empty.
func (x *tenant) annotate(obj client.Object, key, value string) {
	x.Helper()
	quoted := "null"
	if value != "" {
		quoted = fmt.Sprintf("%q", value)
	}
	x.patch(obj, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, quoted))
}

func (x *tenant) resync(obj client.Object) { x.annotate(obj, v1alpha1.AnnotationResync, unique("")) }

func (x *tenant) remove(obj client.Object) {
	x.Helper()
	check(x.T, x.fleet.Client.Delete(x.Context(), obj))
}

// reload replaces the object with what the API server has; a plain Get would keep fields that are gone.
func (x *tenant) reload(obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	reflect.ValueOf(obj).Elem().SetZero()
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return x.fleet.Client.Get(x.Context(), key, obj)
}

func (x *tenant) gone(obj client.Object) {
	x.Helper()
	await(x.T, func() error {
		err := x.reload(obj)
		return expect(apierrors.IsNotFound(err), "%s is still there (%v): %+v", obj.GetName(), err, statusOf(obj))
	})
}

func statusOf(obj client.Object) v1alpha1.ReconcileStatus {
	return reflect.ValueOf(obj).Elem().FieldByName("Status").FieldByName("ReconcileStatus").Interface().(v1alpha1.ReconcileStatus)
}

// shows returns nil if the object's latest spec and annotations have led to this reason.
func shows(obj client.Object, reason string, words ...string) error {
	status := statusOf(obj)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	current := ready != nil && status.ObservedGeneration == obj.GetGeneration() && ready.ObservedGeneration == obj.GetGeneration()
	for key, value := range obj.GetAnnotations() {
		if name, ours := strings.CutPrefix(key, "forgefleet.io/"); ours {
			current = current && string(status.ObservedAnnotations[name]) == value
		}
	}
	return expect(current && ready.Reason == reason && (ready.Status == metav1.ConditionTrue) == (reason == v1alpha1.ReasonReady) &&
		!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(ready.Message, word) }),
		"%s does not show %s %q at generation %d: %+v", obj.GetName(), reason, words, obj.GetGeneration(), status)
}

// reason waits until the object shows the reason, with these words in its message.
func (x *tenant) reason(obj client.Object, reason string, words ...string) {
	x.Helper()
	await(x.T, func() error { return errors.Join(x.reload(obj), shows(obj, reason, words...)) })
}

func (x *tenant) ready(obj client.Object) {
	x.Helper()
	x.reason(obj, v1alpha1.ReasonReady)
	if conditions := statusOf(obj).Conditions; len(conditions) != 1 {
		x.Errorf("%s is ready, but has the conditions %+v", obj.GetName(), conditions)
	}
}

// stalled is reason for one that only a change can clear.
func (x *tenant) stalled(obj client.Object, reason string, words ...string) {
	x.Helper()
	x.reason(obj, reason, words...)
	if conditions := statusOf(obj).Conditions; !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled) || len(conditions) != 2 {
		x.Errorf("%s should be stalled, but has the conditions %+v", obj.GetName(), conditions)
	}
}

// event waits for an Event about the object, and returns its message.
func (x *tenant) event(obj client.Object, reason string) (message string) {
	x.Helper()
	await(x.T, func() error {
		var events corev1.EventList
		err := x.fleet.Client.List(x.Context(), &events, client.MatchingFields{"involvedObject.uid": string(obj.GetUID()), "reason": reason})
		for _, event := range events.Items {
			message = event.Message
		}
		return errors.Join(err, expect(message != "", "%s has no Event %s", obj.GetName(), reason))
	})
	return message
}

// sent returns the requests since a moment, leaving out the instance's own checks.
func (x *tenant) sent(since time.Time) []testenv.Request {
	return x.proxy.Requests(func(r testenv.Request) bool { return r.At.After(since) && r.Path != "/version" && r.Path != "/user" })
}

func (x *tenant) written(since time.Time) []string {
	var writes []string
	for _, r := range x.sent(since) {
		if r.IsWrite() {
			writes = append(writes, r.String())
		}
	}
	return writes
}

func (x *tenant) wrote(since time.Time, want ...string) {
	x.Helper()
	if got := x.written(since); !slices.Equal(got, want) {
		x.Errorf("Forgejo got the writes %q, want %q", got, want)
	}
}

// byHand does something in Gitea behind the operator's back. "~" stands for the tenant's name.
func (x *tenant) byHand(method, path, body string) {
	x.Helper()
	check(x.T, gitea.Call(x.Context(), method, x.expand(path), string(x.asJSON(body)), nil))
}

func (x *tenant) expand(text string) string { return strings.ReplaceAll(text, "~", x.name) }

// has checks fields of an object in Gitea, given as JSON.
func (x *tenant) has(path, fields string) {
	x.Helper()
	check(x.T, x.compare(path, fields))
}

func (x *tenant) compare(path, fields string) error {
	var got json.RawMessage
	if err := gitea.Call(x.Context(), http.MethodGet, x.expand(path), "", &got); err != nil {
		return err
	}
	return x.includes(path, got, fields)
}

// includes returns nil if the JSON object has the fields. The order of a list does not count.
func (x *tenant) includes(what string, object json.RawMessage, fields string) error {
	var got, want map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(object, &got), json.Unmarshal(x.asJSON(fields), &want)); err != nil {
		return err
	}
	anyOrder := cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
	var problems []error
	for field, value := range want {
		var a, b any
		_, _ = json.Unmarshal(got[field], &a), json.Unmarshal(value, &b)
		problems = append(problems, expect(cmp.Equal(a, b, anyOrder), "%s has %s = %s, want %s", what, field, got[field], value))
	}
	return errors.Join(problems...)
}

func (x *tenant) lacks(path string) {
	x.Helper()
	err := gitea.Call(x.Context(), http.MethodGet, x.expand(path), "", nil)
	if status, ok := errors.AsType[*testenv.StatusError](err); !ok || status.Status != http.StatusNotFound {
		x.Errorf("%s should not exist, but the answer was %v", path, err)
	}
}

// repositories returns the names in the tenant's organization.
func (x *tenant) repositories() (names []string) {
	for page := 1; ; page++ {
		var repos []struct{ Name string }
		check(x.T, gitea.Call(x.Context(), http.MethodGet, fmt.Sprintf("/orgs/%s/repos?limit=50&page=%d", x.name, page), "", &repos))
		if len(repos) == 0 {
			return names
		}
		for _, repo := range repos {
			names = append(names, repo.Name)
		}
	}
}

func (x *tenant) hasRepositories(want ...string) {
	x.Helper()
	if got := x.repositories(); !slices.Equal(got, want) {
		x.Errorf("Gitea has the repositories %q, want %q", got, want)
	}
}
