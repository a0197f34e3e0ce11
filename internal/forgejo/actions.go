package forgejo

import (
	"context"
	"net/http"
	"strings"
	"time"
)

// An ActionsSecret is listed without its value.
type ActionsSecret struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

// An ActionsVariable is as the server lists it.
type ActionsVariable struct {
	Name  string `json:"name"`
	Value string `json:"data"`
}

type secretValue struct {
	Data string `json:"data"`
}

type variableValue struct {
	Value string `json:"value"`
}

// variableEdit repeats the name, without which some versions take the edit for a rename to nothing.
type variableEdit struct {
	Name string `json:"name"`
	variableValue
}

type actionsEndpoints struct {
	listSecrets                  endpoint[none, []ActionsSecret]
	putSecret                    endpoint[secretValue, none]
	listVariables                endpoint[none, []ActionsVariable]
	createVariable               endpoint[variableValue, none]
	editVariable                 endpoint[variableEdit, none]
	deleteSecret, deleteVariable endpoint[none, none]
}

func defineActions(parent string) actionsEndpoints {
	secret, variable := parent+"/actions/secrets/{secretname}", parent+"/actions/variables/{variablename}"
	return actionsEndpoints{
		listSecrets:    define[none, []ActionsSecret](http.MethodGet, parent+"/actions/secrets?"+paging),
		putSecret:      define[secretValue, none](http.MethodPut, secret),
		deleteSecret:   define[none, none](http.MethodDelete, secret),
		listVariables:  define[none, []ActionsVariable](http.MethodGet, parent+"/actions/variables?"+paging),
		createVariable: define[variableValue, none](http.MethodPost, variable),
		editVariable:   define[variableEdit, none](http.MethodPut, variable),
		deleteVariable: define[none, none](http.MethodDelete, variable),
	}
}

var repositoryActions, organizationActions = defineActions("/repos/{owner}/{repo}"), defineActions("/orgs/{org}")

// actionsOf takes the name of an organization, or the full name of a repository. So do the methods below.
func actionsOf(parent string, more ...string) (actionsEndpoints, []string) {
	if owner, repo, ok := strings.Cut(parent, "/"); ok {
		return repositoryActions, append([]string{owner, repo}, more...)
	}
	return organizationActions, append([]string{parent}, more...)
}

// ActionsSecrets returns all of a parent's own.
func (c *Client) ActionsSecrets(ctx context.Context, parent string) ([]ActionsSecret, error) {
	e, args := actionsOf(parent)
	return list(ctx, c, e.listSecrets, args...)
}

// PutActionsSecret makes a secret, or overwrites the one of that name.
func (c *Client) PutActionsSecret(ctx context.Context, parent, name, value string) error {
	e, args := actionsOf(parent, name)
	return e.putSecret.do(ctx, c.concealing(value), secretValue{value}, args...)
}

// DeleteActionsSecret deletes a secret.
func (c *Client) DeleteActionsSecret(ctx context.Context, parent, name string) error {
	e, args := actionsOf(parent, name)
	return e.deleteSecret.do(ctx, c, none{}, args...)
}

// ActionsVariables returns all of a parent's own.
func (c *Client) ActionsVariables(ctx context.Context, parent string) ([]ActionsVariable, error) {
	e, args := actionsOf(parent)
	return list(ctx, c, e.listVariables, args...)
}

// CreateActionsVariable makes a variable that does not exist yet.
func (c *Client) CreateActionsVariable(ctx context.Context, parent, name, value string) error {
	e, args := actionsOf(parent, name)
	return e.createVariable.do(ctx, c, variableValue{value}, args...)
}

// EditActionsVariable changes a variable's value.
func (c *Client) EditActionsVariable(ctx context.Context, parent, name, value string) error {
	e, args := actionsOf(parent, name)
	return e.editVariable.do(ctx, c, variableEdit{name, variableValue{value}}, args...)
}

// DeleteActionsVariable deletes a variable.
func (c *Client) DeleteActionsVariable(ctx context.Context, parent, name string) error {
	e, args := actionsOf(parent, name)
	return e.deleteVariable.do(ctx, c, none{}, args...)
}
