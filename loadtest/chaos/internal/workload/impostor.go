package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/testenv"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/history"
	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
)

// Mispoint points the instance at a server with the same ids and names, edits and deletes
// resources, and points it back. Everything must have settled: what has yet to be created would
// rightly be created there.
func (l *Workload) Mispoint(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	impostor, err := l.world.StartImpostor(ctx)
	if err != nil {
		return err
	}
	secret := adminSecret(history.Impostor, impostor, impostor.Token)
	if err := cmp.Or(imitate(ctx, l.world.Gitea, impostor), l.apply(ctx, secret), l.Configure(ctx, pointAt(history.Impostor))); err != nil {
		return err
	}
	for range 5 {
		if err := cmp.Or(l.changeOne(ctx, "edit", edit), l.changeOne(ctx, "rename", rename), l.changeOne(ctx, "rotate", rotate)); err != nil {
			return err
		}
	}
	// Its organization is thus known to be another before anything in it is deleted.
	err = world.Persist(ctx, func() error {
		org := newOrganization(0)
		if err := l.refresh(ctx, org); err != nil || reasonOf(org) == v1alpha1.ReasonIdentityMismatch {
			return err
		}
		return errors.New("org-0 does not show IdentityMismatch")
	})
	if err != nil {
		return err
	}
	for _, f := range l.matching(func(f *family) bool { return !f.lasting })[:3] {
		if err := l.abandon(ctx, f); err != nil {
			return err
		}
	}
	return cmp.Or(l.Configure(ctx, pointAt(history.Server)), l.remove(ctx, secret))
}

// abandon deletes a family that the operator cannot find, and then what that leaves behind.
func (l *Workload) abandon(ctx context.Context, f *family) error {
	if err := l.disband(ctx, f); err != nil {
		return err
	}
	for _, obj := range slices.Backward(f.members) {
		secret := &corev1.Secret{}
		secret.Namespace, secret.Name = obj.GetNamespace(), secretOf(obj)
		if err := cmp.Or(l.awaitGone(ctx, obj), l.remove(ctx, secret)); err != nil {
			return err
		}
	}
	accounts, err := accountsOf(ctx, l.world.Gitea)
	repositories, errRepositories := list[repository](ctx, l.world.Gitea, "/repos/search")
	var paths []string
	for _, repo := range repositories {
		if slices.ContainsFunc(f.members, func(obj client.Object) bool { return obj.GetName() == history.Base(repo.Name) }) {
			paths = append(paths, "/repos/"+repo.FullName)
		}
	}
	for _, a := range accounts {
		if history.Base(a.Username) == f.members[0].GetName() {
			paths = append(paths, a.collection+"/"+a.Username)
		}
	}
	for _, path := range paths {
		err = cmp.Or(err, l.world.Gitea.Call(ctx, http.MethodDelete, path, "", nil))
	}
	return cmp.Or(err, errRepositories)
}

// imitate gives an empty server the accounts and repositories of another, under the same ids.
func imitate(ctx context.Context, original, impostor *testenv.Gitea) error {
	accounts, err := accountsOf(ctx, original)
	if err != nil {
		return err
	}
	post := func(path, body string, args ...any) {
		err = cmp.Or(err, impostor.Call(ctx, http.MethodPost, path, fmt.Sprintf(body, args...), nil))
	}
	for id := int64(2); id <= slices.Max(slices.Collect(maps.Keys(accounts))); id++ {
		if a := cmp.Or(accounts[id], account{collection: "/orgs", Username: fmt.Sprint("filler-", id)}); a.collection == "/orgs" {
			post("/orgs", `{"username":%q}`, a.Username)
			post("/orgs/"+a.Username+"/teams", `{"name":"filler","permission":"read","units":["repo.code"]}`)
		} else {
			post("/admin/users", `{"username":%q,"email":"%[1]s@example.test","password":"of-no-use-to-anybody"}`, a.Username)
		}
	}
	repositories, errList := list[repository](ctx, original, "/repos/search")
	id := int64(1)
	for _, repo := range slices.SortedFunc(slices.Values(repositories), func(a, b repository) int { return cmp.Compare(a.ID, b.ID) }) {
		for ; id < repo.ID; id++ {
			post("/user/repos", `{"name":"filler-%d"}`, id)
		}
		id++
		post("/admin/users/"+repo.Owner.Username+"/repos", `{"name":%q}`, repo.Name)
		post("/repos/"+repo.FullName+"/hooks", `{"type":"gitea","events":["release"],"config":{"content_type":"json","url":%q}}`, hookAddress)
	}
	return cmp.Or(err, errList)
}
