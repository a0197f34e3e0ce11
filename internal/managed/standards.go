package managed

import (
	"errors"
	"fmt"
	"time"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// This file has what follows for a repository from the standards and the caches alone.

// leftByStandards is in status.unverified while a value that a standard has left is not compared with the spec.
const leftByStandards = "standards.imposed"

// repository returns nil for any other kind.
func (v *view) repository() *v1alpha1.ForgejoRepository {
	repo, _ := v.Object.(*v1alpha1.ForgejoRepository)
	return repo
}

func (e *Engine) standardsOn(spec *v1alpha1.ManagedSpec) standard.Set {
	return e.opts.Standards().On(spec.InstanceRef.Name, e.opts.Connections.Server)
}

// standardsOf spares a resource the view if there are none.
func (e *Engine) standardsOf(k *kind, m resource.Managed) standard.Binding {
	if k.Kind != resource.Repository || len(e.opts.Standards()) == 0 {
		return standard.Binding{}
	}
	return e.view(k, m).standards
}

func (v *view) bindStandards() {
	repo := v.repository()
	if repo == nil {
		return
	}
	var wanted string
	if v.wantedParent().RemoteName != "" {
		wanted = v.wantedName()
	}
	labels, _ := v.namespaceLabels()
	v.standards = v.engine.standardsOn(v.Spec).Bind(standard.SubjectOf(repo, wanted, labels), time.Now())
}

// standardsRecord returns a copy.
func (v *view) standardsRecord() (record v1alpha1.StandardsStatus) {
	if repo := v.repository(); repo != nil && repo.Status.Standards != nil {
		record = *repo.Status.Standards
	}
	return record
}

// canLookAtStandards reports whether the resource has a repository, and may talk to its server.
func (v *view) canLookAtStandards() bool {
	return v.repository() != nil && v.Status.ID != 0 && !v.Conditions().Paused() && v.instanceProblem() == nil && !conditionsOf(v.instance).Paused()
}

// standardsChanged reports whether the standards have work for the repository.
func (v *view) standardsChanged() bool {
	repo, record := v.repository(), v.standardsRecord()
	switch {
	case v.generated && v.wantedPolicy() != standard.GeneratedPolicy(repo):
		return true
	case !v.canLookAtStandards():
		return false
	case len(v.standards.Pending(repo)) > 0, len(v.standards.Kept(repo)) < len(record.Imposed):
		return true
	default:
		// A standard that asks for less may be all that the resource was waiting for.
		return !v.Conditions().IsReady() && record.Attempted != v.standards.Attempted(repo)
	}
}

// checkStandards returns an error if the spec contradicts what a standard requires. A pause does not open that door.
func (v *view) checkStandards() error {
	repo := v.repository()
	if repo == nil {
		return nil
	}
	if contradictions := v.standards.Resumed().Merge(&repo.Spec, nil, standard.Facts{}).Contradictions(); len(contradictions) > 0 {
		return errors.New(standard.Explain(contradictions))
	}
	return nil
}

// describeLeft ends the message of a resource that is ready.
func (v *view) describeLeft() string {
	var fields []string
	for _, value := range v.standardsRecord().Imposed {
		if value.Left {
			fields = append(fields, digest.Shorten(value.Field))
		}
	}
	if len(fields) == 0 {
		return ""
	}
	return fmt.Sprintf(", but for what a standard has left, which stays as it is: %s; to have the spec applied to that too, edit those fields, or %s",
		diff.Abridge(fields), problem.AskConsent(problem.ApplySpec))
}
