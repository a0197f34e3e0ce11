package importer

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/address"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/resource"
)

func (r *repository) object() object {
	return object{kind: resource.Repository.Name, name: "repository " + r.FullName, id: r.ID, created: r.CreatedAt}
}

// addRepository takes the home by value, because what lives in a repository follows that repository's resource.
func (h home) addRepository(has *repository) {
	o, repo := has.object(), &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{Name: within(slug(h.name), has.Name)}}
	var written *need
	switch existing := h.Existing.find(o); {
	case existing != nil:
		if h.namespace, repo.Name, h.leftOut = existing.Namespace, existing.Name, ""; !existing.owns && !h.Observe {
			h.leftOut = "its repository's resource only observes"
		}
	case marker.IsCreating(has.Description) && !has.Fork:
		h.leaveOut(o, beingCreated)
		h.leftOut = "its repository is left out"
	default:
		repo.Spec = h.repositorySpec(has)
		written = h.addParent("repository", o, repo)
	}
	in := parent{name: has.FullName, id: has.ID, resource: repo.Name, repository: &v1alpha1.RepositoryReference{Name: repo.Name}}
	h.addAttached(in, &has.attachments)
	repo.Spec.Exclusive = h.exclusive(in, &has.attachments, attached.InRepository, written)
}

func (h *home) repositorySpec(has *repository) v1alpha1.ForgejoRepositorySpec {
	spec, o := settingsOf(h.Strict, &has.Repository), has.object()
	spec.ManagedSpec, spec.DeletionPolicy = h.managed()
	spec.OrganizationRef, spec.UserRef = h.organizationRef, h.userRef

	var teams []string
	for _, team := range has.teams {
		if !team.HasEveryRepository() {
			teams = append(teams, team.Name)
		}
	}
	spec.Teams = h.referToTeams(h.Strict && has.knows(teamsList), teams)
	if i := slices.IndexFunc(has.collaborators, func(c collaborator) bool { return !h.showsGrant(has, c) }); i >= 0 {
		h.omit(o.name, collaboratorsList, "the server does not show the own grant of "+has.collaborators[i].Login+", who has as much access in another way; add the list by hand")
	} else {
		var collaborators []v1alpha1.Collaborator
		for _, c := range slices.SortedFunc(slices.Values(has.collaborators), func(a, b collaborator) int { return byName(a.Login, b.Login) }) {
			collaborators = append(collaborators, v1alpha1.Collaborator{UserRef: h.referToUser(c.Login), Permission: v1alpha1.Permission(c.effective)})
		}
		spec.Collaborators = listed(h.Strict && has.knows(collaboratorsList), collaborators)
	}
	spec.BranchProtections = h.branchProtections(h.Strict && has.knows(branchRulesList), has.branchRules)
	spec.TagProtections = h.tagProtections(h.Strict && has.knows(tagRulesList), o.name, has.tagRules)
	spec.Labels, spec.Files = h.labels(o, &has.attachments), listed(false, has.files)
	if source := address.Plain(has.OriginalURL); has.Mirror && isLiteral(policy.Item{List: policy.Hosts, Name: address.Host(source)}) {
		spec.Migrate = &v1alpha1.RepositoryMigration{CloneAddr: source, Mirror: true}
	} else if has.Mirror {
		h.omit(o.name, "migrate", "it stays a mirror, but the server shows no source that a resource can have")
	}
	return spec
}

// mirrorItems returns what a resource asks of a policy for its source.
func mirrorItems(obj client.Object) []policy.Item {
	if repo, ok := obj.(*v1alpha1.ForgejoRepository); ok && repo.Spec.Migrate != nil {
		return []policy.Item{{List: policy.Hosts, Name: address.Host(repo.Spec.Migrate.CloneAddr)}}
	}
	return nil
}

// showsGrant reports whether a collaborator's access is surely that of the grant. If it came from a
// team and were taken for the grant, the user would get it back on leaving the team.
func (h *home) showsGrant(repo *repository, c collaborator) bool {
	switch c.effective {
	case forgejo.LevelRead:
		return true
	case forgejo.LevelWrite, forgejo.LevelAdmin:
	default:
		return false
	}
	if h.organization != nil && len(repo.teams) == 0 {
		return false // They could not be read, since Owners has every repository.
	}
	return !slices.ContainsFunc(repo.teams, func(team forgejo.Team) bool {
		members, known := h.members[team.ID]
		return team.Grants(c.effective) && (!known || slices.ContainsFunc(members, func(member forgejo.Account) bool { return member.ID == c.ID }))
	})
}
