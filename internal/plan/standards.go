package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

// assumeReportedStandards is for a tenant, who learns of the standards only from its namespaces' reports.
func (p *planner) assumeReportedStandards(namespaces []string) {
	if p.sight.sees(resource.StandardKind, "") {
		return
	}
	for _, namespace := range namespaces {
		report, ok := p.world.of(resource.ReportKind).Get(client.ObjectKey{Namespace: namespace, Name: v1alpha1.NamespaceReportName})
		if !ok {
			if slices.ContainsFunc(p.world.of(resource.Repository.Name).List(), func(repo client.Object) bool {
				return repo.GetNamespace() == namespace && repo.(*v1alpha1.ForgejoRepository).Status.Standards != nil
			}) {
				p.warn(fmt.Sprintf("you may not read the standards, so the plan leaves them out; run forgefleet rules -n %s once, which lets it know them", namespace))
			}
			continue
		}
		for _, s := range standard.Reported(report.(*v1alpha1.ForgejoNamespaceReport)) {
			if _, taken := p.world.of(resource.StandardKind).stored(client.ObjectKeyFromObject(s)); taken {
				s.Name += " (as in " + namespace + ")"
			}
			p.world.of(resource.StandardKind).put(s)
		}
	}
}

// changedStandards returns those that the manifests add, change, pause, resume or delete.
func (p *planner) changedStandards(all []*applied) []*applied {
	return slices.DeleteFunc(slices.Clone(all), func(a *applied) bool {
		is, ok := a.obj.(*v1alpha1.ForgejoRepositoryStandard)
		was, existed := a.was.(*v1alpha1.ForgejoRepositoryStandard)
		return !ok || !a.deleted && (a.unchanged || existed && was.Generation == is.Generation && standard.IsPaused(was) == standard.IsPaused(is))
	})
}

// previewStandards runs the reconcile of each repository that the standards have work for, whether or not it is among the manifests.
func (p *planner) previewStandards(ctx context.Context, changed []*applied) error {
	if len(changed) == 0 {
		return nil
	}
	if !p.sight.sees(resource.Repository.Name, "") {
		p.warn("you may not list the repositories of every namespace, so what the standards would do is counted only in part")
	}
	repos, err := p.repositoriesFor(ctx, changed)
	if err != nil {
		return err
	}
	tallies := map[string]*impactTally{}
	for _, a := range changed {
		tallies[a.obj.GetName()] = &impactTally{seen: map[string]bool{}, changes: map[Counted]int{}, violations: map[Counted]int{}}
		if was := enforcedBefore(a); was != nil {
			tallies[a.obj.GetName()].was = standard.Compile(was)[0]
		}
	}
	for i, repo := range repos {
		impact := p.previewer.PreviewStandards(ctx, repo)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if impact.Failure != "" {
			if err := p.checkStillUp(ctx, repo.Spec.InstanceRef.Name); err != nil {
				return err
			}
		}
		for name, tally := range tallies {
			tally.add(name, repo, impact)
		}
		p.Progress("comparing with the standards", i+1, len(repos))
	}
	for _, a := range changed {
		p.addStandard(a, tallies[a.obj.GetName()])
	}
	return nil
}

// repositoriesFor returns the resources that have a repository, and those that would be generated. Owners come before those that observe.
func (p *planner) repositoriesFor(ctx context.Context, changed []*applied) (repos []*v1alpha1.ForgejoRepository, _ error) {
	var all []*v1alpha1.ForgejoRepositoryStandard
	for _, obj := range p.world.of(resource.StandardKind).List() {
		all = append(all, obj.(*v1alpha1.ForgejoRepositoryStandard))
	}
	census := standard.Census{ServerOf: p.instances.Connections.Server, LabelsOf: func(string) map[string]string { return nil }}
	for _, obj := range p.world.of(resource.Repository.Name).List() {
		if repo := obj.(*v1alpha1.ForgejoRepository); repo.Status.ID > 0 {
			census.Add(repo)
			repos = append(repos, repo)
		}
	}
	for _, name := range instancesOf(changed) {
		generated, err := p.generateFor(ctx, name, standard.Compile(all...).On(name, census.ServerOf), &census, len(repos))
		if err != nil {
			return nil, fmt.Errorf("listing the repositories of ForgejoInstance %s: %w", name, err)
		}
		repos = append(repos, generated...)
	}
	rank := func(repo *v1alpha1.ForgejoRepository) int {
		return slices.Index([]bool{!standard.IsGenerated(repo) && resource.Owning(repo.Status.Origin), standard.IsGenerated(repo), true}, true)
	}
	slices.SortStableFunc(repos, func(a, b *v1alpha1.ForgejoRepository) int { return cmp.Compare(rank(a), rank(b)) })
	return repos, nil
}

func instancesOf(standards []*applied) []string {
	names := sets.New[string]()
	for _, a := range standards {
		if !a.deleted {
			names.Insert(steeringOf(a.obj).InstanceRef.Name)
		}
	}
	return sets.List(names)
}

// generateFor reads the server's pages if that is needed to find undeclared repositories, or saves requests for the declared ones.
func (p *planner) generateFor(ctx context.Context, name string, standards standard.Set, census *standard.Census, declared int) (generated []*v1alpha1.ForgejoRepository, _ error) {
	instance := p.instanceNamed(name)
	if instance == nil {
		p.warn(fmt.Sprintf("there is no ForgejoInstance %s, so its standards match nothing", name))
		return nil, nil
	}
	if !slices.ContainsFunc(standards, (*standard.Standard).Seeks) && declared < fewestForPages {
		return nil, nil
	}
	api, err := p.instances.Connections.Client(ctx, instance, resource.InstanceKind)
	if err != nil {
		return nil, err
	}
	listed, err := api.WithListMemory(pageMemory).Repositories(ctx)
	if err != nil {
		return nil, err
	}
	p.memoryOf(api.URL).keepRepositories(listed)
	for _, repo := range listed {
		binding := standards.Bind(standard.Subject{Names: []string{repo.FullName}, Topics: repo.Topics, Undeclared: true}, time.Now())
		generator := binding.Generator()
		if generator == nil && len(binding.Exemptions) > 0 {
			generator = binding.Exemptions[0].Standard // It gets no resource, but is counted by one.
		}
		if generator == nil || census.Has(name, repo.ID, repo.CreatedAt) || marker.IsCreating(repo.Description) {
			continue
		}
		kind, err := remote.KindOfAccount(ctx, api, repo.Owner.Login)
		if err != nil {
			return nil, err
		}
		obj := generator.Generate(standard.Repository{ID: repo.ID, FullName: repo.FullName, OwnedByUser: kind == resource.User.Name})
		obj.UID, obj.Generation, obj.CreationTimestamp = uuid.NewUUID(), 1, resource.Now()
		if namespaces := p.world.of("Namespace"); len(namespaces.Find(resource.Namespace(obj.Namespace))) == 0 {
			if namespaces.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: obj.Namespace}}); p.Cluster != nil {
				p.warn(fmt.Sprintf("namespace %s does not exist, and undeclared repositories get their resources only once it does", obj.Namespace))
			}
		}
		generated = append(generated, obj)
	}
	return generated, nil
}
