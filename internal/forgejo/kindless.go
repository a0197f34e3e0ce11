package forgejo

import (
	"context"
	"net/http"
)

// No kind stands for these objects. They are read only to report them.

var (
	listSystemHooks   = define[none, []Hook](http.MethodGet, "/admin/hooks?"+paging)
	listUserHooks     = define[none, []Hook](http.MethodGet, "/user/hooks?"+paging)
	listUserVariables = define[none, []ActionsVariable](http.MethodGet, "/user/actions/variables?"+paging)
)

// SystemHooks returns the first page of the webhooks that get the events of the whole server. On Gitea every page has them all.
func (c *Client) SystemHooks(ctx context.Context) ([]Hook, error) {
	return listSystemHooks.call(ctx, c, none{}, "1")
}

// UserHooks returns those that get the events of all of a user's repositories.
func (c *Client) UserHooks(ctx context.Context, user string) ([]Hook, error) {
	return list(ctx, c.as(user), listUserHooks)
}

// UserVariables returns a user's own Actions variables.
func (c *Client) UserVariables(ctx context.Context, user string) ([]ActionsVariable, error) {
	return list(ctx, c.as(user), listUserVariables)
}
