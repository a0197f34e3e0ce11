package repositorystandard

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/standard"
	"github.com/forgefleet/forgefleet/reconcile"
)

// A replica caches only its own shards, so a count lists all repositories' resources from the API server. That is done once
// in a period, and again while a rollout runs, but so that it takes less than a tenth of one core there.

func (s *step) isCensusDue(last outcome) bool {
	switch {
	case s.census == nil, s.recount:
		return true
	case !last.standards.Same(s.standards), s.hasFoundUndeclared():
		return time.Now().After(s.notBefore.Add(-s.pause))
	case time.Now().Before(s.notBefore):
		return false
	case time.Since(s.began) >= s.period-s.period/steps/2:
		return true
	}
	return slices.ContainsFunc(s.own(), func(own *standard.Standard) bool { return !own.Paused && last.tallies[own.Name].Pending > 0 })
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

func (s *step) pace(changed bool) {
	s.pause = min(2*s.pause, longestPause)
	if changed || s.pause == 0 {
		s.pause = min(shortestPause, s.period/2)
	}
	s.notBefore = time.Now().Add(3*time.Since(s.began) + s.pause)
}

func (s *step) takeCensus(ctx context.Context) error {
	began := time.Now()
	census := &standard.Census{Standards: s.standards, ServerOf: s.Connections.Server, LabelsOf: s.labelsOf, Now: began}
	for next := ""; ; {
		var list v1alpha1.ForgejoRepositoryList
		asked := time.Now()
		if err := s.Reporter.Kube.List(ctx, &list, client.Limit(censusPage), client.Continue(next), reconcile.AllowMalformed); err != nil {
			return fmt.Errorf("listing the repositories' resources: %w", err)
		}
		for i := range list.Items {
			census.Add(&list.Items[i])
		}
		if next = list.Continue; next == "" {
			break
		}
		select {
		case <-time.After(2 * time.Since(asked)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if s.census != nil && !s.census.Standards.Same(s.standards) {
		for _, repo := range s.inventory.all() {
			repo.tried = false
		}
	}
	s.census, s.began = census, began
	if len(s.inventory.pages) == 0 {
		s.inventory.expect(census.IDs(s.instance.Name))
	}
	s.countUndeclared()
	return s.deleteSuperfluous(ctx)
}

func (s *step) labelsOf(namespace string) map[string]string {
	if found, ok := s.Namespaces.Get(client.ObjectKey{Name: namespace}); ok {
		return found.Labels
	}
	return nil
}

func (s *step) countUndeclared() {
	for _, repo := range s.inventory.all() {
		if repo.tried && repo.refusal == "" || s.census.Has(s.instance.Name, repo.ID, repo.createdAt) {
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
