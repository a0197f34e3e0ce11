package rig

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/conditions"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/internal/result"
	"github.com/forgefleet/forgefleet/loadtest/internal/scenario"
)

// A standardRun is a trial's standard. The methods of a nil one do nothing.
type standardRun struct {
	*world
	settings scenario.Settings
	obj      *v1alpha1.ForgejoRepositoryStandard
	began    time.Time
	rollout  result.Rollout
}

// neutralEditWatch is for how long the effects of an edit of the standard are counted.
const neutralEditWatch = 10 * time.Second

// prepareStandard returns nil if the trial has none.
func (w *world) prepareStandard(ctx context.Context, s scenario.Settings) (*standardRun, error) {
	if s.Standard == "" {
		return nil, nil
	}
	r := &standardRun{world: w, settings: s, obj: &v1alpha1.ForgejoRepositoryStandard{ObjectMeta: metav1.ObjectMeta{Name: "load"}, Spec: v1alpha1.ForgejoRepositoryStandardSpec{
		Match: v1alpha1.StandardMatch{Repositories: []v1alpha1.RepositoryPattern{"*/*"}}, Mode: v1alpha1.StandardEnforce,
		Required: v1alpha1.RepositoryRules{Private: new(true)}, Undeclared: v1alpha1.UndeclaredRepositories{Policy: v1alpha1.UndeclaredAdopt, Namespace: w.leases},
	}}}
	if s.Standard == scenario.AtRest {
		if err := w.kube.Create(ctx, r.obj); err != nil {
			return nil, err
		}
		return r, r.awaitReady(ctx, patience)
	}
	// Each rollout asks for something that the one before has not left.
	w.rollouts++
	r.obj.Spec.Required.HasWiki = new(w.rollouts%2 == 0)
	r.obj.Spec.Required.BranchProtections = []v1alpha1.BranchProtection{{RuleName: v1alpha1.DefaultBranchRule, RequiredApprovals: new(1 + w.rollouts)}}
	w.progress.show("making repositories by hand")
	for i := range s.Undeclared {
		create := forgejo.CreateRepository(w.objects[0].tenant.organization.Name, forgejo.NewRepository{Name: fmt.Sprint("by-hand-", w.rollouts, "-", i)})
		if _, err := create.Send(ctx, w.backend.client()); err != nil {
			return nil, fmt.Errorf("making a repository by hand: %w", err)
		}
	}
	return r, nil
}

func (r *standardRun) rollsOut() bool { return r != nil && r.settings.Standard == scenario.RollingOut }

func (r *standardRun) begin(ctx context.Context) error {
	if !r.rollsOut() {
		return nil
	}
	r.began = time.Now()
	return r.kube.Create(ctx, r.obj)
}

func (r *standardRun) awaitReady(ctx context.Context, within time.Duration) error {
	return testenv.Await(ctx, within, func() error {
		if err := r.kube.Get(ctx, client.ObjectKeyFromObject(r.obj), r.obj); err != nil {
			return err
		}
		if c := conditions.Of(r.obj, &r.obj.Status.ReconcileStatus); !c.IsReady() {
			r.progress.show("the standard: %s", c.Ready().Message)
			return errors.New("the standard is not ready: " + c.Ready().Message)
		}
		return nil
	})
}

// noteShares goes by the replicas that ran throughout. A rollout's requests are retries.
func (r *standardRun) noteShares(before, after reading) {
	if !r.rollsOut() {
		return
	}
	var rates []float64
	for replica, now := range after.metrics {
		if then, ok := before.metrics[replica]; ok {
			rates = append(rates, now.rateSince(then, "forgefleet_requests_total", "class", "retry"))
		}
	}
	if all := after.rateSince(before, "forgefleet_requests_total", "class", "retry"); all > 0 {
		r.rollout.LeastShare = slices.Min(rates) * float64(len(rates)) / all
	}
}

// finish waits for a rollout, judges it by what the server has, and deletes the standard.
func (r *standardRun) finish(ctx context.Context, t *result.Trial) error {
	if r == nil {
		return nil
	}
	if r.rollsOut() {
		t.Rollout = &r.rollout
		if err := r.judge(ctx); err != nil {
			return err
		}
	}
	if err := r.kube.Delete(ctx, r.obj); err != nil {
		return err
	}
	return testenv.Await(ctx, patience, func() error {
		left, err := r.versions(ctx, v1alpha1.LabelUndeclared)
		if err == nil && len(left) > 0 {
			return fmt.Errorf("%d generated resources are left", len(left))
		}
		return err
	})
}

func (r *standardRun) judge(ctx context.Context) error {
	if r.rollout.Took.AtLeast = r.awaitReady(ctx, r.settings.Timeout.Duration) != nil; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.rollout.Took.Seconds = time.Since(r.began).Seconds()
	if !r.rollout.Took.AtLeast {
		if err := r.editNeutrally(ctx); err != nil {
			return err
		}
	}
	generated, err := r.versions(ctx, v1alpha1.LabelUndeclared)
	if err != nil {
		return err
	}
	api, required := r.backend.client().WithListMemory(math.MaxInt32), r.obj.Spec.Required
	repos, err := api.Repositories(ctx)
	r.rollout.Repositories, r.rollout.Generated = len(repos), len(generated)
	for _, repo := range repos {
		rules, err := api.BranchProtections(ctx, repo.Owner.Login, repo.Name)
		if err != nil {
			return err
		}
		if repo.Private && repo.HasWiki == *required.HasWiki && slices.ContainsFunc(rules, func(rule forgejo.BranchProtection) bool {
			return rule.RuleName == repo.DefaultBranch && ptr.Equal(rule.RequiredApprovals, required.BranchProtections[0].RequiredApprovals)
		}) {
			r.rollout.InLine++
		}
	}
	return err
}

// editNeutrally adds an exception that matches nothing, and a default for a field that is required anyway.
func (r *standardRun) editNeutrally(ctx context.Context) error {
	var before, after reading
	had, err := r.versions(ctx, "")
	if err != nil {
		return err
	}
	r.readMetrics(ctx, &before)
	const patch = `{"spec": {"except": [{"repositories": ["nobody/*"], "reason": "It changes nothing"}], "defaults": {"private": true}}}`
	if err := r.kube.Patch(ctx, r.obj, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		return err
	}
	if err := r.awaitReady(ctx, patience); err != nil {
		return err
	}
	sleepUntil(ctx, time.Now().Add(neutralEditWatch))
	r.readMetrics(ctx, &after)
	has, err := r.versions(ctx, "")
	cost := &result.NeutralEdit{Writes: has.Difference(had).Len()}
	for replica, now := range after.metrics {
		for _, class := range []string{"edit", "retry"} {
			const requests = "forgefleet_requests_total"
			cost.Requests += now.sum(requests, "kind", resource.Repository.Name, "class", class) - before.metrics[replica].sum(requests, "kind", resource.Repository.Name, "class", class)
		}
	}
	r.rollout.NeutralEdit = cost
	return err
}

// versions returns those of the repositories' resources that the label selector matches.
func (r *standardRun) versions(ctx context.Context, selector string) (sets.Set[string], error) {
	list, err := r.metadata.Resource(resourceOf(scenario.Repository)).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	all := sets.New[string]()
	for _, item := range list.Items {
		all.Insert(item.Name + " " + item.ResourceVersion)
	}
	return all, nil
}
