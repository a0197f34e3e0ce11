package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A lifecycle reconciles the resources of one managed kind.
type lifecycle[T client.Object] struct {
	*controllers
	kind managedKind
	open func(*pass, T) external
}

func lifecycleOf[T client.Object](c *controllers, kind managedKind, open func(*pass, T) external) reconcile.Kind[T] {
	l := lifecycle[T]{c, kind, open}
	return reconcile.Kind[T]{
		Reconciler: l,
		Finalizer:  v1alpha1.Finalizer,
		Due:        func(obj T) queue.Class { return l.begin(obj).due() },
		Period:     func(obj T) time.Duration { return resyncPeriodOf(c.instanceOf(kind.parts(obj).spec)) },
		Lane:       func(obj T) string { return c.connections.server(kind.parts(obj).spec.InstanceRef.Name) },
		Ready:      func(obj T) bool { return subject{obj, &kind.parts(obj).status.ReconcileStatus}.isReady() },
		Needs: func(obj T) []string {
			p := l.begin(obj)
			needs := append(p.external.needs(), instanceName(p.spec.InstanceRef.Name))
			// What it waits for may be something that its spec names only indirectly.
			if waitingFor := p.status.WaitingFor; waitingFor != "" {
				needs = append(needs, waitingFor)
			}
			return needs
		},
	}
}

// instanceOf returns nil if there is no such instance.
func (c *controllers) instanceOf(spec *v1alpha1.ManagedSpec) *v1alpha1.ForgejoInstance {
	instance, _ := c.instances.Get(types.NamespacedName{Name: spec.InstanceRef.Name})
	return instance
}

// A pass is one look at one resource.
type pass struct {
	parts
	*controllers
	kind     managedKind
	subject  subject
	instance *v1alpha1.ForgejoInstance // nil if there is none
	external external

	// These are set only for a reconcile.
	reporter *reporter
	api      *forgejo.Client
	// busy means that there is work pending, which an outage is then reported to hold up.
	busy bool
	// usingConsent is used up when a new object is recorded, and not by an attempt that fails.
	usingConsent string
}

func (l lifecycle[T]) begin(obj T) *pass {
	p := &pass{parts: l.kind.parts(obj), controllers: l.controllers, kind: l.kind}
	p.subject, p.instance = subject{obj, &p.status.ReconcileStatus}, l.instanceOf(p.spec)
	p.external = l.open(p, obj)
	return p
}

// due derives the pending work from the resource and the caches alone, so that it
// comes out the same on whichever replica holds the shard.
func (p *pass) due() queue.Class {
	switch {
	case p.subject.released():
		return queue.None
	case p.subject.edited():
		return queue.Edit
	}
	switch obstacle := p.obstacle(); {
	case obstacle == nil && (p.status.WaitingFor == "" || p.awaitsUnmanagedOrganization()),
		obstacle != nil && (p.subject.shows(obstacle) || obstacle.outage && p.subject.atRest()):
		return queue.None
	default:
		return queue.Retry
	}
}

func (l lifecycle[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) {
	p := l.begin(obj)
	if p.subject.released() {
		return ctrl.Result{}, nil
	}
	p.reporter, p.busy = l.reporterFor(l.kind.name, p.subject), !p.subject.atRest()

	err := p.obstacle().orNil()
	if err == nil && p.subject.deleting() {
		if err = p.finalize(ctx); err == nil {
			return ctrl.Result{}, p.reporter.release(ctx)
		}
	} else if err == nil {
		err = p.sync(ctx)
	}
	if cause := problemOf(err); cause != nil && cause.outage && !p.busy && ctx.Err() == nil {
		// An object at rest does not report an outage. Once its instance does, it stops retrying too.
		if p.reporter.count(cause.reason); cause.remedy == byRetry {
			return ctrl.Result{}, cause
		}
		return ctrl.Result{}, ctrl.TerminalError(cause)
	}
	return ctrl.Result{}, p.reporter.conclude(ctx, err, fmt.Sprintf("%s %s is as specified", p.kind.noun, p.status.RemoteName))
}

// sync brings the object in line with the spec.
func (p *pass) sync(ctx context.Context) (err error) {
	if p.api, err = p.connections.client(ctx, p.instance); err != nil {
		return err
	}
	if verified, err := p.verifiedByList(ctx); verified || err != nil {
		return err
	}
	if p.spec.ManagementPolicy == v1alpha1.Observe {
		return p.observe(ctx)
	}
	wasInLine, id := p.subject.isReady(), p.status.ID

	object, err := p.locate(ctx)
	if err != nil {
		return err
	}
	if drift := object.drift(); len(drift) > 0 {
		p.busy = true
		if object, err = object.update(ctx); err != nil {
			return err
		}
		if err := p.readBack(object); err != nil {
			return err
		}
		if wasInLine && id == p.status.ID {
			p.event(corev1.EventTypeNormal, "DriftCorrected", "restored %s", strings.Join(drift, ", "))
			p.metrics.corrections.WithLabelValues(p.kind.name).Inc()
		}
	}
	return p.sweep(ctx)
}

// readBack judges what the server made of a write. Writing again would only loop.
func (p *pass) readBack(object remote) error {
	if !p.identifies(object) {
		return passing(v1alpha1.ReasonConflict, "the %s was replaced while it was being changed; this is retried", p.kind.noun)
	}
	p.record(object, p.status.Origin)
	if left := object.drift(); len(left) > 0 {
		return stalled(v1alpha1.ReasonNotApplied, "the server accepted the change but did not apply %s; "+
			"choose a value that it can take, or leave the field out", strings.Join(left, ", "))
	}
	return nil
}

// observe reports on the object and changes nothing. A resource that owned it goes on owning it.
func (p *pass) observe(ctx context.Context) (err error) {
	var object remote
	origin := p.status.Origin
	if p.owns() {
		object, err = p.findOwn(ctx)
	} else if object, err = p.external.findByName(ctx); nameIsFree(err) {
		p.status.RemoteIdentity, err = v1alpha1.RemoteIdentity{}, errAbsent
	} else {
		origin = v1alpha1.OriginObserved
	}
	if absent(err) {
		return stalled(v1alpha1.ReasonNotFound, "%s %s does not exist; create it, or remove spec.managementPolicy: Observe", p.kind.noun, p.external.wantedName())
	} else if err != nil {
		return err
	}
	p.record(object, origin)
	if drift := object.drift(); len(drift) > 0 {
		return stalled(v1alpha1.ReasonDrifted, "%s %s differs in %s; change it or the spec, or remove spec.managementPolicy: Observe",
			p.kind.noun, p.status.RemoteName, strings.Join(drift, ", "))
	}
	return nil
}

func (p *pass) event(eventType, reason, format string, args ...any) {
	p.recorder.Eventf(p.subject.obj, eventType, reason, format, args...)
}

// consent returns the annotation that consents to the action, unless that is absent or used up.
func (p *pass) consent(action string) (string, bool) {
	value := shorten(p.subject.obj.GetAnnotations()[v1alpha1.AnnotationAllowDisruptiveUpdate])
	given, _, _ := strings.Cut(value, ":")
	return value, strings.EqualFold(strings.TrimSpace(given), action) && value != p.status.UsedConsent
}

func askConsent(action string) string {
	return fmt.Sprintf("set the annotation %s to %s:<any new value>", v1alpha1.AnnotationAllowDisruptiveUpdate, action)
}

// transfer runs move if the resource consents to a transfer, and uses the consent up.
func (p *pass) transfer(from, to string, move func() error) error {
	consent, ok := p.consent("transfer")
	if !ok {
		return stalled(v1alpha1.ReasonDisruptiveUpdateRefused, "%s %s belongs to %s, not to %s; name that owner in the spec, or, to transfer it, %s",
			p.kind.noun, p.status.RemoteName, from, to, askConsent("transfer"))
	}
	if err := move(); err != nil {
		return err
	}
	p.status.UsedConsent = consent
	return nil
}
