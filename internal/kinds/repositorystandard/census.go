package repositorystandard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/paging"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// A replica caches only its own shards, so a count gathers all repositories' resources. That is done once
// in a period, and again while a rollout runs, but so that it takes less than a tenth of one core.

func (s *step) isCensusDue(last outcome) bool {
	switch {
	case s.census == nil, s.recount, last.listing && s.inventory.isComplete():
		return true
	case !last.standards.Same(s.standards), s.hasFoundUndeclared():
		return time.Now().After(s.notBefore.Add(-s.pause))
	case time.Now().Before(s.notBefore):
		return false
	case time.Since(s.began) >= s.period-s.period/steps/2:
		return true
	case time.Since(s.createdAt) < s.period:
		// A standard is often applied together with its repositories, which its first count misses.
		return true
	}
	return s.isRollingOut(last)
}

func (s *step) isRollingOut(o outcome) bool {
	return slices.ContainsFunc(s.own(), func(own *standard.Standard) bool { return !own.Paused && o.tallies[own.Name].Pending > 0 })
}

// hasFoundUndeclared reports whether a repository seems to have no resource. Only a list that is newer than its page can show that.
func (s *step) hasFoundUndeclared() bool {
	for index, repo := range s.inventory.all() {
		if s.inventory.pages[index].readAt.After(s.began) && s.generatorOf(repo) != nil {
			return true
		}
	}
	return false
}

func (s *step) pace(stuck bool) {
	s.pause = min(2*s.pause, longestPause)
	if !stuck || s.pause == 0 {
		s.pause = min(shortestPause, s.period/2)
	}
	s.notBefore = time.Now().Add(3*time.Since(s.began) + s.pause)
}

// takeCensus asks the shards' holders, and the API server if that fails.
func (s *step) takeCensus(ctx context.Context, lists listcache.Lists) error {
	began := time.Now()
	var census *standard.Census
	take := func(each func(context.Context, func([]*v1alpha1.ForgejoRepository) error) error) error {
		census = &standard.Census{Standards: s.standards, ServerOf: s.Connections.Server, LabelsOf: s.labelsOf, Now: began}
		asked := time.Now()
		return each(ctx, func(repos []*v1alpha1.ForgejoRepository) error {
			for _, repo := range repos {
				census.Add(repo)
			}
			select {
			case <-time.After(2 * time.Since(asked)):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if lists.API != nil && s.inventory.isComplete() {
				// A page that is taken late has left the resyncs' cache. One that fails is the next step's to report.
				_ = s.inventory.advance(ctx, lists, false)
			}
			asked = time.Now()
			return nil
		})
	}
	counted := false
	if s.EachShard != nil {
		err := take(s.EachShard)
		if counted = err == nil; !counted {
			logr.FromContextOrDiscard(ctx).V(1).Info("Counting from the API server, because a replica could not be asked", "cause", err)
		}
	}
	if !counted {
		if err := take(s.eachPage); err != nil {
			return fmt.Errorf("listing the repositories' resources: %w", err)
		}
	}
	if s.census != nil && !s.census.Standards.Same(s.standards) {
		for _, repo := range s.inventory.all() {
			repo.triedAt = time.Time{}
		}
	}
	s.census, s.began = census, began
	if len(s.inventory.pages) == 0 {
		s.inventory.expect(census.IDs(s.instance.Name))
	}
	s.countUndeclared()
	return s.deleteSuperfluous(ctx)
}

func (s *step) eachPage(ctx context.Context, visit func([]*v1alpha1.ForgejoRepository) error) error {
	return paging.Each(ctx, s.Reporter.Kube, &v1alpha1.ForgejoRepositoryList{}, censusPage, func(list *v1alpha1.ForgejoRepositoryList) error {
		repos := make([]*v1alpha1.ForgejoRepository, len(list.Items))
		for i := range repos {
			repos[i] = &list.Items[i]
		}
		return visit(repos)
	})
}

func (s *step) labelsOf(namespace string) map[string]string {
	if found, ok := s.Namespaces.Get(client.ObjectKey{Name: namespace}); ok {
		return found.Labels
	}
	return nil
}

func (s *step) countUndeclared() {
	for _, repo := range s.inventory.all() {
		isGone := !repo.triedAt.IsZero() && repo.refusal == "" && s.began.Sub(repo.triedAt) > cacheLag
		if isGone || s.census.Has(s.instance.Name, repo.ID, repo.createdAt) {
			continue
		}
		verdicts := s.bind(repo).Verdicts(nil)
		for i := range verdicts {
			if repo.refusal != "" && verdicts[i].State == standard.Pending {
				verdicts[i].State, verdicts[i].Unchecked = standard.Violating, repo.refusal
			}
		}
		s.census.AddUndeclared(s.instance.Name, repo.Repository, verdicts)
	}
}

func (s *step) deleteSuperfluous(ctx context.Context) error {
	for _, repo := range s.census.Superfluous() {
		err := s.Reporter.Kube.Delete(ctx, repo, client.Preconditions{UID: &repo.UID, ResourceVersion: &repo.ResourceVersion})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting a generated resource whose repository is declared: %w", err)
		}
	}
	return nil
}
