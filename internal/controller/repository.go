package controller

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
)

var repositoryKind = managedKind{
	name: "ForgejoRepository", plural: "forgejorepositories", noun: "repository",
	newList: func() client.ObjectList { return &v1alpha1.ForgejoRepositoryList{} },
	parts: func(obj client.Object) parts {
		repo := obj.(*v1alpha1.ForgejoRepository)
		return parts{&repo.Spec.ManagedSpec, &repo.Status.ManagedStatus, repo.Spec.DeletionPolicy}
	},
}

type repository struct {
	pass  *pass
	obj   *v1alpha1.ForgejoRepository
	owner owner
}

func newRepository(p *pass, obj *v1alpha1.ForgejoRepository) external {
	return &repository{p, obj, owner{pass: p, ref: ptr.Deref(obj.Spec.OrganizationRef, v1alpha1.Reference{})}}
}

func (r *repository) needs() []string    { return []string{r.owner.need()} }
func (r *repository) resolve() *problem  { return r.owner.resolve() }
func (r *repository) name() string       { return wantedName(r.obj.Spec.Name, r.obj, "") }
func (r *repository) wantedName() string { return r.owner.RemoteName + "/" + r.name() }

func (r *repository) found(repo forgejo.Repository, err error) (remote, error) {
	if err != nil {
		return nil, err
	}
	return remoteRepository{r, repo}, nil
}

func (r *repository) findByID(ctx context.Context) (remote, error) {
	return r.found(r.pass.api.RepositoryByID(ctx, r.obj.Status.ID))
}

func (r *repository) findListed(ctx context.Context, l *lists) (remote, error) {
	id := r.obj.Status.ID
	return r.found(l.repositories.find(ctx, id, r.pass.api.RepositoryPage, func() bool {
		return r.pass.repositories.Held(blockName(r.obj.Spec.InstanceRef.Name, id)) >= pageCost
	}))
}

func repositoryNames(repo *v1alpha1.ForgejoRepository) []string {
	if repo.Status.ID == 0 {
		return nil
	}
	return []string{blockName(repo.Spec.InstanceRef.Name, repo.Status.ID)}
}

func repositoryPhase(repo *v1alpha1.ForgejoRepository) float64 {
	if repo.Status.ID == 0 {
		return 0
	}
	return blockPhase(repo.Spec.InstanceRef.Name, repo.Status.ID)
}

func (r *repository) findByName(ctx context.Context) (remote, error) {
	repo, err := r.pass.api.Repository(ctx, r.owner.RemoteName, r.name())
	if err != nil {
		return nil, err
	}
	if r.owner.ID == 0 {
		// The route also finds a user's repository, which a reference to an organization must not reach.
		if _, err := r.pass.api.Organization(ctx, r.owner.RemoteName); err != nil {
			return nil, r.owner.orMissing(err)
		}
	}
	return r.found(repo, r.owner.verify(repo.Owner))
}

func (r *repository) findMarked(ctx context.Context, marker string) (marked []remote, _ error) {
	repos, err := r.pass.api.SearchRepositories(ctx, marker)
	for _, repo := range repos {
		// A fork copies the description.
		if strings.Contains(repo.Description, marker) && !repo.Fork {
			marked = append(marked, remoteRepository{r, repo})
		}
	}
	return marked, err
}

func (r *repository) create(ctx context.Context, marker string) (remote, error) {
	if err := r.owner.confirm(ctx); err != nil {
		return nil, err
	}
	spec := &r.obj.Spec
	request := forgejo.NewRepository{
		Name: r.name(), Description: marker, Private: ptr.Deref(spec.Private, true),
		Template: ptr.Deref(spec.Template, false), DefaultBranch: ptr.Deref(spec.DefaultBranch, ""),
	}
	if init := spec.Init; init != nil {
		request.AutoInit, request.Readme, request.License = true, cmp.Or(init.Readme, "Default"), init.License
		request.Gitignores, request.IssueLabels = strings.Join(init.Gitignores, ","), init.IssueLabels
		request.TrustModel, request.ObjectFormatName = init.TrustModel, init.ObjectFormatName
	}
	repo, err := r.pass.api.CreateRepository(ctx, r.owner.RemoteName, request)
	if spec.Init != nil && err != nil {
		err = r.explainInit(ctx, err)
	}
	return r.found(repo, err)
}

type remoteRepository struct {
	*repository
	has forgejo.Repository
}

func (r remoteRepository) identity() identity {
	return identity{id: r.has.ID, createdAt: r.has.CreatedAt, name: r.has.FullName, url: r.has.HTMLURL, text: r.has.Description}
}

func (r remoteRepository) describe() {
	r.obj.Status.CloneURL, r.obj.Status.SSHURL = r.has.CloneURL, r.has.SSHURL
}

func (r remoteRepository) edit() (forgejo.RepositoryEdit, differences) {
	var d differences
	spec, has := &r.obj.Spec, &r.has
	return forgejo.RepositoryEdit{
		Name:            differs(&d, "name", new(wantedName(spec.Name, r.obj, has.Name)), has.Name),
		Description:     differs(&d, "description", wantedText(spec.Description, has.Description, r.pass.marker()), has.Description),
		Website:         differs(&d, "website", spec.Website, has.Website),
		Private:         differs(&d, "private", spec.Private, has.Private),
		DefaultBranch:   differs(&d, "defaultBranch", spec.DefaultBranch, has.DefaultBranch),
		Template:        differs(&d, "template", spec.Template, has.Template),
		Archived:        differs(&d, "archived", spec.Archived, has.Archived),
		HasIssues:       differs(&d, "hasIssues", spec.HasIssues, has.HasIssues),
		HasPullRequests: differs(&d, "hasPullRequests", spec.HasPullRequests, has.HasPullRequests),
		HasWiki:         differs(&d, "hasWiki", spec.HasWiki, has.HasWiki),
		HasProjects:     differs(&d, "hasProjects", spec.HasProjects, has.HasProjects),
		HasReleases:     differs(&d, "hasReleases", spec.HasReleases, has.HasReleases),
		HasPackages:     differs(&d, "hasPackages", spec.HasPackages, has.HasPackages),
		HasActions:      differs(&d, "hasActions", spec.HasActions, has.HasActions),
	}, d
}

func (r remoteRepository) drift() []string {
	_, d := r.edit()
	if !r.owner.is(r.has.Owner) {
		d = append(d, "organizationRef")
	}
	return d
}

func (r remoteRepository) update(ctx context.Context) (_ remote, err error) {
	api := r.pass.api
	if err := r.finishReadme(ctx); err != nil {
		return nil, err
	}
	if !r.owner.is(r.has.Owner) {
		err := r.pass.transfer(r.has.Owner.Login, r.owner.RemoteName, func() error {
			if err := r.owner.confirm(ctx); err != nil {
				return err
			}
			return api.TransferRepository(ctx, r.has.Owner.Login, r.has.Name, r.owner.RemoteName)
		})
		if err != nil {
			return nil, err
		}
		if r.has, err = api.RepositoryByID(ctx, r.has.ID); err != nil {
			return nil, err
		}
	}
	edit, d := r.edit()
	if len(d) == 0 {
		return r, nil
	}
	repo, err := api.EditRepository(ctx, r.has.Owner.Login, r.has.Name, edit)
	if edit.Name != nil && forgejo.StatusOf(err) == http.StatusUnprocessableEntity {
		if other, findErr := api.Repository(ctx, r.has.Owner.Login, *edit.Name); findErr == nil && other.ID != r.has.ID {
			err = stalled(v1alpha1.ReasonAlreadyExists, "%s cannot be renamed, because %s exists; choose another spec.name", r.has.FullName, other.FullName)
		}
	}
	return r.found(repo, err)
}

func (r remoteRepository) untouched(ctx context.Context) (bool, error) {
	if r.has.Empty || r.obj.Spec.Init == nil {
		return r.has.Empty, nil
	}
	return r.pass.api.HasOneCommit(ctx, r.has.Owner.Login, r.has.Name)
}

func (r remoteRepository) retire(ctx context.Context, policy v1alpha1.DeletionPolicy) error {
	if policy == v1alpha1.DeletionDelete {
		return r.pass.api.DeleteRepository(ctx, r.has.Owner.Login, r.has.Name)
	}
	var edit forgejo.RepositoryEdit
	if text := wantedText(nil, r.has.Description, r.pass.marker()); text != nil {
		edit.Description = cmp.Or(r.obj.Spec.Description, text)
	}
	if policy == v1alpha1.DeletionArchive && !r.has.Archived {
		edit.Archived = new(true)
	}
	if edit == (forgejo.RepositoryEdit{}) {
		return nil
	}
	repo, err := r.pass.api.EditRepository(ctx, r.has.Owner.Login, r.has.Name, edit)
	if err == nil && edit.Archived != nil && !repo.Archived {
		return stalled(v1alpha1.ReasonNotApplied, "the server did not archive %s; choose another spec.deletionPolicy", repo.FullName)
	}
	return err
}
