package repository

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/diff"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/marker"
	"github.com/forgefleet/forgefleet/internal/policy"
	"github.com/forgefleet/forgefleet/internal/problem"
)

func templateName(template *v1alpha1.RepositoryTemplate) string {
	return string(template.Owner) + "/" + string(template.Name)
}

func (c *client) generate(ctx context.Context, creation managed.Change) (forgejo.Repository, error) {
	spec, from := c.spec, c.spec.FromTemplate
	// Tenancy comes first, or a refusal could tell which templates exist.
	if err := c.req.Permit(policy.Item{List: policy.Templates, Name: templateName(from)}); err != nil {
		return forgejo.Repository{}, err
	}
	if err := c.checkTemplate(ctx); err != nil {
		return forgejo.Repository{}, err
	}
	creation.Fields = append(creation.Fields, diff.Sets("fromTemplate", templateName(from), "")...)
	repo, err := c.sendCreate(ctx, creation, forgejo.GenerateRepository(string(from.Owner), string(from.Name), forgejo.Copy{
		Owner: creation.Into.RemoteName, Name: c.name(""), Description: c.req.Marker(), Private: c.createsPrivate(),
		DefaultBranch: ptr.Deref(spec.DefaultBranch, ""), GitContent: ptr.Deref(from.GitContent, true),
		Topics: from.Topics, Labels: from.Labels, Avatar: from.Avatar, ProtectedBranch: from.ProtectedBranch,
	}))
	if err != nil {
		return repo, err
	}
	return c.req.API().RepositoryByID(ctx, repo.ID)
}

// checkTemplate keeps the operator's token from copying what the namespace may not read.
func (c *client) checkTemplate(ctx context.Context) error {
	from := c.spec.FromTemplate
	template, err := c.req.API().Repository(ctx, string(from.Owner), string(from.Name))
	if err != nil && !problem.NameIsFree(err) {
		return err
	}
	if err != nil || !template.Template || marker.IsCreating(template.Description) {
		return problem.Transient(v1alpha1.ReasonDependencyNotReady, "the server has no template repository %s; create it, or mark it as a template", templateName(from))
	}
	return c.req.CheckTemplateShared(ctx, template)
}
