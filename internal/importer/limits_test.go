package importer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// manyKeys claims a million deploy keys for every repository.
type manyKeys struct{ *testServer }

func (s manyKeys) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(req.URL.Path, "/keys") || !strings.Contains(req.URL.Path, "/repos/") {
		return s.testServer.RoundTrip(req)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"X-Total-Count": {"1000000"}}, Body: io.NopCloser(strings.NewReader(`[{"id":1}]`))}, nil
}

func TestAFewListsThatAreTooLargeAreLeftOut(t *testing.T) {
	s := newServer(t)
	s.call("POST /orgs", "username: acme")
	run := func() (*Result, error) {
		return Import(t.Context(), &forgejo.Client{
			URL: "http://forgejo.test", Transport: manyKeys{s}, UserAgent: func() string { return "test" },
			Token: func(context.Context, string) (string, error) { return "token", nil },
		}, Options{Instance: "default", Namespace: "people", Progress: func(string, int, int) {}})
	}
	for i := range maxTooLarge {
		s.call("POST /orgs/acme/repos", fmt.Sprint("name: site-", i))
	}
	result, err := run()
	if err != nil {
		t.Fatal(err)
	}
	if left := omitted(result); len(objectsOf[*v1alpha1.ForgejoRepository](result)) != maxTooLarge || len(left) != maxTooLarge || left[0] != "repository acme/site-0 deploy keys" {
		t.Errorf("left out %q", left)
	}
	s.call("POST /orgs/acme/repos", "name: one-more")
	if _, err := run(); !forgejo.IsTooLarge(err) {
		t.Errorf("got %v", err)
	}
}
