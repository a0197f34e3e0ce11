package workload

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
	"github.com/forgefleet/forgefleet/ring"
)

// Create applies a new family.
func (l *Workload) Create(ctx context.Context) error { return l.alone(ctx, l.create) }

// CreateRepository applies a repository, and returns a function that renames its organization.
func (l *Workload) CreateRepository(ctx context.Context) (renameOwner func() error, _ error) {
	var owner client.Object
	err := l.alone(ctx, func(ctx context.Context) error {
		repo := newRepository("repo", l.next())
		owner = newOrganization(tenantOf(repo))
		return l.found(ctx, &family{members: []client.Object{repo}})
	})
	return func() error {
		return l.alone(ctx, func(ctx context.Context) error { return l.update(ctx, "rename", owner, rename) })
	}, err
}

// Rotate asks for a new credential.
func (l *Workload) Rotate(ctx context.Context) error {
	return l.alone(ctx, func(ctx context.Context) error { return l.changeOne(ctx, "rotate", rotate) })
}

// Migrate applies a repository that takes the server some seconds to import.
func (l *Workload) Migrate(ctx context.Context) error {
	return l.alone(ctx, func(ctx context.Context) error {
		repo := newRepository("repo", l.next())
		repo.Spec.Migrate = &v1alpha1.RepositoryMigration{CloneAddr: l.source.URL + "/" + sourcePath + ".git"}
		return l.found(ctx, &family{members: []client.Object{repo}})
	})
}

func (l *Workload) create(ctx context.Context) error {
	makers := []func(int) []client.Object{l.newRepositoryFamily, l.newRepositoryFamily, l.newUserFamily, l.newUserFamily, newOrganizationFamily}
	return l.found(ctx, &family{members: makers[l.rand.IntN(len(makers))](l.next())})
}

// found applies a family's members, in any order.
func (l *Workload) found(ctx context.Context, f *family) error {
	l.families = append(l.families, f)
	for _, i := range l.rand.Perm(len(f.members)) {
		obj := f.members[i]
		l.world.With(func(h *history.History) { h.Slots[obj.GetName()] = ring.Slot(obj.GetNamespace(), obj.GetName()) })
		l.note("create", obj.GetName())
		if err := l.apply(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

func (l *Workload) apply(ctx context.Context, obj client.Object) error {
	return world.Persist(ctx, func() error { return client.IgnoreAlreadyExists(l.world.Client.Create(ctx, obj)) })
}

// refresh reads a resource again. Decoding into it would keep the fields that are gone.
func (l *Workload) refresh(ctx context.Context, obj client.Object) error {
	fresh := reflect.New(reflect.TypeOf(obj).Elem())
	if err := l.world.Client.Get(ctx, client.ObjectKeyFromObject(obj), fresh.Interface().(client.Object)); err != nil {
		return err
	}
	reflect.ValueOf(obj).Elem().Set(fresh.Elem())
	if status, _ := statusOf(obj); l.ids[obj.GetUID()] == 0 && status.Origin == v1alpha1.OriginCreated {
		l.ids[obj.GetUID()] = status.ID
	}
	return nil
}

func (l *Workload) read(ctx context.Context, obj client.Object) error {
	return world.Persist(ctx, func() error { return l.refresh(ctx, obj) })
}

func (l *Workload) update(ctx context.Context, verb string, obj client.Object, alter change) error {
	serial := l.next()
	l.note(verb, fmt.Sprint(obj.GetName(), " ", serial))
	return world.Persist(ctx, func() error {
		if err := l.refresh(ctx, obj); err != nil {
			return err
		}
		alter(obj, serial)
		return l.world.Client.Update(ctx, obj)
	})
}

func (l *Workload) changeOne(ctx context.Context, verb string, alter change) error {
	obj, _ := l.pick(func(obj client.Object) bool { return mayChange(obj) && alter(obj.DeepCopyObject().(client.Object), 0) })
	if obj == nil {
		return nil
	}
	return l.update(ctx, verb, obj, alter)
}

// guarded reports whether deleting the resources would delete their objects. One that has lost its finalizer,
// or has yet to adopt its object, rightly leaves that behind.
func (l *Workload) guarded(ctx context.Context, objects ...client.Object) (bool, error) {
	for _, obj := range objects {
		if err := l.read(ctx, obj); err != nil || !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
			return false, err
		}
		if yetToAdopt(obj) {
			return false, nil
		}
	}
	return true, nil
}

func (l *Workload) deleteFamily(ctx context.Context) error {
	candidates := l.matching(func(f *family) bool { return !f.lasting })
	f := candidates[l.rand.IntN(len(candidates))]
	if ok, err := l.guarded(ctx, f.members...); !ok {
		return err
	}
	if repo, ok := f.members[0].(*v1alpha1.ForgejoRepository); ok && reasonOf(repo) == v1alpha1.ReasonReady && l.rand.IntN(4) == 0 {
		l.orphans = append(l.orphans, subjectOf(wanted(repo)))
		if err := l.update(ctx, "orphan", repo, orphan); err != nil {
			return err
		}
	}
	return l.disband(ctx, f)
}

func orphan(obj client.Object, _ int) bool {
	obj.(*v1alpha1.ForgejoRepository).Spec.DeletionPolicy = v1alpha1.DeletionOrphan
	return true
}

func (l *Workload) disband(ctx context.Context, f *family) error {
	l.families = slices.DeleteFunc(l.families, func(other *family) bool { return other == f })
	for _, i := range l.rand.Perm(len(f.members)) {
		if err := l.remove(ctx, f.members[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *Workload) remove(ctx context.Context, obj client.Object) error {
	l.note("delete", obj.GetName())
	return world.Persist(ctx, func() error { return client.IgnoreNotFound(l.world.Client.Delete(ctx, obj)) })
}

// replaceSigningSecret has each of a namespace's webhooks replaced at its next resync.
func (l *Workload) replaceSigningSecret(ctx context.Context) error {
	secret := l.newSigningSecret(tenants[l.rand.IntN(len(tenants))])
	l.note("rotate", client.ObjectKeyFromObject(secret).String())
	return world.Persist(ctx, func() error { return l.world.Client.Update(ctx, secret) })
}

func (l *Workload) newSigningSecret(namespace string) *corev1.Secret {
	secret := &corev1.Secret{StringData: map[string]string{"secret": nameOf("a-signing-secret", l.next())}}
	secret.Namespace, secret.Name, secret.Labels = namespace, signingSecret, map[string]string{v1alpha1.LabelCredential: "true"}
	l.world.Conceal(secret.StringData["secret"])
	return secret
}

// drift changes a repository behind the operator's back, if the server lets it.
func (l *Workload) drift(ctx context.Context) error {
	repo, _ := l.pick(func(obj client.Object) bool { return mayChange(obj) && is[*v1alpha1.ForgejoRepository](obj) })
	if err := l.read(ctx, repo); err != nil || reasonOf(repo) != v1alpha1.ReasonReady {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	status, _ := statusOf(repo)
	method, path, body := http.MethodPut, "/topics/drifted", ""
	if repo.(*v1alpha1.ForgejoRepository).Spec.Exclusive != nil {
		method, path, body = http.MethodPost, "/actions/variables/UNDECLARED", `{"value":"by hand"}`
	}
	if l.world.Gitea.Call(ctx, method, "/repos/"+status.RemoteName+path, body, nil) == nil {
		l.note("drift", repo.GetName())
	}
	return nil
}
