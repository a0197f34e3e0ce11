package repositorystandard

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/admission"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile"
	"github.com/forgefleet/forgefleet/ring"
)

// batch is how many resources one reconcile makes. Between two, the status is written and a pause is heeded.
const batch = 100

func (s *step) bind(repo *listed) standard.Binding {
	subject := standard.Subject{Names: []string{repo.FullName}, Topics: repo.topics, Undeclared: true}
	return s.standards.On(s.instance.Name, s.Connections.Server).Bind(subject, time.Now())
}

// generatorOf returns the standard that should make a resource for the repository now, or nil.
func (s *step) generatorOf(repo *listed) *standard.Standard {
	if !repo.triedAt.IsZero() || s.census.Has(s.instance.Name, repo.ID, repo.createdAt) {
		return nil
	}
	if generator := s.bind(repo).Generator(); generator != nil && isFor(s.instance.Name)(generator) && s.obstacles[generator.Name] == nil {
		return generator
	}
	return nil
}

// generate makes a batch of resources, and reports whether more are to be made.
func (s *step) generate(ctx context.Context, lists listcache.Lists) (more bool, _ error) {
	if !s.census.Standards.Same(s.standards) {
		return false, nil
	}
	wanted := map[int64]bool{}
	var pages []int
	for index, repo := range s.inventory.all() {
		if s.inventory.pages[index].readAt.After(s.began) || s.generatorOf(repo) == nil {
			continue
		}
		if more = len(wanted) == batch; more {
			break
		}
		wanted[repo.ID], pages = true, append(pages, index)
	}
	if len(wanted) == 0 {
		return false, nil
	}
	for _, index := range slices.Compact(pages) {
		// A repository that has lost its resource since may have been deleted with it.
		if p := s.inventory.pages; index < len(p) && p[index].readAt.Before(s.began.Add(-listcache.Lifetime(s.period))) {
			if err := s.inventory.read(ctx, lists, index); err != nil {
				return false, err
			}
		}
	}
	ownerKinds := map[string]string{}
	for _, repo := range s.inventory.all() {
		if generator := s.generatorOf(repo); wanted[repo.ID] && generator != nil {
			if err := s.create(ctx, lists.API, generator, repo, ownerKinds); err != nil {
				return false, err
			}
		}
	}
	return more && len(s.obstacles) == 0, nil
}

func (s *step) create(ctx context.Context, api *forgejo.Client, generator *standard.Standard, repo *listed, ownerKinds map[string]string) (err error) {
	owner, namespace := path.Dir(repo.FullName), generator.Spec.Undeclared.Namespace
	if found, ok := s.Namespaces.Get(client.ObjectKey{Name: namespace}); !ok || found.DeletionTimestamp != nil {
		s.obstacles[generator.Name] = problem.Transient(v1alpha1.ReasonDependencyNotReady,
			"the namespace %s, for the resources of undeclared repositories, does not exist or is being deleted; create it, or correct spec.undeclared.namespace", namespace)
		return nil
	}
	if ownerKinds[owner] == "" {
		if ownerKinds[owner], err = remote.KindOfAccount(ctx, api, owner); forgejo.IsFormerName(err) {
			repo.triedAt = time.Now() // The next reading of its page has the new name.
			return nil
		} else if err != nil {
			return err
		}
	}
	obj := generator.Generate(standard.Repository{ID: repo.ID, FullName: repo.FullName, OwnedByUser: ownerKinds[owner] == resource.User.Name})
	// Without these two it would begin its life as an edit.
	obj.Labels[reconcile.SlotLabel], obj.Finalizers = strconv.Itoa(ring.Slot(obj.Namespace, obj.Name)), []string{v1alpha1.Finalizer}
	switch err := s.Reporter.Kube.Create(ctx, obj); {
	case err == nil, apierrors.IsAlreadyExists(err):
		repo.triedAt, repo.refusal = time.Now(), ""
	case apierrors.IsInvalid(err), admission.DenialIn(err.Error()) != "":
		repo.triedAt, repo.refusal = time.Now(), fmt.Sprintf("no resource can be made for it: %.200s", cmp.Or(admission.DenialIn(err.Error()), err.Error()))
	case problem.OfKubernetes(err, false) != nil:
		s.obstacles[generator.Name] = problem.OfKubernetes(err, false)
	default:
		return fmt.Errorf("generating a resource for %s: %w", repo.FullName, err)
	}
	return nil
}
