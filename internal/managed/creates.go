package managed

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/connection"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// status.creates lists the creates whose outcome is not known. While one of them could still land,
// status.sweepUntil has the resyncs look for duplicates.

const (
	// maxCreates is the schema's bound on status.creates.
	maxCreates = 8
	// clockSlack allows for times in whole seconds, and for a proxy that dates the server's replies.
	clockSlack = time.Second
)

// A create is recorded by the guard before it is sent, or assumed for a status of the first release.
func isRecorded(create v1alpha1.SentCreate) bool { return create.Before == nil }
func isAssumed(create v1alpha1.SentCreate) bool  { return create.Before != nil }

func (a *attempt) serverClock() connection.Clock {
	return a.engine.opts.Connections.Clock(a.instance.Name)
}

// recordCreate stores that a create is about to be sent. It returns the record, or nil if an earlier record covers this create.
func (g *guard) recordCreate(ctx context.Context, c Change, target forgejo.Target) (*v1alpha1.SentCreate, error) {
	status := g.Status
	create := &v1alpha1.SentCreate{SentAt: metav1.Unix(g.serverClock().Date.Unix(), 0), AfterID: c.afterID}
	if !g.onlyListed {
		create.Name = target.Name
	}
	if c.Into != nil {
		create.ParentID = c.Into.ID
	}
	if g.declared.livesInParent() {
		// If the create goes unanswered, a deletion has to look there, and by then the parent's resource may be gone.
		status.NextParent = nil
		if !remote.SameParent(status.Parent, &c.Into.Parent) {
			status.NextParent = new(c.Into.Parent)
		}
	}
	if slices.ContainsFunc(status.Creates, samePlace(create)) {
		create = nil
	} else {
		status.Creates = append(status.Creates[max(0, len(status.Creates)+1-maxCreates):], *create)
	}
	err := g.writer.Store(ctx)
	if err == nil && create != nil {
		err = g.checkQuota(ctx, 0)
	}
	if err != nil {
		g.withdrawCreate(create)
	}
	return create, err
}

func samePlace(create *v1alpha1.SentCreate) func(v1alpha1.SentCreate) bool {
	return func(other v1alpha1.SentCreate) bool {
		return isRecorded(other) && other.ParentID == create.ParentID && strings.EqualFold(other.Name, create.Name)
	}
}

// withdrawCreate is for a create that is known to have made nothing. The record may be nil.
func (a *attempt) withdrawCreate(create *v1alpha1.SentCreate) {
	if create != nil {
		a.Status.Creates = slices.DeleteFunc(a.Status.Creates, samePlace(create))
	}
}

func (a *attempt) noteCreateOutcome(create *v1alpha1.SentCreate, err error) {
	if forgejo.WasRefused(err) {
		a.withdrawCreate(create)
	} else if err != nil {
		a.ExpectDuplicates()
	}
}

// ExpectDuplicates has the resyncs look for what a create may have made. The engine does that when a
// create goes unanswered. A kind calls it if the server's reply is a success that it cannot use.
func (a *attempt) ExpectDuplicates() {
	// The time moves in steps, so that not every retry changes the status.
	if until := a.Status.SweepUntil; until == nil || time.Until(until.Time) < resource.SweepWindow/2 {
		a.Status.SweepUntil = new(metav1.NewTime(time.Now().Add(resource.SweepWindow)).Rfc3339Copy())
	}
}

// noteUnansweredCreates starts a sweep if an earlier reconcile has left a create on record.
func (a *attempt) noteUnansweredCreates() {
	if a.Status.SweepUntil == nil && slices.ContainsFunc(a.Status.Creates, isRecorded) {
		a.ExpectDuplicates()
	}
}

func (a *attempt) sweepIsOver() bool {
	return a.Status.SweepUntil == nil || time.Now().After(a.Status.SweepUntil.Time)
}

// closeCreates drops the creates that match, unless one of them may yet land.
func (a *attempt) closeCreates(match func(v1alpha1.SentCreate) bool) {
	if a.Status.SweepUntil == nil {
		a.Status.Creates = slices.DeleteFunc(a.Status.Creates, match)
	}
}

// assumeCreate stands in for the record that the first release did not keep. Its replicas may have sent
// a create at any time since the resource was made, so this is called when a later release first sees a status.
func (g *guard) assumeCreate() {
	create := v1alpha1.SentCreate{SentAt: g.Object.GetCreationTimestamp(), Before: new(resource.Now())}
	if g.declared.livesInParent() {
		// That release stored the parent before a create.
		parent := cmp.Or(g.Status.NextParent, g.Status.Parent)
		if parent == nil {
			return
		}
		create.ParentID = parent.ID
	} else if len(g.Status.Conditions) == 0 && time.Since(create.SentAt.Time) < 2*clockSlack {
		return // No other replica has had the time to begin, and to lose its shard.
	}
	if !g.onlyListed {
		create.Name = g.declared.Name
	}
	g.Status.Creates = []v1alpha1.SentCreate{create}
}
