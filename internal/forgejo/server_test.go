package forgejo_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/testenv"
)

func clientFor(url, token string) *forgejo.Client {
	return &forgejo.Client{
		URL: url, Transport: forgejo.NewTransport(nil, time.Minute),
		Token:     func(context.Context, string) (string, error) { return token, nil },
		UserAgent: func() string { return "test" },
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRealServer(t *testing.T) {
	ctx := t.Context()
	gitea, err := testenv.StartGitea(ctx, t.TempDir())
	check(t, err)
	defer gitea.Kill()
	c := clientFor(gitea.URL, gitea.Token)

	t.Run("swagger", func(t *testing.T) {
		document, err := testenv.Get(ctx, gitea.URL+"/swagger.v1.json")
		check(t, err)
		forgejo.CheckSwagger(t, document)
	})

	t.Run("lists are read to the end", func(t *testing.T) {
		for i := range 120 {
			_, err := c.CreateOrganization(ctx, fmt.Sprint("org", i), forgejo.OrganizationProfile{Visibility: "private"})
			check(t, err)
		}
		orgs, err := c.Organizations(ctx)
		check(t, err)
		ids := map[int64]bool{}
		for _, org := range orgs {
			ids[org.ID] = true
		}
		if len(orgs) != 120 || len(ids) != 120 {
			t.Errorf("got %d organizations, %d of them different", len(orgs), len(ids))
		}
	})

	t.Run("an old name reaches nothing", func(t *testing.T) {
		_, err := c.CreateOrganization(ctx, "acme", forgejo.OrganizationProfile{})
		check(t, err)
		repo, err := c.CreateRepository(ctx, "acme", forgejo.NewRepository{Name: "old"})
		check(t, err)
		check(t, gitea.Call(ctx, http.MethodPatch, "/repos/acme/old", `{"name":"new"}`, nil))
		if err := c.DeleteRepository(ctx, "acme", "old"); !forgejo.IsRedirect(err) {
			t.Errorf("deleting the old name: %v", err)
		}
		if found, err := c.RepositoryByID(ctx, repo.ID); err != nil || found.Name != "new" || !found.CreatedAt.Equal(repo.CreatedAt) {
			t.Errorf("got %+v, %v", found, err)
		}
	})

	t.Run("only a missing object is not found", func(t *testing.T) {
		if _, err := c.RepositoryByID(ctx, 9999); !forgejo.IsNotFound(err) {
			t.Errorf("a missing repository: %v", err)
		}
		if _, err := clientFor(gitea.URL+"/api/v1/nothing", gitea.Token).Version(ctx); forgejo.IsNotFound(err) || forgejo.StatusOf(err) != http.StatusNotFound {
			t.Errorf("a missing route: %v", err)
		}
	})
}
