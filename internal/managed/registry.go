package managed

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/host"
	"github.com/forgefleet/forgefleet/internal/placement"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/secrets"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/reconcile/queue"
)

// A kind is a registered [Kind], without its type parameter.
type kind struct {
	resource.Kind
	cache host.Cache

	// fields believes any status. Use trusted for a resource that is not being reconciled.
	fields       func(client.Object) resource.Managed
	declare      func(client.Object) Declaration
	repository   func(client.Object) *v1alpha1.RepositoryReference
	pieces       func(client.Object, standard.Binding) []Piece
	fromInstance func(*v1alpha1.ForgejoInstance) string

	part                          string
	summarized                    bool
	remade, disposable, immutable bool
	revokedBy                     v1alpha1.DeletionPolicy
	layout                        secrets.Layout
	secretFields                  []string
}

func (k Kind[T]) register(e *Engine) error {
	if k.Name == "" || k.Plural == "" || k.Noun == "" || k.Fields == nil || k.Declare == nil {
		return fmt.Errorf("the Kind of %s needs a Name, a Plural, a Noun, Fields and Declare", reflect.TypeFor[T]())
	}
	registered := &kind{
		Kind: k.Kind, remade: k.Remade, disposable: k.Disposable, immutable: k.Immutable, revokedBy: k.RevokedBy, layout: k.Layout, secretFields: k.SecretFields,
		part: cmp.Or(k.Part, resource.Attached), summarized: k.Summary != nil, fromInstance: k.FromInstance,
		pieces: func(obj client.Object, standards standard.Binding) []Piece {
			if k.Pieces == nil {
				return nil
			}
			return k.Pieces(obj.(T), standards)
		},
		declare: func(obj client.Object) Declaration { return k.Declare(obj.(T)) },
		fields: func(obj client.Object) resource.Managed {
			m := k.Fields(obj.(T))
			m.Object = obj
			return m
		},
		repository: func(obj client.Object) *v1alpha1.RepositoryReference {
			if k.Repository == nil {
				return nil
			}
			return k.Repository(obj.(T))
		},
	}
	empty, err := e.empty(k.Name)
	if err != nil {
		return err
	}
	if err := registered.checkDeclaration(empty, k.Repository != nil); err != nil {
		return err
	}
	cache, err := host.Add(e.opts.Host, empty.(T), forHost(e, registered, k))
	registered.cache, e.kinds = cache.Cache, append(e.kinds, registered)
	// A series that appears with its first count shows no increase.
	e.opts.Metrics.Corrections.WithLabelValues(k.Name)
	return err
}

// checkDeclaration finds a new kind's omissions when the operator starts, and not in the middle of a reconcile.
func (k *kind) checkDeclaration(empty client.Object, inRepository bool) error {
	switch declared := k.declare(empty); {
	case (declared.Lister == nil) == (declared.Finder == nil):
		return fmt.Errorf("the Declaration of %s must have either a Lister or a Finder", k.Name)
	case declared.livesInParent() && declared.Owner == nil && !inRepository:
		return fmt.Errorf("%s has a Lister, and so needs a parent: set Kind.Repository or Declaration.Owner", k.Name)
	default:
		return nil
	}
}

// forHost says how a kind is reconciled, cached and placed.
func forHost[T client.Object](e *Engine, k *kind, typed Kind[T]) reconcile.Kind[T] {
	hosted := reconcile.Kind[T]{
		Reconciler: reconciler[T]{e, k},
		Finalizer:  v1alpha1.Finalizer,
		Due:        func(obj T) queue.Class { return e.due(k, k.trusted(obj)) },
		Needs:      func(obj T) []string { return k.needs(k.trusted(obj)) },
		WakeAt:     func(obj T) time.Time { return e.wakeAt(k, k.trusted(obj)) },
		Period:     func(obj T) time.Duration { return resource.ResyncPeriod(e.instanceOf(k.fields(obj).Spec), k.part) },
		Phase:      func(obj T) float64 { return k.phase(k.trusted(obj)) },
		Checks:     func(obj T) []reconcile.Check { return e.checks(k, k.trusted(obj)) },
		Lane:       func(obj T) string { return e.serverOf(k.fields(obj).Spec) },
		Ready:      func(obj T) bool { return k.trusted(obj).Conditions().IsReady() },
		Trim:       func(obj T) { resource.Trim(obj) },
	}
	hosted.FinalizesMalformed = true
	switch {
	case typed.Summary != nil:
		hosted.Shared = true
		hosted.Summary = func(obj T) T {
			summary := typed.Summary(obj)
			k.summarize(obj, summary)
			return summary
		}
		hosted.Provides = func(obj T) []string { return k.sharedNames(k.trusted(obj)) }
	case k.Kind == resource.Repository:
		hosted.Provides = func(obj T) []string { return k.repositoryNames(k.fields(obj)) }
		hosted.Bulk = func(obj T) bool { return e.inRollout(k, k.trusted(obj)) }
	case typed.Repository != nil:
		hosted.Key = func(obj T) types.NamespacedName { return placement.Key(obj, k.repository(obj)) }
		hosted.Provides = func(obj T) []string { return k.attachedNames(k.fields(obj)) }
	}
	return hosted
}

type reconciler[T client.Object] struct {
	engine *Engine
	kind   *kind
}

func (r reconciler[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) {
	return r.engine.reconcile(ctx, r.kind, obj)
}

// trusted returns the common fields. A status that was copied from another resource reads as an empty one.
func (k *kind) trusted(obj client.Object) resource.Managed {
	m := k.fields(obj)
	if !m.Copied() {
		return m
	}
	obj = obj.DeepCopyObject().(client.Object)
	clearStatus(obj)
	return k.fields(obj)
}

func statusOf(obj client.Object) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName("Status")
}

func clearStatus(obj client.Object) { statusOf(obj).SetZero() }

// nameOf is such as "ForgejoTeam a/devs".
func (k *kind) nameOf(obj client.Object) string { return k.WithKey(client.ObjectKeyFromObject(obj)) }

// sharedNames are those by which other resources find an account or a team. A malformed resource that may own its object counts as its manager.
func (k *kind) sharedNames(m resource.Managed) []string {
	names := []string{k.nameOf(m.Object), k.listName(m)}
	if m.Owns() || isUnknown(m.Object, "status.origin") && !m.Observing() {
		names = append(names, k.Called(cmp.Or(m.Status.RemoteName, m.SpecName, m.Object.GetName())), k.WithID(m.Status.ID))
	}
	return names
}

func (k *kind) repositoryNames(m resource.Managed) []string {
	names := []string{k.nameOf(m.Object)}
	if m.Status.ID != 0 {
		names = append(names, k.listName(m))
	}
	// What it provides must follow from the resource alone, so any standard counts as one with teams.
	underStandards := m.Object.(*v1alpha1.ForgejoRepository).Status.Standards != nil
	if m.Status.Parent != nil && (underStandards || slices.ContainsFunc(k.pieces(m.Object, standard.Binding{}), func(p Piece) bool { return p.InLinks })) {
		names = append(names, linksName(m))
	}
	if m.Conditions().Ready().Reason == v1alpha1.ReasonMigrationQueued {
		names = append(names, queuedIn(m.Object.GetNamespace()))
	}
	return names
}

// queuedIn is the name that a namespace's queued migrations provide.
func queuedIn(namespace string) string { return "migrations queued in " + namespace }

// empty returns a new resource of the named kind.
func (e *Engine) empty(kindName string) (client.Object, error) {
	obj, err := e.kube.Scheme().New(v1alpha1.GroupVersion.WithKind(kindName))
	if err != nil {
		return nil, err
	}
	return obj.(client.Object), nil
}
