package managed

import (
	"cmp"
	"context"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// An attempt is one reconcile of one resource. It may change that resource's status.
type attempt struct {
	*view
	writer *conditions.Writer
	// api is set by connect, which must come before the first request.
	api *forgejo.Client
	// dryRun is for forgefleet plan, whose host writes nothing.
	dryRun bool

	task task
	// found is the first comparison of the object with the spec.
	found diff.Diff
	drift *diff.Tracker
	// consent is the annotation that an act under way relies on. It is used up only when that act succeeds.
	consent string
	// hasSuccessor means that the next object to be recorded succeeds the present one, and takes over its predecessors.
	hasSuccessor bool
}

// A task is what a reconcile has set out to do.
type task int

const (
	// taskResync only checks a resource that is at rest. It is the reconcile that has time for a
	// search of the server, and it does not repeat what the status or an Event has said before.
	taskResync task = iota
	// taskUpdate is any work that makes no new object: an edit, a retry, a repair, an adoption or a deletion.
	taskUpdate
	taskCreate
	taskReplace
)

func newAttempt(v *view) *attempt {
	return &attempt{view: v, writer: v.engine.opts.Reporter.Writer(v.kind.Name, v.Conditions()), drift: diff.NewTracker(&v.Status.Fingerprints)}
}

// noteWork notes that the reconcile is more than a resync.
func (a *attempt) noteWork() { a.task = max(a.task, taskUpdate) }

func (a *attempt) connect(ctx context.Context) (err error) {
	a.api, err = a.engine.opts.Connections.ClientFor(ctx, a.instance, a.kind.Name, a.namespace())
	if err == nil {
		a.noteUnansweredCreates()
	}
	return err
}

// API returns the client of the resource's server. It only reads.
func (a *attempt) API() *forgejo.Client { return a.api }

// Instance returns the resource's. It must not be modified.
func (a *attempt) Instance() *v1alpha1.ForgejoInstance { return a.instance }

// Files returns what looks up files in commits.
func (a *attempt) Files() listcache.Files {
	return a.engine.opts.Connections.Lists(a.api.URL, a.instance.Name).Files
}

// Event records one about the resource.
func (a *attempt) Event(eventType, reason, format string, args ...any) {
	a.engine.opts.Reporter.Recorder.Eventf(a.Object, eventType, reason, format, args...)
}

// Hash returns a keyed hash of secret values, for the status. Two resources with the same values get different hashes.
func (a *attempt) Hash(ctx context.Context, values ...string) (string, error) {
	return a.engine.hasher.Sum(ctx, append([]string{string(a.FirstUID())}, values...)...)
}

// Consents reports whether the resource's annotation consents to a disruption, and has not been used up.
// The consent is used up by the next edit or transfer that succeeds, or when a new object is recorded.
func (a *attempt) Consents(to problem.Disruption) bool {
	if !a.HasConsent(to) {
		return false
	}
	a.consent = a.givenConsent()
	return true
}

// HasConsent is Consents for an act of several writes, which calls UseUpConsent itself.
func (a *attempt) HasConsent(to problem.Disruption) bool {
	return to.IsGivenBy(a.givenConsent()) && a.givenConsent() != a.Status.UsedConsent
}

// UseUpConsent ends the consent to a disruption, if there is one.
func (a *attempt) UseUpConsent(to problem.Disruption) {
	if a.HasConsent(to) {
		a.Status.UsedConsent = a.givenConsent()
	}
}

func (a *attempt) givenConsent() string {
	return digest.Shorten(a.Object.GetAnnotations()[v1alpha1.AnnotationAllowDisruptiveUpdate])
}

func (a *attempt) useUpConsent() { a.Status.UsedConsent = cmp.Or(a.consent, a.Status.UsedConsent) }

// MayReplace returns nil if the resource consents to replacing its object, which differs as described.
func (a *attempt) MayReplace(difference string) error {
	if a.Consents(problem.Replace) {
		return nil
	}
	return problem.Stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "%s %s %s, which cannot be changed in place; make the spec agree, or, to delete it and make a new one, %s",
		a.kind.Noun, a.Status.RemoteName, difference, problem.AskConsent(problem.Replace))
}

func (a *attempt) mismatch(evidence string) *problem.Problem {
	return problem.Mismatch(a.kind.Noun, a.Status.RemoteName, evidence)
}
