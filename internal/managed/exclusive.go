package managed

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

const (
	// maxUndeclared is the schema's bound on status.undeclared. Further objects wait their turn.
	maxUndeclared = 64
	// defaultExclusiveGrace allows for a parent that is applied, or restored, ahead of what lives in it.
	defaultExclusiveGrace = 10 * time.Minute
)

// ExclusivePermissions returns what spec.exclusive asks of the policies. To list what is in its
// own object, a resource needs no right. To remove it, or to look into another's, it needs the kinds.
func ExclusivePermissions(managed *v1alpha1.ManagedSpec, spec *v1alpha1.ExclusiveSpec) (items []policy.Item) {
	if spec.ExclusivePolicy != v1alpha1.ExclusiveRemove && managed.ManagementPolicy != v1alpha1.Observe {
		return nil
	}
	for _, kind := range ptr.Deref(spec.Exclusive, nil) {
		items = append(items, policy.Item{List: policy.Kinds, Name: string(kind)})
	}
	return items
}

// Exclusive compares what lives in a repository or an organization with the resources that there are.
type Exclusive struct {
	Request *Request
	// Parent is the resource's object, and Place is that object as a parent.
	Parent Object
	Place  *remote.Place
	Spec   *v1alpha1.ExclusiveSpec
	Status *[]v1alpha1.UndeclaredObject
}

// An undeclared is an object that no resource declares.
type undeclared struct {
	attached.Object
	kind *kind
	at   *remote.Place
}

func (u undeclared) String() string { return u.kind.Noun + " " + digest.Shorten(u.Name) }

func (u undeclared) removal() diff.Item {
	return diff.Loses(exclusiveField(u.kind), digest.Shorten(u.Name)).With(diff.DestroysData)
}

func exclusiveField(k *kind) string { return "exclusive[" + k.Name + "]" }

// ExclusiveChanges are the result of that comparison. The zero value changes nothing.
type ExclusiveChanges struct {
	diff.Diff
	of    *Exclusive
	found []v1alpha1.UndeclaredObject
	// due are removed now, and the rest are left.
	due, left []undeclared
	// claimant is a resource that may be about to declare one of those.
	claimant *view
}

// Compare reads the lists, and changes nothing.
func (x *Exclusive) Compare(ctx context.Context) (ExclusiveChanges, error) {
	r, c := x.Request, ExclusiveChanges{of: x}
	for _, name := range ptr.Deref(x.Spec.Exclusive, nil) {
		objects, err := attached.List(ctx, r.siblingsAPI(), x.Place, name)
		if err != nil {
			return c, err
		}
		k := r.engine.kindNamed(string(name))
		objects, claimant, err := r.withoutResources(ctx, k, x.Place, objects)
		if err != nil {
			return c, err
		}
		if claimant != nil {
			c.claimant = claimant
		}
		c.Diff = append(c.Diff, diff.Complete(exclusiveField(k)))
		for _, object := range objects {
			c.add(undeclared{object, k, x.Place}, claimant == nil)
		}
	}
	return c, nil
}

func (c *ExclusiveChanges) add(u undeclared, removable bool) {
	x := c.of
	entry := v1alpha1.UndeclaredObject{Kind: v1alpha1.AttachedKind(u.kind.Name), ID: u.ID, Name: digest.Shorten(u.Name), Since: resource.Now()}
	if i := slices.IndexFunc(*x.Status, func(old v1alpha1.UndeclaredObject) bool { return old.Kind == entry.Kind && old.ID == entry.ID }); i >= 0 {
		entry.Since = (*x.Status)[i].Since
	}
	if len(c.found) < maxUndeclared {
		c.found = append(c.found, entry)
	}
	// A plan shows what will happen in the end.
	if graceIsOver := time.Since(entry.Since.Time) >= x.grace() || x.Request.dryRun; x.removes() && removable && graceIsOver {
		c.due, c.Diff = append(c.due, u), append(c.Diff, u.removal())
	} else {
		c.left = append(c.left, u)
	}
}

func (x *Exclusive) removes() bool {
	return x.Spec.ExclusivePolicy == v1alpha1.ExclusiveRemove && !x.Request.Observing()
}

func (x *Exclusive) grace() time.Duration {
	return ptr.Deref(x.Spec.ExclusiveGracePeriod, metav1.Duration{Duration: defaultExclusiveGrace}).Duration
}

// Describe lists the objects in the status.
func (c ExclusiveChanges) Describe() {
	if c.of != nil {
		*c.of.Status = c.found
	}
}

// Unmet returns a problem while undeclared objects are left.
func (c ExclusiveChanges) Unmet() error {
	if len(c.left) == 0 {
		return nil
	}
	var names []string
	for _, u := range c.left {
		names = append(names, u.String())
	}
	wayOut := "declare each with adoptionPolicy: IfExists, or delete it on the server"
	switch {
	case c.claimant != nil:
		wayOut = fmt.Sprintf("%s may be about to take one over, so none of that kind is removed; its status says more", c.claimant.kind.nameOf(c.claimant.Object))
	case c.of.removes():
		wayOut = fmt.Sprintf("each is deleted %s after it was found, unless a resource adopts it", c.of.grace())
	}
	p := problem.Stalled(v1alpha1.ReasonUndeclaredObjects, "%s has what no resource declares, which spec.exclusive rules out: %s; %s", c.of.Place.RemoteName, diff.Abridge(names), wayOut)
	if c.claimant != nil && !isStalled(c.claimant.Managed) {
		p.Class = problem.ClassWaiting
	}
	return p.Polling(c.nextLook())
}

// nextLook is soon for an object that has just been found, because its resource may come in the same apply, and no watch
// reports that. It is 0 once only the resync is left to look.
func (c ExclusiveChanges) nextLook() (next time.Duration) {
	const soonest, watchedFor = 2 * time.Second, 2 * time.Minute
	consider := func(wait time.Duration) {
		if wait > 0 && (next == 0 || wait < next) {
			next = wait
		}
	}
	for _, entry := range c.found {
		age := time.Since(entry.Since.Time)
		if age < watchedFor {
			consider(max(age, soonest))
		}
		if c.of.removes() {
			consider(c.of.grace() - age)
		}
	}
	return next
}

// Apply removes the objects that are due. The brake counts each.
func (c ExclusiveChanges) Apply(ctx context.Context) error {
	var steps []func() error
	for _, u := range c.due {
		steps = append(steps, func() error { return c.of.remove(ctx, u) })
	}
	return problem.Regardless(steps...)
}

func (x *Exclusive) remove(ctx context.Context, u undeclared) error {
	r := x.Request
	_, err := Send(ctx, r, Change{Object: x.Parent, Fields: diff.Diff{u.removal()}, undeclared: &u}, u.Delete)
	if holdOf(r.Managed) == nil {
		// The verdict must let no other deletion pass.
		r.Status.Brake = nil
	}
	if err == nil {
		r.Event(corev1.EventTypeWarning, "UndeclaredRemoved", "%s in %s had no resource, and was deleted", u, x.Place.RemoteName)
	}
	return err
}

// siblingsAPI returns a client whose lists a resync shares with the resources of the objects in them.
func (r *Request) siblingsAPI() *forgejo.Client {
	if r.shared == nil {
		return r.api
	}
	return r.lists().ForSiblings()
}
