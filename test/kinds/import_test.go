package kinds

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/importer"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// direct hands requests to a server without a network.
type direct struct{ server http.Handler }

func (d direct) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	d.server.ServeHTTP(reply, req)
	return reply.Result(), nil
}

func (x *trial) importAll(strict bool) []*importer.File {
	x.Helper()
	result, err := importer.Import(x.Context(), &forgejo.Client{
		URL: bench.URL, Transport: direct{x.Server}, UserAgent: func() string { return "test" },
		Token: func(context.Context, string) (string, error) { return bench.Token, nil },
	}, importer.Options{Instance: "default", Namespace: namespace, Members: true, Webhooks: true, Strict: strict, Progress: func(string, int, int) {}})
	x.Check(err)
	return result.Files
}

// anotherCluster returns an empty cluster whose instance is the same server.
func (x *trial) anotherCluster() *trial {
	x.Helper()
	b := bench.New(x.T)
	b.Server = x.Server
	admin := &corev1.Secret{}
	x.Check(x.Kube.Get(x.Context(), client.ObjectKey{Namespace: "forgefleet", Name: "admin"}, admin))
	admin.ResourceVersion = ""
	b.Check(b.Kube.Create(b.Context(), admin))
	b.AddInstance("default", bench.URL)
	return &trial{Bench: b, field: x.field}
}

var errNotImported = errors.New("the importer makes no resource for the object; teach internal/importer its kind")

// importAndAdopt imports the whole server, and applies the manifests in another cluster.
func (x *trial) importAndAdopt(word string, strict bool) (importErr, adoptErr error) {
	x.Helper()
	files := x.importAll(strict)
	var objects []client.Object
	for _, file := range files {
		objects = append(objects, file.Objects...)
	}
	sameKind := func(obj client.Object) bool {
		return specOf(obj).IsValid() && specOf(obj).Type() == specOf(x.obj).Type()
	}
	if !slices.ContainsFunc(objects, sameKind) {
		return errNotImported, errNotImported
	}
	other := x.anotherCluster()
	var applied []client.Object
	for _, file := range files {
		manifests, err := file.YAML()
		x.Check(err)
		applied = append(applied, other.Apply(namespace, string(manifests))...)
	}
	other.Settle()
	i := slices.IndexFunc(applied, func(obj client.Object) bool { return sameKind(obj) && other.idOf(obj) == x.idOf(x.obj) })
	if i < 0 {
		return errNotImported, errNotImported
	}
	if words := x.field.words(applied[i], objects); !slices.Contains(words, word) {
		importErr = fmt.Errorf("the imported resource has %q, want %q", words, word)
	}
	if writes := other.Writes(); len(writes) > 0 {
		return importErr, fmt.Errorf("adopting the imported resources sends %q", writes)
	}
	return importErr, other.shows(applied[i], v1alpha1.ReasonReady)
}

func (x *trial) idOf(obj client.Object) int64 {
	x.Reload(obj)
	return memberOf(obj, "Status").FieldByName("ID").Int()
}
