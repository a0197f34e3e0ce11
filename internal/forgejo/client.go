// Package forgejo is a thin client for the REST API that Forgejo and Gitea share.
//
// It never follows a redirect. After a rename the old name redirects, and following
// that would edit or delete an object other than the one that was checked.
package forgejo

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
)

// A Client talks to one server.
type Client struct {
	// URL is the server's address, as [NormalizeURL] returns it.
	URL string
	// Transport sends each request exactly as it is given; see [NewTransport].
	Transport http.RoundTripper
	// Token returns the access token. If the server has just refused one, that is
	// given as rejected, and the request is repeated if the answer is another.
	Token func(ctx context.Context, rejected string) (string, error)
	// UserAgent returns the header of that name.
	UserAgent func() string
	// BasicAuth returns a site admin's user name and password, for the routes that take no token.
	BasicAuth func(context.Context) (username, password string, err error)
	// LacksTokenRoutes, if set, remembers across clients that only those routes manage tokens.
	LacksTokenRoutes *atomic.Bool

	sudo      string
	basic     string // in base64; it is then used in the token's place
	concealed []string
	// listMemory is 0 for the default. held is how much of it the earlier pages take.
	listMemory, held int
	// answer is set by ReadingThrough.
	answer func(context.Context, Read) (Reply, error)
	// joiner is set by Joining.
	joiner *joiner
}

// as returns a client that acts as the user or organization.
func (c Client) as(account string) *Client {
	c.sudo = account
	return &c
}

// concealing returns a client whose errors leave out these values, should the server quote them.
func (c Client) concealing(secrets ...string) *Client {
	c.concealed = slices.Concat(c.concealed, secrets)
	return &c
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// send makes one call and returns its reply if that is a success.
func (c *Client) send(ctx context.Context, method, path string, body []byte) (reply, error) {
	token, err := c.Token(ctx, "")
	if err != nil {
		return reply{}, err
	}
	r, err := c.exchange(ctx, method, path, body, token)
	if err == nil && r.status == http.StatusUnauthorized && c.basic == "" {
		if fresh, tokenErr := c.Token(ctx, token); tokenErr == nil && fresh != token {
			token = fresh
			r, err = c.exchange(ctx, method, path, body, token)
		}
	}
	secrets := append(slices.Clip(c.concealed), token)
	if err != nil {
		return reply{}, &Error{Method: method, Path: path, Message: tidy(describe(err), secrets), cause: err}
	}
	if r.status/100 != 2 {
		failure := refusal(method, path, r, secrets)
		failure.sudo, failure.basic = c.sudo != "", c.basic != ""
		return reply{}, failure
	}
	return r, nil
}

func (c *Client) exchange(ctx context.Context, method, path string, body []byte, token string) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "token "+token)
	if c.basic != "" {
		req.Header.Set("Authorization", "Basic "+c.basic)
	}
	if c.sudo != "" {
		req.Header.Set("Sudo", c.sudo)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", c.UserAgent())
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	r := reply{status: resp.StatusCode, header: resp.Header}
	if r.status/100 == 2 {
		r.body, err = c.readBody(resp.Body)
	} else {
		r.body, err = io.ReadAll(io.LimitReader(resp.Body, maxRefusal))
	}
	return r, err
}

// An object is something that a reply must identify. A login page, or a proxy's
// "{}", must never pass for an object whose fields are all empty.
type object interface{ identified() bool }

func decode[Out any](method, path string, r reply) (Out, error) {
	var out Out
	// A login page in place of a reply must not pass for a write that was done.
	if _, ignored := any(out).(none); ignored && (len(r.body) == 0 || json.Valid(r.body)) {
		return out, nil
	}
	err := json.Unmarshal(r.body, &out)
	if obj, ok := any(out).(object); err != nil || ok && !obj.identified() {
		return out, &Error{Method: method, Path: path, Status: r.status, Message: "the reply is not the API's JSON", cause: err}
	}
	return out, nil
}
