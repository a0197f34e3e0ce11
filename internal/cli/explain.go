package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// An explanation is where one resource stands. Its JSON form is public: add to it, and change nothing.
type explanation struct {
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	RemoteName string `json:"remoteName,omitempty"`
	Slot       int    `json:"slot"`
	// Shard and Holder are empty if the fleet's Leases cannot be read.
	Shard  string `json:"shard,omitempty"`
	Holder string `json:"holder,omitempty"`
	// Ready is about the current spec. Reason and Message are the condition's, which may be older.
	Ready      bool   `json:"ready"`
	Reason     string `json:"reason,omitempty"`
	Message    string `json:"message,omitempty"`
	WaitingFor string `json:"waitingFor,omitempty"`
	// Why says what comes next, and what holds that up.
	Why string `json:"why"`
	// Standards and Values are set for a repository that a standard matches.
	Standards []standing `json:"standards,omitempty"`
	Values    []source   `json:"values,omitempty"`
	// Note says why they are not known.
	Note string `json:"note,omitempty"`
}

func (e explanation) verdict() error {
	if e.Ready {
		return nil
	}
	return exitFindings
}

func (e explanation) print(out *lines, _ bool) {
	var rows [][]string
	for _, row := range [][2]string{
		{"Kind", e.Kind}, {"Namespace", e.Namespace}, {"Name", e.Name}, {"Remote", e.RemoteName},
		{"Slot", strconv.Itoa(e.Slot)}, {"Shard", cmp.Or(e.Shard, "<unknown>")}, {"Holder", cmp.Or(e.Holder, "<none>")},
		{"Ready", strconv.FormatBool(e.Ready)}, {"Reason", e.Reason}, {"Message", e.Message}, {"Waiting for", e.WaitingFor}, {"Why", e.Why}, {"Note", e.Note},
	} {
		if row[1] != "" {
			rows = append(rows, []string{row[0] + ":", row[1]})
		}
	}
	out.addTable(2, rows)
	e.printStandards(out)
}

func (c *connection) resource(ctx context.Context, kind string, key client.ObjectKey) (*operator.Resource, error) {
	empty, _ := c.Scheme().New(v1alpha1.GroupVersion.WithKind(kind)) // It is one of the scheme's.
	obj := empty.(client.Object)
	err := c.Get(ctx, key, obj)
	return operator.Common(kind, obj), err
}

func (c *connection) explain(ctx context.Context, t target, namespace string) (explanation, error) {
	r, err := c.resource(ctx, t.kind, client.ObjectKey{Namespace: t.in(namespace), Name: t.name})
	if apierrors.IsNotFound(err) {
		return explanation{}, t.notFound(namespace)
	} else if err != nil {
		return explanation{}, c.failed("reading the resource", err)
	}
	fleet, err := c.readFleet(ctx, "")
	if err != nil && !errors.Is(err, errNoFleet) && !apierrors.IsForbidden(err) {
		return explanation{}, err
	}
	e := explain(r, fleet, !apierrors.IsForbidden(err))
	if t.kind == resource.Repository.Name {
		err := c.explainStandards(ctx, &e)
		return e, err
	}
	return e, nil
}

// explain makes do without the fleet's state if that is not known, as for a tenant.
func explain(r *operator.Resource, fleet report, known bool) explanation {
	ready := r.Ready()
	e := explanation{
		Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, RemoteName: r.Status.RemoteName, Slot: r.Slot(),
		Ready: ready.Status == metav1.ConditionTrue && !r.Edited() && r.DeletionTimestamp == nil, Reason: ready.Reason, Message: ready.Message, WaitingFor: r.Status.WaitingFor,
	}
	if resource.IsMalformed(r) {
		e.Ready, e.Reason, e.Message, e.WaitingFor = false, resource.ReasonMalformed, resource.Misfits(r), ""
	}
	var backlog load
	for _, s := range fleet.Shards {
		// During resharding two cover the slot, and one of them is held.
		if slots, err := ring.ParseShard(s.Name); err == nil && slots.Contains(e.Slot) && e.Holder == "" {
			e.Shard, e.Holder, backlog = s.Name, s.Holder, s.load
		}
	}
	silent := slices.ContainsFunc(fleet.Members, func(m memberReport) bool { return m.Name == e.Holder && m.State == "Silent" })

	switch {
	case known && e.Holder == "":
		e.Why = "no replica holds its shard, so nothing is done about it; run forgefleet doctor"
	case silent:
		e.Why = "its holder has stopped renewing its Lease; any other replica takes the shard once that has run out; if none does, run forgefleet doctor"
	case r.DeletionTimestamp != nil && !slices.Contains(r.Finalizers, v1alpha1.Finalizer):
		e.Why = fmt.Sprintf("it is being deleted, and waits only for other controllers' finalizers: %q", r.Finalizers)
	case resource.IsMalformed(r):
		e.Why = "it does not fit this release's types, and is skipped until what the message names is corrected; deleting it leaves the server as it is"
	case r.Labels[reconcile.SlotLabel] != strconv.Itoa(e.Slot):
		e.Why = "its holder has yet to give it the label " + reconcile.SlotLabel + "; if this lasts, run forgefleet doctor"
	case r.Edited():
		e.Why = "its latest edit is being applied, or waits its turn"
		if known {
			e.Why += fmt.Sprintf("; %s in its shard wait for a worker", count(backlog.Backlog.Edit, "edit"))
		}
		if slices.ContainsFunc(fleet.Budgets, func(b budgetReport) bool { return b.Slowed && b.Server == r.Status.Server }) {
			e.Why += ", and the server's replies have slowed the fleet"
		}
	default:
		e.Why = nextStep(r)
	}
	return e
}

// nextStep is for a resource whose status is up to date.
func nextStep(r *operator.Resource) string {
	switch ready := r.Ready(); {
	case ready.Status == metav1.ConditionTrue:
		return "it waits for nothing, and is checked again at its next resync"
	case ready.Reason == v1alpha1.ReasonPaused && r.Status.WaitingFor != "":
		return "its instance is paused; run: forgefleet resume instance/" + r.Spec.InstanceRef.Name
	case ready.Reason == v1alpha1.ReasonPaused:
		return "it is paused; forgefleet resume ends that"
	case ready.Reason == v1alpha1.ReasonDeletionHeld:
		return "it waits until an administrator releases it, or until its deletionPolicy is Orphan; neither time nor a resync ends that"
	case ready.Reason == v1alpha1.ReasonMigrationQueued:
		return "it starts by itself when a place is free and it is its namespace's turn"
	case meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled):
		return "it waits for somebody to do what the message says; after a change on the server, forgefleet resync tries again at once"
	case r.Status.WaitingFor != "":
		return "it goes on by itself as soon as " + r.Status.WaitingFor + " is as it needs"
	default:
		return "it is retried with back-off, at least every 5 minutes; forgefleet resync tries again at once"
	}
}
