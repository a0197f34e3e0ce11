package importer

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
)

// A testServer is the simulated one, but can show names that it would refuse to store.
type testServer struct {
	*testing.T
	simulated *simulated.Server
	// aliases are pairs of a stored name and the name that replies have in its place.
	aliases []string
}

func newServer(t *testing.T, aliases ...string) *testServer {
	return &testServer{t, simulated.New("token", "password"), aliases}
}

func (s *testServer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for i := 0; i < len(s.aliases); i += 2 {
		req.URL.Path, req.URL.RawPath = strings.ReplaceAll(req.URL.Path, s.aliases[i+1], s.aliases[i]), ""
		if req.Header.Get("Sudo") == s.aliases[i+1] {
			req.Header.Set("Sudo", s.aliases[i])
		}
	}
	reply := httptest.NewRecorder()
	s.simulated.ServeHTTP(reply, req)
	reply.Body = bytes.NewBufferString(strings.NewReplacer(s.aliases...).Replace(reply.Body.String()))
	return reply.Result(), nil
}

// call takes a request such as "POST /orgs", and a body in YAML without its outer braces.
func (s *testServer) call(request, body string) {
	s.Helper()
	method, path, _ := strings.Cut(request, " ")
	data, err := yaml.YAMLToJSON([]byte("{" + body + "}"))
	req, reply := httptest.NewRequest(method, "/api/v1"+path, bytes.NewReader(data)), httptest.NewRecorder()
	req.Header.Set("Authorization", "token token")
	if s.simulated.ServeHTTP(reply, req); err != nil || reply.Code/100 != 2 {
		s.Fatalf("%s: %v, %d %s", request, err, reply.Code, reply.Body)
	}
}

func (s *testServer) addUser(name string) {
	s.Helper()
	s.call("POST /admin/users", fmt.Sprintf("username: %s, email: %[1]s@example.test, password: Made-by-hand-1", name))
}

func (s *testServer) addHook(parent, address string) {
	s.Helper()
	s.call("POST "+parent+"/hooks", fmt.Sprintf("type: gitea, events: [push], config: {url: %q, content_type: json}", address))
}

// imported also holds every object against its schema.
func (s *testServer) imported(opts Options) *Result {
	s.Helper()
	opts.Instance, opts.Namespace, opts.Webhooks, opts.Progress = "default", "people", true, func(string, int, int) {}
	result, err := Import(s.Context(), &forgejo.Client{
		URL: "http://forgejo.test", Transport: s, UserAgent: func() string { return "test" },
		Token: func(context.Context, string) (string, error) { return "token", nil },
	}, opts)
	if err != nil {
		s.Fatal(err)
	}
	for _, obj := range objectsOf[client.Object](result) {
		if problems := manifest.Check(obj); len(problems) > 0 {
			s.Errorf("%s %s: %v", kindOf(obj), obj.GetName(), problems)
		}
	}
	return result
}

func objectsOf[T client.Object](result *Result) (all []T) {
	for _, file := range result.Files {
		for _, obj := range file.Objects {
			if typed, ok := obj.(T); ok {
				all = append(all, typed)
			}
		}
	}
	return all
}

// omitted returns each omission's object and field, but for the operator's own account and the tokens, which Gitea does not list.
func omitted(result *Result) (all []string) {
	for _, o := range result.Omissions {
		if o.Object != "user "+simulated.Admin && o.Field != "tokens" {
			all = append(all, strings.TrimSpace(o.Object+" "+o.Field))
		}
	}
	return all
}
