package repository

import (
	"cmp"
	"context"
	"errors"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/listcache"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/problem"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

const (
	settingsPiece      = "settings"
	teamsPiece         = "teams"
	collaboratorsPiece = "collaborators"
	protectionsPiece   = "protections"
	labelsPiece        = "labels"
	filesPiece         = "files"
	exclusivePiece     = "exclusive"
)

// pieceOfList has the piece of each list that standards can add to. Their other fields are settings.
var pieceOfList = map[string]string{
	standard.Teams: teamsPiece, standard.BranchProtections: protectionsPiece, standard.TagProtections: protectionsPiece, standard.Labels: labelsPiece, standard.Files: filesPiece,
}

func pieces(obj *v1alpha1.ForgejoRepository, standards standard.Binding) []managed.Piece {
	all := []managed.Piece{{Name: settingsPiece, Part: resource.Settings, Main: true}}
	if obj.Spec.Teams != nil || obj.Spec.UserRef == nil && standards.Concerns(standard.Teams) {
		all = append(all, managed.Piece{Name: teamsPiece, Part: resource.Access, InLinks: true})
	}
	if obj.Spec.Collaborators != nil {
		all = append(all, managed.Piece{Name: collaboratorsPiece, Part: resource.Access})
	}
	if obj.Spec.BranchProtections != nil || obj.Spec.TagProtections != nil || standards.Concerns(standard.BranchProtections) || standards.Concerns(standard.TagProtections) {
		all = append(all, managed.Piece{Name: protectionsPiece, Part: resource.Protections})
	}
	if obj.Spec.Labels != nil || standards.Concerns(standard.Labels) {
		all = append(all, managed.Piece{Name: labelsPiece, Part: resource.Attached})
	}
	if obj.Spec.Files != nil || standards.Concerns(standard.Files) {
		all = append(all, managed.Piece{Name: filesPiece, Part: resource.Attached})
	}
	if obj.Spec.Exclusive != nil {
		all = append(all, managed.Piece{Name: exclusivePiece, Part: resource.Attached})
	}
	return all
}

func (o *object) Checks(field string) bool {
	return o.req.Compares(cmp.Or(pieceOfList[standard.TopOf(field)], settingsPiece))
}

// findInLinks takes the repository on trust from the status. The check of the settings finds out if that is wrong.
func (c *client) findInLinks(ctx context.Context, lists listcache.Lists) (_ managed.Object, err error) {
	status := &c.obj.Status
	if status.Parent == nil || status.CreatedAt == nil {
		return nil, problem.ErrAbsent
	}
	o := &object{client: c, has: forgejo.Repository{
		ID: status.ID, CreatedAt: status.CreatedAt.Time, Name: resource.BaseName(status.RemoteName), FullName: status.RemoteName, HTMLURL: status.URL,
		Owner: forgejo.Account{ID: status.Parent.ID, Login: status.Parent.RemoteName, Created: status.Parent.CreatedAt.Time},
	}}
	// Any other token may not see every team.
	if remote.SeesEverything(c.req.Instance()) {
		if o.linked, err = lists.TeamsOf(ctx, status.Parent, status.ID); errors.As(err, &listcache.Unfinished{}) {
			return nil, err
		}
	}
	return o, nil
}
