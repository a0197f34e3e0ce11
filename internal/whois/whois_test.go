package whois_test

import (
	"slices"
	"testing"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
	"github.com/forgefleet/forgefleet/internal/whois"
)

func TestFind(t *testing.T) {
	bench.Run(t, func(b *bench.Bench) {
		b.Add("User", "people/lovelace", "name: Ada, email: ada@example.com")
		b.Add("User", "a/ada", "name: somebody-else")
		b.Add("Organization", "a/acme", "owners: [{name: ada}, {name: lovelace, namespace: people}]")
		b.Add("Team", "a/ada", "organizationRef: {remoteName: ada}, permission: read, members: [{remoteName: ADA}]")
		b.Add("Repository", "b/site", `userRef: {remoteName: ada}, collaborators: [{userRef: {name: ada}, permission: read}], teams: null, description: ada,
			branchProtections: [{ruleName: ada, mergeWhitelistUsers: [{remoteName: bob}, {remoteName: ada}], mergeWhitelistTeams: [{remoteName: ada}]}]`)
		b.Add("AccessToken", "a/ci", "instanceRef: {name: other}, userRef: {remoteName: ada}, scopes: [all]")
		b.Add("NamespacePolicy", "a", "rules: [{effect: Deny, namespaces: {names: [ada]}, users: ['a*', ada], organizations: [ada]}]")
		b.Add("RepositoryStandard", "tags", `match: {repositories: ["ada/*"]}, required: {tagProtections: [{namePattern: "v*", whitelistUsers: [{remoteName: ada}]}]}`)

		token := "ForgejoAccessToken a/ci spec.userRef"
		inB := []string{
			"ForgejoRepository b/site spec.userRef", "ForgejoRepository b/site spec.collaborators[0].userRef", "ForgejoRepository b/site spec.branchProtections[0].mergeWhitelistUsers[1]",
		}
		onDefault := slices.Concat([]string{"ForgejoNamespacePolicy /a spec.rules[0].users[1]", "ForgejoOrganization a/acme spec.owners[1]"}, inB, []string{
			"ForgejoRepositoryStandard /tags spec.required.tagProtections[0].whitelistUsers[0]", "ForgejoTeam a/ada spec.members[0]", "ForgejoUser people/lovelace spec",
		})
		for query, want := range map[whois.Query][]string{
			{Name: "ada"}: append([]string{token}, onDefault...), {Name: "Ada@example.com"}: append([]string{token}, onDefault...),
			{Name: "ada", Instance: "default"}: onDefault, {Name: "ada", Namespace: "b"}: inB, {Name: "nobody"}: nil,
		} {
			result, err := whois.Find(b.Context(), b.Kube, query)
			b.Check(err)
			var got []string
			for _, m := range result.Mentions {
				got = append(got, m.Kind+" "+m.Namespace+"/"+m.Name+" "+m.Field)
			}
			if !slices.Equal(got, want) {
				b.Errorf("%+v finds\n%q, want\n%q", query, got, want)
			}
		}
	})
}
