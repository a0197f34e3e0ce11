package managed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/paging"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/reference"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// Links are the repositories whose resources list a team in spec.teams, or to which a standard gives it.
type Links struct {
	ids map[int64]bool
	// names are the full names, in lower case, that resources without a repository want. They may be about to adopt one.
	names map[string]bool
	// byStandard reports whether a standard gives the team to a repository.
	byStandard func(fullName string) bool
}

// Has takes a repository's id and full name.
func (l Links) Has(id int64, fullName string) bool {
	return l.ids[id] || l.names[strings.ToLower(fullName)] || l.byStandard(fullName)
}

// linksPage bounds the repository resources that are in memory at once.
const linksPage = 500

// DeclaredLinks is for a team's resource, and takes the names by which a remoteName may mean that team. It asks
// the API server, since a replica caches only its own shards' repositories, and only for the namespaces that may list the team.
func (r *Request) DeclaredLinks(ctx context.Context, teamNames ...string) (Links, error) {
	standards, k := r.engine.standardsOn(r.Spec), r.engine.kindNamed(resource.Repository.Name)
	links := Links{map[int64]bool{}, map[string]bool{}, func(repo string) bool {
		return slices.ContainsFunc(teamNames, func(team string) bool { return standards.GivesTeam(team, repo) })
	}}
	namespace := client.InNamespace(r.namespace())
	if len(r.SharedWith) > 0 {
		namespace = ""
	}
	err := paging.Each(ctx, r.engine.kube, &v1alpha1.ForgejoRepositoryList{}, linksPage, func(page *v1alpha1.ForgejoRepositoryList) error {
		for i := range page.Items {
			switch repo := k.trusted(&page.Items[i]); {
			case !r.onSameServer(repo) || !r.isListedBy(&page.Items[i], teamNames):
			case repo.Status.ID != 0:
				links.ids[repo.Status.ID] = true
			default:
				links.names[strings.ToLower(r.engine.view(k, repo).wantedName())] = true
			}
		}
		return nil
	}, namespace)
	if err != nil {
		return links, fmt.Errorf("listing the repositories that may name the team: %w", err)
	}
	return links, nil
}

func (r *Request) isListedBy(repo *v1alpha1.ForgejoRepository, teamNames []string) bool {
	teams := reference.Teams(repo, "teams", nil, repo.Spec.Teams)
	if repo.Namespace != r.namespace() && !policy.Matches(r.SharedWith, repo.Namespace) {
		return false
	}
	if teams == nil {
		return resource.Lacks(repo, "spec.teams")
	}
	return slices.ContainsFunc(teams.Entries, func(entry *reference.Reference) bool {
		if entry.ByRemoteName() {
			return slices.ContainsFunc(teamNames, func(name string) bool { return strings.EqualFold(name, entry.RemoteName) })
		}
		// Another resource may observe the same team.
		other, ok := r.kind.cache.Get(entry.Resource)
		return entry.Resource == client.ObjectKeyFromObject(r.Object) || ok && r.kind.trusted(other).Status.ID == r.Status.ID
	})
}
