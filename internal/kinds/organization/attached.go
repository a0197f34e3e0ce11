package organization

import (
	"context"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/issuelabel"
	"github.com/forgefleet/forgefleet/internal/managed"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
	"github.com/forgefleet/forgefleet/internal/standard"
)

const (
	settingsPiece = "settings"
	attachedPiece = "attached"
)

func pieces(obj *v1alpha1.ForgejoOrganization, _ standard.Binding) []managed.Piece {
	all := []managed.Piece{{Name: settingsPiece, Part: resource.Settings, Main: true}}
	if obj.Spec.Labels != nil || obj.Spec.Exclusive != nil {
		all = append(all, managed.Piece{Name: attachedPiece, Part: resource.Attached})
	}
	return all
}

func (c *changes) compareLabels(ctx context.Context) error {
	if c.obj.Spec.Labels == nil {
		return nil
	}
	list := issuelabel.List{Request: c.req, Parent: c.object, Scope: forgejo.Scope{Owner: c.has.Name}, Wanted: *c.obj.Spec.Labels}
	labels, err := list.Compare(ctx)
	if err == nil {
		c.labels = labels
	}
	return err
}

func (c *changes) compareExclusive(ctx context.Context) error {
	account := c.account
	account.ID, account.Login = c.has.ID, c.has.Name
	attached := managed.Exclusive{
		Request: c.req, Parent: c.object, Place: remote.AccountPlace(resource.Organization.Name, account), Spec: &c.obj.Spec.ExclusiveSpec, Status: &c.obj.Status.Undeclared,
	}
	exclusive, err := attached.Compare(ctx)
	if err == nil {
		c.exclusive = exclusive
	}
	return err
}
