package repository

import (
	"context"

	"github.com/forgefleet/forgefleet/internal/digest"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/managed"
)

// The spec's source can change while the resource has no repository. An unanswered create may
// have made one all the same, and status.sentSource tells from what.

func (c *client) source() string {
	spec := c.spec
	return digest.Of(spec.Init, spec.FromTemplate, spec.Migrate)
}

// sendCreate relies on the guard to store the status first.
func (c *client) sendCreate(ctx context.Context, change managed.Change, create forgejo.Write[forgejo.Repository]) (forgejo.Repository, error) {
	status, earlier := &c.obj.Status, c.obj.Status.SentSource
	status.SentSource = c.source()
	repo, err := managed.Send(ctx, c.req, change, create)
	if forgejo.WasRefused(err) {
		// Whatever stands there now is from the create before.
		status.SentSource = earlier
	}
	return repo, err
}

// FromFormerSource is false for a create of the first release, whose source could not change.
func (o *object) FromFormerSource() bool {
	sent := o.obj.Status.SentSource
	return sent != "" && sent != o.source()
}
