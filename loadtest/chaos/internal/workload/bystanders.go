package workload

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
	"github.com/forgefleet/forgefleet/ring"
)

const (
	sourcePath = "theirs-org/theirs-source"
	theirKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
)

// addBystanders puts objects that no resource owns among those that resources do, and
// applies a resource that wants the name of one.
func (l *Workload) addBystanders(ctx context.Context) error {
	repo := newRepository("repo", 0)
	if err := world.Persist(ctx, func() error { return l.checkResources(ctx) }); err != nil {
		return err
	}
	if err := l.read(ctx, repo); err != nil {
		return err
	}
	posts := [][2]string{
		{"/orgs", `{"username":"theirs-org"}`},
		{"/orgs/theirs-org/repos", `{"name":"theirs-source","auto_init":true}`},
		{"/admin/users", `{"username":"theirs-user","email":"theirs@example.test","password":"of-no-use-to-anybody"}`},
		{"/orgs/org-0/repos", `{"name":"theirs-0","description":"not yours"}`},
		{"/orgs/org-0/teams", `{"name":"theirs-team","permission":"read","units":["repo.code"]}`},
		{"/repos/" + repo.Status.RemoteName + "/hooks", `{"type":"gitea","events":["release"],"config":{"content_type":"json","url":"` + hookAddress + `theirs"}}`},
		{"/repos/" + repo.Status.RemoteName + "/keys", `{"title":"theirs","key":"` + theirKey + `"}`},
	}
	for n := range 4 {
		l.contested = append(l.contested, nameOf(history.Contested, n))
		posts = append(posts, [2]string{"/orgs/org-0/repos", fmt.Sprintf(`{"name":%q}`, l.contested[n])})
	}
	for _, post := range posts {
		if err := l.world.Gitea.Call(ctx, http.MethodPost, post[0], post[1], nil); err != nil {
			return err
		}
	}
	facts, err := inventory(ctx, l.world.Gitea)
	if err != nil {
		return err
	}
	l.theirs = slices.DeleteFunc(facts, func(fact string) bool { return !strings.Contains(fact, history.Theirs) })

	squatter := newRepository(history.Theirs, 0)
	squatter.Spec.Description = new("mine now")
	return l.found(ctx, &family{members: []client.Object{squatter}, lasting: true})
}

// Contest applies two resources, in different shards, that both ask to adopt one repository.
func (l *Workload) Contest(ctx context.Context) error { return l.alone(ctx, l.contest) }

func (l *Workload) contest(ctx context.Context) error {
	if len(l.contested) == 0 {
		return nil
	}
	name, rivals := l.contested[0], &family{lasting: true}
	l.contested = l.contested[1:]
	// The first and the last slots share a shard only if there is no other.
	for n := 0; len(rivals.members) < 2; n++ {
		repo := newRepository(name, len(tenants)*n)
		repo.Spec.Name, repo.Spec.Description, repo.Spec.AdoptionPolicy = v1alpha1.RepositoryName(name), &repo.Name, v1alpha1.AdoptIfExists
		if ring.Slot(repo.Namespace, repo.Name)/16 == len(rivals.members)*15 {
			rivals.members = append(rivals.members, repo)
		}
	}
	return l.found(ctx, rivals)
}
