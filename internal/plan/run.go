package plan

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/brake"
	"github.com/forgefleet/forgefleet/internal/controller"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/operator"
	"github.com/forgefleet/forgefleet/internal/preview"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// managedKinds has each after those that it can refer to.
func managedKinds() []string {
	order := []string{resource.User.Name}
	for _, kind := range controller.Kinds {
		if name := kind.Names().Name; name != resource.User.Name {
			order = append(order, name)
		}
	}
	return order
}

// A run previews the resources that stand for objects on a server, one kind after another.
type run struct {
	*planner
	// resources are in that order, with each kind's deletions after the rest of it.
	resources    []*applied
	byKey        map[string]*applied
	hasDeletions bool
}

func (p *planner) previewAll(ctx context.Context, resources []*applied) error {
	r := &run{planner: p, resources: resources, byKey: map[string]*applied{}}
	for _, a := range resources {
		r.hasDeletions = r.hasDeletions || a.deleted
		if r.byKey[a.key()] = a; len(p.sight.only) > 0 {
			a.recorded = operator.Common(a.Kind, a.obj)
		}
	}
	r.readPages(ctx)
	if err := r.assumeBase(ctx); err != nil {
		return err
	}
	for i, a := range resources {
		var err error
		if a.deleted {
			err = r.previewDeletion(ctx, a)
		} else if r.isAffected(a) {
			err = r.preview(ctx, a)
		}
		if err != nil {
			return err
		}
		p.Progress("comparing", i+1, len(resources))
	}
	if err := r.previewExclusive(ctx); err != nil {
		return err
	}
	for _, a := range resources {
		if a.preview == nil {
			p.result.Skipped++
			continue
		}
		if !a.deleted {
			p.noteSpec(a)
		}
		p.addResource(a)
	}
	r.warnOfBrakes()
	return nil
}

// isAffected reports whether the resource has changed, or what it depends on has.
func (r *run) isAffected(a *applied) bool {
	if !a.unchanged {
		return true
	}
	if a.outlook != "" && a.outlook != r.previewer.Outlook(a.Kind, a.obj) {
		return true
	}
	// A plan that cannot see everything assumes an instance, which changes every outlook.
	if len(r.sight.only) > 0 && r.hasDeletions && slices.ContainsFunc(r.previewer.Needs(a.Kind, a.obj), func(need string) bool { return r.byKey[need] != nil && r.byKey[need].deleted }) {
		return true
	}
	if len(r.changedSecrets) == 0 {
		return false
	}
	has := crds.SelectableFields(a.obj)
	return slices.ContainsFunc(crds.SecretFields, func(field string) bool {
		return r.changedSecrets[client.ObjectKey{Namespace: a.obj.GetNamespace(), Name: has[field]}]
	})
}

// assumeBase stands in for the statuses that the cluster lacks. What changes is taken to be as the base
// has it if there is no cluster, and what it depends on is looked up whenever that has not been applied yet.
func (r *run) assumeBase(ctx context.Context) error {
	needed := map[*applied]bool{}
	for _, a := range slices.Backward(r.resources) {
		if a.unchanged && !needed[a] {
			continue
		}
		for _, need := range r.previewer.Needs(a.Kind, a.obj) {
			if other := r.byKey[need]; other != nil {
				needed[other] = true
			}
		}
	}
	for _, a := range r.resources {
		switch {
		case a.was != nil:
			continue
		case a.unchanged && needed[a], a.deleted:
			r.previewer.AssumeApplied(ctx, a.Kind, a.obj)
		case !a.unchanged && a.base != nil && r.Cluster == nil:
			a.base.SetUID(a.obj.GetUID())
			if r.previewer.AssumeApplied(ctx, a.Kind, a.base); operator.Common(a.Kind, a.base).Status.ID > 0 {
				inheritStatus(a.obj, a.base)
			}
		default:
			continue
		}
		r.world.of(a.Kind).put(a.obj)
	}
	return context.Cause(ctx)
}

// preview returns an error only if there is no point in going on with the other resources.
func (r *run) preview(ctx context.Context, a *applied) error {
	if a.preview != nil && a.preview.Action == preview.ActionCreate {
		return nil
	}
	result := r.sight.preview(ctx, &r.previewer, a)
	r.world.of(a.Kind).put(a.obj)
	switch result.Action {
	case preview.ActionCreate:
		result.Differences = specDifferences(nil, a.obj)
	case preview.ActionUnknown:
		judgeBySpec(&result, a)
	}
	result.Adopts = result.Adopts || a.preview != nil && a.preview.Adopts
	if a.preview = &result; result.Action != preview.ActionFail || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.checkStillUp(ctx, operator.Common(a.Kind, a.obj).Spec.InstanceRef.Name)
}

func (r *run) previewDeletion(ctx context.Context, a *applied) error {
	if resource.IsMalformed(a.obj) {
		a.preview = &preview.Preview{Action: preview.ActionDelete, Object: "object", DeletionPolicy: v1alpha1.DeletionOrphan}
		a.preview.Notef("", "the resource cannot be decoded, so its deletion policy is not carried out")
		return nil
	}
	result, heir := r.previewer.PreviewDeletion(ctx, a.Kind, a.obj)
	a.preview = &result
	// What is about to be deleted on the server must not pass for something that nobody declares there.
	if _, attached := r.parentOf(a); !attached || result.DeletionPolicy != v1alpha1.DeletionDelete {
		r.world.of(a.Kind).remove(client.ObjectKeyFromObject(a.obj))
	}
	if heir == nil {
		return context.Cause(ctx)
	}
	r.world.of(a.Kind).put(heir)
	if successor := r.byKey[keyOf(a.Kind, heir)]; successor != nil && !successor.deleted {
		successor.obj, successor.predecessor, successor.preview = heir, a.obj, nil
		return r.preview(ctx, successor)
	}
	return nil
}

// parentOf returns the resources of the repository or the organization that an attached object lives in.
func (r *run) parentOf(a *applied) (parents []client.Object, attached bool) {
	parent := operator.Common(a.Kind, a.obj).Status.Parent
	if parent == nil || a.Kind == resource.Repository.Name || a.Kind == resource.Team.Name {
		return nil, false
	}
	parents, _ = r.world.of(parent.Kind).selectBy(fields.OneTermEqualSelector(crds.FieldID, strconv.FormatInt(parent.ID, 10))) // That is selectable.
	return parents, true
}

// previewExclusive looks again at the parents with spec.exclusive, now that it is known what declares the objects in them.
func (r *run) previewExclusive(ctx context.Context) error {
	lostChild := map[string]bool{}
	for _, a := range r.resources {
		if !a.deleted {
			continue
		}
		parents, _ := r.parentOf(a)
		for _, parent := range parents {
			lostChild[keyOf(r.world.kindOf(parent), parent)] = true
		}
	}
	for _, a := range r.resources {
		if a.deleted || a.preview == nil && !lostChild[a.key()] || steeringOf(a.obj).Exclusive == nil {
			continue
		}
		if err := r.preview(ctx, a); err != nil {
			return err
		}
		if a.preview.Action == preview.ActionUnknown && lostChild[a.key()] && steeringOf(a.obj).ExclusivePolicy == v1alpha1.ExclusiveRemove {
			a.preview.Notef(diff.DestroysData, "something in it loses its resource, and is deleted if its kind is exclusive")
		}
	}
	return nil
}

// checkStillUp ends the plan if a server has gone down, or each further resource would wait for its own timeout.
func (p *planner) checkStillUp(ctx context.Context, name string) error {
	instance := p.instanceNamed(name)
	if instance == nil {
		return nil
	}
	if err := p.checkInstance(ctx, instance); err != nil {
		return fmt.Errorf("ForgejoInstance %s: %w", name, err)
	}
	return nil
}

func (r *run) warnOfBrakes() {
	deletions := map[string]int{}
	for _, a := range r.resources {
		if !a.deleted || a.preview.DeletionPolicy != v1alpha1.DeletionDelete {
			continue
		}
		name := operator.Common(a.Kind, a.obj).Spec.InstanceRef.Name
		deletions[name]++
		if instance := r.instanceNamed(name); instance != nil && brake.Limit(instance) > 0 && deletions[name] == int(brake.Limit(instance))+1 {
			r.warn(fmt.Sprintf("this deletes more than the maxDeletionsPerHour of ForgejoInstance %s, so the rest are held until they are released", name))
		}
	}
}
