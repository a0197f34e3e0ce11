package kinds

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A probe is for a field that steers the operator. It reports whether the operator acts as the field's second value asks.
type probe func(x *trial) bool

func (f *field) steeringProblems(t *testing.T) (problems []string) {
	t.Helper()
	for i, value := range f.values {
		f.try(t, value, func(x *trial) {
			if acts := f.steers(x); acts != (i == 1) {
				problems = append(problems, fmt.Sprintf("with %s, the operator does not act as it asks; the kind must hand the field to the engine", value))
			}
		})
	}
	return problems
}

func usesSpareInstance(x *trial) bool {
	return x.creation.err == nil && !slices.ContainsFunc(x.creation.writes, func(r bench.Request) bool { return r.Host != "spare.test" })
}

func createsNothing(x *trial) bool { return len(x.creation.writes) == 0 }

func deletesObject(x *trial) bool {
	x.Delete(x.obj)
	x.Settle()
	return x.Gone(x.obj) && slices.ContainsFunc(x.Writes(), func(write string) bool { return strings.HasPrefix(write, "DELETE ") })
}

// adoptsObject applies the resource again after its object was left on the server.
func adoptsObject(x *trial) bool {
	again := x.field.kind.newResource()
	specOf(again).Set(specOf(x.obj))
	x.Annotate(x.obj, v1alpha1.AnnotationForceOrphan, "true")
	x.Delete(x.obj)
	x.Settle()
	again = x.Apply(namespace, asJSON(again))[0]
	x.Settle()
	x.Reload(again)
	return memberOf(again, "Status").FieldByName("Origin").String() == string(v1alpha1.OriginAdopted)
}

// admits returns a probe that refers to the resource from the namespace "second".
func admits(kind, spec string) probe {
	return func(x *trial) bool {
		referrer := x.Add(kind, "second/referrer", spec)
		x.Settle()
		return x.shows(referrer, v1alpha1.ReasonReady) == nil
	}
}

func writesNoPassword(x *trial) bool {
	return x.creation.err == nil && len(x.secrets()) == 0
}

func (x *trial) secrets() []corev1.Secret {
	secrets := &corev1.SecretList{}
	x.Check(x.Kube.List(x.Context(), secrets, client.InNamespace(namespace)))
	return secrets.Items
}

func reachesSecret(x *trial) bool {
	word := x.field.word(x.field.values[1])
	return slices.ContainsFunc(x.secrets(), func(secret corev1.Secret) bool {
		return slices.Contains([]string{secret.Name, string(secret.Type), secret.Labels["note"], string(secret.Data["note"])}, word)
	})
}

// betweenDurations is longer than the second value of a duration, and shorter than the first.
const betweenDurations = 150 * time.Minute

func writesInTime(x *trial) bool {
	x.Requests = nil
	time.Sleep(betweenDurations)
	x.Settle()
	return len(x.Writes()) > 0
}

func endsPredecessorInTime(x *trial) bool {
	x.Annotate(x.obj, v1alpha1.AnnotationRotate, "1")
	x.Settle()
	return writesInTime(x)
}

// path is that of the resource's organization or repository.
func (x *trial) path() string {
	if x.field.kind.name == "Organization" {
		return "/orgs/subject"
	}
	return "/repos/acme/subject"
}

func reportsVariable(x *trial) bool {
	x.ByHand(http.MethodPost, x.path()+"/actions/variables/STRAY", "value: by hand")
	x.resync()
	return x.shows(x.obj, v1alpha1.ReasonUndeclaredObjects) == nil
}

func removesVariableInTime(x *trial) bool {
	return reportsVariable(x) && writesInTime(x) && !x.Exists(x.path()+"/actions/variables/STRAY")
}

// renamesLabel leaves the server with one label, whose name is the field's second value.
func renamesLabel(x *trial) bool {
	labels := x.path() + "/labels"
	x.ByHand(http.MethodDelete, fmt.Sprint(labels, "/", bench.Read[[]struct{ ID int64 }](x.Bench, labels)[0].ID), "")
	x.ByHand(http.MethodPost, labels, "name: second, color: aaaaaa")
	writes := x.resync().writes
	return len(writes) == 1 && writes[0].Method == http.MethodPatch
}

func reachesFile(x *trial) bool {
	return string(bench.Read[struct{ Content []byte }](x.Bench, x.path()+"/contents/first").Content) == x.field.values[1]
}

func leavesFile(x *trial) bool {
	file := x.path() + "/contents/first"
	x.ByHand(http.MethodPut, file, "content: b3RoZXI=, sha: '"+bench.Read[struct{ SHA string }](x.Bench, file).SHA+"'")
	return len(x.resync().writes) == 0
}

func opensPullRequest(x *trial) bool { return x.shows(x.obj, v1alpha1.ReasonPullRequestOpen) == nil }

func registersGlobally(x *trial) bool {
	return x.creation.err == nil && len(bench.Read[[]struct{}](x.Bench, "/admin/actions/runners")) == 1
}
