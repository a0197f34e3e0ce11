package forgejo

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// A Token is an access token as the server returns it. It cannot be edited.
type Token struct {
	ID int64 `json:"id"`
	// Value is only in the reply to the create.
	Value     string `json:"sha1"`
	LastEight string `json:"token_last_eight"`
	NewToken
}

func (t Token) identified() bool { return t.ID != 0 }

// NewToken is what a create can set.
type NewToken struct {
	Name   string   `json:"name"`
	Scopes []string `json:"scopes"`
	// Repositories is empty for a token that opens all of its user's.
	Repositories []TokenRepository `json:"repositories,omitempty"`
}

// A TokenRepository is one that a token is limited to.
type TokenRepository struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

var _ = fieldsOnlyWith[NewToken](TokenRepositories, "repositories")

// ErrBasicAuth means that the server refused [Client.BasicAuth], which says nothing about the token.
var ErrBasicAuth = errors.New("the server rejects the user name and password")

type tokenEndpoints struct {
	list   endpoint[none, []Token]
	create endpoint[NewToken, Token]
	delete endpoint[none, none]
}

func defineTokens(user string) tokenEndpoints {
	return tokenEndpoints{
		list:   define[none, []Token](http.MethodGet, user+"/tokens?"+paging),
		create: define[NewToken, Token](http.MethodPost, user+"/tokens"),
		delete: define[none, none](http.MethodDelete, user+"/tokens/{token}"),
	}
}

func (e tokenEndpoints) onlyWith(c Capability) tokenEndpoints {
	return tokenEndpoints{e.list.onlyWith(c), e.create.onlyWith(c), e.delete.onlyWith(c)}
}

var adminTokens, userTokens = defineTokens("/admin/users/{username}").onlyWith(AdminTokenRoutes), defineTokens("/users/{username}")

// withTokenRoutes tries the admin's routes of Forgejo 16, and then those that need a password.
// Gitea would take the token for that password, but Forgejo does not.
func (c *Client) withTokenRoutes(ctx context.Context, call func(*Client, tokenEndpoints) error) error {
	if c.LacksTokenRoutes == nil || !c.LacksTokenRoutes.Load() {
		if err := call(c, adminTokens); !IsUnknownRoute(err) {
			return err
		}
		if c.LacksTokenRoutes != nil {
			c.LacksTokenRoutes.Store(true)
		}
	}
	username, password, err := c.BasicAuth(ctx)
	if err != nil {
		return err
	}
	basic := c.concealing(password)
	basic.basic = base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
	if err = call(basic, userTokens); StatusOf(err) == http.StatusUnauthorized {
		return ErrBasicAuth
	}
	return err
}

// Tokens returns all of a user's.
func (c *Client) Tokens(ctx context.Context, user string) (tokens []Token, err error) {
	err = c.withTokenRoutes(ctx, func(c *Client, e tokenEndpoints) error {
		tokens, err = list(ctx, c, e.list, user)
		return err
	})
	return tokens, err
}

// TokensAsAdmin is [Client.Tokens] for a client without a password. It needs [AdminTokenRoutes].
func (c *Client) TokensAsAdmin(ctx context.Context, user string) ([]Token, error) {
	return list(ctx, c, adminTokens.list, user)
}

// CreateToken issues a token.
func CreateToken(user string, request NewToken) Write[Token] {
	return Write[Token]{Creates, within(user), func(ctx context.Context, c *Client) (token Token, err error) {
		err = c.withTokenRoutes(ctx, func(c *Client, e tokenEndpoints) error {
			token, err = e.create.call(ctx, c, request, user)
			return err
		})
		return token, err
	}}
}

// DeleteToken revokes a token.
func DeleteToken(user string, id int64) PlainWrite {
	return PlainWrite{Deletes, numbered(user, id), func(ctx context.Context, c *Client) (none, error) {
		return none{}, c.withTokenRoutes(ctx, func(c *Client, e tokenEndpoints) error { return e.delete.do(ctx, c, none{}, user, decimal(id)) })
	}}
}

// PublicOnly is the one scope that takes rights away.
const PublicOnly = "public-only"

// ExpandScopes returns every right that the scopes give, sorted, so that two spellings
// compare equal: write includes read, and the server folds all of them into "all".
func ExpandScopes(scopes []string) (rights []string) {
	for _, scope := range scopes {
		if area, writes := strings.CutPrefix(scope, "write:"); writes {
			rights = append(rights, scope, "read:"+area)
		} else if scope != "all" {
			rights = append(rights, scope)
		} else {
			for area := range strings.FieldsSeq("activitypub admin issue misc notification organization package repository user") {
				rights = append(rights, "write:"+area, "read:"+area)
			}
		}
	}
	slices.Sort(rights)
	return slices.Compact(rights)
}
