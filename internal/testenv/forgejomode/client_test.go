//go:build scenario

package forgejomode_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func startProxy(t *testing.T, target string, opts forgejomode.Options) string {
	t.Helper()
	handler, err := forgejomode.New(target, opts)
	check(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// A client follows no redirect.
type client struct{ url, authorization, sudo string }

func (c client) withToken(token string) client {
	c.authorization = "token " + token
	return c
}

func (c client) withBasic(user, password string) client {
	c.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	return c
}

func (c client) as(user string) client {
	c.sudo = user
	return c
}

type answer struct {
	header http.Header
	body   string
}

// want sends a request such as `POST /orgs {"username":"acme"}`, and requires the status.
func (c client) want(t *testing.T, status int, request string) answer {
	t.Helper()
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/api/") {
		path = "/api/v1" + path
	}
	req, err := http.NewRequestWithContext(t.Context(), method, c.url+path, strings.NewReader(body))
	check(t, err)
	req.Header = http.Header{"Authorization": {c.authorization}, "Sudo": {c.sudo}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultTransport.RoundTrip(req)
	check(t, err)
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	check(t, err)
	if resp.StatusCode != status {
		t.Fatalf("%s: got %d %s, want %d", request, resp.StatusCode, data, status)
	}
	return answer{resp.Header, string(data)}
}

// refused also requires the shape of the API's errors.
func (c client) refused(t *testing.T, status int, request string) string {
	t.Helper()
	got := c.want(t, status, request)
	problem := parse[struct{ Message, URL string }](t, got)
	if problem.Message == "" || problem.URL == "" || !strings.HasPrefix(got.header.Get("Content-Type"), "application/json") {
		t.Errorf("%s: not an error of the API: %v", request, got)
	}
	return problem.Message
}

func parse[T any](t *testing.T, a answer) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(a.body), &value))
	return value
}

// field returns a string or a number as text.
func (a answer) field(t *testing.T, name string) string {
	t.Helper()
	return strings.Trim(string(parse[map[string]json.RawMessage](t, a)[name]), `"`)
}
