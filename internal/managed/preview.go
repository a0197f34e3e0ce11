package managed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/reference"
)

// A Previewer runs the very reconciles that a replica would, as far as their first write. Its engine's
// host must answer that write with [forgejo.ErrReadOnly], and must drop the writes of a status.
type Previewer struct {
	Engine *Engine
	// Doubts reports whether a problem with this reason says more about the rights of whoever previews than about the operator's.
	Doubts func(reason string) bool

	// planned has the resources that would create an object, by the object.
	planned map[string]client.Object
	// unidentified names the objects of assumed resources that were not found, and may exist all the same.
	unidentified map[client.Object]string
	// lastID is for the objects that would be created, whose ids count down from -1.
	lastID int64
}

// reasonFailed is for a failure that is not the server's.
const reasonFailed = "Failed"

// Previewing reports whether this is a dry run. That ends at its first write, so a failure that is kept for afterwards would be lost.
func (a *attempt) Previewing() bool { return a.dryRun }

// Preview also leaves the resource's status as those that refer to it would find it afterwards.
func (p *Previewer) Preview(ctx context.Context, kindName string, obj client.Object) preview.Preview {
	f := p.Engine.begin(p.Engine.kindNamed(kindName), obj)
	if err := f.checkStandards(); err != nil && f.motive.edited {
		return preview.Preview{Action: preview.ActionRefuse, Object: f.previewedObject(), Reason: v1alpha1.ReasonStandardViolated, Message: err.Error()}
	}
	result := p.run(ctx, f)
	f.noteMending(ctx, &result)
	return result
}

func (p *Previewer) run(ctx context.Context, f *flow) preview.Preview {
	f.dryRun = true
	err := f.checkRestored(ctx)
	owned := f.Owns()
	if err == nil {
		err = f.syncDry(ctx)
	}

	result := preview.Preview{Object: f.previewedObject(), Adopts: !owned && f.Status.Origin == v1alpha1.OriginAdopted, Differences: f.found.Differences()}
	result.Grants = f.declared.Grants
	if f.Observing() {
		// None of it is written.
		for i := range result.Differences {
			result.Differences[i].Risk, result.Differences[i].SideEffect = "", ""
		}
	}
	wouldWrite := errors.Is(err, forgejo.ErrReadOnly) || problem.HasReason(err, v1alpha1.ReasonMigrationQueued) ||
		f.found.Differs() && (err == nil || problem.HasReason(err, v1alpha1.ReasonDependencyNotReady) && f.listsPlanned())
	if wouldWrite && f.task == taskCreate {
		err = p.plan(f)
		wouldWrite = err == nil
	}
	if f.api != nil {
		result.Asked = new(f.policyRequest())
		// To observe the object would show as much.
		result.Asked.Adoption = false
	}
	if cause := problem.Of(err); cause != nil && !f.Owns() {
		// A resource that is deleted looks for its heir among those that wait.
		f.Conditions().Set(cause)
	}
	hidden, isHidden := errors.AsType[preview.HiddenError](err)
	switch cause := problem.Of(err); {
	case isHidden:
		result.GiveUp(hidden.Error())
	case wouldWrite && f.task == taskCreate:
		result.Action = preview.ActionCreate
		if grants := f.declared.Grants; grants != "" && (!f.declared.livesInParent() || f.wantedParent().ID >= 0) {
			result.Notef(diff.WidensAccess, "it is new, and %s", grants)
		}
	case wouldWrite:
		result.Action, result.Replaces = preview.ActionChange, f.task == taskReplace
	case err == nil:
		result.Action = preview.ActionNone
	case cause == nil:
		result.Action, result.Reason, result.Message = preview.ActionFail, reasonFailed, err.Error()
	case cause.Outage, cause.Reason == v1alpha1.ReasonReplyTooLarge:
		result.Action, result.Reason, result.Message = preview.ActionFail, cause.Reason, cause.Message
	case cause.Class == problem.ClassStalled:
		result.Action, result.Reason, result.Message = preview.ActionRefuse, cause.Reason, cause.Message
	default:
		result.Action, result.Reason, result.Message = preview.ActionWait, cause.Reason, cause.Message
	}
	if pending := f.pendingEntry(); wouldWrite && pending != nil && !f.listsPlanned() {
		result.Reason, result.Message = pending.Reason, pending.Message
	} else if unmet := problem.Of(f.unmet); unmet != nil && result.Action == preview.ActionChange {
		result.Reason, result.Message = unmet.Reason, unmet.Message
	}
	return result
}

// Outlook changes when something changes that the resource depends on.
func (p *Previewer) Outlook(kindName string, obj client.Object) string {
	k := p.Engine.kindNamed(kindName)
	v := p.Engine.view(k, k.trusted(obj))
	return digest.Of(v.resolved.targets, v.resolved.missing, v.refusal())
}

// Needs names the resources that this one depends on, each as its kind, a space, and its namespace and name.
func (p *Previewer) Needs(kindName string, obj client.Object) []string {
	k := p.Engine.kindNamed(kindName)
	return k.needs(k.trusted(obj))
}

func (f *flow) syncDry(ctx context.Context) error {
	if f.terminating() {
		return problem.Waiting(v1alpha1.ReasonDeletionBlocked, "the resource is being deleted; apply it again once it is gone")
	}
	if unmet := f.unmetPrecondition(); unmet != nil {
		return unmet
	}
	if parentPlanned := f.wantedParent().ID < 0; !parentPlanned || f.Owns() && !f.declared.livesInParent() {
		return f.sync(ctx)
	}
	// There is nothing to ask the server about.
	if f.Observing() {
		return problem.Stalled(v1alpha1.ReasonNotFound, "what it lives in has yet to be created; remove spec.managementPolicy: Observe")
	}
	f.task = taskCreate
	if err := f.secrets.Check(); err != nil {
		return err
	}
	return forgejo.ErrReadOnly
}

func (f *flow) previewedObject() string {
	switch {
	case f.Status.RemoteName != "" && f.task != taskCreate:
		return f.kind.Noun + " " + f.Status.RemoteName
	case f.resolved.missing != nil:
		return f.kind.Noun
	default:
		return f.kind.Noun + " " + f.wantedName()
	}
}

// listsPlanned reports whether an entry of a list leads to an object that has yet to be created.
func (f *flow) listsPlanned() bool {
	return slices.ContainsFunc(f.declared.references(), func(r *reference.Reference) bool { return r != f.declared.Owner && r.ID < 0 })
}

// plan gives the resource an object that does not exist yet, unless another resource would create that first.
func (p *Previewer) plan(f *flow) error {
	name, server := f.wantedName(), p.Engine.serverOf(f.Spec)
	if nameIsUnique := !f.onlyListed || f.Intent != nil; nameIsUnique {
		key := strings.ToLower(fmt.Sprint(server, " ", f.kind.Noun, " ", name))
		if first := p.planned[key]; first != nil {
			return problem.Stalled(v1alpha1.ReasonAlreadyExists, "%s would create %s %s too; give one of them another name", f.kind.nameOf(first), f.kind.Noun, name)
		}
		if p.planned == nil {
			p.planned = map[string]client.Object{}
		}
		p.planned[key] = f.Object
	}
	p.lastID--
	f.Status.RemoteIdentity = v1alpha1.RemoteIdentity{ID: p.lastID, RemoteName: name, Server: server, Origin: v1alpha1.OriginCreated}
	if owner := f.declared.Owner; owner != nil {
		f.Status.Parent = &v1alpha1.Parent{Kind: owner.Kind.Name, ID: owner.ID, RemoteName: owner.RemoteName}
	}
	return nil
}
