package kinds

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/manifest"
)

// valuesByType has the types whose schemas do not tell their values. The names are those of [fixtures].
var valuesByType = map[reflect.Type][2]string{
	reflect.TypeFor[bool]():                         {"false", "true"},
	reflect.TypeFor[metav1.Duration]():              {"3h", "2h"},
	reflect.TypeFor[v1alpha1.Reference]():           {"{remoteName: grace}", "{remoteName: linus}"},
	reflect.TypeFor[v1alpha1.TeamReference]():       {"{remoteName: builders}", "{remoteName: testers}"},
	reflect.TypeFor[v1alpha1.RepositoryReference](): {"{name: atlas}", "{name: ledger}"},
	reflect.TypeFor[v1alpha1.InstanceReference]():   {"{name: default}", "{name: spare}"},
	reflect.TypeFor[v1alpha1.CredentialSecret]():    {"{name: copper}", "{name: silver}"},
	reflect.TypeFor[v1alpha1.CredentialReference](): {"{name: copper, key: chosen}", "{name: silver, key: chosen}"},
}

var organizations = [2]string{"{remoteName: acme}", "{remoteName: guild}"}

// texts are tried in turn for a text field, until its schema takes a pair.
var texts = [][2]string{
	{"first", "second"},
	{"https://first.example.com/path", "https://second.example.com/path"},
	{"first@example.com", "second@example.com"},
	{publicKey(1), publicKey(2)},
}

func publicKey(seed byte) string {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	utilruntime.Must(err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// chooseValues returns none if the schema takes none of the candidates.
func (f *field) chooseValues() [2]string {
	schema, candidates := f.elementSchema(), texts
	switch known, isKnown := valuesByType[elementOf(f.goType)]; {
	case f.given != [2]string{}:
		candidates = [][2]string{f.given}
	case f.name() == "organizationRef":
		candidates = [][2]string{organizations}
	case isKnown:
		candidates = [][2]string{known}
	case len(schema.Enum) > 1:
		candidates = [][2]string{{string(schema.Enum[0].Raw), string(schema.Enum[1].Raw)}}
	case schema.Type == "integer":
		least := max(1, int(ptr.Deref(schema.Minimum, 0)))
		candidates = [][2]string{{strconv.Itoa(least), strconv.Itoa(least + 1)}}
	}
	for _, pair := range candidates {
		if len(candidates) == 1 || f.allows(f.wrap(pair[1])) {
			return [2]string{f.wrap(pair[0]), f.wrap(pair[1])}
		}
	}
	return [2]string{}
}

// wrap makes a list or a map of one entry, if the field is one.
func (f *field) wrap(element string) string {
	switch {
	case f.schema.Type == "array":
		return "[" + element + "]"
	case f.schema.AdditionalProperties != nil:
		return "{note: " + element + "}"
	default:
		return element
	}
}

func (f *field) allows(value string) bool {
	obj := f.kind.newResource()
	f.set(obj, value)
	return !slices.ContainsFunc(manifest.Check(obj), func(problem manifest.Problem) bool {
		return withoutIndexes(problem.Field) == "spec."+strings.Join(f.path, ".")
	})
}

// words returns the field's value in a resource as the server would know it. That is one word,
// unless the field is unset or refers to a whole Secret, which must be among the objects.
func (f *field) words(obj client.Object, objects []client.Object) []string {
	at := enter(f.in(obj, false), false)
	if !at.IsValid() {
		return nil
	}
	// The importer puts the owner's name and a dot before the name of a team or a repository.
	remoteName := func(resource string) string { return resource[strings.LastIndex(resource, ".")+1:] }
	switch value := at.Interface().(type) {
	case v1alpha1.Reference:
		return []string{value.Name + string(value.RemoteName)}
	case v1alpha1.TeamReference:
		return []string{remoteName(value.Name) + string(value.RemoteName)}
	case v1alpha1.RepositoryReference:
		return []string{remoteName(value.Name)}
	case v1alpha1.CredentialSecret:
		return secretValues(objects, value.Name, "password")
	case v1alpha1.CredentialReference:
		return secretValues(objects, value.Name, value.Key)
	case metav1.Duration:
		return []string{value.Duration.String()}
	}
	if f.String() == "AccessToken.repositories" {
		return []string{path.Base(at.String())} // A request has the owner apart.
	}
	if at.Kind() == reflect.Map {
		at = at.MapIndex(reflect.ValueOf("note"))
	}
	if !at.IsValid() {
		return nil
	}
	return []string{fmt.Sprint(at.Interface())}
}

// secretValues returns the value under a key, or all values if the key is empty.
func secretValues(objects []client.Object, name v1alpha1.SecretName, key string) (values []string) {
	for _, obj := range objects {
		secret, isSecret := obj.(*corev1.Secret)
		if !isSecret || secret.Name != string(name) {
			continue
		}
		for other, value := range secret.StringData {
			if key == "" || key == other {
				values = append(values, value)
			}
		}
	}
	return values
}
