//go:build scenario

package forgejomode_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/internal/testenv/forgejomode"
)

func TestNewRefusesBadTargets(t *testing.T) {
	for _, target := range []string{"", "localhost:3000", "ftp://example.test", "http://", "http://%"} {
		if _, err := forgejomode.New(target, forgejomode.Options{}); err == nil {
			t.Errorf("%q was accepted", target)
		}
	}
}

func TestRequestsArriveAsSent(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.Method+" "+r.RequestURI+" "+string(body))
	}))
	defer echo.Close()
	proxy := startProxy(t, echo.URL, forgejomode.Options{})
	for _, request := range []string{
		`PATCH /api/v1/repos/acme/site/branch_protections/release%2F%2A?z=1&a=%2F {"z": 1, "a": 2}`,
		`PATCH /api/v1/orgs/acme {"visibility": "limited", "description": "<b>"}`,
		`GET /api/v1/repos/acme/hooks `,
	} {
		equal(t, "request", client{url: proxy}.want(t, 200, request).body, request)
	}
	page, err := testenv.Get(t.Context(), proxy+"/orgs")
	check(t, err)
	equal(t, "outside the API", string(page), "GET /orgs ")
}

func TestMigrationOutlivesItsClient(t *testing.T) {
	ctx, disconnect := context.WithCancel(t.Context())
	defer disconnect()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		disconnect()
		w.WriteHeader(http.StatusCreated)
	}))
	defer server.Close()
	handler, err := forgejomode.New(server.URL, forgejomode.Options{})
	check(t, err)

	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/v1/repos/migrate", strings.NewReader("{}")))
	equal(t, "status", recorder.Code, http.StatusCreated)
}

func TestFailingServerIsBadGateway(t *testing.T) {
	failing := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer failing.Close()
	client{url: startProxy(t, failing.URL, forgejomode.Options{})}.refused(t, 502, "GET /version")
}
