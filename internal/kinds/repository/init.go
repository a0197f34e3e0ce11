package repository

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
)

// initialize makes a repository that is empty or has a first commit.
func (c *client) initialize(ctx context.Context, creation managed.Change) (forgejo.Repository, error) {
	spec, create := c.spec, forgejo.CreateRepository
	request := forgejo.NewRepository{
		Name: c.name(""), Description: c.req.Marker(), Private: c.createsPrivate(),
		Template: ptr.Deref(spec.Template, false), DefaultBranch: ptr.Deref(spec.DefaultBranch, ""),
	}
	if init := spec.Init; init != nil {
		request.AutoInit, request.Readme, request.License = true, cmp.Or(init.Readme, "Default"), init.License
		request.Gitignores, request.IssueLabels = strings.Join(init.Gitignores, ","), init.IssueLabels
		request.TrustModel, request.ObjectFormatName = init.TrustModel, init.ObjectFormatName
	}
	if spec.UserRef != nil {
		create = forgejo.CreateUserRepository
	}
	repo, err := c.sendCreate(ctx, creation, create(creation.Into.RemoteName, request))
	if spec.Init != nil && err != nil {
		err = c.explainInit(ctx, err)
	}
	return repo, err
}

// explainInit adds to a refused create what spec.init may have to do with it.
func (c *client) explainInit(ctx context.Context, refusal error) error {
	if forgejo.StatusOf(refusal) == http.StatusInternalServerError {
		return cmp.Or(c.unknownTemplate(ctx), refusal)
	}
	return refusal
}

// unknownTemplate names a template that the server lacks, to which a create answers only 500.
func (c *client) unknownTemplate(ctx context.Context) error {
	init := c.spec.Init
	for _, field := range []struct {
		name      string
		set       forgejo.Template
		templates []string
	}{
		{"license", forgejo.Licenses, []string{init.License}},
		{"gitignores", forgejo.Gitignores, init.Gitignores},
	} {
		for _, template := range field.templates {
			if template == "" {
				continue
			}
			if err := c.req.API().CheckTemplate(ctx, field.set, template); problem.IsAbsent(err) || problem.IsUnsendable(err) {
				return problem.Stalled(v1alpha1.ReasonInvalidSpec, "spec.init.%s: the server has no template %q (letter case matters); name one that it has", field.name, template)
			}
		}
	}
	return nil
}
