package importer

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/attached"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

func (h *home) addOrganization() {
	has := h.organization
	o := object{kind: resource.Organization.Name, name: "organization " + h.name, id: has.ID}
	h.namespace, h.teamResources = h.namespaceOf(has.Name), map[string]string{}
	h.asks, h.organizationRef = []policy.Item{{List: policy.Organizations, Name: has.Name}}, &v1alpha1.Reference{Name: slug(has.Name)}

	org := &v1alpha1.ForgejoOrganization{ObjectMeta: metav1.ObjectMeta{Name: slug(has.Name)}}
	var written *need
	switch existing := h.Existing.owner(o); {
	case existing != nil && h.Namespaces[strings.ToLower(has.Name)] == "":
		h.namespace, h.organizationRef.Name = existing.Namespace, existing.Name
	case h.Existing.find(o) != nil:
		h.organizationRef = &v1alpha1.Reference{RemoteName: v1alpha1.AccountName(has.Name)}
	case marker.IsCreating(has.Description):
		h.leaveOut(o, beingCreated)
		h.leftOut = "its organization is left out"
	default:
		org.Spec = h.organizationSpec(o)
		written = h.addParent("organization", o, org)
	}
	for _, team := range slices.SortedFunc(slices.Values(h.teams), func(a, b forgejo.Team) int { return byName(a.Name, b.Name) }) {
		if !team.IsOwners() {
			h.addTeam(team)
		} else if written != nil {
			h.reportMembers(o, "owners", team)
		}
	}
	in := parent{name: h.name, id: has.ID, resource: org.Name, organization: h.organizationRef}
	h.addAttached(in, &h.attachments)
	h.addApplications(in, h.applications)
	org.Spec.Exclusive = h.exclusive(in, &h.attachments, attached.InOrganization, written)
}

func (h *home) organizationSpec(o object) v1alpha1.ForgejoOrganizationSpec {
	strict, has := h.Strict, h.organization
	spec := v1alpha1.ForgejoOrganizationSpec{
		Name:     unlessDefault[v1alpha1.AccountName](has.Name, slug(has.Name)),
		FullName: unless(strict, "", has.FullName), Description: unless(strict, "", has.Description), Website: unless(strict, "", has.Website), Location: unless(strict, "", has.Location),
		Email: unless(strict, "", has.Email), Visibility: nonEmpty(v1alpha1.Visibility(has.Visibility)), RepoAdminChangeTeamAccess: unless(strict, false, has.RepoAdminChangeTeamAccess),
		Labels: h.labels(o, &h.attachments),
	}
	spec.ManagedSpec, spec.DeletionPolicy = h.managed()
	if i := slices.IndexFunc(h.teams, forgejo.Team.IsOwners); i >= 0 {
		spec.Owners = h.membersOf(h.teams[i])
	}
	return spec
}

// membersOf returns a team's members if they are to be imported.
func (h *home) membersOf(team forgejo.Team) *[]v1alpha1.Reference {
	if _, known := h.members[team.ID]; !h.Members || !known {
		return nil
	}
	return h.referToUsers(h.Strict && !team.IsOwners(), h.memberNames(team))
}

func (h *home) memberNames(team forgejo.Team) (names []string) {
	for _, member := range h.members[team.ID] {
		if !team.IsOwners() || !strings.EqualFold(member.Login, h.OperatorAccount) {
			names = append(names, member.Login)
		}
	}
	return names
}

// reportMembers is for a resource that has been written.
func (h *home) reportMembers(o object, field string, team forgejo.Team) {
	if names := h.memberNames(team); !h.Members && len(names) > 0 {
		h.omit(o.name, field, fmt.Sprintf("only --members imports them (%d: %s)", len(names), diff.Abridge(names)))
	}
}

func (h *home) addTeam(has forgejo.Team) {
	strict, o := h.Strict, object{kind: resource.Team.Name, name: "team " + h.name + "/" + has.Name, id: has.ID}
	if marker.IsCreating(has.Description) {
		h.leaveOut(o, beingCreated)
		return
	}
	team := &v1alpha1.ForgejoTeam{ObjectMeta: metav1.ObjectMeta{Name: within(slug(h.name), has.Name)}}
	team.Spec = v1alpha1.ForgejoTeamSpec{
		OrganizationRef: *h.organizationRef, Name: v1alpha1.TeamName(has.Name), Description: unless(strict, "", has.Description), Members: h.membersOf(has),
		IncludesAllRepositories: unless(strict, false, has.IncludesAllRepositories), CanCreateOrgRepo: unless(strict, false, has.CanCreateOrgRepo),
	}
	team.Spec.ManagedSpec, team.Spec.DeletionPolicy = h.managed()
	if has.IsAdmin() {
		team.Spec.Permission = new(v1alpha1.Permission(forgejo.LevelAdmin))
	} else {
		team.Spec.Units = remote.UnitsOf(has.Units)
	}
	if h.add(o, team) {
		h.reportMembers(o, "members", has)
		h.teamResources[strings.ToLower(has.Name)] = team.Name
	}
}
