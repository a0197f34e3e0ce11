package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/internal/testenv/simulated"
	"github.com/forgefleet/forgefleet/reconcile"
)

var errForbidden = apierrors.NewForbidden(corev1.Resource("things"), "", errors.New("no role"))

func (in *installation) failLists(err error) {
	in.failures.List = func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err }
}

func (in *installation) failGets(err error) {
	in.failures.Get = func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
		return err
	}
}

// inProcess is a transport that opens no connection.
type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	req = req.Clone(req.Context())
	if req.Body == nil {
		req.Body = http.NoBody
	}
	h.ServeHTTP(reply, req)
	return reply.Result(), nil
}

func TestExamination(t *testing.T) {
	const unchecked = ": this could not be checked: things is forbidden: no role [] => run this again, as a cluster administrator"
	cases{
		"a healthy installation": func(in *installation) {
			result, err := in.examine(in.Context())
			got, _ := json.Marshal(result)
			want := `{"findings":[],"checks":[{"name":"crds","outcome":"passed"},{"name":"rbac","outcome":"passed"},{"name":"webhook","outcome":"passed"},` +
				`{"name":"members","outcome":"passed"},{"name":"shards","outcome":"passed"},{"name":"instances","outcome":"passed"},` +
				`{"name":"budget","outcome":"passed"},{"name":"resources","outcome":"passed"},{"name":"admins","outcome":"passed"}]}`
			if err != nil || string(got) != want {
				in.Errorf("got %v and %s", err, got)
			}
		},
		"an empty cluster": func(in *installation) {
			in.crds, in.pool, in.deployment, in.account, in.webhooks, in.fleet = nil, nil, nil, nil, nil, reconcile.Status{}
			in.failLists(&meta.NoKindMatchError{})
			in.shows("crds: CRDs are missing, so no replica can start [forgejoaccesstokens.forgefleet.io; forgejoactionssecrets.forgefleet.io; "+
				"forgejoactionsvariables.forgefleet.io; forgejodeploykeys.forgefleet.io; forgejogpgkeys.forgefleet.io; and "+strconv.Itoa(len(operator.Kinds())-5)+" more] => run: forgefleet crds",
				"members: no replica is working in namespace forgefleet, so nothing is reconciled [] => install or start the operator",
				"rbac: skipped: there is no ServiceAccount forgefleet; name the replicas' user with --operator-user",
				"webhook: skipped: there is no ValidatingWebhookConfiguration forgefleet",
				"shards: skipped: there is no fleet to look at", "instances: skipped: a CRD is missing", "admins: skipped: a CRD is missing")
		},
		"a user who may read nothing": func(in *installation) {
			in.failGets(errForbidden)
			in.failLists(errForbidden)
			in.readFleet = func() (reconcile.Status, error) { return reconcile.Status{}, errForbidden }
			in.shows("crds"+unchecked, "rbac"+unchecked, "webhook"+unchecked, "members"+unchecked, "instances"+unchecked, "resources"+unchecked,
				"shards: skipped: there is no fleet to look at", "budget: skipped: there is no fleet to look at", "admins: skipped: the resources could not be read")
		},
		"an API server that cannot be used": func(in *installation) {
			for _, failure := range []error{errors.New("connection refused"), apierrors.NewUnauthorized("expired")} {
				in.failGets(failure)
				if result, err := in.examine(in.Context()); !errors.Is(err, failure) || result.Checks != nil {
					in.Errorf("got %v and %v, want %v", err, result, failure)
				}
			}
		},
		"an interrupt": func(in *installation) {
			ctx, cancel := context.WithCancel(in.Context())
			in.options.Progress = func(string, int, int) { cancel() }
			if result, err := in.examine(ctx); !errors.Is(err, context.Canceled) || result.Checks != nil {
				in.Errorf("got %v and %v", err, result)
			}
		},
		"a repository of the site admin": func(in *installation) {
			in.options.Access = plan.Access{Instance: "default", URL: serverURL, Token: "token", Transport: inProcess{simulated.New("token", "password")}}
			in.repository.Status.Origin, in.repository.Status.Parent = v1alpha1.OriginCreated, &v1alpha1.Parent{Kind: "ForgejoUser", ID: 1, RemoteName: simulated.Admin}
			in.shows("admins: 1 resource owns a repository of the site admin forge-admin, or something in one, without actAsAdmins; that carries on, but nothing new is created or adopted there " +
				"[ForgejoRepository a/site] => if that is as intended, have one Allow rule cover all that they ask for, " +
				"with {namespaces: {names: [a]}, instances: [default], kinds: [ForgejoRepository], actAsAdmins: [forge-admin]}")
		},
	}.run(t)
}

func TestExamineReadsTheLeasesInThePoolsNamespace(t *testing.T) {
	in, leases := newInstallation(t), http.NewServeMux()
	leases.HandleFunc("GET /apis/coordination.k8s.io/v1/namespaces/ops/leases", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(coordinationv1.LeaseList{Items: []coordinationv1.Lease{{
			ObjectMeta: metav1.ObjectMeta{Name: "one", Labels: map[string]string{"forgefleet.io/lease": "member", "forgefleet.io/fleet": "forgefleet"}},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("one")},
		}}})
	})
	result, err := Examine(t.Context(), in.client(), &rest.Config{Host: "http://cluster.test", Transport: inProcess{leases}}, in.options)
	if err != nil || len(result.Findings) == 0 || !slices.Equal(result.Findings[0].Examples, []string{"one, last heard at 0001-01-01T00:00:00Z"}) {
		t.Errorf("got %v and %v", err, result.Findings)
	}
}
