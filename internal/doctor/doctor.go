// Package doctor finds what is wrong with an installation. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/plan"
	"github.com/forgefleet/forgefleet/reconcile"
)

// Scheme returns the kinds that an examination reads.
func Scheme() *runtime.Scheme {
	scheme := operator.Scheme()
	if err := errors.Join(apiextensionsv1.AddToScheme(scheme), authorizationv1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme)); err != nil {
		panic(err) // Only a conflict between them could cause it.
	}
	return scheme
}

// Options describe the installation. What is empty is found out.
type Options struct {
	Namespace string
	// User is who the replicas are to the API server.
	User string
	// Webhook names the ValidatingWebhookConfiguration.
	Webhook string
	// Only, if set, are the [Checks] to run.
	Only []string
	// Patience is how long a resource may be unready.
	Patience time.Duration
	// Access is another way to one instance's server, and QPS caps the requests to each.
	Access plan.Access
	QPS    float64
	// Progress is told after each step of a stage.
	Progress func(stage string, done, total int)
}

// A Result is an examination's. Its JSON form is public: add to it, and change nothing.
type Result struct {
	Findings []Finding `json:"findings"`
	Checks   []Check   `json:"checks"`
}

// A Finding is one thing that is wrong.
type Finding struct {
	Check    string   `json:"check"`
	Problem  string   `json:"problem"`
	Examples []string `json:"examples,omitempty"`
	Remedy   string   `json:"remedy"`
}

// A Check is one part of the examination.
type Check struct {
	Name string `json:"name"`
	// Outcome is "passed", "failed", or "skipped: " and the reason.
	Outcome string `json:"outcome"`
}

// skipped is why a check does not apply.
type skipped string

func (s skipped) Error() string { return "skipped: " + string(s) }

type examination struct {
	Options
	kube client.Client
	// readFleet reads the Leases in the operator's namespace.
	readFleet func(ctx context.Context, namespace string) (reconcile.Status, error)
	now       time.Time

	// pool has no name if there is none. fleet is nil until the members have been read.
	pool  v1alpha1.ShardPool
	fleet *reconcile.Status
	// owners is nil until all resources have been read.
	owners owners

	check    string
	findings []Finding
}

func (e *examination) report(problem, remedy string, examples ...string) {
	const most = 5
	if len(examples) > most {
		examples = append(examples[:most:most], fmt.Sprintf("and %d more", len(examples)-most))
	}
	e.findings = append(e.findings, Finding{e.check, problem, examples, remedy})
}

// Examine returns an error only if the API server cannot be used at all.
func Examine(ctx context.Context, kube client.Client, config *rest.Config, opts Options) (Result, error) {
	e := &examination{Options: opts, kube: kube, readFleet: func(ctx context.Context, namespace string) (reconcile.Status, error) {
		return reconcile.Inspect(ctx, config, namespace, operator.FleetName)
	}}
	return e.run(ctx)
}

type step struct {
	name string
	run  func(context.Context) error
	// after names an earlier step whose readings this one uses.
	after string
}

func (e *examination) steps() []step {
	return []step{
		{"crds", e.checkCRDs, ""}, {"rbac", e.checkPermissions, ""}, {"webhook", e.checkWebhook, ""}, {"members", e.checkMembers, ""},
		{"shards", e.checkShards, "members"}, {"instances", e.checkInstances, ""}, {"budget", e.checkBudgets, "members"}, {"resources", e.checkResources, ""},
		{"admins", e.checkAdmins, "resources"},
	}
}

// Checks returns the names of the checks, in their order.
func Checks() (names []string) {
	for _, s := range new(examination).steps() {
		names = append(names, s.name)
	}
	return names
}

func (e *examination) wants(name string) bool {
	return len(e.Only) == 0 || slices.ContainsFunc(e.steps(), func(s step) bool { return slices.Contains(e.Only, s.name) && (s.name == name || s.after == name) })
}

func (e *examination) run(ctx context.Context) (Result, error) {
	e.now, e.findings = time.Now(), []Finding{}
	err := e.kube.Get(ctx, client.ObjectKey{Name: v1alpha1.ShardPoolName}, &e.pool, reconcile.AllowMalformed)
	if err != nil && !meta.IsNoMatchError(err) && (apierrors.ReasonForError(err) == metav1.StatusReasonUnknown || apierrors.IsUnauthorized(err)) {
		return Result{}, err
	}
	e.Namespace = cmp.Or(e.Namespace, e.pool.Status.Namespace, operator.FleetName)

	var checks []Check
	for _, check := range e.steps() {
		if !e.wants(check.name) {
			continue
		}
		before, outcome := len(e.findings), "passed"
		e.check = check.name
		err := check.run(ctx)
		if meta.IsNoMatchError(err) {
			err = skipped("a CRD is missing")
		}
		if skip, ok := errors.AsType[skipped](err); ok {
			outcome = skip.Error()
		} else if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		} else if err != nil {
			e.report(fmt.Sprintf("this could not be checked: %v", err), "run this again, as a cluster administrator")
		}
		if len(e.findings) > before {
			outcome = "failed"
		}
		checks = append(checks, Check{check.name, outcome})
	}
	return Result{e.findings, checks}, nil
}
