package plan_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/manifest"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

var update = flag.Bool("update", false, "write the plans in testdata instead of comparing with them")

// A resource is a manifest in short: its kind lacks "Forgejo", and its spec the outer braces.
type resource struct{ kind, name, spec string }

func (r resource) with(fields string) resource {
	return resource{r.kind, r.name, strings.TrimPrefix(r.spec+", "+fields, ", ")}
}

func manifests(resources ...resource) (text string) {
	for _, r := range resources {
		text += fmt.Sprintf("{apiVersion: forgefleet.io/v1alpha1, kind: Forgejo%s, metadata: {name: %s}, spec: {%s}}\n---\n", r.kind, r.name, r.spec)
	}
	return text
}

func secret(name, data string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + `, labels: {forgefleet.io/credential: "true"}}, stringData: {` + data + "}}\n---\n"
}

// install applies the manifests to the namespace a, and lets the operator make their objects.
func install(b *bench.Bench, text string) (resources []client.Object) {
	b.Helper()
	for _, obj := range b.Apply("a", text) {
		if strings.Contains(fmt.Sprintf("%T", obj), "Forgejo") {
			resources = append(resources, obj)
		}
	}
	for _, obj := range resources {
		b.Expect(obj, v1alpha1.ReasonReady)
	}
	return resources
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }

// readsOnly fails the test if the server gets anything but a GET.
func readsOnly(t *testing.T, server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodGet {
			t.Errorf("the plan sent %s %s", req.Method, req.URL.Path)
		}
		server.ServeHTTP(w, req)
	})
}

func inProcess(server http.Handler) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		reply := httptest.NewRecorder()
		req = req.Clone(req.Context())
		if req.Body == nil {
			req.Body = http.NoBody
		}
		server.ServeHTTP(reply, req)
		return reply.Result(), nil
	}
}

// dryRunsOnly fails the test if the cluster gets a write other than the dry run of a create or a patch.
func dryRunsOnly(t *testing.T, cluster client.Client) client.WithWatch {
	wrote := func(verb string, dryRun ...string) error {
		if !slices.Contains(dryRun, metav1.DryRunAll) {
			t.Errorf("the plan wrote to the cluster: %s", verb)
			return errors.ErrUnsupported
		}
		return nil
	}
	return interceptor.NewClient(cluster.(client.WithWatch), interceptor.Funcs{
		Create: func(_ context.Context, _ client.WithWatch, _ client.Object, opts ...client.CreateOption) error {
			return wrote("create", (&client.CreateOptions{}).ApplyOptions(opts).DryRun...)
		},
		Patch: func(_ context.Context, _ client.WithWatch, _ client.Object, _ client.Patch, opts ...client.PatchOption) error {
			return wrote("patch", (&client.PatchOptions{}).ApplyOptions(opts).DryRun...)
		},
		Update: func(context.Context, client.WithWatch, client.Object, ...client.UpdateOption) error {
			return wrote("update")
		},
		Apply: func(context.Context, client.WithWatch, runtime.ApplyConfiguration, ...client.ApplyOption) error {
			return wrote("apply")
		},
		Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
			return wrote("delete")
		},
		DeleteAllOf: func(context.Context, client.WithWatch, client.Object, ...client.DeleteAllOfOption) error {
			return wrote("delete all")
		},
		SubResource: func(kube client.WithWatch, name string) client.SubResourceClient {
			_ = wrote(name)
			return kube.SubResource(name)
		},
	})
}

// options lead to the bench's cluster and server, and fail the test if either is written to.
func options(b *bench.Bench) plan.Options {
	return plan.Options{
		Cluster: dryRunsOnly(b.T, b.Kube), Namespace: "a", QPS: 1000, Progress: func(string, int, int) {},
		Access: plan.Access{Instance: "default", URL: bench.URL, Transport: inProcess(readsOnly(b.T, b.Server))},
	}
}

func withoutCluster(b *bench.Bench) plan.Options {
	opts := options(b)
	opts.Cluster, opts.Access.Token = nil, bench.Token
	return opts
}

func planJSON(t *testing.T, opts plan.Options, text string) ([]byte, error) {
	t.Helper()
	documents, err := manifest.Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Make(t.Context(), documents, opts)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// planned returns the error, or all of the plan's JSON form as lines of text, except where each resource stands in the file.
func planned(t *testing.T, opts plan.Options, text string) string {
	t.Helper()
	data, err := planJSON(t, opts, text)
	if err != nil {
		return "error: " + err.Error() + "\n"
	}
	var result struct {
		Resources []struct {
			Kind, Namespace, Name, File, Action, Object, Reason, Message string
			Line                                                         int
			DeletionPolicy, HandedTo                                     string
			Adopts, Replaces, Concealed                                  bool
			Notes                                                        []struct{ Text, Risk string }
			Differences                                                  []struct {
				Field, Risk string
				Has, Wants  json.RawMessage
			}
		}
		Risks []struct {
			Kind, Namespace, Name, File, Risk, Object, Text string
			Line                                            int
			Concealed                                       bool
			Difference                                      json.RawMessage
		}
		Ignored, Skipped int
		Warnings         []string
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&result); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	for _, r := range result.Resources {
		action := r.Action
		if r.Adopts {
			action += ", adopts"
		}
		if r.Replaces {
			action += ", replaces"
		}
		if r.DeletionPolicy != "" {
			action += ", " + cmp.Or(r.HandedTo, r.DeletionPolicy)
		}
		fmt.Fprintf(&out, "%s %s/%s: %s: %s\n", r.Kind, r.Namespace, r.Name, action, r.Object)
		for _, d := range r.Differences {
			fmt.Fprintf(&out, "  %s: %s -> %s%s\n", d.Field, cmp.Or(string(d.Has), "_"), cmp.Or(string(d.Wants), "_"), flagged(d.Risk))
		}
		for _, note := range r.Notes {
			fmt.Fprintf(&out, "  note: %s%s\n", note.Text, flagged(note.Risk))
		}
		if r.Reason != "" || r.Message != "" {
			fmt.Fprintf(&out, "  %s: %s\n", r.Reason, r.Message)
		}
	}
	for _, risk := range result.Risks {
		if risk.Object == "" {
			fmt.Fprintf(&out, "%s %s: %s%s\n", risk.Kind, risk.Name, risk.Text, flagged(risk.Risk))
		}
	}
	if result.Skipped > 0 {
		fmt.Fprintf(&out, "skipped: %d\n", result.Skipped)
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(&out, "warning: %s\n", warning)
	}
	if result.Ignored > 0 {
		fmt.Fprintf(&out, "ignored: %d\n", result.Ignored)
	}
	return out.String()
}

func flagged(risk string) string {
	if risk == "" {
		return ""
	}
	return " [" + risk + "]"
}

// A transcript collects a test's plans, each under a heading.
type transcript struct {
	t    *testing.T
	text strings.Builder
}

// newTranscript compares the plans with the test's file in testdata when the test ends.
func newTranscript(t *testing.T) *transcript {
	s := &transcript{t: t}
	t.Cleanup(func() {
		file := filepath.Join("testdata", strings.TrimPrefix(t.Name(), "Test")+".txt")
		got := strings.TrimPrefix(s.text.String(), "\n")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
				t.Error(err)
			}
		}
		want, err := os.ReadFile(file)
		if diff := gocmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); err != nil || diff != "" {
			t.Errorf("the plans differ from %s, which -update rewrites (-want +got): %v\n%s", file, err, diff)
		}
	})
	return s
}

// mirrorName matches the random name that the server gives a push mirror.
var mirrorName = regexp.MustCompile(`remote_mirror_\w+`)

func (s *transcript) plan(heading string, opts plan.Options, text string) {
	s.t.Helper()
	fmt.Fprintf(&s.text, "\n# %s\n%s", heading, mirrorName.ReplaceAllString(planned(s.t, opts, text), "remote_mirror"))
}
