package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/printable"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// errNoReport is for a tenant who may not read the standards, in a namespace that has no report.
var errNoReport = errors.New("you may not read the standards; run forgefleet rules once in this namespace, which lets the commands know them")

// newCensus returns an empty one with the cluster's standards, or else with those in the namespace's report. It reports whether it has all.
func (c *connection) newCensus(ctx context.Context, namespace string) (_ *standard.Census, whole bool, _ error) {
	var standards []*v1alpha1.ForgejoRepositoryStandard
	servers, labels := map[string]string{}, map[string]map[string]string{}
	visit := func(obj client.Object) error {
		switch obj := obj.(type) {
		case *v1alpha1.ForgejoRepositoryStandard:
			standards = append(standards, obj)
		case *v1alpha1.ForgejoInstance:
			servers[obj.Name], _ = forgejo.NormalizeURL(obj.Spec.URL) // Its status reports one that cannot be used.
		case *corev1.Namespace:
			labels[obj.Name] = obj.Labels
		}
		return nil
	}
	var err error
	for _, list := range []client.ObjectList{&v1alpha1.ForgejoRepositoryStandardList{}, &v1alpha1.ForgejoInstanceList{}, &corev1.NamespaceList{}} {
		if err == nil {
			err = operator.Each(ctx, c, list, visit)
		}
	}
	if whole = !apierrors.IsForbidden(err); !whole {
		var report v1alpha1.ForgejoNamespaceReport
		if err = c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: v1alpha1.NamespaceReportName}, &report); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return nil, false, errNoReport
		}
		standards = standard.Reported(&report)
	}
	if err != nil {
		return nil, false, c.failed("reading the standards", err)
	}
	return &standard.Census{
		Standards: standard.Compile(standards...), Now: time.Now(),
		ServerOf: func(instance string) string { return servers[instance] }, LabelsOf: func(namespace string) map[string]string { return labels[namespace] },
	}, whole, nil
}

// A standing is a repository's with one standard. Its JSON form is public: add to it, and change nothing.
type standing struct {
	Standard string                `json:"standard"`
	Mode     v1alpha1.StandardMode `json:"mode"`
	State    standard.State        `json:"state"`
	// Paused means that the standard is, and that the state is the last that was seen.
	Paused bool `json:"paused,omitempty"`
	// Problems are set if it is violating. Reason and Until are its exception's.
	Problems []string `json:"problems,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Until    string   `json:"until,omitempty"`
}

func standingOf(v standard.Verdict) standing {
	s := standing{Standard: v.Standard.Name, Mode: v.Standard.Spec.Mode, State: v.State, Paused: v.Standard.Paused, Problems: v.Problems()}
	if v.Exception != nil {
		s.Reason, s.Until = v.Exception.Reason, v.Exception.Until
	}
	return s
}

func (s standing) detail() string {
	if s.Until != "" {
		return s.Reason + " (until " + s.Until + ")"
	}
	return s.Reason + strings.Join(s.Problems, ", ")
}

// A source says where one value of a repository's effective spec comes from. Its JSON form is public too.
type source struct {
	Field string `json:"field"`
	// Value is absent for a file, and for what is left as it is.
	Value json.RawMessage `json:"value,omitempty"`
	From  string          `json:"from"`
}

func (c *connection) explainStandards(ctx context.Context, e *explanation) error {
	var repo v1alpha1.ForgejoRepository
	if err := c.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: e.Name}, &repo); err != nil {
		return c.failed("reading the resource", err)
	}
	census, _, err := c.newCensus(ctx, e.Namespace)
	if errors.Is(err, errNoReport) {
		if repo.Status.Standards != nil {
			e.Note = err.Error()
		}
		return nil
	} else if err != nil {
		return err
	}
	binding := census.Bind(&repo)
	for _, verdict := range binding.Verdicts(&repo) {
		e.Standards = append(e.Standards, standingOf(verdict))
	}
	if len(e.Standards) > 0 || repo.Status.Standards != nil {
		for _, s := range binding.Sources(&repo) {
			e.Values = append(e.Values, source(s))
		}
	}
	return nil
}

func (e explanation) printStandards(out *lines) {
	if len(e.Standards) > 0 {
		rows := [][]string{{"STANDARD", "MODE", "STATE", "DETAIL"}}
		for _, s := range e.Standards {
			rows = append(rows, []string{s.Standard, string(s.Mode) + map[bool]string{true: ", paused"}[s.Paused], string(s.State), s.detail()})
		}
		out.addBlank()
		out.addTable(3, rows)
	}
	if len(e.Values) > 0 {
		rows := [][]string{{"FIELD", "FROM", "VALUE"}}
		for _, v := range e.Values {
			rows = append(rows, []string{v.Field, v.From, printable.JSON(v.Value)})
		}
		out.addBlank()
		out.addTable(3, rows)
	}
}
