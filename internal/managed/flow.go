package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A flow takes one resource through one reconcile.
type flow struct {
	*Request
	finder Finder
	// latest is the latest comparison of the object with the spec.
	latest diff.Diff
	// unmet is what that comparison found that no write can bring into effect.
	unmet error
	// inTheWay is the id of the object that this reconcile has found in the place of the wanted one.
	inTheWay int64
	// foreign has the ids of the objects whose marker this reconcile has reported.
	foreign []int64
	// heir is the resource that a deletion has handed the object to, and setAside why it has not carried out its policy.
	heir     client.Object
	setAside *problem.Problem
	// remains says what a deletion has left of a [Borrowed] object.
	remains string

	// confirmed means that shared readings have shown the object to be as the status says.
	confirmed bool
	// compared is the object of the latest comparison. specApplied means that nothing kept the spec's writes from being sent.
	compared    Object
	specApplied bool
	// mended is what standards were found to need besides.
	mended diff.Diff
	// displaced is the generated resource that has the object which this one may adopt.
	displaced client.Object
}

// begin readies a resource, which it may modify, for a reconcile.
func (e *Engine) begin(k *kind, obj client.Object) *flow {
	r := newRequest(e.view(k, k.fields(obj)))
	f := &flow{Request: r, finder: r.openFinder()}
	f.takeStatus()
	inRollout := f.standardsChanged()
	if !f.Conditions().AtRest() || isWoken(f.Managed) || inRollout {
		f.noteWork()
	}
	f.releaseImposed()
	f.motive.edited = f.Conditions().Edited() && !f.generated
	f.motive.rotationAsked = f.Conditions().IsNew(v1alpha1.AnnotationRotate)
	f.drift.WasUpToDate = f.Conditions().IsReady() && !f.referencesChanged() && !inRollout
	f.loadFingerprints()
	return f
}

func (e *Engine) reconcile(ctx context.Context, k *kind, obj client.Object) (ctrl.Result, error) {
	if k.fields(obj).Conditions().Finalized() {
		return ctrl.Result{}, nil
	}
	if resource.IsMalformed(obj) {
		return ctrl.Result{}, e.finalizeMalformed(ctx, k, obj)
	}
	if standard.IsGenerated(obj) {
		if gone, err := e.view(k, k.trusted(obj)).followStandards(ctx); gone || err != nil {
			return ctrl.Result{}, err
		}
	}
	f := e.begin(k, obj)
	had := f.Status.RemoteIdentity
	f.dropUnsentIntent()
	defer f.keepUnstoredFingerprints()
	defer f.reportDrift()

	// This comes before the preconditions. Other resources would believe a restored status for as long as its resource waits.
	err := f.checkRestored(ctx)
	unmet := f.unmetPrecondition()
	switch {
	case err != nil && !f.Conditions().ForceOrphaned():
	case unmet != nil && unmet.Reason == v1alpha1.ReasonDeletionHeld && f.handOverWhileHeld(ctx):
		return ctrl.Result{}, f.letGo(ctx)
	case unmet != nil:
		err = unmet
	case f.terminating():
		f.noteWork()
		if err = f.finalize(ctx); err == nil {
			return ctrl.Result{}, f.letGo(ctx)
		}
	default:
		if f.referencesChanged() {
			f.noteWork()
		}
		err = f.sync(ctx)
		if unfinished, ok := errors.AsType[listcache.Unfinished](err); ok {
			return ctrl.Result{RequeueAfter: unfinished.AskAgainIn}, nil
		}
		if outdated, err := f.followRepository(ctx, err); outdated {
			return ctrl.Result{}, err
		}
	}
	waitedFor, edited := f.waitedFor(), f.Conditions().Edited()
	result, err := f.conclude(ctx, f.upholdStandards(ctx, f.failClosed(ctx, err)), unmet == nil)
	f.displace(ctx)
	if f.inTheWay != 0 && (edited || f.waitedFor() != waitedFor) && f.waitedFor() == f.kind.WithID(f.inTheWay) {
		f.wakeLeavingOwner(ctx, f.inTheWay)
	}
	if resource.Owning(had.Origin) && (had.ID != f.Status.ID || had.RemoteName != f.Status.RemoteName) {
		f.wakeClaimants(ctx, had.ID)
	}
	return result, err
}

// letGo removes the finalizer. Only then would a resource that waits for the object find it free.
func (f *flow) letGo(ctx context.Context) error {
	err := f.writer.RemoveFinalizer(ctx)
	// Whoever waits for a generated resource retries by itself.
	if err == nil && f.Owns() && !f.generated {
		f.wakeClaimants(ctx, f.Status.ID)
	}
	return err
}

// conclude reports the outcome, and says when to try again.
func (f *flow) conclude(ctx context.Context, outcome error, preconditionsMet bool) (result ctrl.Result, _ error) {
	if cause := problem.Of(outcome); cause != nil {
		result.RequeueAfter = cause.Poll
		if cause.WaitingFor == f.kind.WithID(f.inTheWay) && cause.WaitingFor != f.waitedFor() {
			// The object's owner may let go before this status says that the resource waits, and would then wake nobody.
			result.RequeueAfter = time.Second
		}
		if result.RequeueAfter > 0 && f.engine.opts.Host.Check(ctx) != "" {
			// That would repeat only this check, which a resource that is not ready no longer has. A retry can ask for the next.
			f.kind.cache.Wake(client.ObjectKeyFromObject(f.Object))
			result.RequeueAfter = 0
		}
		if cause.Outage && f.task == taskResync && ctx.Err() == nil {
			// A resource at rest does not report an outage. Once its instance does, it stops retrying too.
			f.writer.Count(cause.Reason)
			if cause.Class == problem.ClassTransient {
				return result, cause
			}
			return result, ctrl.TerminalError(cause)
		}
	}
	f.Status.ObservedReferences = ""
	if preconditionsMet {
		f.Status.ObservedReferences = f.referencesDigest(f.mindsOnlyTargets(outcome))
	}
	return result, f.writer.Conclude(ctx, outcome, f.readyMessage())
}

// waitedFor returns what the stored status waits for.
func (f *flow) waitedFor() string { return f.kind.fields(f.writer.Stored()).Status.WaitingFor }

func (f *flow) readyMessage() string {
	message := fmt.Sprintf("%s %s is as specified", f.kind.Noun, f.Status.RemoteName)
	if unshown := slices.DeleteFunc(slices.Clone(f.Status.Unverified), func(field string) bool { return field == leftByStandards }); len(unshown) > 0 {
		message += "; unverified, because the server does not show them: " + strings.Join(unshown, ", ")
	}
	return message + f.describeLeft() + f.describeDeactivated()
}
