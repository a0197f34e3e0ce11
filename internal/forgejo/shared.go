package forgejo

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
)

// A Reply is a successful one to a GET, before it is decoded. It must not be modified.
type Reply struct {
	Body []byte
	// Total is the header that gives the length of a list, or "".
	Total string
}

// A Read is a GET that a client is about to send.
type Read struct {
	Path string
	// Sudo is the account that the client acts as, or "".
	Sudo string
	// Send asks the server.
	Send func(context.Context) (Reply, error)
}

// ReadingThrough returns a client that gets its replies from the function, which may have them at hand. It sends no write.
func (c Client) ReadingThrough(answer func(context.Context, Read) (Reply, error)) *Client {
	c.answer = answer
	return &c
}

func (c *Client) sendThrough(ctx context.Context, method, path string) (reply, error) {
	if method != http.MethodGet {
		return reply{}, ErrReadOnly
	}
	shared, err := c.answer(ctx, Read{path, c.sudo, func(ctx context.Context) (Reply, error) { return c.get(ctx, path) }})
	if err != nil {
		return reply{}, err
	}
	return c.receive(path, shared)
}

// receive holds a reply that comes from elsewhere to the same limits as one from the server.
func (c *Client) receive(path string, shared Reply) (reply, error) {
	body, err := c.readBody(bytes.NewReader(shared.Body))
	if err != nil {
		return reply{}, &Error{Method: http.MethodGet, Path: path, Message: err.Error(), cause: err}
	}
	return reply{http.StatusOK, http.Header{totalHeader: {shared.Total}}, body}, nil
}

func (c *Client) get(ctx context.Context, path string) (Reply, error) {
	r, err := c.send(ctx, http.MethodGet, path, nil)
	defer r.recycle()
	return Reply{bytes.Clone(r.body), r.header.Get(totalHeader)}, err
}

// sharedPages are those of the lists that many replicas need. None of them shows a credential.
var sharedPages = regexp.MustCompile(`^(/repos/search\?sort=id&order=asc&|(/admin/users|/orgs|/orgs/\w[-.\w]*/teams|/teams/\d+/repos)\?)limit=50&page=\d+$`)

// SharedPage reads a page for another replica. It refuses any other path.
func (c *Client) SharedPage(ctx context.Context, path string) (Reply, error) {
	if !sharedPages.MatchString(path) {
		return Reply{}, fmt.Errorf("%.100q is no page that replicas share", path)
	}
	return c.get(ctx, path)
}
