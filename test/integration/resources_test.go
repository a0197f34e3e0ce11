package integration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// asJSON takes JSON, or the fields of a YAML flow mapping. "~" stands for the tenant's name.
func (x *tenant) asJSON(text string) []byte {
	x.Helper()
	if text = x.expand(text); text == "" || json.Valid([]byte(text)) {
		return []byte(text)
	}
	return must(yaml.YAMLToJSON([]byte("{" + strings.NewReplacer("\t", " ", "\n", " ").Replace(text) + "}")))(x.T)
}

// specify lays the fields over the resource's spec.
func specify[T client.Object](x *tenant, obj T, spec string) T {
	x.Helper()
	if spec != "" {
		check(x.T, yaml.UnmarshalStrict(x.asJSON(spec), reflect.ValueOf(obj).Elem().FieldByName("Spec").Addr().Interface()))
	}
	return obj
}

func add[T client.Object](x *tenant, obj T, spec string) T {
	x.Helper()
	x.create(specify(x, obj, spec))
	return obj
}

// draft returns a resource of a managed kind, named without "Forgejo", that is yet to be created.
func (x *tenant) draft(kind, name, spec string) client.Object {
	x.Helper()
	obj := must(x.fleet.Client.Scheme().New(v1alpha1.GroupVersion.WithKind("Forgejo" + kind)))(x.T).(client.Object)
	obj.SetNamespace(x.name)
	obj.SetName(x.expand(name))
	return specify(x, specify(x, obj, "instanceRef: {name: "+x.instance.Name+"}"), spec)
}

func (x *tenant) apply(kind, name, spec string) client.Object {
	x.Helper()
	return add(x, x.draft(kind, name, spec), "")
}

func (x *tenant) applyReady(kind, name, spec string) client.Object {
	x.Helper()
	obj := x.apply(kind, name, spec)
	x.ready(obj)
	return obj
}

// change edits the spec, and waits until that is in effect.
func (x *tenant) change(obj client.Object, spec string) {
	x.Helper()
	x.edit(obj, spec)
	x.ready(obj)
}

func (x *tenant) delete(obj client.Object) {
	x.Helper()
	x.remove(obj)
	x.gone(obj)
}

func managedStatus(obj client.Object) v1alpha1.ManagedStatus {
	return reflect.ValueOf(obj).Elem().FieldByName("Status").FieldByName("ManagedStatus").Interface().(v1alpha1.ManagedStatus)
}

// staysQuiet checks that another reconcile changes nothing: not on the server, not in a
// Secret, and not in the status but for the annotation that asked for it.
func (x *tenant) staysQuiet(obj client.Object) {
	x.Helper()
	snapshot := func() string {
		x.ready(obj)
		var secrets corev1.SecretList
		check(x.T, x.fleet.Client.List(x.Context(), &secrets, client.InNamespace(x.name)))
		status := reflect.ValueOf(obj.DeepCopyObject()).Elem().FieldByName("Status")
		status.FieldByName("ObservedAnnotations").SetZero()
		state := must(json.Marshal(status.Interface()))(x.T)
		for _, secret := range secrets.Items {
			state = fmt.Append(state, " ", secret.Name, "@", secret.ResourceVersion)
		}
		return string(state)
	}
	before, began := snapshot(), time.Now()
	x.resync(obj)
	if after := snapshot(); after != before {
		x.Errorf("a second reconcile changed\n%s\nto\n%s", before, after)
	}
	if x.wrote(began); len(x.sent(began)) == 0 {
		x.Error("the server was not asked")
	}
}

// listed returns the objects in one of the server's lists.
func (x *tenant) listed(path string) []json.RawMessage {
	x.Helper()
	return must(listAll[json.RawMessage](x.Context(), x.expand(path)))(x.T)
}

// names checks one field of every object in a list. Only some lists have pages.
func (x *tenant) names(path, field string, want ...string) {
	x.Helper()
	var objects []json.RawMessage
	if strings.HasSuffix(path, "_protections") || strings.Contains(path, "/issues/") || strings.HasPrefix(path, "/repos/") && strings.HasSuffix(path, "/teams") {
		check(x.T, gitea.Call(x.Context(), "GET", x.expand(path), "", &objects))
	} else {
		objects = x.listed(path)
	}
	var got []string
	for _, object := range objects {
		got = append(got, x.field(object, field))
	}
	for i := range want {
		want[i] = x.expand(want[i])
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		x.Errorf("%s has the %ss %q, want %q", path, field, got, want)
	}
}

func (x *tenant) field(object json.RawMessage, name string) string {
	var fields map[string]json.RawMessage
	check(x.T, json.Unmarshal(object, &fields))
	return strings.Trim(string(fields[name]), `"`)
}

// userByHand makes a user behind the operator's back.
func (x *tenant) userByHand(name string) {
	x.Helper()
	x.byHand("POST", "/admin/users", fmt.Sprintf("username: %s, email: %[1]s@example.test, password: Made-by-hand-1, must_change_password: false", name))
}

// credential makes or replaces a Secret that resources may read.
func (x *tenant) credential(name string, data map[string]string) {
	x.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: name, Labels: map[string]string{v1alpha1.LabelCredential: "true"}}, StringData: data}
	if err := x.fleet.Client.Update(x.Context(), secret); apierrors.IsNotFound(err) {
		x.create(secret)
	} else {
		check(x.T, err)
	}
}

func (x *tenant) secretNamed(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: x.name, Name: x.expand(name)}}
}

// secret returns what a Secret holds, or nil if there is none.
func (x *tenant) secret(name string) map[string]string {
	x.Helper()
	secret := x.secretNamed(name)
	if err := x.reload(secret); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		x.Fatal(err)
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	if key := strings.Split(data["ssh-privatekey"], "\n"); len(key) > 4 {
		remember(key[4])
	}
	remember(data["password"], data["token"], data["client-secret"])
	return data
}

// credentials are all that any test has seen. A fleet that stops looks for them in all that it has shown.
var credentials sync.Map

func remember(values ...string) {
	for _, value := range values {
		if value != "" {
			credentials.Store(value, true)
		}
	}
}

func leaks(where, text string) error {
	for value := range credentials.Range {
		if before, _, found := strings.Cut(text, value.(string)); found {
			return fmt.Errorf("%s shows a credential after %q", where, before[max(0, len(before)-200):])
		}
	}
	return nil
}
